"""A student's term on two hosts with one home folder. The tests run in order."""

import json
import re
import shutil

import pytest

from testlab import debs, small, term
from testlab.base import run, write
from testlab.scenario import Scenario
from testlab.term import HOME, SharingAHome

FIRST, SECOND = SharingAHome("term-first", 150, gpus=()), SharingAHome("term-second", 151, gpus=())
STACK = {"tensorflow": "2.21.0", "python": "3.13", "device": "cpu", "os": ["linux"], "conda_packages": ["jq"]}


def versions(**changes):
    """`other` has the same Python as `main` starts with."""
    return json.dumps({"default": ["main", "other"], "stacks": {"main": STACK | changes, "other": OTHER}})


OTHER = STACK | {"env": {"WHICH": "other"}}
LAB = Scenario("term", [FIRST, SECOND], versions())
ONLY_FIRST = ("--limit", FIRST.name)
ENVS = "/home/student/.gpulab/envs"
IMPORTS = "import tensorflow, keras; print('imported', tensorflow.__version__)"
REAL = ("tf-keras==2.21.0", "tf-keras==2.22.0", "tabulate", "toolz", "pyjokes", "msgpack", "ujson", "uv", "einops")


def stock_the_home():
    """The wheels stand for an index. Its newest tf-keras is for a newer TensorFlow than the stack's."""
    shutil.copytree(term.wheels("term", "linux", *REAL), HOME / "wheels")
    for name, version in [("tensorflow", "2.21.0"), ("tensorflow", "2.22.0"), ("numpy", "99")]:
        term.decoy(HOME / "wheels", name, version)
    write(HOME / ".config/pip/pip.conf", "[global]\nno-index = true\nfind-links = /home/student/wheels\n")
    write(HOME / ".config/uv/uv.toml", 'no-index = true\nfind-links = ["/home/student/wheels"]\n')
    (uv,) = HOME.glob("wheels/uv-*.whl")
    run("python3", "-m", "zipfile", "--extract", uv, HOME / "unpacked")
    write(HOME / "bin/uv", next(HOME.glob("unpacked/*.data/scripts/uv")).read_bytes(), 0o755)
    shutil.rmtree(HOME / "unpacked")
    write(HOME / ".profile", "PATH=$HOME/bin:$PATH\n")
    run("chown", "--recursive", "--reference", HOME, HOME)


@pytest.fixture(scope="module")
def hub():
    try:
        term.new_home()
        stock_the_home()
        LAB.up()
        LAB.site(*ONLY_FIRST).succeeded("main verified")
        FIRST.sudo("ln -sf /home/student/bin/uv /usr/bin/uv")
        yield term.Hub(FIRST)
    finally:
        LAB.down()
        shutil.rmtree(HOME, ignore_errors=True)


pytestmark = pytest.mark.usefixtures("hub")


def prints(command, host=FIRST):
    return host.output(f"exec 2>&1; {command}")


def megabytes(name):
    return int(prints(f"du --summarize --block-size 1000000 {ENVS}/{name}").split()[0])


def test_a_kernels_children_are_the_stacks(hub):
    (found,) = hub.notebook("gpulab-main", "!which jq pip python")
    assert re.fullmatch(r"(/opt/gpulab/builds/env-[\w-]+/bin)/jq\n\1/pip\n\1/python", found)


def test_each_way_of_installing_in_a_stack(hub):
    _, first, _, second, newer, older, uv, stack = hub.notebook(
        "gpulab-main",
        "%pip install toolz",
        "import toolz; print(toolz.__file__)",
        "!pip install ujson pyjokes",
        "import ujson; print(ujson.dumps([1]))\n!which pyjoke",
        "%pip install -U numpy",
        "!pip install numpy==99",
        "!uv pip install einops",
        IMPORTS,
    )
    assert first.startswith("/home/student/.gpulab/packages/main/")
    assert second.split() == ["[1]", "/home/student/.gpulab/packages/main/bin/pyjoke"]
    for refused in (newer, older):
        assert "the stack keeps its own numpy" in refused
    for refused in (newer, older, uv):
        assert "gpulab-env create NAME --on" in refused
    assert stack.endswith("imported 2.21.0")
    assert prints("conda activate main && pip install -q einops && python -c 'import einops' && pyjoke")
    assert FIRST.login("python-other -c 'import toolz'").returncode == 1


def test_what_is_in_local_works_and_breaks_no_stack():
    prints("python-main -m pip install --no-deps --target ~/.local/lib/python3.13/site-packages numpy==99 tabulate")
    for stack in ("main", "other"):
        assert prints(f'python-{stack} -c "import tabulate; {IMPORTS}"').endswith("imported 2.21.0")


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_an_environment_with_tf_keras_is_small(hub, installer):
    name = installer.split()[0]
    prints(f"gpulab-env create {name} --on main")
    *_, imported = hub.notebook(
        f"gpulab-env-{name}",
        f"!{installer} install tf-keras",
        "%pip install msgpack",
        "import msgpack, tf_keras; tf_keras.Sequential([tf_keras.layers.Dense(1)])(__import__('numpy').ones((1, 1)))",
        "print(tf_keras.__file__)",
    )
    assert imported.startswith(f"{ENVS}/{name}/")
    print(f"tf-keras by {installer}: {megabytes(name)} MB")
    assert megabytes(name) < 50


def test_a_venv_made_by_hand_gets_no_second_tensorflow():
    prints("python-main -m venv --system-site-packages ~/thesis && ~/thesis/bin/pip install tf-keras")
    prints("uv pip install --python ~/thesis ujson")
    assert not list(HOME.glob("thesis/lib/*/site-packages/tensorflow.py"))


def test_a_conda_environment_keeps_its_name_and_a_stack_is_not_cloned():
    refused = FIRST.login("conda create --name copy --clone main")
    assert (refused.returncode, "gpulab-env create copy --on main" in refused.stderr) == (1, True)
    assert not (HOME / ".conda/envs/copy").exists()
    # A copy of conda's packages, without gpulab's files, stands for the user's own Miniforge.
    own = (
        "cp -r /opt/gpulab/conda/. ~/forge && rm -r ~/forge/{.condarc,condarc.d} && unset ${!CONDA*} ${!_CONDA*}"
        ' && sed -i "1c#!$HOME/forge/bin/python" ~/forge/bin/conda && eval "$(~/forge/bin/conda shell.bash hook)"'
    )
    show = "conda activate main && echo $CONDA_PREFIX && conda activate other && echo $CONDA_PREFIX"
    for before, folder in (("true", ".conda/envs"), (own, "forge/envs")):
        make = f"mkdir -p ~/{folder}/main/conda-meta && touch ~/{folder}/main/conda-meta/history"
        found = prints(f"{before} && {make} && {show} && rm -r ~/{folder.split('/')[0]}")
        assert found.split() == [f"/home/student/{folder}/main", "/opt/gpulab/envs/other"]


def repin(**changes):
    LAB.versions_file.write_text(versions(**changes))
    LAB.site().succeeded("main verified")


def test_after_a_repin_all_works_on_both_hosts_and_one_line_says_so(hub):
    """The second host is set up only now, so it never had the build that the environments were made on."""
    repin(packages=["tabulate"])
    first, second = hub.notebook("gpulab-env-uv", "import msgpack", "import ujson")
    assert first.endswith("To move it, run: gpulab-env upgrade uv")
    assert second == "ModuleNotFoundError: No module named 'ujson'"
    assert prints("python-main -c 'import toolz, ujson, einops'", SECOND) == ""
    there = prints(f". {ENVS}/pip/bin/activate && pip install -q toolz && python -c 'import tf_keras, toolz'", SECOND)
    assert "so it runs on the live one" in there
    LAB.play("prune").succeeded("0 removed")


def test_after_a_change_of_python_the_administrator_sees_who_keeps_the_old_build():
    repin(packages=["tabulate"], python="3.12")
    builds = FIRST.builds()
    check = LAB.play("prune", "--check").succeeded("0 would be removed", "That takes", "of student")
    LAB.play("prune").succeeded("0 removed")
    assert FIRST.builds() == builds
    report = LAB.gpulab("report", LAB.versions_file).succeeded("OLD BUILD")
    for path in (f"{ENVS}/pip", f"{ENVS}/uv", "/home/student/thesis"):
        assert path in check.text
        assert path in report.text
    assert "gpulab-env adopt" in prints("~/thesis/bin/python -c 'import tf_keras, ujson'")
    assert prints(f"{ENVS}/uv/bin/python -c 'import msgpack; print(1)'", SECOND).endswith("1")


def test_what_was_added_to_the_stack_is_named_and_moves(hub):
    missing, _, found = hub.notebook(
        "gpulab-main", "import ujson", "!gpulab-env upgrade main", f"import toolz, ujson, einops; {IMPORTS}\n!pyjoke"
    )
    assert "run: gpulab-env upgrade main" in missing
    assert "imported 2.21.0" in found
    assert "Error" not in found


def test_a_failed_upgrade_changes_nothing():
    listing = f"find {ENVS}/uv ! -name '*.pyc' -type f -exec sha256sum {{}} + | sort"
    before = prints(listing)
    failed = FIRST.login("PIP_FIND_LINKS=/srv gpulab-env upgrade uv")
    assert (failed.returncode, "is as it was" in failed.stderr) == (1, True)
    assert prints(listing) == before


def test_upgrades_lose_nothing_and_free_the_old_build(hub):
    prints("gpulab-env upgrade uv && gpulab-env adopt ~/thesis --on main && rm -r ~/thesis")
    prints("gpulab-env upgrade pip", SECOND)
    for name, modules in {"pip": "msgpack._cmsgpack, toolz", "uv": "msgpack._cmsgpack", "thesis": "ujson"}.items():
        code = f"import sys, tf_keras, {modules}; print(sys.version[:4])"
        (printed,) = hub.notebook(f"gpulab-env-{name}", code)
        assert printed.endswith("3.12")
        assert "gpulab:" not in printed
        assert SECOND.output(f"{ENVS}/{name}/bin/python -c '{code}'") == "3.12"
        assert megabytes(name) < 50
    LAB.play("prune", *ONLY_FIRST).succeeded("1 removed")
    assert "OLD BUILD" not in LAB.gpulab("report", LAB.versions_file).output
    assert small.trains(FIRST)


@pytest.mark.parametrize(
    ("host", "package", "start"),
    [(FIRST, "lmod", "/etc/profile.d/lmod.sh"), (SECOND, "environment-modules", "/etc/profile.d/modules.sh")],
)
def test_module_load_in_a_job_script(host, package, start):
    debs.install(host, [package])
    script = f"""#!/bin/bash
. {start}
set -e
before=$PATH
module load gpulab/main
python -c "import toolz; {IMPORTS}"
command -v jq pyjoke gpulab-gpus >/dev/null
module unload gpulab/main
[ "$PATH" = "$before" ]
module unuse ${{MODULEPATH//:/ }}
module use /opt/gpulab/share/modulefiles
module load gpulab/other
python -c "import os; print(os.environ['WHICH'])"
"""
    write(host.path("/tmp/job.sh"), script, 0o755)
    printed = host.output("env -i HOME=$HOME PATH=/usr/bin:/bin NO_GCE_CHECK=true /tmp/job.sh")
    assert printed.split() == ["imported", "2.21.0", "other"]

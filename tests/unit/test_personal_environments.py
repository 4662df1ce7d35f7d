"""gpulab-env, with real pip and uv. The scenario `term` has real frameworks, and a change of Python."""

import fcntl
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gpulab.instack.envs import added
from gpulab.instack.envs.moving import Move
from own_stack import SITE, OwnRoot

MINE = ".gpulab/envs/mine"
PYTHON, ACTIVATE = f"{MINE}/bin/python", f". {MINE}/bin/activate; "


@pytest.fixture
def lab(tmp_path):
    """The newest `addon` is for a newer framework than the stack's."""
    lab = OwnRoot(tmp_path)
    lab.first = lab.build(1)
    for version in ("2.0", "3.0"):
        lab.offer("tensorflow", version)
        lab.offer("addon", version, needs=[f"tensorflow=={version}", "numpy"])
    lab.offer("numpy", "2.0")
    lab.offer("tool", code="def main(): import sys; print(sys.prefix)", command=True)
    return lab


def own(lab, folder=MINE):
    return sorted(map(str, added.in_folders(lab.home / folder / SITE).values()))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_it_is_a_venv_with_a_kernel_and_is_removed_whole(lab):
    (lab.home / "list.txt").write_text("tool\n")
    lab.run("gpulab-env create mine --on MAIN -r list.txt addon")
    folder = lab.home / MINE
    assert own(lab) == ["addon==2.0", "tool==1.0"]
    assert lab.run(ACTIVATE + "tool") == str(folder)
    children = lab.run(f"{PYTHON} -c 'import os; os.system(\"command -v pip; command -v python; dot\")'")
    assert children.splitlines() == [f"{folder}/bin/pip", f"{folder}/bin/python", "the stack has dot"]
    files = "from importlib.metadata import files; print(files('numpy')[0].locate())"
    assert lab.run(f'{PYTHON} -c "{files}"') == f"{lab.first}/{SITE}/numpy.py"
    kernel = lab.home / ".local/share/jupyter/kernels/gpulab-env-mine/kernel.json"
    assert json.loads(kernel.read_text())["argv"][0] == str(lab.home / PYTHON)
    assert [note.read_text() for note in lab.root.glob("personal/*")] == [str(folder)]
    assert "which had: addon==2.0 tool==1.0" in lab.run("gpulab-env remove mine")
    assert not (folder.exists() or kernel.exists() or list(lab.root.glob("personal/*")))


@pytest.mark.parametrize("install", ["pip install", "uv pip install"])
def test_no_second_framework_unless_the_user_names_one(lab, install):
    lab.run(f"gpulab-env create mine --on main; {ACTIVATE} {install} addon 'tensorflow>=2'")
    assert own(lab) == ["addon==2.0"]
    assert "name that in the command" in lab.run(f"{ACTIVATE} {install} addon==3.0", 1)
    lab.run(f"{ACTIVATE} {install} addon==3.0 tensorflow==3.0 numpy==2.0")
    assert own(lab) == ["addon==3.0", "numpy==2.0", "tensorflow==3.0"]
    assert [lab.version(PYTHON, "numpy"), lab.version("python-main", "numpy")] == ["2.0", "1.0"]
    lab.run(f"{ACTIVATE} {install.replace('install', 'uninstall')} numpy {'-y' * (install[0] == 'p')}")
    assert "numpy==1.0" in lab.run(f"uv pip freeze --python {PYTHON}")


@pytest.mark.parametrize("make", ["python-main -m venv --without-pip", "uv venv --python $ROOT/envs/main/bin/python"])
def test_a_venv_made_by_hand_brings_no_second_framework_and_is_adopted(lab, make):
    lab.run(f"ROOT={lab.root}; {make} --system-site-packages project/.venv; echo data >project/.venv/data")
    lab.run("uv pip install --python project/.venv addon==2.0; . project/.venv/bin/activate; pip install tool")
    assert own(lab, "project/.venv") == ["addon==2.0", "tool==1.0"]
    lab.build(2)
    assert f"gpulab-env adopt '{lab.home}/project/.venv'" in lab.run("project/.venv/bin/python -c pass")
    shutil.rmtree(lab.wheels)
    before = contents(lab.home / "project")
    lab.run("gpulab-env adopt project/.venv")
    assert contents(lab.home / "project") == before
    assert lab.run("rm -r project; . .gpulab/envs/project/bin/activate; tool") == f"{lab.home}/.gpulab/envs/project"


def test_one_line_says_that_the_stack_moved_on_and_upgrade_takes_everything_along(lab):
    lab.run(f"gpulab-env create mine --on main addon; {ACTIVATE} uv pip install tool; echo kept >{MINE}/notes")
    assert "already" in lab.run("gpulab-env upgrade mine")
    second = lab.build(2, tensorflow="3.0")
    (line,) = lab.run(f"{PYTHON} -c 'import os; os.system(\"python -c pass\")'").splitlines()
    assert line.endswith("run: gpulab-env upgrade mine")
    assert "run: gpulab-env upgrade mine" in lab.run(f"gpulab-doctor {PYTHON}")
    next(lab.wheels.glob("tool-*")).unlink()
    assert "addon: 2.0 -> 3.0" in lab.run("gpulab-env upgrade mine")
    assert own(lab) == ["addon==3.0", "tool==1.0"]
    assert lab.run(f"{ACTIVATE} tool; cat {MINE}/notes").splitlines() == [str(lab.home / MINE), "kept"]
    assert [note.stem for note in lab.root.glob("personal/*")] == [second.name]


@pytest.mark.parametrize("cause", ["no version fits", "it does not import"])
def test_a_failed_upgrade_leaves_the_environment_as_it_was(lab, cause):
    lab.offer("picky", code="import numpy; assert numpy.__version__ == '1.0'")
    lab.run("gpulab-env create mine --on main addon picky")
    lab.build(2, **{"tensorflow": "4.0"} if cause == "no version fits" else {"numpy": "1.5"})
    before = contents(lab.home / MINE)
    assert "is as it was" in lab.run("gpulab-env upgrade mine", 1)
    assert contents(lab.home / MINE) == before
    lab.run(f"gpulab-env upgrade mine --without {'addon' if cause == 'no version fits' else 'picky'}")
    assert len(own(lab)) == 1


def test_a_command_that_was_killed_between_its_two_moves_loses_nothing(lab):
    lab.run(f"gpulab-env create mine --on main tool; mv {MINE} .gpulab/envs/.gpulab-work/old/")
    assert "tool==1.0" in lab.run("gpulab-env list")
    with (lab.home / ".gpulab/envs/.gpulab-work/locks/mine").open("a") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "Another gpulab-env" in lab.run("gpulab-env remove mine", 1)


def test_on_a_host_without_its_build_it_runs_on_the_live_one(lab):
    lab.run("gpulab-env create mine --on main tool")
    lab.build(2)
    shutil.rmtree(lab.first)
    assert lab.run(ACTIVATE + "tool") == str(lab.home / MINE)
    lab.build(3, numpy="1.5")
    told, version = lab.version(PYTHON, "numpy").splitlines()
    assert ("runs on the live one" in told, version) == (True, "1.5")
    (lab.root / "envs/main").unlink()
    assert "needs the stack main" in lab.run(f"{PYTHON} -c pass", 1)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("create ../x --on main", 2, "cannot be a name"),
        ("create x --on mian", 2, "It has: main"),
        ("create x --on main -r absent.txt", 2, "Cannot read"),
        ("create x --on main no-such-package", 1, "'x' was not made"),
        ("create FOREIGN --on main", 1, "exists already"),
        ("remove foreign", 2, "You have no environment 'foreign'"),
        ("upgrade x", 2, "You have no environment 'x'"),
        ("adopt .", 2, "is no virtual environment"),
        ("", 2, "COMMAND"),
        ("--help", 0, "root/share/guide.txt"),
    ],
)
def test_bad_input(lab, words, status, said):
    lab.run("mkdir -p elsewhere/foreign")
    assert said in lab.run(f"GPULAB_ENVS=elsewhere gpulab-env {words}", status)
    assert [each.name for each in lab.home.glob("elsewhere/[!.]*")] == ["foreign"]


def test_a_folder_that_cannot_be_made(lab):
    assert "set GPULAB_ENVS" in lab.run("touch file; GPULAB_ENVS=file gpulab-env create x --on main", 1)


def test_what_moves_to_another_python():
    def packages(*rows):
        plain = added.Package("", "1", frozenset(), False, "", False, True, (), (), Path("old"))
        return {name: replace(plain, name=name, **more) for name, more in rows}

    mine = packages(
        ("plots", {"needs": frozenset({"fast", "numpy", "tensorflow"})}),
        ("fast", {"portable": False}),
        ("numpy", {}),
        ("tensorflow", {}),
        ("scipy", {"asked_for": True, "portable": False}),
        ("hen", {"needs": frozenset({"egg"})}),
        ("egg", {"needs": frozenset({"hen"})}),
    )
    stacks = packages(*((name, {"version": "2"}) for name in ("numpy", "scipy", "tensorflow-cpu")))
    move = Move.of(mine, stacks, [], [])
    assert [each.name for each in move.dropped] == ["numpy", "tensorflow"]
    same, fitting = move.attempts()
    assert (same, fitting) == (["plots==1", "hen==1", "egg==1", "fast==1", "scipy==1"], ["plots", "scipy", "hen"])

"""The life of a stack. The tests run in order."""

import json
import re
import subprocess

import pytest

from testlab.scenarios.repin import HOST
from testlab.scenarios.repin import SCENARIO as LAB

PYTHON = "/opt/gpulab/envs/main/bin/python"
VERSION = "from importlib.metadata import version; print(version('tensorflow'))"
JOB = f"""
import subprocess, sys
print("started", flush=True)
input()
import astunparse
print(astunparse.__file__, flush=True)
for python in (sys.executable, "python"):
    subprocess.run([python, "-c", "{VERSION}"])
input()
"""


def tensorflow():
    return HOST.output(f'{PYTHON} -c "{VERSION}"')


def build():
    return HOST.output("readlink /opt/gpulab/envs/main")


def builds():
    return {f"/opt/gpulab/builds/{name}" for name in HOST.builds() if "env" in name}


@pytest.fixture(scope="module")
def job():
    HOST.path("/tmp/job.py").write_text(JOB)
    command = HOST.ssh_command(f"PATH=/opt/gpulab/envs/main/bin:$PATH exec {PYTHON} /tmp/job.py")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        assert process.stdout.readline() == "started\n"
        yield process


def test_what_was_set_up_by_hand_still_answers():
    assert HOST.output("nvcc --version; conda") == "release 10.1, by hand\nby hand"


def test_a_personal_environment_finds_the_gpu():
    HOST.output("python-main -m venv --system-site-packages ~/mine")
    assert (
        HOST.output(
            """~/mine/bin/python -c "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))" """
        )
        == "1"
    )


def test_check_mode_shows_an_upgrade_first():
    LAB.edit('"2.21.0"', '"2.22.0"')
    outcome = LAB.site("--check", "--diff").succeeded("tensorflow 2.21.0 -> 2.22.0")
    assert re.search(r"main: tensorflow 2.21.0 -> 2.22.0.*, \d+ MB, no reboot", outcome.output)
    assert tensorflow() == "2.21.0"


def test_no_tag_switches_to_a_build_that_has_not_passed():
    LAB.site("--tags", "conda_env,tensorflow").succeeded()
    LAB.site("--tags", "activate").failed("has not passed verification")
    assert tensorflow() == "2.21.0"


def test_a_job_and_its_children_stay_on_the_old_build(job):
    old = build()
    LAB.site().succeeded("main verified")
    assert tensorflow() == "2.22.0"
    job.stdin.write("go on\n")
    module, child, child_by_path = (job.stdout.readline().strip() for _ in range(3))
    assert module.startswith(f"{old}/lib/")
    assert (child, child_by_path) == ("2.21.0", "2.21.0")


def test_the_two_builds_share_their_identical_files():
    assert int(HOST.output(f"find {build()}/lib/python3*/site-packages -type f -links +1 | wc -l")) > 1000


def test_a_rollback_needs_no_package_source_and_holds(tmp_path, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(tmp_path))
    LAB.play("rollback", "-e", "gpulab_rollback=main").succeeded("rolled back")
    assert tensorflow() == "2.21.0"
    assert LAB.site().succeeded("rolled back").changed == 0
    assert not list(tmp_path.iterdir())


def test_a_change_of_the_lock_ends_the_hold_and_a_downgrade_works():
    LAB.edit('"2.22.0"', '"2.21.0"')
    assert "rolled back" not in LAB.site().succeeded("main verified").text
    LAB.edit('"2.21.0"', '"2.22.0"')
    LAB.site().succeeded("2.21.0 -> 2.22.0")
    LAB.edit('"2.22.0"', '"2.21.0"')
    LAB.site().succeeded("2.22.0 -> 2.21.0")
    assert tensorflow() == "2.21.0"


def test_drift_shows_in_check_mode_and_is_repaired():
    damaged = build()
    HOST.sudo(f"mkdir /tmp/extra; cd /tmp/extra; cp {PYTHON[:-10]}lib/python3.13/ensurepip/_bundled/pip-*.whl .")
    HOST.sudo(f"{PYTHON} -s -m pip install --break-system-packages --no-index --force-reinstall /tmp/extra/*.whl")
    LAB.site("--check").succeeded("main: repair (")
    HOST.sudo("truncate --size 0 /opt/gpulab/cuda/main/lib64/libcufft.so.11")
    LAB.site().succeeded("libcufft.so.11", "was changed", "main verified")
    assert build() != damaged


def test_pruning_spares_a_running_job_then_a_personal_environment_and_then_frees_the_build(job):
    (first,) = (each for each in builds() if each in HOST.output("cat ~/mine/pyvenv.cfg"))
    LAB.play("prune").succeeded("is kept for python (pid")
    job.communicate("end\n")
    LAB.play("prune").succeeded("is kept for the environment '/home/student/mine' of student")
    assert HOST.output(f'~/mine/bin/python -c "{VERSION}"') == "2.21.0"
    LAB.play("remove").failed("Nothing was removed", "/home/student/mine")
    HOST.output("rm -r ~/mine")
    assert re.search(r"[1-9] removed, [\d.]+ [MG]B freed", LAB.play("prune").succeeded().output)
    assert first not in builds()
    assert tensorflow() == "2.21.0"


def test_a_name_waits_while_every_gpu_is_full():
    before, full = build(), HOST.path("/var/lib/standin/gpu-full")
    LAB.edit('"2.21.0"\n', '"2.21.0"\n    env: {A: b}\n')
    full.touch()
    try:
        LAB.site("-e", "gpulab_verify_compute=true").succeeded("main waiting for a free GPU")
        LAB.site("--tags", "activate").failed("has not passed verification")
    finally:
        full.unlink()
    assert build() == before


def test_removal_leaves_the_host_as_it_was_but_for_the_driver():
    # What the earlier `sudo pip install` added is not gpulab's, and would stay.
    HOST.sudo("rm -rf /opt/gpulab/builds/env-*/{bin,lib/python3*/site-packages}/pip*")
    LAB.play("remove").succeeded()
    before = json.loads((LAB.folder / "before.json").read_text())
    of_packages = set(
        HOST.output(
            "dpkg-query -W -f '${Package}\\n' '*nvidia*' dkms 'linux-headers*' | xargs dpkg -L 2>/dev/null; true"
        ).split()
    )
    of_packages |= {f"/usr{path}" for path in of_packages if path.startswith("/lib/")}  # /lib is a link.
    of_driver = r"/usr/lib/modules|/boot/initrd\.img|/etc/modprobe\.d|/etc/ld\.so\.cache"
    of_apt, of_the_user = r"/var/(lib/(apt|dpkg)|cache/(apt|ldconfig))", r"/home/student/\.keras"
    differing = {line.split()[0] for line in HOST.listing() ^ set(before["bare"])} - of_packages
    assert [path for path in differing if not re.match(f"{of_driver}|{of_apt}|{of_the_user}", path)] == []
    assert HOST.output("echo $PATH") == before["path"]

"""The tests run in order."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from testlab import small
from testlab.base import wait_for, write
from testlab.released import FIRST, lock_without_extras, release
from testlab.scenarios.windows_upkeep import HOST, ROOT
from testlab.scenarios.windows_upkeep import SCENARIO as LAB

DISK = "/wine/drive_c/disk"
NO_STACKS = ("-e", json.dumps({"gpulab_stacks": []}))


def inside(path=""):
    return HOST.drive_c(f"disk/gpulab/{path}")


def builds():
    return sorted(path.name for path in inside("builds").glob("*-*"))


def live():
    return HOST.cmd("python-main -c \"import os; print(os.environ['PIN'])\"")


@pytest.fixture(scope="module", autouse=True)
def made_by_the_release():
    HOST.path(DISK).mkdir()
    assert HOST.mount("-t", "tmpfs", "-o", "size=6g", "tmpfs", DISK)
    lock_without_extras(release(LAB, FIRST))
    for pin in ("previous", "live"):
        LAB.versions_file.write_text(small.versions(os="windows", env={"PIN": pin}))
        release(LAB, FIRST).site().succeeded("main verified")
    return builds()


def test_a_root_with_someone_elses_files_is_refused():
    write(HOST.drive_c("data/tmp/work"), "someone's work")
    LAB.site("-e", json.dumps({"gpulab_root": r"C:\data"})).failed("which gpulab did not make", r"C:\data\gpulab")
    assert [path.name for path in HOST.drive_c("data").rglob("*")] == ["tmp", "work"]


def test_the_upgrade_builds_nothing(made_by_the_release, tmp_path):
    HOST.set_variable("JUPYTER_PATH", r"C:\theirs")
    LAB.with_(GPULAB_CACHE_DIR=str(tmp_path)).site().succeeded("main verified")
    assert (builds(), list(tmp_path.iterdir())) == (made_by_the_release, [])
    assert "tensorflow==1.2.1" in HOST.cmd("python-main -m pip freeze")
    assert HOST.variable("JUPYTER_PATH") == rf"C:\theirs;{ROOT}\share\jupyter"
    assert inside("share/jupyter/kernels/gpulab-main/kernel.json").exists()


def test_activation_under_the_default_execution_policy():
    restricted = "powershell -NoProfile -ExecutionPolicy Restricted -Command"
    with pytest.raises(AssertionError, match="about_Execution_Policies"):
        HOST.cmd(rf"{restricted} . {ROOT}\envs\main\etc\conda\activate.d\gpulab.ps1")
    assert rf"{ROOT}\builds\env-" in HOST.cmd(f'{restricted} "use-main | iex; (Get-Command python).Source"')
    with pytest.raises(AssertionError, match="use-NAME"):
        HOST.cmd("conda init powershell")


def test_an_unreadable_record_stops_prune_and_lost_file_times_are_no_damage(made_by_the_release):
    inside("records/published/main.json").write_text("")
    for path in inside("builds").glob("*/*.dll"):
        os.utime(path)
    LAB.play("prune").failed("cannot be read", "Run site.yml")
    LAB.site().succeeded("repair the unreadable record", "main verified")
    assert builds() == made_by_the_release


def test_a_rollback_that_stopped_between_its_record_and_its_name():
    before = inside("envs/main/pyvenv.cfg").read_bytes()
    LAB.play("rollback").succeeded("rolled back")
    inside("envs/main/pyvenv.cfg").write_bytes(before)
    LAB.play("rollback").succeeded("rolled back")
    assert live() == "previous"


def test_damage_that_keeps_size_and_time_is_repaired_after_a_failed_verification():
    build = json.loads(inside("records/published/main.json").read_text())["stack"]["env"]
    path = inside(f"builds/{build}/Lib/site-packages/numpy/__pycache__/__init__.cpython-35.pyc")
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:100])
    LAB.play("verify").failed("main FAILED")
    LAB.site().succeeded("the rollback ends", "__init__.cpython-35.pyc was changed", "main verified")
    assert live() == "live"


def test_users_environments_and_files_outlast_their_build():
    HOST.cmd(r"python-main -m venv --without-pip C:\work\plain")
    HOST.cmd(r"python-main -m venv --without-pip --system-site-packages C:\work\made")
    HOST.drive_c("work/made").rename(HOST.drive_c("work/moved"))
    build = json.loads(inside("records/published/main.json").read_text())["stack"]["env"]
    write(inside(f"builds/{build}/nltk_data/corpora/words"), "")
    LAB.site().succeeded("main: repair (")
    LAB.play("prune").succeeded(r"is kept for the environment 'C:\work\moved'")
    shutil.rmtree(HOST.drive_c("work/moved"))
    LAB.play("prune").succeeded("1 removed", rf"left in place: {ROOT}\builds\{build}\nltk_data")
    assert HOST.cmd(r'C:\work\plain\Scripts\python -c "import json; print(1)"') == "1"
    LAB.play("remove").failed(r"C:\work\plain")
    shutil.rmtree(HOST.drive_c("work"))
    shutil.rmtree(inside(f"builds/{build}/nltk_data"))


def test_an_idle_shell_keeps_its_build_and_prune_works_on_a_full_disk():
    wait = "[IO.File]::WriteAllText('C:\\ready', ''); while (Test-Path C:\\ready) { Start-Sleep 1 }"
    with ThreadPoolExecutor() as pool:
        shell = pool.submit(HOST.powershell, rf". {ROOT}\envs\main\etc\conda\activate.d\gpulab.ps1; {wait}")
        try:
            wait_for(HOST.drive_c("ready").exists, "the shell")
            inside("records/reserve").unlink(missing_ok=True)  # A run that is refused leaves none.
            disk = os.statvfs(inside())
            assert HOST.resize(DISK, (disk.f_blocks - disk.f_bfree) * disk.f_frsize)
            LAB.play("prune", *NO_STACKS).succeeded("main removed", "its build stays until")
            LAB.play("remove").failed("a shell in which it is activated")
        finally:
            HOST.drive_c("ready").unlink(missing_ok=True)
        shell.result()


def test_removal_leaves_someone_elses_files():
    foreign = {inside(name) for name in ("bin/tool.cmd", "builds/thesis/data", "cache/pip/a", "tmp/work")}
    for path in foreign:
        write(path, "")
    LAB.play("remove").succeeded("left in place")
    assert {path for path in inside().rglob("*") if path.is_file()} == foreign
    assert HOST.variable("JUPYTER_PATH") == r"C:\theirs"

"""A new driver with a reboot, an upgrade, a rollback, pruning and removal. The tests run in order."""

import json

import pytest

from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS, foreign_path

pytestmark = pytest.mark.slow
ONLY = ("--limit", WINDOWS.name)
NEW_DRIVER = ("-e", "gpulab_driver=580", "-e", "gpulab_reboot=always")


def keras_by_name():
    return WINDOWS.cmd("python-native -c \"import importlib.metadata as m; print(m.version('keras'))\"")


def test_a_driver_change_waits_for_a_job_but_not_for_the_desktop():
    programs = WINDOWS.drive_c("standin/compute-apps")
    desktop = "812, C:\\Windows\\explorer.exe\n4, [Insufficient Permissions]\n"
    programs.write_text(desktop + "4242, C:\\gpulab\\envs\\native\\python.exe\n")
    outcome = LAB.site(*ONLY, *NEW_DRIVER, "-e", "gpulab_reboot=when_idle")
    # Wine runs an Explorer, which is how a desktop logon shows.
    outcome.succeeded("change deferred", "python.exe (pid 4242)", "연구실 (logged in)")
    assert "explorer" not in outcome.output
    programs.write_text(desktop)


def test_an_upgrade_of_the_driver_and_the_stack_reboots_once():
    boots = WINDOWS.boots()
    LAB.edit('os: [windows]\n    tensorflow: "2.10"', 'os: [windows]\n    tensorflow: "2.9"')
    LAB.site(*ONLY, *NEW_DRIVER).succeeded("472.12 -> 581.57", "tensorflow 2.10.1 -> 2.9.3", "(driver) 581.57")
    assert keras_by_name() == "2.9.0"
    again = LAB.site(*ONLY, *NEW_DRIVER, "-vvv").succeeded()
    assert (again.changed, again.modules) == (0, 1)
    assert WINDOWS.boots() == boots + 1


def test_a_rollback():
    LAB.play("rollback", *ONLY).succeeded("rolled back")
    assert keras_by_name() == "2.10.0"


def test_pruning_keeps_the_live_builds_and_the_previous_ones():
    LAB.play("prune", *ONLY).succeeded("0 removed")
    record = json.loads(WINDOWS.drive_c("gpulab/records/published/native.json").read_text())
    left = {name for name in WINDOWS.builds("/wine/drive_c/gpulab") if not name.startswith("conda")}
    assert left == {*record["builds"], *record["previous"]["builds"]}


def test_removal_restores_path_and_the_variables():
    LAB.play("remove", *ONLY).succeeded()
    assert (WINDOWS.variable("Path"), WINDOWS.variable("CUDA_PATH")) == (foreign_path(), "")
    assert not any(WINDOWS.drive_c(path).exists() for path in ("gpulab", "ProgramData/jupyter", "ProgramData/conda"))

"""The tests run in order."""

import json

import pytest

from testlab import small
from testlab.released import FIRST, LAST, release
from testlab.scenarios.upgrade import HOST, SCENARIO

PIN = "-c 'import os; print(os.environ[\"PIN\"])'"


def builds():
    return HOST.output("ls /opt/gpulab/builds").split()


@pytest.fixture(scope="module", params=[FIRST, LAST])
def before(request):
    """Three builds: one under a personal environment, a rollback target and the live one."""
    SCENARIO.up()
    SCENARIO.versions_file.with_suffix(".lock").unlink()
    old = release(SCENARIO, request.param)
    if request.param == LAST:
        for options in ([], ["--upgrade-package", "six"]):  # That makes it a lock of format 2.
            old.gpulab("lock", SCENARIO.versions_file, *options).succeeded()
    for pin in ("personal", "previous", "live"):
        SCENARIO.versions_file.write_text(small.versions(env={"PIN": pin}))
        old.site().succeeded("main verified")
        if pin == "personal":
            HOST.output("python-main -m venv --without-pip --system-site-packages ~/mine && ~/mine/bin/python -c pass")
    assert HOST.path("/opt/gpulab/records/copies").exists() == (request.param == LAST)
    assert not HOST.path("/opt/gpulab/records/origins.json").exists()
    lock = SCENARIO.versions_file.with_suffix(".lock").read_bytes()
    assert json.loads(lock)["format"] == {FIRST: 1, LAST: 2}[request.param]
    return {"builds": builds(), "lock": lock}


@pytest.fixture
def lab(before, tmp_path):
    """With an empty cache, which a download would fill."""
    yield SCENARIO.with_(GPULAB_CACHE_DIR=str(tmp_path))
    assert not list(tmp_path.iterdir())
    assert builds() == before["builds"]
    assert SCENARIO.versions_file.with_suffix(".lock").read_bytes() == before["lock"]
    assert HOST.output(f"~/mine/bin/python {PIN}") == "personal"


def test_the_saved_result_opens_and_is_not_behind(lab):
    report = lab.gpulab("report", SCENARIO.versions_file, "--json").succeeded()
    assert [each["status"] for each in json.loads(report.output)["hosts"].values()] == ["ok"]


def test_prune_keeps_everything_before_any_other_run(lab):
    lab.play("prune").succeeded("0 removed", "is kept for the environment '/home/student/mine'")


def test_site_builds_nothing_and_then_has_nothing_to_do(lab):
    lab.site().succeeded("main verified")
    assert HOST.output(f"python-main {PIN}") == "live"
    assert lab.site().succeeded("main verified").changed == 0


def test_the_old_builds_get_what_is_new(lab):
    assert "tensorflow==1.2.1" in HOST.output("python-main -m pip freeze")
    assert HOST.output("conda activate main && ls /opt/gpulab/personal | grep -c shell-$$") == "1"
    assert "gpulab-env adopt" in HOST.login("~/mine/bin/python -c pass").stderr
    HOST.output("gpulab-env adopt ~/mine && ~/.gpulab/envs/mine/bin/pip list && gpulab-env remove mine")
    assert "gpulab-env create" in HOST.login("conda create --name copy --clone main").stderr


def test_a_copy_without_file_times_is_no_damage(lab):
    HOST.sudo("find /opt/gpulab -type f -exec touch {} +")
    lab.site().succeeded("main verified")


def test_prune_and_rollback(lab):
    lab.play("prune").succeeded("0 removed")
    lab.play("rollback").succeeded("rolled back")
    assert HOST.output(f"python-main {PIN}") == "previous"
    assert small.trains(HOST)
    assert lab.site().succeeded("rolled back").changed == 0

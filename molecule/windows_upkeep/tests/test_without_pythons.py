"""A host of the last release, upgraded, and then without gpulab's Python and the stack's. The tests run in order."""

import json
import shutil

import pytest

from testlab import small
from testlab.released import LAST, lock_without_extras, release
from testlab.scenarios.windows_upkeep import HOST
from testlab.scenarios.windows_upkeep import SCENARIO as LAB

ROOT = ("-e", json.dumps({"gpulab_root": r"C:\second"}))
PIN = "-c \"import os, tensorflow; print(os.environ['PIN'])\""


def pin(value):
    LAB.versions_file.write_text(small.versions(os="windows", env={"PIN": value}))


def inside(pattern):
    return sorted(HOST.drive_c("second").glob(pattern))


def live():
    return HOST.cmd(rf"C:\second\envs\main\python.exe {PIN}")


def live_build():
    return (
        HOST.drive_c("second/builds") / json.loads(inside("records/published/main.json")[0].read_text())["stack"]["env"]
    )


@pytest.fixture(scope="module", autouse=True)
def made_by_the_release():
    pin("previous")
    lock_without_extras(release(LAB, LAST))
    release(LAB, LAST).site(*ROOT).succeeded("main verified")
    HOST.cmd(r"C:\second\envs\main\python.exe -m venv --without-pip --system-site-packages C:\mine")
    pin("live")
    release(LAB, LAST).site(*ROOT).succeeded("main verified")
    return inside("builds/*")


def test_the_upgrade_downloads_nothing_and_keeps_every_build(made_by_the_release, tmp_path):
    lab = LAB.with_(GPULAB_CACHE_DIR=str(tmp_path))
    lab.site(*ROOT).succeeded("install gpulab's own Python", "main verified")
    lab.play("prune", *ROOT).succeeded("0 removed")
    assert (inside("builds/*"), list(tmp_path.iterdir()), live()) == (made_by_the_release, [], "live")
    lab.play("rollback", *ROOT).succeeded("rolled back")
    assert live() == HOST.cmd(rf"C:\mine\Scripts\python {PIN}") == "previous"
    shutil.rmtree(HOST.drive_c("mine"))


def test_one_package_repairs_two_builds():
    for value in ("third", "fourth"):
        pin(value)
        LAB.site(*ROOT).succeeded("main verified")
    builds = inside("builds/*")
    with (live_build() / "Lib/site-packages/six.py").open("a") as stream:
        stream.write("raise SystemExit")
    LAB.site(*ROOT).succeeded("six.py was changed), 0 MB", "main verified")
    LAB.play("rollback", *ROOT).succeeded("rolled back")
    assert (live(), inside("builds/*")) == ("third", builds)


def delete_every_python():
    shutil.rmtree(HOST.drive_c("second/share/gpulab-python"))
    for path in (live_build() / "python.exe", *inside("builds/conda-*/python.exe")):
        path.unlink()


def test_site_repairs_a_host_that_has_no_python():
    delete_every_python()
    LAB.site(*ROOT).succeeded("install gpulab's own Python", "python.exe was deleted")
    assert (live(), LAB.site(*ROOT).succeeded().changed) == ("third", 0)


def test_removal_leaves_nothing_of_such_a_host():
    delete_every_python()
    LAB.play("remove", *ROOT).succeeded()
    assert not HOST.drive_c("second").exists()
    assert "second" not in HOST.variable("Path")
    assert list(HOST.drive_c("users").glob("**/Temp/gpulab-*")) == []

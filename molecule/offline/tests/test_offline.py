"""The tests run in order."""

import re

import pytest

from testlab import small
from testlab.base import run
from testlab.scenarios.offline import CAMPUS, HOST
from testlab.scenarios.offline import SCENARIO as LAB


@pytest.fixture
def cut_off(tmp_path):
    """The controller with an empty cache, and no route out of the lab."""
    return LAB.with_(prefix=CAMPUS.cut_off(), GPULAB_CACHE_DIR=str(tmp_path))


def test_the_mirror_is_written_once():
    small.lock_without_extras(LAB.versions_file)
    assert re.search(r"has all (\d+) files .*; \1 are new", CAMPUS.publish(LAB.versions_file))
    assert "; 0 are new" in CAMPUS.publish(LAB.versions_file)
    run("sha256sum", "--check", "--quiet", "SHA256SUMS", cwd=CAMPUS.mirror)


def test_the_controller_really_has_no_internet(cut_off):
    assert cut_off.command("ip", "-4", "route").output.split()[::9] == ["10.213.7.0/24"]


def test_a_damaged_mirror_is_refused_found_and_mended(cut_off):
    (wheel,) = CAMPUS.mirror.glob("pypi/six/*.whl")
    wheel.write_bytes(wheel.read_bytes()[::-1])
    cut_off.site().failed("Wrong checksum: six-", "Check the mirror")
    assert HOST.login("test -e /opt/gpulab/envs/main").returncode
    cut_off.gpulab("mirror", CAMPUS.mirror, LAB.versions_file, "--verify").failed(f"{wheel.name} is damaged")
    assert "; 1 are new" in CAMPUS.publish(LAB.versions_file)
    cut_off.gpulab("mirror", CAMPUS.mirror, LAB.versions_file, "--verify").succeeded("has every locked file")


def test_a_bare_host_is_provisioned(cut_off):
    HOST.up()
    CAMPUS.served()
    cut_off.site().succeeded("offline main verified")
    assert small.trains(HOST)
    by_host = {path.removeprefix("/mirror/") for client, _, path in CAMPUS.served() if client == HOST.address}
    assert {path.split("/")[0] for path in by_host} == {"conda-forge", "pypi", "encrypted"}  # The last are built.
    assert cut_off.site().succeeded("offline main verified").changed == 0

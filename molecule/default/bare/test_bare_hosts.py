"""Before the first run: check mode and every refusal leave the hosts as they were."""

import json
import re

import pytest

from testlab.scenarios.default import CPU, GPU
from testlab.scenarios.default import SCENARIO as LAB


@pytest.fixture(autouse=True)
def hosts_stay_untouched():
    before = [host.listing() for host in (GPU, CPU)]
    yield
    assert [host.listing() for host in (GPU, CPU)] == before


def test_check_mode_lists_what_would_be_installed_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(tmp_path / "downloads"))
    before = {path: path.read_bytes() for path in LAB.folder.iterdir()}
    LAB.site("--check", "--diff").succeeded(
        "driver: none -> 580, no reboot", "current: tensorflow 2.22.0", "cudnn 9.", "teaching: tensorflow 2.21."
    )
    assert {path: path.read_bytes() for path in LAB.folder.iterdir()} == before
    assert not list(tmp_path.iterdir())


def test_a_stale_lock_is_refused_when_locked():
    LAB.site("-e", "gpulab_locked=true").failed("is stale for teaching", "gpulab lock")


def test_an_unknown_stack_name():
    LAB.site("-e", '{"gpulab_stacks": ["curent"]}').failed("unknown stack", "Did you mean 'current'?")


def test_too_little_disk():
    LAB.site("-e", "gpulab_root=/mnt/small/gpulab").failed("Too little disk", "/mnt/small/gpulab", "67 MB is free")


def test_a_gpu_stack_on_a_host_without_one():
    LAB.site("--limit", CPU.name, "-e", "gpulab_stacks=current").failed("No NVIDIA GPU", "gpulab_require_gpu")


def test_a_wrong_checksum():
    path = LAB.versions_file.with_suffix(".lock")
    good = path.read_text()
    six = next(each for each in json.loads(good)["stacks"]["current"]["linux"]["wheels"] if "six/" in each["name"])
    path.write_text(re.sub(six["sha256"], "0" * 64, good))
    try:
        LAB.site("--limit", GPU.name).failed("Wrong checksum: six-", "The file was not used")
    finally:
        path.write_text(good)

"""`scripts/test gpu` where it has to fail. Scenario `gpu_on_cpu` runs it with the real frameworks."""

import os
import subprocess
import sys

import pytest

import simulated_smi
from helpers import PROJECT
from testlab.gpu.anonymous import for_a_report, without_names
from testlab.gpu.trial import FRACTION, memory_check


@pytest.fixture
def command(tmp_path, monkeypatch):
    """It runs in a Python with no package at all, which gets the files of `torch` through PYTHONPATH."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setenv("PATH", f"{tmp_path}/bare/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def run(*options, cards=(), torch=None):
        simulated_smi.install(tmp_path, monkeypatch, cards)
        if torch is not None:
            (tmp_path / "site").mkdir()
            (tmp_path / "site/torch.py").write_text(torch)
        done = subprocess.run([PROJECT / "scripts/test-gpu", *options], cwd=tmp_path, text=True, capture_output=True)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ([], 1, "No GPU was found"),
        (["--cpu"], 2, "has no TensorFlow, PyTorch or JAX"),
        (["--cpu", "--python", "nowhere"], 2, "nowhere is no program"),
        (["--cpu", "--python", "/bin/true"], 2, "is no working Python 3"),
        (["--cpu", "--keep", "cards.json"], 2, "Cannot write into cards.json"),
    ],
)
def test_it_fails_clearly(command, options, status, said):
    found, printed = command(*options)
    assert (found, said in printed) == (status, True), printed


def test_cards_that_the_user_hides_are_not_used(command, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA_VISIBLE_DEVICES hides every card" in command(cards=[{}])[1]


NO_CUDA = """
from types import SimpleNamespace as _
__version__, version, cuda = "1.12.0", _(cuda=None), _(is_available=lambda: False)
"""


def test_the_real_verdict_judges_the_real_probe_with_no_package_at_hand(command, tmp_path):
    status, printed = command("--keep", "raw", cards=[{"used": 24300}, {}, {"used": 100}], torch=NO_CUDA)
    assert (status, printed.splitlines()[-1]) == (1, "Result: FAILED")
    for line in ("It uses 2 of 3 GPUs.", "driver: passed", "this PyTorch has no CUDA support.\n", "lists 0 of 2 GPUs"):
        assert line in printed
    assert simulated_smi.uuid(1) in (tmp_path / "raw/pytorch-probe.json").read_text()


def test_it_ends_when_its_time_is_up(command):
    status, printed = command("--cpu", "--seconds", "1", torch="import signal; signal.pause()")
    assert (status, "the time was up during pytorch-versions" in printed) == (1, True)


IDLE, FULL = {"free_mib": 81079, "total_mib": 81559}, {"free_mib": 323, "total_mib": 81559}
REFUSED = {"refusal": "OutOfMemoryError: CUDA out of memory"}


@pytest.mark.parametrize(
    ("setting", "seen", "card", "status"),
    [
        ("growth", {"first_mib": 600, "pieces": 24}, IDLE, "passed"),
        ("growth", {"first_mib": 61000, "pieces": 24}, IDLE, "failed"),
        ("growth", {"first_mib": 0, "pieces": 24}, IDLE, "failed"),
        ("growth", {"first_mib": 600, "pieces": 15, **REFUSED}, IDLE, "failed"),
        (FRACTION, {"first_mib": 8700, "pieces": 15, **REFUSED}, IDLE, "passed"),
        (FRACTION, {"first_mib": 600, "pieces": 24}, IDLE, "failed"),
        (FRACTION, {"first_mib": 600, "pieces": 2, **REFUSED}, IDLE, "failed"),
        (FRACTION, {"first_mib": 600, "pieces": 15, "refusal": "launch failure"}, IDLE, "failed"),
        (FRACTION, {"error": "out of memory"}, IDLE, "failed"),
        (FRACTION, {"error": "out of memory"}, FULL, "not checked"),
        (FRACTION, {"handed_over": FRACTION}, None, "passed"),
        (FRACTION, {"handed_over": "growth"}, None, "failed"),
        ("growth", {"handed_over": "growth", "log": "gpulab: gpu_memory may not be applied"}, None, "failed"),
    ],
)
def test_the_memory_settings(setting, seen, card, status):
    assert memory_check(setting, {"log": "", **seen}, card).status == status


def test_no_name_is_in_the_result():
    names = {"ws-07": "HOST", "ann": "USER", "gpu": "HOST"}
    said = "ws-07:81 NCCL WARN gpu 10.1.2.3<4410> cannot read '/nfs/lab/bob/libnccl.so.2' as ann on GPU-7f86909d-b0f8"
    assert for_a_report(said, names) == (
        "HOST:81 NCCL WARN gpu ADDRESS<4410> cannot read '.../libnccl.so.2' as USER on GPU-UUID"
    )
    assert without_names('"/data/ann/x\\nws-07"', names) == '"/data/USER/x\\nHOST"'

"""PyTorch's habits that gpulab has to allow for, each in a small model of the release that has it."""

import shutil
import subprocess
import sys

import pytest

from gpulab.instack import compiler, frameworks
from gpulab.plan.stacks import hooks

# Selecting a card starts it, and setting its limit selects it, as in the releases that ask it for its memory.
CUDA = """
import os
queue, fractions, current, full = [], {}, [0], int(os.environ.get("FULL", -1))
_lazy_call, current_device, is_available = queue.append, lambda: current[0], lambda: True
def _cuda_getDeviceCount(): return len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))
def _device_count_nvml(): return sum(map(str.isdigit, os.environ["CUDA_VISIBLE_DEVICES"].split(",")))
def device_count(): return _cuda_getDeviceCount() if _device_count_nvml() < 0 else _device_count_nvml()
def get_device_name(index): return "T4"
def _maybe_exchange_device(device): current[0] = device
def set_device(device):
    if device == full: raise RuntimeError("CUDA error: out of memory")
    current[0] = device
def set_per_process_memory_fraction(fraction, device):
    current[0] = device; set_device(device); fractions[device] = fraction
"""
HOOKED = "import sys, _gpulab_memory as m; sys.meta_path.insert(0, m.HOOKS['pytorch']({!r})); from torch import cuda; "


@pytest.fixture
def python(tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text("from . import cuda; _C = cuda")
    (tmp_path / "torch/cuda.py").write_text(CUDA)
    (tmp_path / "_gpulab_memory.py").write_text(hooks.program("frameworks/memory.py"))
    shutil.copy(frameworks.pytorch.__file__, tmp_path / "adapter.py")

    def run(program, visible, full=-1):
        variables = {"CUDA_VISIBLE_DEVICES": visible, "FULL": str(full)}
        return subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=variables, text=True).strip()

    return run


def test_1_13_lists_the_cards_that_uuids_name(python):
    assert python("import adapter; print(len(adapter.gpus(True)))", "GPU-a,GPU-b") == "2"


@pytest.mark.parametrize(("visible", "count"), [("GPU-a,GPU-b", "2"), ("MIG-a", "1"), ("0,x", "1")])
def test_1_13_counts_them_for_users_too(python, visible, count):
    assert python(HOOKED.format("growth") + "print(cuda.device_count())", visible) == count


@pytest.mark.parametrize(("full", "limited"), [(0, [1, 2]), (1, [0, 2]), (2, [0, 1])])
def test_a_full_card_neither_moves_the_job_nor_lifts_the_others_limits(python, full, limited):
    program = HOOKED.format(0.4) + "[call() for call in cuda.queue]; print(cuda.current, list(cuda.fractions))"
    assert python(program, "0,1,2", full) == f"[0] {limited}"


@pytest.mark.skipif(not shutil.which("g++"), reason="this machine has no compiler")
@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_compiler_is_really_tried(language):
    assert compiler.look(language, "g++" if language == "c++" else "gcc")["status"] == 0
    assert compiler.look(language, "no-such-compiler")["status"] is None
    assert compiler.look(language, "true")["status"] == 1  # It ends well, and builds nothing.

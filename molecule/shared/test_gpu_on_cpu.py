"""`scripts/test gpu`, in plain virtual environments with the real frameworks. It needs no test host."""

import getpass
import json
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import uv

from testlab.base import PROJECT, STATE, run

PACKAGES = {
    "TensorFlow": ["tensorflow-cpu==2.22.1"],
    "JAX": ["jax==0.10.2", "keras==3.16.0", "scipy"],
    "PyTorch": ["torch==2.16.0"],  # With no Keras.
}


@pytest.fixture
def folder():
    STATE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=STATE) as name:
        yield Path(name)


@pytest.mark.parametrize("title", PACKAGES)
def test_it_passes_on_the_cpu_and_fails_with_no_gpu(title, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    install = [uv.find_uv_bin(), "pip", "install", "--no-cache", "--python", folder / "venv/bin/python"]
    run(*install, *PACKAGES[title], "numpy<2.6")
    command = [PROJECT / "scripts/test", "gpu", "--python", "venv/bin/python"]
    # Other scenarios run beside this one.
    options = ["--cpu", "--keep", "raw", "--seconds", "1200"]
    done = subprocess.run([*command, *options], cwd=folder, text=True, capture_output=True)
    print(done.stdout, done.stderr)
    assert (done.returncode, title in done.stdout.splitlines()) == (0, True)
    for name in ("benchmark on the CPU", "training", "CPU computation", "CPU training", "gpu_memory 0.1"):
        assert f"  {name}: passed" in done.stdout
    assert (", keras 3." in done.stdout) == (title != "PyTorch")
    assert not any(word in done.stdout.split() for word in (socket.gethostname(), getpass.getuser()))
    (kept,) = (folder / "raw").glob("*-probe.json")
    assert "gpulab-probe: " in json.loads(kept.read_text())["output"]
    if not shutil.which("nvidia-smi"):
        done = subprocess.run(command, cwd=folder, text=True, capture_output=True)
        assert (done.returncode, "No GPU was found" in done.stderr) == (1, True)

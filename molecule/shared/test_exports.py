"""A stack's exports, installed by the plain tools with the commands that their first lines give."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from gpulab.lock import model
from helpers import gpulab
from testlab.base import STATE, run, write
from testlab.conda_programs import micromamba_create
from testlab.small import TRAIN

HOME = STATE / "exports"
VERSIONS = """
stacks:
  small: {tensorflow: "2.10.1", device: cpu, os: [linux], packages: [tqdm], env: {COURSE: 'a "b" $HOME {{ c }}'}}
"""
LIST = "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"


@pytest.fixture(scope="module")
def locked():
    shutil.rmtree(HOME, ignore_errors=True)
    write(HOME / "versions.yml", VERSIONS)
    assert gpulab("lock", HOME / "versions.yml").exit_code == 0
    micromamba_create("-p", HOME / "conda", "conda")
    micromamba_create("-p", HOME / "python", "python=3.10", "pip")
    yield model.load(HOME / "versions.lock").stacks["small"]["linux"]
    shutil.rmtree(HOME)


@pytest.mark.parametrize(
    ("kind", "name"),
    [("requirements", "requirements.txt"), ("pylock", "pylock.toml"), ("environment", "environment.yml")],
)
def test_an_export_gives_the_locked_versions_and_trains(locked, kind, name):
    text = gpulab("export", "small", HOME / "versions.yml", "--format", kind).stdout
    write(HOME / name, text)
    prefix = HOME / "envs/small"
    shutil.rmtree(prefix, ignore_errors=True)
    if kind != "environment":
        run(HOME / "python/bin/python", "-m", "venv", prefix)
    path = f"{prefix}/bin:{HOME}/conda/condabin:{Path(sys.executable).parent}:/usr/bin:/bin"
    settings = {"PATH": path, "VIRTUAL_ENV": str(prefix), "CONDA_ENVS_PATH": str(prefix.parent), "PYTHONPATH": ""}
    settings |= {"CONDA_REGISTER_ENVS": "false", "CONDA_CHANNELS": "conda-forge"}
    command = re.search(r"# To use it:\n#   (.*)", text)[1]
    run("bash", "-ec", command, cwd=HOME, env=os.environ | settings)
    found = json.loads(run(prefix / "bin/python", "-c", LIST))
    installed = {re.sub(r"[-_.]+", "-", name).lower(): version for name, version in found.items()}
    assert installed.items() >= locked.packages.items()
    assert installed.keys() - locked.packages.keys() <= {"pip"}
    run(prefix / "bin/python", "-c", TRAIN)


COMPILES = """
import os, subprocess, tensorflow
folder = os.environ["XLA_FLAGS"].partition("=")[2]
assert os.path.isfile(folder + "/nvvm/libdevice/libdevice.10.bc") and tensorflow.test.is_built_with_cuda()
subprocess.run(["ptxas", "--version"], check=True)
import ctypes; [ctypes.CDLL(name) for name in ("libcudart.so.11.0", "libcublas.so.11", "libcudnn.so.8")]
"""
# What Miniforge's image does to every interactive shell.
BASHRC = ". /opt/conda/etc/profile.d/conda.sh && conda activate base\n"


def test_a_containers_steps_give_a_stack_that_has_cuda_and_comes_first(locked):
    """No container engine is at hand, so the steps run in a mount namespace with an /opt and a /root of its own."""
    write(HOME / "gpu.yml", 'accept_licenses: [nvidia]\nstacks: {a: {tensorflow: "2.13", os: [linux]}}')
    assert gpulab("lock", HOME / "gpu.yml").exit_code == 0
    text = gpulab("export", "a", HOME / "gpu.yml", "--format", "apptainer").stdout
    post, environment = (re.search(rf"%{name}\n(.*?)\n%", text, re.DOTALL)[1] for name in ("post", "environment"))
    micromamba_create("-p", HOME / "opt/conda", "--relocate-prefix", "/opt/conda", "conda")
    for folder in ("root", "skel"):
        write(HOME / folder / ".bashrc", BASHRC)
    write(HOME / "root/.local/lib/python3.11/site-packages/numpy.py", "raise SystemExit('from ~/.local')")
    write(HOME / "train.py", COMPILES + TRAIN)
    mounts = f"mount --bind {HOME}/opt /opt; mount --bind {HOME}/root /root; mount --bind {HOME}/skel /etc/skel"
    script = f"set -e; {mounts}\n({post}\n)\n{environment}\nbash -ic 'python {HOME}/train.py'"
    settings = {"HOME": "/root", "PYTHONPATH": "", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
    run("unshare", "--mount", "bash", "-c", script, env=os.environ | settings)

"""Installing a locked stack's Python and packages in a folder, and training with it on the CPU."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from gpulab.base.errors import GpulabError
from gpulab.delivery.wheels import Wheels
from gpulab.fetch.file import package_of
from gpulab.frameworks.registry import BY_KEY
from gpulab.host.builds import making
from gpulab.host.errors import StepError
from gpulab.host.linux.system import Linux
from gpulab.host.root import Root
from gpulab.host.steps import Recipe
from gpulab.host.store.unpack import unpack
from gpulab.instack.frameworks import ADAPTERS
from gpulab.lock.built import installed
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack

_EXERCISE = Path(__file__).with_name("exercise.py")
_SECONDS = 1800
_BUILD = "env-training"


class TrainingError(GpulabError):
    """The stack does not install, or does not train."""


def _run(what: str, command: Sequence[str | Path], folder: Path, **variables: str) -> None:
    environment = {
        "PATH": f"{folder}/root/builds/{_BUILD}/bin:/usr/bin:/bin",
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        **variables,
    }
    # Some processors need these for the OpenBLAS in an old NumPy.
    environment |= {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace", timeout=_SECONDS
    )
    if done.returncode:
        raise TrainingError("\n".join([f"{what} failed:", *done.stderr.splitlines()[-12:]]))


def install(entry: LockedStack, lab: Lab, folder: Path) -> Path:
    """As a host does. Returns the Python. A toolkit is left out, since the CPU needs none."""
    root, store = Root(str(folder / "root"), "training", Linux()), lab.store()
    files = store.fetch_all(Wheels(lab, lab.read_lock(), store).provide(entry.python + installed(entry, "linux")))
    root.write("claim", {"run": root.run})
    python, packages = dict(file.package for file in entry.python)["python"], list(map(package_of, files))
    recipe = Recipe(build=_BUILD, packages=packages, python=python, launchers=None, overlay=None, files={}, uses=[])
    try:
        for file, package in zip(files, packages, strict=True):
            unpack(root, package, store.fetch(file))
        making.build(root, {"recipe": recipe, "step": "whole"})
    except StepError as error:
        raise TrainingError(str(error)) from None
    return root.build(_BUILD) / "bin/python"


def train(entry: LockedStack, lab: Lab, folder: Path) -> None:
    python, adapter = install(entry, lab, folder), ADAPTERS[entry.framework]
    variables = {"KERAS_BACKEND": adapter.KERAS_BACKEND, "CUDA_VISIBLE_DEVICES": "-1", "NO_GCE_CHECK": "true"}
    what = f"Training with {BY_KEY[entry.framework].title} {entry.versions[entry.framework]}"
    _run(what, [python, "-I", "-B", _EXERCISE], folder, **variables, **adapter.CPU_VARIABLES)

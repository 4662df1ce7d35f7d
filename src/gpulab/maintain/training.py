"""Installing a locked stack's Python and packages in a folder, and training with it on the CPU."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from gpulab.base.errors import GpulabError
from gpulab.base.systems import FIRST_PYTHON_FOR_UV
from gpulab.base.version import Version
from gpulab.delivery.programs import unpack_programs
from gpulab.fetch.store import Store
from gpulab.frameworks.registry import BY_KEY
from gpulab.instack.frameworks import ADAPTERS
from gpulab.lock.model import LockedStack, Tools

_EXERCISE = Path(__file__).with_name("exercise.py")
_SECONDS = 1800


class TrainingError(GpulabError):
    """The stack does not install, or does not train."""


def _run(what: str, command: Sequence[str | Path], folder: Path, **variables: str) -> None:
    environment = {"PATH": f"{folder}/env/bin:/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8", **variables}
    # Some processors need these for the OpenBLAS in an old NumPy.
    environment |= {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace", timeout=_SECONDS
    )
    if done.returncode:
        raise TrainingError("\n".join([f"{what} failed:", *done.stderr.splitlines()[-12:]]))


def install(entry: LockedStack, tools: Tools, store: Store, folder: Path) -> Path:
    """Returns the Python. A toolkit is left out, since the CPU needs none."""
    store.fetch_all(entry.python + entry.wheels)
    (micromamba,) = (each for each in unpack_programs(store, "linux", tools.programs) if each.name == "micromamba")
    micromamba.chmod(0o755)
    python, listing = folder / "env/bin/python", folder / "explicit.txt"
    listing.write_text("\n".join(["@EXPLICIT", *(store.fetch(file).as_uri() for file in entry.python)]))
    create = ["create", "--yes", "--quiet", "--offline", "--no-rc", "--no-pyc", "--root-prefix", "mamba"]
    _run("Installing Python", [micromamba, *create, "--prefix", folder / "env", "--file", listing], folder)
    paths = [store.fetch(file) for file in entry.wheels]
    installer: list[str | Path] = [find_uv_bin(), "pip", "install", "--cache-dir", "uv", "--python", python]
    if Version(entry.versions["python"]) < FIRST_PYTHON_FOR_UV:
        (pip,) = (path for path in paths if path.name.startswith("pip-"))
        installer = [python, pip / "pip", "install", "--no-compile"]
    # A source package is built with the stack's own setuptools, so the wheels come first.
    for batch in ([each for each in paths if (each.suffix == ".whl") == wheel] for wheel in (True, False)):
        if batch:
            _run("Installing", [*installer, "--no-index", "--no-deps", "--no-build-isolation", *batch], folder)
    return python


def train(entry: LockedStack, tools: Tools, store: Store, folder: Path) -> None:
    python, adapter = install(entry, tools, store, folder), ADAPTERS[entry.framework]
    variables = {"KERAS_BACKEND": adapter.KERAS_BACKEND, "CUDA_VISIBLE_DEVICES": "-1", "NO_GCE_CHECK": "true"}
    what = f"Training with {BY_KEY[entry.framework].title} {entry.versions[entry.framework]}"
    _run(what, [python, "-I", "-B", _EXERCISE], folder, **variables, **adapter.CPU_VARIABLES)

"""Whether a file shows that its code compiles CUDA as it runs."""

import re

from gpulab.frameworks.registry import BY_KEY
from gpulab.importing._entries import Entry
from gpulab.importing._trial import Keys

_IN_CONDA = re.compile(r"cuda|cuda-(toolkit|nvcc.*|compiler|minimal-build)|cudatoolkit-dev|nvcc_.*")
# PyTorch's load() needs ninja, and the others call nvcc at first use.
_AT_RUN_TIME = ("deepspeed", "flashinfer-python", "gsplat", "ninja", "nvdiffrast", "pycuda")


def sign(entries: list[Entry], is_complete: bool) -> Entry | None:
    """A list of every package also has the ninja that another one brought."""
    for entry in entries:
        if entry.conda and _IN_CONDA.fullmatch(entry.name):
            return entry
    return next((e for e in entries if e.name in _AT_RUN_TIME and not (is_complete and e.name == "ninja")), None)


def is_offered(keys: Keys, framework: str) -> bool:
    """A toolkit has its nvcc anyway."""
    return keys["os"] == ["linux"] and "device" not in keys and not BY_KEY[framework].uses_toolkit

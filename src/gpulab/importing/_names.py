"""Which listed packages belong in a stack, and under which names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from conda_pypi.name_mapping import grayskull_pypi_mapping
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpulab.base.systems import OS, TITLES
from gpulab.importing._entries import Entry, Listing, Notes

PYTHONS = [f"3.{minor}" for minor in range(5, 16)]
# What conda-forge's table lacks, or has more than one answer for.
_RENAMED = {
    "brotli-python": "brotli",
    "opencv": "opencv-python",
    "psycopg2": "psycopg2-binary",
    "py-opencv": "opencv-python",
    "py-xgboost": "xgboost",
    "py-xgboost-gpu": "xgboost",
    "pyqt": "pyqt5",
    "python-lmdb": "lmdb",
    "pytorch-cpu": "torch",
    "pytorch-gpu": "torch",
}
_OF_CONDA = re.compile(
    r"_.*|anaconda(-.*)?|(ana)?conda(-(?!pack$|lock$).*)?|(micro)?mamba|libmambapy|menuinst|navigator-updater|pip"
    r"|mkl[-_](service|fft|random)|python[-_]abi|pytorch-mutex|cpuonly|(lib)?blas|mkl|(intel|llvm)-openmp|nomkl"
    r"|ca-certificates|openssl|u?crt|vc|vc14_runtime|vs20[0-9]+_runtime|m2w64-.*|msys2-.*|ld_impl_.*|lib(gcc|stdcxx).*"
)
_ONLY_ON: dict[str, OS | None] = {
    **dict.fromkeys(("appnope", "pyobjc", "tensorflow-metal", "tensorflow-deps", "jax-metal")),
    **dict.fromkeys(("pywin32", "pypiwin32", "pywinpty", "wincertstore", "win-inet-pton", "comtypes"), "windows"),
}
_PLATFORMS = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
}
CUDA_PARTS = re.compile(
    r"cudatoolkit(-dev)?|cudnn|cuda|cuda-(?!python|core|bindings|pathfinder).*|pytorch-cuda|nccl|cupti"
    r"|lib(cu(blas|fft|file|rand|solver|sparse|dnn|dss)|npp|nvj).*"
    r"|nvidia-(cublas|cuda-|cudnn|cufft|cufile|curand|cusolver|cusparse|nccl|nvjitlink|nvshmem|nvtx|nvvm).*"
)
# Whether conda-forge's package of this name is a Python package. None if it has no such package.
IsPython = Callable[[str], bool | None]


@cache
def _pypi_names() -> dict[str, str]:
    table = {each["conda_name"]: name for name, each in grayskull_pypi_mapping.items() if len(name) < 50}
    return table | _RENAMED


def pypi_name(conda_name: str) -> str:
    return canonicalize_name(_pypi_names().get(conda_name, conda_name))


def applies(entry: Entry, os: OS, pythons: list[str]) -> bool:
    """Whether the entry's marker holds with any of these Pythons."""
    host = _PLATFORMS[os] | {"implementation_name": "cpython", "platform_python_implementation": "CPython"}
    hosts = (host | {"python_version": each, "python_full_version": f"{each}.99"} for each in pythons)
    try:
        return entry.marker is None or any(map(entry.marker.evaluate, hosts))
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError):
        return False


def relevant(listing: Listing, os: OS) -> list[Entry]:
    """The entries without those of other systems and of conda itself."""
    kept = []
    for entry in listing.entries:
        name = canonicalize_name(entry.name)
        if not applies(entry, os, PYTHONS):
            listing.notes.drop(entry.line, f"Its marker leaves it out on {TITLES[os]}.")
        elif _ONLY_ON.get("pyobjc" if name.startswith("pyobjc") else name, os) != os:
            listing.notes.drop(entry.line, f"It is for another system than {TITLES[os]}.")
        elif name == "pip" or (entry.conda and name in ("setuptools", "wheel")):
            listing.notes.drop(entry.line, "Every stack has it.")
        elif _OF_CONDA.fullmatch(entry.name):
            listing.notes.drop(entry.line, "It is a part of conda's own set-up, which the stack does not need.")
        else:
            kept.append(entry)
    return kept


def _is_python(entry: Entry, ask: IsPython) -> bool:
    if entry.name in _pypi_names() or re.search(r"(?<![a-z])py|[0-9]py3", entry.build):
        return True
    if re.fullmatch(r"h[0-9a-f]{7}_[0-9]+", entry.build) and entry.name.startswith("lib"):
        return False
    if (known := ask(entry.name)) is not None:
        return known
    # PyPI's "graphviz" is conda's "python-graphviz", so conda's "graphviz" is something else.
    other = grayskull_pypi_mapping.get(canonicalize_name(entry.name), {}).get("conda_name", entry.name)
    return not entry.build and other.startswith(entry.name)


def from_conda(entries: list[Entry], listing: Listing, ask: IsPython) -> tuple[list[Entry], list[Entry]]:
    """The PyPI packages, and conda's programs and libraries that the user asked for."""
    pypi, programs = [], []
    for entry in entries:
        if not entry.conda:
            pypi.append(entry)
        elif _is_python(entry, ask):
            name = canonicalize_name(_pypi_names().get(entry.name) or re.sub(r"-base$", "", entry.name))
            if name != canonicalize_name(entry.name):
                listing.notes.change(entry.line, f"PyPI calls it {name}.")
            pypi.append(replace(entry, name=name))
        elif listing.exported or entry.build:
            why = "It is no Python package, and wheels bring their own libraries."
            listing.notes.drop(entry.line, f"{why} If users need it, add it to 'conda_packages'.")
        else:
            programs.append(entry)
    return pypi, programs


def once_each(entries: list[Entry], notes: Notes) -> Iterator[Entry]:
    """pip installs after conda, so its version is the one that the environment had."""
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry.name, []).append(entry)
    for name, same in by_name.items():
        first = min(same, key=lambda each: (each.conda, not each.pin, not each.specifier))
        for other in (each for each in same if each.line != first.line):
            if not (other.conda or first.pin or other.marker):
                first = replace(first, specifier=SpecifierSet(str(first.specifier & other.specifier)))
                notes.change(other.line, f"It is joined with line {first.line.number}.")
            else:
                notes.drop(other.line, f"Line {first.line.number} lists {name} too, and decides its version.")
            first = replace(first, extras=first.extras | other.extras)
        yield first

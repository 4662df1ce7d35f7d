"""Which listed packages belong in a stack, and under which names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from conda_pypi.name_mapping import grayskull_pypi_mapping
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpulab.base.systems import OS, TITLES
from gpulab.base.version import Version
from gpulab.frameworks import pins
from gpulab.importing._entries import Entry, Listing, Notes
from gpulab.importing._markers import PYTHONS, holds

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
    "typing-extensions": "typing-extensions",
}
# PyPI's packages of these names only tell their users to take the other.
_STUBS = {"sklearn": "scikit-learn", "skimage": "scikit-image"}
_OF_CONDA = re.compile(
    r"_.*|anaconda(-.*)?|(ana)?conda(-(?!pack$|lock$).*)?|(micro)?mamba|libmambapy|menuinst|navigator-updater|pip"
    r"|mkl[-_](service|fft|random)|python[-_]abi|pytorch-mutex|cpuonly|(lib)?blas|mkl|(intel|llvm)-openmp|nomkl"
    r"|ca-certificates|openssl|u?crt|vc|vc14_runtime|vs20[0-9]+_runtime|m2w64-.*|msys2-.*|ld_impl_.*|lib(gcc|stdcxx).*"
)
_ONLY_ON: dict[str, OS | None] = {
    **dict.fromkeys(("appnope", "pyobjc", "tensorflow-metal", "tensorflow-deps", "jax-metal")),
    **dict.fromkeys(("pywin32", "pypiwin32", "pywinpty", "wincertstore", "win-inet-pton", "comtypes"), "windows"),
}
CUDA_PARTS = re.compile(
    r"cudatoolkit(-dev)?|cudnn|cuda|cuda-(?!python|core|bindings|pathfinder).*|pytorch-cuda|nccl|cupti"
    r"|lib(cu(blas|fft|file|rand|solver|sparse|dnn|dss)|npp|nvj).*"
    r"|nvidia-(cublas|cuda-|cudnn(?!-frontend)|cufft|cufile|curand|cusolver|cusparse|nccl|nvjitlink|nvshmem|nvtx|nvvm).*"
)
_OPEN_CHANNELS = ("", "conda-forge", "defaults", "anaconda", "main", "pytorch")
# Whether conda-forge's package of this name is a Python package. None if it has no such package.
IsPython = Callable[[str], bool | None]


@cache
def _pypi_names() -> dict[str, str]:
    table = {each["conda_name"]: name for name, each in grayskull_pypi_mapping.items() if len(name) < 50}
    return table | _RENAMED


def pypi_name(conda_name: str) -> str:
    return canonicalize_name(_pypi_names().get(conda_name, conda_name))


def relevant(listing: Listing, os: OS) -> list[Entry]:
    """The entries without those of other systems and Pythons, and of conda itself."""
    asked = [each for each in listing.entries if each.name == "python" and holds(each.marker, os, PYTHONS)]
    pythons = [python for python in PYTHONS if all(each.allows_python(python) for each in asked)] or PYTHONS
    kept = []
    for entry in listing.entries:
        name = canonicalize_name(entry.name)
        if not holds(entry.marker, os, pythons):
            where = "with the file's Python" if holds(entry.marker, os, PYTHONS) else f"on {TITLES[os]}"
            listing.notes.drop(entry.line, f"Its marker leaves it out {where}.")
        elif _ONLY_ON.get("pyobjc" if name.startswith("pyobjc") else name, os) != os:
            listing.notes.drop(entry.line, f"It is for another system than {TITLES[os]}.")
        elif name in ("pip", "pkg-resources") or (
            entry.conda and name in ("setuptools", "wheel") and (listing.exported or not entry.specifier)
        ):
            listing.notes.drop(entry.line, "Every stack has it.")
        elif _OF_CONDA.fullmatch(entry.name) and not entry.is_own:
            listing.notes.drop(entry.line, "It is a part of conda's own set-up, which the stack does not need.")
        elif name in _STUBS:
            listing.notes.change(entry.line, f"PyPI calls it {_STUBS[name]}.")
            kept.append(replace(entry, name=_STUBS[name], specifier=SpecifierSet(), hashes=frozenset()))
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
        elif entry.index not in _OPEN_CHANNELS and ask(entry.name) is None and entry.name not in _pypi_names():
            why = "conda-forge has no such package, and PyPI's of that name may be another."
            listing.notes.lose(entry.line, f"{why} If Ubuntu has it, add it to 'system_packages'.")
        elif _is_python(entry, ask):
            name = canonicalize_name(_pypi_names().get(entry.name) or re.sub(r"-base$", "", entry.name))
            if name != canonicalize_name(entry.name):
                listing.notes.change(entry.line, f"PyPI calls it {name}.")
            pypi.append(replace(entry, name=name, index=""))
        elif listing.exported or re.fullmatch(r"\w*_[0-9]+|[0-9]+", entry.build):
            why = "It is no Python package, and wheels bring their own libraries."
            listing.notes.drop(entry.line, f"{why} If users need it, add it to 'conda_packages'.")
        else:
            programs.append(replace(entry, index=""))
    return pypi, programs


def _is_replaced(other: Entry, first: Entry) -> bool:
    both = first.specifier & other.specifier
    return other.conda and not first.conda and not pins.allows_any(both, Version("0"), Version("9999"))


def joined(same: list[Entry], notes: Notes) -> Entry:
    """One entry for a package that several lines list.

    pip installs after conda, so its version is the one that the environment had, unless conda's satisfied it.
    """
    of_pip = [each for each in same if not each.conda]

    def rank(entry: Entry) -> tuple[bool, ...]:
        is_replaced = entry.conda and not (entry.pin and all(each.allows(entry.pin) for each in of_pip))
        is_series = ".*" in str(entry.specifier)
        return not entry.is_own, is_replaced, not entry.release, is_series, not entry.specifier, entry.conda

    first = min(same, key=rank)
    for other in same:
        if other.line == first.line:
            pass
        elif first.is_own or first.pin or (first.marker and other.marker) or _is_replaced(other, first):
            notes.drop(other.line, f"The package is also at {first.line}, which decides its version.")
        else:
            first = replace(first, specifier=SpecifierSet(str(first.specifier & other.specifier)))
            notes.change(other.line, f"It is joined with {first.line}.")
        first = replace(first, extras=first.extras | other.extras, index=first.index or other.index)
    return first


def once_each(entries: list[Entry], notes: Notes) -> Iterator[Entry]:
    by_name: dict[object, list[Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry.name or entry.line, []).append(entry)
    return (joined(same, notes) for same in by_name.values())

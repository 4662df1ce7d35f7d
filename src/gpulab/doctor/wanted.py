"""From the name of a library that did not load to the CUDA or cuDNN that was wanted, and by which releases."""

import re
from collections.abc import Mapping
from itertools import groupby

from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.frameworks.registry import BY_KEY

# From this CUDA on, the mathematical libraries are named by a major version of their own.
_OWN_VERSIONS = Version("10.1")
_SPELLINGS = {"cublaslt": "cublasLt", "cusparselt": "cusparseLt", "nvjitlink": "nvJitLink", "nvtoolsext": "nvToolsExt"}


def _number(stem: str, cuda: Version) -> str:
    """The version in the library's file name in this CUDA series, without its dot."""
    series = f"{cuda.major}{cuda.parts[1]}"
    if cuda < _OWN_VERSIONS or (stem in ("cudart", "nvrtc", "cupti") and cuda.major == 10):
        return series
    if cuda.major == 11 and stem in ("cudart", "nvrtc", "cupti"):
        return {"cudart": "110", "nvrtc": min(series, "112"), "cupti": series}[stem]
    own = {
        "cufft": max(10, cuda.major - 1),
        "curand": 10,
        "cusolver": 10 if cuda < Version("11.1") else max(11, cuda.major - 1),
        "cusparse": min(12, cuda.major),
    }
    return str(own.get(stem, cuda.major))


def _named(file: str) -> str:
    found = re.search(r"(?:_|\.so\.)([\d.]*\d)(?:\.dll)?$", file.replace("_0.dll", ".dll"))
    return found[1].replace(".", "") if found else ""


def _fits(stem: str, number: str, cuda: Version) -> bool:
    # On Windows some names of CUDA 12 and later end in 120, where Linux has 12.
    return _number(stem, cuda) == number or (cuda.major >= 12 and f"{_number(stem, cuda)}0" == number)


def _span(versions: list[Version]) -> str:
    return str(versions[0]) if versions[0] == versions[-1] else f"{versions[0]} to {versions[-1]}"


def _users(title: str, users: list[tuple[Version, str, Version]]) -> str:
    """Each user is a version of the library, and the title and the series of a framework that asks for it."""
    groups = groupby(users, key=lambda each: each[:2])
    said = [f"{version} for {name} {_span([series for *_, series in group])}" for (version, name), group in groups]
    return f" The right {title} is {listed(said)}." if said else ""


def describe(libraries: Mapping[str, str], catalog: Catalog, framework: str | None = None) -> str:
    """`libraries` gives a file's name for each stem. PyTorch and JAX bring their own, so they need no table."""
    names = listed(file.replace(stem, _SPELLINGS.get(stem, stem)) for stem, file in libraries.items())
    os = "windows" if any(file.endswith(".dll") for file in libraries.values()) else "linux"
    builds = [
        (each.title, build)
        for each in BY_KEY.values()
        for build in sorted(each.toolkit_builds(catalog), key=lambda build: build.series)
        if build.os == os and framework in (None, each.key)
    ]
    numbers = {stem: number for stem, file in libraries.items() if (number := _named(file))}
    if "cudnn" in numbers:
        major = _named(re.sub(r"(\.so\.\d+)\..*", r"\1", libraries["cudnn"]))
        users = [
            (each.cudnn_seen or each.cudnn, name, each.series)
            for name, each in builds
            if str(each.cudnn.major) == major
        ]
        # Some rows of the tested table give only the major version, which says no more than the name does.
        users = [each for each in users if len(each[0].parts) > 1]
        return f"It wanted {names}, which is cuDNN {major}.{_users('cuDNN', users)}"
    series = sorted({release.version.series for release in catalog.cuda_releases})
    fitting = [cuda for cuda in series if numbers and all(_fits(*each, cuda) for each in numbers.items())]
    if not fitting:
        return f"It wanted {names}."
    users = [(each.cuda, name, each.series) for name, each in builds if each.cuda.series in fitting]
    return f"It wanted {names}, of CUDA {_span(fitting)}.{_users('CUDA', users)}"

"""Finding CUDA and cuDNN among a stack's packages."""

import re
from collections.abc import Mapping

from gpulab.base.version import Version


def plain_version(text: str) -> Version | None:
    """A package's version without its labels: 9.1.0.70 of 9.1.0.70.post1."""
    found = re.match(r"[0-9]{1,9}(\.[0-9]{1,9}){0,3}", text)
    return Version(found[0]) if found else None


def is_for_gpus(name: str) -> bool:
    """Training on a CPU says nothing about such a package, and each variant has its own."""
    return name.startswith(("nvidia-", "cuda-", "jax-cuda")) or name == "triton"


def _versions(name: str, packages: Mapping[str, str]) -> list[Version]:
    texts = (text for each, text in packages.items() if re.fullmatch(rf"{name}(-cu[0-9]+)?", each))
    return sorted(filter(None, map(plain_version, texts)))


def cuda_in(packages: Mapping[str, str], major: int | None = None) -> Version | None:
    """`packages` has the version of each, by canonical name. Of several CUDAs, that of `major` or the newest counts."""
    found = _versions("nvidia-cuda-runtime", packages)
    return max([each for each in found if each.major == major] or found).series if found else None


def cudnn_in(packages: Mapping[str, str], major: int | None = None) -> Version | None:
    """`major` is that of the CUDA."""
    if text := packages.get(f"nvidia-cudnn-cu{major}"):
        return plain_version(text)
    return max(_versions("nvidia-cudnn", packages), default=None)

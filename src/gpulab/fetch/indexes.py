"""Package indexes besides the usual one: PyTorch's own, and those that a stack names under `indexes`."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.fetch import PYTORCH_VARIABLE, simple_index, sources
from gpulab.fetch.file import File

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

PYTORCH_DEFAULT = "https://download.pytorch.org/whl"
PYTORCH_HOSTS = "download.pytorch.org and download-r2.pytorch.org"  # The index, and the wheels that it links to.
_PYTORCH_SETTING = f"${PYTORCH_VARIABLE} (in a playbook, gpulab_pytorch_index)"
PYTORCH_ADVICE = f"Let the controller reach {PYTORCH_HOSTS}, or name a mirror in {_PYTORCH_SETTING}."


class NoWayToIndexError(NotOfferedError):
    """PyTorch's own index did not answer. A lab may do without it, but that says nothing of what it offers."""


@dataclass(frozen=True)
class Index:
    url: str = field(repr=False)
    variant: str = ""  # Of PyTorch's index, which has a folder for each. Empty for an index of the user's.

    def files(self, project: str) -> "list[DistributionPackage]":
        if self.variant:
            title = f"PyTorch's index for {self.variant}"
            return simple_index.files_in(self.url, project, title, _PYTORCH_SETTING, brief=True)
        return simple_index.files_in(self.url, project, f"The index for {project}", "its address under 'indexes'")

    def file(self, project: str, name: str, sha256: str, size: int) -> File:
        source = "pytorch" if self.variant else "index"
        return File(source, f"{self.variant or project}/{name}", sha256, size, first_use=not sha256)


def own_index(url: str) -> Index:
    return Index(sources.with_variables(url, "An address under 'indexes'"))


def pytorch_mirror() -> str:
    return sources.with_variables(os.environ.get(PYTORCH_VARIABLE, ""), _PYTORCH_SETTING).strip().rstrip("/")


def pytorch_index(variant: str) -> Index:
    """A mirror's address may be given with its /whl or without. A lab with no mirror may have no way to the index."""
    mirror = pytorch_mirror()
    index = Index(f"{mirror or PYTORCH_DEFAULT}/{variant}", variant)
    try:
        index.files("torch")
    except NotOfferedError:
        if not mirror or mirror.endswith("/whl"):
            raise
        index = Index(f"{mirror}/whl/{variant}", variant)
        index.files("torch")
    except GpulabError:
        if mirror:
            raise
        cause = f"PyTorch's own index, which has the {variant} build, cannot be reached."
        raise NoWayToIndexError(cause, PYTORCH_ADVICE) from None
    return index

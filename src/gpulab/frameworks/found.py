"""An environment that someone built by hand, and the kinds of build that a framework can recognize in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gpulab.base.systems import OS
from gpulab.base.version import Version


@dataclass(frozen=True)
class Found:
    os: OS
    version: Version  # The framework's.
    packages: Mapping[str, str]
    conda_packages: Mapping[str, tuple[str, str]]  # The version and the build.
    cudas: Sequence[Version]  # In the environment itself, newest first.
    torch_cuda: str | None  # What PyTorch was built for. Empty for the CPU.


@dataclass(frozen=True)
class ForCpu:
    """It has no GPU code."""


@dataclass(frozen=True)
class WithCuda:
    """It came with this CUDA, so only the driver and the cards are left to judge."""

    cuda: Version


@dataclass(frozen=True)
class NeedsCuda:
    """Any CUDA of this major version serves it."""

    major: int


@dataclass(frozen=True)
class NeedsToolkit:
    """It needs the CUDA and the cuDNN that the catalog gives for its release."""


@dataclass(frozen=True)
class Unusable:
    why: str


@dataclass(frozen=True)
class Unclear:
    why: str


Kind = ForCpu | WithCuda | NeedsCuda | NeedsToolkit | Unusable | Unclear

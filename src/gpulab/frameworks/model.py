"""What the resolver and the frameworks hand each other."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Gpu, PublishedBuild, TensorFlowBuild
from gpulab.cuda import Provider
from gpulab.versions_file.model import DriverPolicy, OwnFile, StackSpec

if TYPE_CHECKING:
    from gpulab.frameworks.base import Framework


@dataclass(frozen=True)
class Target:
    """What a stack is judged against. Whatever is not known is not judged."""

    catalog: Catalog
    os: OS
    files: tuple[OwnFile, ...] = ()
    driver: DriverPolicy = field(default_factory=DriverPolicy)
    gpus: tuple[Gpu, ...] = ()
    avx: bool = True
    whole_lab: bool = False  # The GPUs are in different hosts, so each may get its own variant.


@dataclass(frozen=True)
class Stack:
    """A stack on one OS, with every version filled in."""

    spec: StackSpec
    build: TensorFlowBuild | PublishedBuild
    tensorflow: Version  # The framework's version, whichever framework it is. Read it as `version`.
    keras: Version | None
    python: Version
    cuda: Version | None  # None in a CPU stack, as is cudnn.
    cudnn: Version | None
    pythons: tuple[Version, ...]  # Those that have a wheel.
    own_wheel: OwnFile | None = None
    assumed: bool = False  # The catalog does not describe this wheel, so the user's pins are taken on trust.
    variant: str = ""  # The published build, such as cu126. Empty for TensorFlow.
    variants: tuple["Stack", ...] = ()  # Further builds, for cards that this one does not support.
    architectures: tuple[str, ...] = ()  # The compute capabilities that extensions are compiled for, from old to new.

    @property
    def framework(self) -> "Framework":
        from gpulab.frameworks.registry import BY_KEY  # The frameworks import this file.

        return BY_KEY[self.spec.framework]

    @property
    def version(self) -> Version:
        return self.tensorflow

    @property
    def title(self) -> str:
        return f"{self.framework.title} {self.version}" + (f" ({self.variant})" if self.variant and self.cuda else "")

    @property
    def all_variants(self) -> tuple["Stack", ...]:
        return (replace(self, variants=()), *self.variants) if self.variants else (self,)

    @property
    def provider(self) -> Provider:
        return self.framework.provider(self)

    @property
    def cuda_source(self) -> str:
        return self.provider.value

    @property
    def package(self) -> str:
        """The framework's name on PyPI."""
        return self.framework.package(self)

    def versions(self) -> dict[str, str]:
        found = {name: getattr(self, name) for name in ("keras", "python", "cuda", "cudnn")}
        return {name: str(version) for name, version in {self.spec.framework: self.version, **found}.items() if version}


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    components: tuple[str, ...]  # The first is the one whose line is shown.
    message: str
    fix: str = ""  # An error without one gets the nearest stack that works.
    key: str = ""  # The stack's key whose line is shown, where that is no component.
    doubtful: bool = False  # It would be an error, had the catalog read the wheel. No advice leads to such a stack.

    @property
    def rules_out(self) -> bool:
        return self.severity == "error" or self.doubtful


def error(components: str, message: str, fix: str = "") -> Finding:
    return Finding("error", tuple(components.split()), message, fix)


def warning(components: str, message: str, fix: str) -> Finding:
    return Finding("warning", tuple(components.split()), message, fix)


def has_errors(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)

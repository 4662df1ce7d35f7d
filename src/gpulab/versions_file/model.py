"""What a versions file says."""

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from gpulab.base import systems
from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.versions_file.addresses import Address

# A stack's key for each framework, with the name that people know it by.
FRAMEWORKS = systems.FRAMEWORKS
COMPONENTS = (*FRAMEWORKS, "keras", "python", "cuda", "cudnn", "driver", "gpu", "os")


@dataclass(frozen=True)
class DriverPolicy:
    kind: Literal["auto", "unmanaged", "branch", "minimum", "exact"] = "auto"
    version: Version | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{'>=' if self.kind == 'minimum' else ''}{self.version}" if self.version else self.kind


@dataclass(frozen=True)
class OwnFile:
    """An entry of `files:`, or of a stack's `wheels:`."""

    product: str
    version: Version
    os: OS
    cuda: Version | None = None
    path: Path | None = None
    url: str = field(default="", repr=False)  # It may hold a password.
    sha256: str = ""
    package: str = ""  # Of a Windows driver: desktop, notebook or quadro. Empty serves any host.
    line: int | None = None

    @property
    def name(self) -> str:
        return self.path.name if self.path else unquote(PurePosixPath(urlsplit(self.url).path).name)


@dataclass(frozen=True)
class StackSpec:
    name: str
    tensorflow: Version | None = None  # A stack has exactly one of tensorflow, pytorch and jax.
    keras: Version | None = None
    python: Version | None = None
    cuda: Version | None = None
    cudnn: Version | None = None
    cuda_source: str | None = None
    device: str = "gpu"
    os: tuple[OS, ...] = ()
    optional: bool = False
    packages: tuple[str, ...] = ()  # With those of the `requirements` file.
    conda_packages: tuple[str, ...] = ()
    source_packages: tuple[str, ...] = ()
    as_of: date | None = None
    gpu_memory: str | float = "growth"
    env: dict[str, str] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    lines: dict[str, int] = field(default_factory=dict, compare=False)  # The line of each key, and of each env.NAME.
    smoke_test: Path | None = None  # A Python script on the controller that a new build must pass.
    skip_imports: tuple[str, ...] = ()  # Packages that verification does not import, by canonical name.
    pytorch: Version | None = None
    jax: Version | None = None
    without_keras: bool = False  # The file says `keras: none`.
    wheels: tuple[OwnFile, ...] = ()
    indexes: dict[str, str] = field(default_factory=dict, repr=False)  # By package. An address may hold a password.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The --hash options of entries of `packages`.
    public_env: tuple[str, ...] = ()  # The variables of `env` that are marked as meant for every user.
    addresses: dict[str, Address] = field(default_factory=dict)  # Of those `packages` that come from git or a folder.
    overrides: tuple[str, ...] = ()
    build_env: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)  # By package.
    nvcc: bool = False
    system_packages: tuple[str, ...] = ()

    @property
    def framework(self) -> str:
        return next(key for key in FRAMEWORKS if getattr(self, key))

    @property
    def version(self) -> Version:
        """The framework's version, as the user wrote it."""
        version: Version = getattr(self, self.framework)
        return version

    def with_version(self, version: Version) -> "StackSpec":
        edit: dict[str, Any] = {self.framework: version}
        return replace(self, **edit)


@dataclass(frozen=True)
class NamedGpu:
    """An entry of `gpus:`: a name, a PCI id or a compute capability."""

    text: str
    line: int | None = None


@dataclass(frozen=True)
class VersionsFile:
    path: Path
    stacks: dict[str, StackSpec]
    accept_licenses: tuple[str, ...] = ()
    driver: dict[OS, DriverPolicy] = field(default_factory=dict)
    default: dict[OS, tuple[str, ...]] = field(default_factory=dict)
    default_per_os: bool = False
    files: tuple[OwnFile, ...] = ()
    lock_file: Path | None = field(default=None, kw_only=True)
    gpus: tuple[NamedGpu, ...] = ()

    @property
    def lock_path(self) -> Path:
        return self.lock_file or self.path.with_suffix(".lock")

    @property
    def own_files(self) -> tuple[OwnFile, ...]:
        return (*self.files, *(wheel for spec in self.stacks.values() for wheel in spec.wheels))

    def driver_for(self, os: OS) -> DriverPolicy:
        return self.driver.get(os, DriverPolicy())

    def find(self, name: str) -> StackSpec | None:
        return next((spec for spec in self.stacks.values() if spec.name.lower() == name.strip().lower()), None)

    def demanded_on(self, spec: StackSpec) -> tuple[OS, ...]:
        """The systems on which the user asked for this stack by name, so that it has to work there."""
        by_default = [os for os, names in self.default.items() if self.default_per_os and spec.name in names]
        return spec.os or (() if spec.optional else tuple(by_default))

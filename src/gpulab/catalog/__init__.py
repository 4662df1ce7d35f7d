"""What is known about the frameworks, CUDA, cuDNN, drivers and GPUs. The facts are the tables in data/."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path

from gpulab.base.systems import OS, SYSTEMS
from gpulab.base.version import Version

DATA = Path(__file__).with_name("data")


@dataclass(frozen=True)
class TensorFlowBuild:
    """What the GPU wheels of one series need on one OS."""

    series: Version
    os: OS
    cuda: Version
    cudnn: Version
    cudnn_seen: Version | None  # What the wheels ask for at run time, where that is more than the tested table says.
    keras: Version
    keras_from: Version
    keras_below: Version
    gpu_targets: tuple[str, ...]
    needs_avx: bool
    # Cards of this compute capability get some kernels only as PTX, although `gpu_targets` lists them.
    ptx_only: Version | None = None
    ptx_cuda: Version | None = None  # The CUDA whose driver can compile the wheel's PTX, where it is not `cuda`.


class Evidence(StrEnum):
    WHEEL = "wheel"
    DOCUMENTED = "documented"
    INFERRED = "inferred"


class Publisher(StrEnum):
    PYPI = "pypi"
    PYTORCH = "pytorch-index"
    JAX = "jax-releases"  # The page on which JAX listed its GPU wheels before they came to PyPI.


@dataclass(frozen=True)
class PublishedBuild:
    """One GPU build of PyTorch or JAX, which brings its own CUDA."""

    version: Version  # The series or the release that it is of.
    os: OS
    variant: str
    published_on: Publisher
    cuda: Version
    cudnn: Version  # For JAX, the lowest that it takes. A major version alone when the rest is not known.
    gpu_targets: tuple[str, ...]
    torchvision: Version | None
    evidence: Evidence
    note: str
    cudnn_seen: None = None
    needs_avx: bool = False
    ptx_only: None = None
    ptx_cuda: None = None


@dataclass(frozen=True)
class KerasRange:
    """What Keras 3 needs, from one release up to the next row's."""

    first: Version
    python: Version
    backends: dict[str, Version]  # The oldest release of each, by the stack's key.


@dataclass(frozen=True)
class TestedPackages:
    """The framework's and Keras's dependencies with which one release of a series was installed and trained."""

    __test__ = False  # pytest would collect it by its name.

    version: Version
    os: OS
    python: Version
    packages: dict[str, str]


@dataclass(frozen=True)
class BrokenPackage:
    """From one version on, a package breaks some releases of a framework, whose metadata allows it."""

    framework: str
    first: Version
    below: Version
    name: str
    from_version: Version
    effect: str  # On the framework, such as "cannot be imported".


@dataclass(frozen=True)
class Release:
    version: Version
    date: date
    pythons: dict[OS, tuple[Version, ...]]


TensorFlowRelease = Release


@dataclass(frozen=True)
class CudaRelease:
    version: Version
    driver: dict[OS, Version | None]  # The driver that came with this release.
    compatible: dict[OS, Version | None]  # The lower floor that minor version compatibility allows.
    min_capability: Version
    max_capability: Version | None

    def min_driver(self, os: OS) -> Version:
        floor = self.compatible[os] or self.driver[os]
        assert floor is not None, "every row has one of the two"
        return floor


@dataclass(frozen=True)
class DriverBranch:
    branch: int
    min_capability: Version
    max_capability: Version
    latest: dict[OS, Version]
    supported_until: date


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: Version | None
    pci_id: str = ""
    chip: str = ""

    def __str__(self) -> str:
        if self.name and self.capability:
            return f"{self.name} (compute capability {self.capability})"
        return self.name or f"a GPU of compute capability {self.capability}"


@dataclass(frozen=True)
class VendorFile:
    product: str
    version: Version
    os: OS
    for_cuda: Version | None
    url: str
    sha256: str
    md5: str
    size: int
    login: bool

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


@dataclass(frozen=True)
class BuildRecipe:
    """What a popular package needs to be built."""

    variables: dict[str, str] = field(default_factory=dict)
    gigabytes_per_job: float = 0
    oldest_card: Version | None = None
    compiles_at_run_time: bool = False  # So it is built as pure Python, and its stack gets nvcc.


@dataclass(frozen=True)
class SystemNeed:
    """A library or a program that a Python package uses, and that its wheel lacks."""

    name: str
    apt: str
    conda: str


def _version(text: str) -> Version | None:
    return Version(text) if text else None


def _os(text: str) -> OS:
    return next(os for os in SYSTEMS if os == text)


class Catalog:
    """Each table is read when it is first needed, and is ordered from old to new."""

    def __init__(self, folder: Path = DATA) -> None:
        self.folder = folder

    def _rows(self, table: str) -> Iterator[dict[str, str]]:
        with (self.folder / f"{table}.csv").open(encoding="utf-8", newline="") as stream:
            yield from csv.DictReader(stream, restval="")

    @cached_property
    def builds(self) -> dict[tuple[Version, OS], TensorFlowBuild]:
        builds = (
            TensorFlowBuild(
                Version(row["series"]),
                _os(row["os"]),
                Version(row["cuda"]),
                Version(row["cudnn"]),
                _version(row["cudnn_seen"]),
                Version(row["keras"]),
                Version(row["keras_from"]),
                Version(row["keras_below"]),
                tuple(row["gpu_targets"].split()),
                row["needs_avx"] == "yes",
                _version(row.get("ptx_only", "")),
                _version(row.get("ptx_cuda", "")),
            )
            for row in self._rows("tensorflow_builds")
        )
        return {(build.series, build.os): build for build in builds}

    def _releases(self, table: str) -> dict[Version, list[Release]]:
        releases: dict[Version, list[Release]] = {}
        for row in sorted(self._rows(table), key=lambda row: Version(row["version"])):
            pythons = {os: tuple(map(Version, row[f"{os}_pythons"].split())) for os in SYSTEMS}
            release = Release(Version(row["version"]), date.fromisoformat(row["date"]), pythons)
            releases.setdefault(release.version.series, []).append(release)
        return releases

    def _published(self, table: str) -> dict[tuple[str, OS], list[PublishedBuild]]:
        builds: dict[tuple[str, OS], list[PublishedBuild]] = {}
        for row in self._rows(table):
            build = PublishedBuild(
                Version(row["version"]),
                _os(row["os"]),
                row["variant"],
                Publisher(row["published_on"]),
                Version(row["cuda"]),
                Version(row["cudnn"]),
                tuple(row["gpu_targets"].split()),
                _version(row.get("torchvision", "")),
                Evidence(row["evidence"]),
                row["note"],
            )
            builds.setdefault((row["version"], build.os), []).append(build)
        return builds

    @cached_property
    def releases(self) -> dict[Version, list[Release]]:
        """TensorFlow's releases, by series."""
        return self._releases("tensorflow_releases")

    @cached_property
    def pytorch_releases(self) -> dict[Version, list[Release]]:
        return self._releases("pytorch_releases")

    @cached_property
    def jax_releases(self) -> dict[Version, list[Release]]:
        return self._releases("jax_releases")

    @cached_property
    def pytorch_builds(self) -> dict[tuple[str, OS], list[PublishedBuild]]:
        """By series and OS."""
        return self._published("pytorch_builds")

    @cached_property
    def jax_builds(self) -> dict[tuple[str, OS], list[PublishedBuild]]:
        """By release and OS."""
        return self._published("jax_builds")

    @cached_property
    def keras_ranges(self) -> list[KerasRange]:
        return [
            KerasRange(
                Version(row["first"]), Version(row["python"]), {key: Version(row[key]) for key in ("pytorch", "jax")}
            )
            for row in self._rows("keras_ranges")
        ]

    @cached_property
    def tested_packages(self) -> dict[str, list[TestedPackages]]:
        """By the stack's key. A series has one row at most."""
        found: dict[str, list[TestedPackages]] = {}
        for row in sorted(self._rows("tested_packages"), key=lambda row: Version(row["version"])):
            packages = dict(each.split("==") for each in row["packages"].split())
            tested = TestedPackages(Version(row["version"]), _os(row["os"]), Version(row["python"]), packages)
            found.setdefault(row["framework"], []).append(tested)
        return found

    @cached_property
    def broken_packages(self) -> list[BrokenPackage]:
        return [
            BrokenPackage(
                row["framework"],
                Version(row["first"]),
                Version(row["below"]),
                row["name"],
                Version(row["from_version"]),
                row["effect"],
            )
            for row in self._rows("broken_packages")
        ]

    @cached_property
    def cuda_releases(self) -> list[CudaRelease]:
        return [
            CudaRelease(
                Version(row["version"]),
                {os: _version(row[f"driver_{os}"]) for os in SYSTEMS},
                {os: _version(row[f"compatible_{os}"]) for os in SYSTEMS},
                Version(row["min_capability"]),
                _version(row["max_capability"]),
            )
            for row in self._rows("cuda_releases")
        ]

    @cached_property
    def driver_branches(self) -> list[DriverBranch]:
        return [
            DriverBranch(
                int(row["branch"]),
                Version(row["min_capability"]),
                Version(row["max_capability"]),
                {os: Version(row[f"latest_{os}"]) for os in SYSTEMS},
                date.fromisoformat(row["supported_until"]),
            )
            for row in self._rows("driver_branches")
        ]

    @cached_property
    def gpus(self) -> dict[str, Gpu]:
        """NVIDIA's GPUs, by PCI device id."""
        return {
            row["pci_id"]: Gpu(row["name"], _version(row["capability"]), row["pci_id"], row["chip"])
            for row in self._rows("gpus")
        }

    @cached_property
    def vendor_files(self) -> list[VendorFile]:
        return [
            VendorFile(
                row["product"],
                Version(row["version"]),
                _os(row["os"]),
                _version(row["for_cuda"]),
                row["url"],
                row["sha256"],
                row["md5"],
                int(row["size"] or 0),
                row["login"] == "yes",
            )
            for row in self._rows("vendor_files")
        ]

    @cached_property
    def source_packages(self) -> dict[str, tuple[str, ...]]:
        """Packages that old stacks need and that had no wheel in their day, each with its dependencies."""
        return {row["name"]: tuple(row["requires"].split()) for row in self._rows("source_packages")}

    @cached_property
    def build_recipes(self) -> dict[str, BuildRecipe]:
        return {
            row["name"]: BuildRecipe(
                dict(each.split("=") for each in row["variables"].split()),
                float(row["gigabytes_per_job"] or 0),
                _version(row["oldest_card"]),
                row["compiles_at_run_time"] == "yes",
            )
            for row in self._rows("build_recipes")
        }

    @cached_property
    def system_needs(self) -> dict[str, list[SystemNeed]]:
        """By Python package."""
        found: dict[str, list[SystemNeed]] = {}
        for row in self._rows("system_needs"):
            for package in row["packages"].split():
                found.setdefault(package, []).append(SystemNeed(row["needs"], row["apt"], row["conda"]))
        return found

    def read_all(self) -> None:
        """Read every table now, and not at its first use."""
        for name, member in vars(Catalog).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    def cuda_release(self, version: Version) -> CudaRelease | None:
        """The newest release that `version` names, else of its series: 11.2.152 is how nvcc writes an 11.2."""
        for wanted in (version, version.series):
            for release in reversed(self.cuda_releases):
                if wanted.covers(release.version):
                    return release
        return None


@cache
def default_catalog() -> Catalog:
    return Catalog()

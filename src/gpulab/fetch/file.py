"""A file as the lock, the cache and a mirror know it: by its source, its name and its hash."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gpulab.host.steps import Package
from gpulab.versions_file.reader import FILE_NAME

# A "source" is the archive of a folder or a git commit, and a "built" file is gpulab's wheel of any source archive.
SOURCES = ("conda-forge", "pypi", "nvidia", "files", "pytorch", "index", "source", "built")


@dataclass(frozen=True)
class File:
    source: str
    # After a folder, except from NVIDIA: the conda subdir, the project, PyTorch's variant, or the own file's id.
    name: str
    sha256: str = ""  # Empty until the first download, when nobody has published one.
    size: int = field(default=0, compare=False)  # 0 if unknown. One lock may know it in one stack only.
    md5: str = ""
    first_use: bool = False  # The hash is of gpulab's own first download.

    def __post_init__(self) -> None:
        parts = self.name.split("/")
        if self.source not in SOURCES or len(parts) > 2 or not all(map(FILE_NAME.fullmatch, parts)):
            raise ValueError(f"{self.source} {self.name!r} is not a file of a known source")
        if not (re.fullmatch(r"[0-9a-f]{64}", self.sha256) or (self.first_use and not self.sha256)):
            raise ValueError(f"{self.name} has no SHA-256")
        if not isinstance(self.size, int):
            raise ValueError(f"{self.name} has no size")

    @property
    def base_name(self) -> str:
        return self.name.rsplit("/", 1)[-1]

    @property
    def package(self) -> tuple[str, str]:
        """The name and the version of a package. For any other file, its name and no version."""
        name = self.base_name
        if self.source == "conda-forge" and name.count("-") >= 2:
            package, version, _ = name.rsplit("-", 2)
        elif name.endswith(".whl") and name.count("-") >= 2:
            package, version, _ = name.split("-", 2)
        elif self.source in ("pypi", "index", "source"):
            package, _, version = re.sub(r"(\.tar)?\.[a-z0-9]+$", "", name).rpartition("-")
        else:
            return name, ""
        return package if self.source == "conda-forge" else re.sub(r"[-_.]+", "-", package).lower(), version

    @property
    def place(self) -> str:
        """Its path inside a cache or a mirror."""
        return f"{self.source}/{self.name}"

    @property
    def is_archive(self) -> bool:
        """Whether it is the source of a Python package."""
        return self.source in ("pypi", "index", "source") and not self.name.endswith(".whl")

    @property
    def is_private(self) -> bool:
        """Whether it is the lab's own: from `wheels`, `indexes` or `files`, a repository's source, or built here."""
        return self.source in ("files", "index", "source", "built")

    @property
    def identity(self) -> str:
        """What a build is named after. Learning a hash at the first download does not change it."""
        return self.place if self.first_use else self.sha256


Files = tuple[File, ...]


def package_of(file: File, parts: Sequence[str] = ()) -> Package:
    """As a host's store takes it."""
    return Package(
        source=file.source,
        name=file.name,
        sha256=file.sha256,
        size=file.size,
        kind="parts" if parts else "conda" if file.source == "conda-forge" else "wheel",
        parts=[*parts],
    )

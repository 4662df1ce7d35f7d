"""Which versions of a framework's own dependencies a fresh lock starts from. Every other package is current."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from packaging.version import Version as PackageVersion

from gpulab.base.version import Version
from gpulab.catalog import TestedPackages
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import pypi

# Frameworks depend on these only to download files and read pictures, and their old releases are unsafe.
ALWAYS_CURRENT = frozenset({"certifi", "chardet", "charset-normalizer", "idna", "pillow", "pip", "requests", "urllib3"})
# Pure Python that Jupyter and many others use too. These are held only as far as that holds no other package back.
SHARED = frozenset({
    "cachetools", "cffi", "colorama", "cryptography", "filelock", "fsspec", "google-auth", "importlib-metadata",
    "jinja2", "markdown-it-py", "markupsafe", "mdurl", "oauthlib", "packaging", "pyasn1", "pyasn1-modules",
    "pycparser", "pygments", "pyparsing", "requests-oauthlib", "rich", "rsa", "six", "typing-extensions", "zipp",
})  # fmt: skip
_DEPARTS = "The lock departs from"


@dataclass(frozen=True)
class Start:
    versions: dict[str, str] = field(default_factory=dict)
    origin: str = ""  # Follows "the versions" in a note.

    def note(self, locked: Mapping[str, str], only_newer: bool = False) -> str:
        """Names each package that is not at its starting version. Empty if there is none."""
        moved = []
        for name in sorted(locked.keys() & self.versions.keys()):
            now, start = PackageVersion(locked[name]), PackageVersion(self.versions[name])
            if now > start or (now < start and not (only_newer or name in SHARED)):
                moved.append(f"{name} {now} in place of {start}")
        return f"{_DEPARTS} the versions {self.origin}, as this stack asks: {', '.join(moved)}." if moved else ""


def departs(notes: tuple[str, ...]) -> bool:
    return any(note.startswith(_DEPARTS) for note in notes)


def of_day(core: pypi.Request, stack: Stack, day: date, cache: Path) -> dict[str, pypi.Pinned]:
    """The framework's and Keras's dependencies as they were on a day. `core` asks for nothing else."""
    pinned = pypi.solve(replace(core, cutoff=day, day_by_day=True, every_problem=False), cache)
    return {name: pinned[name] for name in sorted(pinned.keys() - ALWAYS_CURRENT - {*stack.framework.packages})}


def _rows_from(stack: Stack, version: Version, target: Target) -> list[TestedPackages]:
    """That of the release's own series, if there is one, and those of later series."""
    rows = target.catalog.tested_packages.get(stack.spec.framework, [])
    return [row for row in rows if row.version.series >= version.series]


def in_catalog(stack: Stack, version: Version, target: Target) -> Start:
    for row in _rows_from(stack, version, target)[:1]:
        if row.version.series == version.series:
            return Start(row.packages, f"with which {stack.framework.title} {row.version} was seen to train")
    return Start()


def start(stack: Stack, version: Version, target: Target, dated: Mapping[str, str]) -> Start:
    """`dated` comes from `of_day`, for the release's own day. It is empty where the index gives no upload times."""
    tested, framework = in_catalog(stack, version, target), stack.framework
    row = next(iter(_rows_from(stack, version, target)), None)
    is_tested = row and (row.version, row.os, row.python) == (version, target.os, stack.python.series)
    if is_tested or not dated:
        return replace(tested, versions={**dated, **tested.versions})
    versions = {name: min(each, tested.versions.get(name, each), key=PackageVersion) for name, each in dated.items()}
    if row and any(each.version == version for each in framework.releases(target.catalog).get(version.series, [])):
        # Pure Python behaves alike on every system. One stack also needs one Keras, to open its models on every host.
        alike = {*SHARED, *(["keras"] if row.version == version and framework.takes_any_keras else [])}
        versions = {**tested.versions, **versions} | {name: row.packages[name] for name in alike & row.packages.keys()}
    return Start(versions, f"of the day on which {framework.title} {version} came out")

"""Which versions of a package a host can install, by the package index's list of files."""

import asyncio
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage
from rattler.exceptions import GatewayError, InvalidChannelError

from gpulab.base import version as dotted
from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.secrets import has_secret
from gpulab.base.systems import OS, TITLES
from gpulab.fetch import sources
from gpulab.importing._entries import Entry, Notes
from gpulab.lock.conda import REQUEST_SECONDS
from gpulab.lock.pypi import best_wheel

_SOURCES = (".tar.gz", ".zip", ".tar.bz2", ".tgz")
_COMPILED = {"linux": re.compile(r"manylinux.*x86_64\.whl"), "windows": re.compile(r"win_amd64\.whl")}
Files = list[DistributionPackage]
ListFiles = Callable[[str], Files]


def _runs_on(file: DistributionPackage, python: str) -> bool:
    try:
        return SpecifierSet(file.requires_python or "").contains(f"{python}.99")
    except InvalidSpecifier:
        return True


class Offers:
    def __init__(self, names: Iterable[str], os: OS, list_files: ListFiles | None = None) -> None:
        self.os = os
        self._list_files = list_files or sources.project_files
        names = sorted(set(names))
        with ThreadPoolExecutor(8) as pool:
            self.releases = dict(zip(names, pool.map(self._releases, names), strict=True))

    def _releases(self, name: str) -> dict[Version, Files]:
        """The newest first."""
        found: dict[Version, Files] = {}
        with suppress(NotOfferedError):
            for file in self._list_files(name):
                with suppress(InvalidVersion):
                    found.setdefault(Version(file.version or ""), []).append(file)
        return dict(sorted(found.items(), reverse=True))

    def hashes(self, name: str) -> set[str]:
        files = (each for release in self.releases.get(name, {}).values() for each in release)
        return {each.digests["sha256"] for each in files if "sha256" in each.digests}

    def _files(self, entry: Entry, python: str) -> Iterator[tuple[Version, list[str]]]:
        """Of the versions that the entry allows, newest first. As with pip, only an exact pin gets a withdrawn file."""
        for version, files in self.releases[entry.name].items():
            if not version.local and entry.specifier.contains(version, prereleases=True):
                usable = (each for each in files if _runs_on(each, python) and (entry.pin or not each.is_yanked))
                yield version, [each.filename for each in usable]

    def with_wheel(self, entry: Entry, python: str) -> Iterator[Version]:
        return (
            each for each, names in self._files(entry, python) if best_wheel(names, self.os, dotted.Version(python))
        )

    def installable(self, entry: Entry, python: str) -> Iterator[Version]:
        """With a wheel, or with a source archive to build one from."""
        for version, names in self._files(entry, python):
            if any(each.endswith(_SOURCES) for each in names) or best_wheel(names, self.os, dotted.Version(python)):
                yield version

    def is_compiled(self, entry: Entry) -> bool:
        """Whether it has wheels for this system that are each for one Python."""
        files = (
            each for version, found in self.releases[entry.name].items() if entry.allows(version) for each in found
        )
        return any(_COMPILED[self.os].search(each.filename) for each in files)

    def has(self, entry: Entry, python: str) -> bool:
        """Whether this Python serves it as well as any. A release with wheels seldom compiles for another one."""
        return any((self.with_wheel if self.is_compiled(entry) else self.installable)(entry, python))

    def nearest(self, entry: Entry, python: str, notes: Notes, may_move: bool = True) -> Entry | None:
        """The entry as it is, or at the nearest version that can be installed, or None."""
        if self.has(entry, python):
            return entry
        where, releases = f"for Python {python} on {TITLES[self.os]}", self.releases[entry.name]
        wanted = max(filter(entry.allows, releases), default=None)
        is_there, unpinned = wanted is not None, replace(entry, specifier=SpecifierSet())
        wanted = wanted or Version(".".join(map(str, entry.release or (0,))))
        usable = list(self.with_wheel(unpinned, python)) or list(self.installable(unpinned, python))
        usable = [each for each in usable if not each.is_prerelease]
        same_series = [each for each in usable if entry.keeps_series(str(each))]
        if not same_series and any(self.installable(entry, python)):
            return entry
        # A package that never had a version near the wanted one is likely to be another of the same name.
        if near := (same_series or usable if is_there else same_series if may_move else []):
            version = min((each for each in near if each > wanted), default=near[0])
            lacks = f"wheel of that version {where}" if is_there else "such version"
            notes.change(entry.line, f"The index has no {lacks}. The nearest is {version}.", lost=not same_series)
            return replace(entry, specifier=SpecifierSet(f"=={version}"))
        way = "Check the spelling. A package of your own goes under 'wheels' or 'indexes'."
        if is_there:
            notes.lose(entry.line, f"No version of it can be installed {where}.")
        elif releases:
            notes.lose(entry.line, f"The package index has no such version of {entry.name}. {way}")
        elif entry.name in sys.stdlib_module_names:
            notes.drop(entry.line, "It is a part of Python.")
        else:
            notes.lose(entry.line, f"The package index has no {entry.name}. {way}")
        return None


def python_packages(names: list[str], os: OS, cache: Path) -> dict[str, bool]:
    """For each of these names that conda-forge has, whether it is a Python package."""
    with TemporaryDirectory() as scratch:  # rattler's cache holds the channel's address.
        return _python_packages(names, os, Path(scratch) if has_secret(sources.channel_url()) else cache)


def _python_packages(names: list[str], os: OS, cache: Path) -> dict[str, bool]:
    gateway = rattler.Gateway(cache_dir=cache, client=rattler.Client.default_client(timeout=REQUEST_SECONDS))
    # A package is of the same kind on every system, and Linux has the most of them.
    subdirs = [rattler.Subdir(name) for name in ("linux-64", "noarch", *["win-64"] * (os == "windows"))]
    try:
        found = asyncio.run(gateway.query([sources.channel_url()], subdirs, names, recursive=False)) if names else []
    except (GatewayError, InvalidChannelError) as error:
        raise GpulabError(f"conda-forge did not answer: {error}.", "Check the network and the proxy.") from None
    newest = sorted((record for records in found for record in records), key=lambda record: record.version)
    return {each.name.normalized: any(need.split()[0] == "python" for need in each.depends) for each in newest}

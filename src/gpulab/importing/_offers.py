"""Which versions of a package a host can install, by the package index's list of files."""

import asyncio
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
from gpulab.catalog import Catalog
from gpulab.fetch import sources
from gpulab.importing._entries import Entry, Notes
from gpulab.lock.conda import REQUEST_SECONDS
from gpulab.lock.pypi import best_wheel

Files = list[DistributionPackage]
ListFiles = Callable[[str], Files]


def _runs_on(file: DistributionPackage, python: str) -> bool:
    try:
        return SpecifierSet(file.requires_python or "").contains(f"{python}.99")
    except InvalidSpecifier:
        return True


class Offers:
    def __init__(self, names: Iterable[str], os: OS, catalog: Catalog, list_files: ListFiles | None = None) -> None:
        self.os, self._from_source = os, catalog.source_packages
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

    def installable(self, entry: Entry, python: str) -> Iterator[Version]:
        """The versions that the entry allows, newest first. As with pip, only an exact pin gets a withdrawn file."""
        for version, files in self.releases[entry.name].items():
            if entry.allows(version) and not version.local:
                names = [
                    each.filename for each in files if _runs_on(each, python) and (entry.pin or not each.is_yanked)
                ]
                has_source = entry.name in self._from_source and any(not name.endswith(".whl") for name in names)
                if has_source or best_wheel(names, self.os, dotted.Version(python)):
                    yield version

    def has(self, entry: Entry, python: str) -> bool:
        return any(self.installable(entry, python))

    def nearest(self, entry: Entry, python: str, notes: Notes) -> Entry | None:
        """The entry as it is, or at the nearest version that has a wheel, or None."""
        if self.has(entry, python):
            return entry
        where = f"for Python {python} on {TITLES[self.os]}"
        usable = list(self.installable(replace(entry, specifier=SpecifierSet()), python))
        usable = [each for each in usable if not each.is_prerelease] or usable
        releases = self.releases[entry.name]
        if usable:
            wanted = max((each for each in releases if entry.allows(each)), default=None)
            wanted = wanted or Version(".".join(map(str, entry.release or (0,))))
            same_series = [each for each in usable if each.release[:2] == wanted.release[:2]] or usable
            version = min((each for each in same_series if each > wanted), default=same_series[0])
            notes.change(entry.line, f"The index has no wheel of that version {where}. The nearest is {version}.")
            return replace(entry, specifier=SpecifierSet(f"=={version}"))
        if not releases:
            way = "For conda-forge's package, use 'conda_packages'." if entry.conda else "See 'wheels' and 'indexes'."
            notes.drop(entry.line, f"The package index has no {entry.name}. {way}")
        elif any(not each.filename.endswith(".whl") for files in releases.values() for each in files):
            way = "To have it built, add it to 'packages'."
            notes.drop(entry.line, f"No version of it has a wheel {where}. {way}")
        else:
            notes.drop(entry.line, f"No version of it has a wheel {where}.")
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

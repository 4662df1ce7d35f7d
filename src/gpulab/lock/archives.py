"""Which packages of one solve come as source. uv is told what each needs, so it never runs one."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpulab.base.errors import NotOfferedError
from gpulab.build.project import Metadata, requirements
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.lock import tags

if TYPE_CHECKING:
    from gpulab.lock.pypi import Request


def _by_name(metadata: Metadata) -> list[str]:
    """What a package asks for by its address is among the snapshots."""
    found = list(requirements(metadata.requires))
    for each in found:
        each.url = None
    return list(map(str, found))


@dataclass
class Learned:
    """What one solve of a stack hands on to the next. uv names one missing wheel in a run, so each costs a run."""

    names: set[str] = field(default_factory=set)
    read: dict[File, Metadata] = field(default_factory=dict)


class Archives:
    def __init__(self, request: "Request") -> None:
        self.request = request
        self._learned = request.learned or Learned()
        self._tried = set(request.from_source)
        self.names = self._tried | self._learned.names
        self._read = self._learned.read
        self.unbuildable: dict[str, NotOfferedError] = {}
        self._optional: set[str] = set()  # The stack can be solved without them.

    def doubt(self, sourceless: set[str]) -> bool:
        """Tells whether any of these came as source only because an earlier solve took another release of it."""
        wrong = (sourceless & self.names) - self._tried
        self.names -= wrong
        self._learned.names -= wrong
        return bool(wrong)

    def _has_wheel(self, name: str) -> dict[Version, bool]:
        """For each release that has a file for this system: whether that is a wheel, for whichever Python."""
        index, found = self.request.indexes.get(name), dict[Version, bool]()
        cutoff = None if name in self.request.undated else self.request.days.get(name, self.request.cutoff)
        with suppress(NotOfferedError):
            for each in index.files(name) if index else sources.project_files(name):
                is_wheel = tags.is_for_some_python(each.filename, self.request.os)
                is_later = cutoff and each.upload_time and each.upload_time.date() > cutoff
                if not is_later and (is_wheel or not each.filename.endswith(".whl")):
                    with suppress(InvalidVersion):
                        version = Version(each.version or "")
                        found[version] = found.get(version) or is_wheel
        return found

    def allow(self, wheelless: set[str], rather_than_later: bool = False) -> bool:
        """Tells whether there is any new one to try. A later release's wheel is better, if there is such a thing."""
        new = (wheelless if self.request.read else wheelless & self._listed) - self._tried - self.names
        if rather_than_later:
            new = {name for name in new if name in self.request.source_packages or self._never_has_wheels(name)}
        else:
            new = {name for name in new if not all(self._has_wheel(name).values())}
        self.names |= new
        self._tried |= new
        self._learned.names |= new - self.request.source_packages.keys()
        return bool(new)

    def open_up(self, dead_ends: list[tuple[str, str]]) -> bool:
        """uv steps back from a package whose dependency has no wheel, to whatever old release did without that.

        Tells whether any such dependency is now to be built. A stack of some day keeps that day's wheels.
        """
        request, before = self.request, len(self.names)
        for name, allowed in dict(reversed(dead_ends)).items() if request.read and not request.cutoff else ():
            if name not in self._tried | self.names | request.source_packages.keys():
                with suppress(InvalidSpecifier):
                    wanted = SpecifierSet(allowed.strip("*"))
                    found = [has for version, has in self._has_wheel(name).items() if wanted.contains(version, True)]
                    if found and not any(found):
                        for names in (self.names, self._tried, self._optional):
                            names.add(name)
        return len(self.names) > before

    @property
    def _listed(self) -> set[str]:
        return {name for name, requires in self.request.source_packages.items() if requires is not None}

    def _never_has_wheels(self, name: str) -> bool:
        with suppress(NotOfferedError):
            files = sources.project_files(name) if name not in self.request.indexes else []
            return bool(files) and not any(tags.is_for_some_python(each.filename, self.request.os) for each in files)
        return False

    def _is_outdated(self, name: str, file: File) -> bool:
        """Some packages had a wheel once, years ago. The newest that the user allows is what they mean."""
        asked = (each for each in map(Requirement, self.request.requirements) if canonicalize_name(each.name) == name)
        wanted = SpecifierSet(",".join(str(each.specifier) for each in asked))
        if any(each.operator == "==" and "*" not in each.version for each in wanted):
            return False
        releases, chosen = self._has_wheel(name), Version(file.package[1])
        newest = max((each for each in releases if wanted.contains(each, prereleases=False)), default=chosen)
        return newest > chosen and not releases[newest] and self.request.preferred.get(name) != file.package[1]

    def settle(self, files: dict[str, File]) -> bool:
        """Tells whether a solution stands. If not, what was learned from it is in the next `metadata`."""
        before, request = (set(self.names), len(self._read)), self.request
        for name, file in files.items():
            if name in request.snapshots or name in self._listed or not request.read:
                continue
            if not file.is_archive:
                if name in request.asked - self._tried and file.source == "pypi" and self._is_outdated(name, file):
                    self.names.add(name)
                    self._tried.add(name)
            elif name not in request.source_packages and self._has_wheel(name).get(Version(file.package[1])):
                self.names.discard(name)  # The Python for which it has a wheel is tried first.
                self._learned.names.discard(name)
            elif file not in self._read:
                try:
                    self._read[file] = request.read(file)
                except NotOfferedError as error:
                    if name not in self._optional and request.os == "linux":
                        raise
                    # Another release may have a wheel.
                    self.unbuildable[name] = error
                    self._tried.add(name)
                    self.names.discard(name)
                    self._learned.names.discard(name)
        return before == (self.names, len(self._read))

    def metadata(self) -> list[dict[str, Any]]:
        """For uv. A release that has not been read yet needs nothing, until it is chosen."""
        listed = self.request.source_packages
        unread = [{"name": name, "requires-dist": listed.get(name) or ()} for name in sorted(self.names)]
        read = (
            {"name": name, "version": version, "requires-dist": _by_name(each), "provides-extra": each.extras}
            for file, each in self._read.items()
            for name, version in [file.package]
            if name in self.names
        )
        return [*read, *unread]

    def stand_ins(self, folder: Path) -> list[str]:
        """uv takes each snapshot for a wheel that has nothing but its metadata. Returns the constraints for that."""
        found = []
        for name, file in self.request.snapshots.items():
            assert self.request.read
            metadata, stem = self.request.read(file), f"{name.replace('-', '_')}-{file.package[1]}"
            fields = [("Metadata-Version", "2.1"), ("Name", name), ("Version", file.package[1])]
            fields += [("Requires-Dist", each) for each in _by_name(metadata)]
            fields += [("Provides-Extra", each) for each in metadata.extras]
            with zipfile.ZipFile(path := folder / f"{stem}-py3-none-any.whl", "w") as wheel:
                wheel.writestr(f"{stem}.dist-info/METADATA", "".join(f"{key}: {text}\n" for key, text in fields))
            found.append(f"{name} @ {path.as_uri()}")
        return found

"""What the readers share: the listing so far, the extras that were asked for, and the limits."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.base.errors import InputError
from gpulab.base.secrets import hidden
from gpulab.base.systems import OS
from gpulab.base.text import read_text
from gpulab.importing import _indexes
from gpulab.importing._entries import Entry, Line, Link, Listing
from gpulab.importing._lines import pip_line
from gpulab.importing._names import pypi_name
from gpulab.importing.formats import document
from gpulab.importing.formats.document import Value
from gpulab.versions_file.conflicts import refuse_conflict

MAX_BYTES = 16 * 1024 * 1024
MAX_LINES = 2000
_MAX_FILES = 100
_LONGEST_QUOTE = 500
_USUAL_CHANNELS = ("conda-forge", "defaults", "nodefaults")
# Groups that their tools install by default, and that hold tools for working on a project.
_FOR_DEVELOPERS = re.compile(r"dev.*|.*-dev|test.*|docs?|documentation|lint.*|format.*|typ(ing|e.*)|ci|build|release")


def is_for_developers(group: str) -> bool:
    return bool(_FOR_DEVELOPERS.fullmatch(canonicalize_name(group)))


class Reading:
    def __init__(self, top: Path, os_name: OS, extras: Iterable[str]) -> None:
        self.top, self.os = top, os_name
        self.folder = top if os.path.isdir(top) else top.parent
        self.listing = Listing()
        self.notes = self.listing.notes
        self.extras = {str(canonicalize_name(each.strip())) for each in extras}
        self.offered: dict[str, bool] = {}  # Each extra or group of the project, and whether it is read.
        self._texts: dict[str, str] = {}
        self._visited: set[tuple[object, ...]] = set()
        self._lines = 0

    def first_visit(self, path: Path, *purpose: object) -> bool:
        key = (os.path.realpath(path), *purpose)
        is_new = key not in self._visited
        self._visited.add(key)
        return is_new

    def is_unread(self, path: Path) -> bool:
        return os.path.realpath(path) not in self._texts

    def text(self, path: Path) -> str:
        if (real := os.path.realpath(path)) not in self._texts:
            self._texts[real] = text = read_text(path, MAX_BYTES).text
            if sum(map(len, self._texts.values())) > MAX_BYTES or len(self._texts) > _MAX_FILES:
                limit = f"{MAX_BYTES // 1024} KB in {_MAX_FILES} files"
                raise InputError(f"{self.top} and the files that it includes pass the limit of {limit}.", "Trim them.")
            if "\0" in text:
                raise InputError(f"{path} is not a text file.", "Give a file that lists packages, or a folder.")
            refuse_conflict(text, str(path))
        return self._texts[real]

    def document(self, path: Path) -> Value:
        """An empty one, if there is no such file."""
        return document.parse(path, self.text(path) if path == self.top or os.path.isfile(path) else "")

    def line(self, path: Path, number: int, text: str) -> Line:
        self._lines += 1
        if self._lines > MAX_LINES:
            raise InputError(f"{self.top} lists more than the limit of {MAX_LINES} lines.", "Is it the right file?")
        name = "" if path == self.top else os.path.relpath(path, self.folder)
        quote = hidden(text[: 10 * _LONGEST_QUOTE])
        return Line(name, number, quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}...")

    def at(self, value: Value, text: str) -> Line:
        return self.line(value.path, value.number, text)

    def takes(self, group: str, by_default: bool = False) -> bool:
        """Whether to read this extra or group of the project."""
        name = canonicalize_name(group)
        self.offered[name] = self.offered.get(name, False) or by_default or name in self.extras
        return self.offered[name]

    def add(self, entry: Entry | None) -> None:
        if entry:
            self.listing.entries.append(entry)

    @contextmanager
    def in_addition(self) -> Iterator[None]:
        """For a further file about the same packages. What an earlier one has pinned stays."""
        entries = self.listing.entries
        count, lines = len(entries), {each.line for each in entries}
        settled = {pypi_name(each.name) if each.conda else each.name for each in entries if each.pin or each.is_own}
        yield
        entries[count:] = [each for each in entries[count:] if each.name not in settled and each.line not in lines]

    def requirement(
        self,
        value: Value,
        name: str,
        version: str = "",
        extras: Iterable[str] = (),
        marker: str = "",
        place: str = "",
        index: str = "",
        hashes: Iterable[str] = (),
    ) -> Entry | None:
        """From the parts that a table gives. `place` is an address, or a path that starts at the file's folder."""
        version = "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
        named = name + (f"[{','.join(extras)}]" if extras else "")
        line = self.at(value, f"{named} @ {place}" if place else f"{named}{version}")
        if place and not re.match(r"[\w+]{2,}:", place):
            place = Path(os.path.abspath(value.path.parent / place.replace("\\", "/").replace("\0", ""))).as_uri()
        text = f"{named} @ {place.replace(' ', '%20')}" if place else f"{named}{version}"
        entry = pip_line(line, f"{text} ; {marker}" if marker else text, self.notes, value.path.parent)
        digests = frozenset(each.removeprefix("sha256:") for each in hashes if each)
        return entry and replace(entry, index=index or entry.index, hashes=digests | entry.hashes)

    def python(self, value: Value, version: str) -> None:
        if version:
            series = re.fullmatch(r"[0-9]+(\.[0-9]+)?", version)
            self.add(self.requirement(value, "python", f"=={version}.*" if series else version))

    def link(self, line: Line, url: str, is_index: bool = True) -> None:
        if url and not _indexes.is_usual(url):
            self.listing.links.append(Link(line, url, is_index))

    def channel(self, line: Line) -> None:
        if line.text.lower() not in _USUAL_CHANNELS:
            self.notes.drop(line, "Packages come from PyPI and conda-forge, and from no other channel.")

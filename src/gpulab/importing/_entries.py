"""What an imported file lists, and the notes on its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from gpulab.base.systems import OS


@dataclass(frozen=True, order=True)
class Line:
    file: str  # Empty for the file that the user named.
    number: int
    text: str

    def __str__(self) -> str:
        return f"line {self.number}" + (f" of {self.file}" if self.file else "")


class Action(StrEnum):
    CHANGED = "changed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Note:
    line: Line
    action: Action
    why: str
    lost: bool = False  # The code may miss what the line gave it, so the stack is not whole.


class Notes:
    """One note for each line. Changes add up, and dropping the line replaces them."""

    def __init__(self) -> None:
        self._notes: dict[Line, Note] = {}

    def drop(self, line: Line, why: str) -> None:
        """For a line that the stack does not need."""
        self._notes[line] = Note(line, Action.DROPPED, why)

    def lose(self, line: Line, why: str) -> None:
        self._notes[line] = Note(line, Action.DROPPED, why, lost=True)

    def change(self, line: Line, why: str, lost: bool = False) -> None:
        self.add(line, why, Action.CHANGED, lost)

    def add(self, line: Line, why: str, action: Action, lost: bool = False) -> None:
        earlier = self._notes.get(line, Note(line, action, ""))
        text = earlier.why if why in earlier.why else f"{earlier.why} {why}".strip()
        self._notes[line] = Note(line, action, text, lost or earlier.lost)

    def forget(self, line: Line) -> None:
        self._notes.pop(line, None)

    def is_lost(self, line: Line) -> bool:
        return line in self._notes and self._notes[line].lost

    def __iter__(self) -> Iterator[Note]:
        return (self._notes[line] for line in sorted(self._notes))


@dataclass(frozen=True)
class Entry:
    line: Line
    name: str  # PyPI's, normalised, unless `conda` is set.
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    extras: frozenset[str] = frozenset()
    marker: Marker | None = None
    conda: bool = False
    build: str = ""  # conda's build string, or the part of a PyPI version after its "+".
    python: str = ""  # The Python that a wheel's file name or a build string gives away.
    address: str = field(default="", repr=False)  # Of a git repository, or a folder as the stack names it.
    path: Path | None = None  # A project's folder, or a wheel.
    is_guess: bool = False  # Its name is that of its place, or of an #egg=, which nothing checks.
    missing: str = ""  # Why the place that it names is of no use.
    needs: frozenset[str] = frozenset()  # What the project in `path` is seen to depend on.
    index: str = field(default="", repr=False)  # The index or the conda channel that the file ties it to.
    hashes: frozenset[str] = frozenset()  # The SHA-256 of each of its files, where the file gives them.

    @property
    def is_own(self) -> bool:
        """Whether it comes from a place of its own, so that an index's package of that name is another."""
        return bool(self.address or self.path or self.missing)

    @property
    def is_wheel(self) -> bool:
        return bool(self.path and self.path.suffix == ".whl")

    @property
    def pin(self) -> str:
        """The version after "==", without a closing ".*"."""
        return next((each.version.removesuffix(".*") for each in self.specifier if each.operator == "=="), "")

    @property
    def release(self) -> tuple[int, ...]:
        """The numbers of the pin."""
        try:
            return Version(self.pin).release
        except InvalidVersion:
            return ()

    def allows(self, version: object) -> bool:
        try:
            return self.specifier.contains(Version(str(version)), prereleases=True)
        except InvalidVersion:
            return False

    def keeps_series(self, version: str) -> bool:
        """Whether the version is within its range, or has the first two numbers of its pin."""
        series = re.match(r"[0-9]+(\.[0-9]+)?", version)
        numbers = (*map(int, series[0].split(".")), 0)[:2] if series else ()
        return self.allows(version) or bool(self.release and (*self.release, 0)[:2] == numbers)

    def allows_python(self, series: str) -> bool:
        if len(self.release) > 1:
            return series == ".".join(map(str, self.release[:2]))
        return self.allows(f"{series}.0") or self.allows(f"{series}.99")

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        if self.conda:  # conda writes a series with one "=".
            return self.name + re.sub(r"==([^,]*)\.\*", r"=\1", str(self.specifier))
        return f"{self.name}{extras}" + (f" @ {self.address}" if self.address else str(self.specifier))


@dataclass(frozen=True)
class Link:
    """An index, or a page of links, in which any of the file's packages is looked for."""

    line: Line
    url: str = field(repr=False)
    is_index: bool = True


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    constraints: list[Entry] = field(default_factory=list)  # They add no package, and give versions to those that come.
    overrides: list[Entry] = field(default_factory=list)  # They replace what packages ask of each other.
    links: list[Link] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # The extras and groups that were not asked for.
    name: str = ""
    os: OS | None = None  # Where a conda file says that it was made.
    is_lock: bool = False
    exported: bool = False  # A tool listed the whole environment, and not only what its user asked for.

"""What an imported file lists, and the notes on its lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from gpulab.base.systems import OS


@dataclass(frozen=True, order=True)
class Line:
    file: str  # Empty for the file that the user named.
    number: int
    text: str


class Action(StrEnum):
    CHANGED = "changed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Note:
    line: Line
    action: Action
    why: str


class Notes:
    """One note for each line. Changes add up, and dropping the line replaces them."""

    def __init__(self) -> None:
        self._notes: dict[Line, Note] = {}

    def drop(self, line: Line, why: str) -> None:
        self._notes[line] = Note(line, Action.DROPPED, why)

    def change(self, line: Line, why: str) -> None:
        earlier = self._notes.get(line)
        self._notes[line] = Note(line, Action.CHANGED, f"{earlier.why} {why}" if earlier else why)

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
        return self.specifier.contains(str(version), prereleases=True)

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        return f"{self.name}{extras}{self.specifier}"


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    name: str = ""
    os: OS | None = None  # Where a conda file says that it was made.
    exported: bool = False  # A tool listed the whole environment, and not only what its user asked for.

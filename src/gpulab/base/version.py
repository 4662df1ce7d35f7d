"""Dotted versions that remember how they were written: `2.10` is not `2.1`, and `535.54.03` keeps its zero."""

import re
from functools import total_ordering

_DOTTED = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}){0,3}")


@total_ordering
class Version:
    __slots__ = ("_order", "parts", "text")

    def __init__(self, text: str) -> None:
        if not _DOTTED.fullmatch(text):
            raise ValueError(f"not a version: {text!r}")
        self.text = text
        self.parts = tuple(int(part) for part in text.split("."))
        self._order = (*self.parts, 0, 0, 0)[:4]

    @property
    def major(self) -> int:
        return self.parts[0]

    @property
    def series(self) -> "Version":
        return self if len(self.parts) <= 2 else Version(f"{self.parts[0]}.{self.parts[1]}")

    def covers(self, other: "Version") -> bool:
        """Whether `other` is this version or one of its patches: 2.10 covers 2.10.1, and 6.0.0 covers 6.0."""
        return other._order[: len(self.parts)] == self.parts

    def overlaps(self, other: "Version") -> bool:
        """Whether the two agree as far as both go."""
        return all(mine == theirs for mine, theirs in zip(self.parts, other.parts, strict=False))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self._order == other._order

    def __lt__(self, other: "Version") -> bool:
        return self._order < other._order

    def __hash__(self) -> int:
        return hash(self._order)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Version({self.text!r})"


def leading_version(text: str) -> Version | None:
    return Version(found[0]) if (found := re.match(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", text)) else None

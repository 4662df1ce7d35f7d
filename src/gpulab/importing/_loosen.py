"""Keeping as many of a file's packages and pins as lock together."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpulab.base.errors import NotOfferedError
from gpulab.importing._entries import Entry

TryLock = Callable[[list[Entry]], dict[str, str]]  # Each package's version, or NotOfferedError.


@dataclass
class Fitted:
    versions: dict[str, str]  # Of the lock of `kept`.
    kept: list[Entry] = field(default_factory=list)
    loosened: list[tuple[Entry, Entry, NotOfferedError]] = field(default_factory=list)  # As it was, and as it is.
    dropped: list[tuple[Entry, NotOfferedError]] = field(default_factory=list)


def _looser(entry: Entry) -> Iterator[Entry]:
    if entry.is_own:
        return
    if len(entry.release) > 2 or (len(entry.release) == 2 and ".*" not in str(entry.specifier)):
        yield replace(entry, specifier=SpecifierSet(f"=={entry.release[0]}.{entry.release[1]}.*"))
    if entry.specifier:
        yield replace(entry, specifier=SpecifierSet())
    if entry.extras:
        yield replace(entry, extras=frozenset())
    if entry.specifier and entry.extras:
        yield replace(entry, specifier=SpecifierSet(), extras=frozenset())


def named_in(error: NotOfferedError, entries: list[Entry]) -> list[Entry]:
    words = {canonicalize_name(each) for each in re.findall(r"\w(?:[\w.-]*\w)?", error.cause)}
    return [each for each in entries if canonicalize_name(each.name) in words]


def fit(entries: list[Entry], bare: dict[str, str], try_lock: TryLock, start: Fitted | None = None) -> Fitted:
    """Set aside the entries that errors name until the rest locks, and then add those in halves.

    A pin is given up only when it fails beside those that are kept. `bare` is the lock with no entries. Its packages,
    such as NumPy, come last: many others depend on them, so loosening one of them saves several pins.
    """
    fitted = start or Fitted(bare)
    failures: dict[frozenset[int], NotOfferedError] = {}

    def keep(group: list[Entry]) -> None:
        key = frozenset(hash(str(each)) for each in (*fitted.kept, *group))
        if key not in failures:
            try:
                fitted.versions = try_lock([*fitted.kept, *group])
                fitted.kept += group
                return
            except NotOfferedError as error:
                failures[key] = error
        raise failures[key]

    def add(group: list[Entry]) -> None:
        try:
            if group:
                keep(group)
        except NotOfferedError as error:
            if len(group) > 1:
                add(group[: len(group) // 2])
                add(group[len(group) // 2 :])
                return
            for looser in _looser(group[0]):
                with suppress(NotOfferedError):
                    keep([looser])
                    fitted.loosened.append((group[0], looser, error))
                    return
            fitted.dropped.append((group[0], error))

    rest, suspects = list(entries), list[Entry]()
    while rest:
        try:
            keep(rest)
            break
        except NotOfferedError as error:
            named = named_in(error, rest) or rest
            rest, suspects = [each for each in rest if each not in named], suspects + named
    add(sorted(suspects, key=lambda entry: (entry.is_own, entry.name in bare, entry.line)))
    return fitted

"""Keeping as many of a file's packages and pins as lock together."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet

from gpulab.base.errors import NotOfferedError
from gpulab.importing._entries import Entry

TryLock = Callable[[list[Entry]], dict[str, str]]  # Each package's version, or NotOfferedError.


@dataclass
class Fitted:
    versions: dict[str, str]  # Of the lock of `kept`.
    kept: list[Entry] = field(default_factory=list)
    loosened: list[tuple[Entry, NotOfferedError]] = field(default_factory=list)  # Each in its new form.
    dropped: list[tuple[Entry, NotOfferedError]] = field(default_factory=list)


def _looser(entry: Entry) -> Iterator[Entry]:
    if len(entry.release) > 2:
        yield replace(entry, specifier=SpecifierSet(f"=={entry.release[0]}.{entry.release[1]}.*"))
    if entry.specifier:
        yield replace(entry, specifier=SpecifierSet())
    if entry.extras:
        yield replace(entry, extras=frozenset())
    if entry.specifier and entry.extras:
        yield replace(entry, specifier=SpecifierSet(), extras=frozenset())


def fit(entries: list[Entry], bare: dict[str, str], try_lock: TryLock) -> Fitted:
    """Add the entries in halves, so that a few bad pins among hundreds cost few locks.

    A pin is given up only when it fails beside those that are kept. `bare` is the lock with no entries. Its packages,
    such as NumPy, come last: many others depend on them, so loosening one of them saves several pins.
    """
    fitted = Fitted(bare)

    def keep(group: list[Entry]) -> None:
        fitted.versions = try_lock([*fitted.kept, *group])
        fitted.kept += group

    def add(group: list[Entry]) -> None:
        try:
            keep(group)
        except NotOfferedError as error:
            if len(group) > 1:
                add(group[: len(group) // 2])
                add(group[len(group) // 2 :])
                return
            for looser in _looser(group[0]):
                with suppress(NotOfferedError):
                    keep([looser])
                    fitted.loosened.append((looser, error))
                    return
            fitted.dropped.append((group[0], error))

    if entries:
        add(sorted(entries, key=lambda entry: entry.name in bare))
    return fitted

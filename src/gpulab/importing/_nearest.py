"""From a listing of packages to the nearest stack that locks."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.importing import _base, _core, _loosen, _names
from gpulab.importing._entries import Entry, Listing, Note
from gpulab.importing._offers import Offers, python_packages
from gpulab.importing._trial import Keys, Trials

_ORDER = ("tensorflow", "pytorch", "jax", "keras", "python", "cuda", "cudnn", "cuda_source", "device", "os")
# What a stack that does not lock gives up, the least first.
_RETREATS = (("cuda_source",), ("cuda_source", "cudnn"), ("cuda_source", "cudnn", "cuda"), ("keras",))
_LONGEST_REASON = 400


@dataclass(frozen=True)
class Imported:
    stack: Keys
    notes: list[Note]
    error: str  # Why it does not lock.

    def as_json(self) -> dict[str, Any]:
        notes = [
            {"line": each.line.number, "text": each.line.text, "action": each.action, "why": each.why}
            | ({"file": each.line.file} if each.line.file else {})
            for each in self.notes
        ]
        return {"stack": self.stack, "notes": notes, "locks": not self.error, "error": self.error}


def _stack(keys: Keys, entries: list[Entry]) -> Keys:
    ordered = sorted(entries, key=lambda entry: entry.line)
    lists = {
        "packages": [str(each) for each in ordered if not each.conda],
        "conda_packages": [str(each) for each in ordered if each.conda],
    }
    return {key: keys[key] for key in _ORDER if key in keys} | {key: value for key, value in lists.items() if value}


def _reason(error: GpulabError) -> str:
    """Without the place in the trial's own versions file."""
    return textwrap.shorten(
        error.cause.split(": ", 2)[-1] if error.cause.startswith("versions.yml") else error.cause,
        _LONGEST_REASON,
        placeholder=" ...",
    )


class _Import:
    def __init__(self, listing: Listing, trials: Trials, cache: Path, say: Callable[[str], None]) -> None:
        self.listing, self.notes, self.trials, self.cache, self.say = listing, listing.notes, trials, cache, say
        self.core = _core.find(_names.relevant(listing, trials.os), self.notes)
        self.error = ""
        self.entries: list[Entry] = []

    def name_packages(self) -> None:
        names = [each.name for each in self.core.others if each.conda]
        try:
            kinds = python_packages(names, self.trials.os, self.cache / "solvers" / "conda")
        except GpulabError as error:
            kinds, self.error = {}, str(error)
        self.packages, self.programs = _names.from_conda(self.core.others, self.listing, kinds.get)
        for entry in self.packages:
            if entry.build and not entry.conda:
                self.notes.change(entry.line, f"'+{entry.build}' is left out: the stack decides which build it gets.")

    def ask_index(self) -> Offers | None:
        try:
            return None if self.error else Offers((e.name for e in self.packages), self.trials.os, self.trials.catalog)
        except GpulabError as error:
            self.error = str(error)
            return None

    def on_python(self, python: str) -> list[Entry]:
        return [each for each in self.packages if _names.applies(each, self.trials.os, [python])]

    def choose_base(self, offers: Offers | None) -> _base.Base:
        @cache
        def misses(python: str) -> int:
            return sum(not offers.has(each, python) for each in self.on_python(python)) if offers else 0

        return _base.choose(self.core, self.packages, self.trials, misses)

    def choose_packages(self, python: str | None, offers: Offers | None) -> None:
        wanted = self.on_python(python) if python else self.packages
        for entry in self.packages:
            if entry not in wanted:
                self.notes.drop(entry.line, f"Its marker leaves it out with Python {python}.")
        single = _names.once_each(wanted, self.notes)
        found = (offers.nearest(each, python, self.notes) if offers and python else each for each in single)
        self.entries = [replace(each, conda=False) for each in found if each] + self.programs

    def lock_base(self, base: _base.Base) -> tuple[_base.Base, dict[str, str]]:
        try:
            return base, self.trials.lock(base.keys)
        except NotOfferedError as first:
            for keys in (keys for keys in _RETREATS if keys[-1] in base.keys):
                smaller = _base.without(base, keys, self.core.pins, _reason(first))
                try:
                    return smaller, self.trials.lock(smaller.keys)
                except NotOfferedError:
                    continue
            raise

    def lock_packages(self, keys: Keys, bare: dict[str, str]) -> None:
        def try_lock(entries: list[Entry]) -> dict[str, str]:
            self.say(f"Locking with {len(entries)} of {len(self.entries)} packages")
            return self.trials.lock(_stack(keys, entries))

        fitted = _loosen.fit(self.entries, bare, try_lock)
        for entry, error in fitted.loosened:
            takes = f", and the lock takes {fitted.versions[entry.name]}" if entry.name in fitted.versions else ""
            self.notes.change(entry.line, f"It becomes {entry}{takes}. {_reason(error)}")
        for entry, error in fitted.dropped:
            self.notes.drop(entry.line, f"No version of it locks. {_reason(error)}")
        self.entries = fitted.kept


def nearest(listing: Listing, trials: Trials, cache: Path, say: Callable[[str], None]) -> Imported:
    work = _Import(listing, trials, cache, say)
    work.name_packages()
    offers = work.ask_index()
    base = work.choose_base(offers)
    error = base.error or work.error
    work.choose_packages(None if base.error else base.keys["python"], offers)
    if not error:
        try:
            say("Locking the framework alone")
            base, bare = work.lock_base(base)
            work.lock_packages(base.keys, bare)
        except GpulabError as failure:
            error = f"{_reason(failure)} {failure.fix}".strip()
    _base.explain(base, work.core, work.notes)
    return Imported(_stack(base.keys, work.entries), list(work.notes), error)

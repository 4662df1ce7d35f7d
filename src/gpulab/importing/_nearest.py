"""From a listing of packages to the nearest stack that locks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from packaging.specifiers import SpecifierSet

from gpulab.base.errors import GpulabError
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing import _base, _compiler, _core, _indexes, _names, _own
from gpulab.importing._entries import Action, Entry, Listing
from gpulab.importing._locking import Locking, reason
from gpulab.importing._markers import PYTHONS, holds
from gpulab.importing._offers import Offers, python_packages
from gpulab.importing._result import Imported
from gpulab.importing._trial import Trials

_MOST_PYTHONS = 3


class _Import:
    def __init__(self, listing: Listing, trials: Trials) -> None:
        self.listing, self.notes, self.trials = listing, listing.notes, trials
        listing.entries = list(map(_own.with_name, listing.entries))
        self.constraints = self._apply_constraints()
        self.relevant = _names.relevant(listing, trials.os)
        self.core = _core.find(self.relevant, listing)
        self.error = ""
        self.offers: Offers | None = None

    def _apply_constraints(self) -> list[Entry]:
        """Returns those whose packages the file does not list."""
        entries, names = self.listing.entries, {each.name for each in self.listing.entries}
        plain = [replace(each, extras=frozenset()) for each in self.listing.constraints if not each.is_own]
        is_named = any(map(_core.framework_of, names))
        now = [each for each in plain if each.name in names or (_core.framework_of(each.name) and not is_named)]
        entries += now + [each for each in self.listing.constraints if each.is_own and each.name in names]
        for override in self.listing.overrides:
            for index, each in enumerate(entries):
                if each.name == override.name and not (each.is_own or override.marker):
                    entries[index] = replace(each, specifier=override.specifier)
        return [each for each in plain if each not in now]

    def name_packages(self) -> None:
        names = [each.name for each in self.core.others if each.conda]
        try:
            self.kinds = python_packages(names, self.trials.os, self.trials.cache / "solvers" / "conda")
        except GpulabError as error:
            self.kinds, self.error = {}, str(error)
        self.packages, self.programs = _names.from_conda(self.core.others, self.listing, self.kinds.get)
        for entry in self.packages:
            if entry.build and not (entry.conda or entry.is_own):
                self.notes.change(entry.line, f"'+{entry.build}' is left out: the stack decides which build it gets.")

    def find_sources(self) -> None:
        try:
            names = (each.name for each in self.packages if not each.is_own)
            self.offers = None if self.error else Offers(names, self.trials.os)
        except GpulabError as error:
            self.error = str(error)
        self.sorter = _indexes.Sorter(self.listing.links, self.offers, self.notes, self.trials.fetch)
        self.packages = list(self.sorter.sorted(self.packages))

    def on_python(self, python: str, entries: list[Entry]) -> list[Entry]:
        return [each for each in entries if holds(each.marker, self.trials.os, [python])]

    def _of_index(self, python: str) -> list[Entry]:
        own = {each.name for each in self.packages if each.is_own or each.index}
        return [each for each in self.on_python(python, self.packages) if each.name not in own]

    def choose_base(self) -> _base.Base:
        offers = self.offers

        @cache
        def misses(python: str) -> int:
            return sum(not offers.has(each, python) for each in self._of_index(python)) if offers else 0

        base = _base.choose(self.core, self.packages, self.trials, misses)
        if (
            base.error
            or not offers
            or not self.packages
            or (len(self.core.entry.release) > 1 and len(base.pythons) < 2)
        ):
            return base
        try:
            python, implied = self._implied(base, offers)
        except GpulabError:
            return base
        if (
            implied
            and len(self.core.entry.release) < 2
            and not f"{implied}.".startswith(f"{base.keys[self.core.framework]}.")
        ):
            narrowed = replace(self.core.entry, specifier=SpecifierSet(f"=={implied}"))
            base = _base.choose(replace(self.core, entry=narrowed), self.packages, self.trials, misses)
            self.notes.change(self.core.entry.line, "The other packages do not fit a later release.")
        if python in base.pythons:
            base.keys["python"] = python
        return base

    def _implied(self, base: _base.Base, offers: Offers) -> tuple[str, str]:
        """What only the packages' own dependencies tell: the best Python, and the newest framework that they allow."""
        package, version = BY_KEY[self.core.framework].packages[0], base.keys[self.core.framework]
        newest = self.trials.judge(base.keys)[0][self.core.framework]
        wanted = f"=={version}.*" if len(self.core.entry.release) > 1 else self.core.entry.specifier & f"<={newest}"
        found: list[tuple[int, int, str, str]] = []
        for python in base.pythons[:_MOST_PYTHONS]:
            entries = [replace(e, conda=False) for e in self._of_index(python) if any(offers.with_wheel(e, python))]
            overrides = self.on_python(python, self.listing.overrides)
            solved = self.trials.solve(f"{package}{wanted}", entries, overrides, python)
            found.append((solved.for_other_pythons, len(found), python, solved.versions.get(package, "")))
            if not solved.for_other_pythons:
                break
        return min(found)[2:]

    def choose_packages(self, python: str | None) -> list[Entry]:
        wanted = self.on_python(python, self.packages) if python else self.packages
        names = {each.name for each in wanted}
        for entry in self.packages:
            # A lock lists a package once for each Python, and those that only others need.
            if entry not in wanted and not (self.listing.is_lock or entry.name in names):
                self.notes.drop(entry.line, f"Its marker leaves it out with Python {python}.")
        entries = []
        for entry in _names.once_each([each for each in wanted if each.name not in self.sorter.withheld], self.notes):
            if found := self._as_offered(entry, python):
                entries.append(found)
            elif entry.is_own:
                self.sorter.withheld.add(entry.name)
        return [*self._without_orphans(entries), *_names.once_each(self.programs, self.notes)]

    def _as_offered(self, entry: Entry, python: str | None) -> Entry | None:
        if entry.is_own:
            return _own.usable(replace(entry, index=""), self.trials.lab, self.trials.fetch, self.notes)
        if entry.index or not (self.offers and python):
            return replace(entry, conda=False)
        found = self.offers.nearest(entry, python, self.notes, may_move=entry.name not in self.sorter.doubtful)
        if not found and entry.conda and self.kinds.get(entry.name) and not self.listing.exported:
            self.notes.forget(entry.line)
            self.notes.change(entry.line, "The package index does not have it, so it comes from conda-forge.")
            return entry
        return found and replace(found, conda=False)

    def _without_orphans(self, entries: list[Entry]) -> list[Entry]:
        """A folder whose dependency is lost would get PyPI's package of that name."""
        withheld = self.sorter.withheld
        while orphan := next((each for each in entries if each.needs & withheld), None):
            self.notes.lose(orphan.line, f"It needs {min(orphan.needs & withheld)}, which the stack lacks.")
            entries.remove(orphan)
            withheld.add(orphan.name)
        return entries

    def note_namesakes(self, locking: Locking) -> None:
        kept = {each.name for each in locking.entries}
        for entry in self.core.others:
            is_own = entry.is_own or entry.name in self.sorter.withheld
            if is_own and entry.name in locking.versions and entry.name not in kept and self.notes.is_lost(entry.line):
                why = f"Another package depends on that name, so the lock has PyPI's {locking.versions[entry.name]}."
                self.notes.add(entry.line, why, Action.DROPPED)


def nearest(listing: Listing, trials: Trials, say: Callable[[str], None]) -> Imported:
    work = _Import(listing, trials)
    work.name_packages()
    work.find_sources()
    base = work.choose_base()
    error, pythons = base.error or work.error, PYTHONS if base.error else [base.keys["python"]]
    entries = work.choose_packages(None if base.error else pythons[0])
    overrides, constraints = (
        [each for each in found if holds(each.marker, trials.os, pythons) and not each.is_own]
        for found in (listing.overrides, work.constraints)
    )
    overrides = [each for each in overrides if _core.framework_of(each.name) != work.core.framework]
    locking = Locking(base, entries, overrides, work.core, trials, listing.notes, say)
    if not error:
        try:
            locking.framework()
            sign = _compiler.sign(work.relevant, listing.exported or listing.is_lock)
            if sign and _compiler.is_offered(locking.base.keys, work.core.framework):
                locking.compiler(sign)
            locking.packages(constraints)
        except GpulabError as failure:
            error = f"{reason(failure)} {failure.fix}".strip()
    work.note_namesakes(locking)
    _base.explain(locking.base, work.core, trials, locking.versions, listing.notes)
    return Imported(locking.stack, list(listing.notes), error)

"""Choosing a stack's PyPI packages: the framework's own dependencies as they were tested, and all else current."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatch
from functools import partial
from itertools import product
from pathlib import Path

from packaging.version import Version as PackageVersion

from gpulab.frameworks.base import GRACE
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import bounds, environment, pypi, tested
from gpulab.lock.environment import Release

AS_OF_NOTE = "Its packages are those of its 'as_of'"
_UNDATED_NOTE = "The package index gives no upload times, so dependencies are today's, within known limits."


@dataclass(frozen=True)
class Chosen:
    pinned: bounds.Solved
    notes: list[str] = field(default_factory=list)

    @property
    def versions(self) -> dict[str, str]:
        return {name: each.version for name, each in self.pinned.items()}


@dataclass(frozen=True)
class Before:
    """What an earlier lock of the stack hands on."""

    upgraded: Mapping[str, str]  # The user moved them, so they do not go back.
    pins: Mapping[str, str] = field(default_factory=dict)  # An edit leaves them where it can.
    reset: bool = False  # Those of the framework's own dependencies do not count: what had moved them may be gone.


@dataclass(frozen=True)
class Chooser:
    stack: Stack
    target: Target
    release: Release
    core: pypi.Request  # For the framework and Keras alone.
    cache: Path

    def of_its_day(self, request: pypi.Request) -> Chosen:
        chosen = self._judged(self._solve(request))
        return replace(chosen, notes=[*chosen.notes, f"{AS_OF_NOTE}, {request.cutoff}."])

    def with_upgrades(self, request: pypi.Request) -> Chosen:
        """All but the upgraded packages are preferred. Those take the framework's own along as little as they can."""
        own = tested.in_catalog(self.stack, self.release.version, self.target).versions
        limits = {name: version for name, version in request.preferred.items() if name in own}
        return self._judged(bounds.solve(request, limits, limits, self._solve))

    def _judged(self, pinned: bounds.Solved) -> Chosen:
        start = tested.in_catalog(self.stack, self.release.version, self.target)
        note = start.note(Chosen(pinned).versions, only_newer=True)
        return Chosen(pinned, [note] if note else [])

    def _solve(self, request: pypi.Request) -> bounds.Solved:
        return environment.solve(self.stack, self.release, request, self.cache)

    def _own_dependencies(self) -> bounds.Solved | None:
        """As of the release's day. Where those cannot be installed at all, as mended soon after. None if that fails."""
        if not self.release.day:
            return {}
        # What has no wheel for this Python is more often a mistake of that day than a thing to build.
        for core, day in product(
            (replace(self.core, read=None), self.core), (self.release.day, self.release.day + GRACE)
        ):
            with suppress(pypi.PackagesError):
                return tested.of_day(core, self.stack, day, self.cache)
        return None

    def fresh(self, request: pypi.Request, free: Collection[str], before: Before) -> Chosen:
        """`free` are the packages that are upgraded now."""
        dated = self._own_dependencies()
        if dated is None:
            # Then so does the whole stack, with the better message, unless the user's own wheels fill the gap.
            return Chosen(self._solve(replace(request, cutoff=self.release.day)))
        start = tested.start(self.stack, self.release.version, self.target, Chosen(dated).versions)
        earlier = {name: each for name, each in before.pins.items() if not (before.reset and name in start.versions)}
        limits = {
            name: max(each, earlier.get(name, each), before.upgraded.get(name, each), key=PackageVersion)
            for name, each in start.versions.items()
            if name not in free
        }
        unmoved = {name for name, each in dated.items() if limits.get(name) == each.version}
        from_source = pypi.as_source(dated) & unmoved - request.asked
        request = replace(request, preferred={**earlier, **request.preferred}, from_source=from_source)
        held = {*request.undated, *request.preferred, *limits}
        chosen = Chosen(bounds.solve(request, limits, tested.SHARED, partial(self._with_dated_extensions, held)))
        stayed = {name for name, _ in chosen.versions.items() & earlier.items()} - before.upgraded.keys()
        new = {name: each for name, each in chosen.versions.items() if name not in stayed}
        note = start.note(new) if start.versions else _UNDATED_NOTE
        return replace(chosen, notes=[note] if note else [])

    def _with_dated_extensions(self, held: set[str], request: pypi.Request) -> bounds.Solved:
        """An extension's newest release needs a recent framework, and its metadata does not say so."""

        def days_for(names: Iterable[str]) -> dict[str, date]:
            found = (name for name in names for each in self.stack.framework.extensions if fnmatch(name, each))
            return dict.fromkeys(set(found) - held, self.release.day + GRACE) if self.release.day else {}

        days = days_for(request.asked)
        while True:
            solved = self._solve(replace(request, days=days))
            if days_for(solved).keys() <= days.keys():
                return solved
            days |= days_for(solved)

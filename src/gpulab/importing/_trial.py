"""Trying a stack out with the very checker and locker that `gpulab check` and `gpulab lock` use."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpulab.base.errors import InputError, NotOfferedError
from gpulab.base.systems import OS, SYSTEMS
from gpulab.base.text import Decoded
from gpulab.catalog import Catalog
from gpulab.fetch.store import Store
from gpulab.frameworks.model import Target, has_errors
from gpulab.lock import conda
from gpulab.lock.model import Lock
from gpulab.lock.update import Locker
from gpulab.resolve.check import check
from gpulab.resolve.judge import evaluate
from gpulab.versions_file import reader
from gpulab.versions_file.model import StackSpec, VersionsFile

Keys = dict[str, Any]  # A stack as the versions file has it.
_NAME = "imported"


def _as_file(stack: Keys) -> VersionsFile:
    return reader.parse(Decoded(json.dumps({"stacks": {_NAME: stack}}), guessed=False), Path("versions.yml"))


def spec_of(stack: Keys) -> StackSpec:
    return _as_file(stack).stacks[_NAME]


class _Solver(conda.Solver):
    """Trials differ mostly in their PyPI packages, so each question to conda-forge is asked once."""

    def __init__(self, cache: Path) -> None:
        super().__init__(cache)
        self._solved: dict[tuple[object, ...], conda.Records] = {}

    def solve(self, os: OS, specs: Sequence[str], constraints: Sequence[str] = ()) -> conda.Records:
        key = (os, tuple(specs), tuple(constraints))
        if key not in self._solved:
            self._solved[key] = super().solve(os, specs, constraints)
        return list(self._solved[key])


def new_locker(file: VersionsFile, targets: dict[OS, Target], store: Store, cache: Path) -> Locker:
    locker = Locker(file, targets, store, cache / "solvers", _unsaid, trial=True)
    locker.solver = _Solver(locker.conda_cache)
    return locker


class Trials:
    def __init__(self, catalog: Catalog, os: OS, cache: Path) -> None:
        self.catalog, self.os = catalog, os
        self._targets = {each: Target(catalog, each) for each in SYSTEMS}
        self._cache = cache
        self._locker: Locker | None = None
        self._last = Lock()

    def judge(self, stack: Keys) -> tuple[dict[str, str], str]:
        """The versions that the stack comes to, or else the first error. This needs no network."""
        try:
            found, findings = evaluate(spec_of(stack), self._targets[self.os])
        except InputError as error:
            return {}, error.cause
        if found is None or has_errors(findings):
            return {}, next(each.message for each in findings if each.severity == "error")
        return found.versions(), ""

    def lock(self, stack: Keys) -> dict[str, str]:
        """Each package's version. NotOfferedError means that the stack is at fault, and not the network."""
        try:
            file = _as_file(stack)
        except InputError as error:
            raise NotOfferedError(error.cause, error.fix) from None
        report = check(file, self.catalog)
        if errors := [each for each in report.problems if each.severity == "error"]:
            raise NotOfferedError(errors[0].message, errors[0].fix)
        if self._locker is None:
            store = Store(self._cache, self.catalog, (), _unsaid)
            self._locker = new_locker(file, self._targets, store, self._cache)
        self._locker.file = file
        # The last lock spares solving the tools again. Its pins must not count, or a real lock would differ.
        self._last = self._locker.update(self._last, report, upgrade=[_NAME])
        return self._last.stacks[_NAME][self.os].packages


def _unsaid(message: str) -> None:
    """A trial's progress is of no interest."""

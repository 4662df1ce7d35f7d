"""Trying a stack out with the very checker and locker that `gpulab check` and `gpulab lock` use."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gpulab.base.errors import GpulabError, InputError, NotOfferedError
from gpulab.base.secrets import has_secret, without_login
from gpulab.base.systems import OS, SYSTEMS
from gpulab.base.text import Decoded
from gpulab.base.version import Version
from gpulab.build.reader import Reader, Snapshot
from gpulab.catalog import Catalog, PublishedBuild, Publisher
from gpulab.fetch import sources
from gpulab.fetch.store import Store
from gpulab.frameworks.model import Target, has_errors
from gpulab.importing._entries import Entry
from gpulab.lock import conda, pypi
from gpulab.lock.model import Lock
from gpulab.lock.update import Locker
from gpulab.resolve.check import Report, check
from gpulab.resolve.judge import evaluate
from gpulab.versions_file import reader
from gpulab.versions_file.addresses import Address
from gpulab.versions_file.model import StackSpec, VersionsFile

Keys = dict[str, Any]  # A stack as the versions file has it.
_NAME = "imported"
_MOST_CULPRITS = 12
_OF_GIT = re.compile(r"git cannot fetch|has no branch, tag or commit")  # The other packages lock without that one.
_OF_PYTHON = re.compile(r"Python (ABI|implementation) tag|requested Python version")


def _as_file(stack: Keys, lab: Path = Path()) -> VersionsFile:
    return reader.parse(Decoded(json.dumps({"stacks": {_NAME: stack}}), guessed=False), lab / "versions.yml")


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


class _FoldersOnly(Reader):
    def take(self, name: str, address: Address, commit: str = "") -> Snapshot:
        if not address.folder:
            raise NotOfferedError(f"It needs {name} from a git repository, which takes --fetch.")
        return super().take(name, address, commit)


@dataclass(frozen=True)
class Solved:
    versions: dict[str, str]
    for_other_pythons: int  # How many of the problems were wheels that this Python cannot use.


class Trials:
    def __init__(self, catalog: Catalog, os: OS, cache: Path, lab: Path = Path(), fetch: bool = False) -> None:
        """`lab` is the folder of the versions file. Without `fetch`, no repository is contacted."""
        self.catalog, self.os, self.cache, self.lab, self.fetch = catalog, os, cache, lab, fetch
        self._targets = {each: Target(catalog, each) for each in SYSTEMS}
        self._lockers: dict[object, Locker] = {}
        self._last = Lock()

    def judge(self, stack: Keys) -> tuple[dict[str, str], str]:
        """The versions that the stack comes to, or else the first error. This needs no network."""
        try:
            found, findings = evaluate(spec_of(stack), self._targets[self.os])
        except InputError as error:
            return {}, error.cause
        if found is None or has_errors(findings):
            return {}, next(each.message for each in findings if each.severity == "error")
        if found.cuda and isinstance(found.build, PublishedBuild) and found.build.published_on is Publisher.JAX:
            return {}, f"The GPU build of {found.title} is not on PyPI, so it cannot be locked. A later release's is."
        return found.versions(), ""

    def _locker(self, file: VersionsFile) -> Locker:
        """It keeps what it has asked and fetched. Its store has to know the stack's own files and indexes."""
        key = file.own_files, tuple(file.stacks[_NAME].indexes.items())
        if key not in self._lockers:
            store = Store(self.cache, self.catalog, key[0], _unsaid, indexes=key[1])
            self._lockers[key] = new_locker(file, self._targets, store, self.cache)
            if not self.fetch:
                self._lockers[key]._reader = _FoldersOnly(store)
        self._lockers[key].file = file
        return self._lockers[key]

    def check(self, stack: Keys) -> tuple[VersionsFile, Report]:
        try:
            file = _as_file(stack, self.lab)
        except InputError as error:
            raise NotOfferedError(error.cause, error.fix) from None
        report = check(file, self.catalog)
        if errors := [each for each in report.problems if each.severity == "error"]:
            raise NotOfferedError(errors[0].message, errors[0].fix)
        return file, report

    def lock(self, stack: Keys) -> dict[str, str]:
        """Each package's version. NotOfferedError means that the stack is at fault, and not the network."""
        file, report = self.check(stack)
        locker = self._locker(file)
        try:
            # The last lock spares solving the tools again. Its pins must not count, or a real lock would differ.
            self._last = locker.update(Lock(tools=self._last.tools), report, upgrade=[_NAME])
        except GpulabError as error:
            if isinstance(error, InputError) or _OF_GIT.search(error.cause):
                raise NotOfferedError(error.cause, error.fix) from None
            raise
        return self._last.stacks[_NAME][self.os].packages

    def solve(self, framework: str, entries: list[Entry], overrides: list[Entry], python: str) -> Solved:
        """Far quicker than a lock: only wheels count, and packages that do not fit are left out."""
        texts = [[str(each) for each in found if not each.is_own] for found in (entries, overrides)]
        asked = {each.name for each in entries}
        request = pypi.Request(
            self.os, Version(f"{python}.99"), [framework, *texts[0]], overrides=texts[1], asked=asked
        )
        culprits, for_other_pythons = set[str](), 0
        with TemporaryDirectory() as scratch:  # uv's cache holds the index's address.
            cache = Path(scratch) if has_secret(without_login(sources.index_url())) else self.cache / "solvers" / "uv"
            for _ in range(_MOST_CULPRITS):
                try:
                    pinned = pypi.solve(replace(pypi.without(request, culprits), every_problem=False), cache)
                    return Solved({name: each.version for name, each in pinned.items()}, for_other_pythons)
                except pypi.PackagesError as error:
                    for_other_pythons += bool(_OF_PYTHON.search(error.cause))
                    if error.culprits <= culprits:
                        break
                    culprits |= error.culprits
        return Solved({}, for_other_pythons)


def _unsaid(message: str) -> None:
    """A trial's progress is of no interest."""

"""Bringing a lock up to date. Only the stacks that were edited are solved again."""

import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.secrets import has_secret, without_login
from gpulab.base.systems import OS, TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.build.reader import Reader
from gpulab.build.workshop import Builder
from gpulab.fetch import sources
from gpulab.fetch.indexes import own_index, pytorch_index, pytorch_mirror
from gpulab.fetch.store import Store
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import completion, conda, left_out, locked, pypi, staleness
from gpulab.lock.archives import Learned
from gpulab.lock.built import STACK
from gpulab.lock.entry import EntryLocker, Upgrade
from gpulab.lock.model import Lock, LockedStack, Tools, identity
from gpulab.lock.tools import lock_tools
from gpulab.resolve import cards
from gpulab.resolve.check import Report
from gpulab.resolve.judge import judge
from gpulab.versions_file.model import VersionsFile


@dataclass
class Locker:
    file: VersionsFile
    targets: dict[OS, Target]
    store: Store
    cache: Path  # For the solvers' indexes.
    say: Callable[[str], None]
    trial: bool = False  # Asks for no sizes, and names only the first package that does not lock: much quicker.
    builder: Builder | None = None  # None is the controller.

    @cached_property
    def _learned(self) -> dict[OS, dict[object, Learned]]:
        return {}

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.store, self.builder)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="gpulab-")

    def _cache_for(self, *addresses: str) -> Path:
        """The solvers store the addresses that they ask, so one with a secret gets a cache that is not kept."""
        return Path(self._scratch.name) if any(map(has_secret, addresses)) else self.cache

    def _uv_cache(self, *indexes: str) -> Path:
        """uv leaves logins out of its cache by itself."""
        return self._cache_for(*map(without_login, (sources.index_url(), pytorch_mirror(), *indexes)))

    @cached_property
    def conda_cache(self) -> Path:
        return self._cache_for(sources.channel_url()) / "conda"

    @cached_property
    def solver(self) -> conda.Solver:
        return conda.Solver(self.conda_cache)

    def update(
        self,
        old: Lock,
        report: Report,
        upgrade: Collection[str] = (),
        upgrade_tools: bool = False,
        packages: Collection[str] = (),
        again: Collection[left_out.Place] = (),
    ) -> Lock:
        """`upgrade` names stacks to solve anew, and `packages` names single packages to move in every stack.

        The entries at `again` are tried once more, and no failure there is an error.
        """
        lock, failures = Lock(), []
        for name, found in sorted(report.stacks.items()):
            try:
                lock.stacks[name] = self._on_each_system(
                    found, old.stacks.get(name, {}), Upgrade(name in upgrade, packages)
                )
            except NotOfferedError as error:
                failures.append(error)
        if failures:
            raise _as_one(failures)
        for name, os in again:
            if (entry := lock.stacks[name][os]) is old.stacks.get(name, {}).get(os):
                lock.stacks[name][os] = self._once_more(report.stacks[name][os], self.targets[os], entry)
        for os in sorted({os for found in lock.stacks.values() for os, each in found.items() if not each.unavailable}):
            tools = None if upgrade_tools else old.tools.get(os)
            lock.tools[os] = tools or self._tools(os)
        return lock

    def _tools(self, os: OS) -> Tools:
        tools = lock_tools(os, self.solver, self._uv_cache() / "uv")
        return tools if self.trial else replace(tools, programs=completion.sized(tools.programs, self.store))

    def _once_more(self, stack: Stack, target: Target, old: LockedStack) -> LockedStack:
        where = f"{stack.spec.name} for {TITLES[target.os]}"
        try:
            if old.unavailable:
                entry = self._lock(stack, target, old, Upgrade())
            elif f"{old.versions[stack.spec.framework]}+{stack.variant}" in _releases_in_own_index(stack):
                entry = self._lock(stack, target, old, Upgrade(packages=[stack.package]))
            else:
                return old
        except GpulabError as error:
            self.say(f"Note on {where}: Still {'left out' if old.unavailable else 'without its CPU build'}. {error}")
            is_answer = isinstance(error, NotOfferedError) and not left_out.waits_for_index(error.cause)
            return replace(old, unavailable=_reason(error)) if old.unavailable and is_answer else old
        for note in self._notes(stack, entry, target):
            self.say(f"Note on {where}: {note}")
        return entry

    def _on_each_system(
        self, found: dict[OS, Stack], kept: dict[OS, LockedStack], upgrade: Upgrade
    ) -> dict[OS, LockedStack]:
        """A stack that names no OS is locked wherever its packages exist, which has to be somewhere."""
        entries: dict[OS, LockedStack] = {}
        failures: dict[OS, NotOfferedError] = {}
        causes: dict[OS, NotOfferedError] = {}
        for os, stack in sorted(found.items()):
            old, target = kept.get(os), self.targets[os]
            retry = old and old.unavailable and os in self.file.demanded_on(stack.spec)
            moves = upgrade.everything or (old and old.upgradable & set(upgrade.packages))
            if old and staleness.is_current(old, stack, target) and not (retry or moves):
                entries[os] = old
                continue
            self.say(f"Locking {stack.spec.name} for {TITLES[os]}")
            try:
                entries[os] = self._lock(stack, target, old, upgrade)
            except NotOfferedError as error:
                causes[os], failures[os] = error, self._located(error, stack, os)
                entries[os] = LockedStack(staleness.inputs(stack, target), unavailable=_reason(error))
        if fatal := [error for os, error in failures.items() if self._is_needed(found[os], os, kept.get(os))]:
            raise _as_one(fatal)
        if failures and all(entry.unavailable for entry in entries.values()):
            raise next(iter(failures.values()))
        for os, entry in entries.items():
            if entry is not kept.get(os):
                notes = self._notes(found[os], entry, self.targets[os])
                if entry.unavailable == left_out.NOT_LOCKED_YET:
                    notes = [f"Left out until it can be locked. {causes[os]}"]
                for note in notes:
                    self.say(f"Note on {found[os].spec.name} for {TITLES[os]}: {note}")
        return entries

    def _is_needed(self, stack: Stack, os: OS, old: LockedStack | None) -> bool:
        """A build from the framework's own index is not given up only because that index cannot be reached today."""
        return os in self.file.demanded_on(stack.spec) or bool(old and left_out.uses_own_index(old))

    def _lock(self, stack: Stack, target: Target, old: LockedStack | None, upgrade: Upgrade) -> LockedStack:
        days: list[date] = []
        if old and not stack.cuda and left_out.uses_own_index(old) and stack.framework.own_index(stack, target.os):
            pytorch_index(stack.variant)  # Raises, where PyPI's build would silently take the place of the CPU build.
        locker = self._entry_locker(stack, target, old, upgrade, days)
        if self.trial:  # Trials are variations of one stack.
            locker.learned = self._learned.setdefault(target.os, {})
        with self._reader.workshop:
            entry = completion.with_hashes_honoured(locker.lock(stack), stack, self.store, target.os)
        entry = entry if self.trial else completion.with_sizes(entry, self.store)
        where = f"Note on {stack.spec.name} for {TITLES[target.os]}"
        if upgrade.everything and days and days[-1] < date.today():
            self.say(
                f"{where}: Its packages stay as they were on {days[-1]}, which is its 'as_of'. "
                "For newer ones, set a later day, remove the key, or use --upgrade-package NAME."
            )
        if old and (
            same := [name for name in upgrade.packages if entry.packages.get(name, 0) == old.packages.get(name)]
        ):
            self.say(f"{where}: No newer {listed(same, 'or')} is offered that fits its pins and its other packages.")
        return entry

    def with_builds(self, stack: Stack, os: OS, entry: LockedStack) -> LockedStack:
        """For an entry that names source archives and no tools. What its wheels are named after stays as it is."""
        stack = next((each for each in stack.all_variants if each.variant == entry.variant), stack)
        stack = replace(stack, spec=stack.spec.with_version(Version(entry.versions[entry.framework])))
        found = self._entry_locker(stack, self.targets[os], entry, Upgrade(), []).with_builds(entry, stack)
        builds = (replace(each, against={**each.against, STACK: identity(entry.wheels)}) for each in found.sources)
        return replace(found, sources=tuple(builds))

    def _entry_locker(
        self, stack: Stack, target: Target, old: LockedStack | None, upgrade: Upgrade, days: list[date]
    ) -> EntryLocker:
        cache = self._uv_cache(*(own_index(url).url for url in stack.spec.indexes.values()))
        return EntryLocker(
            target, self.store, self.solver, cache, old, upgrade, days.append, self._reader, not self.trial
        )

    def _located(self, error: NotOfferedError, stack: Stack, os: OS) -> NotOfferedError:
        spec, fix = stack.spec, error.fix
        if "requirements" in spec.lines and isinstance(error, pypi.PackagesError):
            fix += (
                " A requirements file from another machine may need 'gpulab import', which loosens what does not fit."
            )
        where = f"{self.file.path.name}:{spec.lines.get('packages', spec.lines.get(spec.framework))}"
        return NotOfferedError(f"{where}: {spec.name} on {TITLES[os]}: {error.cause}", fix)

    def _notes(self, stack: Stack, entry: LockedStack, target: Target) -> list[str]:
        if entry.unavailable:
            return [f"Left out. {entry.unavailable}"]
        notes = [note for each in entry.all_variants for note in each.notes]
        lab = replace(target, gpus=cards.of_lab(self.file, target.catalog), whole_lab=True)
        if as_locked := locked.as_locked(stack.spec, entry, lab):
            # Only what `gpulab check` could not know, such as the CUDA that another package brought.
            known = {each.message for each in judge(stack.spec, lab)[1]}
            found = locked.findings(as_locked, entry, lab)
            notes += [f"{each.message} {each.fix}".strip() for each in found if each.message not in known]
        return list(dict.fromkeys(notes))


def _reason(error: GpulabError) -> str:
    """Why an entry is left out, as the lock may say it: with no server, and with no word on who answered today."""
    reason = sources.without_servers(error.cause.splitlines()[0])
    return left_out.NOT_LOCKED_YET if left_out.waits_for_index(reason) else reason


def _releases_in_own_index(stack: Stack) -> set[str | None]:
    return {each.version for each in pytorch_index(stack.variant).files(stack.package)}


def _as_one(failures: list[NotOfferedError]) -> NotOfferedError:
    return NotOfferedError("\n".join([*map(str, failures[:-1]), failures[-1].cause]), failures[-1].fix)

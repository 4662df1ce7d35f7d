"""A versions file together with its lock and its download cache."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.files import write_atomically
from gpulab.base.systems import OS, SYSTEMS
from gpulab.catalog import Catalog, default_catalog
from gpulab.fetch.file import File, Files
from gpulab.frameworks.model import Target
from gpulab.lock import model, own_version, staleness
from gpulab.lock.left_out import Place
from gpulab.lock.model import Lock, LockedStack
from gpulab.resolve import cards
from gpulab.resolve.check import Report, check
from gpulab.versions_file import reader
from gpulab.versions_file.model import VersionsFile

if TYPE_CHECKING:
    from gpulab.build.workshop import Builder
    from gpulab.fetch.store import Store


RESULTS = Path(".gpulab", "results")


def results_folder(versions_file: Path) -> Path:
    return (versions_file.parent / RESULTS).absolute()


class Lab:
    def __init__(
        self,
        path: Path,
        say: Callable[[str], None] = print,
        catalog: Catalog | None = None,
        *,
        file: VersionsFile | None = None,
    ) -> None:
        """With `file`, nothing is read from the path."""
        self.catalog = catalog or default_catalog()
        own_version.require(path.parent)
        try:
            self.file = file or reader.load(path)
            cards.of_lab(self.file, self.catalog)
        except InputError as error:
            where = f"{path}:{error.line}: " if error.line else ""
            raise InputError(f"{where}{error.cause}", error.fix, error.line) from None
        self.say = say
        self.builder: Builder | None = None  # Where packages' own code runs. None is the controller.
        self.targets: dict[OS, Target] = {os: Target(self.catalog, os, self.file.files) for os in SYSTEMS}
        self.cache = Path(os.environ.get("GPULAB_CACHE_DIR") or path.parent / ".gpulab" / "downloads").absolute()

    @cached_property
    def report(self) -> Report:
        """The file's judgement, which has no errors."""
        report = check(self.file, self.catalog)
        if not report.ok:
            errors = (each.describe(self.file.path.name) for each in report.problems if each.severity == "error")
            raise GpulabError("\n".join(errors))
        return report

    def store(self, folder: Path | None = None, mirror: str = "") -> "Store":
        # The network libraries take a third of a second to import, which a host with nothing to do would pay.
        from gpulab.fetch.store import Store

        indexes = [pair for spec in self.file.stacks.values() for pair in spec.indexes.items()]
        return Store(folder or self.cache, self.catalog, self.file.own_files, self.say, mirror, indexes)

    def read_lock(self) -> Lock:
        return model.load(self.file.lock_path)

    def stale_stacks(self, lock: Lock) -> list[str]:
        return staleness.differences(lock, self.report, self.targets)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Keeps two writers of the lock apart. The folder is what is locked, so no file is left behind."""
        folder = os.open(self.file.lock_path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def _solve(
        self,
        old: Lock,
        cache: Path,
        upgrade: Collection[str] = (),
        tools: bool = False,
        packages: Collection[str] = (),
        again: Collection[Place] = (),
    ) -> Lock:
        from gpulab.lock.update import Locker

        locker = Locker(self.file, self.targets, self.store(cache), cache / "solvers", self.say, builder=self.builder)
        try:
            return locker.update(old, self.report, upgrade, tools, packages, again)
        except OSError as error:
            raise GpulabError(f"Locking failed: {error}.", "Set GPULAB_CACHE_DIR to a folder with room.") from None

    def update_lock(
        self,
        upgrade: Collection[str] = (),
        upgrade_tools: bool = False,
        packages: Collection[str] = (),
        again: Collection[Place] = (),
    ) -> tuple[Lock, bool]:
        """The current lock, and whether it had to be written."""
        with self._exclusive():
            old = self.read_lock()
            exists = self.file.lock_path.exists()
            if exists and not (upgrade or upgrade_tools or packages or again or self.stale_stacks(old)):
                return old, False
            new = self._solve(old, self.cache, upgrade, upgrade_tools, packages, again)
            changed = not exists or new != old
            if changed:
                write_atomically(self.file.lock_path, model.dumps(new))
            return new, changed

    def preview_lock(
        self,
        upgrade: Collection[str] = (),
        upgrade_tools: bool = False,
        packages: Collection[str] = (),
        again: Collection[Place] = (),
    ) -> Lock:
        """What `update_lock` would give, with nothing written."""
        with tempfile.TemporaryDirectory() as folder:
            return self._solve(self.read_lock(), Path(folder), upgrade, upgrade_tools, packages, again)

    def record_hashes(self, learned: Collection[File]) -> None:
        """Write into the lock the hashes that first downloads gave."""
        by_place = {file.place: file for file in learned}

        def hashed(files: Files) -> Files:
            return tuple(file if file.sha256 else by_place.get(file.place, file) for file in files)

        def completed(entry: LockedStack) -> LockedStack:
            return replace(entry, toolkit=hashed(entry.toolkit), cudnn=hashed(entry.cudnn), wheels=hashed(entry.wheels))

        self.amend_lock(lambda name, system, entry: completed(entry))

    def amend_lock(self, amended: Callable[[str, OS, LockedStack], LockedStack]) -> Lock:
        """`amended` gets each variant of each stack."""
        with self._exclusive():
            lock = self.read_lock()
            before = model.dumps(lock)
            for name, found in lock.stacks.items():
                for system, entry in found.items():
                    first, *others = (amended(name, system, each) for each in entry.all_variants)
                    found[system] = replace(first, variants=tuple(others))
            if (text := model.dumps(lock)) != before:
                write_atomically(self.file.lock_path, text)
            return lock

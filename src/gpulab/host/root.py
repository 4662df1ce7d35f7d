"""A host's gpulab_root: its records, and the lock that lets one step at a time change it."""

from __future__ import annotations

import json
import os
import re
import stat
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterator

from gpulab.host import files
from gpulab.host.errors import StepError, unless_full
from gpulab.host.system import System

FORMAT = 1
LOCK_SECONDS = 1800
_SCRATCH = re.compile(r"[0-9a-f]{8}")


class Root:
    def __init__(self, path: str, run: str, system: System) -> None:
        self.path, self.run, self.system = Path(path), run, system
        self.records = self.path / "records"
        self.lock: IO[bytes] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets it without the open lock."""
        return Root, (str(self.path), self.run, self.system)

    def build(self, name: str) -> Path:
        return self.path / "builds" / name

    def read(self, name: str) -> dict[str, Any]:
        """Empty if the record is missing or unreadable. Whatever deletes asks `records.unreadable` first."""
        return read_json(self.records / f"{name}.json")

    def read_all(self, kind: str) -> dict[str, dict[str, Any]]:
        found = {path.stem: read_json(path) for path in sorted(self.records.glob(f"{kind}/*.json"))}
        return {name: record for name, record in found.items() if record}

    def write(self, name: str, record: dict[str, Any]) -> None:
        files.write_file(self.records / f"{name}.json", json.dumps({"format": FORMAT, **record}, indent=1))

    def forget(self, name: str) -> None:
        files.remove(self.records / f"{name}.json")

    @property
    def serial(self) -> str:
        return str(self.read("serial").get("value", ""))

    def advance_serial(self) -> None:
        with unless_full():
            self.write("serial", {"value": uuid.uuid4().hex})

    @property
    def spare_claim(self) -> Path:
        """The claim on a full disk: an empty file, which takes no space."""
        return self.records / f"claim-{self.run}"

    @property
    def is_claimed(self) -> bool:
        return self.read("claim").get("run") == self.run or self.spare_claim.exists()

    def drop_claims(self) -> None:
        for path in (self.records / "claim.json", *self.records.glob("claim-*")):
            files.remove(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One step at a time."""
        deadline = time.monotonic() + LOCK_SECONDS
        while not (lock := self.system.try_lock(self.records / "lock")):
            if time.monotonic() > deadline:
                raise StepError("A step of another run is still at work on this host. Run again later.")
            time.sleep(0.2)
        with lock:
            self.lock = lock
            try:
                yield
            finally:
                self.lock = None

    @contextmanager
    def step(self) -> Iterator[None]:
        """A change to the host, which only the run that holds the claim may make."""
        with self.locked():
            if not self.is_claimed:
                raise StepError("Another run has taken this host over, so this one stops here. Run again when it ends.")
            self.advance_serial()
            self.clear_scratch()  # What a step that was killed left behind.
            try:
                yield
            finally:
                self.advance_serial()

    def _scratch_path(self) -> Path:
        files.make_folder(self.path / "tmp")
        return self.path / "tmp" / uuid.uuid4().hex[:8]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the root's disk, since /tmp is often small and home folders may be on NFS."""
        folder = self._scratch_path()
        folder.mkdir()
        try:
            yield folder
        finally:
            with suppress(OSError):  # A later step tries again.
                self.remove(folder)

    def clear_scratch(self) -> None:
        for path in files.entries(self.path / "tmp"):
            if _SCRATCH.fullmatch(path.name):
                with suppress(OSError):  # A job may still have it loaded.
                    self.remove(path) if path.is_dir() else path.unlink()

    def unlink(self, path: str) -> int:
        """Returns the bytes that this frees: a file with several names counts when its last one goes."""
        status = os.lstat(path)
        try:
            os.unlink(path)
        except PermissionError:
            if not self.system.windows:
                raise
            # Windows deletes no name of a library that is loaded, also through another build. It does move one.
            os.chmod(path, stat.S_IWRITE | status.st_mode)
            files.patiently(os.replace, path, self._scratch_path())
        return status.st_size * (status.st_nlink == 1)

    def remove(self, folder: Path) -> int:
        """With all that is in it. Returns the bytes that this frees."""
        if not os.path.lexists(folder):
            return 0
        if folder.is_symlink() or not folder.is_dir():
            return self.unlink(str(folder))
        freed = 0
        for name in files.walk(folder):
            if name.endswith("/"):
                files.patiently(os.rmdir, files.inside(folder, name[:-1]))
            else:
                freed += self.unlink(files.inside(folder, name))
        files.patiently(os.rmdir, folder)
        return freed


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}

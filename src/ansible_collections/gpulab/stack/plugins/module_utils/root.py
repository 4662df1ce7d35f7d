"""A host's gpulab_root: its records, and the claim that keeps two runs apart."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

FORMAT = 1
FOLDERS = ("bin", "builds", "cache", "cuda", "envs", "personal", "records", "share", "tmp")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
LOCK_SECONDS = 1800
CLEANERS = 4
NOBODY = (65534, 65534)


class StepError(Exception):
    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def write_file(path: Path, text: str) -> None:
    """Atomically, and never through a link. A script is made executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.gpulab")
    with draft.open("wb") as stream:
        stream.write(text.encode())
        stream.flush()
        os.fsync(stream.fileno())
    draft.chmod(0o755 if text.startswith("#!") else 0o644)
    draft.replace(path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def output_of(*command: str, seconds: int = 60) -> tuple[int | None, str]:
    """The exit status (None if there is no such program) and all that it printed, untranslated."""
    environment = {**os.environ, "LC_ALL": "C", "PATH": f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}".lstrip(":")}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            timeout=seconds,
        )
    except OSError:
        return None, ""
    except subprocess.TimeoutExpired:
        return -1, f"no answer in {seconds} seconds"
    return done.returncode, done.stdout.decode(errors="replace")


def tail(text: str, lines: int = 15) -> str:
    return "\n".join(text.strip().splitlines()[-lines:])


class Root:
    def __init__(self, path: str, run: str) -> None:
        self.path = Path(path)
        self.run = run
        self.records = self.path / "records"
        self._lock: int | None = None
        self._cleaners: ThreadPoolExecutor | None = None

    def build(self, name: str) -> Path:
        return self.path / "builds" / name

    def program(self, name: str) -> str:
        return str(self.path / "cache" / "programs" / name)

    def read(self, name: str) -> dict[str, Any]:
        """A record that is missing or cut short counts as not made."""
        try:
            return dict(json.loads((self.records / f"{name}.json").read_text()))
        except (OSError, ValueError):
            return {}

    def read_all(self, kind: str) -> dict[str, dict[str, Any]]:
        found = {path.stem: self.read(f"{kind}/{path.stem}") for path in sorted(self.records.glob(f"{kind}/*.json"))}
        return {name: record for name, record in found.items() if record}

    def write(self, name: str, record: dict[str, Any]) -> None:
        write_file(self.records / f"{name}.json", json.dumps({"format": FORMAT, **record}, indent=1))

    def forget(self, name: str) -> None:
        remove(self.records / f"{name}.json")

    @property
    def serial(self) -> str:
        return str(self.read("serial").get("value", ""))

    def advance_serial(self) -> None:
        self.write("serial", {"value": uuid.uuid4().hex})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One step at a time. The kernel frees the lock when a step dies."""
        with (self.records / "lock").open("a") as stream:
            os.fchmod(stream.fileno(), 0o600)  # Whoever can open the file can hold the lock.
            deadline = time.monotonic() + LOCK_SECONDS
            while True:
                try:
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise StepError(
                            "A step of another run is still at work on this host. Run again later."
                        ) from None
                    time.sleep(0.2)
            self._lock = stream.fileno()
            try:
                yield
            finally:
                self._lock = None

    @contextmanager
    def step(self) -> Iterator[None]:
        """A change to the host, which only the run that holds the claim may make."""
        with self.locked():
            if self.read("claim").get("run") != self.run:
                raise StepError("Another run has taken this host over, so this one stops here. Run again when it ends.")
            self.advance_serial()
            remove(self.path / "tmp")  # What a step that was killed left behind.
            try:
                with ThreadPoolExecutor(CLEANERS) as self._cleaners:
                    yield
            finally:
                self._cleaners = None
                if self.records.exists():
                    self.advance_serial()

    def discard(self, path: Path) -> None:
        """Deleting waits for the disk, so within a step it goes on beside the work. A run's end takes the rest."""
        if self._cleaners:
            self._cleaners.submit(remove, path)
        else:
            with suppress(OSError):
                remove(path)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the root's disk, since /tmp is often small and home folders may be on NFS."""
        folder = self.path / "tmp" / uuid.uuid4().hex[:8]
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            self.discard(folder)

    def execute(
        self, what: str, command: list[str], scratch: Path, user: tuple[int, int] | None = None, **more: str
    ) -> str:
        """Run a program with no settings of the connecting user's. It holds the lock even if this module is killed."""
        environment = {"PATH": SYSTEM_PATH, "HOME": str(scratch), "TMPDIR": str(scratch), "LANG": "C.UTF-8", **more}
        done = subprocess.run(
            command,
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[] if self._lock is None else [self._lock],
            preexec_fn=(lambda: _become(*user)) if user else None,
        )
        output = done.stdout.decode(errors="replace")
        if done.returncode:
            raise StepError(f"{what} failed with exit status {done.returncode}:\n{tail(output)}")
        return output


def _become(uid: int, gid: int) -> None:
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)

"""A host's gpulab_root: its records, and the claim that keeps two runs apart."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import re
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
DOWNLOAD_FOLDERS = ("conda-forge", "files", "index", "nvidia", "programs", "pypi", "pytorch")  # Inside cache/.
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
LOCK_SECONDS = 1800
CLEANERS = 4
NOBODY = (65534, 65534)
NOTES = "pkgs/gpulab"  # Inside a build: what later builds can take from it.
_RESERVE_BYTES = 1 << 20
_SCRATCH = re.compile(r"[0-9a-f]{8}")


class StepError(Exception):
    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def unless_full() -> Iterator[None]:
    """For bookkeeping that must not keep anyone from freeing a full disk."""
    try:
        yield
    except OSError as error:
        if not is_full(error):
            raise


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.gpulab")


def put_in_place(draft: Path, path: Path) -> None:
    """Atomically, and on the disk before anything that follows."""
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def drop_acls(folder: Path) -> None:
    """A default ACL takes the umask's place for all that is made below it."""
    for kind in ("default", "access"):
        with suppress(OSError):  # It has none.
            os.removexattr(folder, f"system.posix_acl_{kind}")


def make_folder(folder: Path) -> None:
    """With its parents, each as mode 755 whatever the folder above hands down."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o755, exist_ok=True)
        drop_acls(folder)
        folder.chmod(0o755)


def write_file(path: Path, text: str) -> None:
    """Atomically, and never through a link. A script is made executable."""
    make_folder(path.parent)
    draft = draft_of(path)
    with draft.open("wb") as stream:
        stream.write(text.encode())
        stream.flush()
        os.fchmod(stream.fileno(), 0o755 if text.startswith("#!") else 0o644)
        os.fsync(stream.fileno())
    put_in_place(draft, path)


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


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
        """Empty if the record is missing or unreadable. Whatever deletes asks `records.unreadable` first."""
        try:
            return dict(json.loads((self.records / f"{name}.json").read_text()))
        except (OSError, ValueError, TypeError, RecursionError):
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
            remove(path)

    def set_reserve_aside(self) -> None:
        """A run deletes this file when it starts, so that it has room for its records on a disk that has filled up."""
        with unless_full():
            (self.records / "reserve").write_bytes(os.urandom(_RESERVE_BYTES))

    def downloads(self) -> list[Path]:
        return [path for path in entries(self.path / "cache") if path.name in DOWNLOAD_FOLDERS]

    def clear_scratch(self) -> None:
        for path in entries(self.path / "tmp"):
            if _SCRATCH.fullmatch(path.name):
                remove(path)

    def remove_if_empty(self, *folders: Path) -> None:
        """A folder that was there before gpulab stays."""
        found = self.read("parents").get("found", [])
        for folder in folders:
            if str(folder) not in found:
                with suppress(OSError):
                    folder.rmdir()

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
            if not self.is_claimed:
                raise StepError("Another run has taken this host over, so this one stops here. Run again when it ends.")
            self.advance_serial()
            self.clear_scratch()  # What a step that was killed left behind.
            try:
                with ThreadPoolExecutor(CLEANERS) as self._cleaners:
                    yield
            finally:
                self._cleaners = None
                if (self.records / "lock").exists():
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

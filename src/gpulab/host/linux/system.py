"""The host program's layer for Linux."""

from __future__ import annotations

import ctypes
import fcntl
import json
import os
import pwd
import signal
import stat
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterable, Iterator

from gpulab.host import files, ownership
from gpulab.host.errors import StepError
from gpulab.host.linux import places, processes, published
from gpulab.host.linux.commands import NOBODY, SYSTEM_PATH, becoming
from gpulab.host.root import Root
from gpulab.host.steps import Params, Texts
from gpulab.host.system import System

_BITS = 0o557  # Who may read and run, and whether everyone may write.
_BITS_IF_UNRECORDED = 0o446  # Where a manifest has no modes, it is not known which files are programs.
_LIBRARIES = {"zstd": ("libzstd1", "libzstd.so.1"), "crypto": ("openssl", "libcrypto.so.3", "libcrypto.so.1.1")}
_PR_SET_PDEATHSIG = 1


def _list(folder: str, bits: int, found: Texts, prefix: str = "", parent: int | None = None) -> None:
    """It goes by open folders, which spares the kernel the whole path of each of some 50,000 files.

    A mode is listed only where it is not the usual one. Of a file's, `bits` count.
    """
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
    try:
        mode = os.fstat(opened).st_mode & _BITS
        if mode != 0o555:
            found[prefix or "./"] = f"folder 0 {mode:o}"
        for entry in list(os.scandir(opened)):
            name = prefix + entry.name
            if entry.is_file(follow_symlinks=False) or not (entry.is_symlink() or entry.is_dir()):
                status = entry.stat()
                mode = status[stat.ST_MODE] & bits
                text = f"{status[stat.ST_SIZE]} {status[stat.ST_MTIME]}"
                found[name] = text if mode == 0o444 else f"{text} {mode:o}"
            elif entry.is_symlink():
                found[name] = os.readlink(entry.name, dir_fd=opened)
            # Python writes bytecode, and conda its caches, whenever the user who runs them can.
            elif entry.name != "__pycache__" and name not in ("pkgs", "envs"):
                _list(entry.name, bits, found, f"{name}/", opened)
    finally:
        os.close(opened)


def _end_with_parent() -> None:
    """A worker has the root's lock open, and would otherwise wait for work for ever."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _is_open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents, *folder.resolve().parents))


class Linux(System):
    windows = False
    folders = ("bin", "builds", "cache", "cuda", "envs", "personal", "records", "share", "store", "tmp")
    published_fields = {"links"}  # noqa: RUF012
    unsearched = "|".join(places.SKIPPED)

    def try_lock(self, path: Path) -> IO[bytes] | None:
        stream = path.open("ab")
        os.fchmod(stream.fileno(), 0o600)  # Whoever can open the file can hold the lock.
        with suppress(BlockingIOError):
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return stream
        stream.close()
        return None

    def flush(self, folder: Path, names: Iterable[str]) -> None:
        """One call for the folder's whole file system is far quicker than one for each file."""
        opened = os.open(folder, os.O_RDONLY)
        try:
            if ctypes.CDLL(None, use_errno=True).syncfs(opened):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
        finally:
            os.close(opened)

    def protect(self, folder: Path, open_for_notes: bool = False) -> None:
        if open_for_notes:
            folder.chmod(0o1777)

    def untrusted_owner(self, folder: Path) -> str:
        return self.owner(folder.resolve()) if folder.stat().st_uid else ""

    def listing(self, folder: Path, with_modes: bool) -> Texts:
        found: Texts = {}
        _list(str(folder), _BITS if with_modes else _BITS_IF_UNRECORDED, found)
        return found

    def dump(self, table: Texts, kind: str) -> str:
        return json.dumps(table)

    def load(self, text: str, kind: str) -> Texts:
        return dict(json.loads(text))

    def library(self, name: str) -> ctypes.CDLL:
        package, *names = _LIBRARIES[name]
        for each in names:
            with suppress(OSError):
                return ctypes.CDLL(each)
        raise StepError(f"The host lacks {names[0]}. Run there: sudo apt install {package}")

    def workers(self, count: int) -> Executor:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        return ProcessPoolExecutor(count, get_context("fork"), _end_with_parent)

    def process_options(self, scratch: Path, prefix: Path | None, lock: IO[bytes] | None) -> dict[str, Any]:
        """The program holds the lock even if this one is killed."""
        path = f"{prefix}/bin:{SYSTEM_PATH}" if prefix else SYSTEM_PATH
        variables = {"PATH": path, "HOME": str(scratch), "TMPDIR": str(scratch), "LANG": "C.UTF-8"}
        return {"env": variables, "pass_fds": [lock.fileno()] if lock else []}

    @contextmanager
    def as_a_user(self, root: Root, build: Path, unprivileged: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Without `unprivileged`, root becomes nobody only if nobody can read the build."""
        import tempfile

        with tempfile.TemporaryDirectory(prefix="gpulab-probe-") as name:
            options, uid = self.process_options(Path(name), None, None), os.getuid()
            if os.geteuid() == 0 and (unprivileged or _is_open_to_all(build)):
                os.chown(name, *NOBODY)
                options["preexec_fn"], uid = becoming(NOBODY), NOBODY[0]
            # The search paths stay as they are, so that the probe meets whatever foreign CUDA the users would.
            options["env"].update({key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ})
            with suppress(KeyError):  # Some packages read these as they are imported.
                options["env"].update(dict.fromkeys(("USER", "LOGNAME"), pwd.getpwuid(uid).pw_name))
            yield Path(name), options

    def facts(self, root: Root) -> Params:
        from gpulab.host.linux import facts

        return facts.look(root)

    def settle(self, root: Root) -> None:
        """The program runs in the system's Python, which Ansible needs anyway."""

    def leave(self, root: Root) -> None:
        """There is nothing to take away."""

    def names(self, root: Root) -> dict[Path, str]:
        paths = [*files.entries(root.path / "envs"), *files.entries(root.path / "cuda"), root.path / "conda"]
        links = (path for path in paths if path.is_symlink() and not path.match(f".{ownership.DRAFT}"))
        return {path: found[-1] for path in links if (found := ownership.BUILD.findall(os.path.realpath(path)))}

    def is_intact(self, record: Params) -> bool:
        return published.is_intact(record)

    def publish(self, root: Root, step: Params) -> None:
        published.publish(root, step["name"], step["record"], step["links"], step["files"], step["lines"])

    def take_away(self, root: Root, name: str) -> None:
        published.take_away(root, name, [])

    def builds_in_use(self, root: Root) -> dict[str, str]:
        return processes.builds_in_use(root.path / "builds")

    def shell(self, note: Path, pid: int) -> str:
        is_running = Path("/proc", str(pid)).stat().st_uid == note.lstat().st_uid
        return f"a shell in which it is activated (pid {pid}, {self.owner(note)})" if is_running else ""

    def owner(self, path: Path) -> str:
        return processes.user_name(path.lstat().st_uid)

    def is_deleted(self, prefix: str, note: Path) -> bool | None:
        return places.is_deleted(Path(prefix), note.lstat().st_uid)

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def places(self, near: Iterable[str]) -> list[str]:
        return [*near, *map(os.path.realpath, places.of_users())]

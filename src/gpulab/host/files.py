"""Reading, writing and deleting files, the same way on both systems."""

from __future__ import annotations

import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, Callable, Iterator

MOST_NAMES = 5000
_ON_WINDOWS = os.name == "nt"
_LONG = "\\\\?\\"
_BLOCK = 1 << 18


def long(path: str | Path) -> str:
    """TensorFlow's headers have paths of more than the 260 characters that Windows otherwise takes."""
    text = str(path)
    return _LONG + text if _ON_WINDOWS and not text.startswith(_LONG) else text


def inside(folder: str | Path, name: str) -> str:
    """`name` is a path as manifests have it, with forward slashes."""
    return f"{long(folder)}{os.sep}{name.replace('/', os.sep)}"


def patiently(change: Callable[..., None], *paths: str | Path) -> None:
    """On Windows, a virus scanner or the search indexer holds a new file for a moment."""
    for attempt in range(9 * _ON_WINDOWS):
        with suppress(PermissionError):
            return change(*paths)
        time.sleep(0.025 * 2**attempt)
    return change(*paths)


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.gpulab")


def put_in_place(draft: Path, path: Path) -> None:
    """Atomically, and on the disk before anything that follows. NTFS keeps that order by itself."""
    patiently(os.replace, draft, path)
    if not _ON_WINDOWS:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def drop_acls(folder: Path) -> None:
    """On Linux, a default ACL takes the umask's place for all that is made below it."""
    for kind in () if _ON_WINDOWS else ("default", "access"):
        with suppress(OSError):  # It has none.
            os.removexattr(folder, f"system.posix_acl_{kind}")


def make_folder(folder: Path) -> None:
    """With its parents, each as mode 755 whatever the folder above hands down."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        drop_acls(folder)
        folder.chmod(0o755)


def write_file(path: Path, text: str) -> None:
    """Atomically, and never through a link. A script is made executable."""
    make_folder(path.parent)
    draft = draft_of(path)
    with draft.open("wb") as stream:
        draft.chmod(0o755 if text.startswith("#!") else 0o644)
        stream.write(text.encode())
        stream.flush()
        os.fsync(stream.fileno())
    put_in_place(draft, path)


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Not a link to one, nor a junction."""
    if _ON_WINDOWS:
        status: Any = entry.stat(follow_symlinks=False)
        return entry.is_dir() and not status.st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT
    return entry.is_dir(follow_symlinks=False)


def walk(folder: str | Path, prefix: str = "") -> Iterator[str]:
    """The name of all that is inside. A folder's name ends in a slash, and comes after what it holds."""
    with os.scandir(long(folder)) as found:
        children = list(found)
    for entry in children:
        if is_folder(entry):
            yield from walk(entry.path, f"{prefix}{entry.name}/")
            yield f"{prefix}{entry.name}/"
        else:
            yield prefix + entry.name


def remove(path: Path) -> None:
    """A single file or link."""
    with suppress(FileNotFoundError, NotADirectoryError):
        patiently(os.unlink, path)


def digest(source: IO[bytes], copy: IO[bytes] | None = None, start: Any = None) -> str:
    """The SHA-256 of the rest of a stream, which goes to `copy` on the way."""
    found = start or hashlib.sha256()
    for block in iter(lambda: source.read(_BLOCK), b""):
        found.update(block)
        if copy:
            copy.write(block)
    return found.hexdigest()


def sha256(path: str | Path) -> str:
    """Empty if the file cannot be read."""
    try:
        with open(path, "rb", 0) as stream:
            return digest(stream)
    except OSError:
        return ""


def names(folder: str) -> list[str]:
    """A data set's folder may hold millions of files."""
    with suppress(OSError, ValueError), os.scandir(folder) as found:
        return sorted(entry.name for entry in islice(found, MOST_NAMES))
    return []


def matches(path: str, pattern: str) -> list[Any]:
    """Only what the pattern finds leaves the host, since a user's link may lead to any file. A pipe is not read."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):
            opened = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
            with open(opened, encoding="utf-8", errors="replace") as stream:
                return re.findall(pattern, stream.read(256 * 1024), re.MULTILINE)
    return []

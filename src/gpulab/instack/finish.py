"""Finishes a new environment: it shares the files that the host's other environments have too, and compiles the rest.

Usage: python -I -B finish.py ROOT BUILD, with the new environment's own Python.
"""

import compileall
import gc
import glob
import hashlib
import importlib.util
import json
import os
import re
import stat
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import lru_cache

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

DRAFT = ".gpulab"
NOTES = os.path.join("pkgs", "gpulab")  # In a build: what later builds can take from it.
MOST_WORKERS = 8  # Others may be training on this machine.
# Windows may refuse to delete any name of a loaded file, so a job on one build would keep another from being pruned.
UNSHARED = (".dll", ".pyd", ".exe") if os.name == "nt" else ()
SMALLEST = 32768 if os.name == "nt" else 0  # Opening a file is slow there, and small ones save little.


def worker_count() -> int:
    return min(os.cpu_count() or 1, MOST_WORKERS)


def site_packages(prefix: str, python: str = "%d.%d" % sys.version_info[:2]) -> str:
    return os.path.join(prefix, "Lib" if os.name == "nt" else "lib/python" + python, "site-packages")


def sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", 0) as stream:
        for block in iter(lambda: stream.read(1 << 18), b""):
            digest.update(block)
    return digest.hexdigest()


def read_note(prefix: str, name: str) -> "Dict[str, Any]":
    try:
        with open(os.path.join(prefix, NOTES, name)) as stream:
            return dict(json.load(stream))
    except (OSError, ValueError, TypeError):
        return {}


@lru_cache()
def _recorded_bytecode(prefix: str) -> "Dict[str, str]":
    """The hashes that a build's bytecode had when it was compiled, by path."""
    notes = [read_note(prefix, "bytecode-%d.json" % number) for number in range(MOST_WORKERS)]
    return {prefix + name: digest for note in notes for name, digest in note.items()}


def other_environments(root: str, build: str) -> "List[Tuple[str, float]]":
    """The complete ones, newest first, each with the time when it was completed."""
    manifests = glob.glob(os.path.join(glob.escape(root), "records", "builds", "env-*.manifest"))
    found = [(os.path.basename(path)[: -len(".manifest")], os.path.getmtime(path)) for path in manifests]
    found.sort(key=lambda each: -each[1])
    return [(os.path.join(root, "builds", name), sealed) for name, sealed in found if name != build]


def status(path: str) -> "Optional[os.stat_result]":
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def identical(path: str, other: str) -> bool:
    """Byte for byte, so that damage in another build never comes along."""
    ours, theirs = status(path), status(other)
    if not (ours and theirs) or any(
        getattr(ours, key) != getattr(theirs, key) for key in ("st_size", "st_mode", "st_uid")
    ):
        return False
    if ours.st_ino and os.path.samestat(ours, theirs):
        return True
    with open(path, "rb", 0) as first, open(other, "rb", 0) as second:
        for block in iter(lambda: first.read(1 << 18), b""):
            if block != second.read(1 << 18):
                return False
    return True


def link(source: str, path: str) -> None:
    draft = path + DRAFT
    os.link(source, draft)
    try:
        os.replace(draft, path)
    except OSError:
        os.remove(draft)
        raise


def share(path: str, other: str, sealed: float) -> bool:
    """Make one file of the two. Tells whether its bytecode came along."""
    if not os.path.samefile(path, other):
        link(other, path)
    if not path.endswith(".py"):
        return False
    ours, theirs = importlib.util.cache_from_source(path), importlib.util.cache_from_source(other)
    prefix = re.match(r".*[\\/]builds[\\/]env-[^\\/]+", other)
    recorded = prefix and _recorded_bytecode(prefix.group()).get(theirs)
    # Python ignores bytecode whose source has another time than it had.
    if not recorded or os.path.getmtime(other) > sealed or not status(theirs) or sha256(theirs) != recorded:
        return False
    os.makedirs(os.path.dirname(ours), exist_ok=True)
    link(theirs, ours)
    return True


def share_with_any(path: str, name: str, twins: "List[Tuple[str, float]]") -> bool:
    if not twins or name.lower().endswith(UNSHARED):
        return False
    found = status(path) if SMALLEST else None
    if found and found.st_size < SMALLEST and found.st_nlink == 1:
        return False
    for twin, sealed in twins:
        try:
            if identical(path, os.path.join(twin, name)):
                return share(path, os.path.join(twin, name), sealed)
        except OSError:  # The disk has no hard links, or the path is too long: the file stays a copy.
            continue
    return False


def finish_part(root: str, build: str, number: int, count: int) -> None:
    """Does one of `count` equal parts of the work."""
    prefix, others = os.path.join(root, "builds", build), other_environments(root, build)
    hashes = {}
    for folder, folders, names in os.walk(prefix):
        # conda appends to its history in place.
        folders[:] = [name for name in folders if name not in ("__pycache__", "conda-meta")]
        inside = folder[len(prefix) :]
        if not inside:
            folders[:] = [name for name in folders if name != "pkgs"]
        # A package's own tests are much of its code, and nothing imports them.
        compiles = "site-packages" in inside and "tests" not in inside.split(os.sep)
        twins = [(other + inside, sealed) for other, sealed in others if os.path.isdir(other + inside)]
        for name in names:
            if zlib.crc32(os.fsencode(inside + name)) % count != number or name.endswith(DRAFT):
                continue
            path = os.path.join(folder, name)
            # A package may hold files that do not compile, such as templates. They fail only if they are imported.
            shared = share_with_any(path, name, twins)
            if compiles and name.endswith(".py") and (shared or compileall.compile_file(path, quiet=2)):
                bytecode = importlib.util.cache_from_source(path)
                with suppress(OSError):
                    hashes[bytecode[len(prefix) :]] = sha256(bytecode)
    os.makedirs(os.path.join(prefix, NOTES), exist_ok=True)
    with open(os.path.join(prefix, NOTES, "bytecode-%d.json" % number), "w") as stream:
        stream.write(json.dumps(hashes))


def main(root: str, build: str) -> None:
    count = worker_count()
    command = [sys.executable, "-I", "-B", "-S", "-W", "ignore", __file__, root, build]
    workers = [subprocess.Popen(command + [str(number), str(count)]) for number in range(count)]
    statuses = [worker.wait() for worker in workers]
    if any(statuses):
        sys.exit("Its workers ended with %s." % statuses)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        main(sys.argv[1], sys.argv[2])
    else:
        gc.disable()
        finish_part(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))

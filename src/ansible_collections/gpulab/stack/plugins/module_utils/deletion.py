"""Deleting a build. What gpulab did not put there stays, and so does an environment's Python."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Collection, NamedTuple

from ansible_collections.gpulab.stack.plugins.module_utils import manifest
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, remove

# What comes into a build after its manifest, and is nobody's work.
_CACHES = re.compile(r"pkgs/.*|(.*/)?(__pycache__/[^/]+\.pyc|\.[^/]+\.gpulab)")
_PACKAGES = re.compile(r"(lib/python[0-9.]+/site-packages|pkgs)/.*")


class Deleted(NamedTuple):
    freed: int  # A file with a hard link elsewhere is counted when its last link goes.
    foreign: list[str]  # The outermost paths under which nothing is gpulab's.


def _own_files(root: Root, build: str) -> Collection[str]:
    try:
        return manifest.listed(root, build, "pruned")
    except (OSError, ValueError, TypeError, RecursionError):
        return manifest.recorded_hashes(root, build)


def _folders_above(name: str) -> list[str]:
    return [name[: slash.end()] for slash in re.finditer("/", name)]


def _clear(folder: Path, own: Collection[str] | None, keep_python: bool) -> Deleted:
    """With None, all of it is gpulab's."""
    freed, foreign = 0, []
    for parent, folders, files in os.walk(folder, topdown=False):
        inside = os.path.join(parent[len(str(folder)) + 1 :], "")
        for name in (inside + each for each in files + [one for one in folders if os.path.islink(f"{parent}/{one}")]):
            if not (own is None or name in own or manifest.HOOK.fullmatch(name) or _CACHES.fullmatch(name)):
                foreign.append(name)
            elif not keep_python or _PACKAGES.fullmatch(name):
                status = os.lstat(f"{folder}/{name}")
                freed += status.st_size * (status.st_nlink == 1)
                os.unlink(f"{folder}/{name}")
        with suppress(OSError):  # It is not empty.
            os.rmdir(parent)
    own_folders = {each for name in (own if own and foreign else ()) for each in _folders_above(name)}
    outermost = {next((each for each in _folders_above(name) if each not in own_folders), name) for name in foreign}
    return Deleted(freed, sorted(ascii(str(folder / name))[1:-1] for name in outermost))


def delete(root: Root, build: str, keep_python: bool) -> Deleted:
    """A virtual environment that nobody knows of may stand on any build that was ever complete."""
    pruned, hashes = (manifest.record_path(root, build, suffix) for suffix in ("pruned", "hashes"))
    with suppress(FileNotFoundError):
        manifest.record_path(root, build).replace(pruned)  # This takes no room on the disk.
    if hashes.exists():
        pruned.touch()
    manifest.forget_passes(root, build)
    root.forget(f"unfinished/{build}")
    own = _own_files(root, build) if pruned.exists() else None  # It has no list if it was never complete.
    deleted = _clear(root.build(build), own, keep_python and build.startswith("env-") and own is not None)
    if not root.build(build).exists():
        remove(hashes)
        remove(pruned)
    return deleted

"""Deleting a build. What gpulab did not put there stays, and so does an environment's Python."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Collection, NamedTuple

from gpulab.host import files
from gpulab.host.builds import manifest
from gpulab.host.errors import shown
from gpulab.host.root import Root

# What comes into a build after its manifest, and is nobody's work.
_CACHES = re.compile(r"pkgs/.*|(.*/)?(__pycache__/[^/]+\.pyc(\.[0-9]+)?|[^/]+\.gpulab)")
_PACKAGES = re.compile(r"([lL]ib(/python[0-9.]+)?/site-packages|pkgs)/.*")


class Deleted(NamedTuple):
    freed: int
    foreign: list[str]  # The outermost paths under which nothing is gpulab's.


def _own_files(root: Root, build: str) -> Collection[str]:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        if found := manifest.listed(root, build, "pruned"):
            return found
    return manifest.recorded_hashes(root, build)


def _folders_above(name: str) -> list[str]:
    return [name[: slash.end()] for slash in re.finditer("/", name)]


def _clear(root: Root, folder: Path, own: Collection[str], keep_python: bool) -> Deleted:
    freed, foreign = 0, []
    for name in [*files.walk(folder), "/"] if folder.is_dir() else []:
        if name.endswith("/"):
            with suppress(OSError):  # It is not empty.
                os.rmdir(files.inside(folder, name[:-1]))
        elif not (name in own or manifest.HOOK.fullmatch(name) or _CACHES.fullmatch(name)):
            foreign.append(name)
        elif not keep_python or _PACKAGES.fullmatch(name):
            freed += root.unlink(files.inside(folder, name))
    own_folders = {each for name in (own if foreign else ()) for each in _folders_above(name)}
    outermost = {next((each for each in _folders_above(name) if each not in own_folders), name) for name in foreign}
    return Deleted(freed, sorted(shown(folder / name) for name in outermost))


def delete(root: Root, build: str, keep_python: bool) -> Deleted:
    """A virtual environment that nobody knows of may stand on any build that was ever complete."""
    pruned, hashes = (manifest.record_path(root, build, suffix) for suffix in ("pruned", "hashes"))
    with suppress(FileNotFoundError):
        manifest.record_path(root, build).replace(pruned)  # This takes no room on the disk.
    if hashes.exists():
        pruned.touch()
    manifest.forget_passes(root, build)
    files.remove(manifest.record_path(root, build, "recipe"))
    root.forget(f"unfinished/{build}")
    if not pruned.exists():  # It was never complete, so all of it is gpulab's.
        return Deleted(root.remove(root.build(build)), [])
    deleted = _clear(root, root.build(build), _own_files(root, build), keep_python and build.startswith("env-"))
    if not root.build(build).exists():
        files.remove(hashes)
        files.remove(pruned)
    return deleted

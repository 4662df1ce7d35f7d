"""Which builds are needed: by a name, a job, a shell or a personal environment."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Iterable

from ansible_collections.gpulab.stack.plugins.module_utils import manifest, ownership, processes, records, venvs
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, entries

# Disks and home folders are mounted in these, so a folder that is missing from one may come back.
_MOUNT_PARENTS = ("/", "/home", "/mnt", "/media", "/media/*", "/run/media", "/run/media/*", "/net")


def _is_deleted(prefix: Path, owner: int) -> bool:
    """False if the environment is there, or may be on a disk that is not mounted or that root may not read."""
    for folder in (prefix, *prefix.parents):
        try:
            status = folder.stat()
        except FileNotFoundError:
            continue
        if folder in (prefix, prefix.parent):
            return folder != prefix
        if any(folder.match(pattern) for pattern in _MOUNT_PARENTS):
            return False
        return owner == status.st_uid != 0 or processes.is_home_of(owner, folder)
    return False


def _noted(note: Path) -> str:
    with open(os.open(note, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return os.fsdecode(file.read(4096) or b"")


def _environment(root: Root, note: Path) -> str:
    prefix, owner = _noted(note), note.lstat().st_uid
    with suppress(OSError):
        venv = venvs.read(root, prefix)
        if _is_deleted(Path(prefix), owner) or (venv and venv.build != note.stem):  # Or it was made anew.
            return ""
        if os.path.lexists(prefix):
            return f"the environment {prefix!a} of {processes.user_name(owner)}"
    return f"the environment {prefix!a} of {processes.user_name(owner)} (not found: if it is gone, delete {note})"


def _shell(note: Path, pid: str) -> str:
    owner = note.lstat().st_uid
    is_running = Path("/proc", pid).stat().st_uid == owner
    return f"a shell in which it is activated (pid {pid}, {processes.user_name(owner)})" if is_running else ""


def notes(root: Root) -> dict[Path, str]:
    """Each note in personal/, with the user that it stands for, or "". Anyone may write one, so it only spares."""
    found = {}
    for note in entries(root.path / "personal"):
        name = ownership.NOTE.fullmatch(note.name)
        if name and not note.is_dir():
            found[note] = ""
            with suppress(OSError, ValueError):
                found[note] = _shell(note, name["pid"]) if name["pid"] else _environment(root, note)
    return found


def users(root: Root) -> dict[str, str]:
    """For each build that is in use, one of its users."""
    found = {note.stem: user for note, user in notes(root).items() if user}
    return {**found, **processes.builds_in_use(root.path / "builds")}


def unregistered(root: Root, with_plain: bool) -> dict[str, str]:
    """The same, for the environments that a search finds. A plain one needs only the Python, which a prune leaves."""
    near, found = [], {}
    for note in notes(root):
        with suppress(OSError, ValueError):
            near.append(os.path.realpath(os.path.dirname(_noted(note)) or "/home"))
    for venv in venvs.search(root, near):
        with suppress(OSError):
            if venv.has_packages or with_plain:
                owner = processes.user_name(os.stat(venv.path).st_uid)
                found[venv.build] = f"the environment {venv.path!a} of {owner}"
    return found


def named(root: Root) -> set[str]:
    """The builds that a name leads to, or that a rollback would return it to."""
    found = set(ownership.links(root).values())
    for record in records.all_published(root).values():
        found.update(record["builds"], (record["previous"] or {}).get("builds", []))
    return found


def with_their_parts(root: Root, builds: Iterable[str]) -> set[str]:
    found, waiting = set(), list(builds)
    while waiting:
        build = waiting.pop()
        if build not in found and root.build(build).exists():
            found.add(build)
            waiting += manifest.uses(root, build)
            if not manifest.header(root, build) and build.startswith(("env-", "cuda-")):  # It may stand on any.
                waiting += [each for each in ownership.builds(root) if each.startswith(("cuda-", "toolkit-"))]
    return found

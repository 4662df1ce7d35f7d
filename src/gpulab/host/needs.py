"""Which builds are needed: by a name, a job, a shell or a personal environment."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Collection, Iterable, NamedTuple

from gpulab.host import ownership, records, venvs
from gpulab.host.builds import manifest
from gpulab.host.errors import shown
from gpulab.host.files import entries
from gpulab.host.root import Root

_PLAINLY = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def _noted(note: Path) -> str:
    with open(os.open(note, _PLAINLY), "rb") as file:
        return (file.read(4096) or b"").decode(errors="surrogateescape")


class Environment(NamedTuple):
    build: str
    path: str
    owner: str  # Empty if it is not known.
    remark: str = ""

    def __str__(self) -> str:
        return f"the environment '{shown(self.path)}'" + (self.owner and f" of {self.owner}") + self.remark


def _environment(root: Root, note: Path) -> Environment | None:
    prefix = _noted(note)
    is_deleted, found = root.system.is_deleted(prefix, note), Environment(note.stem, prefix, root.system.owner(note))
    if is_deleted is None:
        return found._replace(remark=f" (not found: if it is gone, delete {note})")
    venv = None if is_deleted else venvs.read(root, prefix)
    was_made_anew = venv and venv.build != note.stem
    return None if is_deleted or was_made_anew else found


def registered(root: Root, but_on: Collection[str]) -> list[Environment]:
    """Those that have left a note. No home folder is looked into for the notes of the builds in `but_on`."""
    found = []
    for note in entries(root.path / "personal"):
        name = ownership.NOTE.fullmatch(note.name)
        with suppress(OSError, ValueError):
            if name and not name["pid"] and note.stem not in but_on and (each := _environment(root, note)):
                found.append(each)
    return found


def notes(root: Root) -> dict[Path, str]:
    """Each note in personal/, with the user that it stands for, or "". Anyone may write one, so it only spares."""
    found = {}
    for note in entries(root.path / "personal"):
        name = ownership.NOTE.fullmatch(note.name)
        if name and not note.is_dir():
            found[note] = ""
            with suppress(OSError, ValueError):
                user = root.system.shell(note, int(name["pid"])) if name["pid"] else _environment(root, note)
                found[note] = str(user or "")
    return found


def users(root: Root) -> dict[str, str]:
    """For each build that is in use, one of its users."""
    found = {note.stem: user for note, user in notes(root).items() if user}
    return {**found, **root.system.builds_in_use(root)}


def unregistered(root: Root, with_plain: bool) -> list[Environment]:
    """The environments that a search finds. A plain one needs only the Python, which a prune leaves."""
    near, found = [], []
    for note in notes(root):
        with suppress(OSError, ValueError):
            near.append(root.system.resolve(os.path.dirname(_noted(note)) or "/home"))
    for venv in venvs.search(root, root.system.places(near)):
        with suppress(OSError):
            if venv.has_packages or with_plain:
                found.append(Environment(venv.build, venv.path, root.system.owner(Path(venv.path))))
    return found


def named(root: Root) -> set[str]:
    """The builds that a name leads to, or that a rollback would return it to."""
    found = set(root.system.names(root).values())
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

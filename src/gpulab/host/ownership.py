"""What in a root is gpulab's. Only that is ever deleted."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from gpulab.host.files import entries, remove
from gpulab.host.root import Root

BUILD = re.compile(r"(?:conda|toolkit|cuda|env)-[0-9a-f]{12}-[0-9]+")
NOTE = re.compile(rf"(?P<build>{BUILD.pattern})\.(?:[0-9a-f]{{8}}|shell-(?P<pid>[0-9]{{1,9}})(-[0-9]+)?)")
DRAFT = "*.gpulab"
# Inside cache/.
_DOWNLOAD_FOLDERS = ("built", "conda-forge", "files", "index", "nvidia", "programs", "pypi", "pytorch", "source")
_PROOF = ("serial.json", "claim.json", "parents.json", "published/_shared.json", "builds/*.manifest")
_RECORD_FOLDERS = ("builds", "copies", "jobs", "passes", "published", "unfinished")
# The serial marks the root as gpulab's, so it goes last.
_LAST_RECORDS = ("driver", "folders", "origins", "unfinished", "parents", "serial")


def has_records(root: Root) -> bool:
    return any(any(root.records.glob(pattern)) for pattern in _PROOF)


def foreign_entries(root: Root) -> list[str]:
    """In a root with no records, what lies under gpulab's names. A first run that was killed leaves none of it."""

    def is_foreign(path: Path) -> bool:
        if not path.is_dir():
            return os.path.lexists(path)
        return any(path != root.records or not (each.name == "lock" or each.match(DRAFT)) for each in entries(path))

    names = (*root.system.folders, "conda", "profile.sh", "profile.fish")
    return [] if has_records(root) else [name for name in names if is_foreign(root.path / name)]


def builds(root: Root) -> list[str]:
    """Complete, unfinished or pruned."""
    found = (path.name for path in entries(root.path / "builds") if BUILD.fullmatch(path.name))
    recorded = (path.stem for suffix in ("manifest", "pruned") for path in root.records.glob(f"builds/*.{suffix}"))
    return sorted({*found, *recorded})


def downloads(root: Root) -> list[Path]:
    return [path for path in entries(root.path / "cache") if path.name in _DOWNLOAD_FOLDERS]


def remove_if_empty(root: Root, *folders: Path) -> None:
    """A folder that was there before gpulab stays."""
    found = root.read("parents").get("found") or []
    for folder in folders:
        if str(folder) not in found:
            with suppress(OSError):
                folder.rmdir()


def remove_downloads(root: Root) -> None:
    for path in downloads(root):
        root.remove(path)
    root.clear_scratch()
    remove_if_empty(root, root.path / "cache", root.path / "tmp")


def remove_root(root: Root) -> list[str]:
    """Once the names and the builds are gone. Returns what is left under gpulab's names, which is someone else's."""
    folders = [root.path / name for name in root.system.folders]
    root.system.leave(root)
    remove_downloads(root)
    for note in entries(root.path / "personal"):
        if NOTE.fullmatch(note.name) and not note.is_dir():
            note.unlink()
    for folder in (root.path, *(root.path / name for name in ("envs", "cuda", "bin"))):
        for draft in folder.glob(f".{DRAFT}"):
            remove(draft)
    for folder in (root.records / name for name in _RECORD_FOLDERS):
        for path in entries(folder):
            if path.suffix in (".json", ".manifest", ".hashes", ".recipe", ".gpulab"):
                remove(path)
        remove_if_empty(root, folder)
    remove_if_empty(root, *folders)
    parents = root.read("parents")
    root.drop_claims()
    for name in (DRAFT, "reserve", *(f"{each}.json" for each in _LAST_RECORDS), "lock"):
        for path in root.records.glob(name):
            remove(path)
    # For as long as the root is gpulab's, a folder in builds/ with no such list would be taken for an unfinished build.
    for path in root.records.glob("builds/*.pruned"):
        remove(path)
    for folder in (root.records / "builds", root.records, root.path, *parents.get("made", [])):
        if str(folder) not in (parents.get("found") or []):
            with suppress(OSError):  # It holds something that is not gpulab's.
                os.rmdir(folder)
    return [str(path) for folder in folders for path in entries(folder)]

"""What in a root is gpulab's. Only that is ever deleted."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils import ahead
from ansible_collections.gpulab.stack.plugins.module_utils.root import FOLDERS, Root, entries, remove

BUILD = re.compile(r"(?:conda|toolkit|cuda|env)-[0-9a-f]{12}-[0-9]+")
NOTE = re.compile(rf"(?P<build>{BUILD.pattern})\.(?:[0-9a-f]{{8}}|shell-(?P<pid>[0-9]+)-[0-9]+)")
_NAMES = (*FOLDERS, "conda", "profile.sh", "profile.fish")
_PROOF = ("serial.json", "claim.json", "parents.json", "published/_shared.json", "builds/*.manifest")
_RECORD_FOLDERS = ("builds", "copies", "passes", "published", "unfinished")
_DRAFT = ".*.gpulab"


def has_records(root: Root) -> bool:
    return any(any(root.records.glob(pattern)) for pattern in _PROOF)


def foreign_entries(root: Root) -> list[str]:
    """In a root with no records, what lies under gpulab's names. A first run that was killed leaves none of it."""

    def is_foreign(path: Path) -> bool:
        if not path.is_dir():
            return os.path.lexists(path)
        return any(path != root.records or not (each.name == "lock" or each.match(_DRAFT)) for each in entries(path))

    return [] if has_records(root) else [name for name in _NAMES if is_foreign(root.path / name)]


def builds(root: Root) -> list[str]:
    """Complete, unfinished or pruned."""
    found = (path.name for path in entries(root.path / "builds") if BUILD.fullmatch(path.name))
    recorded = (path.stem for suffix in ("manifest", "pruned") for path in root.records.glob(f"builds/*.{suffix}"))
    return sorted({*found, *recorded})


def leads_to(link: Path) -> str:
    """The build that a link leads to or into, whatever the records say."""
    found = BUILD.findall(os.path.realpath(link)) if link.is_symlink() else []
    return found[-1] if found else ""


def links(root: Root) -> dict[Path, str]:
    """Every name in the root that leads to a build."""
    paths = [*entries(root.path / "envs"), *entries(root.path / "cuda"), root.path / "conda"]
    return {path: leads_to(path) for path in paths if leads_to(path) and not path.match(_DRAFT)}


def remove_downloads(root: Root) -> None:
    ahead.clear(root)
    for path in root.downloads():
        remove(path)
    root.clear_scratch()
    root.remove_if_empty(root.path / "cache", root.path / "tmp")


def remove_root(root: Root) -> list[str]:
    """Once the names and the builds are gone. Returns what is left under gpulab's names, which is someone else's."""
    remove_downloads(root)
    for note in entries(root.path / "personal"):
        if NOTE.fullmatch(note.name) and not note.is_dir():
            note.unlink()
    for pattern in (_DRAFT, f"envs/{_DRAFT}", f"cuda/{_DRAFT}", f"bin/{_DRAFT}"):
        for draft in root.path.glob(pattern):
            remove(draft)
    for folder in (root.records / name for name in _RECORD_FOLDERS):
        for path in entries(folder):
            if path.suffix in (".json", ".manifest", ".hashes", ".gpulab"):
                remove(path)
        root.remove_if_empty(folder)
    root.remove_if_empty(*(root.path / name for name in FOLDERS))
    parents = root.read("parents")
    root.drop_claims()
    # The serial marks the root as gpulab's, so it goes last.
    for name in (
        _DRAFT,
        "reserve",
        "driver.json",
        "folders.json",
        "origins.json",
        "parents.json",
        "serial.json",
        "lock",
    ):
        for path in root.records.glob(name):
            remove(path)
    # For as long as the root is gpulab's, a folder in builds/ with no such list would be taken for an unfinished build.
    for path in root.records.glob("builds/*.pruned"):
        remove(path)
    for folder in (root.records / "builds", root.records, root.path, *parents.get("made", [])):
        if str(folder) not in parents.get("found", []):
            with suppress(OSError):  # It holds something that is not gpulab's.
                os.rmdir(folder)
    return [str(path) for name in FOLDERS for path in entries(root.path / name)]

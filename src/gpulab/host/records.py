"""Telling a whole record from a damaged one. What is published under a name is recorded twice."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterable

from gpulab.host.errors import is_full
from gpulab.host.root import FORMAT, Root
from gpulab.host.steps import Params

_FIELDS: dict[str, set[str]] = {
    "published": {"builds", "stack", "previous", "digest", "held", "files", "replaced"},
    "passes": {"seen", "again", "result", "advice"},
    "folders": {"made"},
    "parents": set(),
    "driver": set(),
}
_STACK_FIELDS = {"name", "wanted", "versions", "env", "cuda", "builds"}


def _is_whole(root: Root, kind: str, found: dict[str, Any]) -> bool:
    stacks = [found[key] for key in ("stack", "previous") if found.get(key) is not None]
    return (
        found.get("format") == FORMAT
        and _FIELDS[kind].union(root.system.published_fields if kind == "published" else ()) <= found.keys()
        and (kind != "parents" or "made" in found or "found" in found)
        and all(isinstance(found.get(key, {}), dict) for key in ("links", "files", "replaced", "variables"))
        and all(isinstance(found.get(key, []), list) for key in ("builds", "made"))
        and all(isinstance(stack, dict) and stack.keys() >= _STACK_FIELDS for stack in stacks)
    )


def _stems(root: Root, *folders: str) -> list[str]:
    return sorted({path.stem for folder in folders for path in root.records.glob(f"{folder}/*.json")})


def published(root: Root, name: str) -> dict[str, Any]:
    """The record, or else its copy. Empty if neither is whole."""
    found = (root.read(f"{folder}/{name}") for folder in ("published", "copies"))
    return next((each for each in found if _is_whole(root, "published", each)), {})


def all_published(root: Root) -> dict[str, dict[str, Any]]:
    """By the name as the record spells it, since on Windows a file may keep an earlier letter case."""
    found = {name: published(root, name) for name in _stems(root, "published", "copies")}
    return {each["stack"]["name"] if each["stack"] else name: each for name, each in found.items() if each}


def write_published(root: Root, name: str, content: Params) -> None:
    for folder in ("published", "copies"):
        root.write(f"{folder}/{name}", content)


def note_new_folders(root: Root, paths: Iterable[str]) -> list[str]:
    """The folders that have to be made for these files, outermost first. They go with the last name."""
    made = sorted({str(parent) for path in paths for parent in Path(path).parents if not parent.exists()})
    if made:
        root.write("folders", {"made": sorted({*made, *root.read("folders").get("made", [])})})
    return made


def all_passes(root: Root) -> dict[str, dict[str, Any]]:
    return {name: each for name, each in root.read_all("passes").items() if _is_whole(root, "passes", each)}


def _present(root: Root) -> list[str]:
    names = [f"published/{name}" for name in _stems(root, "published", "copies")]
    names += [f"passes/{name}" for name in _stems(root, "passes")]
    return names + [name for name in ("folders", "parents", "driver") if (root.records / f"{name}.json").exists()]


def unreadable(root: Root) -> list[str]:
    return [name for name in _present(root) if not _is_whole(root, name.partition("/")[0], root.read(name))]


def any_newer(root: Root) -> bool:
    formats = (root.read(name).get("format") for name in [*_present(root), "serial"])
    return any(isinstance(each, int) and each > FORMAT for each in formats)


def repair(root: Root, params: Params) -> Params:
    """Restore each unreadable record from its copy. One that has none is dropped."""
    with root.step():
        damaged = unreadable(root)
        for name in damaged:
            kind, _, stem = name.partition("/")
            if kind == "published" and (copy := published(root, stem)):
                root.write(name, copy)
                continue
            if kind == "published":
                root.forget(f"copies/{stem}")
            root.forget(name)
    return {"changed": bool(damaged)}


def record(root: Root, params: Params) -> Params:
    """It needs no claim, since verify.yml makes none. `if_full` is for a full disk: fail, skip or forget."""
    name, content = params["name"], params["record"]
    if root.read(name) == {"format": FORMAT, **content}:
        return {"changed": False}
    with root.locked():
        root.advance_serial()
        try:
            root.write(name, content)
        except OSError as error:
            if params["if_full"] == "fail" or not is_full(error):
                raise
            if params["if_full"] == "forget":
                root.forget(name)
    return {"changed": True}

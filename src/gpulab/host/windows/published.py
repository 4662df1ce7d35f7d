"""The files, variables and PATH entries through which users reach a build, and their record."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path
from typing import Collection, Sequence

from gpulab.host import files, records
from gpulab.host.root import Root
from gpulab.host.steps import Params, Texts
from gpulab.host.windows import api


def _entries(variable: str) -> list[str]:
    return value.split(";") if (value := api.variable(variable)) else []


def _lower(texts: Collection[str]) -> set[str]:
    return {each.lower() for each in texts}


def _lists(record: Params) -> Texts:
    """By variable: the one entry that gpulab adds to it."""
    return record.get("entries") or {}


def is_inside(root: Root, path: str) -> bool:
    return path.lower().startswith(f"{root.path}{os.sep}".lower())


def is_intact(record: Params) -> bool:
    return (
        all(files.sha256(path) == digest for path, digest in record["files"].items())
        and all(api.variable(name) == value for name, value in record["variables"].items())
        and _lower(record["path"] or []) <= _lower(_entries("Path"))
        and all(entry.lower() in _lower(_entries(name)) for name, entry in _lists(record).items())
    )


def _update_list(name: str, old: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()) -> None:
    """Every foreign entry keeps its text and its place, empty and repeated ones too."""
    before, ours = _entries(name), _lower([*old, *first, *last])
    after = [*first, *(each for each in before if each.lower() not in ours), *last]
    if after != before:
        api.set_variable(name, ";".join(after) or None)


def _replace(old: Params, kept: Collection[str], step: Params) -> None:
    """Takes away what `old` lists and is not wanted any more, and sets the lists."""
    for path in old.get("files", {}):
        if path.lower() not in _lower(kept) and not os.path.isdir(path):
            for each in (Path(path), files.draft_of(Path(path)), Path(f"{path}.gpulab")):
                files.remove(each)
    for name, value in old.get("variables", {}).items():
        # A variable that someone has changed since is theirs now.
        if name not in step.get("variables", {}) and api.variable(name) == value:
            api.set_variable(name, old["replaced"].get(name))
    _update_list("Path", old.get("path") or [], step.get("path_first", []), step.get("path_last", []))
    for name in {*_lists(old), *_lists(step)}:
        before, after = ([each[name]] if name in each else [] for each in (_lists(old), _lists(step)))
        _update_list(name, before, last=after)


def _make_folders(root: Root, paths: Collection[str]) -> None:
    made = records.note_new_folders(root, paths)
    for folder in made:
        os.mkdir(folder)
        # ProgramData lets every user add files, which other users' conda and Jupyter would read.
        if not is_inside(root, folder) and os.path.dirname(folder) not in made:
            root.system.protect(Path(folder))


def publish(root: Root, step: Params) -> None:
    old = records.published(root, step["name"])
    program_data = os.environ.get("PROGRAMDATA", "")
    texts = {path.replace("%ProgramData%", program_data): text for path, text in step["files"].items()}
    digests = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in texts.items()}
    for path, source in step["copies"].items():
        # A launcher that is running cannot be replaced, and need not be: any of them starts any build.
        present = files.sha256(path)
        digests[path] = present if present and present == old.get("files", {}).get(path) else files.sha256(source)
    replaced = {name: old["replaced"][name] for name in step["variables"] if old.get("replaced", {}).get(name)}
    for name in step["variables"]:
        if (value := api.variable(name)) and not is_inside(root, value):
            replaced[name] = value
    _replace(old, digests, step)
    # The record comes before the files: if this is cut short, the next run finds it not intact, and finishes.
    written = {"files": digests, "variables": step["variables"], "entries": step["entries"], "replaced": replaced}
    records.write_published(
        root, step["name"], {**step["record"], **written, "path": step["path_first"] + step["path_last"]}
    )
    _make_folders(root, digests)
    for path, source in step["copies"].items():
        if files.sha256(path) != digests[path]:
            shutil.copyfile(source, path)
            root.system.flush(Path(path).parent, [Path(path).name])
    # pyvenv.cfg is the switch itself, so it goes last.
    for path in sorted(texts, key=lambda each: each.endswith("pyvenv.cfg")):
        if files.sha256(path) != digests[path]:
            files.write_file(Path(path), texts[path])
    for name, value in step["variables"].items():
        api.set_variable(name, value)


def take_away(root: Root, name: str) -> None:
    _replace(records.published(root, name), [], {})

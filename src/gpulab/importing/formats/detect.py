"""Telling which kind of file was given, and which files of a folder to read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.systems import OS
from gpulab.base.text import listed, suggest
from gpulab.importing._core import framework_of
from gpulab.importing._entries import Listing
from gpulab.importing.formats import conda, pipfile, pixi, poetry, pylock, requirements, uv_lock
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.project import Project, open_folders
from gpulab.importing.formats.reading import Reading

# A folder's first file of these lists everything. Without one, all of `_LISTS` are read.
_COMPLETE = ("uv.lock", "poetry.lock", "pylock.toml", "Pipfile.lock", "pixi.toml")
_LISTS = ("environment.yml", "environment.yaml", "requirements.txt", "Pipfile")
_OTHERS = ("*requirements*.txt", "requirements/*.txt", "*env*.y*ml", "conda*.y*ml", "pylock.*.toml")
_NOT_READ = {"pixi.lock": "pixi.toml", "pdm.lock": "pyproject.toml", "conda-lock.yml": "environment.yml"}
_NAMES_FRAMEWORK = re.compile(r"""^[ \t-]{0,40}(name = ")?(\w+::)?((py)?torch|tensorflow|jax)\b""", re.MULTILINE)
_KINDS = "requirements, environment.yml, pyproject.toml, setup.cfg, setup.py, Pipfile, pixi.toml or a lock file"


def read(path: Path, os_name: OS, extras: Iterable[str] = ()) -> Listing:
    reading = Reading(path, os_name, extras)
    if os.path.isdir(path):
        _folder(reading, path)
    else:
        _file(reading, path)
    if unknown := sorted(reading.extras - reading.offered.keys()):
        fix = suggest(unknown[0], reading.offered) if reading.offered else "Leave out --extra."
        raise InputError(f"{path} has no extra or group '{unknown[0]}'.", fix)
    reading.listing.unread = [name for name, is_read in reading.offered.items() if not is_read]
    if unread := reading.listing.unread:
        why = "These extras and groups are not read. Add one with --extra NAME."
        reading.notes.drop(reading.line(path, 1, ", ".join(unread)), why)
    open_folders(reading)
    return reading.listing


def _file(reading: Reading, path: Path) -> None:
    text, name = reading.text(path), path.name.lower()

    def has(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.MULTILINE | re.IGNORECASE))

    if name in _NOT_READ:
        raise InputError(f"gpulab does not read {path.name}.", f"Import the {_NOT_READ[name]} that it was made from.")
    if name.endswith(".py"):
        _project(reading, path, "setup.py")
    elif name.endswith(".cfg") or has(r"^install_requires[ \t]*[=:]"):
        _project(reading, path, "setup.cfg")
    elif (
        name.endswith(".toml")
        or name in ("uv.lock", "poetry.lock", "pipfile", "pipfile.lock")
        or has(r'^\[\[?[\w.-]+\]\]?$|^[ \t{]{0,80}"_meta"')
    ):
        _tables(reading, reading.document(path))
    elif has(r"^[ \t]{0,80}['\"]?dependencies['\"]?[ \t]*:") or (
        name.endswith((".yml", ".yaml")) and not requirements.CONDA_ROW.search(text)
    ):
        conda.read(reading, path)
    else:
        requirements.read(reading, path)


def _tables(reading: Reading, root: Value) -> None:
    reading.listing.is_lock |= bool(root["_meta"]) or any(
        isinstance(root[key].data, list) for key in ("package", "packages")
    )
    if root["_meta"] or root["default"] or isinstance(root["packages"].data, dict):
        pipfile.read(reading, root)
    elif root["packages"]:
        pylock.read(reading, root)
    elif isinstance(root["package"].data, list):
        is_poetry = root["metadata"] or any(each["python-versions"] for each in root["package"])
        (poetry.read_lock if is_poetry else uv_lock.read)(reading, root)
        if os.path.isfile(root.path.with_name("pyproject.toml")):
            Project(reading, root.path.parent).add_itself()
    elif any(root[key] for key in ("workspace", "dependencies", "pypi-dependencies", "feature", "target")):
        pixi.read(reading, root, reading.takes)
    else:
        _project(reading, root.path, "pyproject.toml")


def _project(reading: Reading, path: Path, kind: str) -> None:
    project = Project(reading, path.parent, {kind: path})
    project.read(reading.takes)
    project.add_itself()
    if not (reading.offered or list(reading.notes) or any(each.name != "python" for each in reading.listing.entries)):
        raise InputError(f"{path} lists no dependencies.", "Give the project's folder, or the file that lists them.")


def _folder(reading: Reading, folder: Path) -> None:
    entries = reading.listing.entries

    def found(names: Iterable[str]) -> list[Path]:
        return [folder / name for name in names if os.path.isfile(folder / name)]

    complete = found(_COMPLETE)[:1]
    files = complete or found(_LISTS)
    project = Project(reading, folder)
    for path in files:
        with reading.in_addition():
            _file(reading, path)
    with reading.in_addition():  # Also beside a lock, which may be older.
        project.read(reading.takes)
    others = {*found(_COMPLETE), *found(_LISTS), *(path for each in _OTHERS for path in folder.glob(each))}
    unread = sorted(path for path in others - set(files) if os.path.isfile(path) and reading.is_unread(path))
    if not any(framework_of(each.name) for each in entries):
        fitting = [path for path in unread if _NAMES_FRAMEWORK.search(reading.text(path))]
        if len(fitting) > 1:
            names = listed(os.path.relpath(each, folder) for each in fitting)
            raise InputError(f"{folder} has several environments: {names}.", "Import one of those files.")
        for path in fitting:
            _file(reading, path)
            unread.remove(path)
    for path in unread:
        line = reading.line(path, 1, path.name)
        reading.notes.drop(line, "This file is not read. If it is the one that you need, import it by its name.")
    project.add_itself()
    if not any((entries, reading.offered, list(reading.notes))):
        raise InputError(f"{folder} has no file that lists packages.", f"gpulab reads {_KINDS}.")
    for path in found([".python-version"]):
        if version := re.match(r"\s*(3\.[0-9]+)", reading.text(path)):
            requirements.pip_row(reading, path, 1, f"python=={version[1]}.*", entries)

"""A Python project's folder: its name and its dependencies, from pyproject.toml, setup.cfg and setup.py."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.importing._entries import Entry
from gpulab.importing._places import is_project
from gpulab.importing.formats import pixi, poetry, pyproject, setuptools
from gpulab.importing.formats.pyproject import Takes
from gpulab.importing.formats.reading import Reading

_COMPILES = re.compile(r"\bext[_-]modules\b|\b(maturin|mesonpy|scikit_build_core|setuptools[_-]rust)\b")


class Project:
    def __init__(self, reading: Reading, folder: Path, named: dict[str, Path] | None = None) -> None:
        """`named` gives one of the three files, where the user's has another name."""
        self.reading, self.folder = reading, folder
        paths = {
            name: folder / name for name in ("pyproject.toml", "setup.cfg", "setup.py") if os.path.isfile(folder / name)
        }
        paths |= named or {}
        self.root = reading.document(paths.get("pyproject.toml", folder / "pyproject.toml"))
        readers = {"setup.cfg": setuptools.of_config, "setup.py": setuptools.of_script}
        self.settings = [read(reading, paths[name]) for name, read in readers.items() if name in paths]

    @property
    def name(self) -> str:
        names = [self.root["project"]["name"].text, self.root["tool"]["poetry"]["name"].text]
        return canonicalize_name(next(filter(None, [*names, *(each.name for each in self.settings)]), ""))

    @property
    def _is_static(self) -> bool:
        project = self.root["project"]
        return bool(project) and "dependencies" not in project["dynamic"].texts

    def read(self, takes: Takes) -> None:
        pyproject.read(self.reading, self.root, takes)
        poetry.read(self.reading, self.root, takes)
        pixi.read(self.reading, self.root["tool"]["pixi"], takes)
        for settings in () if self._is_static else self.settings:
            setuptools.read(self.reading, settings, takes)

    @property
    def why_installed(self) -> str:
        """Why its checkout and the packages that were read do not suffice. Empty if they do."""
        tool, sources = self.root["tool"], [self.root.source, *(each.source for each in self.settings)]
        if (
            not is_project(self.folder)
            or tool["uv"]["package"].data is False
            or tool["poetry"]["package-mode"].data is False
        ):
            return ""
        if any(map(_COMPILES.search, sources)):
            return "It has compiled code"
        if any(self.folder.glob("src/*/__init__.py")) and (self.root["build-system"] or self.settings):
            return "Its code is under src"
        lists = [tool["setuptools"]["dynamic"]["dependencies"], tool["poetry"]["dependencies"]]
        is_read = any([*lists, *(each.values.get("install_requires") for each in self.settings)])
        is_dynamic = self.root["project"] or any(each.is_computed for each in self.settings)
        return "Only its build gives its dependencies" if is_dynamic and not (self._is_static or is_read) else ""

    def add_itself(self) -> None:
        """Unless the file has done so, as with `-e .`."""
        listed = {os.path.realpath(each.path) for each in self.reading.listing.entries if each.path}
        if os.path.realpath(self.folder) not in listed and (why := self.why_installed):
            path = self.root.path if self.root.source else self.settings[-1].path
            line = self.reading.line(path, 1, f"{self.name or 'the project'} @ .")
            self.reading.notes.change(line, f"{why}, so the stack has the project itself too.")
            self.reading.add(Entry(line, self.name, path=self.folder))


def open_folders(reading: Reading) -> None:
    """Give each folder among the entries its name, and list what it depends on, which may be the framework."""
    entries = reading.listing.entries
    for index, entry in enumerate(entries):  # It grows meanwhile.
        if not (entry.path and os.path.isdir(entry.path)):
            continue
        project, count = Project(reading, entry.path), len(entries)
        with reading.in_addition():
            if reading.first_visit(entry.path, entry.extras):
                project.read(partial(_is_wanted, entry))
            needs = frozenset(each.name for each in entries[count:])
        entries[count:] = [replace(each, marker=each.marker or entry.marker) for each in entries[count:]]
        name = project.name or entry.name or canonicalize_name(entry.path.resolve().name)
        entries[index] = replace(entry, name=name, needs=needs, is_guess=not project.name)


def _is_wanted(entry: Entry, extra: str, is_included: bool) -> bool:
    return is_included or canonicalize_name(extra) in map(canonicalize_name, entry.extras)

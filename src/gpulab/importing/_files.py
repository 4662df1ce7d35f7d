"""Reading requirements files and conda's files."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.secrets import hidden
from gpulab.base.text import Decoded, read_text
from gpulab.importing._entries import Entry, Line, Listing
from gpulab.importing._lines import conda_line, pip_line
from gpulab.versions_file import tree, values
from gpulab.versions_file.reader import MAX_BYTES

MAX_LINES = 2000
_MAX_FILES = 50
_LONGEST_QUOTE = 500
_INCLUDE = re.compile(r"(?:-(?P<short>[rc])\s*|--(?P<long>[rc])(?:equirement|onstraint)[=\s]\s*)(?P<name>.+)")
_CONDA_ROW = re.compile(r"^(\s*[\w.-]+=[\w.+!]+=\w|@EXPLICIT|# platform: |# packages in environment at )", re.MULTILINE)
_USUAL_CHANNELS = ("conda-forge", "defaults", "nodefaults")


def read(path: Path) -> Listing:
    reader = _Reader(path)
    text = read_text(path, MAX_BYTES).text
    reader.size = len(text)
    if "\0" in text:
        raise InputError(f"{path} is not a text file.", "Give a requirements file or a conda file.")
    if re.search(r"^\s*['\"]?dependencies['\"]?\s*:", text, re.MULTILINE | re.IGNORECASE) or (
        path.suffix.lower() in (".yml", ".yaml") and not _CONDA_ROW.search(text)
    ):
        # Only names and versions are read, so a misread letter in the prefix does no harm.
        reader.environment(tree.parse(Decoded(text, guessed=False)))
    else:
        reader.requirements(path, text)
    return reader.constrained()


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    start, joined = 0, ""
    for number, row in enumerate([*text.split("\n"), ""], 1):
        start = start or number
        joined += re.sub(r"(^|\s)#.*", "", row).strip()
        if joined.endswith("\\"):
            joined = f"{joined[:-1].rstrip()} "
            continue
        if joined:
            yield start, joined.strip()
        start, joined = 0, ""


class _Reader:
    def __init__(self, path: Path) -> None:
        self.top = path
        self.listing = Listing()
        self.constraints: list[Entry] = []
        self.seen = {os.path.realpath(path)}
        self.size = self.lines = 0

    def line(self, path: Path, number: int, text: str) -> Line:
        self.lines += 1
        if self.lines > MAX_LINES:
            raise InputError(f"{self.top} lists more than the limit of {MAX_LINES} lines.", "Is it the right file?")
        name = "" if path == self.top else os.path.relpath(path, self.top.parent)
        quote = hidden(text[: 10 * _LONGEST_QUOTE])
        return Line(name, number, quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}...")

    def requirements(self, path: Path, text: str, constraints: bool = False) -> None:
        is_conda = bool(_CONDA_ROW.search(text))
        self.listing.exported |= is_conda
        if is_conda and re.search(r"^# (platform: win-|packages in environment at \w:)", text, re.MULTILINE):
            self.listing.os = "windows"
        for number, row in _logical_lines(text):
            if row == "@EXPLICIT":
                continue
            line = self.line(path, number, row)
            if is_conda and not row.startswith("-") and "==" not in row:
                self.add(conda_line(line, row, self.listing.notes), constraints)
            else:
                self.pip(path, line, row, constraints)

    def add(self, entry: Entry | None, constraints: bool = False) -> None:
        if entry:
            (self.constraints if constraints else self.listing.entries).append(entry)

    def pip(self, path: Path, line: Line, text: str, constraints: bool = False) -> None:
        if include := _INCLUDE.fullmatch(text):
            name = include["name"].strip("\"'").replace("\\", "/")
            self.follow(line, path.parent, name, constraints or "c" in (include["short"], include["long"]))
        else:
            self.add(pip_line(line, " ".join(text.split()), self.listing.notes), constraints)

    def follow(self, line: Line, folder: Path, name: str, constraints: bool) -> None:
        path = folder / re.sub(r"^file:(//)?", "", name)
        if re.match(r"(?!file)\w+://", name):
            self.listing.notes.drop(line, "gpulab contacts no address of the file. Download it, and name the copy.")
        elif not os.path.isfile(path):
            self.listing.notes.drop(line, "There is no such file, so the stack lacks its packages.")
        elif os.path.realpath(path) not in self.seen:
            self.seen.add(os.path.realpath(path))
            text = read_text(path, MAX_BYTES).text
            self.size += len(text)
            if self.size > MAX_BYTES or len(self.seen) > _MAX_FILES:
                limit = f"{MAX_BYTES // 1024} KB in {_MAX_FILES} files"
                raise InputError(f"{self.top} and the files that it includes pass the limit of {limit}.", "Trim them.")
            self.requirements(path, text, constraints)

    def environment(self, root: tree.Node) -> None:
        top = values.pairs(root, "A conda file")
        if "dependencies" not in top:
            raise InputError(f"{self.top} has no 'dependencies'.", "Give a file such as `conda env export` writes.")
        listing = self.listing
        for name, (key, node) in top.items():
            if name == "name" and isinstance(node.value, str):
                listing.name = node.value
            elif name == "prefix" and isinstance(node.value, str):
                listing.os, listing.exported = "windows" if re.match(r"\w:", node.value) else None, True
            elif name == "channels":
                for line, text in self.texts(node):
                    if text.lower() not in _USUAL_CHANNELS:
                        listing.notes.drop(line, "Packages come from PyPI and conda-forge, and from no other channel.")
            elif name == "variables":
                listing.notes.drop(self.line(self.top, key.line, "variables:"), "Copy those that you need to 'env'.")
        for node in values.items(top["dependencies"][1]):
            sections = values.pairs(node, "A dependency") if isinstance(node.value, tuple) else {}
            for name, (key, section) in sections.items():
                if name != "pip":
                    listing.notes.drop(self.line(self.top, key.line, f"{name}:"), "Only the section 'pip' is read.")
                for line, text in self.texts(section) if name == "pip" else ():
                    self.pip(self.top, line, text)
            for line, text in () if sections else self.texts(node):
                self.add(conda_line(line, text, listing.notes))

    def texts(self, node: tree.Node) -> Iterator[tuple[Line, str]]:
        for item in values.items(node):
            if isinstance(item.value, str):
                yield self.line(self.top, item.line, item.value.strip()), item.value.strip()
            elif item.value is not None:
                self.listing.notes.drop(self.line(self.top, item.line, "..."), "It is not one line of text.")

    def constrained(self) -> Listing:
        """A constraints file adds no package. It gives versions to those that are listed."""
        listed = {entry.name for entry in self.listing.entries}
        for constraint in self.constraints:
            if constraint.name in listed:
                self.listing.entries.append(replace(constraint, extras=frozenset()))
            else:
                self.listing.notes.drop(constraint.line, "It constrains a package that the file does not list.")
        return self.listing

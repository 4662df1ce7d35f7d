"""setup.cfg, and what setup.py states in plain values. It is parsed, and never run."""

import ast
import configparser
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpulab.base.errors import InputError
from gpulab.importing.formats import requirements
from gpulab.importing.formats.pyproject import Takes
from gpulab.importing.formats.reading import Reading

_DEEPEST = 8


@dataclass(frozen=True)
class Settings:
    """The arguments of setup(), from one of the two files. One that only running the file would give is None."""

    path: Path
    source: str
    values: dict[str, Any]

    @property
    def name(self) -> str:
        return name if isinstance(name := self.values.get("name"), str) else ""

    @property
    def is_computed(self) -> bool:
        return self.values.get("install_requires", ()) is None


def of_config(reading: Reading, path: Path) -> Settings:
    text, parser = reading.text(path), configparser.ConfigParser(interpolation=None, delimiters="=")
    try:
        parser.read_string(re.sub(r"(?m)^([\w.-]+)[ \t]*:", r"\1 =", text.replace("\xa0", " ")))
    except configparser.Error as error:
        number = getattr(error, "lineno", None) or getattr(error, "errors", [[1]])[0][0]
        raise InputError(f"{path}:{number}: This is not valid in a setup.cfg.", "Correct the line.") from None
    tables = {name.lower(): dict(parser[name]) for name in parser.sections()}
    options = {key.replace("-", "_"): value for key, value in tables.get("options", {}).items()}
    named = {"name": tables.get("metadata", {}).get("name"), "extras_require": tables.get("options.extras_require")}
    return Settings(path, text, options | named)


def of_script(reading: Reading, path: Path) -> Settings:
    text = reading.text(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Settings(path, text, {"install_requires": None})
    known = _constants(nodes)
    calls = [each for each in nodes if isinstance(each, ast.Call) and _last_name(each.func) == "setup"]
    values = {each.arg: _value(each.value, known, 0) for call in calls for each in call.keywords}
    hidden = {"install_requires": None} if None in values or not calls else {}  # As in setup(**arguments).
    return Settings(path, text, hidden | {key: value for key, value in values.items() if key})


def _last_name(node: ast.expr) -> str:
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def _constants(nodes: list[ast.AST]) -> dict[str, ast.expr]:
    """The variables that are set once, and not changed through a method or an index."""
    writes = [each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
    writes += [_last_name(each.value) for each in nodes if isinstance(each, ast.Attribute | ast.Subscript)]
    assigned = [(target, each.value) for each in nodes if isinstance(each, ast.Assign) for target in each.targets]
    return {name.id: value for name, value in assigned if isinstance(name, ast.Name) and writes.count(name.id) == 1}


def _value(node: ast.expr | None, known: dict[str, ast.expr], depth: int) -> Any:
    if depth > _DEEPEST:
        return None
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return _value(known.get(name), known, depth + 1)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            texts = [_value(each, known, _DEEPEST - 1) for each in items]
            return texts if all(isinstance(each, str) for each in texts) else None
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            one, other = (_value(each, known, depth + 1) for each in (left, right))
            return one + other if isinstance(one, list) and isinstance(other, list) else None
        case ast.Dict(keys=keys, values=items):
            pairs = zip(keys, items, strict=True)
            return {
                str(key.value): _value(each, known, _DEEPEST - 3)
                for key, each in pairs
                if isinstance(key, ast.Constant)
            }
    return None


def _rows(value: object) -> Iterator[str]:
    if isinstance(value, str) and "\n" not in value and not re.search(r";\s*\w+\s*([<>=!~]+|in|not in)\s*['\"]", value):
        value = value.split(";")  # On one line, setup.cfg parts its requirements with semicolons.
    for row in value.split("\n") if isinstance(value, str) else value if isinstance(value, list) else []:
        if text := " ".join(re.sub(r"(^|\s)#.*", "", row).split()):
            yield text


def read(reading: Reading, settings: Settings, takes: Takes) -> None:
    path, values, entries = settings.path, settings.values, reading.listing.entries

    def number(text: str) -> int:
        found = re.search(rf"(?<![\w.-]){re.escape(text)}(?![\w.-])", settings.source)
        return settings.source.count("\n", 0, found.start() if found else 0) + 1

    rows = list(_rows(values.get("install_requires")))
    extras = values.get("extras_require")
    for key, value in extras.items() if isinstance(extras, dict) else ():
        extra, _, marker = key.partition(":")
        if not extra or takes(extra, False):
            rows += (f"{each} ; {marker}" if marker else each for each in _rows(value))
            if value is None:
                reading.notes.lose(reading.line(path, number(key), key), "Only running setup.py would give this list.")
    for python in _rows(values.get("python_requires")):
        requirements.pip_row(reading, path, number(python), "python" + python.strip("\"'"), entries)
    for row in rows:
        if row.startswith("file:"):
            for name in row.removeprefix("file:").split(","):
                requirements.include(reading, reading.line(path, number(row), row), path.parent, name.strip())
        else:
            requirements.pip_row(reading, path, number(row), row, entries)
    usual = path.with_name("requirements.txt")
    if settings.is_computed and usual.name in settings.source and os.path.isfile(usual):
        requirements.read(reading, usual)

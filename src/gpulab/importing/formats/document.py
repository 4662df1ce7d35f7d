"""A TOML or JSON file as tables whose values are checked for their type, and found again in the text."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from gpulab.base.errors import InputError

T = TypeVar("T")
_KINDS = {str: "text", dict: "a table", list: "a list", bool: "true or false"}


@dataclass(frozen=True)
class Value:
    """One value of the file. A key that the file lacks gives an empty one."""

    path: Path
    source: str
    data: Any
    parent: "Value | None" = None
    key: str | int = ""

    def _as(self, kind: type[T]) -> T:
        if self.data is None:
            return kind()
        if not isinstance(self.data, kind):
            raise self.error(f"'{self.name}' has to be {_KINDS[kind]}.")
        return self.data

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.number}: {cause}", "Correct it, or have its tool write the file anew.")

    def __bool__(self) -> bool:
        return self.data is not None

    def __getitem__(self, key: str) -> "Value":
        return Value(self.path, self.source, self._as(dict).get(key), self, key)

    def __iter__(self) -> Iterator["Value"]:
        return (Value(self.path, self.source, each, self, index) for index, each in enumerate(self._as(list)))

    def items(self) -> list[tuple[str, "Value"]]:
        return [(key, self[key]) for key in self._as(dict)]

    def one_or_more(self) -> list["Value"]:
        return list(self) if isinstance(self.data, list) else [self] if self else []

    def field(self, key: str) -> "Value":
        """Of a dependency that is either a table or just the text of its version."""
        if isinstance(self.data, dict):
            return self[key]
        return self if key == "version" else Value(self.path, self.source, None, self, key)

    @property
    def text(self) -> str:
        return self._as(str).strip()

    @property
    def texts(self) -> list[str]:
        return [each.text for each in self.one_or_more()]

    @property
    def flag(self) -> bool:
        return self._as(bool)

    @property
    def name(self) -> str:
        keys = [self.parent.name if self.parent else "", self.key if isinstance(self.key, str) else ""]
        return ".".join(filter(None, keys))

    @cached_property
    def _start(self) -> int:
        """The parsers keep no positions, so this looks for the value from where its parent starts."""
        if self.parent is None:
            return 0
        start = self.parent._start
        if isinstance(self.key, int) and isinstance(self.data, str):
            patterns = [rf"[\"']{re.escape(self.data)}[\"']"]
        elif isinstance(self.key, int):
            return next(iter(self.parent._headers[self.key :]), start)
        else:
            patterns = [rf"^[ \t]*[\"']?{re.escape(self.key)}[\"']?[ \t]*[=:.]"]
            if isinstance(self.data, dict | list):
                patterns.insert(0, rf"^\[+{re.escape(self.name)}\]")
                patterns.append(rf"^\[+{re.escape(self.name)}\.")
        found = (re.compile(each, re.MULTILINE).search(self.source, start) for each in patterns)
        return next((each.start() for each in found if each), start)

    @cached_property
    def _headers(self) -> list[int]:
        header = re.compile(rf"^\[\[{re.escape(self.name)}\]\]", re.MULTILINE)
        return [each.start() for each in header.finditer(self.source, self._start)]

    @property
    def number(self) -> int:
        return self.source.count("\n", 0, self._start) + 1


def parse(path: Path, text: str) -> Value:
    kind = "JSON" if text.lstrip().startswith("{") or path.name == "Pipfile.lock" else "TOML"
    try:
        # Web pages indent with no-break spaces.
        plain = text.replace("\xa0", " ")
        return Value(path, plain, json.loads(plain) if kind == "JSON" else tomllib.loads(plain))
    except (ValueError, RecursionError) as error:
        reason = "it nests too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path} is not valid {kind}: {reason}.", "Correct it, or get the file anew.") from None

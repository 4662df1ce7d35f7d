"""pip's requirements files, and the lists that conda prints."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpulab.importing._entries import Entry, Line
from gpulab.importing._lines import conda_line, parsed, pip_line
from gpulab.importing.formats.reading import Reading

CONDA_ROW = re.compile(
    r"^([ \t]{0,80}[\w.-]{1,200}=[\w.+!]{1,80}=\w|@EXPLICIT|# platform: |# packages in environment at )", re.MULTILINE
)
_NO_PACKAGE = re.compile(r"@EXPLICIT|Package\s+Version(\s.*)?|-{3,}[- ]*")  # Also the heading of `pip list`.
_COMMAND = re.compile(r"[!%$]?\s*(?:python[\d.]* -m |uv )?pip[\d.]* install\s+")
_HASH = re.compile(r" --hash[= ] ?(?:sha256:(\S*)|\S*)")
_OPTION = re.compile(
    r"""(?:^|\s)(?:-(?P<short>[rcife])\s*|--(?P<long>requirement|constraint|editable|find-links|(?:extra-)?index-url"""
    r"""|config-settings|(?:global|install)-option|(?:no|only)-binary|trusted-host|use-feature)(?:\s*=\s*|\s+))"""
    r"""(?P<value>"[^"]*"|'[^']*'|\S+)|(?:^|\s)--?[A-Za-z][\w-]*(?=\s|$)"""
)
_SHORT = {"r": "requirement", "c": "constraint", "i": "index-url", "f": "find-links", "e": "editable"}
_WHOLE_LINE = re.compile(r"(-[rce]|--requirement|--constraint|--editable) ((?:(?! -)[^\"'])+)")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    start, parts = 0, []
    for number, row in enumerate([*text.split("\n"), ""], 1):
        start = start or number
        row = re.sub(r"(^|\s)#.*", "", row).strip()
        parts.append(row.removesuffix("\\"))
        if not row.endswith("\\"):
            if joined := " ".join(" ".join(parts).split()):
                yield start, joined
            start, parts = 0, []


def read(reading: Reading, path: Path, into: list[Entry] | None = None) -> None:
    into = reading.listing.entries if into is None else into
    if not reading.first_visit(path, id(into)):
        return
    text = reading.text(path)
    is_conda = bool(CONDA_ROW.search(text))
    reading.listing.exported |= is_conda
    if is_conda and re.search(r"^# (platform: win-|packages in environment at \w:)", text, re.MULTILINE):
        reading.listing.os = "windows"
    for number, row in _logical_lines(text):
        if _NO_PACKAGE.fullmatch(row):
            continue
        if is_conda and not row.startswith("-") and "==" not in row:
            into += filter(None, [conda_line(reading.line(path, number, row), row, reading.notes)])
        else:
            pip_row(reading, path, number, row, into)


def pip_row(reading: Reading, path: Path, number: int, row: str, into: list[Entry]) -> None:
    """A line may hold options, and several packages where it was copied from a command."""
    hashes, row = frozenset(filter(None, _HASH.findall(row))), _HASH.sub("", row)[:5000]
    line, command = reading.line(path, number, row), _COMMAND.match(row)
    if whole := _WHOLE_LINE.fullmatch(row):  # Its path may have spaces.
        row = f'{whole[1]} "{whole[2]}"'
    row = row[command.end() if command else 0 :]
    rest = _OPTION.sub("", row).strip()
    words = [each.strip("\"'") for each in rest.split()]
    are_several = len(words) > 1 and not parsed(rest) and all(map(parsed, words)) and (command or "=" in rest)
    for text in words if are_several else filter(None, [rest]):
        own = replace(line, text=text) if are_several else line
        if entry := pip_line(own, text, reading.notes, path.parent):
            into.append(replace(entry, hashes=hashes | entry.hashes))
    for option in _OPTION.finditer(row):
        own = reading.line(path, number, option[0].strip()) if option[0].strip() != row else line
        name, value = option["long"] or _SHORT.get(option["short"], ""), (option["value"] or "").strip("\"'")
        _option(reading, path, own, name, value, into)


def _option(reading: Reading, path: Path, line: Line, name: str, value: str, into: list[Entry]) -> None:
    if name in ("requirement", "constraint"):
        include(reading, line, path.parent, value, reading.listing.constraints if name == "constraint" else into)
    elif name == "editable":
        # To pip, a bare word after -e is a folder.
        is_word = re.fullmatch(r"\w[\w.-]*(\[.*\])?", value)
        if entry := pip_line(line, f"./{value}" if is_word else value, reading.notes, path.parent):
            into.append(entry)
    elif name.endswith(("index-url", "find-links")):
        reading.notes.drop(line, "gpulab uses the lab's own index.")
        reading.link(line, value, is_index=name != "find-links")
    else:
        reading.notes.drop(line, "pip's options do not carry over.")


def include(reading: Reading, line: Line, folder: Path, name: str, into: list[Entry] | None = None) -> None:
    path = folder / re.sub(r"^file:(//)?", "", name.replace("\\", "/"))
    if re.match(r"(?!file)\w+://", name):
        reading.notes.lose(line, "gpulab reads no list from an address. Download it, and name the copy.")
    elif not os.path.isfile(path):
        reading.notes.lose(line, "There is no such file, so the stack lacks what it lists.")
    else:
        read(reading, Path(os.path.normpath(path)), into)

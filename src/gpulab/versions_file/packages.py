"""Package entries. Only names and versions pass, so an entry cannot become an installer's path, address or option."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from shlex import quote

from packaging.requirements import InvalidRequirement, Requirement

from gpulab.base.errors import InputError
from gpulab.base.secrets import hidden
from gpulab.base.text import listed, read_text
from gpulab.versions_file.conflicts import refuse_conflict

MAX_BYTES = 256 * 1024
_MAX_ENTRY = 200
_MOST_SHOWN = 30
_CONDA_SPEC = re.compile(r"[a-z0-9_][a-z0-9_.-]*( ?[<>=!~ ]=? ?[0-9][a-z0-9_.*,<>=!|]*)?")
_HASH_OPTION = re.compile(r"--hash(?:=| +)(\S*)")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")
_ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar", ".conda")


def pypi_entry(text: str, line: int | None) -> str:
    try:
        requirement = Requirement(text) if len(text) <= _MAX_ENTRY and text.isprintable() else None
    except InvalidRequirement:
        requirement = None
    if (
        requirement is None
        or requirement.url
        or requirement.name.lower().endswith(_ARCHIVES)
        or re.search(r"[$`{}#\\]|===", text)
    ):
        raise InputError(
            f"{hidden(text)[:60]!r} is not a package name with an optional version.",
            'Write it like "pandas<3", "NAME @ git+URL@REF" or "NAME @ ./FOLDER". pip options are not taken.',
            line,
        )
    return str(requirement)


def pypi_entries(texts: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    """Each text comes with its line. One error names all that are wrong."""
    entries, wrong = [], []
    for text, line in texts:
        try:
            entries.append(pypi_entry(text, line))
        except InputError as error:
            wrong.append(error)
    if wrong:
        raise InputError(" ".join(error.cause for error in wrong[:_MOST_SHOWN]), wrong[0].fix, wrong[0].line)
    return tuple(dict.fromkeys(entries))


def conda_entry(text: str, line: int | None) -> str:
    spec = text.lower().removeprefix("conda-forge::")
    if len(spec) > _MAX_ENTRY or not _CONDA_SPEC.fullmatch(spec) or spec.endswith(_ARCHIVES):
        raise InputError(
            f"{hidden(text)[:60]!r} is not a conda-forge package name with an optional version.",
            'Write it like "graphviz>=9". Other channels, paths and options are not taken.',
            line,
        )
    return spec


def apt_entry(text: str, line: int | None) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]{0,99}[a-z0-9+]", text):
        raise InputError(f"{hidden(text)[:60]!r} is not the name of an apt package.", "Write it with no version.", line)
    return text


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each entry with the number of its first line, without comments and joined where a line ends in a backslash."""
    entry, first = "", 0
    for number, row in enumerate([*text.split("\n"), ""], 1):
        first = first if entry else number
        entry += re.sub(r"(^|\s)#.*", "", re.sub(r"\s", " ", row)).rstrip()
        if entry.endswith("\\"):
            entry = entry[:-1]
        elif entry:
            yield first, entry
            entry = ""


def requirements_file(path: Path, line: int) -> dict[str, tuple[str, ...]]:
    """The entries of a pip requirements file, each with its hashes as ALGORITHM:DIGEST."""
    try:
        text = read_text(path, MAX_BYTES).text
        refuse_conflict(text, path.name)
    except InputError as error:
        raise InputError(error.cause, error.fix, line) from None
    entries: dict[str, tuple[str, ...]] = {}
    wrong = []
    for number, row in _logical_lines(text):
        digests = [each.strip("\"'").lower() for each in _HASH_OPTION.findall(row)]
        if not all(map(_DIGEST.fullmatch, digests)):
            cause = f"A --hash of the entry at line {number} of {path.name} is not a whole SHA-256, -384 or -512."
            raise InputError(cause, "Write it as 'pip hash' prints it.", line)
        try:
            if row.strip() != "--require-hashes":
                entry = pypi_entry(_HASH_OPTION.sub("", row).strip(), None)
                entries[entry] = (*entries.get(entry, ()), *digests)
        except InputError:
            wrong.append(number)
    if wrong:
        # An option such as --index-url may hold a password, so the lines are not repeated.
        shown = [*wrong[:_MOST_SHOWN], *([f"{len(wrong) - _MOST_SHOWN} more"] if len(wrong) > _MOST_SHOWN else [])]
        raise InputError(
            f"Lines {listed(shown)} of {path.name} are not packages."
            if len(wrong) > 1
            else f"Line {wrong[0]} of {path.name} is not a package.",
            "'requirements' takes only names and versions, like \"pandas<3\". "
            f"For a conda file, or one with paths, addresses or pip options, run: gpulab import {quote(str(path))}",
            line,
        )
    return entries

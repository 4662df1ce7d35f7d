"""One line of pip's or conda's syntax as an entry. No address in it is contacted."""

import re
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError

from gpulab.base.errors import InputError
from gpulab.importing import _places
from gpulab.importing._entries import Entry, Line, Notes
from gpulab.versions_file.packages import pypi_entry

_LONGEST = 2000
_NOT_A_PACKAGE = "It is not a package name with an optional version."
# What older pips took, and what people type: each pattern, and how it is written today.
_OLD_FORMS = (
    (r"^([\w.-]+(?:\[[\w,.-]*\])?)(?:\s*=\s*|\s+)([0-9][\w.*+!]*)$", r"\1==\2"),  # From `pip list`, or conda.
    (r"=([<>])", r"\1="),
    (r"([<>]=?\s*[0-9]+(?:\.[0-9]+)*)\.?\*", r"\1"),
    (r"~=\s*([0-9]+(?:\.[0-9]+)*)\.\*", r"==\1.*"),
    (r"~=\s*([0-9]+)(?![\w.])", r"==\1.*"),
    (r"([<>~]=?\s*[0-9][\w.]*)\+[\w.]+", r"\1"),
    (r"(?<=[0-9*])\s*(?=[<>]|[!=~]=)(?=[^;]*$)", ","),
)
_CONDA_ARCHIVE = re.compile(r"\S*/([^/\s]+)-([^-/\s]+)-([^-/\s]+?)\.(?:conda|tar\.bz2)(?:#\S*)?")


def parsed(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except (InvalidRequirement, InvalidSpecifier, RecursionError):
        return None


def _mended(text: str) -> str:
    spec, semicolon, marker = text.strip("\"'," if ";" not in text else ",").partition(";")
    name = re.match(r"[\w.-]*", spec)
    assert name, "the pattern matches any text"
    for pattern, new in _OLD_FORMS:
        start = 0 if pattern.startswith("^") else name.end()
        spec = spec[:start] + re.sub(pattern, new, spec[start:].rstrip())
    return f"{spec}{semicolon}{marker}"


def pip_line(line: Line, text: str, notes: Notes, folder: Path = Path()) -> Entry | None:
    """`text` has no options. A path in it starts at `folder`."""
    text = text[:_LONGEST].strip()
    requirement = parsed(text)
    named = requirement if requirement and requirement.url else None
    if named or _places.is_place(text):
        return _places.entry(line, text, named, notes, folder)
    if requirement is None and (requirement := parsed(_mended(text))):
        notes.change(line, f"It is read as {_mended(text)}.")
    if requirement is None or requirement.url:
        notes.lose(line, _NOT_A_PACKAGE)
        return None
    # A stack names no local version: "+cu128" tells which build was meant.
    build = next((each.version.partition("+")[2].lower() for each in requirement.specifier if "+" in each.version), "")
    try:
        specifier = SpecifierSet(re.sub(r"\+[^,]*", "", str(requirement.specifier).replace("===", "==")))
        entry = Entry(line, canonicalize_name(requirement.name), specifier, frozenset(requirement.extras), build=build)
        pypi_entry(str(entry), None)
    except (InvalidSpecifier, InputError):
        notes.lose(line, _NOT_A_PACKAGE)
        return None
    return replace(entry, marker=requirement.marker)


def conda_line(line: Line, text: str, notes: Notes) -> Entry | None:
    text = text[:_LONGEST]
    if archive := _CONDA_ARCHIVE.fullmatch(text):
        text = "=".join(archive.groups())
    elif columns := re.fullmatch(r"(\S+)\s+([0-9]\S*)\s+(\S+)(\s+\S+)?", text):  # As `conda list` prints it.
        text = "=".join(columns.groups()[:3])
    channel, _, text = text.lower().rpartition("::")
    try:
        spec = MatchSpec(text)
        name = pypi_entry(spec.name.normalized.lstrip("_"), None) and spec.name.normalized
    except (InvalidMatchSpecError, InputError, ValueError):
        notes.lose(line, _NOT_A_PACKAGE)
        return None
    build = spec.build or ""
    if build == "pypi_0":
        return pip_line(line, f"{name}{spec.version or ''}", notes)
    version = spec.version or "*"
    if "|" in version:
        version = version.rpartition("|")[2].strip("()")
        notes.change(line, f"A stack takes no alternatives, so it has the last one: {version}.")
    try:
        specifier = SpecifierSet(",".join(_clause(each) for each in version.split(",") if each != "*"))
    except InvalidSpecifier:
        # Such as "9e" or "1.1.1w". Its first numbers still give the series.
        series = re.match(r"=*([0-9]+(?:\.[0-9]+)?)", version)
        specifier = SpecifierSet(f"=={series[1]}.*" if series else "")
        notes.change(line, f"PyPI has no such way to write a version, so it becomes {name}{specifier}.", not series)
    return Entry(line, name, specifier, conda=True, build=build, python=_places.python_in(build), index=channel)


def _clause(text: str) -> str:
    """conda's "=1.2" stands for a series, and its "=1.2.3" in effect for one release."""
    if not text[:1].isdigit():
        return text
    bare = text.removesuffix(".*")
    return f"=={text if re.fullmatch(r'[0-9]+([.][0-9]+)?', bare) else bare}"

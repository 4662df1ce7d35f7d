"""One line of pip's or conda's syntax as an entry. No address in it is contacted."""

import re
from dataclasses import replace
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError

from gpulab.base.errors import InputError
from gpulab.importing._entries import Entry, Line, Notes
from gpulab.versions_file.packages import pypi_entry

_LONGEST = 2000
_NOT_A_PACKAGE = "It is not a package name with an optional version."
_OWN_CODE = "Build a wheel of it, and list that under 'wheels'."
# As `pip list` prints it, or with conda's single "=".
_LOOSE = re.compile(r"([\w.-]+(?:\[[\w,.-]*\])?)(?:\s*=\s*|\s+)([0-9][\w.*+!]*)")
_CONDA_ARCHIVE = re.compile(r"\S*/([^/\s]+)-([^-/\s]+)-([^-/\s]+?)\.(?:conda|tar\.bz2)(?:#\S*)?")
_PYTHON_TAG = re.compile(r"(?:cp|(?<![a-z])py|(?<=[a-z]{3}[0-9]{3})py)3\.?([0-9]{1,2})(?![0-9])")


def _python_in(tags: str) -> str:
    return f"3.{found[1]}" if (found := _PYTHON_TAG.search(tags)) else ""


def pip_line(line: Line, text: str, notes: Notes) -> Entry | None:
    text = re.sub(r"\s--(hash|config-settings|global-option|install-option)[= ]\s*\S+", "", text[:_LONGEST]).strip()
    if re.match(r"-e|--editable", text):
        notes.drop(line, f"A stack cannot hold an editable install. {_OWN_CODE}")
        return None
    if text.startswith("-"):
        is_source = re.match(r"-i|-f|--(extra-)?index-url|--find-links", text)
        way = " For a package of your own index, see 'indexes'." if is_source else ""
        notes.drop(line, f"pip's options do not carry over.{way}")
        return None
    if loose := _LOOSE.fullmatch(text):
        text = f"{loose[1]}=={loose[2]}"
        notes.change(line, f"It is read as {text}.")
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        requirement = None
    if requirement is None or requirement.url or text.lower().endswith(".whl"):
        return _from_address(line, text, requirement, notes)
    # A stack names no local version: "+cu128" tells which build was meant.
    build = next((each.version.partition("+")[2].lower() for each in requirement.specifier if "+" in each.version), "")
    try:
        specifier = SpecifierSet(re.sub(r"\+[^,]*", "", str(requirement.specifier).replace("===", "==")))
        entry = Entry(line, canonicalize_name(requirement.name), specifier, frozenset(requirement.extras), build=build)
        pypi_entry(str(entry), None)
    except (InvalidSpecifier, InputError):
        notes.drop(line, _NOT_A_PACKAGE)
        return None
    return replace(entry, marker=requirement.marker)


def _from_address(line: Line, text: str, requirement: Requirement | None, notes: Notes) -> Entry | None:
    address = requirement.url if requirement and requirement.url else text
    marker = requirement.marker if requirement else None
    try:
        name, version, _, tags = parse_wheel_filename(re.split(r"[/\\]", unquote(re.split("[#?]", address)[0]))[-1])
    except (InvalidWheelFilename, ValueError):
        pass
    else:
        notes.change(line, f"The file is not used. Its name gives {name}=={version.public}, to be had from the index.")
        python = _python_in(" ".join(sorted(tag.abi for tag in tags)))
        specifier = SpecifierSet(f"=={version.public}")
        return Entry(line, name, specifier, marker=marker, build=version.local or "", python=python)
    # Inside conda, pip freeze names the folder in which each package was built.
    if requirement and re.match(r"file:.*(/work(/[^/]*)*|/conda-bld/.*|/feedstock_root/.*)$", address):
        notes.change(line, "The path is of conda's build machine and gives no version, so the lock chooses one.")
        return Entry(line, canonicalize_name(requirement.name), marker=marker)
    is_place = re.search(r"[/\\]|^\.", address) or (requirement and requirement.url)
    notes.drop(
        line, f"gpulab installs nothing from an address or a folder. {_OWN_CODE}" if is_place else _NOT_A_PACKAGE
    )
    return None


def conda_line(line: Line, text: str, notes: Notes) -> Entry | None:
    if archive := _CONDA_ARCHIVE.fullmatch(text[:_LONGEST]):
        text = "=".join(archive.groups())
    elif columns := re.fullmatch(r"(\S+)\s+([0-9]\S*)\s+(\S+)(\s+\S+)?", text[:_LONGEST]):  # As `conda list` prints it.
        text = "=".join(columns.groups()[:3])
    try:
        spec = MatchSpec(text[:_LONGEST].lower())
        name = pypi_entry(spec.name.normalized.lstrip("_"), None) and spec.name.normalized
    except (InvalidMatchSpecError, InputError, ValueError):
        notes.drop(line, _NOT_A_PACKAGE)
        return None
    build = spec.build or ""
    if build == "pypi_0":
        return pip_line(line, f"{name}{spec.version}", notes)
    try:
        specifier = SpecifierSet(",".join(_clause(each) for each in (spec.version or "*").split(",") if each != "*"))
    except InvalidSpecifier:
        specifier = SpecifierSet()
        notes.change(line, "PyPI has no such way to write a version, so the pin is left out.")
    return Entry(line, name, specifier, conda=True, build=build, python=_python_in(build))


def _clause(text: str) -> str:
    """conda's "=1.2" stands for a series, and its "=1.2.3" in effect for one release."""
    if not text[:1].isdigit():
        return text
    bare = text.removesuffix(".*")
    return f"=={text if re.fullmatch(r'[0-9]+([.][0-9]+)?', bare) else bare}"

"""Requirements that name a place: a git repository, a folder, a wheel or an archive."""

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from gpulab.importing._entries import Entry, Line, Notes

_PYTHON_TAG = re.compile(r"(?:cp|(?<![a-z])py|(?<=[a-z]{3}[0-9]{3})py)3\.?([0-9]{1,2})(?![0-9])")
# Inside conda, pip freeze names the folder in which each package was built.
_CONDA_BUILD = re.compile(r"file:.*(/work(/[^/]*|/dist/[^/]*)?|/conda-bld/.*|/feedstock_root/.*)")
_GITHUB_ARCHIVE = re.compile(
    r"(https://github\.com/[^/]+/[^/]+)/(?:archive|tarball|zipball)/(?:refs/(?:heads|tags)/)?(.+?)(?:\.zip|\.tar\.gz)?"
)
_EXTRAS = re.compile(r"(.*?)(?:\[([\w,. -]*)\])?", re.DOTALL)


def python_in(tags: str) -> str:
    return f"3.{found[1]}" if (found := _PYTHON_TAG.search(tags)) else ""


def is_project(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in ("pyproject.toml", "setup.py"))


def is_place(text: str) -> bool:
    return bool(re.search(r"[/\\]|^\.|^git[+@]|\.(whl|zip|tar\.gz)$", text.partition(";")[0].strip(), re.IGNORECASE))


def git_address(repository: str, ref: str = "", subdirectory: str = "") -> str:
    """In pip's form, also from git's own `user@host:path`."""
    url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", repository.removeprefix("git+"))
    return f"git+{url}" + (f"@{ref}" if ref else "") + (f"#subdirectory={subdirectory}" if subdirectory else "")


def _with_extras(text: str) -> tuple[str, frozenset[str]]:
    found = _EXTRAS.fullmatch(text)
    assert found, "the pattern matches any text"
    return found[1], frozenset(re.findall(r"[\w.-]+", found[2] or ""))


def entry(line: Line, text: str, named: Requirement | None, notes: Notes, folder: Path) -> Entry | None:
    """An entry with no name is a folder or a repository whose own files have to give one."""
    place, _, condition = (named.url or "", "", "") if named else text.partition(";")
    place, _, fragment = place.strip().strip("\"'").partition("#")
    options = {key: values[0] for key, values in parse_qs(fragment.replace("#", "&")).items()}
    egg, of_egg = _with_extras(options.get("egg", ""))
    place, of_place = _with_extras(place)
    try:
        marker = named.marker if named else Marker(condition) if condition.strip() else None
    except (InvalidMarker, RecursionError):
        notes.lose(line, "Its marker cannot be read.")
        return None
    name = canonicalize_name(named.name if named else re.split(r"[=<>]|-[0-9]", egg)[0])
    found = Entry(
        line, name, extras=frozenset(named.extras if named else of_egg | of_place), marker=marker, is_guess=not named
    )
    if archive := _GITHUB_ARCHIVE.fullmatch(place):
        place = git_address(archive[1], archive[2])
    if re.match(r"git[+@]|git://", place):
        # GitHub has closed the git protocol.
        place = re.sub(r"^(git\+)?git://(?=github\.com/)", "git+https://", place)
        return replace(found, address=git_address(place, "", options.get("subdirectory", "")))
    is_remote = re.match(r"(?!file:)[\w+]{2,}://", place)
    local = unquote(re.sub(r"^file:(//(localhost)?)?", "", place)) if place.startswith("file:") else place
    local = re.sub(r"^/?(\$\{PROJECT_ROOT\}|\{root:uri\})", ".", local).replace("\\", "/").replace("\0", "")
    path = folder / local / options.get("subdirectory", "").replace("\0", "")
    if wheel := _wheel(found, place, options.get("sha256", "")):
        if not is_remote and os.path.isfile(path):
            return replace(wheel, path=path)
        # Its name gives the version, which the usual index may have too.
        return wheel if _CONDA_BUILD.fullmatch(place) else replace(wheel, index=place)
    if not is_remote and is_project(path):
        return replace(found, path=Path(os.path.normpath(path)))
    if named and _CONDA_BUILD.fullmatch(place):
        notes.change(line, "The path is of conda's build machine and gives no version, so the lock chooses one.")
        return found
    return replace(found, missing=_why_not(path, bool(is_remote)))


def _wheel(found: Entry, place: str, sha256: str) -> Entry | None:
    try:
        name, version, _, tags = parse_wheel_filename(re.split(r"[/\\]", unquote(place.partition("?")[0]))[-1])
    except (InvalidWheelFilename, ValueError):
        return None
    return replace(
        found,
        name=name,
        specifier=SpecifierSet(f"=={version.public}"),
        build=version.local or "",
        python=python_in(" ".join(sorted(tag.abi for tag in tags))),
        hashes=frozenset([sha256] if sha256 else []),
    )


def _why_not(path: Path, is_remote: bool) -> str:
    if is_remote or os.path.isfile(path):
        return "A stack takes git repositories, folders and wheels. Unpack this into a folder, and name the folder."
    why = "The folder has no pyproject.toml or setup.py." if os.path.isdir(path) else "There is no such folder or file."
    return f"{why} Import the file in its repository, cloned with --recurse-submodules."

"""What a source archive says of itself. None of its code is run for this."""

import re
import sys
import tarfile
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.parser import HeaderParser
from pathlib import Path
from typing import IO, Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpulab.base.errors import NotOfferedError

_MOST_READ = 2 * 1024 * 1024
_READ = re.compile(r"PKG-INFO|setup\.(py|cfg)|pyproject\.toml|([^/]+/)?[^/]+\.egg-info/(PKG-INFO|requires\.txt)")
_C_FAMILY = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f", ".f90")
_COMPILES = re.compile(r"Extension\b|ext[_-]modules|cythonize|cffi_modules|build_ext|scikit.build|mesonpy|maturin")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))")
_SETUP_REQUIRES = re.compile(r"""setup_requires['"]?\s*[=:]\s*[\[(]((?:\s*['"][^'"\n]+['"]\s*,?)+)""")
_LEGACY = {"requires": ["setuptools", "wheel"], "build-backend": "setuptools.build_meta:__legacy__"}


@dataclass(frozen=True)
class Metadata:
    name: str
    version: str
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Metadata":
        """From a PKG-INFO or a METADATA file."""
        fields = HeaderParser().parsestr(text)
        requires, extras = (tuple(fields.get_all(key, ())) for key in ("Requires-Dist", "Provides-Extra"))
        return cls(canonicalize_name(fields.get("Name", "")), fields.get("Version", ""), requires, extras)


@dataclass(frozen=True)
class Project:
    texts: dict[str, str] = field(default_factory=dict)  # The files that describe its build, by their paths.
    names: frozenset[str] = frozenset()  # Of all its files, from the package's own folder. Others start with "../".
    pyproject: dict[str, Any] = field(default_factory=dict)

    @property
    def script(self) -> str:
        return "\n".join(self.texts.get(name, "") for name in ("setup.py", "setup.cfg", "pyproject.toml"))

    @property
    def build_system(self) -> dict[str, Any]:
        declared = self.pyproject.get("build-system", {})
        return {**_LEGACY, **declared} if isinstance(declared, dict) else dict(_LEGACY)

    @property
    def build_requires(self) -> list[Requirement]:
        listed = re.findall(r"""['"]([^'"]+)['"]""", " ".join(_SETUP_REQUIRES.findall(self.texts.get("setup.py", ""))))
        for found in re.findall(r"(?m)^setup_requires *=(.*(?:\n[ \t]+.*)*)", self.texts.get("setup.cfg", "")):
            listed += found.splitlines()
        # An older setuptools is no backend, and most need `wheel`.
        always = ["setuptools>=40.8", "wheel"] if "setuptools" in self.build_system["build-backend"] else []
        return list(requirements([*self.build_system["requires"], *always, *listed]))

    @property
    def imports(self) -> set[str]:
        """The modules that its setup.py imports, beyond Python's own."""
        found = _IMPORT.findall(self.texts.get("setup.py", ""))
        words = (each.split() for one, several in found for each in (one or several).split(","))
        return {each[0].partition(".")[0] for each in words if each} - sys.stdlib_module_names

    def has_module(self, name: str) -> bool:
        return not self.names.isdisjoint((f"{name}.py", f"{name}/__init__.py", f"src/{name}/__init__.py"))

    @property
    def may_compile(self) -> bool:
        return any(name.lower().endswith(_C_FAMILY) for name in self.names) or "cffi_modules" in self.script

    @property
    def compiles(self) -> bool:
        return self.may_compile and bool(_COMPILES.search(self.script))

    @property
    def has_cuda(self) -> bool:
        is_named = re.search(r"CUDAExtension|\bnvcc\b|CUDA_HOME", self.script)
        return self.may_compile and bool(is_named or (self.compiles and any(n.endswith(".cu") for n in self.names)))

    @property
    def metadata(self) -> Metadata | None:
        """None where only running the package can tell."""
        table = self.pyproject.get("project", {})
        if "PKG-INFO" in self.texts:
            found = Metadata.of(self.texts["PKG-INFO"])
            eggs = sorted(name for name in self.texts if name.endswith(".egg-info/PKG-INFO"))
            # Older setuptools wrote a release's dependencies only into its egg-info folder.
            listed = self.texts.get(eggs[0].replace("PKG-INFO", "requires.txt"), "") if eggs else ""
            if found.requires or (not listed and (eggs or "setup.py" not in self.texts)):
                return found
            return Metadata(found.name, found.version, *_of_egg(listed)) if listed else None
        if "version" not in table or {"dependencies", "optional-dependencies"} & set(table.get("dynamic", ())):
            return None
        extras = table.get("optional-dependencies", {})
        optional = (_marked(each, f"extra == '{extra}'") for extra, needs in extras.items() for each in needs)
        requires = (*table.get("dependencies", ()), *optional)
        return Metadata(canonicalize_name(table.get("name", "")), str(table["version"]), requires, tuple(extras))


def requirements(texts: Iterator[str] | list[str] | tuple[str, ...]) -> Iterator[Requirement]:
    """With canonical names. What pip would no longer read, such as >=1.20.*, is mended or left out."""
    for text in texts:
        with suppress(InvalidRequirement):
            requirement = Requirement(re.sub(r"([<>]=?\s*[\d.]+?)\.\*", r"\1", str(text)).strip())
            requirement.name = canonicalize_name(requirement.name)
            yield requirement


def _marked(text: str, *markers: str) -> str:
    need, _, own = text.partition(" ;" if "@" in text else ";")
    joined = " and ".join(f"({each.strip()})" for each in (own, *markers) if each.strip())
    return f"{need.strip()} ; {joined}" if joined else need.strip()


def _of_egg(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A section of requires.txt is [EXTRA], [:MARKER] or [EXTRA:MARKER]."""
    requires, extras, extra, marker = [], dict[str, None](), "", ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line[1:-1].partition(":")
            extras[extra] = None
        else:
            requires.append(_marked(line, marker, extra and f"extra == '{extra}'"))
    return tuple(requires), tuple(filter(None, extras))


def _files(archive: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            yield from ((each.filename, zipped.open(each)) for each in zipped.infolist() if not each.is_dir())
    else:
        with tarfile.open(archive) as members:
            yield from ((each.name, members.extractfile(each) if each.isfile() else None) for each in members)


def read(archive: Path, title: str, subdirectory: str = "") -> Project:
    top, names, texts = f"{subdirectory}/" if subdirectory else "", set(), {}
    try:
        for path, stream in _files(archive):
            name = path.removeprefix("./").partition("/")[2]
            names.add(name := name.removeprefix(top) if name.startswith(top) else f"../{name}")
            if stream and _READ.fullmatch(name):
                texts[name] = stream.read(_MOST_READ).decode("utf-8-sig", "replace")
        project = Project(texts, frozenset(names), tomllib.loads(texts.get("pyproject.toml", "")))
        _ = project.metadata, project.build_requires
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError, AttributeError) as error:
        raise NotOfferedError(f"The source of {title} cannot be read: {error}.", "Choose another version.") from None
    if texts.keys().isdisjoint(("setup.py", "pyproject.toml")):
        raise NotOfferedError(
            f"The source of {title} has no pyproject.toml or setup.py{subdirectory and ' in ' + subdirectory}.",
            "If the package lies in a folder of a repository, end its address in #subdirectory=FOLDER.",
        )
    return project

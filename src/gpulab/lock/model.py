"""versions.lock and its format. An entry names a source, a file and a hash, and never a server."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from gpulab.base.errors import InputError
from gpulab.base.files import fingerprint
from gpulab.base.systems import OS, TITLES
from gpulab.base.text import listed, read_text
from gpulab.base.version import Version
from gpulab.cuda import Provider
from gpulab.fetch.file import Files
from gpulab.frameworks.registry import BY_KEY
from gpulab.versions_file.conflicts import refuse_conflict
from gpulab.versions_file.model import FRAMEWORKS

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1  # Written whenever a lock uses nothing newer, so that older releases still read it.
_NEWEST_FORMAT = 3
_FIRST_SOURCES = ("conda-forge", "pypi", "nvidia", "files")
_REPAIR = "Restore it from version control, or delete it to lock everything anew."
MAX_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class SourceBuild:
    """How the wheel of a source archive among a stack's `wheels` is made."""

    package: str
    # All but the archive and the Python that decides the wheel, such as the framework's version. A change rebuilds it.
    against: dict[str, str] = field(default_factory=dict)
    tools: Files = ()  # The wheels that its build imports.
    origin: str = ""  # A fingerprint of its address under `packages`.
    commit: str = ""
    address: str = ""  # Only where another package names it, and the versions file does not.
    mirrored: str = ""  # The SHA-256 of the wheel that `gpulab mirror` wrote.

    @property
    def architectures(self) -> tuple[str, ...]:
        return tuple(self.against.get("architectures", "").split())


@dataclass(frozen=True)
class LockedStack:
    inputs: str  # A fingerprint of what the versions file said. When it differs, the entry is stale.
    # The same for all that decides CUDA and cuDNN. A toolkit stays as it is when the packages are edited, and a variant
    # with CUDA among its wheels stays as it is when a card is added to `gpus`.
    cuda_inputs: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    cuda_source: str = ""
    notes: tuple[str, ...] = ()
    unavailable: str = ""  # Why the stack could not be locked for this OS.
    toolkit: Files = ()
    cudnn: Files = ()
    python: Files = ()
    wheels: Files = ()
    variant: str = ""  # The published build, such as cu126. Empty for TensorFlow.
    upgraded: tuple[str, ...] = ()  # Packages that --upgrade-package moved. A later lock does not move them back.
    variants: tuple["LockedStack", ...] = ()  # Further builds, for cards that this one does not support.
    sources: tuple[SourceBuild, ...] = ()
    build_tools: Files = ()  # conda's packages for those builds, for Linux: a Python, the sandbox and the compilers.
    nvcc: bool = False  # `python` has it for the stack's users.
    architectures: tuple[str, ...] = ()  # The lab's, if the stack has nvcc or CUDA extensions.

    @property
    def framework(self) -> str:
        """Empty if the stack is unavailable."""
        return next((key for key in FRAMEWORKS if key in self.versions), "")

    @property
    def all_variants(self) -> tuple["LockedStack", ...]:
        return (replace(self, variants=()), *self.variants) if self.variants else (self,)

    @property
    def files(self) -> Files:
        """Those of this variant alone."""
        return self.toolkit + self.cudnn + self.python + self.wheels

    @property
    def packages(self) -> dict[str, str]:
        """The version of each of `wheels`, by canonical name."""
        return dict(file.package for file in self.wheels)

    @property
    def upgradable(self) -> set[str]:
        """The names that --upgrade-package takes."""
        files = (file for each in self.all_variants for file in each.python + each.wheels)
        return {*(file.package[0] for file in files), self.framework} - {""}

    def version(self, component: str) -> Version | None:
        return Version(self.versions[component].partition("+")[0]) if component in self.versions else None


@dataclass(frozen=True)
class Tools:
    programs: Files = ()  # See tools.py.
    conda: Files = ()  # conda itself, for the host's users.


@dataclass
class Lock:
    __pydantic_config__: ClassVar = {"extra": "forbid"}  # It holds for the classes inside too.

    stacks: dict[str, dict[OS, LockedStack]] = field(default_factory=dict)
    tools: dict[OS, Tools] = field(default_factory=dict)


def identity(*groups: Files) -> str:
    return fingerprint([[file.identity for file in files] for files in groups])


def _entries(lock: Lock) -> Iterator[tuple[str, LockedStack]]:
    for name, found in lock.stacks.items():
        for os, entry in found.items():
            yield from ((f"{name} on {TITLES[os]}", each) for each in entry.all_variants)


def _format(lock: Lock) -> int:
    newer = (
        entry.variant or entry.upgraded or any(file.source not in _FIRST_SOURCES for file in entry.wheels)
        for _, entry in _entries(lock)
    )
    if any(entry.sources or entry.nvcc for _, entry in _entries(lock)):
        return _NEWEST_FORMAT
    return 2 if any(newer) else FORMAT


def dumps(lock: Lock) -> str:
    """JSON with one file a line, so that a diff shows what moved."""
    data = asdict(lock, dict_factory=lambda items: {key: value for key, value in items if value})
    text = json.dumps({"format": _format(lock), "stacks": {}, "tools": {}, **data}, indent=1)
    return re.sub(r'\{\n\s+"source"[^{}]*\}', lambda found: json.dumps(json.loads(found[0])), text) + "\n"


@cache
def decoder() -> "TypeAdapter[Lock]":
    from pydantic import TypeAdapter  # It is slow to import, and `gpulab check` reads no lock.

    return TypeAdapter(Lock)


def _decode(data: dict[str, Any]) -> Lock:
    from pydantic import ValidationError

    try:
        return decoder().validate_python({"stacks": data["stacks"], "tools": data["tools"]})
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'/'.join(map(str, first['loc']))}: {first['msg']}") from None


def _missing(entry: LockedStack) -> list[str]:
    """The parts that every build has and that this entry lacks."""
    framework = BY_KEY.get(entry.framework)
    packages, toolkit = entry.packages, entry.cuda_source not in ("", Provider.WHEELS)
    has_framework = any(file.source == "files" for file in entry.wheels) or any(
        name in packages for name in (framework.packages if framework else ())
    )
    parts = {
        "framework": sum(key in entry.versions for key in FRAMEWORKS) == 1,
        "python": "python" in entry.versions and any(file.package[0] == "python" for file in entry.python),
        "wheels": has_framework,
        "keras": ("keras" in entry.versions) <= any(name.startswith("keras") for name in packages),
        "cuda": "cuda" in entry.versions or not (entry.cuda_source or entry.toolkit),
        "cuda_source": entry.cuda_source in list(Provider) or "cuda" not in entry.versions,
        "toolkit": entry.toolkit or not toolkit,
        "cudnn": (entry.cudnn and "cudnn" in entry.versions) or not toolkit,
        "build_tools": not entry.sources or any(file.package[0] == "python" for file in entry.build_tools),
    }
    return [part for part, present in parts.items() if not present]


def _require_whole(lock: Lock) -> None:
    for where, entry in _entries(lock):
        if not entry.unavailable and (missing := _missing(entry)):
            raise ValueError(f"{where} lacks its {listed(missing)}")
        for component in entry.versions:
            entry.version(component)
    for os, tools in lock.tools.items():
        programs, conda = ({file.package[0] for file in files} for files in (tools.programs, tools.conda))
        if not {"micromamba", "uv"} <= programs or "conda" not in conda:
            raise ValueError(f"the tools for {TITLES[os]} are incomplete")


def loads(text: str, name: str = "versions.lock") -> Lock:
    try:
        data = json.loads(text)
        if data["format"] not in range(FORMAT, _NEWEST_FORMAT + 1):
            reads = f"this gpulab reads up to {_NEWEST_FORMAT}"
            raise InputError(f"{name} has format {data['format']}, and {reads}.", "Upgrade gpulab.")
        lock = _decode(data)
        _require_whole(lock)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        refuse_conflict(text, name, "Take either side whole (git checkout --ours), then run 'gpulab lock'.")
        raise InputError(f"{name} is damaged ({error}).", _REPAIR) from None
    return lock


def load(path: Path) -> Lock:
    return loads(read_text(path, MAX_BYTES).text, str(path)) if path.exists() else Lock()

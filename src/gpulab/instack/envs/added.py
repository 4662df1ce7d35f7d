"""What a user has added, from the metadata that every installer writes. So nothing has to be recorded on the way."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

from ..installed import canonical, table

_MIRRORED = "gpulab-mirror"  # See hooks/mirror.py.


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    needs: frozenset[str]
    asked_for: bool  # As pip has noted. uv notes that of every package.
    origin: str  # Its address, if it did not come from an index.
    editable: bool
    portable: bool  # Its files work with another Python.
    files: tuple[str, ...]  # From its site-packages.
    commands: tuple[str, ...]
    site: Path

    def __str__(self) -> str:
        return f"{self.name}=={self.version}"

    def requirement(self, pinned: bool) -> list[str]:
        """For pip, to install it anew."""
        if self.origin:
            return ["--editable", self.origin] if self.editable else [f"{self.name} @ {self.origin}"]
        return [str(self) if pinned else self.name]


def _origin(text: str) -> tuple[str, bool]:
    try:
        found = json.loads(text)
        url, vcs = found["url"], found.get("vcs_info")
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        url += f"#subdirectory={found['subdirectory']}" if found.get("subdirectory") else ""
        return url, bool(found.get("dir_info", {}).get("editable"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return "", False


def _read(path: Path) -> Package | None:
    found = PathDistribution(path)
    installer = (found.read_text("INSTALLER") or "").strip()
    if installer == _MIRRORED or not (found.read_text("METADATA") or found.read_text("PKG-INFO")):
        return None
    files = [row[0].replace("\\", "/") for row in table(str(path / "RECORD"))]
    files = files or [f"{path.name}/{row[0]}" for row in table(str(path / "installed-files.txt"))]
    tags = re.findall(r"(?m)^Tag: (\S+)", found.read_text("WHEEL") or "")
    is_compiled = any(each.endswith((".so", ".pyd")) for each in files)
    origin, editable = _origin(found.read_text("direct_url.json") or "")
    needed = (re.match(r"[\w.-]+", each) for each in found.requires or [] if not re.search(r"\bextra *==", each))
    scripts = (each for each in found.entry_points if each.group in ("console_scripts", "gui_scripts"))
    return Package(
        name=canonical(found.name),
        version=found.version,
        needs=frozenset(canonical(each[0]) for each in needed if each),
        asked_for=bool(origin) or (installer != "uv" and (path / "REQUESTED").exists()),
        origin=origin,
        editable=editable,
        portable=any(re.match(r"py3-none-|cp\d+-abi3-", each) for each in tags) if tags else not is_compiled,
        files=tuple(files),
        commands=tuple(f"{each.name} = {each.value}" for each in scripts),
        site=path.parent,
    )


def in_folders(*sites: Path) -> dict[str, Package]:
    """By name. An earlier folder's package wins."""
    paths = (path for site in reversed(sites) for kind in ("dist", "egg") for path in site.glob(f"*.{kind}-info"))
    found = {}
    for path in paths:
        try:
            package = _read(path)
        except (ValueError, TypeError, LookupError):  # Its files are carried along all the same.
            continue
        if package:
            found[package.name] = package
    return dict(sorted(found.items()))


def wanted(packages: dict[str, Package]) -> list[Package]:
    """Those that the user asked for. The others came along with them."""
    needed = {name for each in packages.values() for name in each.needs - {each.name}}
    found: list[Package] = []
    reached: set[str] = set()
    # Packages that need each other come last, and the first of them stands for all.
    for package in sorted(packages.values(), key=lambda each: not (each.asked_for or each.name not in needed)):
        if package.asked_for or package.name not in reached:
            found.append(package)
            waiting = [package.name]
            while waiting:
                if (name := waiting.pop()) in packages and name not in reached:
                    reached.add(name)
                    waiting += packages[name].needs
    return sorted(found, key=lambda each: each.name)

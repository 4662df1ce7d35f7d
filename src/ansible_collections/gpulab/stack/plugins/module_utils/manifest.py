"""A build is complete once it has a manifest: the size and time of each of its files."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils.root import FORMAT, Root, StepError, remove, write_file


def _path(root: Root, build: str) -> Path:
    return root.records / "builds" / f"{build}.manifest"


def _listing(folder: str, prefix: str, found: dict[str, str], parent: int | None = None) -> dict[str, str]:
    """It goes by open folders, which spares the kernel the whole path of each of some 50,000 files."""
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
    try:
        for entry in list(os.scandir(opened)):
            name = prefix + entry.name
            if entry.is_symlink():
                found[name] = os.readlink(entry.name, dir_fd=opened)
            elif not entry.is_dir():
                status = entry.stat()
                found[name] = f"{status.st_size} {int(status.st_mtime)}"
            # Python writes bytecode, and conda its caches, whenever the user who runs them can.
            elif entry.name != "__pycache__" and name not in ("pkgs", "envs"):
                _listing(entry.name, f"{name}/", found, opened)
    finally:
        os.close(opened)
    return found


def complete_builds(root: Root) -> list[str]:
    return sorted(path.stem for path in root.records.glob("builds/*.manifest"))


def start(root: Root, build: str) -> Path:
    """Clear away whatever an interrupted run left of this build."""
    if _path(root, build).exists():
        raise StepError(f"{build} is complete already, and is not built over. Run again.")
    root.forget(f"passes/{build}")
    remove(root.build(build))
    return root.build(build)


def require(root: Root, builds: list[str]) -> None:
    for build in builds:
        if not _path(root, build).exists():
            raise StepError(f"{build} has not been built. Run site.yml without --tags or --skip-tags.")


def seal(root: Root, build: str, files: dict[str, str], uses: list[str]) -> None:
    """Write the last files, and mark the build complete."""
    for name, text in files.items():
        write_file(root.build(build) / name, text)
    listing = _listing(str(root.build(build)), "", {})
    write_file(_path(root, build), json.dumps({"format": FORMAT, "uses": uses}) + "\n" + json.dumps(listing))


def uses(root: Root, build: str) -> list[str]:
    try:
        with _path(root, build).open() as stream:
            return list(json.loads(stream.readline())["uses"])
    except (OSError, ValueError):
        return []


def damage(root: Root, build: str) -> str:
    """How the build differs from its manifest. Empty if it does not."""
    try:
        recorded = json.loads(_path(root, build).read_text().partition("\n")[2])
        found = _listing(str(root.build(build)), "", {})
    except (OSError, ValueError):
        return f"{build} or its manifest cannot be read"
    if found == recorded:
        return ""
    names = sorted(name for name in {*found, *recorded} if found.get(name) != recorded.get(name))
    how = "was deleted" if names[0] not in found else "was changed" if names[0] in recorded else "was added"
    return f"{ascii(names[0])[1:-1]} {how}" + (f", and {len(names) - 1} more files differ" if names[1:] else "")


def delete(root: Root, build: str) -> None:
    remove(_path(root, build))
    root.forget(f"passes/{build}")
    remove(root.build(build))

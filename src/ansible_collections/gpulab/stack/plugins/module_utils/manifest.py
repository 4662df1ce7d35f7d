"""A build is complete once it has a manifest: the size and time of each of its files. Their hashes lie beside it."""

from __future__ import annotations

import ctypes
import hashlib
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from ansible_collections.gpulab.stack.plugins.module_utils.root import FORMAT, Root, StepError, remove, write_file

# gpulab updates these in place, so a change to one is no damage.
_HOOK = re.compile(r"(.*/site-packages/(_gpulab_(?!settings)\w+\.py|gpulab\.pth)|etc/conda/\w+\.d/gpulab\.\w+)")
# With this file, `pip freeze` prints the path that a package was installed from, in place of its version.
_ORIGIN = ".dist-info/direct_url.json"
_HASHERS = 4


class Inspection(NamedTuple):
    damage: str  # How the build differs from its manifest. Empty if it does not.
    hooks: dict[str, str]  # The hash of each.
    stale: bool  # The content is as it was, but the manifest has other file times, or no hashes.


def _path(root: Root, build: str, suffix: str = "manifest") -> Path:
    return root.records / "builds" / f"{build}.{suffix}"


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


def _hash(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", 0) as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def _hashes(folder: Path, names: list[str]) -> dict[str, str]:
    def part(number: int) -> dict[str, str]:
        return {name: _hash(folder / name) for name in names[number::_HASHERS] if not (folder / name).is_symlink()}

    with ThreadPoolExecutor(_HASHERS) as pool:
        return {name: digest for found in pool.map(part, range(_HASHERS)) for name, digest in found.items()}


def _flush_disk(folder: Path) -> None:
    """One call for the folder's whole file system is far quicker than one for each file."""
    opened = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(opened):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(opened)


def write_own_files(root: Root, build: str, files: dict[str, str]) -> None:
    for origin in root.build(build).glob(f"lib/python*/site-packages/*{_ORIGIN}"):
        remove(origin)
    for name, text in files.items():
        write_file(root.build(build) / name, text)


def seal(root: Root, build: str, files: dict[str, str], uses: list[str], known: dict[str, str] | None = None) -> None:
    """Write the last files, and mark the build complete once all of it is on the disk. `known` spares some hashing."""
    folder = root.build(build)
    write_own_files(root, build, files)
    listing = _listing(str(folder), "", {})
    with ThreadPoolExecutor(1) as pool:
        flushed = pool.submit(_flush_disk, folder)
        hashes = {name: digest for name, digest in (known or {}).items() if name in listing and name not in files}
        hashes.update(_hashes(folder, [name for name in listing if name not in hashes]))
        flushed.result()
    write_file(_path(root, build, "hashes"), json.dumps(hashes))
    write_file(_path(root, build), json.dumps({"format": FORMAT, "uses": uses}) + "\n" + json.dumps(listing))


def refresh(root: Root, build: str, files: dict[str, str]) -> None:
    """Update an intact build's hooks, and bring its manifest up to date."""
    found = inspect(root, build)
    if found.damage:
        raise StepError(f"{build} changed during this run: {found.damage}. Run again.")
    if not found.stale:
        write_own_files(root, build, files)
        return
    sealed = _path(root, build).stat()
    seal(root, build, files, uses(root, build))
    # A new environment takes this build's bytecode only if that is older than the manifest.
    os.utime(_path(root, build), ns=(sealed.st_atime_ns, sealed.st_mtime_ns))


def header(root: Root, build: str) -> dict[str, Any]:
    """The manifest's first line. Empty if it cannot be read."""
    try:
        with _path(root, build).open() as stream:
            found = json.loads(stream.readline())
        return {"format": int(found["format"]), "uses": list(found.get("uses", []))}
    except (OSError, ValueError, TypeError, KeyError):
        return {}


def uses(root: Root, build: str) -> list[str]:
    return list(header(root, build).get("uses", []))


def recorded_hashes(root: Root, build: str) -> dict[str, str]:
    try:
        return dict(json.loads(_path(root, build, "hashes").read_text()))
    except (OSError, ValueError, TypeError):
        return {}


def _with_same_content(root: Root, build: str, names: list[str]) -> set[str]:
    recorded = recorded_hashes(root, build) if names else {}
    try:
        return {name for name, digest in _hashes(root.build(build), names).items() if recorded.get(name) == digest}
    except OSError:
        return set()


def inspect(root: Root, build: str) -> Inspection:
    """Only a file with its old size and another time is read."""
    unreadable = Inspection(f"{build} or its manifest cannot be read", {}, False)
    try:
        recorded = dict(json.loads(_path(root, build).read_text().partition("\n")[2]))
        found = _listing(str(root.build(build)), "", {})
        hooks = {name: _hash(root.build(build) / name) for name in found if "gpulab" in name and _HOOK.fullmatch(name)}
    except (OSError, ValueError, TypeError, RecursionError):
        return unreadable
    if not header(root, build):
        return unreadable
    differing = {name for name, _ in found.items() ^ recorded.items()} if found != recorded else set()
    differing = {name for name in differing if not (_HOOK.fullmatch(name) or name.endswith(_ORIGIN))}
    same_size = [
        name for name in differing if found.get(name, "?").split(" ")[0] == recorded.get(name, "").split(" ")[0]
    ]
    names = sorted(differing - _with_same_content(root, build, same_size))
    if not names:
        return Inspection("", hooks, bool(differing) or not _path(root, build, "hashes").exists())
    how = "was deleted" if names[0] not in found else "was changed" if names[0] in recorded else "was added"
    more = f", and {len(names) - 1} more files differ" if names[1:] else ""
    return Inspection(f"{ascii(names[0])[1:-1]} {how}{more}", hooks, False)


def damage(root: Root, build: str) -> str:
    """How the build differs from its manifest. Empty if it does not."""
    return inspect(root, build).damage


def delete(root: Root, build: str) -> None:
    remove(_path(root, build))
    remove(_path(root, build, "hashes"))
    root.forget(f"passes/{build}")
    root.forget(f"unfinished/{build}")
    remove(root.build(build))

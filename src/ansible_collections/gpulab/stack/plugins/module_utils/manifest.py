"""A build is complete once it has a manifest: the size, time and mode of each file. Their hashes lie beside it."""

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
HOOK = re.compile(r"(.*/site-packages/(_gpulab_(?!settings)\w+\.py|gpulab\.pth)|etc/conda/\w+\.d/gpulab\.\w+)")
# With this file, `pip freeze` prints the path that a package was installed from, in place of its version.
_ORIGIN = ".dist-info/direct_url.json"
_HASHERS = 4
_BITS = 0o557  # Who may read and run, and whether everyone may write.
_BITS_IF_UNRECORDED = 0o446  # Where a manifest has no modes, it is not known which files are programs.


class Inspection(NamedTuple):
    damage: str  # How the build differs from its manifest. Empty if it does not.
    hooks: dict[str, str]  # The hash of each.
    stale: bool  # The content is as it was, but the manifest has other file times, no modes or no hashes.


def record_path(root: Root, build: str, suffix: str = "manifest") -> Path:
    return root.records / "builds" / f"{build}.{suffix}"


def _listing(folder: str, bits: int, prefix: str = "", parent: int | None = None) -> dict[str, str]:
    """It goes by open folders, which spares the kernel the whole path of each of some 50,000 files.

    A mode is listed only where it is not the usual one. Of a file's, `bits` count.
    """
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
    try:
        mode = os.fstat(opened).st_mode & _BITS
        found = {} if mode == 0o555 else {prefix or "./": f"folder 0 {mode:o}"}
        for entry in list(os.scandir(opened)):
            name = prefix + entry.name
            if entry.is_symlink():
                found[name] = os.readlink(entry.name, dir_fd=opened)
            elif not entry.is_dir():
                status = entry.stat()
                mode = status.st_mode & bits
                found[name] = f"{status.st_size} {int(status.st_mtime)}" + ("" if mode == 0o444 else f" {mode:o}")
            # Python writes bytecode, and conda its caches, whenever the user who runs them can.
            elif entry.name != "__pycache__" and name not in ("pkgs", "envs"):
                found.update(_listing(entry.name, bits, f"{name}/", opened))
    finally:
        os.close(opened)
    return found


def complete_builds(root: Root) -> list[str]:
    return sorted(path.stem for path in root.records.glob("builds/*.manifest"))


def pruned_builds(root: Root) -> list[str]:
    """Those of which prune.yml has left something. The manifest is kept under another name, and tells whose it is."""
    return sorted(path.stem for path in root.records.glob("builds/*.pruned"))


def forget_passes(root: Root, build: str) -> None:
    for path in root.records.glob(f"passes/{build}.*"):
        remove(path)


def start(root: Root, build: str) -> Path:
    """Clear away whatever an interrupted run left of this build."""
    if record_path(root, build).exists():
        raise StepError(f"{build} is complete already, and is not built over. Run again.")
    forget_passes(root, build)
    remove(root.build(build))
    return root.build(build)


def require(root: Root, builds: list[str]) -> None:
    for build in builds:
        if not record_path(root, build).exists():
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
    listing = _listing(str(folder), _BITS)
    with ThreadPoolExecutor(1) as pool:
        flushed = pool.submit(_flush_disk, folder)
        hashes = {name: digest for name, digest in (known or {}).items() if name in listing and name not in files}
        hashes.update(_hashes(folder, [name for name in listing if name not in hashes and name[-1] != "/"]))
        flushed.result()
    write_file(record_path(root, build, "hashes"), json.dumps(hashes))
    write_file(
        record_path(root, build),
        json.dumps({"format": FORMAT, "uses": uses, "modes": True}) + "\n" + json.dumps(listing),
    )


def refresh(root: Root, build: str, files: dict[str, str]) -> None:
    """Update an intact build's hooks, and bring its manifest up to date."""
    found = inspect(root, build)
    if found.damage:
        raise StepError(f"{build} changed during this run: {found.damage}. Run again.")
    if not found.stale:
        write_own_files(root, build, files)
        return
    sealed = record_path(root, build).stat()
    # The old hashes stay, so that damage which has not been seen yet does not become the record.
    seal(root, build, files, uses(root, build), recorded_hashes(root, build))
    # A new environment takes this build's bytecode only if that is older than the manifest.
    os.utime(record_path(root, build), ns=(sealed.st_atime_ns, sealed.st_mtime_ns))


def header(root: Root, build: str) -> dict[str, Any]:
    """The manifest's first line. Empty if it cannot be read."""
    try:
        with record_path(root, build).open() as stream:
            found = json.loads(stream.readline())
        return {"format": int(found["format"]), "uses": list(found.get("uses", [])), "modes": "modes" in found}
    except (OSError, ValueError, TypeError, KeyError):
        return {}


def uses(root: Root, build: str) -> list[str]:
    return list(header(root, build).get("uses", []))


def recorded_hashes(root: Root, build: str) -> dict[str, str]:
    try:
        return dict(json.loads(record_path(root, build, "hashes").read_text()))
    except (OSError, ValueError, TypeError):
        return {}


def _with_same_content(root: Root, build: str, names: list[str]) -> set[str]:
    recorded = recorded_hashes(root, build) if names else {}
    try:
        return {name for name, digest in _hashes(root.build(build), names).items() if recorded.get(name) == digest}
    except OSError:
        return set()


def listed(root: Root, build: str, suffix: str = "manifest") -> dict[str, str]:
    return dict(json.loads(record_path(root, build, suffix).read_text().partition("\n")[2]))


def _but_for_its_time(entry: str) -> list[str]:
    size, *rest = entry.split(" ")
    return [size, *rest[1:]]


def inspect(root: Root, build: str) -> Inspection:
    """Only a file with its old size and another time is read."""
    unreadable, first = Inspection(f"{build} or its manifest cannot be read", {}, False), header(root, build)
    if not first:
        return unreadable
    try:
        recorded = listed(root, build)
        found = _listing(str(root.build(build)), _BITS if first["modes"] else _BITS_IF_UNRECORDED)
        hooks = {name: _hash(root.build(build) / name) for name in found if "gpulab" in name and HOOK.fullmatch(name)}
    except (OSError, ValueError, TypeError, RecursionError):
        return unreadable
    differing = {name for name, _ in found.items() ^ recorded.items()} if found != recorded else set()
    # A hook that cannot be read is written anew.
    hooks = {name: digest for name, digest in hooks.items() if found[name].count(" ") == 1}
    differing = {name for name in differing if not (HOOK.fullmatch(name) or name.endswith(_ORIGIN))}
    touched = [
        name
        for name in differing
        if _but_for_its_time(found.get(name, "?")) == _but_for_its_time(recorded.get(name, ""))
    ]
    names = sorted(differing - _with_same_content(root, build, touched))
    if not names:
        return Inspection(
            "", hooks, bool(differing) or not (first["modes"] and record_path(root, build, "hashes").exists())
        )
    name, more = names[0], f", and {len(names) - 1} more files differ" if names[1:] else ""
    if name.endswith("/") or found.get(name, "?").split(" ")[:2] == recorded.get(name, "").split(" ")[:2]:
        how = "has another mode"
    else:
        how = "was deleted" if name not in found else "was changed" if name in recorded else "was added"
    return Inspection(f"{ascii(name)[1:-1]} {how}{more}", hooks, False)


def damage(root: Root, build: str) -> str:
    """How the build differs from its manifest. Empty if it does not."""
    return inspect(root, build).damage

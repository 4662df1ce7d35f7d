"""A hard-linked copy of a toolkit, with cuDNN merged into it."""

from __future__ import annotations

import os
import shutil
import tarfile
import zipfile
from fnmatch import fnmatch
from pathlib import Path
from typing import IO, Callable

from ansible_collections.gpulab.stack.plugins.module_utils import manifest
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params
from ansible_collections.gpulab.stack.plugins.module_utils.packages import extract
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError, remove


def _link_tree(source: Path, target: Path, toolkit: Path, overlay: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        remove(target)
        # A link into the toolkit would lead cuDNN's files there too.
        target.symlink_to(os.readlink(source).replace(f"{toolkit}/", f"{overlay}/", 1))
    elif source.is_dir():
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            _link_tree(child, target / child.name, toolkit, overlay)
    else:
        remove(target)
        os.link(source, target)


def _place(name: str, overlay: Path, picks: list[Params]) -> Path | None:
    """Where a member of an archive goes. Only its last part is used, so it cannot lead elsewhere."""
    base = name.rsplit("/", 1)[-1]
    folder = next((pick["folder"] for pick in picks if fnmatch(base, pick["pattern"])), None)
    if folder is None or name.startswith("info/"):
        return None
    target = overlay / folder / base
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(target)  # It may be a hard link to the toolkit's own file.
    return Path(target)


def _write(stream: IO[bytes] | None, target: Path) -> None:
    assert stream
    with stream, target.open("wb") as output:
        shutil.copyfileobj(stream, output, 1 << 20)
    target.chmod(0o644 if target.suffix in (".h", ".bc") else 0o755)


def _merge_tar(archive: str, overlay: Path, picks: list[Params]) -> None:
    with tarfile.open(archive, "r|*", bufsize=1 << 16) as members:
        for member in members:
            target = None if member.isdir() else _place(member.name, overlay, picks)
            if target and member.isfile():
                _write(members.extractfile(member), target)
            elif target:
                target.symlink_to(os.path.basename(member.linkname))


def _merge_folder(unpacked: Path, overlay: Path, picks: list[Params]) -> None:
    for path in sorted(unpacked.rglob("*")):
        target = _place(path.relative_to(unpacked).as_posix(), overlay, picks)
        if target:
            path.replace(target)


def _merge_zip(archive: str, overlay: Path, picks: list[Params]) -> None:
    with zipfile.ZipFile(archive) as members:
        for name in members.namelist():
            target = _place(name, overlay, picks)
            if target:
                _write(members.open(name), target)


def _unpack(root: Root, archive: str, scratch: Path, picks: list[Params]) -> None:
    """Leave the archive's files in scratch/picked."""
    picked = scratch / "picked"
    try:
        if archive.endswith((".conda", ".tar.bz2")) and "/conda-forge/" in archive:
            unpacked = scratch / os.path.basename(archive)
            extract(root, archive, unpacked, scratch)
            _merge_folder(unpacked, picked, picks)
        elif archive.endswith((".zip", ".whl")):
            _merge_zip(archive, picked, picks)
        else:
            _merge_tar(archive, picked, picks)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise StepError(f"{Path(archive).name} is no archive ({error}). Check its entry under 'files:'.") from None


def _linked_hashes(root: Root, toolkit: Path, overlay: Path) -> dict[str, str]:
    """The toolkit's recorded hashes, for those of its files that the overlay links to."""
    recorded = manifest.recorded_hashes(root, toolkit.name)
    by_inode = {path.lstat().st_ino: recorded.get(str(path.relative_to(toolkit))) for path in toolkit.rglob("*")}
    found = {str(path.relative_to(overlay)): by_inode.get(path.lstat().st_ino) for path in overlay.rglob("*")}
    return {name: digest for name, digest in found.items() if digest}


def make_overlay(root: Root, params: Params, wait: Callable[[], None]) -> Params:
    toolkit = Path(params["toolkit"])
    with root.scratch() as scratch:
        for archive in params["archives"]:
            _unpack(root, archive, scratch, params["picks"])
        wait()
        manifest.require(root, params["uses"])
        overlay = manifest.start(root, params["build"])
        for link in params["links"]:
            for source in sorted(toolkit.glob(link["pattern"])):
                _link_tree(source, overlay / link["folder"] / (link["name"] or source.name), toolkit, overlay)
        _merge_folder(scratch / "picked", overlay, params["picks"])
    missing = [pattern for pattern in params["expected"] if not any(each.exists() for each in overlay.glob(pattern))]
    if missing:
        raise StepError(f"The toolkit and cuDNN hold no {', '.join(missing)}. Are they the versions that are named?")
    manifest.seal(root, params["build"], params["files"], params["uses"], _linked_hashes(root, toolkit, overlay))
    return {"changed": True}

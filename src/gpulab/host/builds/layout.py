"""A build's layout says what lies at each of its paths. Making a build and repairing one are both placing a layout."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Dict, NamedTuple, Union

from gpulab.host import files
from gpulab.host.builds.prefix import Prefix
from gpulab.host.commands import worker_count
from gpulab.host.errors import is_full
from gpulab.host.root import Root
from gpulab.host.store.entries import Entry, File

_COMMAND = """\
import sys
from {module} import {first}
if __name__ == "__main__":
    if sys.argv[0].endswith(".exe"):
        sys.argv[0] = sys.argv[0][:-4]
    sys.exit({function}())
"""
_LINKS_FOR_A_WORKER = 1000


class Linked(NamedTuple):
    source: str
    file: File | None  # None if gpulab has no hash for it.
    apart: bool = False  # The build needs a copy of its own.


class Written(NamedTuple):
    content: bytes
    executable: bool = False


class Symlink(NamedTuple):
    target: str


Item = Union[Linked, Written, Symlink]
Layout = Dict[str, Item]


def linked(entry: Entry, name: str) -> Linked:
    return Linked(files.inside(entry.folder, name), entry.files[name])


def sha256_of(item: Item) -> str:
    if isinstance(item, Written):
        return hashlib.sha256(item.content).hexdigest()
    return item.file.sha256 if isinstance(item, Linked) and item.file else ""


def command(prefix: Prefix, name: str, target: str) -> Layout:
    """The program for an entry point. `target` is MODULE:FUNCTION, perhaps with extras after it."""
    module, _, function = (each.strip() for each in target.partition("[")[0].partition(":"))
    if not function or name != os.path.basename(name):
        return {}
    code = _COMMAND.format(module=module, first=function.partition(".")[0], function=function)
    start = f"#!{prefix.python}\n".encode()
    if not prefix.windows:
        return {f"bin/{name}": Written(start + code.encode(), True)}
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("__main__.py"), code)
    return {f"Scripts/{name}.exe": Written(prefix.launcher + start + zipped.getvalue(), True)}


def _create(path: str, item: Item) -> None:
    """Raises FileExistsError, so that it never writes through a link."""
    if isinstance(item, Symlink):
        os.symlink(item.target, path)
    elif isinstance(item, Written):
        mode = 0o755 if item.executable else 0o644
        with open(path, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            stream.write(item.content)
    else:
        try:
            if not item.apart:
                os.link(item.source, path)
                return
        except OSError as error:  # Otherwise the disk has no hard links, or the file has too many.
            if isinstance(error, (FileExistsError, FileNotFoundError)) or is_full(error):
                raise
        open(path, "xb").close()
        shutil.copy2(item.source, path)


def _is_placed(path: str, item: Item) -> bool:
    if isinstance(item, Symlink) or os.path.islink(path):
        return isinstance(item, Symlink) and os.path.islink(path) and os.readlink(path) == item.target
    if isinstance(item, Linked) and not item.apart:
        return os.path.samefile(item.source, path)
    executable = item.executable if isinstance(item, Written) else os.stat(item.source).st_mode & 0o100
    has_its_mode = os.name == "nt" or os.stat(path).st_mode & 0o7777 == (0o755 if executable else 0o644)
    return has_its_mode and files.sha256(path) == sha256_of(item)


def _replace(root: Root, path: str, item: Item, scratch: Path) -> None:
    draft = str(scratch / "draft")
    _create(draft, item)
    try:
        os.replace(draft, path)
    except PermissionError:  # Windows has it loaded.
        root.unlink(path)
        os.replace(draft, path)


def _link(pairs: list[tuple[str, str]]) -> bool:
    """Tells whether all could be linked."""
    try:
        for folder in sorted({path.rpartition(os.sep)[0] for _, path in pairs}):
            os.makedirs(folder, exist_ok=True)
        for source, path in pairs:
            os.link(source, path)
    except OSError:
        return False
    return True


def _after_plain_links(root: Root, top: str, layout: Layout, links: tuple[str, ...]) -> Layout:
    """Most of a new build is plain links, which all processors make. Returns what is left: all, if one failed."""
    pairs, left = [], {}
    for name, item in layout.items():
        if isinstance(item, Linked) and not item.apart and not name.startswith(links):
            pairs.append((item.source, top + name.replace("/", os.sep)))
        else:
            left[name] = item
    parts = [pairs[start : start + _LINKS_FOR_A_WORKER] for start in range(0, len(pairs), _LINKS_FOR_A_WORKER)]
    if len(parts) < 2:
        return layout
    with root.system.workers(worker_count()) as pool:
        return left if all(pool.map(_link, parts)) else layout


def place(root: Root, folder: Path, layout: Layout) -> None:
    """What is in place stays, and what differs is replaced in one move."""
    # One package may put its files into a folder that another has made a link.
    links = tuple(f"{name}/" for name, item in layout.items() if isinstance(item, Symlink))
    top = files.inside(folder, "")
    layout = _after_plain_links(root, top, layout, links)
    for parent in sorted({name[: name.rfind("/") + 1] for name in layout}):
        if not parent.startswith(links):
            os.makedirs(top + parent.replace("/", os.sep), exist_ok=True)
    with root.scratch() as scratch:
        for name, item in sorted(layout.items(), key=lambda each: not isinstance(each[1], Symlink)):
            path = top + name.replace("/", os.sep)
            try:
                _create(path, item)
            except FileNotFoundError:
                os.makedirs(os.path.realpath(os.path.dirname(path)), exist_ok=True)
                _create(path, item)
            except FileExistsError:
                if not _is_placed(path, item):
                    with suppress(IsADirectoryError):  # As with conda, a folder that is there stays.
                        _replace(root, path, item, scratch)
                    files.remove(scratch / "draft")

"""The layout of a stack's CUDA folder: a toolkit's files, with cuDNN merged into them."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Iterable

from gpulab.host import files
from gpulab.host.builds import manifest
from gpulab.host.builds.layout import Item, Layout, Linked, Symlink, linked
from gpulab.host.root import Root
from gpulab.host.steps import Overlay
from gpulab.host.store.entries import Entry, File

_CUDNN = ("bin/cudnn", "include/cudnn", "lib/x64/cudnn")  # A toolkit that was set up by hand may have another.


def _of_toolkit(root: Root, overlay: Overlay, folder: Path) -> Layout:
    toolkit = Path(overlay["toolkit"])
    hashes = manifest.recorded_hashes(root, toolkit.name)

    def item(name: str) -> Item:
        path = files.inside(toolkit, name)
        if os.path.islink(path):
            # A link into the toolkit would lead cuDNN's files there too.
            return Symlink(os.readlink(path).replace(f"{toolkit}/", f"{folder}/", 1))
        status = os.stat(path)
        return Linked(path, File(hashes[name], status.st_size, int(status.st_mtime), 0) if name in hashes else None)

    found: Layout = {}
    for rule in overlay["links"]:
        for source in sorted(toolkit.glob(rule["pattern"])):
            name, target = source.relative_to(toolkit).as_posix(), f"{rule['folder']}/{rule['name'] or source.name}"
            below = files.walk(source, "/") if source.is_dir() and not source.is_symlink() else [""]
            found.update({target.lstrip("/") + each: item(name + each) for each in below if not each.endswith("/")})
    return {name: each for name, each in found.items() if not name.startswith(_CUDNN)}


def layout(root: Root, build: str, overlay: Overlay, archives: Iterable[Entry]) -> Layout:
    found = _of_toolkit(root, overlay, root.build(build))
    for entry in archives:
        for name in (*entry.files, *entry.links):
            folder = next(rule["folder"] for rule in overlay["picks"] if fnmatchcase(name, rule["pattern"]))
            found[f"{folder}/{name}"] = linked(entry, name) if name in entry.files else Symlink(entry.links[name])
    return found

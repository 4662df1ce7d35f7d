"""The small Python that runs this program on Windows, apart from every stack.

It is a part of the Python of gpulab's conda. So a host that has conda gets it with no download, and any lock has its
packages. win_host.ps1 starts the first Python that answers: this one, conda's, or one that the controller sends.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

from gpulab.host import files, ownership
from gpulab.host.builds import manifest
from gpulab.host.root import Root, read_json

FOLDER = "share/gpulab-python"
PACKAGES = (
    "python",
    "vc14_runtime",
    "openssl",
    "ca-certificates",
    "libffi",
    "bzip2",
    "liblzma",
    "xz",
    "libzlib",
    "zstd",
)
SIZES = "gpulab.json"
WANTED = re.compile(
    r"python\.exe|(python3|vcruntime)\w*\.dll|DLLs/(?!_test|_tkinter|_sqlite)\w+\.pyd"
    r"|Lib/(?!(site-packages|test|idlelib|tkinter|turtledemo|ensurepip|pydoc_data|venv|unittest|asyncio)/).+\.py"
    r"|(Library/(bin|ssl)/)?((libcrypto|libssl|ffi|libbz2|liblzma|zlib|zstd)[\w-]*\.dll|cacert\.pem)",
    re.IGNORECASE,
)


def copy(prefix: Path, target: Path) -> None:
    """The libraries go beside python.exe, where Windows always looks."""
    sizes = {}
    for name in filter(WANTED.fullmatch, files.walk(prefix)):
        path = target / re.sub(r"^Library/\w+/", "", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(prefix / name, path)
        sizes[path.relative_to(target).as_posix()] = path.stat().st_size
    (target / SIZES).write_text(json.dumps(sizes))


def is_running(root: Root) -> bool:
    return Path(sys.prefix) == root.path / FOLDER


def require_whole(root: Root) -> None:
    """Ends the program if its Python is damaged, before it has done anything."""
    prefix = Path(sys.prefix)
    if ownership.BUILD.fullmatch(prefix.name):
        is_whole = not manifest.inspect(root, prefix.name).damage
    else:
        sizes = read_json(prefix / SIZES)
        is_whole = bool(sizes) and all((prefix / name).stat().st_size == size for name, size in sizes.items())
    if not is_whole:
        sys.exit(f"{prefix} is damaged.")
    for name in ("ssl", "bz2", "lzma", "zlib", "hashlib"):
        import_module(name)


def install(root: Root) -> None:
    """From the Python that is running, unless that is the one."""
    if not is_running(root):
        with root.scratch() as scratch:
            copy(Path(sys.prefix), scratch / "python")
            root.remove(root.path / FOLDER)
            files.make_folder((root.path / FOLDER).parent)
            files.patiently(os.rename, scratch / "python", root.path / FOLDER)

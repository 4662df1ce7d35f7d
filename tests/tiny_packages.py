"""Real archives of a few bytes each, and a lock of them."""

import atexit
import ctypes
import hashlib
import io
import json
import shutil
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from gpulab.base.version import Version
from gpulab.fetch.file import File
from gpulab.lock.model import Lock, Tools
from gpulab.plan.stacks import cuda_layout
from helpers import LOCK as REAL

FOLDER = Path(tempfile.mkdtemp(prefix="tiny-packages-"))
atexit.register(shutil.rmtree, FOLDER)
PLACEHOLDER = "/built/" + "placehold_" * 20
PYTHON = f'#!/bin/sh\nexec {sys.executable} "$@"\n'
CONTENT = "whole"


class Link(str):
    """A symbolic link's target."""


def _file(source, name, content):
    (path := FOLDER / hashlib.sha256(content).hexdigest()).write_bytes(content)
    return File(source, name, path.name, len(content))


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o755 if _bytes(content).startswith(b"#!/") else 0o600) << 16
            archive.writestr(member, content)
    return buffer.getvalue()


def tarred(files, compression=""):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), _bytes(content)
            member.mode, member.mtime, member.size = 0o775 if data.startswith(b"#!") else 0o664, 1700000000, len(data)
            if isinstance(content, Link):
                member.type, member.linkname, member.size = tarfile.SYMTYPE, content, 0
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zstd(data):
    library, output = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(2 * len(data) + 1000)
    return ctypes.string_at(output, library.ZSTD_compress(output, len(output), data, len(data), 1))


def archive(name, content):
    return _file("nvidia", name, content)


def conda(name, files, version="1.0", paths=(), **index):
    """`paths` are rows of paths.json."""
    info = {"info/index.json": json.dumps({"name": name, "version": version, "build_number": 0, **index})}
    info |= {"info/paths.json": json.dumps({"paths": paths}), "info/recipe/meta.yaml": ""}
    content = zipped({"info-a.tar.zst": zstd(tarred(info)), "pkg-a.tar.zst": zstd(tarred(files))})
    return _file("conda-forge", f"noarch/{name}-{version}-0.conda", content)


def wheel(name, files, version="1.0", metadata="", **info):
    """`info` names more files of its dist-info folder, less their .txt."""
    folder = f"{name}-{version}.dist-info"
    files = files | {f"{folder}/METADATA": f"Name: {name}\nVersion: {version}\n{metadata}", f"{folder}/RECORD": "wrong"}
    files |= {f"{folder}/{key}.txt": text for key, text in info.items()}
    return _file("pypi", f"{name}/{name}-{version}-py3-none-any.whl", zipped(files))


def python(os, version="3.13.1"):
    program = "python.exe" if os == "windows" else "bin/python"
    row = {"_path": "lib/prefix", "prefix_placeholder": PLACEHOLDER, "file_mode": "text"}
    return conda("python", {program: PYTHON, "lib/prefix": PLACEHOLDER}, version, [row])


def _entry(os, real):
    libraries = [each.pattern.replace("*", "1") for each in cuda_layout.libraries(os, Version(real.versions["cudnn"]))]
    folder, top = ("Library/bin", "Library/lib") if os == "windows" else ("targets/x86_64-linux/lib", "nvvm")
    toolkit = {f"{folder}/{name}": name for name in libraries if "cudnn" not in name} | {f"{top}/content": CONTENT}
    cudnn = {f"lib/{name}": name for name in libraries if "cudnn" in name} | {"include/cudnn.h": ""}
    return replace(
        real,
        cuda_source="conda-forge",
        toolkit=(conda("toolkit", toolkit),),
        cudnn=(conda("cudnn", cudnn),),
        python=(python(os, real.versions["python"]),),
        wheels=(wheel("package", {"package.py": "", "package_data/content": CONTENT}),),
    )


def _tools(os):
    launchers = {"Lib/venv/scripts/nt/python.exe": "launcher", "python.exe": "not this one"}
    launchers["Lib/ensurepip/_bundled/pip-1.whl"] = zipped({"pip/_vendor/distlib/t64.exe": "t64"})
    return Tools((conda("python", launchers, "3.10.0"),), (python(os), conda("conda", {"lib/content": CONTENT})))


ENTRIES = {os: _entry(os, REAL.stacks[name][os]) for os, name in (("linux", "current"), ("windows", "native"))}
LOCK = Lock({}, {os: _tools(os) for os in ENTRIES})

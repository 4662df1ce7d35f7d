"""Unpacking an archive into the store. Each file is hashed as it is written."""

from __future__ import annotations

import io
import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Iterable

from gpulab.host import files
from gpulab.host.commands import worker_count
from gpulab.host.errors import StepError, shown
from gpulab.host.root import Root
from gpulab.host.steps import Package, Texts, key_of
from gpulab.host.store import entries, zstd

# The rest of a conda package's info folder is its recipe and its tests.
_CONDA_INFO = ("info/index.json", "info/paths.json", "info/link.json", "info/has_prefix")
_LEADS_OUT = re.compile(r"^/|(^|/)\.\.(/|$)" + r"|[\\:]" * (os.name == "nt"))
_LARGE = 1 << 22  # Such members of a zip get threads of their own: one library is half of TensorFlow.
_ERRORS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


class _Draft:
    def __init__(self, folder: Path, package: Package) -> None:
        self.folder, self.package = folder, package
        self.files: entries.Files = {}
        self.links: Texts = {}
        self._folders: set[str] = set()

    def name_for(self, member: str) -> str:
        """Empty for a member that is not wanted. A part is kept by its name alone, so it cannot lead elsewhere."""
        if self.package["kind"] == "parts":
            base = re.split(r"[\\/:]", member)[-1]
            is_wanted = any(fnmatchcase(member if "/" in each else base, each) for each in self.package["parts"])
            return base if is_wanted and not member.startswith("info/") else ""
        name = member[2:] if member.startswith("./") else member
        if _LEADS_OUT.search(name):
            raise EOFError(f"its file {shown(name)} would lie outside it")
        return "" if self.package["kind"] == "conda" and name.startswith("info/") and name not in _CONDA_INFO else name

    def _path(self, name: str) -> str:
        path, folder = files.inside(self.folder, name), name.rpartition("/")[0]
        if folder not in self._folders:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._folders.add(folder)
        return path

    def write(self, name: str, source: IO[bytes], time: int, executable: object) -> None:
        if self.package["kind"] == "parts":
            executable = not name.endswith((".h", ".bc"))
        path, mode = self._path(name), 0o755 if executable else 0o644
        with source, open(path, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as target:
            sha256, size = files.digest(source, target), target.tell()
        os.utime(path, (time, time))
        self.files[name] = entries.File(sha256, size, time, mode)

    def add_tar(self, members: tarfile.TarFile) -> None:
        for member in members:
            name = "" if member.isdir() else self.name_for(member.name)
            if name and member.isfile():
                source = members.extractfile(member)
                assert source
                self.write(name, source, int(member.mtime), member.mode & 0o100)
            elif name and self.package["kind"] == "parts":
                self.links[name] = os.path.basename(member.linkname)
            elif name and member.issym():
                self.links[name] = member.linkname
            elif name and member.islnk() and (twin := self.name_for(member.linkname)) in self.files:
                shutil.copy2(files.inside(self.folder, twin), self._path(name))
                self.files[name] = self.files[twin]

    def _add_members(self, opened: zipfile.ZipFile, members: Iterable[tuple[str, zipfile.ZipInfo]]) -> None:
        time = entries.time_of(key_of(self.package))
        for name, member in members:
            del member.CRC  # So zipfile does not compute it. The whole archive has had the right SHA-256.
            self.write(name, opened.open(member), time, member.external_attr >> 16 & 0o111)

    def add_zip(self, archive: Path) -> None:
        def add_large() -> None:
            with zipfile.ZipFile(archive) as own:  # Python 3.8's cannot be shared between threads.
                self._add_members(own, queue)

        with zipfile.ZipFile(archive) as opened, ThreadPoolExecutor(worker_count()) as pool:
            wanted = {self.name_for(each.filename): each for each in opened.infolist() if not each.is_dir()}
            wanted.pop("", None)
            large = [each for each in wanted.items() if each[1].file_size > _LARGE]
            queue = iter(sorted(large, key=lambda each: -each[1].file_size))
            threads = [pool.submit(add_large) for _ in large[: worker_count()]]
            self._add_members(opened, (each for each in wanted.items() if each[1].file_size <= _LARGE))
            for each in threads:
                each.result()


def _fill(root: Root, draft: _Draft, archive: Path) -> None:
    if archive.suffix == ".conda":
        with zipfile.ZipFile(archive) as outer:
            for name in (each for each in outer.namelist() if each.endswith(".tar.zst")):
                inner = io.BufferedReader(zstd.Reader(outer.open(name), root.system.library("zstd")), 1 << 16)
                with inner, tarfile.open(fileobj=inner, mode="r:") as members:
                    draft.add_tar(members)
    elif archive.suffix in (".whl", ".zip"):
        draft.add_zip(archive)
    else:
        with tarfile.open(archive) as members:
            draft.add_tar(members)


def unpack(root: Root, package: Package, archive: Path) -> None:
    with root.scratch() as scratch:
        draft = _Draft(scratch / "files", package)
        draft.folder.mkdir()
        try:
            _fill(root, draft, archive)
        except _ERRORS as error:
            what = "wheel" if package["kind"] == "wheel" else "archive"
            fix = "Check its entry under 'files:'." if package["kind"] == "parts" else "Replace it."
            reason = str(error).splitlines()[0].rstrip(":")
            raise StepError(f"{archive.name} is no {what} ({reason}), though it has the locked hash. {fix}") from None
        entries.add(root, key_of(package), draft.folder, dict(sorted(draft.files.items())), draft.links)

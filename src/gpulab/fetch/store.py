"""The controller's cache of verified files. A file gets its final name only after its hash was right."""

import json
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from gpulab.base import text
from gpulab.base.errors import GpulabError
from gpulab.base.files import hash_file, write_atomically
from gpulab.base.meter import Meter
from gpulab.base.secrets import noted
from gpulab.catalog import Catalog
from gpulab.fetch import encrypted, sources
from gpulab.fetch.download import download, size_of
from gpulab.fetch.file import File
from gpulab.fetch.indexes import PYTORCH_ADVICE, own_index, pytorch_index
from gpulab.fetch.own_files import locked_name
from gpulab.fetch.settings import CHANNEL
from gpulab.resolve.vendor import how_to_supply
from gpulab.versions_file.model import OwnFile

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

PARALLEL_DOWNLOADS = 6
PROGRESS_SECONDS = 5
NOTES = ".notes"
_METER_SECONDS = 0.25


def _note(folder: Path, place: str, kind: str) -> Path:
    """Kept apart from the files, so that the folder can be served as a mirror."""
    return folder / NOTES / f"{place}.{kind}"


def forget(folder: Path, place: str) -> None:
    """Delete a store's file, and what was noted of it."""
    for path in (folder / place, *(_note(folder, place, kind) for kind in ("verified", "lock", "part"))):
        path.unlink(missing_ok=True)
        with suppress(OSError):  # It is not empty.
            path.parent.rmdir()


def distrust(folder: Path, place: str) -> None:
    """A store's file was found damaged, so the next fetch checks it again."""
    _note(folder, place, "verified").unlink(missing_ok=True)


class Store:
    def __init__(
        self,
        folder: Path,
        catalog: Catalog,
        own: Iterable[OwnFile],
        say: Callable[[str], None],
        mirror: str = "",
        indexes: Iterable[tuple[str, str]] = (),
    ) -> None:
        """With a mirror's URL, downloads come from there alone. `indexes` pairs a package with a URL."""
        self.folder = folder
        self.mirror = mirror
        self.nearby: Store | None = None  # Another store, whose files are copied and not downloaded again.
        self.meter: Meter | None = None  # Shows the progress, in place of `say`.
        self.catalog = catalog
        self.own = {locked_name(file): file for file in own}
        self.say = say
        self._indexes = list(dict.fromkeys(indexes))
        self._received: dict[str, int] = {}
        self._expected = 0
        self._last_report = time.monotonic()
        self._reporting = threading.Lock()

    def fetch_all(self, files: Iterable[File]) -> list[File]:
        """Make sure of every file. Returns them, each with its SHA-256."""
        files = list(dict.fromkeys(files))
        self._expected = sum(file.size for file in files if not self._path(file).exists())
        if self.meter:
            self.meter.start(self._expected)
        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            try:
                list(pool.map(self.fetch, sorted(files, key=lambda file: -file.size)))
            finally:
                pool.shutdown(cancel_futures=True)
                if self.meter:
                    self.meter.start(0)
        return [self.with_hash(file) for file in files]

    def with_hash(self, file: File) -> File:
        if file.sha256:
            return file
        path = self.fetch(file)
        return replace(file, sha256=self._verified_hash(file), size=path.stat().st_size)

    def fetch(self, file: File) -> Path:
        """The path of the verified file."""
        path = self._path(file)
        with self._keeping(file):
            if not self.holds(file):
                for folder in (path.parent, self._note(file, "lock").parent):
                    folder.mkdir(parents=True, exist_ok=True)
                with FileLock(self._note(file, "lock")):
                    if not self.holds(file):
                        self._bring(file)
        return path

    @contextmanager
    def _keeping(self, file: File) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GpulabError(
                f"Cannot keep {file.base_name} in {self.folder}: {error.strerror or error}.",
                "Make room there, or set GPULAB_CACHE_DIR to another folder.",
            ) from None

    def fetch_encrypted(self, file: File) -> Path:
        """The path of the file's encrypted copy."""
        path, plain = self._encrypted(file), self.fetch(file)
        with self._keeping(file), FileLock(self._note(file, "lock")):
            if not path.exists():
                encrypted.encrypt(plain, file.sha256, path)
        return path

    def adopt(self, file: File, made: Path) -> File:
        """Takes in a file that was made here, in a folder from `scratch`. Returns it with its hash."""
        sha256, path = hash_file(made), self._path(file)
        with self._keeping(file):
            for folder in (path.parent, self._note(file, "verified").parent):
                folder.mkdir(parents=True, exist_ok=True)
            made.replace(path)
            self._stamp(file, sha256)
        return replace(file, sha256=sha256, size=path.stat().st_size)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        (self.folder / NOTES).mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.folder / NOTES)

    def can_decrypt(self, file: File) -> bool:
        """Whether the mirror, or this folder as a copy of one, has the private file."""
        in_mirror = self.mirror and size_of(self.in_mirror(encrypted.place_of(file.sha256)))
        return bool(in_mirror) or self._encrypted(file).exists()

    def holds(self, file: File) -> bool:
        known = self._verified_hash(file)
        return bool(known) and file.sha256 in ("", known)

    def distrust(self, file: File) -> None:
        distrust(self.folder, file.place)
        self._encrypted(file).unlink(missing_ok=True)

    def _encrypted(self, file: File) -> Path:
        return self.folder / encrypted.place_of(file.sha256)

    def _path(self, file: File) -> Path:
        return self.folder / file.place

    def _note(self, file: File, kind: str) -> Path:
        return _note(self.folder, file.place, kind)

    def _verified_hash(self, file: File) -> str:
        """The hash that the file had when it was verified, if it has not been touched since."""
        try:
            stamp, status = json.loads(self._note(file, "verified").read_text()), self._path(file).stat()
        except (OSError, ValueError):
            return ""
        return str(stamp["sha256"]) if stamp["stat"] == [status.st_size, status.st_mtime_ns] else ""

    def _stamp(self, file: File, sha256: str) -> None:
        status = self._path(file).stat()
        stamp = {"sha256": sha256, "stat": [status.st_size, status.st_mtime_ns]}
        write_atomically(self._note(file, "verified"), json.dumps(stamp))

    def _bring(self, file: File) -> None:
        path, sha256 = self._path(file), file.sha256
        # A folder that was copied from elsewhere has the files, but its notes no longer fit.
        if not (sha256 and path.is_file() and hash_file(path) == sha256) and not self._decrypted(file):
            sha256 = self._download(file)
        self._stamp(file, sha256)
        if not file.sha256:
            checked = "its published MD5 is right" if file.md5 else "nothing was published to check it against"
            self.say(f"Notice: {file.base_name} has the SHA-256 {sha256} at its first download; {checked}.")

    def _decrypted(self, file: File) -> bool:
        """A mirror, or a copy of one, has a private file only in its encrypted form. Tells whether that gave it."""
        path, partial = self._encrypted(file), self._note(file, "part")
        if file.source in ("source", "built") and not path.exists() and self.can_decrypt(file):
            address = self.in_mirror(encrypted.place_of(file.sha256))
            download(address, partial, lambda count: self._progress(file, count), file.base_name, self._advice(file))
            path.parent.mkdir(exist_ok=True)
            partial.replace(path)
        if not path.exists():
            return False
        encrypted.decrypt(path, file.sha256, partial)
        if is_whole := hash_file(partial) == file.sha256:
            partial.replace(self._path(file))
        partial.unlink(missing_ok=True)
        return is_whole

    def _download(self, file: File) -> str:
        partial = self._note(file, "part")
        origin = self.nearby.fetch(file) if self.nearby and self.nearby.holds(file) else self.origin(file)
        # Bytes left by an earlier run may be of another file, so a resumed download gets a second, clean try.
        for _ in range(1 + partial.exists()):
            if isinstance(origin, Path):
                shutil.copyfile(origin, partial)
                sha256 = hash_file(partial)
            else:
                advice = self._advice(file)
                sha256 = download(origin, partial, lambda count: self._progress(file, count), file.base_name, advice)
            wanted, found = (file.sha256, sha256) if file.sha256 or not file.md5 else (file.md5, _md5(partial))
            if wanted in ("", found):
                partial.replace(self._path(file))
                return sha256
            partial.unlink()
        raise GpulabError(
            f"Wrong checksum: {file.base_name} has the hash {found}, but {wanted} is locked.",
            "The file was not used. If you replaced it on purpose, run 'gpulab lock --upgrade STACK'. "
            "Otherwise the download, the mirror or the lock is damaged.",
        )

    def _advice(self, file: File) -> str:
        if self.mirror:
            return "Bring the mirror up to date with 'gpulab mirror'. It holds a driver only if 'files:' lists it."
        if file.source == "pytorch":
            return PYTORCH_ADVICE
        other_way = " A file of NVIDIA's can also be given under 'files:'." * (file.source == "nvidia")
        return f"Check the network and the proxy.{other_way}"

    def in_mirror(self, place: str) -> str:
        return f"{self.mirror}/{quote(place)}"

    def origin(self, file: File) -> Path | str:
        own = self.own.get(file.name) if file.source == "files" else None
        if own and own.path and own.path.is_file():
            return own.path
        if self.mirror:
            return self.in_mirror(file.place)
        if file.source == CHANNEL:
            return sources.channel_url() + file.name
        for offer in self.offers(file):
            if offer.filename == file.base_name:
                return offer.url
        if own:
            if own.path:
                raise GpulabError(f"{own.path}, which line {own.line} names, is missing.", "Put it there.")
            return noted(own.url)
        for listed in self.catalog.vendor_files if file.source == "nvidia" else ():
            if listed.name == file.name:
                if listed.login:
                    supply = how_to_supply(listed.product, listed.version, listed.os)
                    raise GpulabError(f"NVIDIA gives {file.name} only after a login.", supply)
                return listed.url
        raise GpulabError(f"{file.source} no longer offers {file.base_name}.", "Run 'gpulab lock --upgrade'.")

    def offers(self, file: File) -> "list[DistributionPackage]":
        """All files of the same project in the index that this one comes from."""
        folder = file.name.partition("/")[0]
        if file.source == "pytorch":
            return pytorch_index(folder).files(file.package[0])
        if file.source == "index":
            found = [each for name, url in self._indexes if name == folder for each in own_index(url).files(name)]
            # Two stacks may name different indexes for one package.
            return sorted(found, key=lambda offer: offer.digests.get("sha256") != file.sha256)
        return sources.project_files(folder) if file.source == "pypi" else []

    def _progress(self, file: File, count: int) -> None:
        with self._reporting:
            self._received[file.place] = count
            if time.monotonic() - self._last_report < (_METER_SECONDS if self.meter else PROGRESS_SECONDS):
                return
            self._last_report = time.monotonic()
            done = sum(self._received.values())
            if self.meter:
                self.meter.show(done)
            else:
                total = f" of {text.size(self._expected)}" if self._expected >= done else ""
                self.say(f"Downloading: {text.size(done)}{total} ({file.base_name})")


def _md5(path: Path) -> str:
    return hash_file(path, "md5")

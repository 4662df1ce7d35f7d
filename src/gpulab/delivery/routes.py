"""Where a host gets each of its files: from the controller, from a mirror, or from the file's own source.

A private file travels encrypted, and an address that holds a source's password or token is never given to a host.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from gpulab.base.files import fingerprint
from gpulab.base.secrets import has_secret
from gpulab.fetch import encrypted
from gpulab.fetch.download import size_of
from gpulab.fetch.file import File
from gpulab.fetch.store import PARALLEL_DOWNLOADS, Store


@dataclass(frozen=True)
class Parcel:
    file: File
    origin: Path | str = field(repr=False)  # A file that the controller hands over, or a URL.
    is_encrypted: bool

    @property
    def size(self) -> int:
        return self.origin.stat().st_size if isinstance(self.origin, Path) else self.file.size

    @property
    def name(self) -> str:
        """By which a host asks the controller for it. The hash of an encrypted file is its key."""
        return Path(encrypted.place_of(self.file.sha256)).name if self.is_encrypted else self.file.sha256


@dataclass(frozen=True)
class Routes:
    store: Store
    mode: str
    run_folder: Path

    def through_controller(self, files: Iterable[File]) -> list[File]:
        return [file for file, source in self._sources(files).items() if not source]

    def parcels(self, files: Sequence[File]) -> list[Parcel]:
        sources = self._sources(files)
        found = [self._handed_over(each) for each in self.store.fetch_all(each for each in files if not sources[each])]
        found += (
            Parcel(file, url, url.endswith(encrypted.place_of(file.sha256))) for file, url in sources.items() if url
        )
        return found

    def _handed_over(self, file: File) -> Parcel:
        path = self.store.fetch_encrypted(file) if file.is_private else self.store.fetch(file)
        return Parcel(file, path, file.is_private)

    def _sources(self, files: Iterable[File]) -> dict[File, str]:
        """The address at which a host gets each file. Empty for one that the controller hands over."""
        files = list(files)
        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            return dict(zip(files, pool.map(self._source, files), strict=True))

    def _source(self, file: File) -> str:
        # A file that has no hash yet comes from the controller in every mode, so that all hosts get the same bytes.
        if self.mode in ("auto", "controller") or not file.sha256 or (file.is_private and self.mode == "direct"):
            return ""
        if self.mode == "direct":
            return self._once(file)
        place = self._once(file) if file.is_private else file.place
        return place and self.store.in_mirror(place)

    def _once(self, file: File) -> str:
        """A server is asked once in a run, not once for each host."""
        memo = self.run_folder / f"gpulab-url-{fingerprint(file.place, self.store.mirror)}"
        with FileLock(memo.with_suffix(".lock")):
            if not memo.exists():
                memo.write_text(self._private_place(file) if self.mode == "mirror" else self._open_address(file))
            return memo.read_text()

    def _open_address(self, file: File) -> str:
        return "" if has_secret(address := str(self.store.origin(file))) else address

    def _private_place(self, file: File) -> str:
        """An older mirror holds private files as they are, so they are safe only behind https."""
        place = encrypted.place_of(file.sha256)
        if size_of(self.store.in_mirror(place)) or not size_of(self.store.in_mirror(file.place)):
            return place
        self.store.say(f"Notice: the mirror holds {file.base_name} unencrypted. Run 'gpulab mirror' again.")
        return file.place if self.store.mirror.lower().startswith("https:") else ""

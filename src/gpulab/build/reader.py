"""A source package's archive and metadata, for locking. Each is got once."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from gpulab.base.errors import NotOfferedError
from gpulab.base.files import fingerprint, hash_file, write_atomically
from gpulab.build import project, snapshot
from gpulab.build.project import Metadata, Project
from gpulab.build.workshop import Builder, Job, Workshop
from gpulab.fetch.file import File
from gpulab.fetch.store import NOTES, Store
from gpulab.versions_file.addresses import Address


@dataclass(frozen=True)
class Snapshot:
    file: File
    address: Address
    commit: str = ""
    version: str = "0"  # What git's tags say.


def title_of(file: File) -> str:
    name, version = file.package
    return name if version == "0" else f"{name} {version}"


class Reader:
    def __init__(self, store: Store, builder: Builder | None = None) -> None:
        self.store, self.workshop = store, Workshop(store, builder)
        self._taken: dict[tuple[str, Address, str], Snapshot] = {}
        self._projects: dict[tuple[str, str], Project] = {}

    def take(self, name: str, address: Address, commit: str = "") -> Snapshot:
        """Its file has the version 0, until `named` gives it its own."""
        if (name, address, commit) not in self._taken:
            with self.store.scratch() as folder:
                made, checkout = Path(folder, "source.tar"), snapshot.Checkout("", "0")
                if address.folder:
                    snapshot.of_folder(address.folder, made)
                else:
                    self.store.say(f"Fetching {name} with git")
                    checkout = snapshot.of_repository(address, commit, made)
                sha256 = hash_file(made)
                file = self.store.adopt(File("source", f"{sha256[:12]}/{name}-0.tar", sha256), made)
            self._taken[name, address, commit] = Snapshot(file, address, *checkout)
        return self._taken[name, address, commit]

    def named(self, file: File, version: str) -> File:
        """The same archive, under a name that has this version."""
        named = replace(file, name=f"{file.sha256[:12]}/{file.package[0]}-{version}.tar")
        if not self.store.holds(named):
            with self.store.scratch() as folder:
                Path(folder, "link").hardlink_to(self.store.fetch(file))
                self.store.adopt(named, Path(folder, "link"))
        return named

    def project(self, file: File, subdirectory: str = "") -> Project:
        if (key := (file.identity, subdirectory)) not in self._projects:
            self._projects[key] = project.read(self.store.fetch(file), title_of(file), subdirectory)
        return self._projects[key]

    def metadata(self, file: File, subdirectory: str, conditions: object, job: Callable[[], Job]) -> Metadata:
        """`job` is for a package that has to be run for it. That answer is kept for as long as `conditions` stay."""
        found = self.project(file, subdirectory).metadata
        note = self.store.folder / NOTES / "metadata" / fingerprint(file.identity, subdirectory, conditions)
        with suppress(OSError, ValueError, TypeError):
            found = found or Metadata(**json.loads(note.read_text()))
        if not found:
            found = self.workshop.metadata(job())
            note.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(note, json.dumps(asdict(found)))
        try:
            return replace(found, version=str(Version(found.version)))
        except InvalidVersion:
            cause = f"{file.package[0]} gives {found.version[:60]!r} as its version, which is none."
            raise NotOfferedError(cause, "Choose another release or commit.") from None

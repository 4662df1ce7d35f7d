"""What differs between Linux and Windows. Each has one class of this kind, and all other code is the same on both."""

from __future__ import annotations

import ctypes
from abc import ABC, abstractmethod
from concurrent.futures import Executor
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, ContextManager, Iterable

from gpulab.host.steps import Params, Texts

if TYPE_CHECKING:
    from gpulab.host.root import Root


class System(ABC):
    windows: bool
    folders: tuple[str, ...]  # The ones that gpulab needs in its root.
    published_fields: set[str]
    unsearched: str  # A pattern for the folders in which users keep no environments.

    # Files

    @abstractmethod
    def try_lock(self, path: Path) -> IO[bytes] | None:
        """None while another process has it. Closing the file frees it, and so does the end of the process."""

    @abstractmethod
    def flush(self, folder: Path, names: Iterable[str]) -> None:
        """Returns once these files are on the disk. A name is one in the folder, or a whole path on its disk."""

    @abstractmethod
    def protect(self, folder: Path, open_for_notes: bool = False) -> None:
        """Only administrators may change it. With `open_for_notes`, every user may add files of their own."""

    @abstractmethod
    def untrusted_owner(self, folder: Path) -> str:
        """Whoever owns it, if that is no administrator."""

    # Manifests

    @abstractmethod
    def listing(self, folder: Path, with_modes: bool) -> Texts:
        """By name: a file's size, time and unusual mode, or where a link leads."""

    @abstractmethod
    def dump(self, table: Texts, kind: str) -> str:
        """A listing or a table of hashes, as this system's records have it."""

    @abstractmethod
    def load(self, text: str, kind: str) -> Texts: ...

    # Programs

    @abstractmethod
    def library(self, name: str) -> ctypes.CDLL:
        """`crypto` or `zstd`."""

    @abstractmethod
    def workers(self, count: int) -> Executor: ...

    @abstractmethod
    def process_options(self, scratch: Path, prefix: Path | None, lock: IO[bytes] | None) -> dict[str, Any]:
        """For subprocess, so that none of the connecting user's settings reach a program of the build at `prefix`."""

    @abstractmethod
    def as_a_user(self, root: Root, build: Path, unprivileged: bool) -> ContextManager[tuple[Path, dict[str, Any]]]:
        """A folder and options for subprocess, with which a stack's Python meets what it would for a user."""

    # The root

    @abstractmethod
    def facts(self, root: Root) -> Params:
        """What a look tells of the machine."""

    @abstractmethod
    def settle(self, root: Root) -> None:
        """Puts into a claimed root whatever this program needs there."""

    @abstractmethod
    def leave(self, root: Root) -> None:
        """Takes that away again."""

    # Names

    @abstractmethod
    def names(self, root: Root) -> dict[Path, str]:
        """Every name in the root that leads to a build, whatever the records say."""

    @abstractmethod
    def is_intact(self, record: Params) -> bool: ...

    @abstractmethod
    def publish(self, root: Root, step: Params) -> None: ...

    @abstractmethod
    def take_away(self, root: Root, name: str) -> None:
        """What was published for a name."""

    # Users

    @abstractmethod
    def builds_in_use(self, root: Root) -> dict[str, str]:
        """For each build that a running program needs, one such program."""

    @abstractmethod
    def shell(self, note: Path, pid: int) -> str:
        """The shell that wrote a note, in words. Empty if it has ended."""

    @abstractmethod
    def owner(self, path: Path) -> str:
        """Empty if it is not known."""

    @abstractmethod
    def is_deleted(self, prefix: str, note: Path) -> bool | None:
        """Whether the environment that a note names is gone. None if it may be on a disk that is away."""

    @abstractmethod
    def resolve(self, path: str) -> str:
        """A path that a user wrote, in the one form by which paths are compared."""

    @abstractmethod
    def places(self, near: Iterable[str]) -> list[str]:
        """Where users may keep environments, starting with those of `near` that are safe to look into."""

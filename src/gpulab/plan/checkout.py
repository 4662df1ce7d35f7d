"""The lab folder that a run starts from, and what git can tell of its history."""

import getpass
import socket
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from gpulab.base.files import fingerprint
from gpulab.versions_file.model import VersionsFile

_SETTINGS = ("*.yml", "*.yaml", "*.lock", "*.ini", "*_vars/*", ":!.gpulab")
_MACHINE_ID = Path("/etc/machine-id")


@dataclass(frozen=True)
class Revision:
    """A checkout's content: a commit that others can have, and git's ids of the files that differ from it."""

    commit: str
    edits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Checkout:
    id: str = ""
    who: str = ""
    files: tuple[Path, ...] = ()  # The lock and the versions file.
    now: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @classmethod
    def of(cls, file: VersionsFile) -> "Checkout":
        lock = file.lock_path.resolve()
        # Not the host's name: AWX starts each job in a container with a new one.
        machine = _MACHINE_ID.read_text() if _MACHINE_ID.is_file() else ""
        who = f"{getpass.getuser()} on {socket.gethostname()}, from {lock.parent}"
        return cls(fingerprint(machine.strip(), lock.parent), who, (lock, file.path.resolve()))

    def _git(self, *arguments: object) -> str | None:
        """None if it fails, as it does outside a repository."""
        try:
            command = ["git", "-C", str(self.files[0].parent), *map(str, arguments)]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="surrogateescape")
        except (IndexError, OSError):
            return None
        return None if done.returncode else done.stdout.strip()

    @cached_property
    def uncommitted(self) -> list[str]:
        """The lab folder's files that differ from the last commit. Of new files, only those that hold settings."""
        changed = self._git("diff", "--name-only", "--relative", "-z", "HEAD")
        if changed is None:  # There is no history to tell by.
            return []
        new = self._git("ls-files", "-z", "--others", "--exclude-standard", "--", *_SETTINGS) or ""
        return sorted(filter(None, f"{changed}\0{new}".split("\0")))

    @cached_property
    def revision(self) -> Revision | None:
        # A commit that has not been pushed may yet be rebased.
        commit = self._git("merge-base", "HEAD", "@{upstream}") or self._git("rev-parse", "--verify", "HEAD")
        if not commit:
            return None
        changed = (self._git("diff", "--name-only", "--relative", "-z", commit) or "").split("\0")
        paths = {self.files[0].parent / name for name in changed}
        paths |= {path for path in self.files if not self._git("ls-files", "--", path)}
        edits = self._git("hash-object", "--", *sorted(filter(Path.is_file, paths)))
        return None if edits is None else Revision(commit, tuple(edits.split()))

    def descends_from(self, other: Revision, since: datetime) -> bool:
        """Whether the history here has all of the other's content. `since` is when that was used."""
        if self._git("merge-base", "--is-ancestor", "--end-of-options", other.commit, "HEAD") is not None:
            log = self._git("log", "--format=", "--raw", "--no-abbrev", "-m", f"{other.commit}..HEAD") or ""
            return set(other.edits) <= set(log.split())
        # A clone of the last commit alone, as ansible-pull and CI systems make, has only its date to show.
        is_shallow = self._git("rev-parse", "--is-shallow-repository") == "true"
        return is_shallow and int(self._git("log", "-1", "--format=%ct") or 0) > since.timestamp()

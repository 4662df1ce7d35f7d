"""Where a run unpacks files before the role that installs them starts. That role does whatever is missing here."""

from __future__ import annotations

import fcntl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils.root import SYSTEM_PATH, Root, entries, remove

_AREA = "cache/files/.ahead"


def place(root: Root, name: str) -> Path:
    """Only this run's files are used: an earlier run may have lost power before its own were on the disk."""
    return root.path / _AREA / root.run / name


def start_wheels(root: Root, build: str, python: str, wheels: list[str]) -> None:
    """Have uv unpack the wheels into a cache of its own. It outlives this module, and holds a lock until it ends."""
    folder = place(root, build)
    options = ["--no-config", "--offline", "--no-index", "--no-deps", "--cache-dir", "uv", "--target", "unused"]
    pythons = ["--python", sys.executable, "--python-version", python]
    with suppress(OSError):
        folder.mkdir(0o700, parents=True)  # Whoever can open the lock can hold it.
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.Popen(
                [root.program("uv"), "pip", "install", *options, *pythons, *wheels],
                cwd=folder,
                env={"PATH": SYSTEM_PATH, "HOME": str(folder), "TMPDIR": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )


def _wait(folder: Path) -> None:
    with suppress(FileNotFoundError), (folder / "lock").open("r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


def take_wheels(root: Root, build: str, cache: Path) -> None:
    """Move uv's cache to where the installation looks for it."""
    folder = place(root, build)
    _wait(folder)
    with suppress(FileNotFoundError):
        (folder / "uv").rename(cache)
    root.discard(folder)


def clear(root: Root, but: str = "") -> None:
    """Delete what runs have unpacked and not used."""
    for run in (each for each in entries(root.path / _AREA) if each.name != but):
        for folder in run.glob("env-*"):
            _wait(folder)
        remove(run)

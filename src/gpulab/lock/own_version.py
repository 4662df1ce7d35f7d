"""The version of gpulab that a lab folder pins, so that colleagues do not undo each other's work."""

from importlib import metadata
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.text import read_text

FILE = ".gpulab-version"


def running() -> str:
    return metadata.version("gpulab")


def require(folder: Path) -> None:
    if not (folder / FILE).is_file():
        return
    pinned = read_text(folder / FILE, 1024).text.strip().lower().removeprefix("v")
    if not f"{running()}.".startswith(f"{pinned}."):
        raise InputError(
            f"This lab uses gpulab {pinned[:40]!r}, as its {FILE} says, and this is gpulab {running()}.",
            f"Install that version. To move the whole lab, read the changelog, and write {running()} into that file.",
        )

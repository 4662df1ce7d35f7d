"""Packages from a git repository, a folder or a wheel, as the versions file names them."""

import os
import re
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.base.secrets import has_secret, without_login
from gpulab.importing._entries import Entry, Notes


def with_name(entry: Entry) -> Entry:
    """A repository that the line gives no name for is at first called as its address ends."""
    if entry.name or not entry.address:
        return entry
    repository = re.sub(r"(://[^/]*/[^@#]*).*", r"\1", entry.address).rstrip("/")
    return replace(entry, name=canonicalize_name(repository.rpartition("/")[2].removesuffix(".git")))


def usable(entry: Entry, lab: Path, fetch: bool, notes: Notes) -> Entry | None:
    """`lab` is the folder of the versions file."""
    if entry.missing:
        notes.lose(entry.line, entry.missing)
        return None
    if entry.path:
        path = Path(os.path.relpath(entry.path.resolve(), lab.resolve())).as_posix()
        return replace(entry, address=f"{path}/" if path in (".", "..") else path if path[:3] == "../" else f"./{path}")
    if not fetch:
        notes.lose(entry.line, "gpulab contacts a file's addresses only if you ask. Import with --fetch to build it.")
        return None
    # git@ in an address for SSH is no secret.
    is_ssh = re.match(r"git\+ssh://\w+@", entry.address)
    address = entry.address if is_ssh else without_login(entry.address)
    if "$" in address or has_secret(without_login(address)):
        notes.lose(entry.line, "Its address has a token or a variable. Add it to 'packages' yourself.")
        return None
    if address != entry.address:
        notes.change(entry.line, "The stack has it without its login, which git has to know by itself.")
    return replace(entry, address=address)

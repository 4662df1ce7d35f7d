"""Comparing two builds."""

import hashlib
import os


def contents(build):
    """Each file's mode and hash. Bytecode holds the path that it was first compiled for, so it counts by its name."""
    found = {}
    for path in build.rglob("*"):
        name = path.relative_to(build).as_posix()
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif name.endswith(".pyc"):
            found[name] = ""
        elif path.is_file():
            with path.open("rb") as stream:
                found[name] = (path.stat().st_mode, hashlib.file_digest(stream, "sha256").hexdigest())
    return found

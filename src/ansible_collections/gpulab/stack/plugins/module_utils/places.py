"""Looking into the folders where users keep their work."""

from __future__ import annotations

import os
import pwd
import re
import stat
from contextlib import suppress
from itertools import islice
from typing import Any

USUAL = ("/opt", "/usr/local", "/home", "/srv", "/data", "/scratch")
MOST_NAMES = 5000
SKIPPED = {"node_modules", "pkgs", "site-packages", "snap", "lib", "include", "__pycache__", ".git", "conda-bld"}
# A look into these may wait for servers far away.
_WORLDWIDE = {"afs", "cvmfs", "net"}
_SYSTEMS_OWN = {"bin", "boot", "dev", "etc", "lib", "lib64", "proc", "run", "sbin", "snap", "sys", "usr", "var"}


def names(folder: str) -> list[str]:
    """A data set's folder may hold millions of files."""
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return sorted(entry.name for entry in islice(entries, MOST_NAMES))
    return []


def matches(path: str, pattern: str) -> list[Any]:
    """Only what the pattern finds leaves the host, since a user's link may lead to any file. A pipe is not read."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), errors="replace") as stream:
                return re.findall(pattern, stream.read(256 * 1024), re.MULTILINE)
    return []


def homes() -> list[str]:
    """Accounts of a directory service may have folders in /home and no line in /etc/passwd."""
    found = {user.pw_dir for user in pwd.getpwall() if user.pw_uid == 0 or 1000 <= user.pw_uid < 60000}
    return sorted((found | {f"/home/{name}" for name in names("/home")}) - {"/"})


def of_users() -> list[str]:
    """Wherever a user may be able to write."""
    return [*homes(), *USUAL, "/var/tmp", *(f"/{name}" for name in names("/") if name not in _SYSTEMS_OWN | _WORLDWIDE)]

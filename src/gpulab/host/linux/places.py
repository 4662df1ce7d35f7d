"""Looking into the folders where users keep their work."""

from __future__ import annotations

import pwd
from pathlib import Path

from gpulab.host.files import names
from gpulab.host.linux import processes

USUAL = ("/opt", "/usr/local", "/home", "/srv", "/data", "/scratch")
SKIPPED = {"node_modules", "pkgs", "site-packages", "snap", "lib", "include", "__pycache__", ".git", "conda-bld"}
# A look into these may wait for servers far away.
_WORLDWIDE = {"afs", "cvmfs", "net"}
_SYSTEMS_OWN = {"bin", "boot", "dev", "etc", "lib", "lib64", "proc", "run", "sbin", "snap", "sys", "usr", "var"}
# Disks and home folders are mounted in these, so a folder that is missing from one may come back.
_MOUNT_PARENTS = ("/", "/home", "/mnt", "/media", "/media/*", "/run/media", "/run/media/*", "/net")


def is_deleted(prefix: Path, owner: int) -> bool | None:
    """None if the environment may be on a disk that is not mounted, or that root may not read."""
    for folder in (prefix, *prefix.parents):
        try:
            status = folder.stat()
        except FileNotFoundError:
            continue
        except OSError:
            break
        if folder in (prefix, prefix.parent):
            return folder != prefix
        if not any(folder.match(pattern) for pattern in _MOUNT_PARENTS):
            return owner == status.st_uid != 0 or processes.is_home_of(owner, folder) or None
        break
    return None


def homes() -> list[str]:
    """Accounts of a directory service may have folders in /home and no line in /etc/passwd."""
    found = {user.pw_dir for user in pwd.getpwall() if user.pw_uid == 0 or 1000 <= user.pw_uid < 60000}
    return sorted((found | {f"/home/{name}" for name in names("/home")}) - {"/"})


def of_users() -> list[str]:
    """Wherever a user may be able to write."""
    return [*homes(), *USUAL, "/var/tmp", *(f"/{name}" for name in names("/") if name not in _SYSTEMS_OWN | _WORLDWIDE)]

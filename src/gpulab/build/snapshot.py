"""A folder or a git commit as one archive, whose bytes depend on nothing but the files."""

import hashlib
import os
import re
import stat
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpulab.base import text
from gpulab.base.errors import GpulabError
from gpulab.base.files import hash_file
from gpulab.base.secrets import without_login
from gpulab.fetch import sources
from gpulab.versions_file.addresses import Address

MAX_BYTES = 2 * 10**9
MAX_FILES = 200_000
TIME = 1_577_836_800  # Of every file. A wheel cannot hold one from before 1980.
_GIT_SECONDS = 1800
_LEFT_BY_TOOLS = re.compile(r"\.(git|gpulab|venv|tox|eggs|\w+_cache|ipynb_checkpoints)|__pycache__|.*\.egg-info")
# A lab may lie in a repository's own folder. Its inventory holds passwords, and its lock would lock itself.
_OF_A_LAB = re.compile(
    r"versions\.(ya?ml|lock|schema\.json)|ansible\.cfg|inventories|(group|host)_vars|\.env|\.vault.*"
)


class Checkout(NamedTuple):
    commit: str
    version: str  # By its tags, for a package that takes its version from git.


def _git(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    environment = inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"} | variables
    command = ["git", "-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            timeout=_GIT_SECONDS,
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, "", "git is not installed on the controller.")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"It did not end within {_GIT_SECONDS // 60} minutes.")


def _ignored(folder: Path) -> set[str]:
    """Where git ignores the whole folder, as it may a clone's copy, that says nothing of the files inside."""
    listed = _git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {name.rstrip("/") for name in listed.stdout.split("\0")}


def _walk(top: Path, is_checkout: bool) -> Iterator[str]:
    ignored = set() if is_checkout else _ignored(top)

    def is_wanted(parent: Path, name: str) -> bool:
        path = parent / name
        if is_checkout or name == ".git":
            return name != ".git"
        is_of_lab = _OF_A_LAB.fullmatch(name) or (name.endswith(".lock") and path.with_suffix(".yml").exists())
        is_made = parent == top and name in ("build", "dist") and not (path / "__init__.py").exists()
        is_environment = any((path / each).exists() for each in ("pyvenv.cfg", "conda-meta"))
        is_ignored = _LEFT_BY_TOOLS.fullmatch(name) or path.relative_to(top).as_posix() in ignored
        return not (is_of_lab or is_ignored or (path.is_dir() and (is_made or is_environment)))

    for parent, folders, files in os.walk(top):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name not in links and is_wanted(Path(parent), name)]
        wanted = (Path(parent, name) for name in files + links if is_wanted(Path(parent), name))
        yield from (path.relative_to(top).as_posix() for path in wanted if path.is_symlink() or path.is_file())


def _members(folder: Path, is_checkout: bool = False) -> list[tuple[tarfile.TarInfo, Path]]:
    """A link stays a link, so nothing from outside the folder comes along."""
    found, size = [], 0
    for name in _walk(folder, is_checkout):
        member, status = tarfile.TarInfo(f"source/{name}"), (folder / name).lstat()
        member.mtime, member.mode = TIME, 0o755 if status.st_mode & stat.S_IXUSR else 0o644
        if stat.S_ISLNK(status.st_mode):
            member.type, member.linkname = tarfile.SYMTYPE, os.readlink(folder / name)
        else:
            member.size = status.st_size
        found.append((member, folder / name))
        if (size := size + member.size) > MAX_BYTES or len(found) > MAX_FILES:
            raise GpulabError(
                f"{'The repository' if is_checkout else folder} has more than {text.size(MAX_BYTES)} "
                f"or {MAX_FILES:,} files, which is the limit for a package's source.",
                "Move data and checkpoints out of it, or list them in its .gitignore.",
            )
    return sorted(found, key=lambda each: each[0].name)


def _unreadable(error: OSError) -> GpulabError:
    return GpulabError(f"Cannot take the source {error.filename}: {error.strerror}.", "Check its rights, and the disk.")


def content_of(folder: Path) -> str:
    """Changes whenever the folder's archive would."""
    digest = hashlib.sha256()
    try:
        for member, path in _members(folder):
            digest.update(repr((member.name, member.mode, member.linkname or hash_file(path))).encode())
    except OSError as error:
        raise _unreadable(error) from None
    return digest.hexdigest()


def of_folder(folder: Path, target: Path, is_checkout: bool = False) -> None:
    try:
        with tarfile.open(target, "w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
            for member, path in _members(folder, is_checkout):
                if member.issym():
                    archive.addfile(member)
                    continue
                with path.open("rb") as stream:
                    archive.addfile(member, stream)
    except OSError as error:
        raise _unreadable(error) from None


def of_repository(address: Address, commit: str, target: Path) -> Checkout:
    """With its submodules. Without a `commit`, it is the one that the address names today."""
    url = sources.with_variables(address.url, "A git address under 'packages'")
    shown = url if url.startswith("ssh:") else without_login(url)
    server, bare = ("/".join(each.split("/")[:3]) + "/" for each in (url, shown))
    # The login goes through the environment, where other users cannot see it. It also opens submodules on that server.
    variables = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{server}.insteadOf",
        "GIT_CONFIG_VALUE_0": bare,
    }
    variables["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git" + ":file" * address.is_local
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:

        def attempt(*arguments: str) -> subprocess.CompletedProcess[str]:
            return _git(Path(scratch), *arguments, **variables)

        def run(*arguments: str) -> None:
            if (done := attempt(*arguments)).returncode:
                said = " ".join(" ".join(done.stderr.strip().splitlines()[-3:]).split())
                raise GpulabError(f"git cannot fetch {shown}: {said}", "Check the address, the network and the login.")

        def commit_of(*names: str) -> str:
            found = (attempt("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").stdout for name in names)
            return next(filter(None, found), "").strip()

        run("clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", shown, ".")
        ref = commit or address.ref or "HEAD"
        found = commit_of(f"origin/{ref}", ref)
        if not found and not attempt("fetch", "--quiet", "origin", ref).returncode:
            found = commit_of("FETCH_HEAD")
        if not found:
            fix = "Run 'gpulab lock --upgrade-package NAME'." if commit else "Check what follows the last '@'."
            raise GpulabError(f"{shown} has no branch, tag or commit '{ref}'.", fix)
        run("checkout", "--quiet", "--detach", found)
        run("submodule", "--quiet", "update", "--init", "--recursive")
        of_folder(Path(scratch), target, is_checkout=True)
        tag = re.search(r"(\d+(?:\.\d+)+).*-(\d+)-g", attempt("describe", "--tags", "--long").stdout)
    return Checkout(found, tag[1] + f".post{tag[2]}" * (tag[2] != "0") if tag else "0")

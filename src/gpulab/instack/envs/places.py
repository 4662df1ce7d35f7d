"""Where a user's environments are, and putting a new one in place so that no failure leaves half of one."""

import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .errors import EnvError, UsageError

WINDOWS = os.name == "nt"
SCRIPTS = "Scripts" if WINDOWS else "bin"
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_WORK = ".gpulab-work"


@dataclass(frozen=True)
class Venv:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def python(self) -> Path:
        return self.path / SCRIPTS / ("python.exe" if WINDOWS else "python")

    @property
    def configuration(self) -> dict[str, str]:
        try:
            lines = (self.path / "pyvenv.cfg").read_text("utf-8", "replace").splitlines()
        except OSError:
            return {}
        return {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines)}

    @property
    def stack(self) -> str:
        """Empty if gpulab-env did not make it."""
        return self.configuration.get("gpulab-stack", "")

    @property
    def build(self) -> str:
        found = re.search(r"[\\/]builds[\\/](env-[\w-]+)", self.configuration.get("home", ""))
        return found[1] if found else ""

    @property
    def series(self) -> str:
        """uv and virtualenv write `version_info`."""
        version = self.configuration.get("version") or self.configuration.get("version_info", "")
        return ".".join(version.split(".")[:2])

    def site(self, series: str) -> Path:
        return self.path / ("Lib" if WINDOWS else f"lib/python{series}") / "site-packages"

    @property
    def sites(self) -> list[Path]:
        """Its own first. It has another if pip ran on a host whose stack has another Python."""
        others = sorted(self.path.glob("lib/python*/site-packages"))
        return [each for each in dict.fromkeys([self.site(self.series), *others]) if each.is_dir()]


def folder() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("GPULAB_ENVS") or "~/.gpulab/envs")))


def named(name: str) -> Venv:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!a} cannot be a name. Use letters, digits, '.', '_' and '-', with no path.")
    return Venv(folder() / name)


def existing() -> list[Venv]:
    for aside in folder().glob(f"{_WORK}/old/*"):
        with suppress(EnvError, OSError), locked(Venv(folder() / aside.name)):
            pass
    return [each for each in map(Venv, sorted(folder().glob("[!.]*"))) if each.stack]


def _work(venv: Venv, kind: str) -> Path:
    (venv.path.parent / _WORK / kind).mkdir(parents=True, exist_ok=True)
    return venv.path.parent / _WORK / kind / venv.name


def _delete(path: Path) -> None:
    """What is left, as of a file that a job on NFS has open, goes the next time."""
    shutil.rmtree(path, ignore_errors=True)


@contextmanager
def locked(venv: Venv) -> Iterator[None]:
    """One command at a time changes an environment. It first undoes what a killed one has left."""
    with _work(venv, "locks").open("a") as lock:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise EnvError(f"Another gpulab-env is at work on '{venv.name}'. Wait until it ends.") from None
        except OSError:  # The disk has no locks.
            pass
        if _work(venv, "old").exists() and not os.path.lexists(venv.path):
            _work(venv, "old").rename(venv.path)
        _discard(venv, _work(venv, "old"), _work(venv, "new"))
        yield


def _discard(venv: Venv, *paths: Path) -> None:
    """Each is moved first, so that no part of one can be taken for a whole."""
    trash = _work(venv, "trash")
    trash.mkdir(exist_ok=True)
    for path in filter(os.path.lexists, paths):
        path.rename(trash / os.urandom(4).hex())
    _delete(trash)


def _forget(root: str, path: Path) -> None:
    """The note with which the start-up hook keeps the environment's build."""
    for note in Path(root, "personal").glob(f"*.{zlib.crc32(os.fsencode(path)):08x}"):
        with suppress(OSError):
            note.unlink()


@contextmanager
def _movable(venv: Venv) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        fix = "Shut down its kernels and programs, leave its folder, and run this again."
        raise EnvError(f"'{venv.name}' is in use, or is not yours ({error.strerror}). {fix}") from None


@contextmanager
def draft_of(root: str, venv: Venv) -> Iterator[Venv]:
    """The draft takes the environment's place if the block ends well."""
    draft, aside = _work(venv, "new"), _work(venv, "old")
    try:
        yield Venv(draft)
        with _movable(venv):
            if venv.path.exists():
                venv.path.rename(aside)
            draft.rename(venv.path)
    finally:
        if aside.exists() and not venv.path.exists():
            aside.rename(venv.path)
        _discard(venv, draft, aside)
        _forget(root, draft)


def _kernel(venv: Venv) -> Path:
    """Where jupyter_core looks for a user's kernels."""
    usual = os.environ.get("APPDATA" if WINDOWS else "XDG_DATA_HOME") or Path.home() / ".local/share"
    return Path(
        os.environ.get("JUPYTER_DATA_DIR") or Path(usual, "jupyter"), "kernels", f"gpulab-env-{venv.name.lower()}"
    )


def add_kernel(venv: Venv) -> None:
    path = _kernel(venv) / "kernel.json"
    if not path.exists():  # Its owner may have edited it.
        argv = [str(venv.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        path.parent.mkdir(parents=True, exist_ok=True)
        spec = {"argv": argv, "display_name": f"{venv.name} (yours, on {venv.stack})", "language": "python"}
        path.write_text(json.dumps(spec, indent=1) + "\n")


def kernels_python(venv: Venv) -> str:
    """The Python that a kernel of this name starts, if there is one. It may be under another GPULAB_ENVS."""
    try:
        return str(json.loads((_kernel(venv) / "kernel.json").read_bytes())["argv"][0])
    except (OSError, ValueError, LookupError, TypeError):
        return ""


def remove_kernel(venv: Venv) -> None:
    _delete(_kernel(venv))


def remove(root: str, venv: Venv) -> None:
    with _movable(venv):
        _discard(venv, venv.path)
    if kernels_python(venv) == str(venv.python):
        remove_kernel(venv)
    _forget(root, venv.path)

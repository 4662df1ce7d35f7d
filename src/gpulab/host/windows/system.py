"""The host program's layer for Windows."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterable, Iterator

from gpulab.host import files, ownership, records
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Params, Texts
from gpulab.host.system import System
from gpulab.host.windows import api, own_python, published

# By SID, because the names are translated.
_SYSTEM, _ADMINISTRATORS, _USERS, _CREATOR = "S-1-5-18", "S-1-5-32-544", "S-1-5-32-545", "S-1-3-0"
_RULES = f"(A;OICI;FA;;;{_SYSTEM})(A;OICI;FA;;;{_ADMINISTRATORS})(A;OICI;0x1200a9;;;{_USERS})"  # Users read and run.
_RULES_FOR_NOTES = f"(A;;0x2;;;{_USERS})(A;OIIO;FA;;;{_CREATOR})"
_SECONDS_BEFORE_1970 = 62_135_596_800  # A manifest counts from the year 1, as .NET does.
_USERS_SETTINGS = re.compile("CONDA|MAMBA|PIP_|UV_|PYTHON")
_LIBRARIES = {"zstd": "zstd.dll", "crypto": "libcrypto*.dll"}


def _list(folder: str, found: Texts, prefix: str = "") -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if not entry.is_dir():
                status = entry.stat(follow_symlinks=False)
                found[name] = f"{status.st_size} {int(status.st_mtime)}"
            # Python writes bytecode, and conda its caches, whenever the user who runs them can.
            elif files.is_folder(entry) and entry.name != "__pycache__" and name not in ("pkgs", "envs"):
                _list(entry.path, found, f"{name}/")


def _shifted(entry: str, seconds: int) -> list[str]:
    size, time = entry.split()
    return [size, str(int(time) + seconds)]


def _is_local(path: str) -> bool:
    """A path on a share is never looked at: this account would log on to whichever machine a user has named."""
    return any(path.upper().startswith(drive.upper()) for drive in api.drives())


class Windows(System):
    windows = True
    folders = ("bin", "builds", "cache", "envs", "jobs", "personal", "records", "share", "store", "tmp")
    published_fields = {"variables", "path"}  # noqa: RUF012
    unsearched = (
        r"(?i)Windows|Program Files.*|Microsoft|Packages|node_modules|pkgs|site-packages|Lib|__pycache__|\.git|\$.*"
    )

    def try_lock(self, path: Path) -> IO[bytes] | None:
        return api.open_alone(path)

    def flush(self, folder: Path, names: Iterable[str]) -> None:
        if not api.flush(f"\\\\.\\{folder.drive}"):
            for name in names:
                api.flush(name if os.path.isabs(name) else files.inside(folder, name))

    def protect(self, folder: Path, open_for_notes: bool = False) -> None:
        """Nothing is inherited, since C:\\ lets every user create files."""
        api.set_security(folder, f"O:{_ADMINISTRATORS}D:P{_RULES}{_RULES_FOR_NOTES * open_for_notes}")

    def untrusted_owner(self, folder: Path) -> str:
        owner = api.owner_sid(folder)
        return "" if owner in (_SYSTEM, _ADMINISTRATORS, api.own_sid()) else owner

    def listing(self, folder: Path, with_modes: bool) -> Texts:
        found: Texts = {}
        _list(files.long(folder), found)
        return found

    def dump(self, table: Texts, kind: str) -> str:
        rows = (
            [name, *(_shifted(each, _SECONDS_BEFORE_1970) if kind == "listing" else [each])]
            for name, each in table.items()
        )
        return "\n".join(sorted(map("\t".join, rows)))

    def load(self, text: str, kind: str) -> Texts:
        table = dict(line.split("\t", 1) for line in text.splitlines() if line)
        if kind == "hashes":
            return table
        return {name: " ".join(_shifted(each, -_SECONDS_BEFORE_1970)) for name, each in table.items()}

    def library(self, name: str) -> ctypes.CDLL:
        for folder in (Path(sys.prefix), Path(sys.prefix, "Library/bin")):
            for path in folder.glob(_LIBRARIES[name]):
                return ctypes.CDLL(str(path))
        raise StepError(f"gpulab's Python lacks {_LIBRARIES[name]}. Delete {sys.prefix}, and run again.")

    def workers(self, count: int) -> Executor:
        return ThreadPoolExecutor(count)

    def process_options(self, scratch: Path, prefix: Path | None, lock: IO[bytes] | None) -> dict[str, Any]:
        variables = {name: value for name, value in os.environ.items() if not _USERS_SETTINGS.match(name)}
        variables.update(dict.fromkeys(("TEMP", "TMP", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(scratch)))
        folders = [str(prefix), str(prefix / "Library" / "bin"), str(prefix / "Scripts")] if prefix else []
        path = os.pathsep.join([*folders, os.environ.get("PATH", "")])
        return {"env": {**variables, "PATH": path, "PYTHONUTF8": "1", "NO_GCE_CHECK": "true"}}

    @contextmanager
    def as_a_user(self, root: Root, build: Path, unprivileged: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
        """In a folder with an ASCII path, which the user's own temporary folder may not have."""
        folder = root.path / f"probe-{root.run}"
        root.remove(folder)
        folder.mkdir()
        try:
            yield folder, self.process_options(folder, None, None)
        finally:
            with suppress(OSError):
                root.remove(folder)

    def facts(self, root: Root) -> Params:
        """What win_host.ps1 cannot tell of the machine without gpulab's records."""
        jobs, cuda = root.read_all("jobs"), api.variable("CUDA_PATH")
        for job in jobs.values():  # An installer that is at work has set it, and will put it back.
            cuda = job.get("variables", {}).get("CUDA_PATH", cuda)
        cuda = records.published(root, "_shared").get("replaced", {}).get("CUDA_PATH") or cuda or ""
        foreign = "" if published.is_inside(root, cuda) else cuda
        return {"installer_jobs": list(jobs), "foreign_cuda": foreign, "lacks_python": not own_python.is_running(root)}

    def settle(self, root: Root) -> None:
        own_python.install(root)

    def leave(self, root: Root) -> None:
        """win_host.ps1 runs this from a copy of gpulab's Python, since Windows deletes no program that is running."""
        # gpulab's conda.bat lends conda the notes' folder for its temporary files.
        own = [*root.path.glob("probe-ansible-local-*"), *root.path.glob("personal/__conda_tmp_*.txt")]
        for path in (
            *own,
            *(root.path / "jobs" / name for name in root.read_all("jobs")),
            root.path / own_python.FOLDER,
        ):
            root.remove(path)

    def names(self, root: Root) -> dict[Path, str]:
        home = rf"^home = .*[\\/]builds[\\/]({ownership.BUILD.pattern})"
        found = {path: files.matches(str(path / "pyvenv.cfg"), home) for path in files.entries(root.path / "envs")}
        return {path: builds[0] for path, builds in found.items() if builds}

    def is_intact(self, record: Params) -> bool:
        return published.is_intact(record)

    def publish(self, root: Root, step: Params) -> None:
        published.publish(root, step)

    def take_away(self, root: Root, name: str) -> None:
        published.take_away(root, name)

    def builds_in_use(self, root: Root) -> dict[str, str]:
        """Each environment has a python.exe of its own. A CUDA folder shares its libraries with others."""
        found = {}
        for build in ownership.builds(root):
            for path in root.build(build).glob("bin/*.dll" if build.startswith("cuda-") else "python*.exe"):
                with suppress(OSError):
                    if api.is_loaded(path):
                        found[build] = "a running program"
        return found

    def shell(self, note: Path, pid: int) -> str:
        is_running = api.program_of(pid) in ("cmd", "powershell", "powershell_ise", "pwsh")
        return f"a shell in which it is activated (pid {pid})" if is_running else ""

    def owner(self, path: Path) -> str:
        return ""

    def is_deleted(self, prefix: str, note: Path) -> bool | None:
        return not os.path.isdir(prefix) if _is_local(prefix) else None

    def resolve(self, path: str) -> str:
        return os.path.normcase(os.path.normpath(path))

    def places(self, near: Iterable[str]) -> list[str]:
        return api.drives()

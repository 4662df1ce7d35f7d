"""Listing a host's toolkits, cuDNNs and environments. It runs no program that it finds."""

from __future__ import annotations

import glob
import os
import pwd
import re
import shutil
import time
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import Any

from gpulab.host.files import MOST_NAMES, matches, names
from gpulab.host.linux.places import SKIPPED, USUAL, homes
from gpulab.host.root import Root
from gpulab.host.steps import Params

_DEPTH = 5
_SYSTEM_LIBRARIES = ("/usr/lib/x86_64-linux-gnu", "/usr/local/lib")
_SYSTEM_NVCC = "/usr/bin/nvcc"  # Of Ubuntu's own package.
_PROFILES = ("/etc/environment", "/etc/profile", "/etc/profile.d/*.sh", "/etc/bash.bashrc")
_SETTING = r"^\s*(?:export\s+)?((?:LD_LIBRARY_PATH|CUDA_HOME|CUDA_PATH|PYTHONPATH)=\S+|PATH=\S*(?:cuda|conda)\S*)"


def _owner(path: str) -> str:
    with suppress(OSError, KeyError):
        return pwd.getpwuid(os.stat(path).st_uid).pw_name
    return ""


def _package_folders(path: str) -> list[str]:
    pythons = [name for name in names(f"{path}/lib") if re.fullmatch(r"python[23]\.[0-9]+", name)]
    folders = (f"{path}/lib/{name}/{kind}-packages" for name in pythons for kind in ("site", "dist"))
    # conda links python3.1 to python3.10.
    return [each for each in folders if os.path.isdir(each) and not os.path.islink(os.path.dirname(each))]


def _environment(path: str, folder: str, kind: str) -> Params:
    metadata = [name for name in names(folder) if name.endswith((".dist-info", ".egg-info", ".egg-link"))]
    direct = [name for name in metadata if os.path.exists(f"{folder}/{name}/direct_url.json")]
    return {
        "path": path,
        "kind": kind,
        "owner": _owner(path),
        "python": "".join(re.findall(r"/python([0-9.]+)/[a-z]+-packages$", folder)),
        "conda": [name for name in names(f"{path}/conda-meta") if name.endswith(".json")],
        "metadata": metadata,
        "direct": [name for name in direct if not matches(f"{folder}/{name}/INSTALLER", "^conda")],
        "torch": matches(f"{folder}/torch/version.py", r"^cuda\b[^=\n]*= *'?(None|[0-9.]+)"),
    }


def _toolkit(path: str) -> Params:
    found = matches(f"{path}/version.json", r'"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"([0-9.]+)')
    found += matches(f"{path}/version.txt", r"^CUDA Version ([0-9.]+)")
    return {"path": path, "versions": found or matches(f"{path}/include/cuda.h", r"^#define CUDA_VERSION\s+([0-9]+)")}


def _cudnns(folders: list[str]) -> list[Params]:
    files = (f"{folder}/{name}" for folder in folders for name in names(folder) if name.startswith("libcudnn.so."))
    real = sorted({os.path.realpath(each) for each in files})
    return [{"path": each, "versions": re.findall(r"\.so\.([0-9.]+)$", each)} for each in real]


class _Search:
    def __init__(self, left_out: str, seconds: int) -> None:
        self.seen = {os.path.realpath(left_out)}
        self.deadline = time.monotonic() + seconds
        self.environments: list[Params] = []
        self.toolkits: list[Params] = []
        self.unread = 0

    def run(self, places: list[str]) -> bool:
        """Shallow folders come first. Tells whether the time was enough."""
        queue = deque((os.path.realpath(place), 0) for place in places if "\0" not in place)
        while queue and time.monotonic() < self.deadline:
            path, depth = queue.popleft()
            if path not in self.seen and os.path.isdir(path):
                self.seen.add(path)
                queue += self.visit(path, depth)
        return not queue

    def visit(self, path: str, depth: int) -> list[tuple[str, int]]:
        """Record what the folder is, and give the folders to search next."""
        folders = _package_folders(path)
        if os.path.isdir(f"{path}/conda-meta"):
            self.environments.append(_environment(path, next(iter(folders), os.devnull), "conda"))
            return [] if os.path.islink(f"{path}/envs") else [(f"{path}/envs", _DEPTH - 1)]
        is_venv = os.path.isfile(f"{path}/pyvenv.cfg")
        self.environments += [_environment(path, each, "venv" if is_venv else "plain") for each in folders]
        is_toolkit = "cuda" in path.lower() and bool(_toolkit(path)["versions"])
        if is_toolkit:
            self.toolkits.append(_toolkit(path))
        if is_venv or is_toolkit or depth >= _DEPTH:
            return []
        try:
            with os.scandir(path) as entries:
                inside = [each for each in islice(entries, MOST_NAMES) if each.is_dir(follow_symlinks=False)]
        except OSError:
            self.unread += 1
            return []
        return sorted((each.path, depth + 1) for each in inside if each.name not in SKIPPED)


def _library_paths() -> list[Params]:
    found = []
    for patterns, setting in ((("/etc/ld.so.conf", "/etc/ld.so.conf.d/*.conf"), r"^\s*(/\S+)"), (_PROFILES, _SETTING)):
        for path in sorted(path for pattern in patterns for path in glob.glob(pattern)):
            values = (each for each in matches(path, setting) if not re.search(r"-linux-gnu|^/usr/local/lib$", each))
            found += [{"source": path, "value": value} for value in values]
    return found


def _disks(places: list[str]) -> list[Params]:
    by_device: dict[int, Params] = {}
    for place in places:
        with suppress(OSError):
            by_device.setdefault(os.stat(place).st_dev, {"path": place, "free": shutil.disk_usage(place).free})
    return list(by_device.values())


def _as_text(value: Any) -> Any:
    """A file's name need not be UTF-8, and Ansible's results must be."""
    if isinstance(value, dict):
        return {key: _as_text(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_text(each) for each in value]
    return os.fsencode(value).decode(errors="backslashreplace") if isinstance(value, str) else value


def act(root: Root, params: Params) -> Params:
    folders = homes()
    # conda lists each environment that it makes, wherever that is.
    listed = [path for home in folders for path in matches(f"{home}/.conda/environments.txt", r"^/.+")]
    known = [path for path in listed if os.path.isdir(f"{path}/conda-meta") and not path.startswith(f"{root.path}/")]
    search = _Search(str(root.path), params["seconds"])
    complete = search.run([*known, *params["paths"], *folders, *USUAL])
    if os.path.exists(_SYSTEM_NVCC):
        search.toolkits.append(_toolkit("/usr"))
    paths = _library_paths()
    named = [part for each in paths for part in re.findall(r"/[^:\"'$]+", each["value"])]
    in_toolkits = [f"{each['path']}/lib64" for each in search.toolkits]
    found = {
        "environments": search.environments,
        "toolkits": search.toolkits,
        "cudnns": _cudnns([*in_toolkits, *named, *_SYSTEM_LIBRARIES]),
        "library_paths": paths,
        "disks": _disks(["/", *USUAL, *params["paths"]]),
        "complete": complete,
        "unread": search.unread,
    }
    return {"changed": False, "found": _as_text(found)}

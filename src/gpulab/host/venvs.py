"""Finding users' virtual environments, since one that was moved, or has never run, has left no note."""

from __future__ import annotations

import os
import re
import time
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import Iterable, Iterator, NamedTuple

from gpulab.host import files, ownership
from gpulab.host.root import Root

SECONDS = 60
_DEPTH = 9


class Venv(NamedTuple):
    path: str
    build: str  # Empty if its Python is not of this root.
    has_packages: bool  # It sees the build's packages, and needs more than its Python.


def read(root: Root, path: str) -> Venv | None:
    settings = dict(files.matches(f"{path}/pyvenv.cfg", r"^(home|include-system-site-packages) *= *(.*\S)"))
    if "home" not in settings or "\0" in settings["home"]:
        return None
    builds, home = (root.system.resolve(str(each)) for each in (root.path / "builds", settings["home"]))
    build = re.match(f"{re.escape(builds + os.sep)}({ownership.BUILD.pattern})", home)
    return Venv(path, build[1] if build else "", settings.get("include-system-site-packages", "").lower() == "true")


def search(root: Root, places: Iterable[str]) -> Iterator[Venv]:
    """Those on this root's builds. Shallow folders come first, for as long as the time lasts."""
    queue, skipped = deque((place, 0) for place in places), re.compile(root.system.unsearched)
    seen, deadline = {root.system.resolve(str(root.path))}, time.monotonic() + SECONDS
    while queue and time.monotonic() < deadline:
        path, depth = queue.popleft()
        if os.path.normcase(path) in seen:
            continue
        seen.add(os.path.normcase(path))
        venv = read(root, path)
        if venv and venv.build:
            yield venv
        if depth < _DEPTH:
            with suppress(OSError), os.scandir(path) as entries:
                inside = [each for each in islice(entries, files.MOST_NAMES) if files.is_folder(each)]
                queue += ((each.path, depth + 1) for each in inside if not skipped.fullmatch(each.name))

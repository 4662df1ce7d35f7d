"""gpulab's own Python for Windows hosts, as a zip. A bare host can open no conda package."""

import shutil
import tempfile
from pathlib import Path

from filelock import FileLock
from rattler.package_streaming import extract

from gpulab.base.files import fingerprint
from gpulab.fetch.store import NOTES, Store
from gpulab.host.windows import own_python
from gpulab.lock.model import Tools, identity


def zipped(store: Store, tools: Tools) -> Path:
    packages = tuple(file for file in tools.conda if file.package[0] in own_python.PACKAGES)
    path = store.folder / NOTES / f"python-{fingerprint(identity(packages), own_python.WANTED.pattern)}.zip"
    store.fetch_all(() if path.exists() else packages)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with tempfile.TemporaryDirectory() as scratch:
                for number, package in enumerate(packages):
                    extract(store.fetch(package), Path(scratch, str(number)))
                    shutil.copytree(Path(scratch, str(number)), Path(scratch, "whole"), dirs_exist_ok=True)
                own_python.copy(Path(scratch, "whole"), Path(scratch, "own"))
                Path(shutil.make_archive(str(path.with_suffix(".part")), "zip", Path(scratch, "own"))).replace(path)
    return path

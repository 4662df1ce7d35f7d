"""Running another program."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from gpulab.host.errors import FREE_SPACE, StepError, tail

_MOST_WORKERS = 8  # Others may be training on this machine.
_SAYS_FULL = re.compile("No space left on device|Disk quota exceeded|not enough space on the disk")
_NEARLY_FULL = 1 << 20


def worker_count() -> int:
    return min(os.cpu_count() or 1, _MOST_WORKERS)


def execute(what: str, command: list[str], folder: Path, options: dict[str, Any]) -> str:
    """Returns all that it printed."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=folder, **{**streams, **options})
    output = str(done.stdout.decode(errors="replace"))
    if not done.returncode:
        return output
    if _SAYS_FULL.search(output) or shutil.disk_usage(folder).free < _NEARLY_FULL:
        raise StepError(f"{what} failed, because the disk of {folder.parent} is full. {FREE_SPACE}")
    raise StepError(f"{what} failed with exit status {done.returncode}:\n{tail(output)}")

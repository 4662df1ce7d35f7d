"""Running the system's own programs."""

from __future__ import annotations

import os
import subprocess
from typing import Callable

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
NOBODY = (65534, 65534)


def output_of(*command: str, seconds: int = 60) -> tuple[int | None, str]:
    """The exit status (None if there is no such program) and all that it printed, untranslated."""
    environment = {**os.environ, "LC_ALL": "C", "PATH": f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}".lstrip(":")}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            timeout=seconds,
        )
    except OSError:
        return None, ""
    except subprocess.TimeoutExpired:
        return -1, f"no answer in {seconds} seconds"
    return done.returncode, done.stdout.decode(errors="replace")


def becoming(user: tuple[int, int]) -> Callable[[], None]:
    """For subprocess's preexec_fn. Its own option for this needs Python 3.9."""

    def become() -> None:
        os.setgroups([])
        os.setgid(user[1])
        os.setuid(user[0])

    return become

"""Lets a run finish when its output has lost its reader, as after '| head'.

Ansible's thread for results also prints what workers say. It ends at a broken pipe, and the run then waits forever.
"""

import sys
from collections.abc import Callable
from functools import partial


def _write(write: Callable[[bytes], int], data: bytes) -> int:
    try:
        return write(data)
    except BrokenPipeError:
        return len(data)


def ignore_broken_pipes() -> None:
    """Ansible has put its own locks on these streams, so they are changed in place."""
    for stream in (sys.stdout, sys.stderr):
        file = getattr(stream.buffer, "raw", stream.buffer)
        file.write = partial(_write, file.write)  # type: ignore[method-assign]

"""How a step fails."""

from __future__ import annotations

import errno
from contextlib import contextmanager
from typing import Any, Iterator

FREE_SPACE = "Free some space (playbooks/prune.yml deletes old builds), and run again."
_WINDOWS_FULL = (39, 112, 1295)  # ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL and ERROR_DISK_QUOTA_EXCEEDED.


class StepError(Exception):
    """Its message names the cause and the fix. The details go into the task's result."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def is_full(error: BaseException) -> bool:
    codes = getattr(error, "errno", None), getattr(error, "winerror", None)
    return codes[0] in (errno.ENOSPC, errno.EDQUOT) or codes[1] in _WINDOWS_FULL


@contextmanager
def unless_full() -> Iterator[None]:
    """For bookkeeping that must not keep anyone from freeing a full disk."""
    try:
        yield
    except OSError as error:
        if not is_full(error):
            raise


def tail(text: str, lines: int = 15) -> str:
    return "\n".join(text.strip().splitlines()[-lines:])


def shown(name: object) -> str:
    """A name that a user chose, with nothing in it that a terminal would act on."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(name))

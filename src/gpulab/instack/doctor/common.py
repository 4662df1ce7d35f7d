"""What the doctor's parts share: a finding, running a program, and comparing paths."""

import os
from collections import namedtuple

from .. import programs

MYPY = False
if MYPY:
    from typing import Any, List, Optional, Tuple

WINDOWS = os.name == "nt"
ERROR, WARNING = "error", "warning"
ASK_FOR_REPAIR = "Ask the administrator to run site.yml."

Finding = namedtuple("Finding", "severity cause message fix")


def run(command: "List[str]", seconds: int, environment: "Any" = None) -> "Tuple[Optional[int], str]":
    """The exit status (None if the program cannot be started) and all that it printed."""
    done = programs.run(command, seconds, environment)
    return done["status"], done["output"]


def last_words(printed: str, length: int = 400) -> str:
    return " ".join(printed.split())[-length:].rstrip(".")


def inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies in it. Nothing lies in ""."""
    real, top = (os.path.join(os.path.normcase(os.path.realpath(each)), "") for each in (path, folder))
    return bool(folder) and real.startswith(top)


def names_in(folder: str) -> "List[str]":
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def some(names: "List[str]", most: int = 4) -> str:
    return ", ".join(names[:most]) + (" and %d more" % (len(names) - most) if len(names) > most else "")


def unset(variable: str) -> str:
    if WINDOWS:
        return "Run 'set %s=' (in PowerShell, '$env:%s = $null'), and take it out of your variables." % (
            (variable,) * 2
        )
    return "Run 'unset %s', and take it out of your shell's start-up files." % variable

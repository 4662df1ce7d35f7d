"""Where pip puts what a user adds to a stack. hooks/packages.py knows the same from inside the stack."""

import glob
import os
import site

from .installed import canonical

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Set

WINDOWS = os.name == "nt"


def series(stack: "Dict[str, Any]") -> str:
    return ".".join(stack["versions"]["python"].split(".")[:2])


def base(stack: "Dict[str, Any]") -> str:
    own = os.path.join(os.path.expanduser("~"), ".gpulab", "packages", stack["name"].lower())
    return os.environ.get("PYTHONUSERBASE") or own


def site_in(folder: str, python: str) -> str:
    inside = "Python" + python.replace(".", "") if WINDOWS else "lib/python" + python
    return os.path.join(folder, inside, "site-packages")


def _names_in(folder: str) -> "Set[str]":
    return {canonical(os.path.basename(each).partition("-")[0]) for each in glob.glob(glob.escape(folder) + "/*-info")}


def left_behind(stack: "Dict[str, Any]") -> "Dict[str, List[str]]":
    """By folder: what the user installed for an earlier Python of the stack, and does not have for this one."""
    if "python" not in stack.get("versions", ()):
        return {}
    bases = [base(stack), site.getuserbase()]
    folders = sorted(glob.glob(site_in(glob.escape(bases[0]), "*")), key=os.path.getmtime, reverse=True)
    folders += [site_in(bases[1], series(stack["previous"]))] if stack.get("previous") else []
    present = {name for each in bases for name in _names_in(site_in(each, series(stack)))}
    for build in glob.glob(glob.escape(stack["folder"]) + ("/Lib" if WINDOWS else "/lib/python*") + "/site-packages"):
        present |= _names_in(build)
    found = {}
    for folder in folders:
        missing = _names_in(folder) - present
        if missing:
            found[folder] = sorted(missing)
            present |= missing
    return found

"""Packages that Python finds before the stack's: in the user's site folder, on PYTHONPATH, or in the current folder."""

import os
import re

from . import python
from .common import ERROR, WARNING, Finding, inside, names_in, some, unset

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Set

# A framework imports some of these only when they are first used.
VITAL = {"tensorflow", "torch", "jax", "jaxlib", "keras", "tf_keras", "numpy", "h5py", "google.protobuf"}
# Careless packages install these, and every project has its own.
COMMONPLACE = {"test", "tests", "docs", "examples", "setup", "conftest", "__init__", "__main__"}


def importable(folder: str, namespace: str = "") -> "Set[str]":
    """A folder without __init__.py hides nothing itself, but what is in it can, as google/protobuf does."""
    found = set()
    for name in names_in(folder):
        path = os.path.join(folder, name)
        module = re.fullmatch(r"(\w+)(\.py|(\.[\w-]+)?\.(so|pyd))", name)
        if module:
            found.add(namespace + module.group(1))
        elif os.path.exists(os.path.join(path, "__init__.py")):
            found.add(namespace + name)
        elif not namespace and name.isidentifier() and name != "__pycache__":
            found |= importable(path, name + ".")
    return found - COMMONPLACE


def _hidden_by(folder: str, later: "List[str]", seen: "Dict[str, Any]") -> "List[str]":
    """Of the standard library, only what the framework imports counts: a script may well be called turtle.py."""
    own, hidden = importable(folder), set()
    for place in later if own else []:
        if inside(place, seen["build"]):
            both = own & importable(place)
            hidden |= both if os.path.basename(place) == "site-packages" else both & set(seen.get("modules", []))
    return sorted(hidden, key=lambda name: (name not in VITAL, name))


def findings(seen: "Dict[str, Any]", current_folder: str, pythonpath: str) -> "Iterator[Finding]":
    if not seen.get("build"):
        return
    chosen = [os.path.abspath(each) for each in pythonpath.split(os.pathsep)] if pythonpath else []
    path = [current_folder] + seen["path"]
    for index, folder in enumerate(path):
        # What a personal environment holds is there on purpose.
        if inside(folder, seen["build"]) or inside(folder, seen["prefix"]) or folder in path[index + 1 :]:
            continue
        hidden = _hidden_by(folder, path[index + 1 :], seen)
        if not hidden:
            continue
        if folder in chosen:
            where, fix = "%s, on PYTHONPATH," % folder, unset("PYTHONPATH")
        elif folder == seen["user_site"]:
            where = "%s, where 'pip install --user' puts packages," % folder
            fix = (
                "Remove each with 'python -m pip uninstall PACKAGE', or set PYTHONNOUSERSITE=1. "
                "Keep your own packages in an environment: python -m venv --system-site-packages FOLDER"
            )
        elif index == 0:
            where, fix = "The current folder, %s," % folder, "Rename what has that name, or work in another folder."
        else:
            where, fix = folder, "Remove the .pth file that adds this folder, or uninstall that package."
        matters = python.framework(seen) not in seen or set(hidden) & (VITAL | set(seen["modules"]))
        message = "%s shadows the stack's %s." % (where, some(hidden))
        yield Finding(ERROR if matters else WARNING, "shadowed-package", message, fix)

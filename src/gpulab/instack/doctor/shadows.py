"""Packages that Python finds before the stack's, and packages of the user's that it does not find."""

import os
import re

from .. import own_packages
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
        elif index == 0:
            where, fix = "The current folder, %s," % folder, "Rename what has that name, or work in another folder."
        else:
            where, fix = folder, "Remove the .pth file that adds this folder, or uninstall that package."
        matters = python.framework(seen) not in seen or set(hidden) & (VITAL | set(seen["modules"]))
        message = "%s shadows the stack's %s." % (where, some(hidden))
        yield Finding(ERROR if matters else WARNING, "shadowed-package", message, fix)


def own_package_findings(seen: "Dict[str, Any]", stack: "Dict[str, Any]") -> "Iterator[Finding]":
    if not stack:
        return
    site = [each for each in seen["path"] if inside(each, seen["build"]) and each.endswith("site-packages")]
    own = importable(seen["user_site"]) if seen["user_site"] in seen["path"] else set()
    unused = sorted(own.intersection(importable(site[0]))) if own and site else []
    if unused:
        message = "%s has your own %s, and Python uses the stack's." % (seen["user_site"], some(unused))
        fix = "If you need other versions, run: gpulab-env create NAME --on %s PACKAGE==VERSION" % stack["name"]
        yield Finding(WARNING, "unused-package", message, fix)
    for folder, left in [] if python.is_personal(seen) else sorted(own_packages.left_behind(stack).items()):
        message = "You installed %s for another Python than the stack's, in %s." % (some(left), folder)
        fix = "If you still need them, run: gpulab-env upgrade %s" % stack["name"]
        yield Finding(WARNING, "left-behind", message, fix)

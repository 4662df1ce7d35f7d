"""What a user has installed beside a stack. Each stack has a folder for that, which Python searches after the stack."""

import os
import site
import sys
from importlib.machinery import PathFinder

import _gpulab_names as names
import _gpulab_settings as settings
from _gpulab_startup import MODULE, SITE, WINDOWS

MYPY = False
if MYPY:
    from typing import Any


def base() -> str:
    """In the place of ~/.local, unless the user has chosen another. Empty where Python takes nothing of a user's."""
    if not site.ENABLE_USER_SITE or sys.prefix != settings.BUILD:
        return ""
    own = os.path.join(os.path.expanduser("~"), ".gpulab", "packages", (names.stack() or names.BUILD).lower())
    return os.environ.get("PYTHONUSERBASE") or own


def site_in(folder: str) -> str:
    inside = "Python%d%d" if WINDOWS else "lib/python%d.%d"
    return os.path.join(folder, inside % sys.version_info[:2], "site-packages")


def add() -> None:
    """Also while Python runs: the folder may be new, or have a new .pth file."""
    folder = base()
    if folder and os.path.isdir(site_in(folder)):
        own = site_in(folder)
        if own not in sys.path:
            sys.path.insert(sys.path.index(site.USER_SITE) if site.USER_SITE in sys.path else len(sys.path), own)
        site.addsitedir(own)
        site.USER_BASE = folder  # Jupyter looks there for what a package brings for it.
        scripts = os.path.join(os.path.dirname(own), "Scripts") if WINDOWS else os.path.join(folder, "bin")
        path = [each for each in os.environ.get("PATH", os.defpath).split(os.pathsep) if each != scripts]
        path.insert(sum(each.startswith(settings.BUILD) for each in path), scripts)
        os.environ["PATH"] = os.pathsep.join(path)
        guard()


def _is_with_another_python(name: str, folder: str) -> bool:
    parent = folder if WINDOWS else os.path.join(folder, "lib")
    others = {os.path.join(parent, each, "site-packages") for each in names.entries(parent)} - {site_in(folder)}
    return any(each.partition(".")[0] == name for other in others for each in names.entries(other))


def find_again(name: str) -> "Any":
    """For a module that the user's own code asks for, and that was not found."""
    folder = base()
    if not folder:
        return None
    known = list(sys.meta_path)
    add()
    sys.path_importer_cache.pop(site_in(folder), None)
    finders = [PathFinder] + [each for each in sys.meta_path if each not in known]  # type: Any
    spec = next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)
    problem = "you installed %s for another Python than this stack's %d.%d. " % (name, *sys.version_info[:2])
    if not spec and _is_with_another_python(name, folder):
        names.say(problem + "To move your packages, run: gpulab-env upgrade " + (names.stack() or "STACK"))
    elif not spec and site.USER_SITE and _is_with_another_python(name, site.USER_SITE.rsplit(os.sep, 3 - WINDOWS)[0]):
        names.say(problem + "Install it again with pip.")
    return spec


class _Guard:
    """Keeps the user's packages from breaking the stack's, in the two ways that coming last does not prevent."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec = None if path else PathFinder.find_spec(name)  # type: Any
        later = tuple(each + os.sep for each in sys.path[sys.path.index(SITE) + 1 :]) if SITE in sys.path else ()
        if not (spec and (spec.origin or "").startswith(later)) or spec.origin.startswith(settings.BUILD):
            return spec
        # A package wins over a folder with no __init__.py, such as google or nvidia, wherever it lies on the path.
        stacks = PathFinder.find_spec(name, [SITE])
        if stacks:
            return stacks
        loading = (getattr(sys.modules.get(each), "__spec__", None) for each in (MODULE, "keras"))
        if any(getattr(each, "_initializing", False) for each in loading) and hasattr(spec.loader, "path"):
            spec.loader.exec_module = _as_optional(spec.loader.exec_module, spec.origin)
        return spec


def _as_optional(execute: "Any", origin: str) -> "Any":
    """A framework tries pandas, JAX and others, and does without one only if the error is an ImportError."""

    def guarded(module: "Any") -> None:
        try:
            execute(module)
        except ImportError:
            raise
        except Exception as error:
            names.say("%s does not work with this stack, and is left out. Install it again with pip." % origin)
            raise ImportError("%s: %s" % (origin, error)) from error

    return guarded


def guard() -> None:
    if PathFinder in sys.meta_path and not any(isinstance(each, _Guard) for each in sys.meta_path):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Guard())

"""The start of a Python in a virtual environment that stands on this build."""

import os
import site
import sys
import zlib
from importlib.machinery import PathFinder

import _gpulab_names as names
import _gpulab_settings as settings
from _gpulab_startup import SITE, WINDOWS, part, put_first_on_path

MYPY = False
if MYPY:
    from typing import Any, Dict

SCRIPTS = "Scripts" if WINDOWS else "bin"
MIRRORED = "gpulab-mirror\n"  # As the INSTALLER of an entry that only tells uv of a package in the stack.
EQUIPPED = ".gpulab-build"  # In site-packages. It names the build whose packages are mirrored there.
# On Windows, a stack's name is a folder with little in it.
_ONLY_A_LAUNCHER = "this clone has only the stack's launcher. In its place, run: gpulab-env create NAME --on STACK"


def site_of(prefix: str) -> str:
    return str(prefix + SITE[len(settings.BUILD) :])


def _enter(python: str) -> None:
    """The Python of an environment from gpulab-env is a script, which starts whichever build this host has for it."""
    if not os.path.isfile(os.path.join(os.path.dirname(python), os.pardir, "pyvenv.cfg")):
        python = os.path.realpath(python)
    sys.executable = os.path.abspath(python)
    sys.prefix = sys.exec_prefix = os.path.dirname(os.path.dirname(sys.executable))
    sys.modules.pop("sysconfig", None)
    site.PREFIXES[:] = [sys.prefix, settings.BUILD]
    count, place = len(sys.path), sys.path.index(SITE)
    site.addsitedir(site_of(sys.prefix))
    sys.path[place:] = sys.path[count:] + sys.path[place:count]
    # Those of another Python, where this host has only a later build. What is not compiled still works.
    others = (os.path.join(sys.prefix, "lib", each, "site-packages") for each in names.entries(sys.prefix, "lib"))
    for folder in [each for each in others if each not in sys.path and os.path.isdir(each)]:
        site.addsitedir(folder)
        part("packages").guard()


def _leave_out_user_site() -> None:
    """So that all that the environment needs is in it, or in the stack."""
    sys.path[:] = [each for each in sys.path if each != site.USER_SITE]
    site.ENABLE_USER_SITE = False


def _register(folder: str) -> None:
    """Tell prune.yml that the environment stands on this build, and no longer on another."""
    prefix, notes = os.fsencode(folder), os.path.join(settings.ROOT, "personal")
    ending = ".%08x" % zlib.crc32(prefix)
    try:
        if not os.path.exists(os.path.join(notes, names.BUILD + ending)):
            for earlier in (os.path.join(notes, each) for each in names.entries(notes) if each.endswith(ending)):
                if os.access(earlier, os.W_OK) and names.text_of(earlier) == folder:
                    os.remove(earlier)
            with open(os.path.join(notes, names.BUILD + ending), "xb") as stream:
                stream.write(prefix)
    except (FileExistsError, FileNotFoundError):  # Another of its processes was first.
        pass
    except OSError as error:
        names.say("prune.yml will not know of this environment: %s" % error)


def register_new() -> None:
    """Those that this Python has just made on the stack's packages. They may not be run before the next prune."""
    if any(each.startswith("--sy") for each in sys.argv):
        for folder in map(os.path.abspath, sys.argv[1:]):
            if os.path.isfile(os.path.join(folder, "pyvenv.cfg")):
                _register(folder)
                part("mirror").equip(folder)


def _hide_mirror() -> None:
    """importlib.metadata is to find the stack's own entries, which list their files."""
    find = getattr(PathFinder, "find_distributions", None)

    def find_real(*arguments: "Any", **options: "Any") -> "Any":
        return (each for each in find(*arguments, **options) if each.read_text("INSTALLER") != MIRRORED)  # type: ignore[misc]

    if find:
        PathFinder.find_distributions = staticmethod(find_real)  # type: ignore[method-assign]


def _fits_this_host(configuration: "Dict[str, str]") -> bool:
    """Whether the live build is the environment's under another name, or its counterpart for another kind of card."""
    import json

    try:
        stack = json.loads(names.text_of(settings.ROOT, "records", "published", names.stack() + ".json"))["stack"]
    except (ValueError, KeyError):
        return True
    is_counterpart = stack.get("variant", "") != configuration.get("gpulab-variant", "")
    same_python = configuration.get("version", "").startswith("%d.%d." % sys.version_info[:2])
    return bool(stack["wanted"] == configuration.get("gpulab-wanted") or (is_counterpart and same_python))


def _news(configuration: "Dict[str, str]") -> str:
    stack, name = configuration.get("gpulab-stack"), os.path.basename(sys.prefix)
    if not stack:
        line = "the stack has moved on, and %s is on its earlier build. To move its packages, run: gpulab-env adopt"
        quoted = '"%s"' % sys.prefix if WINDOWS else "'%s'" % sys.prefix.replace("'", "'\\''")
        if names.live() or not configuration:
            return ""
        return "%s %s --on %s" % (line % sys.prefix, quoted, names.stack() or "STACK")
    if names.BUILD not in configuration.get("home", ""):
        line = "this host does not have the build of %s that '%s' was made on, so it runs on the live one."
        line = "" if _fits_this_host(configuration) else line
    elif stack.lower() in map(str.lower, names.live()):
        line = ""
    else:
        line = "the stack %s has moved on, and '%s' is on its earlier build."
    return line and line % (stack, name) + " To move it, run: gpulab-env upgrade " + name


def start(entered: str) -> None:
    if entered:
        _enter(entered)
    is_copy = os.path.normcase(os.path.realpath(sys.base_prefix)) != os.path.normcase(os.path.realpath(settings.BUILD))
    configuration = {} if is_copy else names.configuration(sys.prefix)
    if "gpulab-stack" in configuration:
        _leave_out_user_site()
    put_first_on_path([os.path.join(sys.prefix, SCRIPTS)])
    _register(sys.prefix)
    if configuration:
        os.environ["VIRTUAL_ENV"] = sys.prefix
        _hide_mirror()
        if names.text_of(site_of(sys.prefix), EQUIPPED) != names.BUILD and os.access(site_of(sys.prefix), os.W_OK):
            part("mirror").equip(sys.prefix)
    elif is_copy:  # Someone's own conda has cloned the stack, with the file that keeps installers out.
        managed = os.path.join(os.path.dirname(os.__file__), "EXTERNALLY-MANAGED")
        if "gpulab" in names.text_of(managed) and os.access(managed, os.W_OK):
            os.remove(managed)
    line = _news(configuration) if configuration or is_copy else _ONLY_A_LAUNCHER
    if line:
        names.say_at_start(line)

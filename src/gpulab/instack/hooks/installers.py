"""Steering pip and uv. In a stack they may add packages and replace none; in a venv they keep the stack's framework."""

import atexit
import os
import re
import shutil
import site
import subprocess
import sys
import tempfile

import _gpulab_mirror as mirror
import _gpulab_names as names
import _gpulab_packages as packages
import _gpulab_settings as settings
import _gpulab_venv as venv
from _gpulab_startup import SITE, WINDOWS

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Set

_FRAMEWORKS = {"tensorflow", "tensorflow-cpu", "tensorflow-gpu", "torch", "jax", "jaxlib"}
_PARTS = {"jax": ["jaxlib"], "jaxlib": ["jax"]}  # These move together.
_ELSEWHERE = re.compile(r"--(target|prefix|root|python)(=.*)?|-t.*")
_FILE_OPTION = re.compile(r"(?:-[Uqv]*[rc]|--(?:requirement|constraint)s?\b)[= ]*(.*)")
_UPGRADE = re.compile(r"--upgrade(-package)?|-[qv]*[UP][qv]*")


def _requirements(words: "List[str]", folder: str = "", depth: int = 0) -> "Iterator[str]":
    """The words of a command, with the lines of the files that it names."""
    for word, following in zip(words, words[1:] + [""]):
        option = _FILE_OPTION.fullmatch(word)
        if not option:
            yield word
        elif depth < 10:
            path = os.path.join(folder, option.group(1) or following)
            text = names.text_of(path) if os.path.isfile(path) else ""  # A pipe can be read only once.
            lines = [re.split(r"\s+(#|--|\\)", line.strip())[0] for line in text.splitlines()]
            yield from _requirements(lines, os.path.dirname(path), depth + 1)


def named_otherwise(words: "List[str]", versions: "Dict[str, str]") -> "Set[str]":
    """Of these packages, those of which the command asks for another version."""
    from pip._vendor.packaging.requirements import Requirement

    found, upgrade = set(), any(map(_UPGRADE.fullmatch, words))
    for word in _requirements(words):
        if word.endswith((".whl", ".tar.gz")) and " @ " not in word:
            found.add(mirror.canonical(os.path.basename(word).partition("-")[0]))
            continue
        try:
            asked = Requirement(word)
        except ValueError:
            continue
        name = mirror.canonical(asked.name)
        if name in versions and (upgrade or asked.url or not asked.specifier.contains(versions[name], True)):
            found.add(name)
    return found & set(versions)


def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="gpulab-")
    atexit.register(shutil.rmtree, folder, True)
    return folder


def _constraints(versions: "Dict[str, str]") -> str:
    path = os.path.join(_scratch(), "versions-of-the-stack.txt")
    with open(path, "w") as stream:
        stream.writelines("%s==%s\n" % each for each in sorted(versions.items()))
    return path


def _stacks_versions() -> "Dict[str, str]":
    versions = {name: version for name, (version, _) in mirror.installed(SITE).items()}
    return dict({alias: versions[name] for name, alias in mirror.ALIASES.items() if name in versions}, **versions)


def _held_framework(words: "List[str]") -> "Dict[str, str]":
    """For a venv. Otherwise the newest tf-keras or torchvision would bring the framework that it was made for."""
    held = {name: version for name, version in _stacks_versions().items() if name in _FRAMEWORKS}
    free = named_otherwise(words, held) | set(mirror.installed(venv.site_of(sys.prefix)))
    free.update(*(_PARTS.get(name, []) for name in list(free)))
    return {} if free & set(held) else held


def _after_a_failure(held: "Dict[str, str]") -> None:
    if held:
        line = "the stack's %s is kept. If a package needs another version, name that in the command, too."
        names.say(line % " and ".join("%s %s" % each for each in sorted(held.items())))


def _at_the_end(action: "Any") -> None:
    """pip hands its status to sys.exit."""
    leave = sys.exit

    def finish(status: "Any" = None) -> "Any":
        sys.exit = leave
        action(status)
        leave(status)

    sys.exit = finish


def _steer_in_venv(command: str, words: "List[str]") -> "List[str]":
    held = _held_framework(words) if command == "install" else {}
    if command in ("install", "uninstall") and names.configuration(sys.prefix):
        atexit.register(mirror.equip, sys.prefix)
        _at_the_end(lambda status: _after_a_failure(held if status else {}))
    return ["--constraint", _constraints(held)] if held else []


def _steer_in_stack(command: str, words: "List[str]") -> "List[str]":
    base, stack, versions = packages.base(), names.stack() or "STACK", _stacks_versions()
    if not base:  # The stack's EXTERNALLY-MANAGED file then says what to do.
        return []
    os.environ.update(PYTHONUSERBASE=base, PIP_BREAK_SYSTEM_PACKAGES="1")
    site.USER_BASE, site.USER_SITE = base, packages.site_in(base)
    sys.modules.pop("sysconfig", None)
    if command == "uninstall":
        sys.path[:] = [each for each in sys.path if each != SITE]
        for name in sorted(set(map(mirror.canonical, words)) & set(versions)):
            names.say("the stack's own %s stays. Only a copy of yours is removed." % name)
    if command != "install":
        return []
    if stack in names.live():  # The commands that pip writes then follow the stack to its next build.
        sys.executable = os.path.join(settings.ROOT, "envs", stack, "python.exe" if WINDOWS else "bin/python")
    fixed = ", ".join("%s %s" % (name, versions[name]) for name in sorted(named_otherwise(words, versions)))
    way_out = "For other versions, make an environment of your own: gpulab-env create NAME --on %s PACKAGE==VERSION"

    def explain(status: "Any") -> None:
        if fixed or status:
            names.say("the stack keeps its own %s. " % (fixed or "packages as they are") + way_out % stack)

    _at_the_end(explain)
    return ["--user", "--no-warn-script-location", "--constraint", _constraints(versions)]


def steer_pip() -> None:
    """pip is being imported, and has not read its arguments yet."""
    program, words = sys.argv[0] if getattr(sys, "argv", None) else "", sys.argv[1:]
    if not re.fullmatch(r"-m|(.*[\\/])?(pip[\d.]*(\.exe|-script\.py)?|pip[\\/]__main__\.py)", program):
        return
    command = next((each for each in words if each in ("install", "uninstall", "check", "list", "freeze")), "")
    if not command or any(map(_ELSEWHERE.fullmatch, words)) or {"PIP_TARGET", "PIP_PREFIX"} & set(os.environ):
        return
    if command in ("install", "check"):
        folder = _scratch()
        for entry, files in mirror.aliases(mirror.installed(SITE)).items():
            mirror.write_entry(folder, entry, files)
        sys.path.append(folder)
    place = words.index(command) + 1
    steer = _steer_in_stack if sys.prefix == settings.BUILD else _steer_in_venv
    sys.argv[place + 1 : place + 1] = steer(command, words[place:])


def point_uv_here() -> None:
    """In a stack's kernel, `!uv pip install` would otherwise install into the environment of the Jupyter server."""
    if sys.prefix == settings.BUILD:
        os.environ.pop("VIRTUAL_ENV", None)
        stack = names.stack()
        os.environ["CONDA_DEFAULT_ENV"] = stack or names.BUILD
        os.environ["CONDA_PREFIX"] = os.path.join(settings.ROOT, "envs", stack) if stack else settings.BUILD


def run_uv() -> int:
    """The `uv` of a personal environment. uv takes constraints from nothing that lies in an environment."""
    own, words = os.path.join(sys.prefix, venv.SCRIPTS), sys.argv[1:]
    # Another environment's is no uv either.
    others = [each for each in os.get_exec_path() if "gpulab-stack" not in names.configuration(os.path.dirname(each))]
    uv = shutil.which(mirror.REAL_UV, path=own) or shutil.which("uv", path=os.pathsep.join(others))
    if not uv:
        names.say("uv is not installed. To get it, run: pip install uv")
        return 127
    installs = [each for each in words if each in ("pip", "install")][:2] == ["pip", "install"]
    held = _held_framework(words) if installs and not any(map(_ELSEWHERE.fullmatch, words)) else {}
    if held:
        place = words.index("install") + 1
        words[place:place] = ["--constraint", _constraints(held)]
    try:
        status = subprocess.call([uv] + words, close_fds=False)
    except KeyboardInterrupt:
        status = 130
    mirror.equip(sys.prefix)
    if status == 1:
        _after_a_failure(held)
    return status

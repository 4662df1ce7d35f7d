"""Which stack a build belongs to, and telling the user something. Only the host's names and records know the first."""

import os
import sys

import _gpulab_settings as settings

MYPY = False
if MYPY:
    from typing import Any, Dict, List

BUILD = os.path.basename(settings.BUILD)


def text_of(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), "rb") as stream:
            return os.fsdecode(stream.read())
    except (OSError, ValueError):
        return ""


def entries(*parts: str) -> "List[str]":
    try:
        return sorted(os.listdir(os.path.join(*parts)))
    except OSError:
        return []


def configuration(venv: str) -> "Dict[str, str]":
    lines = (line.partition("=") for line in text_of(venv, "pyvenv.cfg").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def live() -> "List[str]":
    """The names that lead to this build."""

    def build_of(path: str) -> str:
        return os.path.basename(os.readlink(path) if os.path.islink(path) else configuration(path).get("home", ""))

    folder = os.path.join(settings.ROOT, "envs")
    return [name for name in entries(folder) if build_of(os.path.join(folder, name)) == BUILD]


def stack() -> str:
    """Empty if no name has this build, or had it last. Of two names that share one, it is the one that was used."""
    build, _, name = os.environ.get("_GPULAB_STACK", "").partition(":")
    if build == BUILD:
        return name
    folder = os.path.join(settings.ROOT, "records", "published")
    records = (each for each in entries(folder) if each[0] not in "._" and '"%s"' % BUILD in text_of(folder, each))
    found = live() or [each[: -len(".json")] for each in records]
    activated = os.path.basename(os.environ.get("CONDA_PREFIX", ""))
    return activated if activated in found else "".join(found[:1])


def say(line: str) -> None:
    if sys.stderr:
        sys.stderr.write("gpulab: %s\n" % line)


class _InTheNotebook:
    """Finds no module. What a kernel prints as it starts goes to the server's log, so this waits for the first cell."""

    def __init__(self, line: str) -> None:
        self.line, self.shell = line, None  # type: str, Any

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if self.shell is None and "ipykernel.kernelapp" in sys.modules:
            shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
            if shell and hasattr(shell, "events"):
                self.shell = shell
                shell.events.register("pre_run_cell", self.show)

    def show(self, info: "Any" = None) -> None:
        if self.line:
            say(self.line)
        self.line = ""


def say_at_start(line: str) -> None:
    """A job's child processes do not repeat it."""
    if os.environ.get("_GPULAB_SAID") != sys.prefix:
        os.environ["_GPULAB_SAID"] = sys.prefix
        say(line)
    sys.meta_path.insert(0, _InTheNotebook(line))

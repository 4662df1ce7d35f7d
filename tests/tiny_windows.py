"""A stand-in for the calls into Windows, so that the rest of the host program's Windows layer runs here."""

import json
import os
from contextlib import ExitStack
from unittest.mock import patch

from gpulab.host.files import write_file
from gpulab.host.linux.system import Linux
from gpulab.host.windows import api, own_python
from gpulab.plan.paths import Paths

FOREIGN = {"Path": "first;;%Foreign%;first", "CUDA_PATH": None, "JUPYTER_PATH": "theirs"}


def variables(folder):
    path = folder / "registry.json"
    return FOREIGN | (json.loads(path.read_text()) if path.exists() else {})


def simulated(folder):
    """A context in which `folder` is the machine. Its paths keep their forward slashes."""

    def set_variable(name, value):
        write_file(folder / "registry.json", json.dumps(variables(folder) | {name: value}))

    if not (folder / "python").exists():
        write_file(folder / "python/python.exe", "gpulab's own")
        (folder / "ProgramData").mkdir()
    calls = {
        "open_alone": Linux().try_lock,
        "is_loaded": lambda path: False,
        "flush": lambda path: True,
        "drives": lambda: [str(folder / "home")],
        "variable": lambda name: variables(folder).get(name),
        "set_variable": set_variable,
        "owner_sid": lambda path: "admin",
        "own_sid": lambda: "admin",
        "set_security": lambda path, rules: None,
    }
    stack = ExitStack()
    stack.enter_context(patch.multiple(api, **calls))
    stack.enter_context(patch.object(own_python.sys, "prefix", str(folder / "python")))
    stack.enter_context(patch.object(Paths, "native", lambda self, *parts: "/".join(parts)))
    stack.enter_context(patch.dict(os.environ, PROGRAMDATA=str(folder / "ProgramData")))
    return stack

"""Trying a compiler as a framework uses it at run time: on a library that includes Python's header."""

import os
import sys
import sysconfig
import tempfile

from . import programs

MYPY = False
if MYPY:
    from typing import Any, Dict

_SOURCES = {
    "c": "#include <Python.h>\nlong answer(void) { return PyLong_AsLong(PyLong_FromLong(42)); }\n",
    "c++": '#include <Python.h>\n#include <string>\nextern "C" long answer() { return std::stol("42"); }\n',
}
_CALL = "import ctypes, sys; sys.exit(ctypes.PyDLL(sys.argv[1]).answer() != 42)"


def look(language: str, program: str) -> "Dict[str, Any]":
    """The `status` is None if there is no such program. It is the stack's `own` if it lies in the environment."""
    with tempfile.TemporaryDirectory() as folder:
        source, library = os.path.join(folder, "source"), os.path.join(folder, "library.so")
        with open(source, "w") as stream:
            stream.write(_SOURCES[language])
        options = ["-shared", "-fPIC", "-I" + sysconfig.get_path("include"), "-o", library]
        done = programs.run([program, "-x", language, source] + options, 300)
        if done["status"] == 0:
            done = programs.run([sys.executable, "-I", "-c", _CALL, library], 300)
    own = os.path.realpath(program).startswith(os.path.join(os.path.realpath(sys.base_prefix), "bin", "x86_64-conda"))
    return {"language": language, "program": program, "own": own, "status": done["status"], "output": done["output"]}

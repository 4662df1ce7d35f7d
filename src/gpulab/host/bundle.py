"""The program with one request, as a single script. Python reads it from its input, so a full disk does not matter."""

from __future__ import annotations

import base64
import json
import zlib
from functools import lru_cache
from pathlib import Path

from gpulab.host.steps import Params, Texts

_START = """\
import base64, json, sys, zlib
from importlib.machinery import ModuleSpec
if sys.version_info < (3, 8):
    sys.exit("gpulab needs Python 3.8 or later on the host. Set ansible_python_interpreter to one.")
sources, request = (json.loads(zlib.decompress(base64.b64decode(each))) for each in (%r, %r))
class Loader:
    sources = sources
    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self, is_package=True) if name in sources else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(sources[module.__name__], module.__name__, "exec"), vars(module))
sys.meta_path.insert(0, Loader())
from gpulab.host.program import main
main(request)
"""


def _packed(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def _read(windows: bool) -> Texts:
    top, found = Path(__file__).parent, {"gpulab": ""}
    for path in top.rglob("*.py"):
        parts = path.relative_to(top).with_suffix("").parts
        if parts[0] != ("linux" if windows else "windows"):
            found[".".join(["gpulab.host", *(each for each in parts if each != "__init__")])] = path.read_text("utf-8")
    return found


@lru_cache(maxsize=None)
def packed_sources(windows: bool) -> str:
    """From the files on the controller, and from the running script on a host."""
    return _packed(getattr(globals()["__loader__"], "sources", None) or _read(windows))


def script(windows: bool, root: str, run: str, operation: str, params: Params) -> str:
    request = {"root": root, "run": run, "operation": operation, "params": params}
    return _START % (packed_sources(windows), _packed(request))

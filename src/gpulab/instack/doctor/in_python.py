"""Runs in the user's own Python, and prints what it sees. It prints after each stage, because a framework may crash."""

import json
import os
import site
import sys
from contextlib import suppress
from importlib.machinery import PathFinder

from .. import frameworks

MYPY = False
if MYPY:
    from typing import Any, Dict

MARK = "gpulab-doctor: "


def _framework() -> str:
    """The stack's. In a Python that is no stack, one that is installed."""
    if "_gpulab_settings" in sys.modules:  # A stack's start-up hook has imported it.
        return str(getattr(sys.modules["_gpulab_settings"], "FRAMEWORK", frameworks.DEFAULT))
    present = [name for name, adapter in frameworks.ADAPTERS.items() if PathFinder.find_spec(adapter.MODULE)]
    return str(max(present or [frameworks.DEFAULT]))


def _keras_backend() -> str:
    path = os.path.join(os.environ.get("KERAS_HOME") or os.path.expanduser("~/.keras"), "keras.json")
    backend = os.environ.get("KERAS_BACKEND", "")
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, encoding="utf-8") as stream:
        backend = backend or str(json.load(stream)["backend"])
    return backend


def look_at_python() -> "Dict[str, Any]":
    settings = sys.modules.get("_gpulab_settings")
    cuda = getattr(settings, "CUDA", "")
    needs_gpu = getattr(settings, "GPU", bool(cuda))
    return {
        "version": "%d.%d.%d" % sys.version_info[:3],
        "prefix": sys.prefix,
        "path": sys.path,
        "user_site": getattr(site, "USER_SITE", None) or "",
        "managed": "_gpulab_venv" in sys.modules
        and "gpulab-stack" in sys.modules["_gpulab_names"].configuration(sys.prefix),
        "visible": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "stacks_visible": getattr(settings, "ENV", {}).get("CUDA_VISIBLE_DEVICES"),
        "build": getattr(settings, "BUILD", ""),
        "cuda": cuda or (getattr(settings, "BUILD", "") if needs_gpu else ""),  # The folder with its CUDA libraries.
        "gpu_memory": getattr(settings, "GPU_MEMORY", None),
        "framework": _framework(),
        "keras_backend": _keras_backend(),
    }


def look_at_framework() -> "Dict[str, Any]":
    seen, name = {}, _framework()  # type: Dict[str, Any], str
    # JAX would take most of a shared GPU just to list it.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    try:
        # Not at the top: the first answer must get out even if a file of the user's shadows the standard library.
        from .. import cuda_wheels

        settings = sys.modules.get("_gpulab_settings")
        if getattr(settings, "GPU", False) and not getattr(settings, "CUDA", ""):
            seen["damage"] = cuda_wheels.look(read=False)[1]
        module = frameworks.ADAPTERS[name].load()
        seen[name], seen[name + "_file"] = str(module.__version__), module.__file__
    except Exception as error:
        seen["error"] = "%s: %s" % (type(error).__name__, error)
    seen["modules"] = sorted(name for name in list(sys.modules) if name.count(".") < 2)
    return seen


def look_at_gpus() -> "Dict[str, Any]":
    seen, adapter = {"finished": True}, frameworks.ADAPTERS[_framework()]  # type: Dict[str, Any], Any
    try:
        if adapter.MODULE in sys.modules:
            seen["gpus"] = adapter.gpus(may_start=True)
    except Exception as error:
        seen["error"] = "%s: %s" % (type(error).__name__, error)
    if os.path.exists("/proc/self/maps") and adapter.MODULE in sys.modules:
        from ..programs import loaded_files

        seen["loaded"] = loaded_files()
    return seen


def main() -> None:
    for look in (look_at_python, look_at_framework, look_at_gpus):
        answer = json.dumps(look())
        sys.stdout.write("\n" + MARK + answer + "\n")
        sys.stdout.flush()

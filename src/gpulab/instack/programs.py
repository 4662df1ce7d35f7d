"""Running other programs, and this package's own modules in another Python."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress

from . import frameworks

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional

    Json = Dict[str, Any]

WINDOWS = os.name == "nt"
TIMED_OUT = -1
_KEPT_BYTES = 1 << 20
_FOLDER, _PACKAGE = os.path.split(os.path.dirname(os.path.abspath(__file__)))
# Neither this package's folder nor the current one stays on the path, so imports find what the user's would.
_START = (
    "import sys; folder, name = sys.argv[1:3]; del sys.argv[1:3]; "
    "sys.path[:] = [folder] + list(filter(None, sys.path)); __import__(name); del sys.path[0]; sys.modules[name].main()"
)


def module_command(python: "List[str]", module: str, *arguments: str) -> "List[str]":
    """The command that runs main() of one of this package's modules. `python` is a Python with its options."""
    return python + ["-B", "-c", _START, _FOLDER, "%s.%s" % (_PACKAGE, module)] + list(arguments)


def _decoded(printed: bytes) -> str:
    try:
        return printed.decode("utf-8")
    except UnicodeDecodeError:
        return printed.decode("mbcs" if WINDOWS else "utf-8", "replace")


def run(command: "List[str]", seconds: int, environment: "Any" = None, folder: "Optional[str]" = None) -> "Json":
    """The exit status (None if the program cannot be started) and the end of what it printed.

    A program that is given a folder is not gpulab's own: on Linux, whatever it leaves running is ended with it.
    """
    try:
        # A pipe would stay open for as long as any child of the program lives.
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                cwd=folder,
                start_new_session=bool(folder),
            )
            status, note = TIMED_OUT, "\nno answer in %d seconds" % seconds
            try:
                status, note = process.wait(seconds), ""
            except subprocess.TimeoutExpired:
                pass
            finally:
                _end(process, bool(folder))
            log.seek(max(0, os.fstat(log.fileno()).st_size - _KEPT_BYTES))
            return {"status": status, "output": _decoded(log.read()) + note}
    except OSError as error:
        return {"status": None, "output": str(error)}


def _end(process: "Any", with_children: bool) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):  # It has ended, or it hangs in the driver.
        if with_children and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
        process.wait(5)


def ending(status: "Optional[int]") -> str:
    """How a Python ended, in words."""
    return "Python was stopped" if status == TIMED_OUT else "Python ended with status %s" % status


def answer(mark: str, work: "Callable[[Json], None]") -> None:
    """In a child: print what `work` has noted, also if it fails. Its threads do not keep the child alive."""
    seen = {}  # type: Json
    try:
        work(seen)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        seen["error"] = "%s: %s" % (type(error).__name__, error)
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):  # An imported package may have replaced or closed it.
            stream.flush()
    os.write(1, ("\n" + mark + json.dumps(seen) + "\n").encode("ascii"))
    os._exit(0)


def read_answer(mark: str, done: "Json") -> "Json":
    """In the parent: what the child noted, with the end of its output as `log`. A crash becomes an `error`."""
    log, marked, line = done["output"].rpartition(mark)
    if not marked:
        return {"error": ending(done["status"]), "crashed": True, "log": line[-4000:]}
    return dict(json.loads(line.splitlines()[0]), log=log[-4000:])


def loaded_files() -> "List[str]":
    """The libraries in this process."""
    if sys.platform != "win32":
        with open("/proc/self/maps", "rb") as maps:
            return sorted({os.fsdecode(line.split(None, 5)[5].strip()) for line in maps if b" /" in line})
    else:
        import ctypes

        kernel = ctypes.windll.kernel32
        handles, needed = (ctypes.c_void_p * 4096)(), ctypes.c_ulong()
        kernel.K32EnumProcessModules(ctypes.c_void_p(-1), handles, ctypes.sizeof(handles), ctypes.byref(needed))
        name, paths = ctypes.create_unicode_buffer(32768), []
        for handle in handles[: needed.value // ctypes.sizeof(ctypes.c_void_p)]:
            kernel.GetModuleFileNameW(ctypes.c_void_p(handle), name, len(name))
            paths.append(name.value)
        return paths


def _stack_setting(name: str, otherwise: "Any" = None) -> "Any":
    """Of the stack that this Python belongs to. Its start-up hook has imported the settings."""
    return getattr(sys.modules.get("_gpulab_settings"), name, otherwise)


def stack_variables() -> "Dict[str, str]":
    """The stack's `env`."""
    return dict(_stack_setting("ENV", {}))


def stack_share() -> float:
    """The stack's gpu_memory, or 0 if that is no fraction."""
    setting = _stack_setting("GPU_MEMORY", 0)
    return 0 if isinstance(setting, str) else float(setting)


def child_environment(adapter: "Any", visible: "Optional[str]", as_users: bool = False) -> "Dict[str, str]":
    """For another Python of this stack, whose start-up hook then sets the stack's `env` just as it does for users.

    Where a GPU stack's `env` chooses the devices, gpulab's own work gets the one that it needs all the same.
    """
    own, on_cpu = stack_variables(), visible == "-1"
    defaults = dict(adapter.VARIABLES, **(adapter.CPU_VARIABLES if on_cpu else {}))
    dropped = set(own) | {"CUDA_VISIBLE_DEVICES", "KERAS_BACKEND"}
    environment = {name: value for name, value in os.environ.items() if name not in dropped - {"PATH", "HOME"}}
    environment.update((name, value) for name, value in defaults.items() if name not in own)
    if _stack_setting("GPU", _stack_setting("CUDA")) and (on_cpu or not as_users):
        for each in frameworks.ADAPTERS.values():  # Keras's backend may be another of them.
            environment.update(each.for_device(dict(os.environ, **own), "cpu" if on_cpu else "gpu"))
    environment["NO_GCE_CHECK"] = "true"
    if visible is not None:
        environment["CUDA_VISIBLE_DEVICES"] = visible
    return environment

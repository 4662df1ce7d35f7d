"""Runs at the start of a stack's Python. It keeps a job on its build, and gives its children the stack's programs.

What only some programs need is in hooks/.
"""

import os
import sys

import _gpulab_settings as settings

MYPY = False
if MYPY:
    from typing import Any, List

WINDOWS = os.name == "nt"
# The settings in an older build may have neither FRAMEWORK nor GPU.
FRAMEWORK = getattr(settings, "FRAMEWORK", "tensorflow")
MODULE = {"pytorch": "torch"}.get(FRAMEWORK, FRAMEWORK)
SITE = settings.BUILD + ("\\Lib" if WINDOWS else "/lib/python%d.%d" % sys.version_info[:2]) + os.sep + "site-packages"
_OWN_BACKEND = "_GPULAB_KERAS_BACKEND"
_handles = []  # type: List[Any]


def part(name: str) -> "Any":
    """Also where a program has taken the stack off its path, as pip does for a build."""
    if SITE in sys.path:
        return __import__("_gpulab_" + name)
    sys.path.append(SITE)
    try:
        return __import__("_gpulab_" + name)
    finally:
        sys.path.remove(SITE)


def put_first_on_path(folders: "List[str]") -> None:
    rest = [each for each in os.environ.get("PATH", os.defpath).split(os.pathsep) if each not in folders]
    os.environ["PATH"] = os.pathsep.join(folders + rest)


def _stay_on_build() -> None:
    """A stack's name may move to a newer build at any moment. This job and its children must not follow it."""
    name, build = sys.prefix, settings.BUILD
    if WINDOWS:
        sys.executable = os.path.join(build, "python.exe")
        sys.prefix = sys.exec_prefix = build
        return

    def pinned(path: str) -> str:
        return str(build + path[len(name) :]) if path == name or path.startswith(name + "/") else path

    sys.path[:] = map(pinned, sys.path)
    for attribute in ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix", "executable", "_base_executable"):
        if hasattr(sys, attribute):
            setattr(sys, attribute, pinned(getattr(sys, attribute)))
    for module in list(sys.modules.values()):
        if isinstance(getattr(module, "__path__", None), list):
            module.__path__[:] = map(pinned, module.__path__)
    if "PATH" in os.environ:
        os.environ["PATH"] = ":".join(map(pinned, os.environ["PATH"].split(":")))


def _put_user_site_last() -> None:
    """With what its .pth files have added. Every Python of this version reads that folder, so it may hold anything."""
    folder = getattr(sys.modules.get("site"), "USER_SITE", None)
    if folder in sys.path and SITE in sys.path:
        start, end = sys.path.index(folder), sys.path.index(SITE)
        sys.path.extend(sys.path[start:end])
        del sys.path[start:end]
        part("packages").guard()


class _Watcher:
    """Finds no module. It only notices some imports, so that other programs start as fast as ever."""

    def __init__(self) -> None:
        self.waiting = {MODULE, "triton", "pip._internal", "ipykernel.kernelapp", "venv", "virtualenv"}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if name not in self.waiting:
            return
        self.waiting.remove(name)
        if name == MODULE and getattr(settings, "GPU", settings.CUDA):
            part("libraries").prepare_gpu(name)
        if name in ("torch", "triton") and FRAMEWORK == "pytorch":
            part("libraries").choose_compilers()
        if name == "pip._internal":
            part("installers").steer_pip()
        if name == "ipykernel.kernelapp":
            part("installers").point_uv_here()
        if name in ("venv", "virtualenv"):
            __import__("atexit").register(part("venv").register_new)


class _LastResort:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        """Only for the user's own code, since packages try many optional imports."""
        frame = sys._getframe(1)  # type: Any
        while frame.f_back and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        is_library = any(each in frame.f_code.co_filename for each in ("<frozen", "site-packages", settings.ROOT))
        return None if path or is_library else part("packages").find_again(name)


def _choose_nvcc() -> None:
    """An extension works only with the build that compiled it, so each build has its own nvcc and its own cache."""
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "torch_extensions", "env-")
    if os.environ.get("TORCH_EXTENSIONS_DIR", cache).startswith(cache):
        os.environ["TORCH_EXTENSIONS_DIR"] = cache + os.path.basename(settings.BUILD)[len("env-") :]
    os.environ["CUDA_HOME"] = os.environ["CUDA_PATH"] = settings.ENV.get("CUDA_HOME", settings.BUILD + "/cuda")
    for name, value in settings.NVCC.items():
        os.environ.setdefault(name, settings.ENV.get(name, value))


def _set_variables() -> None:
    """The user's own values win. But a stack that starts another, as Jupyter does, must not hand its backend down."""
    inherited = os.environ.pop(_OWN_BACKEND, None)
    if inherited is not None and inherited == os.environ.get("KERAS_BACKEND"):
        del os.environ["KERAS_BACKEND"]
    if "KERAS_BACKEND" in settings.ENV and "KERAS_BACKEND" not in os.environ:
        os.environ[_OWN_BACKEND] = settings.ENV["KERAS_BACKEND"]
    if hasattr(settings, "NVCC"):
        _choose_nvcc()
    for name, value in settings.ENV.items():
        os.environ.setdefault(name, value)


def start() -> None:
    if _handles:  # Python reads a .pth file twice in a virtual environment.
        return
    _handles.append(None)
    build, names = settings.BUILD, os.path.normcase(os.path.join(settings.ROOT, "envs"))
    # On Windows, Python takes the folder above a launcher's for its prefix.
    named = os.path.dirname(sys.executable) if WINDOWS else sys.prefix
    by_name = os.path.normcase(os.path.dirname(named)) == names
    if by_name:
        os.environ["_GPULAB_STACK"] = "%s:%s" % (os.path.basename(build), os.path.basename(named))
    entered = os.environ.pop("_GPULAB_ENTER", "")
    in_venv = not by_name and os.path.normcase(os.path.realpath(sys.prefix)) != os.path.normcase(
        os.path.realpath(build)
    )
    if not in_venv:
        _stay_on_build()
    _set_variables()
    folders = [build, build + "\\Library\\bin", build + "\\Scripts"] if WINDOWS else [build + "/bin"]
    folders += [os.path.join(settings.CUDA, "bin")] if settings.CUDA else []
    put_first_on_path(folders)
    if hasattr(os, "add_dll_directory"):
        _handles.extend(os.add_dll_directory(each) for each in folders if each.endswith("bin") and os.path.isdir(each))
    _put_user_site_last()
    if entered or in_venv:
        part("venv").start(entered)
    elif os.path.isdir(os.path.expanduser("~/.gpulab/packages")):
        part("packages").add()
    sys.meta_path[:] = [_Watcher()] + sys.meta_path + [_LastResort()]

"""Runs at the start of a stack's Python. It keeps a job on its build, and gives the framework the stack's own CUDA."""

import atexit
import os
import sys

import _gpulab_settings as settings

MYPY = False
if MYPY:
    from typing import Any, List

WINDOWS = os.name == "nt"
_handles = []  # type: List[Any]
# The settings in an older build may have neither FRAMEWORK nor GPU.
_FRAMEWORK = getattr(settings, "FRAMEWORK", "tensorflow")
_MODULES = {"tensorflow": "tensorflow", "pytorch": "torch", "jax": "jax"}
# The libraries of NVIDIA's wheels, each after those that it depends on.
_WHEEL_LIBRARIES = (
    "cudart nvJitLink nvrtc-builtins nvrtc nvToolsExt cupti cublasLt cublas cusparse cusparseLt cusolver cufft curand "
    "cufile nccl nvshmem_host cudnn_graph cudnn_ops cudnn_ops_infer cudnn_ops_train cudnn_cnn* cudnn_adv* "
    "cudnn_engines* cudnn_heuristic cudnn_ext cudnn"
)
_OWN_BACKEND = "_GPULAB_KERAS_BACKEND"


def _put_first_on_path(folders: "List[str]") -> None:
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


def _register_personal_environment(folder: str) -> None:
    """Tell prune.yml that a virtual environment stands on this build."""
    import zlib

    prefix = os.fsencode(folder)
    note = os.path.join(settings.ROOT, "personal", "%s.%08x" % (os.path.basename(settings.BUILD), zlib.crc32(prefix)))
    try:
        if not os.path.exists(note):
            with open(note, "xb") as stream:
                stream.write(prefix)
    except OSError as error:
        sys.stderr.write("gpulab: prune.yml will not know of this environment: %s\n" % error)


def _register_new_environments() -> None:
    """Those that this Python has just made on the stack's packages. They may not be run before the next prune."""
    if {"venv", "virtualenv"} & set(sys.modules) and any(each.startswith("--sy") for each in sys.argv):
        for folder in sys.argv[1:]:
            if os.path.isfile(os.path.join(folder, "pyvenv.cfg")):
                _register_personal_environment(os.path.abspath(folder))


def _load(path: str) -> None:
    """A library that is already loaded wins over every search path, System32 and LD_LIBRARY_PATH included."""
    import ctypes

    try:
        if not os.path.exists(path):
            raise OSError("it is missing")
        _handles.append(ctypes.CDLL(path))
    except OSError as error:
        if "libcuda.so" in str(error) and not settings.CUDA:
            return  # The wheel is whole. The host has no driver, which the framework will say itself.
        sys.stderr.write("gpulab: cannot load %s: %s. Ask for site.yml to be run again.\n" % (path, error))


def _load_runtime() -> None:
    """The environment's C++ runtime is newer than the system's, and whichever is loaded first serves everyone."""
    runtime = os.path.join(settings.BUILD, "lib", "libstdc++.so.6")
    if os.path.exists(runtime):
        _load(runtime)


def _point_xla_at(folder: str) -> None:
    """XLA takes ptxas and libdevice from there. A folder that the user chose wins, but not another stack's."""
    option = "--xla_gpu_cuda_data_dir="
    flags = [flag for flag in os.environ.get("XLA_FLAGS", "").split(" ") if not flag.startswith(option + settings.ROOT)]
    if folder and not any(flag.startswith(option) for flag in flags):
        flags.insert(0, option + folder)
    if folder or "XLA_FLAGS" in os.environ:
        os.environ["XLA_FLAGS"] = " ".join(flags).strip()


def _load_overlay() -> None:
    import glob

    _load_runtime()
    for pattern, required in settings.LIBRARIES:
        path = os.path.join(settings.CUDA, "bin" if WINDOWS else "lib64", pattern)
        found = sorted(glob.glob(path), key=len)
        if found or required:
            _load(found[0] if found else path)
    _put_first_on_path([os.path.join(settings.CUDA, "bin")])


def _load_wheels(module: str) -> None:
    """NVIDIA's wheels find each other through RUNPATH, which LD_LIBRARY_PATH beats. So they are loaded by full path.

    This is done only if that variable holds one of them, and with the wheels beside the framework that is imported:
    in a personal environment, that may not be the stack's.
    """
    import glob
    from importlib.machinery import PathFinder

    folders = list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    spec = PathFinder.find_spec(module) if folders else None
    if not (spec and spec.origin):
        return
    lib = os.path.join(glob.escape(os.path.dirname(os.path.dirname(spec.origin))), "nvidia", "*", "lib")
    paths = [path for name in _WHEEL_LIBRARIES.split() for path in sorted(glob.glob("%s/lib%s.so.*" % (lib, name)))]
    if any(os.path.exists(os.path.join(folder, os.path.basename(path))) for folder in folders for path in paths):
        for path in paths:
            _load(path)
        _claim_full_names(paths)


def _claim_full_names(loaded: "List[str]") -> None:
    """cuDNN would load a second copy of each part, if LD_LIBRARY_PATH has one that is named with the full version.

    Asked for by that bare name, the build's link is found first, through Python's RPATH. The name then sticks.
    """
    import ctypes
    import glob

    real = set(map(os.path.realpath, loaded))
    for link in glob.glob(os.path.join(glob.escape(settings.BUILD), "lib", "libcudnn_*.so.*.*")):
        if os.path.realpath(link) in real:
            try:
                _handles.append(ctypes.CDLL(os.path.basename(link)))
            except OSError:  # Loading it by its path has failed too, and has said why.
                continue


def _share_gpu_memory() -> None:
    try:
        import _gpulab_memory

        sys.meta_path.insert(0, _gpulab_memory.HOOKS[_FRAMEWORK](settings.GPU_MEMORY))
    except Exception as error:
        sys.stderr.write("gpulab: gpu_memory is not applied: %s. Ask for site.yml to be run again.\n" % error)


class _OnFrameworkImport:
    """Finds no module. It only notices the import, so that other programs start as fast as ever."""

    done = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if name == _MODULES[_FRAMEWORK] and not self.done:
            self.done = True
            if settings.CUDA:
                _load_overlay()
            elif not WINDOWS:
                _load_runtime()  # A built extension may need a later one than the system has.
                _load_wheels(name)
            _point_xla_at(settings.CUDA)
            if settings.GPU_MEMORY != "all":
                _share_gpu_memory()


class _CompilersForPyTorch:
    """Finds no module. Triton and torch.compile get the stack's compilers, and other programs keep the system's."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> None:
        if name in ("torch", "triton"):
            for variable, program in (("CC", "gcc"), ("CXX", "g++")):
                own = os.path.join(settings.BUILD, "bin", "x86_64-conda-linux-gnu-" + program)
                # The user's choice wins, but not that of a stack which started this one.
                chosen = os.environ.get(variable) or own
                if os.path.exists(own) and chosen.startswith(os.path.dirname(settings.BUILD) + "/"):
                    os.environ[variable] = own
            # torch.compile also calls openssl, which a host may lack.
            programs, path = os.path.join(settings.BUILD, "bin"), os.environ.get("PATH", os.defpath)
            if not WINDOWS and programs not in path.split(":"):
                os.environ["PATH"] = path + ":" + programs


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
    # Python takes the folder above a launcher's for its prefix.
    by_launcher = os.path.normcase(sys.prefix) == os.path.normcase(os.path.join(settings.ROOT, "envs"))
    if by_launcher or os.path.normcase(os.path.realpath(sys.prefix)) == os.path.normcase(
        os.path.realpath(settings.BUILD)
    ):
        _stay_on_build()
    else:
        _register_personal_environment(sys.prefix)
    atexit.register(_register_new_environments)
    _set_variables()
    if WINDOWS:
        folders = [os.path.join(settings.BUILD, "Library", "bin")]
        folders += [os.path.join(settings.CUDA, "bin")] if settings.CUDA else []
        _put_first_on_path(folders)
        if hasattr(os, "add_dll_directory"):
            _handles.extend(os.add_dll_directory(folder) for folder in folders if os.path.isdir(folder))
    if getattr(settings, "GPU", settings.CUDA):
        sys.meta_path.insert(0, _OnFrameworkImport())
    if _FRAMEWORK == "pytorch":
        sys.meta_path.insert(0, _CompilersForPyTorch())

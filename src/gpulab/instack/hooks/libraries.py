"""Gives the framework the stack's own CUDA, compilers and memory setting, as it is imported."""

import os
import sys

import _gpulab_settings as settings
from _gpulab_startup import FRAMEWORK, WINDOWS, put_first_on_path

MYPY = False
if MYPY:
    from typing import List

_handles = []  # type: List[object]
# The libraries of NVIDIA's wheels, each after those that it depends on.
_WHEEL_LIBRARIES = (
    "cudart nvJitLink nvrtc-builtins nvrtc nvToolsExt cupti cublasLt cublas cusparse cusparseLt cusolver cufft curand "
    "cufile nccl nvshmem_host cudnn_graph cudnn_ops cudnn_ops_infer cudnn_ops_train cudnn_cnn* cudnn_adv* "
    "cudnn_engines* cudnn_heuristic cudnn_ext cudnn"
)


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
    put_first_on_path([os.path.join(settings.CUDA, "bin")])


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

        sys.meta_path.insert(0, _gpulab_memory.HOOKS[FRAMEWORK](settings.GPU_MEMORY))
    except Exception as error:
        sys.stderr.write("gpulab: gpu_memory is not applied: %s. Ask for site.yml to be run again.\n" % error)


def prepare_gpu(module: str) -> None:
    if settings.CUDA:
        _load_overlay()
    elif not WINDOWS:
        _load_runtime()  # A built extension may need a later one than the system has.
        _load_wheels(module)
    _point_xla_at(settings.CUDA)
    if settings.GPU_MEMORY != "all":
        _share_gpu_memory()


def choose_compilers() -> None:
    """Triton and torch.compile get the stack's compilers, and other programs keep the system's."""
    for variable, program in (("CC", "gcc"), ("CXX", "g++")):
        own = os.path.join(settings.BUILD, "bin", "x86_64-conda-linux-gnu-" + program)
        # The user's choice wins, but not that of a stack which started this one.
        chosen = os.environ.get(variable) or own
        if os.path.exists(own) and chosen.startswith(os.path.dirname(settings.BUILD) + "/"):
            os.environ[variable] = own

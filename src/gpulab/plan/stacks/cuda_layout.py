"""A stack's CUDA folder: NVIDIA's own layout, whatever the source, with cuDNN merged in."""

from typing import NamedTuple

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.host.steps import Rule
from gpulab.lock.model import LockedStack
from gpulab.plan.paths import Paths

_CUDNN_PARTS = {
    8: ("ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"),
    9: ("graph", "ops", "cnn", "adv"),
}
_TARGET = "targets/x86_64-linux"
_NVCC_HELPERS = ("__nvcc_device_query", "bin2c", "crt", "cudafe++", "fatbinary", "nvlink", "ptxas")
_NVCC_PROFILE = """\
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64/stubs" "-L$(TOP)/lib64"
"""


class Library(NamedTuple):
    pattern: str
    required: bool = True


def libraries(os: OS, cudnn: Version) -> list[Library]:
    """What TensorFlow loads, each after those that it depends on."""

    def named(stem: str, required: bool = True, version: object = "") -> Library:
        pattern = f"{stem}64_{version or '*'}.dll" if os == "windows" else f"lib{stem}.so.{version}*"
        return Library(pattern, required)

    return [
        named("cudart"),
        Library("nvJitLink_*.dll" if os == "windows" else "libnvJitLink.so.*", False),
        named("cublasLt", False),
        *map(named, ("cublas", "cufft", "curand", "cusparse", "cusolver", "cupti")),
        named("nvrtc", False),
        Library("zlibwapi.dll" if os == "windows" else "libnccl.so.*", False),
        named("cudnn", version=cudnn.major),
        *(named(f"cudnn_{part}", version=cudnn.major) for part in _CUDNN_PARTS.get(cudnn.major, ())),
        *(named(f"cudnn_{part}", False) for part in ("heuristic", "engines_precompiled", "engines_runtime_compiled")),
    ]


def has_nvcc(entry: LockedStack) -> bool:
    cuda = entry.version("cuda")
    return cuda is not None and (entry.cuda_source == "nvidia" or cuda.major >= 12)


def has_ptxas(entry: LockedStack) -> bool:
    return has_nvcc(entry) or any(file.source == "pypi" for file in entry.toolkit)


def _rule(pattern: str, folder: str, name: str = "") -> Rule:
    return {"pattern": pattern, "folder": folder, "name": name}


def toolkit_links(os: OS, entry: LockedStack, built_for: Version) -> list[Rule]:
    """Which of the toolkit's files are hard-linked where. `built_for` is the CUDA that the wheel was built with."""
    if os == "windows":
        top = "" if entry.cuda_source == "nvidia" else "Library/"
        # TensorFlow asks for CUPTI by the CUDA version, while NVIDIA names it by the year from 10.2 on.
        wanted = f"cupti64_{built_for.major}{built_for.parts[1]}.dll"
        cupti = "extras/CUPTI/lib*/" if entry.cuda_source == "nvidia" else "Library/bin/"
        return [_rule(f"{top}*", ""), _rule(f"{cupti}*.dll", "bin"), _rule(f"{cupti}cupti64_*.dll", "bin", wanted)]
    if entry.cuda_source == "nvidia":
        return [_rule("*", ""), _rule("extras/CUPTI/lib64/libcupti.so*", "lib64")]
    if not has_nvcc(entry):
        stems = ("cu", "nv", "npp")
        return [*(_rule(f"lib/lib{stem}*.so*", "lib64") for stem in stems), _rule("lib/libdevice*", "nvvm/libdevice")]
    return [
        _rule(f"{_TARGET}/include/*", "include"),
        _rule(f"{_TARGET}/lib/lib*", "lib64"),
        _rule(f"{_TARGET}/lib/stubs", "lib64"),
        _rule("nvvm", ""),
        _rule("lib/libnccl.so*", "lib64"),
        _rule("include/nccl*", "include"),
        _rule("bin/nvcc", "bin", "nvcc.real"),
        *(_rule(f"bin/{name}", "bin") for name in _NVCC_HELPERS),
    ]


def archive_picks(os: OS) -> list[Rule]:
    """Files are found by name, because the folders of cuDNN's archives have moved several times."""
    common = [_rule("cudnn*.h", "include"), _rule("libdevice.10.bc", "nvvm/libdevice")]
    if os == "windows":
        names = ("cudnn*.dll", "zlibwapi.dll", "ptxas.exe")
        return [*common, _rule("cudnn*.lib", "lib/x64"), *(_rule(name, "bin") for name in names)]
    return [*common, _rule("libcudnn*.so*", "lib64"), _rule("ptxas", "bin")]


def own_files(paths: Paths, entry: LockedStack, toolkit: str, overlay: str, stack: str) -> dict[str, str]:
    """nvcc takes the first gcc on PATH, so a wrapper puts the toolkit's own there, for nvcc alone."""
    if paths.windows or entry.cuda_source == "nvidia" or not has_nvcc(entry):
        return {}
    compilers = {
        f"compiler/{name}": f'#!/bin/sh\nexec {toolkit}/bin/x86_64-conda-linux-gnu-{name} "$@"\n'
        for name in ("gcc", "g++")
    }
    # The run path lets a program find this toolkit's libraries with no LD_LIBRARY_PATH, and after a prune the stack's.
    libraries = f"{overlay}/lib64:{paths.under_root('cuda', stack, 'lib64')}"
    nvcc = f'PATH={overlay}/compiler:$PATH exec {overlay}/bin/nvcc.real -Xlinker -rpath,{libraries} "$@"'
    return {**compilers, "bin/nvcc": f"#!/bin/sh\n{nvcc}\n", "bin/nvcc.profile": _NVCC_PROFILE}

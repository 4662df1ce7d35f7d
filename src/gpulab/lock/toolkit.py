"""Locking a stack's CUDA toolkit and cuDNN, from conda-forge or from NVIDIA."""

from dataclasses import dataclass
from itertools import product

from gpulab.base.errors import NotOfferedError
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.cuda import Provider
from gpulab.fetch import sources
from gpulab.fetch.file import File, Files
from gpulab.fetch.own_files import as_file
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import conda
from gpulab.resolve import vendor

_LIBRARIES = ("libcublas", "libcufft", "libcurand", "libcusolver", "libcusparse", "cuda-cupti", "cuda-nvrtc")
DEVELOPMENT = [f"{name}-dev" for name in _LIBRARIES]
# nvcc accepts only some versions of g++, so the toolkit has its own. Programs that it builds run on glibc 2.28 on.
_LINUX_EXTRAS = ("gxx_impl_linux-64", "sysroot_linux-64=2.28", "cuda-driver-dev", "nccl")
_PTXAS_WHEEL = ("nvidia-cuda-nvcc-cu11", "11.8.89")
# cuDNN for Windows loads zlibwapi.dll in these versions.
_NEEDS_ZLIB = (Version("8.3"), Version("9.2"))


@dataclass(frozen=True)
class LockedCuda:
    cuda: Version
    cudnn: Version
    toolkit: Files
    cudnn_files: Files


def lock_cuda(stack: Stack, target: Target, solver: conda.Solver) -> LockedCuda:
    return _from_conda(stack, target, solver) if stack.provider is Provider.CONDA_FORGE else _from_nvidia(stack, target)


def needs_zlib(cudnn: Version, target: Target) -> bool:
    return target.os == "windows" and _NEEDS_ZLIB[0] <= cudnn < _NEEDS_ZLIB[1]


def _from_nvidia(stack: Stack, target: Target) -> LockedCuda:
    assert stack.cuda and stack.cudnn
    toolkit, cudnn = vendor.cuda_file(stack, target), vendor.cudnn_file(stack, target)
    if toolkit is None or cudnn is None:
        name, version = ("cuda", stack.cuda) if toolkit is None else ("cudnn", stack.cudnn)
        raise NotOfferedError(
            f"The catalog has no download of {name} {version} for {target.os}.",
            vendor.how_to_supply(name, version, target.os),
        )
    return LockedCuda(toolkit.version, cudnn.version, (as_file(toolkit),), (as_file(cudnn),))


def _toolkit_specs(cuda: Version, target: Target) -> list[str]:
    if cuda.major < 12:
        return [f"cudatoolkit={cuda}"]
    extras = _LINUX_EXTRAS if target.os == "linux" else ()
    return [f"cuda-version={cuda}", "cuda-nvcc-impl", *DEVELOPMENT, *extras]


def _series(versions: list[Version]) -> list[Version]:
    return sorted({version.series for version in versions})


def _from_conda(stack: Stack, target: Target, solver: conda.Solver) -> LockedCuda:
    assert stack.cuda and stack.cudnn
    cudas = _series(solver.offered(target.os, "cuda-nvcc-impl" if stack.cuda.major >= 12 else "cudatoolkit"))
    cudnns = solver.offered(target.os, "cudnn")
    for cuda, cudnn in product(
        vendor.nearest(stack.cuda.series, cudas, vendor.later_cuda_serves(stack)),
        vendor.nearest(stack.cudnn, cudnns, vendor.later_cudnn_serves(stack)),
    ):
        try:
            # The toolkit is solved without cuDNN, so that stacks with different cuDNNs share it.
            toolkit = solver.solve(target.os, _toolkit_specs(cuda, target))
            both = solver.solve(target.os, [*_toolkit_specs(cuda, target), f"cudnn=={cudnn}"])
        except NotOfferedError:
            continue
        ptxas = (_ptxas(target),) if cuda.major == 11 and stack.framework.needs_ptxas(stack) else ()
        cudnn_files = conda.as_files([record for record in both if "cudnn" in record.name.normalized])
        return LockedCuda(cuda, cudnn, conda.as_files(toolkit) + ptxas, cudnn_files)
    raise NotOfferedError(
        f"conda-forge has no CUDA {stack.cuda} with cuDNN {stack.cudnn} for {target.os}. "
        f"It has CUDA {listed(cudas) or 'in no version'}, and cuDNN {listed(_series(cudnns)) or 'in no version'}.",
        "Remove the pins, pin a pair that it has, or set cuda_source: nvidia.",
    )


def _ptxas(target: Target) -> File:
    """conda-forge's CUDA 11 has no compiler parts. NVIDIA's own wheel has the two that TensorFlow runs."""
    project, version = _PTXAS_WHEEL
    platform = "manylinux1_x86_64" if target.os == "linux" else "win_amd64"
    for each in sources.project_files(project):
        if each.version == version and platform in each.filename:
            return File("pypi", f"{project}/{each.filename}", each.digests["sha256"], each.size or 0)
    raise NotOfferedError(f"The package index has no {project} {version}.", "Set cuda_source: nvidia.")

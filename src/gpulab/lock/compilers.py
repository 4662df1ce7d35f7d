"""Which of conda-forge's compilers go with a stack."""

from gpulab.base.errors import NotOfferedError
from gpulab.base.version import Version
from gpulab.frameworks import pins
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import conda

# What they build runs on glibc 2.28 and later. Where nvcc takes no GCC 13, its package says so to the solver.
FOR_C = ("gxx_impl_linux-64<14", "sysroot_linux-64=2.28")
FIRST_NVCC = Version("12.0")


def is_for_users(stack: Stack, target: Target) -> bool:
    """Whether the stack's environment gets nvcc. A toolkit has its own."""
    if target.os != "linux" or not stack.cuda or stack.provider.has_toolkit:
        return False
    needing = [name for name, each in target.catalog.build_recipes.items() if each.compiles_at_run_time]
    return stack.spec.nvcc or (stack.cuda >= FIRST_NVCC and bool(pins.entries_for(stack.spec, target.os, needing)))


def for_cuda(stack: Stack, solver: conda.Solver) -> list[str]:
    """The nvcc of the stack's CUDA, or else the nearest of its major version."""
    assert stack.cuda
    wanted = stack.cuda.series
    offered = {each.series for each in solver.offered("linux", "cuda-nvcc-impl") if each.major == wanted.major}
    if not offered:
        raise NotOfferedError(
            f"This needs the nvcc of CUDA {wanted}, and conda-forge has nvcc from CUDA {FIRST_NVCC} on.",
            f"Choose a release of {stack.framework.title} for CUDA 12 or later, or give built files under 'wheels'.",
        )
    series = min((each for each in offered if each >= wanted), default=max(offered))
    return [f"cuda-version={series}", "cuda-nvcc-impl", "cuda-cudart-dev", *FOR_C]


def limits(stack: Stack) -> list[str]:
    """Whatever `conda_packages` brings of CUDA is of the stack's own."""
    is_asked = any(each.startswith(("cuda-", "libcu")) for each in stack.spec.conda_packages)
    is_pinned = any(each.startswith("cuda-version") for each in stack.spec.conda_packages)
    if not (stack.cuda and stack.cuda >= FIRST_NVCC and is_asked) or is_pinned or stack.spec.nvcc:
        return []
    return [f"cuda-version={stack.cuda.series}"]

"""The rules between a stack and a machine's CPU and GPUs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Evidence, Gpu, PublishedBuild
from gpulab.cuda import BLACKWELL, FIRST_CUDNN_WITHOUT_PASCAL, KEPLER, TURING, VOLTA
from gpulab.frameworks.model import Finding, Stack, Target, error, warning


def findings(stack: Stack, target: Target) -> Iterator[Finding]:
    if stack.build.needs_avx and not target.avx:
        yield error(stack.spec.framework, f"{stack.title} is compiled for AVX, which this CPU lacks.")
    if not (stack.cuda and stack.cudnn):
        return
    for gpu in dict.fromkeys(target.gpus):
        if gpu.capability is None:
            yield warning("gpu", f"The catalog does not know {gpu}, so it is not judged.", "Verification will try it.")
            continue
        yield from _wheel(stack, gpu, gpu.capability)
        # Newer CUDA wheels do not teach a published build about newer cards.
        yield from _toolkit(
            stack, stack.cuda if stack.provider.has_toolkit else stack.build.cuda, gpu, gpu.capability, target
        )
        yield from cudnn_findings(stack.cudnn, gpu, gpu.capability)


def architectures(targets: Iterable[str], kind: str = "") -> list[Version]:
    """Of targets such as sm_86 and compute_90, or of those of one kind."""
    numbers = (name.partition("_")[2] for name in targets if name.startswith(kind))
    return [Version(f"{number[:-1]}.{number[-1]}") for number in numbers]


def _compiled(stack: Stack, kind: str) -> list[Version]:
    return architectures(stack.build.gpu_targets, kind)


def _has_machine_code(stack: Stack, capability: Version) -> bool:
    """Machine code (sm_) runs on later GPUs of its major version. A build for compute_90 holds it for 9.0 as well."""
    compiled = [*_compiled(stack, "sm_"), *_compiled(stack, "compute_")]
    return not compiled or any(each.major == capability.major and each <= capability for each in compiled)


def _has_ptx(stack: Stack, capability: Version) -> bool:
    """The driver compiles PTX (compute_) for any later GPU."""
    return any(each <= capability for each in _compiled(stack, "compute_"))


def runs_from_ptx(stack: Stack, capability: Version) -> bool:
    """Whether the driver has to compile any of the build's kernels for this card."""
    partly = stack.build.ptx_only is not None and capability >= stack.build.ptx_only
    return _has_ptx(stack, capability) and (partly or not _has_machine_code(stack, capability))


def _wheel(stack: Stack, gpu: Gpu, capability: Version) -> Iterator[Finding]:
    if _has_machine_code(stack, capability):
        return
    compiled = sorted({*_compiled(stack, "sm_"), *_compiled(stack, "compute_")})
    holds = f"{stack.title} holds GPU code for compute capability {listed(compiled)}"
    components = f"gpu {stack.spec.framework}" + (" cuda" if stack.variant else "")
    if _has_ptx(stack, capability):
        yield stack.framework.on_ptx(stack, gpu, holds) or warning(
            components,
            f"{holds}. For {gpu} the driver compiles it at first use, which takes minutes.",
            "Set CUDA_CACHE_MAXSIZE under 'env' to keep the result.",
        )
    elif isinstance(stack.build, PublishedBuild) and stack.build.evidence is Evidence.INFERRED:
        message = f"As far as the catalog can infer, {holds}, and none that {gpu} can run."
        yield replace(warning(components, message, "Verification will try it."), doubtful=True)
    else:
        yield error(components, f"{holds}, and none that {gpu} can run.")


def _toolkit(stack: Stack, cuda: Version, gpu: Gpu, capability: Version, target: Target) -> Iterator[Finding]:
    release = target.catalog.cuda_release(cuda)
    if release is None:
        return
    uses = f"{stack.title} uses CUDA {cuda}"
    components = "gpu cuda" + (f" {stack.spec.framework}" if stack.variant else "")
    newest = release.max_capability
    if capability < release.min_capability:
        yield error(components, f"{uses}, which needs compute capability {release.min_capability}, above {gpu}.")
    elif newest and capability > newest:
        message = f"{uses}, which knows GPUs up to compute capability {newest}, below {gpu}."
        # Before CUDA 11, cuBLAS fails on a later generation. No ptxas before 12.8 can target Blackwell.
        if capability.major > newest.major and (cuda.major < 11 or capability >= BLACKWELL):
            yield error(components, message)
        elif stack.framework.compiles_at_run_time:
            yield warning(components, message, "Expect warnings from ptxas. A later CUDA avoids them.")


def cudnn_findings(cudnn: Version, gpu: Gpu, capability: Version) -> Iterator[Finding]:
    if capability < KEPLER:
        yield error("gpu cudnn", f"cuDNN needs compute capability {KEPLER}, above {gpu}.")
    elif cudnn >= FIRST_CUDNN_WITHOUT_PASCAL and capability < TURING:
        dropped = "Maxwell and Pascal" if capability < VOLTA else "Volta"
        message = f"cuDNN {FIRST_CUDNN_WITHOUT_PASCAL} dropped {dropped}, and the stack has {cudnn}"
        yield error("cudnn gpu", f"{message}, so it cannot use {gpu}.")

"""The rules between TensorFlow and its Keras, CUDA and cuDNN."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gpulab.base.version import Version
from gpulab.catalog import Gpu, TensorFlowBuild
from gpulab.cuda import BLACKWELL, FIRST_COMPATIBLE_CUDA, cuda_serves
from gpulab.frameworks import pins
from gpulab.frameworks.model import Finding, Stack, Target, error, warning

FIRST_TO_TAKE_LATER_CUDNN = Version("1.8")
# Up to 2.20, some kernels are PTX for sm_90a, which no later card runs (tensorflow#99592). In 2.21, XLA aborts
# (tensorflow#111958). Nobody has confirmed the releases after that.
_FIRST_THAT_MAY_RUN_ON_BLACKWELL = Version("2.22")


class _CudnnFault(NamedTuple):
    last: Version  # The newest cuDNN that is reported to fail.
    instead: Version  # The newest that still supports Pascal and Volta.
    known_good: Version


# aws/deep-learning-containers#6418 and calad0i/HGQ2#14.
CUDNN_FAULTS = {Version("2.21"): _CudnnFault(Version("9.5"), Version("9.10"), Version("9.24"))}


def build_of(stack: Stack) -> TensorFlowBuild:
    assert isinstance(stack.build, TensorFlowBuild)
    return stack.build


def findings(stack: Stack, target: Target) -> Iterator[Finding]:
    found = list(_keras(stack))
    yield from found
    if all(each.severity == "warning" for each in found):
        yield from _keras_among_packages(stack, target)
    if stack.cuda and stack.cudnn:
        yield from _cuda(stack, stack.cuda, target)
        yield from _cudnn(stack, stack.cudnn)
        if not stack.provider.has_toolkit:
            message = "TensorFlow takes CUDA from nvidia or conda-forge, not from wheels."
            yield replace(error("cuda", message), key="cuda_source")


def on_ptx(stack: Stack, gpu: Gpu, holds: str) -> Finding | None:
    if gpu.capability is None or gpu.capability < BLACKWELL:
        return None
    message = f"{holds}. For {gpu} the driver must compile it"
    if stack.version < _FIRST_THAT_MAY_RUN_ON_BLACKWELL and not stack.own_wheel:
        return error("gpu tensorflow", f"{message}, which fails with CUDA_ERROR_INVALID_PTX or an abort in XLA.")
    return warning(
        "gpu tensorflow",
        f"{message}. Earlier releases fail there, with CUDA_ERROR_INVALID_PTX or in XLA, and this one is unconfirmed.",
        "If verification fails, use Keras on PyTorch, or give a wheel built for this GPU under 'files:'.",
    )


def _keras_among_packages(stack: Stack, target: Target) -> Iterator[Finding]:
    build, wanted = build_of(stack), pins.asked(stack.spec, target.os, "keras")
    if wanted and not stack.assumed and not pins.allows_any(wanted, build.keras_from, build.keras_below):
        yield pins.package_error(
            "keras tensorflow",
            f"TensorFlow {stack.version} works with Keras from {build.keras_from} to below {build.keras_below}, "
            f"but the packages ask for keras{wanted}.",
            "Remove keras from the packages: the stack brings its own.",
        )


def _keras(stack: Stack) -> Iterator[Finding]:
    build, keras = build_of(stack), stack.keras
    if keras is None or stack.spec.without_keras:
        yield error("keras", "TensorFlow needs Keras, so only a PyTorch or JAX stack can leave it out.", "Remove it.")
        return
    in_range = (keras >= build.keras_from or keras.covers(build.keras_from)) and keras < build.keras_below
    if not in_range and not stack.assumed:
        yield error(
            "keras tensorflow",
            f"TensorFlow {stack.version} works with Keras from {build.keras_from} to below {build.keras_below}, "
            f"but the stack pins Keras {keras}.",
        )
    elif not build.keras.series.overlaps(keras):
        yield warning(
            "keras",
            f"Keras {keras} is untested with TensorFlow {stack.version}, whose known partner is {build.keras}.",
            f'If it misbehaves, pin keras "{build.keras}".',
        )


def _cuda(stack: Stack, cuda: Version, target: Target) -> Iterator[Finding]:
    built, name = stack.build.cuda, f"TensorFlow {stack.version}"
    releases = target.catalog.cuda_releases
    if not target.catalog.cuda_release(cuda) and cuda < releases[-1].version:
        yield error("cuda", f"NVIDIA released no CUDA {cuda} from {releases[0].version.series} on.")
    elif not cuda_serves(built, cuda) and not stack.assumed:
        if built.major == cuda.major == 11:
            why = "CUDA 11.1 renamed the cuSOLVER library, so 11.0 and the later 11.x cannot replace each other"
        elif built < FIRST_COMPATIBLE_CUDA:
            why = "It loads its libraries by names that carry that exact version"
        else:
            why = f"It loads its libraries by names that only CUDA {built.major}.x has"
        yield error("cuda tensorflow", f"{name} was built for CUDA {built}, but the stack pins CUDA {cuda}. {why}.")
    elif cuda.series != built.series:
        yield warning(
            "cuda",
            f"{name} was tested with CUDA {built}; {cuda} is untested"
            + (", and older, so it may lack functions." if cuda < built else "."),
            "If it misbehaves, remove the pin.",
        )


def _cudnn(stack: Stack, cudnn: Version) -> Iterator[Finding]:
    built, seen, name = stack.build.cudnn, stack.build.cudnn_seen, f"TensorFlow {stack.version}"
    fault = None if stack.assumed else CUDNN_FAULTS.get(stack.version.series)
    if not stack.framework.cudnn_serves(stack, cudnn) and not stack.assumed:
        later = "" if stack.version < FIRST_TO_TAKE_LATER_CUDNN else f" or a later {built.major}.x"
        yield error("cudnn tensorflow", f"{name} needs cuDNN {built}{later}, but the stack pins cuDNN {cudnn}.")
    elif seen and cudnn < seen and not cudnn.overlaps(seen):
        listing = f"TensorFlow's table lists cuDNN {built} for {name}, but its wheel demands {seen} or later"
        if stack.assumed or cudnn.series.text == built.text:  # A row of the table is never refused.
            yield warning("cudnn", f"{listing}.", f'Pin cudnn "{seen}", or remove the pin.')
        else:
            yield error("cudnn tensorflow", f"{listing}, and the stack pins cuDNN {cudnn}.")
    elif fault and cudnn.series <= fault.last and len(cudnn.parts) > 1:
        yield warning(
            "cudnn",
            f"With cuDNN {cudnn}, {name} is reported to fail on convolutions in model.fit(), in XLA's autotuner.",
            f'Pin cudnn "{fault.instead}" or later. {fault.known_good} is reported to work, but needs Turing or later.',
        )
    elif not any(each.series.overlaps(cudnn) for each in (built, seen or built, fault.instead if fault else built)):
        yield warning(
            "cudnn", f"{name} was tested with cuDNN {built}; {cudnn} is untested.", "If it misbehaves, remove the pin."
        )

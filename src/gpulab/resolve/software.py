"""The rules between a framework and the rest of its stack."""

from collections.abc import Iterator

from gpulab.base.systems import TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.cuda import Provider
from gpulab.frameworks import pins
from gpulab.frameworks.model import Finding, Stack, Target, error, has_errors, warning
from gpulab.resolve import vendor

OLDEST_PYTHON = Version("3.5")
FIRST_CONDA_CUDA = Version("9.2")


def findings(stack: Stack, target: Target) -> Iterator[Finding]:
    yield from _python(stack, target)
    found = list(stack.framework.findings(stack, target))
    yield from found
    yield from _packages(stack, target)
    if stack.cuda and stack.cudnn:
        refused = has_errors([each for each in found if each.components[0] in ("cuda", "cudnn")])
        if stack.provider.has_toolkit and not refused:
            yield from _supply(stack, stack.cuda, stack.cudnn, target)
    elif stack.spec.cuda or stack.spec.cudnn:
        yield warning("cuda cudnn", "A CPU stack has no CUDA or cuDNN, so those pins do nothing.", "Remove them.")


def _packages(stack: Stack, target: Target) -> Iterator[Finding]:
    spec, framework = stack.spec, stack.framework
    if not spec.packages:
        return
    wanted = pins.asked(spec, target.os, *framework.packages)
    if wanted and not stack.own_wheel and not pins.allows_any(wanted, spec.version, pins.after(spec.version)):
        entries = listed(pins.entries_for(spec, target.os, framework.packages))
        message = f"The stack has {framework.title} {spec.version}, but its packages ask for {entries}."
        yield pins.package_error(framework.key, message, f"Remove it from the packages, or change '{framework.key}'.")
    numpy = pins.asked(spec, target.os, "numpy")
    for_numpy_1 = stack.version < framework.first_for_numpy_2 and not stack.own_wheel
    if numpy and for_numpy_1 and not pins.allows_any(numpy, Version("0"), Version("2")):
        yield pins.package_error(
            framework.key,
            f"{framework.title} {stack.version} is built for NumPy 1, but the packages ask for numpy{numpy}.",
            f'Write "numpy<2", or move to {framework.title} {framework.first_for_numpy_2} or later.',
        )
    # Without the `keras` key, an exact pin among the packages is the stack's own, and agrees with itself.
    keras = pins.asked(spec, target.os, "keras")
    if keras and spec.keras and not pins.allows_any(keras, spec.keras, pins.after(spec.keras)):
        message = f"The stack pins Keras {spec.keras}, but its packages ask for keras{keras}."
        yield pins.package_error("keras", message, "Keep one of the two.")


def _python(stack: Stack, target: Target) -> Iterator[Finding]:
    python = stack.python
    usable = [each for each in stack.pythons if each >= OLDEST_PYTHON]
    if python.major == 2:
        yield error("python", "Python 2.7 is not supported, nor any Python 2: gpulab needs Python 3.5 or later.")
    elif python < OLDEST_PYTHON:
        yield error("python", f"Python {python} is not supported: gpulab needs Python 3.5 or later.")
    elif python.series not in usable and not (stack.assumed and not stack.own_wheel and python > max(usable)):
        yield error(
            f"python {stack.spec.framework}",
            f"{stack.framework.title} {stack.version} has {TITLES[target.os]} wheels for Python {listed(usable)}, "
            f"but the stack pins Python {python}.",
        )


def _supply(stack: Stack, cuda: Version, cudnn: Version, target: Target) -> Iterator[Finding]:
    """Whether the files can be had. What conda-forge offers today is known only when locking."""
    if stack.provider is Provider.CONDA_FORGE:
        if cuda < FIRST_CONDA_CUDA:
            yield error("cuda", f"conda-forge has no CUDA {cuda}: its oldest is {FIRST_CONDA_CUDA}.")
        return
    for product, version, file in (
        ("cuda", cuda, vendor.cuda_file(stack, target)),
        ("cudnn", cudnn, vendor.cudnn_file(stack, target)),
    ):
        if file is None or getattr(file, "login", False):
            title = "CUDA" if product == "cuda" else "cuDNN"
            yield warning(
                product,
                f"The catalog has no download of {title} {version} for {TITLES[target.os]} that works without a login.",
                vendor.how_to_supply(product, file.version if file else version, target.os),
            )

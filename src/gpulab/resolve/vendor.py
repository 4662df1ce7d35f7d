"""Choosing NVIDIA's installer and cuDNN archive for a stack. The user's own copy wins over the catalog's."""

from collections.abc import Callable, Iterable

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.catalog import VendorFile
from gpulab.cuda import FIRST_COMPATIBLE_CUDA
from gpulab.frameworks.model import Stack, Target
from gpulab.versions_file.model import OwnFile

Supplied = OwnFile | VendorFile


def how_to_supply(product: str, version: Version, os: OS) -> str:
    entry = f'{{product: {product}, version: "{version}", os: {os}, path: FILE}}'
    return f"Download it from NVIDIA and add it under 'files:' as {entry}."


def nearest(wanted: Version, offered: Iterable[Version], later_serves: Callable[[Version], bool]) -> list[Version]:
    """The offers in order of preference: the wanted version's newest patch, then each later series that serves."""
    newest_first = sorted(set(offered), reverse=True)
    later = [offer for offer in newest_first if offer > wanted and not wanted.overlaps(offer) and later_serves(offer)]
    return [offer for offer in newest_first if wanted.overlaps(offer)] + sorted(later, key=lambda offer: offer.series)


def later_cuda_serves(stack: Stack) -> Callable[[Version], bool]:
    pinned = stack.spec.cuda is not None and len(stack.spec.cuda.parts) > 1
    flexible = not pinned and stack.build.cuda >= FIRST_COMPATIBLE_CUDA
    return lambda offer: flexible and offer.major == stack.build.cuda.major


def later_cudnn_serves(stack: Stack) -> Callable[[Version], bool]:
    pinned = stack.spec.cudnn is not None and len(stack.spec.cudnn.parts) > 1
    flexible = not pinned and stack.framework.takes_later_cudnn(stack)
    return lambda offer: flexible and offer.major == stack.build.cudnn.major


def _choose(
    product: str, wanted: Version, later_serves: Callable[[Version], bool], target: Target, cuda: Version | None
) -> Supplied | None:
    def fits(built_for: Version | None) -> bool:
        if cuda is None or built_for is None:
            return True
        # A cuDNN for one CUDA 11.x serves them all.
        return built_for.overlaps(cuda) or (built_for.major == cuda.major >= 11)

    own = [file for file in target.files if (file.product, file.os) == (product, target.os) and fits(file.cuda)]
    listed = [
        file
        for file in target.catalog.vendor_files
        if (file.product, file.os) == (product, target.os) and fits(file.for_cuda)
    ]
    # Within a series, a file that needs no login beats a newer one that does.
    public = {file.version.series for file in listed if not file.login}
    listed = [file for file in listed if not (file.login and file.version.series in public)]
    listed.sort(key=lambda file: not (cuda and file.for_cuda and file.for_cuda.overlaps(cuda)))
    sources: list[list[Supplied]] = [[*own], [*listed]]
    for files in sources:
        for version in nearest(wanted, (file.version for file in files), later_serves)[:1]:
            return next(file for file in files if file.version == version)
    return None


def cuda_file(stack: Stack, target: Target) -> Supplied | None:
    assert stack.cuda
    return _choose("cuda", stack.cuda, later_cuda_serves(stack), target, None)


def cudnn_file(stack: Stack, target: Target) -> Supplied | None:
    assert stack.cudnn
    toolkit = cuda_file(stack, target)
    cuda, seen = toolkit.version if toolkit else stack.cuda, stack.build.cudnn_seen
    found = _choose("cudnn", stack.cudnn, later_cudnn_serves(stack), target, cuda)
    # The user's own copy may be of the right major version and yet too old for the wheel.
    if found and seen and stack.cudnn.overlaps(seen) and found.version < seen:
        return _choose("cudnn", seen, later_cudnn_serves(stack), target, cuda)
    return found

"""Which driver versions serve a CUDA version, a GPU and a `driver:` setting."""

from collections.abc import Iterator
from dataclasses import replace

from gpulab.base.systems import OS, TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Gpu
from gpulab.frameworks.model import Finding, Stack, Target, error
from gpulab.resolve.hardware import runs_from_ptx
from gpulab.versions_file.model import DriverPolicy


def branch_of(version: Version) -> int:
    """Branches are numbered in fives, and on Windows they count up: 581 and 582 belong to 580."""
    return version.major - version.major % 5 if version.major >= 440 or 390 <= version.major <= 392 else version.major


def allows(policy: DriverPolicy, version: Version) -> bool:
    if policy.version is None:
        return True
    if policy.kind == "branch":
        return policy.version.major in (branch_of(version), version.major)
    return version >= policy.version if policy.kind == "minimum" else policy.version.covers(version)


def minimum_for_cuda(catalog: Catalog, cuda: Version, os: OS) -> Version:
    return (catalog.cuda_release(cuda) or catalog.cuda_releases[-1]).min_driver(os)


def minimum_for_ptx(stack: Stack, target: Target) -> Version | None:
    """Minor version compatibility does not cover PTX, so a card that runs from it needs the driver of its CUDA."""
    if not (stack.cuda and any(gpu.capability and runs_from_ptx(stack, gpu.capability) for gpu in target.gpus)):
        return None
    series = (stack.build.ptx_cuda or stack.build.cuda).series
    drivers = (each.driver[target.os] for each in target.catalog.cuda_releases if each.version.series == series)
    return next(filter(None, drivers), None)


def first_branch_for(catalog: Catalog, capability: Version) -> int:
    """The branch that came with the first CUDA release to know this GPU."""
    for release in catalog.cuda_releases:
        if release.max_capability and release.max_capability >= capability and (driver := release.driver["linux"]):
            return 0 if release is catalog.cuda_releases[0] else branch_of(driver)
    return 0


def last_branch_for(catalog: Catalog, capability: Version) -> int | None:
    """The last branch for a GPU that NVIDIA has dropped."""
    if catalog.driver_branches[-1].min_capability <= capability:
        return None
    return max((each.branch for each in catalog.driver_branches if each.min_capability <= capability), default=0)


def why_not_for_gpu(catalog: Catalog, version: Version, gpu: Gpu) -> str | None:
    if gpu.capability is None:
        return None
    first, last = first_branch_for(catalog, gpu.capability), last_branch_for(catalog, gpu.capability)
    if last is not None and branch_of(version) > last:
        return f"driver branch {last} is the last for {gpu}"
    return f"{gpu} needs driver branch {first} or later" if branch_of(version) < first else None


def _best_of(policy: DriverPolicy, floor: Version) -> Version:
    """The version that a pin could give which has the best chance: the lowest at or above the floor."""
    assert policy.version
    return floor if allows(policy, floor) else policy.version


def findings(stack: Stack, target: Target) -> Iterator[Finding]:
    if stack.cuda is None:
        return
    catalog, policy = target.catalog, target.driver
    floor = minimum_for_cuda(catalog, stack.cuda, target.os)
    needs = f"{stack.title} uses CUDA {stack.cuda}, which needs driver {floor} or later on {TITLES[target.os]}"
    if policy.version and _best_of(policy, floor) < floor:
        yield error("driver cuda", f"{needs}, but the driver is pinned to {policy}.")
    elif policy.version and (for_ptx := minimum_for_ptx(stack, target)) and _best_of(policy, for_ptx) < for_ptx:
        cards = listed(
            gpu for gpu in dict.fromkeys(target.gpus) if minimum_for_ptx(stack, replace(target, gpus=(gpu,)))
        )
        message = f"For {cards}, {stack.title} has kernels that the driver must compile, which needs {for_ptx} or later"
        yield error("driver gpu", f"{message}, but the driver is pinned to {policy}.")
    for gpu in target.gpus:
        if gpu.capability is None:
            continue
        last = last_branch_for(catalog, gpu.capability)
        if last is not None and branch_of(floor) > last:
            yield error("gpu driver cuda", f"{needs}, but driver branch {last} is the last for {gpu}.")
        elif policy.version:
            first = Version(str(first_branch_for(catalog, gpu.capability)))
            if why := why_not_for_gpu(catalog, _best_of(policy, max(floor, first)), gpu):
                yield error("driver gpu", f"The driver is pinned to {policy}, but {why}.")

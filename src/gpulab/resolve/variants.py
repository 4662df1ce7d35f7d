"""Choosing the fewest builds of a release that support a lab's cards, and the build for each card."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from gpulab.catalog import Gpu
from gpulab.frameworks.model import Stack, Target
from gpulab.resolve import drivers, hardware


def _objections(stack: Stack, target: Target) -> tuple[bool, bool]:
    """Whether the build cannot run there, and whether it probably cannot. Lower is better."""
    found = [*hardware.findings(stack, target), *drivers.findings(stack, target)]
    refused = any(each.severity == "error" for each in found)
    return refused, any(each.rules_out for each in found)


def _machines(target: Target) -> list[Target]:
    if target.whole_lab and target.gpus:
        return [replace(target, gpus=(gpu,)) for gpu in dict.fromkeys(target.gpus)]
    return [target]


def best(builds: Sequence[Stack], machine: Target) -> Stack:
    """The first build that supports one machine's cards."""
    return builds[0] if len(builds) == 1 else min(builds, key=lambda build: _objections(build, machine))


def fewest(builds: Sequence[Stack], target: Target) -> Stack:
    """The first of the builds that are needed, with the others as its `variants`."""
    if len(builds) == 1:
        return builds[0]
    table = [[_objections(build, machine) for build in builds] for machine in _machines(target)]
    groups = (group for count in range(len(builds)) for group in combinations(range(len(builds)), count + 1))
    enough = next(group for group in groups if all(min(row[index] for index in group) == min(row) for row in table))
    first, *others = (builds[index] for index in enough)
    return replace(first, variants=tuple(others))


def with_their_cards(stack: Stack, target: Target) -> list[tuple[Stack, Target]]:
    """Each of a stack's builds, with a target that has the cards which would get it."""
    if not stack.variants:
        return [(stack, target)]
    cards: dict[str, list[Gpu]] = {build.variant: [] for build in stack.all_variants}
    for machine in _machines(target):
        cards[best(stack.all_variants, machine).variant] += machine.gpus
    return [(build, replace(target, gpus=tuple(cards[build.variant]))) for build in stack.all_variants]


def _architectures(stack: Stack, target: Target) -> tuple[str, ...]:
    """Those of the cards that get this build. Where the file names none, those that the build itself has code for."""
    release = stack.cuda and target.catalog.cuda_release(stack.cuda)
    named = {gpu.capability for gpu in target.gpus if gpu.capability}
    wanted = named or set(hardware.architectures(stack.build.gpu_targets))
    if release:  # nvcc refuses all others. A later card runs the PTX of the last that it knows.
        wanted = {min(each, release.max_capability or each) for each in wanted if each >= release.min_capability}
    return tuple(map(str, sorted(wanted))) if stack.cuda else ()


def with_architectures(stack: Stack, target: Target) -> Stack:
    pairs = with_their_cards(stack, target)
    first, *others = (replace(build, architectures=_architectures(build, cards)) for build, cards in pairs)
    return replace(first, variants=tuple(others))

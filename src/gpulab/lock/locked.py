"""Judging a stack as it is locked, which may differ from what the catalog expected."""

from dataclasses import replace

from gpulab.frameworks.model import Finding, Stack, Target
from gpulab.frameworks.registry import BY_KEY
from gpulab.lock.model import LockedStack
from gpulab.resolve import guests, variants
from gpulab.resolve.judge import machine_findings
from gpulab.versions_file.model import StackSpec


def as_locked(spec: StackSpec, entry: LockedStack, target: Target) -> Stack | None:
    """The stack with the versions and the variants of its lock."""
    builds, _ = BY_KEY[spec.framework].builds(spec, target)
    if not builds:
        return None
    first, *others = (_with_versions(builds, each) for each in entry.all_variants)
    return replace(first, variants=tuple(others))


def _with_versions(builds: list[Stack], entry: LockedStack) -> Stack:
    stack = next((each for each in builds if each.variant == entry.variant), builds[0])
    cuda = entry.version("cuda")
    return replace(
        stack,
        tensorflow=entry.version(stack.spec.framework) or stack.version,
        cuda=cuda,
        cudnn=entry.version("cudnn") or (stack.cudnn if cuda else None),
        variant=entry.variant,
    )


def for_machine(stack: Stack, entry: LockedStack, machine: Target) -> tuple[Stack, LockedStack]:
    """The variant that a machine gets. `stack` comes from `as_locked`."""
    builds = stack.all_variants
    chosen = variants.best(builds, machine)
    return chosen, entry.all_variants[builds.index(chosen)]


def findings(stack: Stack, entry: LockedStack, target: Target) -> list[Finding]:
    found = machine_findings(stack, target)
    if stack.spec.packages or stack.spec.wheels or stack.spec.indexes:
        for (build, cards), locked in zip(variants.with_their_cards(stack, target), entry.all_variants, strict=True):
            found += guests.locked(build, locked.packages, cards)
    return list(dict.fromkeys(found))

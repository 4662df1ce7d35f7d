"""Locked packages with which a stack is known not to work."""

from collections.abc import Iterator

from packaging.version import Version as PackageVersion

from gpulab.base.version import Version
from gpulab.catalog import BrokenPackage
from gpulab.cuda.wheels import is_for_gpus
from gpulab.frameworks import pins
from gpulab.frameworks.model import Stack, Target
from gpulab.lock.model import LockedStack


def known(stack: Stack, version: Version, target: Target) -> list[BrokenPackage]:
    """The catalog speaks of published builds only."""
    rows = [] if stack.own_wheel else target.catalog.broken_packages
    rows = [row for row in rows if stack.cuda or not is_for_gpus(row.name)]
    return [row for row in rows if row.framework == stack.spec.framework and row.first <= version < row.below]


def is_demanded(row: BrokenPackage, stack: Stack, target: Target) -> bool:
    """Whether the stack's own pins allow no other version."""
    if stack.spec.cudnn and row.name.startswith("nvidia-cudnn"):
        return stack.spec.cudnn >= row.from_version
    return not pins.allows_any(pins.asked(stack.spec, target.os, row.name), Version("0"), row.from_version)


def of(entry: LockedStack, stack: Stack, target: Target, demanded: bool = False) -> Iterator[str]:
    """Those that a new lock would mend, or with `demanded` those that it would have again."""
    for each in entry.all_variants:
        if not (version := each.version(stack.spec.framework)):
            continue
        title, packages = f"{stack.framework.title} {version}", each.packages
        for row in known(stack, version, target):
            is_broken = PackageVersion(packages.get(row.name, "0")).release >= row.from_version.parts
            if is_broken and is_demanded(row, stack, target) == demanded:
                yield f"{title} {row.effect} with {row.name} {packages[row.name]}"
        if "keras" in each.versions and not demanded:
            lacking = (name for name in stack.framework.keras_needs if name not in packages)
            yield from (f"Keras cannot run on {title} without {name}" for name in lacking)

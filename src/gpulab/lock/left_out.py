"""Lock entries that depend on whether a source answered, or on a mistake outside the stack's keys.

Such an entry is current, so that a run which does not need it stays quick and works offline. It is not final.
"""

import os
import re

from gpulab.base.systems import OS
from gpulab.fetch import PYTORCH_VARIABLE
from gpulab.frameworks.model import Stack
from gpulab.lock.model import Lock, LockedStack
from gpulab.resolve.check import Report

Place = tuple[str, OS]  # A stack's name, and one of its systems.

NOT_LOCKED_YET = "It is not locked yet, since it needs PyTorch's own index."


def waits_for_index(reason: str) -> bool:
    return bool(re.search(r"PyTorch's (own )?index", reason))


def uses_own_index(entry: LockedStack) -> bool:
    return any(file.source == "pytorch" for each in entry.all_variants for file in each.wheels)


def lacks_cpu_build(entry: LockedStack, stack: Stack, system: OS) -> bool:
    """Whether PyPI's build stands in for the CPU build of the framework's own index."""
    wanted = not stack.cuda and stack.framework.own_index(stack, system)
    in_its_place = any(file.source == "pypi" and file.package[0] == stack.package for file in entry.wheels)
    return bool(wanted) and in_its_place


def is_open(entry: LockedStack, stack: Stack, system: OS) -> bool:
    return waits_for_index(entry.unavailable) or "--hash" in entry.unavailable or lacks_cpu_build(entry, stack, system)


def open_places(lock: Lock, report: Report) -> list[Place]:
    """What `gpulab lock` tries again."""
    return [
        (name, system)
        for name, found in report.stacks.items()
        for system, stack in found.items()
        if (entry := lock.stacks.get(name, {}).get(system)) and is_open(entry, stack, system)
    ]


def open_to_mirror(lock: Lock, report: Report) -> list[Place]:
    """What every run tries again, once a mirror of PyTorch's index is named."""
    return open_places(lock, report) if os.environ.get(PYTORCH_VARIABLE, "").strip() else []

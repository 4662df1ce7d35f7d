"""A second framework among a stack's packages. It brings CUDA wheels of its own, which have to suit the cards too."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.cuda import wheels
from gpulab.frameworks import pins
from gpulab.frameworks.base import Framework
from gpulab.frameworks.model import Finding, Stack, Target, warning
from gpulab.frameworks.registry import BY_KEY
from gpulab.resolve import drivers, hardware
from gpulab.versions_file.model import StackSpec


def _others(stack: Stack) -> list[Framework]:
    return [each for each in BY_KEY.values() if each is not stack.framework]


def _builds(framework: Framework, version: Version, target: Target) -> list[Stack]:
    edit: dict[str, Any] = {framework.key: version}
    return framework.builds(StackSpec("guest", **edit), replace(target, files=()))[0]


def expected(stack: Stack, target: Target) -> Iterator[Finding]:
    """Before the lock: the guest is taken to be its newest release that the packages and `as_of` allow."""
    if target.os != "linux" or not (stack.cuda and stack.spec.packages):  # On Windows, PyPI's wheels bring no CUDA.
        return
    as_of = stack.spec.as_of
    for framework in _others(stack):
        entries = pins.entries_for(stack.spec, target.os, framework.packages)
        extras = [extra for each in entries for extra in each.extras if "cuda" in extra and "local" not in extra]
        if not (extras or (entries and framework.always_brings_cuda)):
            continue
        wanted = pins.asked(stack.spec, target.os, *framework.packages)
        known = [each for found in framework.releases(target.catalog).values() for each in found]
        allowed = [each for each in known if pins.allows(wanted, each.version)]
        dated = [each for each in allowed if not as_of or each.date <= as_of] or allowed
        if builds := next(filter(None, (_builds(framework, each.version, target) for each in reversed(dated))), []):
            yield from _findings(stack, next((each for each in builds if each.variant in extras), builds[0]), target)


def locked(stack: Stack, packages: Mapping[str, str], target: Target) -> Iterator[Finding]:
    """After the lock. `packages` has the version of each, by canonical name."""
    cuda, cudnn = wheels.cuda_in(packages), wheels.cudnn_in(packages)
    for framework in _others(stack) if cuda and stack.cuda else []:
        texts = (packages[name] for name in framework.packages if name in packages)
        version = next(filter(None, map(wheels.plain_version, texts)), None)
        if version and framework.uses_cuda_wheels(packages):
            builds = _builds(framework, version, target)
            for build in [each for each in builds if cuda and each.build.cuda.major == cuda.major][:1] or builds[:1]:
                yield from _findings(stack, replace(build, cudnn=cudnn or build.cudnn), target)


def _findings(stack: Stack, guest: Stack, target: Target) -> Iterator[Finding]:
    name, key = f"{guest.framework.title} {guest.version}", guest.spec.framework
    apart = f'Make two stacks, the second with {key}: "{guest.version.series}".'
    message = (
        f"The packages bring {name} with CUDA {guest.cuda} and a second cuDNN, beside {stack.framework.title}'s. "
        "A program that uses both can load the wrong one."
    )
    yield replace(warning(f"cudnn {key}", message, apart), key="packages")
    found = [*hardware.findings(guest, target), *drivers.findings(guest, target)]
    if reasons := [each.message for each in found if each.rules_out]:
        cards = listed(dict.fromkeys(target.gpus)) or "a GPU"
        message = f"{name}, among the packages, will not work on {'all of ' * (len(set(target.gpus)) > 1)}{cards}."
        yield replace(warning(f"gpu {key}", f"{message} {' '.join(reasons)}", apart), key="packages")

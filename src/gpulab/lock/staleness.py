"""Which entries of a lock no longer match the versions file. This needs no network."""

from functools import lru_cache

from gpulab.base.files import fingerprint
from gpulab.base.systems import OS
from gpulab.build.snapshot import content_of
from gpulab.cuda import Provider
from gpulab.fetch.own_files import lock_own_file, locked_name
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import flaws
from gpulab.lock.hashes import are_met
from gpulab.lock.model import Lock, LockedStack
from gpulab.resolve import vendor
from gpulab.resolve.check import Report
from gpulab.resolve.fill import fill
from gpulab.versions_file.addresses import Address
from gpulab.versions_file.model import OwnFile, StackSpec


def _own(*files: object) -> list[tuple[str, str]]:
    return [(locked_name(file), file.sha256) for file in files if isinstance(file, OwnFile)]


@lru_cache(maxsize=256)
def _wheel_hash(wheel: OwnFile, stamp: tuple[int, int]) -> str:
    return lock_own_file(wheel).sha256


def _own_wheel(wheel: OwnFile) -> tuple[str, str]:
    """A wheel that was built again under its old name makes the stack stale."""
    assert wheel.path
    status = wheel.path.stat()
    return locked_name(wheel), _wheel_hash(wheel, (status.st_size, status.st_mtime_ns))


def origin_of(address: Address) -> str:
    """Changes with a folder's content, and with a repository's address or ref."""
    return fingerprint(content_of(address.folder) if address.folder else "", address.public)


def _package_inputs(spec: StackSpec) -> list[object]:
    lists = [sorted(each) for each in (spec.packages, spec.conda_packages, spec.source_packages)]
    pins = [spec.version, spec.keras, spec.python, spec.as_of, "keras" in spec.ignore]
    # Keys that came later count only when they are used, so that older locks stay current. No address counts.
    later = {
        "no keras": spec.without_keras,
        "wheels": sorted(map(_own_wheel, spec.wheels)),
        "indexes": sorted(spec.indexes),
        "addresses": {name: origin_of(address) for name, address in spec.addresses.items()},
        "overrides": sorted(spec.overrides),
        "build_env": spec.build_env,
        "nvcc": spec.nvcc,
    }
    return [pins, lists, *({key: value} for key, value in later.items() if value)]


def cuda_inputs(stack: Stack, target: Target) -> str:
    """Only what the user wrote counts, so that a newer catalog moves no pin."""
    spec = stack.spec
    if not stack.provider.has_toolkit:
        return fingerprint(spec.framework, spec.device, spec.cuda, spec.cudnn, *_package_inputs(spec))
    from_nvidia = stack.cuda and stack.provider is Provider.NVIDIA
    supplied = [vendor.cuda_file(stack, target), vendor.cudnn_file(stack, target)] if from_nvidia else []
    own = _own(*supplied, stack.own_wheel)
    return fingerprint(spec.version.series, spec.device, spec.cuda, spec.cudnn, spec.cuda_source, own)


def _unusual_variants(stack: Stack, target: Target) -> list[str]:
    """The cards and the driver count only where they lead to other builds than the stack would have anyway."""
    if not stack.variant:
        return []
    usual, _ = fill(stack.spec, Target(target.catalog, target.os))
    names = [each.variant for each in stack.all_variants]
    return [] if usual and names == [usual.variant] else names


def inputs(stack: Stack, target: Target) -> str:
    return fingerprint(cuda_inputs(stack, target), *_package_inputs(stack.spec), *_unusual_variants(stack, target))


def is_current(entry: LockedStack | None, stack: Stack, target: Target) -> bool:
    if entry is None or entry.inputs != inputs(stack, target) or any(flaws.of(entry, stack, target)):
        return False
    whole = ("cuda" in entry.versions, len(entry.variants)) == (bool(stack.cuda), len(stack.variants))
    builds = zip(entry.all_variants, stack.all_variants, strict=False)
    whole &= all(locked.architectures in ((), wanted.architectures) for locked, wanted in builds)
    return (whole and are_met(entry, stack.spec)) or bool(entry.unavailable)


def differences(lock: Lock, report: Report, targets: dict[OS, Target]) -> list[str]:
    """The names of the stacks that were added, edited or removed."""

    def differs(name: str) -> bool:
        wanted, locked = report.stacks.get(name), lock.stacks.get(name)
        if wanted is None or locked is None or set(wanted) != set(locked):
            return True
        return not all(
            is_current(locked[os], stack, targets[os]) and (locked[os].unavailable or os in lock.tools)
            for os, stack in wanted.items()
        )

    return list(filter(differs, dict.fromkeys([*report.stacks, *lock.stacks])))

"""What an export needs beyond the lock."""

from contextlib import suppress
from dataclasses import replace

from gpulab.base.errors import NotOfferedError
from gpulab.base.systems import OS
from gpulab.cuda import Provider
from gpulab.export.formats import Subject
from gpulab.fetch.indexes import own_index
from gpulab.importing._trial import new_locker
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack
from gpulab.lock.toolkit import lock_cuda
from gpulab.versions_file.model import StackSpec


def _with_condas_cuda(lab: Lab, spec: StackSpec, entry: LockedStack) -> LockedStack:
    """A container cannot take NVIDIA's files, some of which need a login. conda-forge has their libraries."""
    stack, target = lab.report.stacks[spec.name]["linux"], lab.targets["linux"]
    stack = replace(stack, spec=replace(spec, cuda_source=Provider.CONDA_FORGE.value))
    cuda = lock_cuda(stack, target, new_locker(lab.file, lab.targets, lab.store(), lab.cache).solver)
    versions = entry.versions | {"cuda": str(cuda.cuda), "cudnn": str(cuda.cudnn)}
    return replace(entry, versions=versions, toolkit=cuda.toolkit, cudnn=cuda.cudnn_files)


def subject_of(lab: Lab, spec: StackSpec, os: OS, entry: LockedStack, is_container: bool) -> Subject:
    for address in spec.indexes.values():
        own_index(address)  # So that its token is known, and hidden in every other address too.
    store = lab.store()
    store.say = lambda notice: None  # The export alone is printed.
    entry = replace(entry, wheels=tuple(map(store.with_hash, entry.wheels)))
    if is_container and os == "linux" and entry.cuda_source == Provider.NVIDIA:
        with suppress(NotOfferedError):
            return Subject(spec, os, _with_condas_cuda(lab, spec, entry), store.origin, is_cuda_replaced=True)
    return Subject(spec, os, entry, store.origin)

"""What an export needs beyond the lock."""

from contextlib import suppress
from dataclasses import replace

from gpulab.base.errors import NotOfferedError
from gpulab.base.systems import OS
from gpulab.cuda import Provider
from gpulab.export.formats import Subject
from gpulab.fetch.file import File
from gpulab.fetch.indexes import own_index
from gpulab.fetch.store import Store
from gpulab.importing._trial import new_locker
from gpulab.lock.built import build_of, wheel_of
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


def _as_exported(lab: Lab, store: Store, entry: LockedStack, os: OS, file: File) -> File | None:
    """A source package goes as gpulab's wheel, if that has been built. pip can build only the plainest by itself."""
    if not file.is_archive or (file.package[0] in lab.catalog.source_packages and file.source == "pypi"):
        return file
    if store.holds(wheel := wheel_of(entry, os, file)):
        return wheel
    build = build_of(entry, file)
    return None if file.source == "source" or (build and build.against) else file


def subject_of(lab: Lab, spec: StackSpec, os: OS, entry: LockedStack, is_container: bool) -> Subject:
    for address in spec.indexes.values():
        own_index(address)  # So that its token is known, and hidden in every other address too.
    store = lab.store()
    store.say = lambda notice: None  # The export alone is printed.
    files = (_as_exported(lab, store, entry, os, file) for file in entry.wheels)
    carried = replace(entry, wheels=tuple(store.with_hash(file) for file in files if file))
    left_out = tuple(sorted(entry.packages.keys() - carried.packages.keys()))
    subject = Subject(spec, os, carried, store.origin, store.folder, left_out)
    if is_container and os == "linux" and entry.cuda_source == Provider.NVIDIA:
        with suppress(NotOfferedError):
            return replace(subject, entry=_with_condas_cuda(lab, spec, carried), is_cuda_replaced=True)
    return subject

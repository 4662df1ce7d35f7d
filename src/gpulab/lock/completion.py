"""What the solvers leave undone: the files that a requirements file's hashes choose, and sizes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.files import hash_file
from gpulab.base.systems import OS
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.fetch import sources
from gpulab.fetch.download import size_of
from gpulab.fetch.file import File, Files
from gpulab.fetch.store import PARALLEL_DOWNLOADS, Store
from gpulab.frameworks.model import Stack
from gpulab.lock import hashes, pypi
from gpulab.lock.model import LockedStack


def _has_one_of(file: File, digests: set[str], store: Store) -> bool:
    others = {each.partition(":")[0] for each in digests} - {"sha256"}
    return f"sha256:{file.sha256}" in digests or any(
        f"{algorithm}:{hash_file(store.fetch(file), algorithm)}" in digests for algorithm in others
    )


def _hashed_file(file: File, digests: set[str], store: Store, os: OS, python: Version) -> File:
    """The file itself, or else the one of the same release that the hashes choose, as pip would."""
    file = store.with_hash(file)
    if _has_one_of(file, digests, store):
        return file
    named = {each.filename: each for each in store.offers(file) if f"sha256:{each.digests.get('sha256')}" in digests}
    name, version = file.package
    if best := pypi.best_wheel((each for each in named if named[each].version == version), os, python):
        place = f"{file.name.partition('/')[0]}/{best}"
        return File(file.source, place, named[best].digests["sha256"], named[best].size or 0)
    cause = f"No --hash in 'requirements' is that of a wheel of {name} {version} for Python {python.series}."
    if named:
        raise NotOfferedError(
            f"{cause} They are of {listed(sorted(named)[:5])}.",
            f"Set the stack's 'python' and 'os' to suit, or add the hash of {file.base_name}.",
        )
    raise NotOfferedError(
        f"{cause} {file.base_name} has the SHA-256 {file.sha256}.",
        "Either the hash is mistyped or of another version, or the package is not the one that was hashed.",
    )


def _other_builds(entry: LockedStack, stack: Stack) -> list[str]:
    """The stack's keys choose the framework's build. The hashes of another build still have to be right."""
    notes = []
    held = {file.package[0] for file in entry.wheels if hashes.allowed_for(stack.spec, file)}
    for text, digests in stack.spec.hashes.items():
        name = canonicalize_name(Requirement(text).name)
        is_replaced = name in stack.framework.packages or (
            name in stack.framework.companions and name in entry.packages
        )
        if is_replaced and name not in held and "+" not in text:
            known = {f"sha256:{each.digests.get('sha256')}" for each in sources.project_files(name)}
            if known.isdisjoint(digests):
                raise NotOfferedError(f"No --hash of {text} in 'requirements' is that of a file of {name}.", "Mend it.")
            notes.append(f"The hashes of {text} are of another build than the stack's keys choose.")
    return notes


def with_hashes_honoured(entry: LockedStack, stack: Stack, store: Store, os: OS) -> LockedStack:
    python = Version(entry.versions["python"])
    wheels = tuple(
        _hashed_file(file, digests, store, os, python) if (digests := hashes.allowed_for(stack.spec, file)) else file
        for file in entry.wheels
    )
    return replace(
        entry,
        wheels=wheels,
        notes=tuple(dict.fromkeys([*entry.notes, *_other_builds(entry, stack)])),
        variants=tuple(with_hashes_honoured(each, stack, store, os) for each in entry.variants),
    )


def sized(files: Files, store: Store) -> Files:
    """Many indexes list no sizes, so each such file's server is asked. Without an answer, the size stays unknown."""

    def with_size(file: File) -> File:
        if not file.size and file.source != "nvidia":
            with suppress(GpulabError):
                return replace(file, size=size_of(str(store.origin(file))))
        return file

    with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
        return tuple(pool.map(with_size, files))


def with_sizes(entry: LockedStack, store: Store) -> LockedStack:
    return replace(
        entry,
        toolkit=sized(entry.toolkit, store),
        cudnn=sized(entry.cudnn, store),
        python=sized(entry.python, store),
        wheels=sized(entry.wheels, store),
        variants=tuple(with_sizes(each, store) for each in entry.variants),
    )

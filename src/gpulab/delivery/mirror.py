"""A folder with every locked file, which any static web server can hand to an air-gapped lab."""

import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.files import hash_file, write_atomically
from gpulab.base.systems import OS
from gpulab.base.text import read_text
from gpulab.delivery.wheels import Wheels, sources_of
from gpulab.fetch import encrypted
from gpulab.fetch.file import File
from gpulab.fetch.own_files import lock_own_file
from gpulab.fetch.store import Store, distrust, forget
from gpulab.lock.built import wheel_of
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock, LockedStack

SUMS = "SHA256SUMS"  # As sha256sum writes it, so that a mirror can be checked where gpulab is not installed.
_MAX_SUMS_BYTES = 32 * 1024 * 1024
_LINE = re.compile(r"([0-9a-f]{64})  ((?:[^./\\][^/\\]*/)+[^./\\][^/\\]*)")


def locked_files(lab: Lab, lock: Lock, systems: Collection[OS]) -> list[File]:
    groups = [
        (*each.files, *each.build_tools, *(file for build in each.sources for file in build.tools))
        for found in lock.stacks.values()
        for os, entry in found.items()
        if os in systems
        for each in entry.all_variants
    ]
    groups += (tools.programs + tools.conda for os, tools in lock.tools.items() if os in systems)
    # A driver is chosen for each host and is not locked, so only the user's own are known beforehand.
    drivers = [lock_own_file(file) for file in lab.file.files if file.product == "driver" and file.os in systems]
    builds = ((each.wheel, each.build) for each in sources_of(lock, systems))
    built = (replace(wheel, sha256=build.mirrored) for wheel, build in builds if build and build.mirrored)
    return list(dict.fromkeys([*(file for group in groups for file in group), *built, *drivers]))


def _with_wheels(lab: Lab, lock: Lock, folder: Path, systems: Collection[OS]) -> Lock:
    """Builds the source packages. The lock gets each wheel's hash, by which hosts open and check the mirror's copy."""
    if not any(sources_of(lock, systems)):
        return lock
    cache, sums = lab.store(), _read_sums(folder)
    wheels = Wheels(lab, lock, cache)
    lock = wheels.lock = lab.amend_lock(wheels.with_builds)
    lacking = []
    for source in sources_of(lock, systems):
        wheels.archive(source)
        build = source.build
        place = encrypted.place_of(build.mirrored if build else "")
        if not ((folder / place).is_file() and hash_file(folder / place) == sums.get(place)):
            lacking.append(source.wheel)
    hashes = {each.place: each.sha256 for each in cache.fetch_all(wheels.provide(lacking))}

    def with_hashes(name: str, os: OS, entry: LockedStack) -> LockedStack:
        new = {file.package[0]: hashes.get(wheel_of(entry, os, file).place) for file in entry.wheels if file.is_archive}
        return replace(
            entry,
            sources=tuple(replace(each, mirrored=new.get(each.package) or each.mirrored) for each in entry.sources),
        )

    return lab.amend_lock(with_hashes)


def _read_sums(folder: Path) -> dict[str, str]:
    if not (folder / SUMS).exists():
        return {}
    lines = read_text(folder / SUMS, _MAX_SUMS_BYTES).text.splitlines()
    return {found[2]: found[1] for line in lines if (found := _LINE.fullmatch(line))}


def _is_encrypted(file: File) -> bool:
    """A driver is not locked, so one that is given by a `url` alone has no hash for the lab to open it with."""
    return file.is_private and not (file.first_use and file.name.startswith("driver-"))


def _encrypt_earlier_files(folder: Path, sums: dict[str, str]) -> dict[str, str]:
    """An older mirror holds private files as they are. Returns the sums that hold now."""
    found = dict(sums)
    for place in (each for each in sums if each.startswith(("files/", "index/"))):
        if (folder / place).is_file() and hash_file(folder / place) == sums[place]:
            encrypted.encrypt(folder / place, sums[place], folder / (new := encrypted.place_of(sums[place])))
            found[new] = hash_file(folder / new)
        forget(folder, place)
        del found[place]
    return found


def _write_private(cache: Store, file: File, folder: Path, before: dict[str, str]) -> tuple[str, str, bool]:
    """Its place, its sum, and whether the folder lacked it."""
    place = encrypted.place_of(file.sha256)
    if (folder / place).is_file() and hash_file(folder / place) == before.get(place):
        return place, before[place], False
    encrypted.encrypt(cache.fetch(file), file.sha256, folder / place)
    return place, hash_file(folder / place), True


def write(lab: Lab, lock: Lock, folder: Path, systems: Collection[OS], prune: bool) -> tuple[list[int], list[int]]:
    """Returns the sizes of all files, and of those that the folder lacked. Files of older locks stay unless `prune`."""
    try:
        return _write(lab, lock, folder, systems, prune)
    except OSError as error:
        raise GpulabError(f"Cannot write to {folder}: {error.strerror}.", "Check its space and rights.") from None


def _write(lab: Lab, lock: Lock, folder: Path, systems: Collection[OS], prune: bool) -> tuple[list[int], list[int]]:
    store, cache = lab.store(folder), lab.store()
    lock = _with_wheels(lab, lock, folder, systems)
    files = locked_files(lab, lock, systems)
    store.nearby = cache
    public, before = [file for file in files if not _is_encrypted(file)], _read_sums(folder)
    added = [file.place for file in public if not store.holds(file)]
    fetched, private = store.fetch_all(public), [cache.with_hash(file) for file in files if _is_encrypted(file)]
    if learned := [file for file in (*fetched, *private) if file not in files]:
        lab.record_hashes(learned)
    sums = {file.place: file.sha256 for file in fetched}
    before = _encrypt_earlier_files(folder, {place: before[place] for place in before.keys() - sums.keys()})
    for file in private:
        place, sums[place], is_new = _write_private(cache, file, folder, before | sums)
        added += [place] * is_new
    sizes = {place: (folder / place).stat().st_size for place in sums}
    for place in before.keys() - sums.keys():
        if prune:
            forget(folder, place)
        elif (folder / place).exists():
            sums[place] = before[place]
    write_atomically(folder / SUMS, "".join(f"{sha256}  {place}\n" for place, sha256 in sorted(sums.items())))
    return list(sizes.values()), [sizes[place] for place in added]


def faults(folder: Path, wanted: Collection[File]) -> Iterator[str]:
    """Reads every byte, and needs no network."""
    sums = _read_sums(folder)
    if not sums:
        raise InputError(f"{folder} is not a mirror: it has no {SUMS}.", "Write it with 'gpulab mirror'.")

    def fault(place: str) -> str:
        try:
            return "" if hash_file(folder / place) == sums[place] else "is damaged"
        except OSError as error:
            return "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"

    with ThreadPoolExecutor(4) as pool:
        for place, found in zip(sums, pool.map(fault, sums), strict=True):
            if found:
                with suppress(OSError):  # So that the next 'gpulab mirror' brings it again, if the folder is writable.
                    distrust(folder, place)
                yield f"{place} {found}"
    for file in wanted:
        is_plain = file.place in sums and file.sha256 in ("", sums[file.place])
        if not (is_plain or encrypted.place_of(file.sha256) in sums):
            yield f"{file.place} is in the lock but not in the mirror"

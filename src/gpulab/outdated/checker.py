"""What is newer than a lock, and what holds each package back. Nothing is written."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version
from pypi_simple import DistributionPackage
from rattler import Version as CondaVersion

from gpulab.base import version as dotted
from gpulab.base.errors import NotOfferedError
from gpulab.base.systems import OS
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.fetch.indexes import own_index
from gpulab.fetch.settings import CHANNEL
from gpulab.importing._base import known_releases
from gpulab.importing._core import framework_of
from gpulab.importing._entries import Entry, Line
from gpulab.importing._names import pypi_name
from gpulab.importing._offers import Offers
from gpulab.importing._trial import new_locker, spec_of
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock, LockedStack
from gpulab.outdated import _advisories
from gpulab.resolve.check import Report, check
from gpulab.versions_file.model import StackSpec


class Holder(StrEnum):
    """What keeps a package from moving at all."""

    LOCK = "lock"
    AS_OF = "as_of"
    TESTED = "tested"
    PIN = "pin"
    DEPENDENTS = "other packages"
    UNKNOWN = "not known"  # The stack cannot be locked anew today.


@dataclass(frozen=True)
class Package:
    name: str
    locked: str
    newest: str  # That has a wheel for the stack's Python.
    reachable: str  # What it comes to once `held_by` gives way. Empty if that is not known.
    held_by: Holder
    source: str = "pypi"


@dataclass(frozen=True)
class Framework:
    name: str
    locked: str
    patch: str  # A later release of the same series, or empty.
    newest: str  # The newest later series that the lab's cards and driver can run, or empty.
    blocked: str  # The newest series of all, if they cannot run it.
    why_blocked: str


@dataclass(frozen=True)
class Outdated:
    framework: Framework
    packages: list[Package]
    vulnerabilities: list[_advisories.Vulnerability] | None  # None if no package could be checked.
    not_checked: list[str]
    checked: int


def _judged(lab: Lab, spec: StackSpec, os: OS) -> Report:
    return check(replace(lab.file, stacks={spec.name: spec}, default={}), lab.catalog, os)


def _framework(lab: Lab, spec: StackSpec, os: OS, entry: LockedStack, offered: list[Version]) -> Framework:
    name = entry.framework
    locked = entry.version(name)
    assert locked
    patches = [each for each in offered if each.release[:2] == locked.parts[:2] and each.release > locked.parts]
    later = sorted({each.series for each in known_releases(lab.catalog, name) if each.series > locked}, reverse=True)
    newest = blocked = why = ""
    for series in later:
        report = _judged(lab, spec_of({name: str(series), "device": spec.device, "os": [os]}), os)
        if report.ok:
            newest = str(series)
            break
        blocked = blocked or str(series)
        why = why or next(each.message for each in report.problems if each.severity == "error")
    return Framework(name, str(locked), patches[0].public if patches else "", newest, blocked, why)


def _public(version: str) -> str:
    """A build from PyTorch's own index, such as 2.5.1+cu121, has the code and the advisories of PyPI's 2.5.1."""
    return version.partition("+")[0]


def _conda_packages(entry: LockedStack) -> dict[str, str]:
    """Without those such as pip, over which a wheel is installed."""
    packages = dict(file.package for file in entry.python)
    return {name: each for name, each in packages.items() if name not in entry.packages and name != "python_abi"}


def _on_pypi(file: File) -> _advisories.Release | None:
    """The release under which PyPI lists a file's advisories. The names of a lab's own packages are not sent there."""
    name, version = file.package
    if file.source != CHANNEL:
        return (name, _public(version)) if file.source in ("pypi", "pytorch") else None
    is_for_python = re.match(r"(.*_)?py[h_0-9]", file.base_name.rpartition("-")[2])
    return (pypi_name(name), version) if is_for_python else None


def _vulnerabilities(entry: LockedStack) -> tuple[list[_advisories.Vulnerability] | None, list[str], int]:
    """What was found, the names that were not checked, and how many releases were."""
    files = [
        file
        for each in entry.all_variants
        for file in (*each.wheels, *(file for file in each.python if file.package[0] in _conda_packages(each)))
    ]
    releases = {file: _on_pypi(file) for file in files}
    asked = _advisories.ask(filter(None, releases.values()))
    answers = {release: found for release, found in asked.items() if found is not None}
    unchecked = {file.package[0] for file, release in releases.items() if release not in answers}
    unchecked |= {"cuda", "cudnn"} if entry.toolkit else set()
    return [each for found in answers.values() for each in found] if answers else None, sorted(unchecked), len(answers)


class Checker:
    def __init__(self, lab: Lab, lock: Lock) -> None:
        self.lab, self.lock = lab, lock
        self.locker = new_locker(lab.file, lab.targets, lab.store(), lab.cache)

    def _solved(self, spec: StackSpec, os: OS, freed: Collection[str] = ()) -> LockedStack | None:
        """What a new lock would have, if there can be one today."""
        try:
            lock = self.locker.update(self.lock, _judged(self.lab, spec, os), upgrade=[spec.name], packages=freed)
        except NotOfferedError:
            return None
        return lock.stacks[spec.name][os]

    def _packages(
        self, spec: StackSpec, os: OS, newer: dict[str, tuple[str, Version]], anew: LockedStack | None
    ) -> Iterator[Package]:
        solved, undated = {Holder.LOCK: anew}, replace(spec, as_of=None)
        if newer and spec.as_of:
            solved[Holder.AS_OF] = self._solved(undated, os)
        if newer:
            solved[Holder.TESTED] = self._solved(undated, os, list(newer))
        versions = {holder: each.packages for holder, each in solved.items() if each}
        pins = {str(canonicalize_name(each.name)): each.specifier for each in map(Requirement, spec.packages)}
        if spec.keras:
            pins["keras"] = SpecifierSet(f"=={spec.keras}.*")
        for name, (locked, newest) in newer.items():
            moves = (
                (found[name], by) for by, found in versions.items() if Version(found.get(name, "0")) > Version(locked)
            )
            otherwise = Holder.DEPENDENTS if all(solved.values()) else Holder.UNKNOWN
            is_pinned = name in pins and not pins[name].contains(newest)
            yield Package(name, locked, str(newest), *next(moves, ("", Holder.PIN if is_pinned else otherwise)))

    def _from_conda(self, spec: StackSpec, os: OS, entry: LockedStack, anew: LockedStack | None) -> Iterator[Package]:
        """Python is compared within its series, which the wheels are built for."""
        pins = {re.split(r"[ <>=!~]", each)[0] for each in spec.conda_packages if re.search(r"[ <=!~]", each)}
        pins |= {"python"} if spec.python and len(spec.python.parts) > 2 else set()
        series, solved = dotted.Version(entry.versions["python"]).series, _conda_packages(anew) if anew else {}
        for name, locked in sorted(_conda_packages(entry).items()):
            offered = [*map(str, self.locker.solver.offered(os, name)), solved.get(name, locked)]
            later = [
                each
                for each in offered
                if CondaVersion(each) > CondaVersion(locked) and (name != "python" or each.startswith(f"{series}."))
            ]
            if later:
                reachable = solved[name] if solved.get(name) in later else ""
                otherwise = Holder.PIN if name in pins else Holder.DEPENDENTS if anew else Holder.UNKNOWN
                holder = Holder.LOCK if reachable else otherwise
                yield Package(name, locked, max(later, key=CondaVersion), reachable, holder, CHANNEL)

    def stack(self, spec: StackSpec, os: OS) -> Outdated:
        entry = self.lock.stacks[spec.name][os]
        indexed = dict(file.package for file in entry.wheels if file.source not in ("files", "source"))

        def files_of(name: str) -> list[DistributionPackage]:
            return own_index(spec.indexes[name]).files(name) if name in spec.indexes else sources.project_files(name)

        offers = Offers(indexed, os, files_of)
        python = str(dotted.Version(entry.versions["python"]).series)
        newer, offered = {}, list[Version]()
        for name, locked in indexed.items():
            later = offers.installable(Entry(Line("", 0, ""), name, SpecifierSet(f">{_public(locked)}")), python)
            finals = (each for each in later if not each.is_prerelease)
            if framework_of(name) in entry.versions:
                offered = offered or list(finals)
            elif newest := next(finals, None):
                newer[name] = (locked, newest)
        anew = self._solved(spec, os)
        return Outdated(
            _framework(self.lab, spec, os, entry, offered),
            [*self._packages(spec, os, newer, anew), *self._from_conda(spec, os, entry, anew)],
            *_vulnerabilities(entry),
        )

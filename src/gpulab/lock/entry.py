"""Locking one stack for one OS."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.base.errors import NotOfferedError
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.build.reader import Reader
from gpulab.cuda import wheels
from gpulab.fetch.file import Files
from gpulab.fetch.own_files import lock_own_file
from gpulab.fetch.store import Store
from gpulab.frameworks.model import Stack, Target, has_errors
from gpulab.lock import (
    agreement,
    compilers,
    conda,
    environment,
    flaws,
    packages,
    private,
    pypi,
    staleness,
    tested,
    toolkit,
)
from gpulab.lock.archives import Learned
from gpulab.lock.build_tools import Tools
from gpulab.lock.environment import NoReleaseError, Release
from gpulab.lock.model import LockedStack
from gpulab.lock.sources import Sources
from gpulab.resolve.judge import evaluate


@dataclass(frozen=True)
class Upgrade:
    """What the user asked to move."""

    everything: bool = False
    packages: Collection[str] = ()


@dataclass
class EntryLocker:
    target: Target
    store: Store
    solver: conda.Solver
    cache: Path
    old: LockedStack | None
    upgrade: Upgrade
    held_at: Callable[[date], None]  # Told the stack's `as_of`, where it held packages back.
    reader: Reader
    every_problem: bool = True
    learned: dict[object, Learned] = field(default_factory=dict)  # By Python and build.

    def lock(self, stack: Stack) -> LockedStack:
        """With the stack's usual Python, or else with the one that the user's packages allow."""
        failures: list[tuple[Stack, NotOfferedError]] = []
        for attempt in chain(self._with_each_python(stack), self._with_more_built(failures)):
            try:
                entry = self._variants(attempt, stack)
            except (pypi.PackagesError, NoReleaseError, conda.UnsolvableError) as error:
                failures.append((attempt, error))
                continue
            if attempt.python.series != stack.python.series:
                note = f"The packages do not fit Python {stack.python}, so the lock has Python {attempt.python.series}."
                entry = replace(entry, notes=(note, *entry.notes))
            mended = (f"It was locked anew, because {flaw}." for flaw in self._flaws(stack))
            return replace(entry, notes=(*mended, *entry.notes))
        # With the best Python, no pin is blamed that only needs another Python.
        solved = [each for _, each in failures if isinstance(each, pypi.PackagesError)]
        raise min(solved, key=lambda error: len(error.culprits) or 1) if solved else failures[0][1]

    def _with_more_built(self, failures: list[tuple[Stack, NotOfferedError]]) -> Iterator[Stack]:
        """Where no Python has a wheel of everything, the oldest that lacks fewest builds the rest.

        Not the framework's own dependencies, such as NumPy: their releases compile only for the Pythons of their day.
        """
        own = {name for rows in self.target.catalog.tested_packages.values() for row in rows for name in row.packages}
        found = [(stack, each) for stack, each in failures if isinstance(each, pypi.PackagesError) and each.wheelless]
        buildable = [(stack, each) for stack, each in found if each.culprits <= each.wheelless - own]
        for stack, error in sorted(buildable, key=lambda pair: (len(pair[1].wheelless), pair[0].python))[:1]:
            names = (*stack.spec.source_packages, *sorted(error.wheelless))
            yield _each_variant(stack, spec=replace(stack.spec, source_packages=names))

    def _flaws(self, stack: Stack) -> list[str]:
        return list(dict.fromkeys(flaws.of(self.old, stack, self.target))) if self.old else []

    def _with_each_python(self, stack: Stack) -> Iterator[Stack]:
        spec = stack.spec
        free = not (spec.python and len(spec.python.parts) > 1)
        has_own = spec.packages or spec.conda_packages or spec.wheels or spec.indexes
        others = (
            sorted(stack.pythons, key=lambda each: (each < stack.python, each), reverse=True)
            if free and has_own
            else []
        )
        kept = self.old.version("python") if self.old and self._keeps(stack, self.old) else None
        for python in dict.fromkeys([*([kept.series] if kept and free else []), stack.python, *others]):
            if python == stack.python:
                yield stack
                continue
            found, findings = evaluate(replace(spec, python=python), self.target)
            if found and not has_errors(findings) and (found.keras or not stack.keras):
                yield _each_variant(stack, python=python)

    def _keeps(self, stack: Stack, old: LockedStack) -> bool:
        """Whether the old pins are to stay: only a card was added, or single packages are upgraded."""
        if self.upgrade.everything or old.unavailable or self._flaws(stack):
            return False
        if stack.provider.has_toolkit:
            return staleness.is_current(old, stack, self.target)
        return old.cuda_inputs == staleness.cuda_inputs(stack, self.target)

    def _variants(self, stack: Stack, as_written: Stack) -> LockedStack:
        blank = LockedStack(staleness.inputs(as_written, self.target), staleness.cuda_inputs(as_written, self.target))
        keeps = self.old is not None and self._keeps(as_written, self.old)
        version = self.old.version(stack.spec.framework) if self.old and keeps else None
        if {stack.spec.framework, *stack.framework.packages} & set(self.upgrade.packages):
            version = None
        if stack.variants and not version:
            version = environment.find_release(stack, self.target).version
        if version and not stack.own_wheel:
            stack = _each_variant(stack, tensorflow=version, spec=stack.spec.with_version(version))
        earlier = self.old.all_variants if self.old else ()
        entries = []
        for each in stack.all_variants:
            same = next((entry for entry in earlier if entry.variant == each.variant or not each.cuda), None)
            if same and keeps and not self.upgrade.packages:
                same = replace(same, inputs=blank.inputs)
                entries.append(same if same.architectures in ((), each.architectures) else self.with_builds(same, each))
            else:
                entries.append(self._build(blank, each, same if keeps else None))
        return replace(entries[0], variants=tuple(entries[1:]))

    def _sources(self, stack: Stack, release: Release, core: pypi.Request) -> Sources:
        earlier = self.old.all_variants if self.old else ()
        old = next((each for each in earlier if each.variant == stack.variant), self.old)
        moving = self.upgrade.packages if not self.upgrade.everything else old.packages if old else ()
        tools = Tools(stack, self.target, release, core, self.solver, self.cache / "uv")
        return Sources(tools, self.reader, old, moving)

    def with_builds(self, entry: LockedStack, stack: Stack) -> LockedStack:
        """With no package solved anew."""
        stack, release, own_wheel = self._release(stack)
        core = environment.core_request(stack, self.target, Version(entry.versions["python"]), release, own_wheel)
        sources = self._sources(stack, release, core)
        sources.take()
        return sources.with_builds(entry)

    def _release(self, stack: Stack) -> tuple[Stack, Release, Path | None]:
        """The release to install. A wheel that the catalog does not describe is read."""
        framework = stack.framework
        if stack.own_wheel:
            file = self.store.with_hash(lock_own_file(stack.own_wheel))
            path = self.store.fetch(file)
            known = framework.releases(self.target.catalog).get(stack.version.series)
            return (
                framework.read_wheel(stack, path),
                Release(stack.version, known[-1].date if known else None, file),
                path,
            )
        stack, release = environment.offered(stack, self.target)
        if stack.assumed and release.file and stack.provider.has_toolkit:
            stack = framework.read_wheel(stack, self.store.fetch(release.file))
        return stack, release, None

    def _build(self, entry: LockedStack, stack: Stack, kept: LockedStack | None) -> LockedStack:
        """`kept` has the pins that stay, but for the packages that are upgraded."""
        wanted_variant = stack.variant
        stack, release, own_wheel = self._release(stack)
        if stack.cuda and stack.provider.has_toolkit:
            entry = self._with_toolkit(entry, stack)
        python, python_files, request, chosen, sources = self._environment(stack, release, own_wheel, kept)
        pinned = chosen.pinned
        has_keras = stack.keras or "keras" in pinned
        keras = {"keras": environment.keras_version(pinned)} if has_keras and not stack.spec.without_keras else {}
        own = list(environment.own_wheels(stack, self.target).values())
        entry = replace(
            entry,
            versions={stack.spec.framework: str(release.version), **keras, "python": python, **entry.versions},
            python=python_files,
            wheels=environment.wheel_files(stack, pinned, release.file if own_wheel else None, own),
            variant=stack.variant,
            upgraded=self._upgraded(chosen, request, kept),
            nvcc=compilers.is_for_users(stack, self.target) and any("/cuda-nvcc" in f.name for f in python_files),
        )
        if stack.cuda and not stack.provider.has_toolkit:
            entry = _with_cuda_wheels(entry, stack)
        entry = sources.with_builds(entry)
        notes = [*_notes(stack, entry), *chosen.notes, *_unknown_extras(request, pinned)]
        notes += [f"{flaw}, which the stack pins." for flaw in flaws.of(entry, stack, self.target, demanded=True)]
        if stack.variant != wanted_variant:
            notes.append(
                "The CPU build is in PyTorch's own index, which did not answer or lacks it. "
                "The lock has PyPI's larger build, which also runs on a CPU, until 'gpulab lock' finds the other."
            )
            entry = replace(entry, variant=getattr(stack.build, "variant", ""))
        if request.cutoff:
            self.held_at(request.cutoff)
        return replace(entry, notes=tuple(notes))

    def _environment(
        self, stack: Stack, release: Release, own_wheel: Path | None, kept: LockedStack | None
    ) -> tuple[str, Files, pypi.Request, packages.Chosen, Sources]:
        """The Python's version and conda's files, and then the PyPI packages."""
        staying, specs = self._staying_in_conda(stack, kept), stack.spec.conda_packages
        records: conda.Records = []
        if kept and len(staying) == len(kept.python) and not specs:
            python = kept.versions["python"]
        else:
            records = environment.lock_python(stack, self.target, self.solver, staying)
            python = conda.version_of(records, "python")
        core = environment.core_request(stack, self.target, Version(python), release, own_wheel)
        sources = self._sources(stack, release, core)
        core = replace(core, read=sources.metadata)
        request = environment.build_request(stack, self.target, release, core)
        learned = self.learned.setdefault((python, release.version, stack.variant), Learned())
        request = replace(request, every_problem=self.every_problem, snapshots=sources.take(), learned=learned)
        chooser = packages.Chooser(stack, self.target, release, core, self.cache / "uv")

        def with_conda(limits: list[str]) -> conda.Records:
            return environment.lock_python(stack, self.target, self.solver, [*staying, f"python =={python}", *limits])

        def with_pypi(pins: dict[str, str]) -> packages.Chosen:
            exact = [*request.constraints, *(f"{name}=={version}" for name, version in pins.items())]
            return self._packages(
                chooser, replace(request, constraints=exact, undated=request.undated | pins.keys()), kept
            )

        records, chosen = agreement.settle(specs, records, with_pypi({}), with_conda, with_pypi)
        private.refuse_namesakes(stack, request, chosen.pinned, chooser.cache)
        return python, kept.python if kept and not records else conda.as_files(records), request, chosen, sources

    def _staying_in_conda(self, stack: Stack, kept: LockedStack | None) -> list[str]:
        """A constraint for each of conda's packages that is not upgraded."""
        if not (kept and kept.versions["python"].startswith(f"{stack.python.series}.")):
            return []
        # pip, setuptools and wheel are among the wheels too, and those are the ones that count.
        moving = set(self.upgrade.packages) - (set() if stack.spec.conda_packages else kept.packages.keys())
        return [conda.exactly(file) for file in kept.python if file.package[0] not in moving]

    def _packages(self, chooser: packages.Chooser, request: pypi.Request, kept: LockedStack | None) -> packages.Chosen:
        asked = set(self.upgrade.packages)
        if kept:
            # With every other version preferred, no cut-off is needed, and a package can take along what it needs.
            old = kept.packages
            preferred = {name: version for name, version in old.items() if name not in asked}
            first = sorted(asked & old.keys() - set(chooser.stack.framework.packages))
            requirements = [*first, *request.requirements]
            return chooser.with_upgrades(replace(request, requirements=requirements, preferred=preferred, cutoff=None))
        before, freed = (self.old.packages, set(self.old.upgraded)) if self.old else ({}, set())
        stay = set() if self.upgrade.everything else freed - asked
        preferred = {name: before[name] for name in sorted(stay) if name in before}
        request = replace(request, undated=request.undated | freed | asked, preferred=preferred)
        if request.cutoff:
            return chooser.of_its_day(request)
        return chooser.fresh(request, asked, self._before(chooser.stack, chooser.release))

    def _upgraded(self, chosen: packages.Chosen, request: pypi.Request, kept: LockedStack | None) -> tuple[str, ...]:
        """The packages that a later lock does not move back."""
        moved = set(self.upgrade.packages)
        if kept:
            moved = {name for name, _ in chosen.versions.items() - kept.packages.items()}
        return tuple(
            sorted({*moved, *(self.old.upgraded if self.old else ())} & chosen.pinned.keys() - request.undated)
        )

    def _before(self, stack: Stack, release: Release) -> packages.Before:
        if not self.old:
            return packages.Before({})
        old = next((each for each in self.old.all_variants if each.variant == stack.variant), self.old)
        version, python = old.version(stack.spec.framework), old.version("python")
        same = version and python and (version.series, python.series) == (release.version.series, stack.python.series)
        upgraded = {name: each for name, each in old.packages.items() if same and name in old.upgraded}
        was_dated = any(note.startswith(packages.AS_OF_NOTE) for note in old.notes)
        if not same or was_dated or self.upgrade.everything or self._flaws(stack):
            return packages.Before(upgraded)
        pins = {
            name: each
            for name, each in old.packages.items()
            if name not in self.upgrade.packages and (old.variant == stack.variant or not wheels.is_for_gpus(name))
        }
        return packages.Before(upgraded, pins, version != release.version or tested.departs(old.notes))

    def _with_toolkit(self, entry: LockedStack, stack: Stack) -> LockedStack:
        old = None if self.upgrade.everything else self.old
        if old and old.cuda_inputs == entry.cuda_inputs and old.toolkit:
            cuda = toolkit.LockedCuda(
                Version(old.versions["cuda"]), Version(old.versions["cudnn"]), old.toolkit, old.cudnn
            )
        else:
            cuda = toolkit.lock_cuda(stack, self.target, self.solver)
        cudnn = cuda.cudnn_files
        if toolkit.needs_zlib(cuda.cudnn, self.target) and not any("zlib" in file.name for file in cudnn):
            zlib = self.solver.solve(self.target.os, ["libzlib-wapi"])
            cudnn += conda.as_files([each for each in zlib if "wapi" in each.file_name])
        versions = {"cuda": str(cuda.cuda), "cudnn": str(cuda.cudnn)}
        return replace(entry, versions=versions, cuda_source=stack.cuda_source, toolkit=cuda.toolkit, cudnn=cudnn)


def _each_variant(stack: Stack, **edits: Any) -> Stack:
    return replace(stack, **edits, variants=tuple(replace(each, **edits) for each in stack.variants))


def _with_cuda_wheels(entry: LockedStack, stack: Stack) -> LockedStack:
    """Where CUDA is inside the framework's own wheel, as on Windows, the catalog says which it is."""
    assert stack.cuda
    locked = entry.packages
    cuda = wheels.cuda_in(locked, stack.cuda.major) or stack.cuda
    listed_cudnn = stack.cudnn if stack.cudnn and len(stack.cudnn.parts) > 1 and not stack.assumed else None
    cudnn = wheels.cudnn_in(locked, cuda.major) or listed_cudnn
    versions = {"cuda": str(cuda), **({"cudnn": str(cudnn)} if cudnn else {})}
    return replace(entry, versions=entry.versions | versions, cuda_source=stack.cuda_source)


def _notes(stack: Stack, entry: LockedStack) -> Iterator[str]:
    framework, locked = stack.framework, entry.version(stack.spec.framework)
    if locked and locked < stack.version:
        package = framework.projects(stack)[-1]
        yield f"{package} {stack.version} is not offered for Python {stack.python}, so the lock has {locked}."
    if stack.package not in entry.packages and not stack.own_wheel:
        kept = listed(name for name in framework.packages if name in entry.packages)
        yield f"A package needs {kept} by that name, so the lock has it in place of {stack.package}."
    for title, wanted, found in (
        ("CUDA", stack.cuda, entry.version("cuda")),
        ("cuDNN", stack.cudnn, entry.version("cudnn")),
    ):
        if stack.provider.has_toolkit and wanted and found and not wanted.overlaps(found):
            yield f"{title} {wanted} is not offered, so the lock has {found}, which is compatible."
    if stack.spec.nvcc and not (entry.nvcc or entry.toolkit):
        yield "It gets no nvcc: 'nvcc' is for GPU stacks on Linux."
    for file in entry.files:
        if not file.sha256:
            yield f"{file.base_name} has no published SHA-256: it gets one at its first download."


def _unknown_extras(request: pypi.Request, pinned: dict[str, pypi.Pinned]) -> Iterator[str]:
    written = {
        (canonicalize_name(each.name), canonicalize_name(extra))
        for each in map(Requirement, request.requirements)
        for extra in each.extras
    }
    for name, extra in sorted(written):
        if name in pinned and extra in pinned[name].unknown_extras:
            yield f"{name} {pinned[name].version} has no extra '{extra}', so that adds nothing. Check its spelling."

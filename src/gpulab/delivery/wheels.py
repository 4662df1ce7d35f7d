"""Building the wheels of a lock's source packages, each once, into the controller's cache."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from gpulab.base.errors import GpulabError
from gpulab.base.systems import OS, markers
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.build import variables
from gpulab.build.project import requirements
from gpulab.build.reader import Reader, title_of
from gpulab.build.workshop import BuildError, Built, Job
from gpulab.catalog import BuildRecipe
from gpulab.fetch.file import File, Files
from gpulab.fetch.store import NOTES, Store
from gpulab.lock.built import build_of, wheel_of
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock, LockedStack, SourceBuild
from gpulab.lock.update import Locker
from gpulab.versions_file import addresses


@dataclass(frozen=True)
class Source:
    stack: str
    os: OS
    entry: LockedStack
    archive: File

    @property
    def build(self) -> SourceBuild | None:
        return build_of(self.entry, self.archive)

    @property
    def wheel(self) -> File:
        return wheel_of(self.entry, self.os, self.archive)


def sources_of(lock: Lock, systems: Collection[OS]) -> Iterator[Source]:
    for name, found in lock.stacks.items():
        for os in (each for each in found if each in systems):
            for entry in found[os].all_variants:
                yield from (Source(name, os, entry, file) for file in entry.wheels if file.is_archive)


@dataclass
class Wheels:
    lab: Lab
    lock: Lock
    store: Store
    run_folder: Path | None = None  # There a failure is kept, so that the other hosts of a run do not repeat it.

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.store, self.lab.builder)

    def provide(self, files: Iterable[File]) -> list[File]:
        """The same files. Each built one is now in the cache, or has the hash under which the mirror holds it."""
        files, known = list(files), {each.wheel.place: each for each in sources_of(self.lock, list(self.lab.targets))}
        for file in files:
            if file.source == "built" and file.place not in known and not self.store.holds(replace(file, sha256="")):
                raise GpulabError(f"{file.base_name} was built for an earlier lock, and is not in the cache.")
        with self._reader.workshop:
            return [self._provide(known[each.place]) if each.place in known else each for each in files]

    def _provide(self, source: Source) -> File:
        wheel, build = source.wheel, source.build
        mirrored = replace(wheel, sha256=build.mirrored) if build and build.mirrored else None
        if mirrored and (self.store.mirror or not self.store.holds(wheel)) and self.store.can_decrypt(mirrored):
            return mirrored
        if self.store.holds(wheel):
            return wheel
        with self._turn(source):
            failure = self.run_folder and self.run_folder / f"gpulab-failed-{wheel.name.partition('/')[0]}"
            if failure and failure.exists():
                raise GpulabError(failure.read_text())
            try:
                if not self.store.holds(wheel):
                    self._build(source)
            except GpulabError as error:
                if failure:
                    failure.write_text(str(error))
                raise
        return wheel

    @contextmanager
    def _turn(self, source: Source) -> Iterator[None]:
        """One that compiles for GPUs takes all the memory that is free, so those are made one at a time."""
        build = source.build
        name = "cuda" if build and build.architectures else source.wheel.name.partition("/")[0]
        (folder := self.store.folder / NOTES / "turns").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / name, is_singleton=True):
            yield

    def with_builds(self, name: str, os: OS, entry: LockedStack) -> LockedStack:
        """A lock of format 1 or 2 names no tools, so they are solved now. They change no wheel's name."""
        if entry.sources or not any(file.is_archive for file in entry.wheels):
            return entry
        locker = Locker(self.lab.file, self.lab.targets, self.store, self.lab.cache / "solvers", self.lab.say)
        return locker.with_builds(self.lab.report.stacks[name][os], os, entry)

    def _with_own_tools(self, source: Source) -> LockedStack:
        """Where nothing can be solved, such a lock's packages are built with the stack's own Python and setuptools."""
        entry, linux = source.entry, self.lock.stacks[source.stack].get("linux")
        if not (linux and linux.python):
            raise GpulabError(
                f"{title_of(source.archive)} has no wheel, and the lock has no Python for Linux to build it with.",
                "Run 'gpulab mirror' again where there is internet, and take its lock along.",
            )
        tools = tuple(each for each in linux.wheels if each.package[0] in ("setuptools", "wheel", "packaging"))
        builds = tuple(SourceBuild(each.package[0], tools=tools) for each in entry.wheels if each.is_archive)
        return replace(entry, sources=builds, build_tools=linux.python)

    def _with_tools(self, source: Source) -> LockedStack:
        if source.entry.sources:
            return source.entry
        if not self.store.mirror:
            try:
                return self.with_builds(source.stack, source.os, source.entry)
            except GpulabError as error:
                self.store.say(f"Notice: {error.cause} {title_of(source.archive)} is built with the stack's own tools.")
        return self._with_own_tools(source)

    def archive(self, source: Source) -> Path:
        file, build = source.archive, source.build
        if build and file.source == "source" and not (self.store.holds(file) or self.store.can_decrypt(file)):
            address = self.lab.file.stacks[source.stack].addresses.get(build.package) or addresses.git(build.address)
            taken = self._reader.take(build.package, address, build.commit).file
            if taken.sha256 != file.sha256:
                cause = f"Wrong checksum: the source of {build.package} is not the one that was locked."
                raise GpulabError(cause, f"Run 'gpulab lock --upgrade-package {build.package}'.")
            self._reader.named(taken, file.package[1])
        return self.store.fetch(file)

    def _as_wheels(self, source: Source, files: Files) -> Files:
        """A tool that has no wheel is one of the stack's own source packages."""
        own = {each.package[0]: each for each in source.entry.wheels if each.is_archive and each != source.archive}
        needed = (replace(source, archive=own[name]) for each in files if (name := each.package[0]) in own)
        return (*(each for each in files if not each.is_archive), *map(self._provide, needed))

    def _build(self, source: Source) -> None:
        file, entry = source.archive, self._with_tools(source)
        build = build_of(entry, file)
        assert build
        known = self.lab.catalog.build_recipes.get(build.package, BuildRecipe())
        own = self.lab.file.stacks[source.stack].build_env.get(build.package, {})
        inside = build.against.get("subdirectory", "")
        job = Job(
            title_of(file),
            self.archive(source),
            self._reader.project(file, inside),
            entry.build_tools,
            self._as_wheels(source, build.tools),
            inside,
            file.package[1],
            variables.for_build(known, build.architectures, own),
            build.architectures,
            known.gigabytes_per_job,
        )
        with self.store.scratch() as folder:
            made = Path(folder, "made.whl")
            try:
                built = self._reader.workshop.wheel(job, made)
            except BuildError as error:
                if not (error.missing_module and source.os == "linux"):
                    raise
                # Research code is installed into the finished environment, and its setup.py may import any of that.
                self.store.say(f"Its build imports {error.missing_module}, so it gets all of the stack's packages.")
                names = {each.package[0] for each in job.wheels}
                more = tuple(each for each in entry.wheels if not (each.is_archive or each.package[0] in names))
                built = self._reader.workshop.wheel(replace(job, wheels=more + job.wheels), made)
            _require_fit(source, job, built)
            self.store.adopt(source.wheel, made)
        code = sorted({each for found in built.libraries.values() for each in found})
        self.store.say(f"Built {job.title}" + (f", with GPU code for {listed(code)}" if code else ""))


def _require_fit(source: Source, job: Job, built: Built) -> None:
    name, locked = source.archive.package[0], source.entry.packages
    if built.libraries and source.os != "linux":
        raise GpulabError(
            f"{job.title} has compiled code, and gpulab compiles only for Linux.",
            "Build it on Windows, and give the file under 'wheels'.",
        )
    if job.architectures and "CUDAExtension" in job.project.script and not any(built.libraries.values()):
        raise GpulabError(
            f"{job.title} was built without its CUDA code.",
            f"Give the variable that its setup.py asks for under 'build_env'. For the CPU alone, write: "
            f'build_env: {{{name}: {{FORCE_CUDA: "0"}}}}',
        )
    # An archive's list of dependencies was made on its author's machine.
    seen = markers(source.os, Version(source.entry.versions["python"])) | {"extra": ""}
    needs = (each for each in requirements(built.metadata.requires) if not each.marker or each.marker.evaluate(seen))
    has = {*locked, *(file.package[0] for file in source.entry.python), source.entry.framework}
    if source.os == "linux" and (lacking := [f"{each.name}{each.specifier}" for each in needs if each.name not in has]):
        cause = f"The wheel of {job.title} needs {listed(lacking)}, which its source archive did not say."
        raise GpulabError(cause, f"Add that to the packages of {source.stack}.")

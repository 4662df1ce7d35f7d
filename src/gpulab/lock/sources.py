"""Locking a stack's source packages: their archives or commits, and what each is built with and against."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement

from gpulab.base.errors import InputError
from gpulab.base.files import fingerprint
from gpulab.base.systems import markers
from gpulab.base.version import Version
from gpulab.build import variables
from gpulab.build.project import Metadata, Project, requirements
from gpulab.build.reader import Reader, Snapshot, title_of
from gpulab.build.workshop import Job
from gpulab.catalog import BuildRecipe
from gpulab.fetch.file import File
from gpulab.lock.build_tools import Needs, Tools
from gpulab.lock.model import LockedStack, SourceBuild
from gpulab.lock.pypi import PackagesError
from gpulab.lock.staleness import origin_of
from gpulab.versions_file import addresses
from gpulab.versions_file.addresses import Address


def _series(entry: LockedStack) -> Version:
    return Version(entry.versions["python"]).series


@dataclass
class Sources:
    tools: Tools
    reader: Reader
    old: LockedStack | None
    moving: Collection[str]  # The packages whose branches are followed anew.
    _snapshots: dict[str, Snapshot] = field(default_factory=dict)

    def take(self) -> dict[str, File]:
        """The packages that have an address: in the versions file, or in the metadata of one of those."""
        spec = self.tools.stack.spec
        named = (each for each in requirements(spec.packages) if each.name in spec.addresses)
        waiting = [(each, spec.addresses[each.name]) for each in named]
        while waiting:
            wanted, address = waiting.pop(0)
            if wanted.name not in self._snapshots and self._applies(wanted):
                metadata = self._take(wanted.name, address)
                waiting += self._named_by(metadata, wanted.extras, address)
        return {name: each.file for name, each in self._snapshots.items()}

    def _applies(self, wanted: Requirement, extras: Collection[str] = ()) -> bool:
        seen = markers(self.tools.target.os, self.tools.core.python)
        return not wanted.marker or any(wanted.marker.evaluate({**seen, "extra": each}) for each in ("", *extras))

    def _named_by(self, metadata: Metadata, extras: set[str], parent: Address) -> Iterator[tuple[Requirement, Address]]:
        """Someone else's package cannot have files of the controller taken."""
        for each in requirements(metadata.requires):
            if each.url and self._applies(each, extras) and each.name not in self.tools.stack.spec.addresses:
                try:
                    address = addresses.git(each.url)
                except InputError:
                    address = None
                if not address or (address.is_local and not parent.is_local):
                    raise PackagesError(
                        f"{metadata.name} asks for {each.name} at {each.url}, which is no git repository on a server.",
                        f"Give {each.name} its own address under 'packages'.",
                        [metadata.name],
                    )
                each.marker = None
                yield each, address

    def _take(self, name: str, address: Address) -> Metadata:
        old = next((each for each in self.old.sources if each.package == name), None) if self.old else None
        stays = old and old.origin == origin_of(address) and name not in self.moving
        file = next((each for each in self.old.wheels if each.package[0] == name), None) if self.old else None
        if old and stays and file and self.reader.store.holds(file):
            taken = Snapshot(file, address, old.commit, file.package[1])
        else:
            taken = self.reader.take(name, address, old.commit if old and stays else "")
        self._snapshots[name] = taken
        metadata = self.metadata(taken.file)
        if metadata.name != name:
            fix = f"Write '{metadata.name} @ ...'."
            raise PackagesError(f"The address of {name} holds the package {metadata.name}.", fix, [name])
        self._snapshots[name] = replace(taken, file=self.reader.named(taken.file, metadata.version))
        return metadata

    def _project(self, file: File) -> Project:
        """The packages of the catalog's table are known to need only setuptools."""
        name, taken = file.package[0], self._snapshots.get(file.package[0])
        if name in self.tools.target.catalog.source_packages and not taken:
            return Project()
        project = self.reader.project(file, taken.address.subdirectory if taken else "")
        if self.tools.target.os != "linux" and (project.compiles or self._known(name).compiles_at_run_time):
            raise PackagesError(
                f"{title_of(file)} has compiled code and no wheel, and gpulab compiles only for Linux.",
                "Build it on Windows and give the file under 'wheels', or set the stack's 'os'.",
                [name],
            )
        return project

    def _known(self, name: str) -> BuildRecipe:
        return self.tools.target.catalog.build_recipes.get(name, BuildRecipe())

    def metadata(self, file: File) -> Metadata:
        name, tools, project = file.package[0], self.tools, self._project(file)
        taken, own = self._snapshots.get(name), tools.stack.spec.build_env.get(name, {})
        subdirectory, needs = taken.address.subdirectory if taken else "", tools.needs(name, project)

        def job() -> Job:
            return Job(
                title_of(file),
                self.reader.store.fetch(file),
                project,
                tools.conda([needs]),
                tuple(each for each in tools.wheels(needs, {}) if not each.is_archive),
                subdirectory,
                taken.version if taken else file.package[1],
                variables.for_build(self._known(name), needs.architectures, own),
                needs.architectures,
            )

        conditions = [tools.core.python.series, own, needs.framework and [tools.release.version, tools.stack.variant]]
        return self.reader.metadata(file, subdirectory, conditions, job)

    def _against(self, name: str, needs: Needs, entry: LockedStack) -> dict[str, str]:
        stack, taken, numpy = self.tools.stack, self._snapshots.get(name), entry.packages.get("numpy", "")
        if stack.architectures and self._known(name).oldest_card and not needs.architectures:
            raise PackagesError(
                f"{name} needs compute capability {self._known(name).oldest_card}, which none of these cards has.",
                "Remove it, or list a newer card under 'gpus'.",
                [name],
            )
        found = {}
        if needs.framework and needs.project.compiles:
            found[entry.framework] = f"{entry.versions[entry.framework]} {entry.variant}".strip()
        elif numpy and needs.project.compiles and "numpy" in needs.project.script:
            # From NumPy 2 on, what is built runs with older releases too.
            found["numpy"] = ".".join(numpy.split(".")[: 2 if numpy.startswith("1.") else 1])
        if needs.architectures and stack.cuda:
            found |= {"cuda": str(stack.cuda.series), "architectures": " ".join(needs.architectures)}
        if own := stack.spec.build_env.get(name):
            found["build_env"] = fingerprint(own)  # Its values may be secret.
        return found | ({"subdirectory": taken.address.subdirectory} if taken and taken.address.subdirectory else {})

    def _kept(self, file: File, against: dict[str, str], entry: LockedStack) -> SourceBuild | None:
        """While a build's inputs stay, so do its tools."""
        old = self.old
        if not (old and file in old.wheels and _series(old) == _series(entry)):
            return None
        return next((each for each in old.sources if (each.package, each.against) == (file.package[0], against)), None)

    def with_builds(self, entry: LockedStack) -> LockedStack:
        stack, builds, all_needs, all_kept = self.tools.stack, [], [], True
        for file in (each for each in entry.wheels if each.is_archive):
            name, taken = file.package[0], self._snapshots.get(file.package[0])
            all_needs.append(needs := self.tools.needs(name, self._project(file)))
            against = self._against(name, needs, entry)
            kept = self._kept(file, against, entry)
            all_kept &= bool(kept)
            build = kept or SourceBuild(name, against, self.tools.wheels(needs, entry.packages))
            if taken:
                address = "" if name in stack.spec.addresses else taken.address.public
                build = replace(build, origin=origin_of(taken.address), commit=taken.commit, address=address)
            builds.append(build)
        is_same = self.old and all_kept and not stack.spec.conda_packages
        tools = () if not builds else self.old.build_tools if self.old and is_same else self.tools.conda(all_needs)
        for_cards = entry.nvcc or any(each.architectures for each in builds)
        return replace(entry, sources=tuple(builds), build_tools=tools, architectures=stack.architectures * for_cards)

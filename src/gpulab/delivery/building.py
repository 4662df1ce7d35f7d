"""Making and repairing the builds of a plan, part by part. A host is sent whatever it finds that it lacks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.fetch.file import File
from gpulab.host.steps import Package, Params, Recipe, key_of, packages_of
from gpulab.plan import diff
from gpulab.plan.model import Plan, file_of

Wanted = tuple[File, Package | None]  # With None, the file stays as it is in the host's cache.
# Each part's kind of build, and the step that is taken of it.
PARTS = {
    "toolkit": ("toolkit-", "whole"),
    "cudnn": ("cuda-", "whole"),
    "conda": ("conda-", "whole"),
    "python": ("env-", "python"),
    "wheels": ("env-", "wheels"),
}


class Link(Protocol):
    """The way to a host. Each of these raises a GpulabError."""

    def on_host(self, operation: str, /, **params: object) -> Params: ...

    def send(self, wanted: Sequence[Wanted]) -> object: ...

    def with_hash(self, package: Package) -> Package: ...


@dataclass(frozen=True)
class Building:
    plan: Plan
    link: Link | None  # None in check mode.
    warn: Callable[[str], None]

    def part(self, part: str, stacks: Collection[str]) -> list[str]:
        """Returns what it changes. A damaged build that no stack of this run has is repaired with any of them."""
        plan = self.plan
        builds = {build for name in stacks for build in plan.builds.get(name, [])}
        if part == "runfile":
            return self._runfiles(builds)
        kind, step = PARTS[part]

        def is_wanted(build: str) -> bool:
            return build.startswith(kind) and bool(stacks) and (build in builds or build not in plan.needed)

        recipes = [recipe for recipe in plan.recipes if is_wanted(recipe["build"])]
        mends = [build for build in plan.mends if is_wanted(build) and step != "python"]
        refreshes = [each for each in plan.refreshes if step == "wheels" and stacks]
        if link := self.link:
            if mends:
                self._mend(link, mends)
            for recipe in recipes:
                self._build(link, recipe, step)
            if plan.salvage and step == "wheels" and recipes:
                link.on_host("mend", builds=plan.salvage, others=False)
            for each in refreshes:
                link.on_host("refresh", **each)
        lines = [f"  {build}: repaired" for build in mends]
        lines += [line for each in recipes for line in diff.of_build(each, step)]
        # Giving files their times back is bookkeeping, and no change.
        return lines + [line for each in refreshes for line in diff.of_files(each["build"], each["files"])]

    def _runfiles(self, builds: set[str]) -> list[str]:
        lines = []
        for step in (each for each in self.plan.runfile_toolkits if each["build"] in builds):
            (file,) = (file for file in self.plan.files if step["installer"].endswith(file.place))
            if self.link:
                self.link.send([(file, None)])
                self.link.on_host("runfile", **step)
            lines += diff.of_files(step["build"], [file.base_name])
        return lines

    def _send(self, link: Link, packages: list[Package]) -> None:
        known = {file.place: file for file in self.plan.files}
        link.send([(known.get(file_of(each).place, file_of(each)), each) for each in packages])

    def _build(self, link: Link, recipe: Recipe, step: str) -> None:
        recipe = recipe | {"packages": list(map(link.with_hash, recipe["packages"]))}
        keys = link.on_host("build", recipe=recipe, step=step)["lacking"]
        if not (lacking := [each for each in packages_of(recipe) if key_of(each) in keys]):
            return
        if damaged := [file_of(each).package[0] for each in lacking if key_of(each) in self.plan.stored]:
            self.warn(f"its copy of {listed(damaged)} is damaged, so that is sent again.")
        self._send(link, lacking)
        if damaged:
            self._mend(link, [])
        if link.on_host("build", recipe=recipe, step=step)["lacking"]:
            raise GpulabError("A package was damaged on the host as soon as it had arrived.", "Check the host's disk.")

    def _send_for(self, link: Link, lacking: dict[str, list[Package]], asked: list[Package]) -> bool:
        """Tells whether there was any package that had not been `asked` for.

        A build that no stack of this run has may need a package that is no longer offered. That stops nothing.
        """
        count = len(asked)
        for build, packages in lacking.items():
            if new := [each for each in packages if each not in asked]:
                asked += new
                try:
                    self._send(link, new)
                except GpulabError as error:
                    if build in self.plan.needed:
                        raise
                    self.warn(f"{build} stays damaged. {error}")
        return len(asked) > count

    def _mend(self, link: Link, builds: list[str]) -> None:
        asked: list[Package] = []
        self._send_for(link, {build: self.plan.mends[build] for build in builds}, asked)
        result = link.on_host("mend", builds=builds, others=True)
        # Reading a build's packages in full may show more damage, and each that is sent may show another build's.
        while self._send_for(link, result["lacking"], asked):
            result = link.on_host("mend", builds=builds, others=True)
        left = dict.fromkeys(result["lacking"], "a package of it is still damaged") | result["left"]
        for build in self.plan.needed.intersection(left):
            raise GpulabError(f"{build} could not be repaired: {left[build]}.", "Run again.")

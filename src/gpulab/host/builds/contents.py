"""From a recipe and the store to a build's layout."""

from __future__ import annotations

import io
import zipfile
from functools import cached_property

from gpulab.host.builds import bytecode, conda, frameworks, manifest, nvcc, overlay, wheels
from gpulab.host.builds.layout import Layout, Written, linked
from gpulab.host.builds.prefix import Prefix, python_of
from gpulab.host.root import Root
from gpulab.host.steps import Package, Recipe, key_of, packages_of
from gpulab.host.store import entries


class Contents:
    def __init__(
        self, root: Root, recipe: Recipe, only_conda: bool = False, read: dict[str, entries.Entry] | None = None
    ) -> None:
        """Checks the recipe's entries. With `read`, each is read in full unless it is in there, and is then added."""
        self.root, self.recipe = root, recipe
        packages = [each for each in packages_of(recipe) if not only_conda or each["kind"] in ("conda", "parts")]
        wanted = [key_of(each) for each in packages]
        compiled = [] if only_conda else [bytecode.key_of(key, recipe["python"]) for key in wanted if recipe["python"]]
        self.keys = [*wanted, *compiled]  # Of the entries that the build may link to.
        self.entries = {} if read is None else read
        unchecked = (key for key in self.keys if key not in self.entries)
        self.entries.update(entries.whole(root, unchecked, manifest.last_linked(root) if read is None else {}))
        self.lacking = [key for key in wanted if key not in self.entries]

    def of_kind(self, kind: str) -> list[tuple[Package, entries.Entry]]:
        return [(each, self.entries[key_of(each)]) for each in self.recipe["packages"] if each["kind"] == kind]

    @cached_property
    def prefix(self) -> Prefix:
        root, build, launcher = self.root, self.recipe["build"], b""
        if package := self.recipe["launchers"]:
            entry = self.entries[key_of(package)]
            with zipfile.ZipFile(io.BytesIO(entry.read(next(each for each in entry.files if "pip" in each)))) as pip:
                launcher = pip.read("pip/_vendor/distlib/t64.exe")
        series = ".".join(self.recipe["python"].split(".")[:2])
        return Prefix(str(root.build(build)), root.system.windows, python_of(root, build), series, launcher)

    @cached_property
    def _conda(self) -> dict[str, Layout]:
        return {key_of(each): conda.layout(each, entry, self.prefix) for each, entry in self.of_kind("conda")}

    def conda_layout(self) -> Layout:
        return {**_merged(self._conda), **conda.history(self.recipe["packages"])}

    def _without_superseded(self, layout: Layout, projects: set[str]) -> Layout:
        """Where a wheel and a conda package are of one project, as setuptools often is, the wheel is the one."""
        site = f"{self.prefix.site}/"
        tops = {name[len(site) :].partition("/")[0] for name in layout if name.startswith(site)}
        if not any(top.endswith("-info") and wheels.project(top) in projects for top in tops):
            return layout
        return {name: item for name, item in layout.items() if not name.startswith(site)}

    @cached_property
    def _packages(self) -> dict[str, Layout]:
        found = {key_of(each): wheels.layout(each, entry, self.prefix) for each, entry in self.of_kind("wheel")}
        projects = {wheels.project(each["name"]) for each, _ in self.of_kind("wheel")}
        return {**{key: self._without_superseded(each, projects) for key, each in self._conda.items()}, **found}

    def layout(self) -> Layout:
        """All of the build but its bytecode."""
        recipe, found = self.recipe, {**_merged(self._packages), **conda.history(self.recipe["packages"])}
        if recipe["overlay"]:
            archives = (entry for _, entry in self.of_kind("parts"))
            found.update(overlay.layout(self.root, recipe["build"], recipe["overlay"], archives))
        if recipe["build"].startswith("env-"):
            found.update(frameworks.additions(found, self.prefix))
            found.update(nvcc.additions(found, self.prefix))
            if package := recipe["launchers"]:
                found["gpulab-launcher.exe"] = linked(self.entries[key_of(package)], "python.exe")
        found.update({name: Written(text.encode(), text.startswith("#!")) for name, text in recipe["files"].items()})
        return found

    def bytecode(self) -> Layout:
        """The build's Python has to be in place."""
        python = self.recipe["python"]
        return bytecode.layout(self.root, self.prefix, python, self._packages, self.entries) if python else {}


def _merged(layouts: dict[str, Layout]) -> Layout:
    found: Layout = {}
    for layout in layouts.values():
        found.update(layout)
    return found

"""Solving what a source package is built with: a Python with compilers, and the wheels that its build imports."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.base.systems import markers
from gpulab.base.version import Version
from gpulab.build.project import Project
from gpulab.catalog import BuildRecipe
from gpulab.fetch.file import Files
from gpulab.frameworks.base import GRACE
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import compilers, conda, environment, pypi, toolkit
from gpulab.lock.environment import Release

# What a setup.py may import without saying so, by module.
_COMMON = {"Cython": "cython", **{name: name for name in ("cffi", "numpy", "packaging", "psutil", "pybind11", "six")}}
_FOR_COMPILING = ("libxcrypt", "make", "ninja", "patchelf", "pkg-config")
_OWN_VERSIONS = ("pip", "setuptools", "wheel")  # A build need not have the stack's.


@dataclass(frozen=True)
class Needs:
    """What one package's build calls for."""

    project: Project
    compiler: bool = False
    framework: bool = False
    architectures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tools:
    """They are always for Linux, where the build is made."""

    stack: Stack
    target: Target
    release: Release
    core: pypi.Request
    solver: conda.Solver
    cache: Path

    def needs(self, name: str, project: Project) -> Needs:
        stack, known = self.stack, self.target.catalog.build_recipes.get(name, BuildRecipe())
        if known.compiles_at_run_time or name in self.target.catalog.source_packages:
            return Needs(project)
        declared = {each.name for each in project.build_requires}
        framework = stack.framework.module in project.imports or not declared.isdisjoint(stack.framework.packages)
        if self.target.os != "linux":
            return Needs(project)
        with_cuda = project.has_cuda and stack.spec.build_env.get(name, {}).get("FORCE_CUDA") != "0"
        cards = (each for each in stack.architectures if Version(each) >= (known.oldest_card or Version("0")))
        return Needs(project, project.may_compile, framework, tuple(cards) if with_cuda else ())

    def conda(self, needs: Iterable[Needs]) -> Files:
        stack, needs = self.stack, list(needs)
        specs = [f"python={self.core.python.series}", "bubblewrap"]
        if any(each.compiler or each.framework for each in needs):
            specs += [*compilers.FOR_C, *_FOR_COMPILING, *stack.spec.conda_packages]
        if any(each.compiler and "cmake" in each.project.script.lower() for each in needs):
            specs.append("cmake<4")  # Later ones refuse a project that allows CMake before 3.5.
        if any(each.architectures for each in needs):
            specs += [*compilers.for_cuda(stack, self.solver), "cuda-driver-dev", "cuda-cuobjdump"]
            specs += toolkit.DEVELOPMENT * stack.provider.has_toolkit
        limits = [environment.abi_of(self.core.python), *compilers.limits(stack)]
        return conda.as_files(self.solver.solve("linux", list(dict.fromkeys(specs)), limits))

    def wheels(self, needs: Needs, locked: Mapping[str, str]) -> Files:
        """Of the framework's day, where the package allows that. `locked` are the stack's own packages."""
        project, framework, core = needs.project, self.stack.framework, self.core
        seen = markers("linux", core.python)
        declared = [each for each in project.build_requires if not each.marker or each.marker.evaluate(seen)]
        names = (_COMMON.get(each, canonicalize_name(each)) for each in project.imports if not project.has_module(each))
        wanted = [name for name in sorted(names) if name in _COMMON.values() or name in locked]
        wanted += [str(each) for each in declared if not each.url and each.name != "oldest-supported-numpy"]
        wanted += ["numpy"] * any(each.name == "oldest-supported-numpy" for each in declared)
        wanted += ["cython"] * (needs.compiler and any(name.endswith(".pyx") for name in project.names))
        wanted = [each for each in wanted if each not in framework.packages]
        shared = {name: version for name, version in locked.items() if name not in _OWN_VERSIONS}
        # A table [project] may use what only a later setuptools knows, and seldom says so.
        day = self.release.day + GRACE if self.release.day and "project" not in project.pyproject else None
        request = pypi.Request("linux", core.python, wanted, cutoff=day, day_by_day=True, every_problem=False)
        request = replace(request, preferred=shared, undated=set(shared), source_packages=core.source_packages)
        request.overrides = [f"numpy=={locked['numpy']}"] if "numpy" in locked else []
        if needs.framework:
            request.requirements += [core.requirements[0], "numpy", "packaging"]
            request.overrides += core.requirements[:1]
            request = replace(request, constraints=core.constraints, indexes=core.indexes)
            request.undated |= core.undated
        else:
            request = pypi.without(request, set(framework.packages))
        for cap in self._setuptools_caps(needs):
            with suppress(pypi.PackagesError):
                return self._files(replace(request, constraints=[*request.constraints, cap]))
        return self._files(request)

    def _setuptools_caps(self, needs: Needs) -> list[str]:
        """58 dropped use_2to3, 70 the `packaging` that old frameworks import from pkg_resources, and 82 all of that."""
        script, is_old = needs.project.script, self.release.day and self.release.day.year < 2024
        bounds = [58] * ("use_2to3" in script) + [70] * bool(needs.framework and is_old)
        return [f"setuptools<{bound}" for bound in bounds + [81] * ("pkg_resources" in script)]

    def _files(self, request: pypi.Request) -> Files:
        return tuple(each.file for _, each in sorted(pypi.solve(request, self.cache).items()) if each.file)

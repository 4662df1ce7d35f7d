"""What a framework has to know on the controller."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Gpu, Release, TensorFlowBuild
from gpulab.cuda import Provider
from gpulab.frameworks.found import Found, Kind
from gpulab.frameworks.model import Finding, Stack, Target
from gpulab.versions_file.model import FRAMEWORKS, StackSpec

# Packages that go with a release, such as its TensorBoard and its extensions, come out in the weeks after it.
GRACE = timedelta(days=45)


@dataclass
class Wanted:
    """What a framework asks of the package solver."""

    requirements: list[str]
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    caps: list[str] = field(default_factory=list)  # Constraints that give way to the user's own pins.
    undated: set[str] = field(default_factory=set)  # Packages to which `as_of` does not apply.


class Framework(ABC):
    key: str  # In the versions file, the lock and `components`.
    packages: tuple[str, ...]  # Its names on PyPI, the plain one first. A stack holds one of them.
    found_as: tuple[str, ...]  # The packages that give its version in someone's own environment. The first decides.
    module: str  # What a setup.py imports it as.
    companions: tuple[str, ...] = ()  # Packages that are compiled for one variant, and come from its index.
    plugins: tuple[str, ...] = ()  # Packages that only it may import. Every `pip freeze` lists them.
    # Patterns for packages that are made for the releases of their time, and whose metadata does not say which.
    extensions: tuple[str, ...] = ()
    keras_needs: tuple[str, ...] = ()  # What Keras imports with this backend, and neither of the two asks for.
    takes_any_keras = False  # Keras is released apart from it, and not with each series.
    first_for_numpy_2: Version
    is_pure_python = False  # So a release that has only a source archive can be built.
    always_brings_cuda = False  # On Linux, even without an extra such as [cuda12].
    uses_toolkit = False  # It loads CUDA and cuDNN from beside its environment, and not from wheels.
    compiles_at_run_time = True  # With ptxas, which has to know the GPU.
    titled_in_tables = True  # If not, a table shows its version alone.

    @property
    def title(self) -> str:
        return FRAMEWORKS[self.key]

    @abstractmethod
    def releases(self, catalog: Catalog) -> dict[Version, list[Release]]:
        """By series, from old to new."""

    @abstractmethod
    def builds(self, spec: StackSpec, target: Target) -> tuple[list[Stack], list[Finding]]:
        """The stack as each build that its pins allow, best first. Without any, an error says why."""

    @abstractmethod
    def findings(self, stack: Stack, target: Target) -> Iterator[Finding]:
        """The rules between the framework and its Keras, CUDA and cuDNN."""

    @abstractmethod
    def provider(self, stack: Stack) -> Provider: ...

    @abstractmethod
    def wanted(self, stack: Stack, target: Target, version: str, wheel: Path | None) -> Wanted:
        """`version` is the release as its index writes it. `wheel` is the user's own build of it."""

    @abstractmethod
    def recognize(self, found: Found) -> Kind:
        """Which kind of build an environment holds that gpulab did not make."""

    def toolkit_builds(self, catalog: Catalog) -> list[TensorFlowBuild]:
        """Its builds that load a toolkit, each with the CUDA and the cuDNN that it asks for."""
        return []

    def package(self, stack: Stack) -> str:
        return self.packages[0]

    def projects(self, stack: Stack) -> list[str]:
        """The projects of the index that must all have a release before it is locked."""
        return [self.package(stack)]

    def conda_packages(self, stack: Stack, os: OS) -> list[str]:
        """What it needs at run time, and no wheel brings."""
        return []

    def needs_beside(self, version: Version) -> list[str]:
        """PyPI's packages that its common uses import, and that it does not ask for."""
        return []

    def own_index(self, stack: Stack, os: OS) -> str:
        """The folder of the framework's own index that has this build. Empty for PyPI."""
        return ""

    def is_for(self, spec: StackSpec, os: OS, catalog: Catalog) -> bool:
        """False where everyone knows that such a stack cannot run, so that leaving it out needs no warning."""
        return True

    def on_ptx(self, stack: Stack, gpu: Gpu, holds: str) -> Finding | None:
        """What is known of running this release on a card for which it holds only PTX."""
        return None

    def needs_ptxas(self, stack: Stack) -> bool:
        """Whether a toolkit that is installed for this stack must have ptxas."""
        return False

    def compiles_with_xla(self, version: Version) -> bool:
        """Whether verification has to try XLA on the stack's toolkit."""
        return False

    def imports_only_with_driver(self, version: Version) -> bool:
        """Of a GPU build that uses a toolkit."""
        return False

    def takes_later_cudnn(self, stack: Stack) -> bool:
        """Whether a later cuDNN of the same major version serves it."""
        return True

    def cudnn_serves(self, stack: Stack, cudnn: Version) -> bool:
        """Whether it runs with a cuDNN that did not come with it."""
        built = stack.build.cudnn
        if not self.takes_later_cudnn(stack):
            return built.series == cudnn.series
        return built.major == cudnn.major and cudnn >= built.series

    def uses_cuda_wheels(self, packages: Collection[str]) -> bool:
        """Whether it would load CUDA wheels, as a second framework among these packages."""
        return True

    def read_wheel(self, stack: Stack, wheel: Path) -> Stack:
        """Correct a stack by a wheel that the catalog does not describe."""
        return stack

    def kept_package(self, stack: Stack, solved: Collection[str]) -> str:
        """Which of `packages` to install, when the solver gave several."""
        return self.package(stack)

    def kept_extras(self, extras: set[str]) -> set[str]:
        """Of the extras that the user's packages ask of it. The stack chooses its CUDA itself."""
        return {extra for extra in extras if "cuda" not in extra}

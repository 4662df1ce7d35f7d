"""What PyTorch and JAX share: they are published in several builds, and each brings its CUDA as wheels."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from gpulab.base.systems import OS, TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Evidence, PublishedBuild, Publisher, Release
from gpulab.cuda import Provider
from gpulab.frameworks import pins
from gpulab.frameworks.base import Framework, Wanted
from gpulab.frameworks.model import Finding, Stack, Target, error, warning
from gpulab.versions_file.model import StackSpec

CPU = "cpu"
_KERAS, _AFTER_KERAS = Version("3"), Version("4")


def build_of(stack: Stack) -> PublishedBuild:
    assert isinstance(stack.build, PublishedBuild)
    return stack.build


class Published(Framework):
    takes_any_keras = True

    @abstractmethod
    def published(self, catalog: Catalog, release: Version, os: OS) -> list[PublishedBuild]:
        """A release's GPU builds, best first."""

    @abstractmethod
    def picked(self, builds: list[PublishedBuild], spec: StackSpec, os: OS, new: bool) -> list[PublishedBuild]:
        """Those that the stack's pins allow. `new` means that the release is newer than these builds."""

    @abstractmethod
    def cudnn(self, spec: StackSpec, build: PublishedBuild) -> Version:
        """The cuDNN that the build gets."""

    def without_gpu(self, version: Version, os: OS) -> str:
        return f"The catalog has no GPU build of {self.title} {version} for {TITLES[os]}."

    def provider(self, stack: Stack) -> Provider:
        return Provider.WHEELS

    def builds(self, spec: StackSpec, target: Target) -> tuple[list[Stack], list[Finding]]:
        catalog, os, gpu = target.catalog, target.os, spec.device == "gpu"
        known, series = self.releases(catalog), spec.version.series
        if series not in known and series < max(known):
            return [], [error(self.key, f"There is no {self.title} {series} from {min(known)} to {max(known)}.")]
        in_series = known[min(series, max(known))]
        usable = [each for each in in_series if not gpu or self.published(catalog, each.version, os)]
        usable = [each for each in usable if each.pythons[os]]
        new = spec.version > in_series[-1].version
        matching = usable[-1:] if new else [each for each in usable if spec.version.covers(each.version)]
        if not matching:
            if not (new or any(spec.version.covers(each.version) for each in in_series)):
                return [], [error(self.key, f"There is no {self.title} {spec.version}.")]
            no_wheel = f"{self.title} {spec.version} has no wheel for {TITLES[os]}."
            return [], [error(f"{self.key} os", self.without_gpu(spec.version, os) if gpu else no_wheel)]
        release = pins.best_release(matching, spec, os, self.packages)
        findings = []
        if new:
            message = f"{self.title} {spec.version} is newer than the catalog, so it is judged as {release.version}."
            findings.append(warning(self.key, message, "Check that it exists, and pin 'cuda' if its builds differ."))
        stacks = self._stacks(spec, target, release, spec.version if new else release.version)
        return stacks, findings if stacks else [self._no_such_build(spec, target, release.version)]

    def _stacks(self, spec: StackSpec, target: Target, release: Release, version: Version) -> list[Stack]:
        catalog, pythons, assumed = target.catalog, release.pythons[target.os], version.series > release.version.series
        python = pins.narrowed(spec.python, pins.default_python(pythons))
        fits = self._keras_below(version, python, catalog) > _KERAS
        keras = None if spec.without_keras else spec.keras or (_KERAS if fits else None)
        # A CPU stack takes what is not about CUDA, such as its torchvision, from the nearest GPU build.
        earlier = [each for found in self.releases(catalog).values() for each in found] if spec.device == CPU else []
        for each in reversed(earlier):
            if each.version <= release.version and (found := self.published(catalog, each.version, "linux")):
                return [Stack(spec, found[0], version, keras, python, None, None, pythons, None, assumed, CPU)]
        builds = self.picked(self.published(catalog, release.version, target.os), spec, target.os, assumed)
        return [
            Stack(
                spec,
                build,
                version,
                keras,
                python,
                build.cuda,
                self.cudnn(spec, build),
                pythons,
                None,
                assumed,
                build.variant,
            )
            for build in builds
        ]

    def _no_such_build(self, spec: StackSpec, target: Target, version: Version) -> Finding:
        cudas = listed(sorted(each.cuda for each in self.published(target.catalog, version, target.os)))
        has = f"The catalog has {self.title} {version} for {TITLES[target.os]} with CUDA {cudas}"
        if label := pins.local_label(pins.asked(spec, target.os, *self.packages)):
            both = f" and the stack pins CUDA {spec.cuda}" if spec.cuda else ""
            fix = f"Remove +{label}: 'cuda' and 'device' choose the build."
            return pins.package_error(f"cuda {self.key}", f"{has}, but the packages ask for +{label}{both}.", fix)
        return error(f"cuda {self.key}", f"{has}, but the stack pins CUDA {spec.cuda}.")

    def _keras_below(self, version: Version, python: Version, catalog: Catalog) -> Version:
        """The first Keras 3 that is too new for this release or this Python."""
        too_new = (row.first for row in catalog.keras_ranges if version < row.backends[self.key] or python < row.python)
        return next(too_new, _AFTER_KERAS)

    def findings(self, stack: Stack, target: Target) -> Iterator[Finding]:
        build, spec = build_of(stack), stack.spec
        yield from self._keras(stack, target)
        if not stack.cuda:
            return
        if spec.cuda_source not in (None, Provider.WHEELS):
            message = f"{self.title} brings its own CUDA as wheels, so it cannot take it from {spec.cuda_source}."
            yield replace(error("cuda", message), key="cuda_source")
        if build.published_on is Publisher.JAX:
            message = f"{stack.title} was not published on PyPI, so it cannot be locked."
            yield warning(self.key, message, "Choose a later release.")
        elif build.evidence is Evidence.INFERRED and not stack.assumed:
            message = f"What the catalog says of {stack.title} is inferred, not read from its wheel: {build.note}."
            yield warning(self.key, message, "The lock shows whether it exists, and verification whether it works.")

    def _keras(self, stack: Stack, target: Target) -> Iterator[Finding]:
        spec, name = stack.spec, f"{self.title} {stack.version}"
        below = self._keras_below(stack.version, stack.python, target.catalog)
        row = next((each for each in target.catalog.keras_ranges if each.first == below), None)
        needs = f"needs {self.title} {row.backends[self.key]} and Python {row.python} or later" if row else ""
        has = f"the stack has {name} and Python {stack.python}"
        if stack.keras is None:
            if not spec.without_keras:
                yield warning("keras", f"Keras is left out: Keras 3 {needs}, and {has}.", "Say so with keras: none.")
        elif stack.keras < _KERAS:
            yield error(
                f"keras {self.key}", f"Keras {stack.keras} cannot run on {self.title}: that began with Keras 3."
            )
        elif row and stack.keras >= below:
            yield error(f"keras {self.key} python", f"Keras {stack.keras} {needs}, but {has}.")
        elif (wanted := pins.asked(spec, target.os, "keras")) and not pins.allows_any(wanted, _KERAS, below):
            message = f"{name} works with Keras from 3 to below {below}, but the packages ask for keras{wanted}."
            yield pins.package_error(f"keras {self.key}", message, "Remove keras from the packages.")

    def with_keras(self, wanted: Wanted, stack: Stack, target: Target) -> Wanted:
        spec = stack.spec
        if stack.keras and len(stack.keras.parts) > 1:
            wanted.requirements.append(pins.exactly("keras", stack.keras))
        elif stack.keras and "keras" in spec.ignore:
            wanted.requirements.append(f"keras=={stack.keras}.*")
        elif stack.keras:
            wanted.requirements.append(f"keras>=3,<{self._keras_below(stack.version, stack.python, target.catalog)}")
        if stack.keras:
            wanted.requirements += self.keras_needs
        if spec.keras and len(spec.keras.parts) > 1:
            wanted.undated.add("keras")
        return wanted

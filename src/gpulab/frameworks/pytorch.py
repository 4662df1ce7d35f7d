"""PyTorch. PyPI has one build of a release, and PyTorch's own index has the others."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gpulab.base.systems import OS
from gpulab.base.version import Version, leading_version
from gpulab.catalog import Catalog, Evidence, PublishedBuild, Publisher, Release
from gpulab.frameworks import pins
from gpulab.frameworks.base import Wanted
from gpulab.frameworks.found import ForCpu, Found, Kind, Unclear, WithCuda
from gpulab.frameworks.model import Finding, Stack, Target, error, warning
from gpulab.frameworks.published import Published, build_of
from gpulab.versions_file.model import StackSpec

FIRST_TO_COMPILE = Version("2.0")
_COMPILER = re.compile(r"(gcc|gxx|gfortran|sysroot|(\w+-)?compilers?)(?![a-z])")


def variant_for(cuda: Version) -> str:
    return f"cu{cuda.series}".replace(".", "")


class PyTorch(Published):
    key = "pytorch"
    module = "torch"
    packages = found_as = ("torch",)
    companions = ("torchvision", "torchaudio")
    extensions = ("torchaudio", "torchcodec", "torchdata", "torchtext", "torchao", "transformers")
    first_for_numpy_2 = Version("2.3")
    always_brings_cuda = True
    compiles_at_run_time = False

    def releases(self, catalog: Catalog) -> dict[Version, list[Release]]:
        return catalog.pytorch_releases

    def recognize(self, found: Found) -> Kind:
        if found.torch_cuda is None:
            return Unclear("It does not say which CUDA it was built for.")
        cuda = leading_version(found.torch_cuda)
        return WithCuda(cuda) if cuda else ForCpu()

    def published(self, catalog: Catalog, release: Version, os: OS) -> list[PublishedBuild]:
        """PyPI's build comes first, and on Windows the one of the same CUDA. Then what is surest, then the newest."""
        linux, builds = (catalog.pytorch_builds.get((str(release.series), each), []) for each in ("linux", os))
        usual = [each.variant for each in linux if each.published_on is Publisher.PYPI]
        newest_first = sorted(builds, key=lambda each: each.cuda, reverse=True)
        return sorted(newest_first, key=lambda each: (each.variant not in usual, each.evidence is Evidence.INFERRED))

    def picked(self, builds: list[PublishedBuild], spec: StackSpec, os: OS, new: bool) -> list[PublishedBuild]:
        label = pins.local_label(pins.asked(spec, os, *self.packages, *self.companions))
        found = [
            each for each in builds if label in ("", each.variant) and (spec.cuda or each.cuda).overlaps(each.cuda)
        ]
        if new and not found and spec.cuda and len(spec.cuda.parts) > 1:
            cuda = spec.cuda.series
            return [replace(builds[0], cuda=cuda, variant=variant_for(cuda), published_on=Publisher.PYTORCH)]
        return found

    def cudnn(self, spec: StackSpec, build: PublishedBuild) -> Version:
        return build.cudnn

    def conda_packages(self, stack: Stack, os: OS) -> list[str]:
        """torch.compile and Triton build C and C++ as they run. A compiler that the user names sets the version."""
        if os != "linux" or stack.version < FIRST_TO_COMPILE:
            return []
        if any(map(_COMPILER.match, stack.spec.conda_packages)):
            return ["gxx_impl_linux-64"]
        return ["gxx_impl_linux-64=13", "sysroot_linux-64=2.28"]

    def own_index(self, stack: Stack, os: OS) -> str:
        if not stack.cuda:
            return stack.variant if os == "linux" else ""  # PyPI's Windows wheels are the CPU build.
        labelled = pins.local_label(pins.asked(stack.spec, os, *self.packages, *self.companions))
        return stack.variant if labelled or build_of(stack).published_on is Publisher.PYTORCH else ""

    def findings(self, stack: Stack, target: Target) -> Iterator[Finding]:
        yield from super().findings(stack, target)
        build, pin = build_of(stack), stack.spec.cudnn
        if stack.assumed:
            return
        if stack.cuda and pin and not pin.overlaps(build.cudnn):
            message = f"{stack.title} brings its own cuDNN {build.cudnn}, but the stack pins cuDNN {pin}."
            # A Windows wheel holds its build machine's cuDNN, whose minor version the catalog can only infer.
            is_sure = target.os == "linux" or pin.major != build.cudnn.major
            yield error("cudnn pytorch", message) if is_sure else warning("cudnn pytorch", message, "Remove the pin.")
        wanted, vision = pins.asked(stack.spec, target.os, "torchvision"), build.torchvision
        if wanted and vision and not pins.allows_any(wanted, vision.series, pins.after(vision.series)):
            yield pins.package_error(
                "pytorch",
                f"PyTorch {stack.version} goes with torchvision {vision.series}, "
                f"but the packages ask for torchvision{wanted}.",
                "List torchvision without a version.",
            )

    def wanted(self, stack: Stack, target: Target, version: str, wheel: Path | None) -> Wanted:
        # torch.compile builds with setuptools, which removes what older releases import.
        needed = [f"torch=={version}", "numpy", "setuptools", "wheel"]
        wanted = Wanted(needed, undated={*self.packages, *self.companions})
        if (vision := build_of(stack).torchvision) and not stack.assumed:
            wanted.caps.append(pins.exactly("torchvision", vision.series))
        return self.with_keras(wanted, stack, target)

"""JAX. Its GPU code is in a plugin for each major version of CUDA, and only for Linux."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from pathlib import Path

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.catalog import Catalog, PublishedBuild, Release
from gpulab.cuda import FIRST_CUDNN_WITHOUT_PASCAL
from gpulab.frameworks import pins
from gpulab.frameworks.base import Wanted
from gpulab.frameworks.found import ForCpu, Found, Kind, NeedsCuda
from gpulab.frameworks.model import Finding, Stack, Target, error, warning
from gpulab.frameworks.published import Published, build_of
from gpulab.versions_file.model import StackSpec


def plugin(variant: str) -> str:
    return f"jax-{variant}-plugin"


class Jax(Published):
    key = module = "jax"
    packages = found_as = ("jax",)
    extensions = ("chex", "flax", "optax", "orbax-*", "transformers")
    keras_needs = ("scipy",)
    is_pure_python = True
    first_for_numpy_2 = Version("0.4.26")

    def releases(self, catalog: Catalog) -> dict[Version, list[Release]]:
        return catalog.jax_releases

    def recognize(self, found: Found) -> Kind:
        names = [*found.packages, found.packages.get("jaxlib", ""), *found.conda_packages.get("jaxlib", ())]
        built = re.search(r"(?:jax-|\+| )cuda(1[0-9])", " ".join(names))
        return NeedsCuda(int(built[1])) if built else ForCpu()

    def published(self, catalog: Catalog, release: Version, os: OS) -> list[PublishedBuild]:
        """In the table's order: CUDA 12 comes first, because it supports the most cards and drivers."""
        return catalog.jax_builds.get((str(release), os), [])

    def picked(self, builds: list[PublishedBuild], spec: StackSpec, os: OS, new: bool) -> list[PublishedBuild]:
        extras = {extra for each in pins.entries_for(spec, os, self.packages) for extra in each.extras}
        named = [each for each in builds if any(extra.startswith(each.variant) for extra in extras)]
        return [each for each in builds if spec.cuda.major == each.cuda.major] if spec.cuda else named or builds

    def cudnn(self, spec: StackSpec, build: PublishedBuild) -> Version:
        return pins.narrowed(spec.cudnn, build.cudnn)

    def without_gpu(self, version: Version, os: OS) -> str:
        if os == "windows":
            return "JAX has no GPU build for native Windows. WSL2 has one, and gpulab manages it as an Ubuntu host."
        return f"JAX {version} has no CUDA plugin, so it cannot use a GPU."

    def is_for(self, spec: StackSpec, os: OS, catalog: Catalog) -> bool:
        return os == "linux" or spec.device == "cpu"

    def uses_cuda_wheels(self, packages: Collection[str]) -> bool:
        return any(fnmatch(name, plugin("cuda*")) for name in packages)

    def projects(self, stack: Stack) -> list[str]:
        """A series means its newest release with a plugin. A release that the user names may use an older plugin."""
        by_series = len(stack.spec.version.parts) < 3 and not pins.asked(stack.spec, "linux", *self.packages)
        return ["jax", plugin(stack.variant)] if stack.cuda and by_series else ["jax"]

    def findings(self, stack: Stack, target: Target) -> Iterator[Finding]:
        yield from super().findings(stack, target)
        if not (stack.cuda and stack.cudnn):
            return
        lowest, cudnn, pin = build_of(stack).cudnn, stack.cudnn, stack.spec.cuda
        if not stack.assumed and not (cudnn.overlaps(lowest) or (cudnn.major == lowest.major and cudnn > lowest)):
            needs = f"{stack.title} needs cuDNN {lowest} or a later {lowest.major}.x"
            yield error("cudnn jax", f"{needs}, but the stack pins cuDNN {cudnn}.")
        if pin and not pin.overlaps(stack.cuda):
            message = f"For JAX, only the major version of CUDA {pin} counts. It picks {stack.title}."
            yield warning("cuda", message, f'Write cuda: "{pin.major}".')

    def wanted(self, stack: Stack, target: Target, version: str, wheel: Path | None) -> Wanted:
        # JAX refuses a later jaxlib when it is imported, and its older releases have no such bound in their metadata.
        wanted = Wanted([f"jax=={version}"], [f"jaxlib<={version}"], undated={"jax", "jaxlib"})
        if not stack.cuda:
            wanted.requirements.append("jaxlib")
            return self.with_keras(wanted, stack, target)
        wanted.requirements = [f"jax[{stack.variant}]=={version}", plugin(stack.variant)]
        wanted.undated |= {plugin(stack.variant), f"jax-{stack.variant}-pjrt"}
        cudnn, pin = f"nvidia-cudnn-cu{stack.cuda.major}", stack.spec.cudnn
        if pin and len(pin.parts) > 1:
            wanted.constraints.append(f"{cudnn}=={pin}.*")
            wanted.undated.add(cudnn)
        elif build_of(stack).cudnn < FIRST_CUDNN_WITHOUT_PASCAL:
            # JAX sets no upper bound, and a later cuDNN would drop cards that this build supports.
            wanted.caps.append(f"{cudnn}<{FIRST_CUDNN_WITHOUT_PASCAL}")
        return self.with_keras(wanted, stack, target)

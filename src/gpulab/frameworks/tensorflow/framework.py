"""TensorFlow, which loads CUDA from a toolkit beside the environment."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Gpu, Release, TensorFlowBuild
from gpulab.cuda import Provider
from gpulab.frameworks import pins
from gpulab.frameworks.base import Framework, Wanted
from gpulab.frameworks.found import ForCpu, Found, Kind, NeedsToolkit, Unusable, WithCuda
from gpulab.frameworks.model import Finding, Stack, Target
from gpulab.frameworks.tensorflow import fill, rules
from gpulab.frameworks.tensorflow.wheel import inspect
from gpulab.versions_file.model import StackSpec

# From this series on, TensorFlow compiles kernels at run time, with ptxas and libdevice.
FIRST_TO_NEED_PTXAS = Version("2.11")
# From this series on, Keras compiles with XLA on a GPU, which is what needs ptxas and libdevice.
FIRST_WITH_XLA = Version("2.11")
# Older wheels link the driver's library, so they cannot be imported on a host that has none.
FIRST_WITHOUT_DRIVER = Version("1.14")
# Releases that broke the series before the one given, whose wheels set no upper bound.
_CAPS = {"h5py<3": Version("2.5"), "protobuf<3.21": Version("2.10")}
_CPU = "tensorflow-cpu"


class TensorFlow(Framework):
    key = module = "tensorflow"
    packages = fill.FLAVOURS
    found_as = ("tensorflow-gpu", "tensorflow", _CPU, "tensorflow-intel")
    plugins = ("tensorflow-io-gcs-filesystem",)
    extensions = ("tensorflow-*", "tensorboard-*", "tf-*", "keras-*", "transformers")
    first_for_numpy_2 = Version("2.18")
    uses_toolkit = True
    titled_in_tables = False

    def releases(self, catalog: Catalog) -> dict[Version, list[Release]]:
        return catalog.releases

    def builds(self, spec: StackSpec, target: Target) -> tuple[list[Stack], list[Finding]]:
        stack, findings = fill.fill(spec, target)
        return [stack] if stack else [], findings

    def findings(self, stack: Stack, target: Target) -> Iterator[Finding]:
        return rules.findings(stack, target)

    def provider(self, stack: Stack) -> Provider:
        default = Provider.CONDA_FORGE if stack.cuda and stack.cuda.major >= 12 else Provider.NVIDIA
        return Provider(stack.spec.cuda_source or default)

    def recognize(self, found: Found) -> Kind:
        if conda := found.conda_packages.get("tensorflow-base"):
            # conda builds TensorFlow itself, for the CUDA that it installs beside it.
            return WithCuda(found.cudas[0].series) if found.cudas and re.search("gpu|cuda", conda[1]) else ForCpu()
        plain_has_gpu = found.version >= Version("2.1") or found.version.series == Version("1.15")
        if not ("tensorflow-gpu" in found.packages or ("tensorflow" in found.packages and plain_has_gpu)):
            return ForCpu()
        if found.os == "windows" and found.version.series > fill.LAST_WINDOWS_GPU:
            return Unusable(f"{fill.LAST_WINDOWS_GPU} was the last with a GPU build for native Windows.")
        return NeedsToolkit()

    def toolkit_builds(self, catalog: Catalog) -> list[TensorFlowBuild]:
        return list(catalog.builds.values())

    def package(self, stack: Stack) -> str:
        if stack.cuda:
            return "tensorflow-gpu" if stack.version < Version("2.1") else "tensorflow"
        # Before 2.5, tensorflow-cpu lacks some of the releases.
        return "tensorflow" if stack.version < Version("2.5") else _CPU

    def is_for(self, spec: StackSpec, os: OS, catalog: Catalog) -> bool:
        return os == "linux" or spec.device == "cpu" or spec.version.series <= fill.LAST_WINDOWS_GPU

    def on_ptx(self, stack: Stack, gpu: Gpu, holds: str) -> Finding | None:
        return rules.on_ptx(stack, gpu, holds)

    def needs_ptxas(self, stack: Stack) -> bool:
        return stack.version >= FIRST_TO_NEED_PTXAS

    def compiles_with_xla(self, version: Version) -> bool:
        return version >= FIRST_WITH_XLA

    def imports_only_with_driver(self, version: Version) -> bool:
        return version < FIRST_WITHOUT_DRIVER

    def takes_later_cudnn(self, stack: Stack) -> bool:
        return stack.version >= rules.FIRST_TO_TAKE_LATER_CUDNN

    def read_wheel(self, stack: Stack, wheel: Path) -> Stack:
        return fill.with_wheel_facts(stack, inspect(wheel))

    def wanted(self, stack: Stack, target: Target, version: str, wheel: Path | None) -> Wanted:
        keras = _keras(stack, target)
        wanted = Wanted(
            [*keras, "h5py"],
            overrides=keras if "keras" in stack.spec.ignore else [],
            caps=[cap for cap, fixed in _CAPS.items() if Version(version) < fixed],
            undated={*self.packages, *(["keras"] if keras and "==" in keras[0] else [])},
        )
        if wheel:
            own = [f"{canonicalize_name(wheel.name.partition('-')[0])} @ {wheel.absolute().as_uri()}"]
        elif stack.package == _CPU:
            own, wanted.constraints = [f"{_CPU}=={version}"], [f"tensorflow=={version}"]
        else:
            # Other packages ask for `tensorflow` by that name, so it is solved too, at the same version.
            own = [f"{name}=={version}" for name in dict.fromkeys([stack.package, "tensorflow"])]
        wanted.requirements[:0] = own
        return wanted

    def needs_beside(self, version: Version) -> list[str]:
        """For Keras's TensorBoard callback."""
        return ["tensorboard"] if version >= Version("2.21") else []

    def kept_package(self, stack: Stack, solved: Collection[str]) -> str:
        """`pip check` fails when a package needs `tensorflow` and finds tensorflow-cpu. Both run without CUDA."""
        return "tensorflow" if stack.package == _CPU and "tensorflow" in solved else stack.package


def _keras(stack: Stack, target: Target) -> list[str]:
    build, pin = rules.build_of(stack), stack.spec.keras
    if build.series == Version("2.5") and "keras" not in stack.spec.ignore:
        return []  # Its Keras comes as keras-nightly, which owns the same folder.
    if pin and len(pin.parts) > 1:
        return [pins.exactly("keras", pin)]
    if build.series > Version("2.5") or pins.asked(stack.spec, target.os, "keras"):
        return [f"keras>={build.keras_from},<{build.keras_below}"]
    return [f"keras=={stack.keras}"]

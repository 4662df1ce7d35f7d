"""Building NVIDIA's module with DKMS."""

from __future__ import annotations

from pathlib import Path

from gpulab.host.errors import StepError, tail
from gpulab.host.linux import apt, gpu_facts


def build(version: str, kernel: str) -> bool:
    """Whether it had to be built. 'dkms autoinstall' is not used, since any other module could fail it."""
    if gpu_facts.module_built(kernel):
        return False
    # The source is called nvidia-srv in the -server packages.
    source = next(Path("/usr/src").glob(f"nvidia*-{version}"), Path(f"nvidia-{version}"))
    module = ("-m", source.name.rpartition("-")[0], "-v", version, "-k", kernel)
    apt.attempt("dkms", "remove", *module)  # DKMS may still count a deleted module as installed.
    status, output = apt.attempt("dkms", "install", *module)
    if status != 0:
        raise StepError(
            f"The module of driver {version} does not build for kernel {kernel}:\n{tail(output, 8)}\n"
            "A new kernel often needs a newer driver: pin one with 'driver:', and run again."
        )
    return True

"""Building NVIDIA's module with DKMS."""

from __future__ import annotations

from pathlib import Path

from gpulab.host.errors import StepError, tail
from gpulab.host.linux import apt, gpu_facts
from gpulab.host.root import Root

_DOES_NOT_COMPILE = 10  # An exit status of dkms.
ADVICE = "A new kernel often needs a newer driver: pin one with 'driver:', and run again."


def _module(sources: Path, version: str, kernel: str) -> tuple[str, ...]:
    """The source is called nvidia-srv in the -server packages."""
    source = next(sources.glob(f"nvidia*-{version}"), Path(f"nvidia-{version}"))
    return "-m", source.name.rpartition("-")[0], "-v", version, "-k", kernel


def try_out(root: Root, packages: list[str], version: str, kernels: list[str], connection: list[str]) -> None:
    """Builds the module of these packages apart, since apt takes a working driver away before it builds the next."""
    tools = ("dkms", *(f"linux-headers-{kernel}" for kernel in kernels))
    apt.attempt("apt-get", "install", "--yes", "--no-install-recommends", "--no-upgrade", *connection, *tools)
    with root.scratch() as folder:
        apt.attempt("env", "--chdir", str(folder), "apt-get", "download", *connection, *packages)
        for deb in folder.glob("*.deb"):
            apt.run("dpkg-deb", "--extract", str(deb), str(folder))
        trees = ("--sourcetree", str(folder / "usr/src"), "--dkmstree", str(folder))
        for kernel in kernels:
            status, _ = apt.attempt("dkms", "build", *_module(folder / "usr/src", version, kernel), *trees)
            if status == _DOES_NOT_COMPILE:  # Any other failure says nothing about the driver.
                log = "".join(path.read_text(errors="replace") for path in folder.glob("*/*/build/make.log"))
                errors = "\n".join([line for line in log.splitlines() if "error: " in line][:4]) or tail(log, 8)
                raise StepError(
                    f"The module of driver {version} does not build for kernel {kernel}, "
                    f"so the host keeps its driver:\n{errors}\n{ADVICE}"
                )


def build(version: str, kernel: str) -> bool:
    """Whether it had to be built. 'dkms autoinstall' is not used, since any other module could fail it."""
    if gpu_facts.module_built(kernel):
        return False
    module = _module(Path("/usr/src"), version, kernel)
    apt.attempt("dkms", "remove", *module)  # DKMS may still count a deleted module as installed.
    status, output = apt.attempt("dkms", "install", *module)
    if status != 0:
        raise StepError(
            f"The module of driver {version} does not build for kernel {kernel}:\n{tail(output, 8)}\n{ADVICE}"
        )
    return True

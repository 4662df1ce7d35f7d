"""Choosing the driver installer for a Windows host."""

from collections.abc import Iterator

from gpulab.base.errors import GpulabError
from gpulab.base.version import Version
from gpulab.catalog import VendorFile
from gpulab.catalog.gpus import newest_gpu_by_url
from gpulab.plan.driver.decision import Needs
from gpulab.plan.host import Host
from gpulab.resolve.vendor import Supplied

_FIRST_WINDOWS_WITH_DCH = Version("10.0.17134")  # Windows 10 1803. Server 2016 is 10.0.14393.


def package_kind(host: Host) -> str:
    """NVIDIA builds three packages, and each refuses the others' cards. Workstation chips are marked GL."""
    if any("GL" in gpu.chip or "quadro" in gpu.name.lower() for gpu in host.gpus):
        return "quadro"
    return "notebook" if host.facts.laptop else "desktop"


def _drivers_for(host: Host) -> Iterator[VendorFile]:
    limits, has_dch = newest_gpu_by_url(host.catalog), Version(host.facts.release) >= _FIRST_WINDOWS_WITH_DCH
    for file in host.catalog.vendor_files:
        newest = limits.get(file.url)
        supported = newest is None or all(gpu.capability and gpu.capability <= newest for gpu in host.gpus)
        if file.product == "driver" and supported and (has_dch or "-dch-" not in file.name):
            yield file


def choose_installer(needs: Needs) -> Supplied:
    host, kind = needs.host, package_kind(needs.host)
    own: list[Supplied] = [file for file in host.file.files if file.product == "driver" and file.package in ("", kind)]
    # The catalog has hashes for the desktop package only.
    listed: list[Supplied] = [*_drivers_for(host)]
    for files in (own, listed if kind == "desktop" else []):
        if fitting := [file for file in files if needs.accepts_new(file.version)]:
            return max(fitting, key=lambda file: needs.rank(file.version))
    raise GpulabError(
        f"No {kind} driver package is known that serves {needs.describe()} on Windows {host.facts.release}.",
        "Download one from NVIDIA and add it under 'files:' as "
        f'{{product: driver, version: "VERSION", os: windows, package: {kind}, path: FILE}}.',
    )

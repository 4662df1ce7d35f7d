"""Everything that a plan is made from, and the reasons to stop a host before any change."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from gpulab.base.errors import GpulabError
from gpulab.base.systems import OLDEST_GLIBC
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Catalog, Gpu
from gpulab.catalog.gpus import is_named, is_passed_through
from gpulab.frameworks.model import Target
from gpulab.lock.model import Lock
from gpulab.plan.checkout import Checkout
from gpulab.plan.facts import HostFacts
from gpulab.plan.paths import Paths
from gpulab.plan.settings import Settings
from gpulab.plan.steps import Description
from gpulab.resolve.drivers import minimum_for_cuda
from gpulab.versions_file.model import VersionsFile

OLDEST_WINDOWS = Version("10.0")
OLDEST_POWERSHELL = Version("5.1")
# TensorFlow's install guide gives this minimum for WSL2, where the driver is Windows' own.
OLDEST_WSL_DRIVER = Version("528.33")


@dataclass(frozen=True)
class Host:
    facts: HostFacts
    settings: Settings
    file: VersionsFile
    lock: Lock
    catalog: Catalog
    checkout: Checkout = field(default_factory=Checkout)

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.facts.os, self.facts.root)

    def ignores(self, gpu: Gpu) -> bool:
        return is_passed_through(gpu) or any(is_named(gpu, text) for text in self.settings.ignore_gpus)

    @cached_property
    def gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.facts.gpus(self.catalog) if not self.ignores(gpu))

    @cached_property
    def target(self) -> Target:
        policy = self.settings.driver_policy(self.file, self.facts.os)
        return Target(self.catalog, self.facts.os, self.file.files, policy, self.gpus, self.facts.avx)

    def driver_floor(self, cuda: Version) -> Version:
        if self.facts.wsl:
            return max(minimum_for_cuda(self.catalog, cuda, "windows"), OLDEST_WSL_DRIVER)
        return minimum_for_cuda(self.catalog, cuda, self.facts.os)

    def active(self, name: str) -> Description | None:
        """The description of the build that has this name now."""
        return self.facts.published.get(name, {}).get("stack")

    @property
    def live_stacks(self) -> list[Description]:
        """Also those that are not in this run's list."""
        return [record["stack"] for record in self.facts.published.values() if record.get("stack")]

    def damage(self, stack: Description) -> str:
        """What is wrong with the first of a stack's builds that is not intact."""
        return next(filter(None, (self.facts.builds.get(each, f"{each} is gone") for each in stack["builds"])), "")

    def vanished_gpus(self) -> list[str]:
        """The PCI ids of cards that the last verification saw and that are not there now."""
        before: Counter[str] = Counter()
        for stack in self.live_stacks:
            before |= Counter(self.facts.last_verification(stack).get("seen", {}).get("gpus", []))
        gone = before - Counter(gpu.pci_id for gpu in self.facts.gpus(self.catalog))
        return [each for each in gone.elements() if not self.ignores(self.catalog.gpus.get(each, Gpu("", None, each)))]


def require_supported(host: Host) -> None:
    facts = host.facts
    if facts.machine.lower() not in ("x86_64", "amd64"):
        raise GpulabError(f"This host's processor is {facts.machine}.", "gpulab manages x86-64 machines only.")
    if facts.os == "windows":
        if Version(facts.release) < OLDEST_WINDOWS or Version(facts.powershell) < OLDEST_POWERSHELL:
            raise GpulabError(
                f"This is Windows {facts.release} with PowerShell {facts.powershell}.",
                "gpulab needs Windows 10, Windows Server 2016 or later, with Windows PowerShell 5.1.",
            )
    elif not facts.glibc or Version(facts.glibc) < OLDEST_GLIBC:
        raise GpulabError(
            f"{facts.distribution} {facts.release} has {'glibc ' + facts.glibc if facts.glibc else 'no glibc'}.",
            f"gpulab needs glibc {OLDEST_GLIBC} or later, as in Ubuntu 20.04.",
        )
    if host.settings.system and not facts.privileged:
        raise GpulabError(
            "This account is not an administrator on the host.",
            "Connect as one (on Linux, one with sudo), or set gpulab_system: false.",
        )
    if facts.foreign_entries:
        raise GpulabError(
            f"{facts.root} holds {listed(facts.foreign_entries)}, which gpulab did not make. It needs those names.",
            f"Nothing was changed. Set gpulab_root to a folder of its own, such as {host.paths.under_root('gpulab')}.",
        )
    if host.settings.system and facts.root_owner:
        raise GpulabError(
            f"{facts.root} exists and can be changed by {facts.root_owner}, who could replace what everyone runs.",
            "Look at what is in it and remove it, or choose another gpulab_root.",
        )


def require_gpus(host: Host, stacks: list[str]) -> None:
    """`stacks` are the ones that need a GPU."""
    if not host.settings.require_gpu:
        return
    gone = host.vanished_gpus()
    if gone and not host.settings.accept_missing_gpus:
        names = listed(host.catalog.gpus[each].name if each in host.catalog.gpus else each for each in gone)
        raise GpulabError(
            f"A GPU has disappeared: {names} was here at the last verification, and is not on the PCI bus now.",
            "Check the card and its power. If it was taken out, run once with -e gpulab_accept_missing_gpus=true.",
        )
    if stacks and not host.gpus:
        raise GpulabError(
            f"No NVIDIA GPU was found{' but those ignored or bound to vfio' if host.facts.pci_gpus else ''}, "
            f"and {listed(stacks)} needs one.",
            "Give this host a stack with 'device: cpu', or set gpulab_require_gpu: false to install it all the same.",
        )

"""The driver that a Linux host's packages make up."""

import re
from dataclasses import dataclass
from functools import cached_property

from gpulab.base.errors import GpulabError
from gpulab.base.version import Version
from gpulab.catalog import Gpu
from gpulab.cuda import BLACKWELL, TURING
from gpulab.plan.driver.updates import UBUNTU_UPDATE
from gpulab.plan.host import Host

PIN = "/etc/apt/preferences.d/gpulab-nvidia"
SIGNED_MODULES = "linux-modules-nvidia-"
_CORE = re.compile(r"(nvidia-(driver|headless(-no-dkms)?|utils|dkms)|libnvidia-compute)(-[0-9]+)?(-server)?(-open)?")
_FABRIC_MANAGER = re.compile(r"nvidia-fabricmanager(-[0-9]+)?")
# The release eded0ae wrote this pin when it installed a driver, and held the packages of that version.
_PIN_WITH_HOLDS = re.compile(r"# Written by gpulab\.\nPackage: /nvidia/\nPin: version (\S+)\n")


def upstream_version(package_version: str) -> Version | None:
    found = re.match(r"(?:[0-9]+:)?([0-9]{3}(\.[0-9]+){1,2})", package_version)
    return Version(found[1]) if found else None


def kind_fits(gpu: Gpu, is_open: bool) -> bool:
    """The open modules need Turing or later, and are the only ones for Blackwell."""
    return gpu.capability is None or (gpu.capability >= TURING if is_open else gpu.capability < BLACKWELL)


@dataclass(frozen=True)
class Installed:
    host: Host

    def has(self, pattern: str) -> bool:
        return any(re.match(pattern, name) for name in self.host.facts.driver_packages)

    def _versions(self, pattern: re.Pattern[str]) -> dict[Version, str]:
        found = (each["version"] for name, each in self.host.facts.driver_packages.items() if pattern.fullmatch(name))
        return {version: text for text in found if (version := upstream_version(text))}

    @cached_property
    def version(self) -> Version | None:
        """A transitional package keeps its old number, so the highest is the real one."""
        return max(self._versions(_CORE), default=None)

    @property
    def package_version(self) -> str:
        return self._versions(_CORE)[self.version] if self.version else ""

    @property
    def server(self) -> bool:
        return self.has(r"libnvidia-compute-[0-9]+-server|nvidia-(driver|headless|utils).*-server")

    @property
    def open(self) -> bool | None:
        """None when no package holds a module."""
        modules = f"({SIGNED_MODULES}|nvidia-dkms|nvidia-kernel-source)"
        return self.has(rf"{modules}.*-open\b") if self.has(modules) else None

    @property
    def headless(self) -> bool:
        return self.has("nvidia-headless") and not self.has("nvidia-driver")

    @property
    def dkms(self) -> bool:
        return self.has("nvidia-dkms")

    @property
    def signed(self) -> bool:
        return self.has(SIGNED_MODULES)

    @property
    def signed_flavour(self) -> str:
        """As 580-server-open."""
        pattern = rf"{SIGNED_MODULES}([0-9]+(-server)?(-open)?)-"
        return max(
            (found[1] for name in self.host.facts.driver_packages if (found := re.match(pattern, name))), default=""
        )

    @property
    def needs_signed(self) -> bool:
        """Whether a new kernel has a module only if Ubuntu has built one."""
        return self.signed and (self.host.facts.secure_boot or not self.dkms)

    @property
    def wants_signature(self) -> bool:
        """Whether Ubuntu's signed module can take the place of one that the kernel refuses."""
        return self.host.facts.module_refused and self.dkms and self.from_ubuntu

    @property
    def held(self) -> list[str]:
        return sorted(name for name, each in self.host.facts.driver_packages.items() if each["held"])

    @property
    def held_by_gpulab(self) -> list[str]:
        facts = self.host.facts
        pin = _PIN_WITH_HOLDS.match(facts.driver_settings.get(PIN, ""))
        return [name for name in self.held if pin and facts.driver_packages[name]["version"] == pin[1]]

    @property
    def held_by_administrator(self) -> list[str]:
        return [name for name in self.held if name not in self.held_by_gpulab]

    def require_no_holds(self, reason: str) -> None:
        if held := self.held_by_administrator:
            raise GpulabError(
                f"{reason}, but the driver is held with apt-mark, and gpulab did not set that hold.",
                f"Run 'sudo apt-mark unhold {' '.join(held)}' on the host, or keep the driver with driver: unmanaged.",
            )

    @property
    def broken(self) -> bool:
        return any(each.get("broken") for each in self.host.facts.driver_packages.values())

    @property
    def from_ubuntu(self) -> bool:
        by_gpulab = self.host.facts.driver_record.get("version") == str(self.version)
        return self.signed or self.server or by_gpulab or bool(UBUNTU_UPDATE.search(self.package_version))

    @property
    def fabric_manager(self) -> Version | None:
        return max(self._versions(_FABRIC_MANAGER), default=None)

    @property
    def lacks_fabric_manager(self) -> bool:
        """One that runs is good, wherever it came from. Only the driver's own version starts."""
        facts = self.host.facts
        foreign = self.fabric_manager is None and facts.services.get("fabric_active")
        return bool(facts.nvswitch and self.version and self.fabric_manager != self.version and not foreign)

    @property
    def wrong_kind(self) -> str | None:
        for gpu in self.host.gpus:
            if self.open is not None and not kind_fits(gpu, self.open):
                return f"{gpu} needs the {'proprietary' if self.open else 'open'} kernel modules"
        return None

    @property
    def next_driver(self) -> Version | None:
        """What the next boot installs, with the signed module for its kernel."""
        facts = self.host.facts
        update = facts.driver_updates.get("ready", {}).get(facts.next_kernel)
        return Version(update["driver"]) if update and not facts.next_module_built else None

    @property
    def next_boot_fault(self) -> str | None:
        """A signed module for a newer kernel may need a newer driver. With DKMS, driver_setup builds the module."""
        facts = self.host.facts
        if self.signed and not self.dkms and facts.next_kernel and not (facts.next_module_built or self.next_driver):
            return f"the next boot starts kernel {facts.next_kernel}, which has no module of this driver"
        return None

"""What to do about a host's driver. It is judged by what is loaded and answers, not by what is installed."""

from dataclasses import dataclass, field, replace
from typing import Literal

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import DriverBranch
from gpulab.frameworks.model import Stack
from gpulab.plan import health
from gpulab.plan.driver import setup as driver_setup
from gpulab.plan.driver.installed import Installed
from gpulab.plan.host import Host
from gpulab.resolve import drivers

_BOOT_TIME_DRIFT = 30 * 10_000_000  # Half a minute, in .NET's ticks.


@dataclass(frozen=True)
class DriverPlan:
    """`rebuild` adds what the installed driver lacks, such as a module for the running kernel.

    `hold` only sets up a working driver: see driver_setup. `restart` needs only a reboot.
    """

    action: Literal["none", "keep", "hold", "install", "rebuild", "restart", "deferred"] = "none"
    summary: str = ""
    advice: str = ""
    may_reboot: bool = False
    blocked: dict[str, str] = field(default_factory=dict)  # The stacks that cannot be verified now, and why.


@dataclass(frozen=True)
class Needs:
    """What a driver has to satisfy on this host."""

    host: Host
    stacks: list[Stack]  # The GPU stacks.

    def floor(self, stack: Stack) -> Version:
        assert stack.cuda
        return self.host.driver_floor(stack.cuda)

    def unserved(self, version: Version) -> dict[str, str]:
        return {
            stack.spec.name: f"CUDA {stack.cuda} needs driver {self.floor(stack)} or later"
            for stack in self.stacks
            if version < self.floor(stack) and "driver" not in stack.spec.ignore
        }

    def objection(self, version: Version, pinned: bool = True) -> str | None:
        policy = self.host.target.driver
        reasons = [
            *self.unserved(version).values(),
            *(drivers.why_not_for_gpu(self.host.catalog, version, gpu) for gpu in self.host.gpus),
            f"the driver is pinned to {policy}" if pinned and not drivers.allows(policy, version) else None,
        ]
        return next(filter(None, reasons), None)

    def accepts_new(self, version: Version) -> bool:
        """Only an explicit pin ever downgrades."""
        present = self.host.facts.smi.driver
        downgrade = present and version < present and self.host.target.driver.kind not in ("branch", "exact")
        return not downgrade and not self.objection(version)

    def rank(self, version: Version) -> tuple[int, Version]:
        """Higher is better: the longest-supported branch, then the newest version.

        A card that the catalog does not know is probably newer than the catalog, so it gets the newest driver.
        """
        branch = self._branch(version) if all(gpu.capability for gpu in self.host.gpus) else None
        return branch.supported_until.toordinal() if branch else 0, version

    def _branch(self, version: Version) -> DriverBranch | None:
        return next((b for b in self.host.catalog.driver_branches if b.branch == drivers.branch_of(version)), None)

    def describe(self) -> str:
        policy = self.host.target.driver
        parts = [f"CUDA {stack.cuda} of {stack.spec.name} (driver {self.floor(stack)} on)" for stack in self.stacks]
        return listed([*parts, *dict.fromkeys(map(str, self.host.gpus)), *[f"the pin {policy}"] * bool(policy.version)])


def installed_version(host: Host) -> Version | None:
    return Installed(host).version


def _activity(host: Host) -> str:
    jobs = host.facts.compute_jobs
    running = [f"{job['name']} (pid {job['pid']}{', ' + job['user'] if job.get('user') else ''})" for job in jobs]
    return listed([*running, *(f"{user} (logged in)" for user in host.facts.users), *host.facts.inhibitors])


def reboot_obstacle(host: Host) -> str:
    """What a reboot waits for, as advice. Empty if it may go ahead."""
    if host.settings.is_controller:
        return "This is the controller, which gpulab never reboots."
    if host.settings.reboot == "never":
        activity = _activity(host)
        return "Set gpulab_reboot to when_idle or always." + (f" In use by {activity}." if activity else "")
    if host.settings.reboot == "when_idle" and (activity := _activity(host)):
        return f"It waits for {activity}."
    return host.settings.reboot_obstacle


def why_unmanaged(host: Host) -> str:
    if host.facts.wsl:
        return "WSL2 uses the driver of its Windows machine: install or update it there, never in Linux."
    if host.target.driver.kind == "unmanaged" or not host.settings.system:
        setting = "driver: unmanaged" if host.settings.system else "gpulab_system: false"
        return f"With {setting}, the driver is yours to install."
    if host.facts.os == "linux" and host.facts.distribution != "ubuntu":
        return f"gpulab installs drivers on Ubuntu, not {host.facts.distribution}: do it, and set driver: unmanaged."
    return ""


def _installed_in_this_boot(host: Host) -> bool:
    then, now = str(host.facts.driver_record.get("boot_id")), host.facts.boot_id
    # Windows names a boot by its time, which moves whenever the clock is corrected.
    if host.facts.os == "windows" and then.isdigit() and now.isdigit():
        return abs(int(now) - int(then)) < _BOOT_TIME_DRIFT
    return then == now


def restart_asked(host: Host) -> bool:
    """Whether gpulab installed a driver since the last boot, and that driver has not taken over."""
    facts, record = host.facts, host.facts.driver_record
    if not _installed_in_this_boot(host):
        return False
    return bool(record["restart"]) or (facts.os == "windows" and facts.smi.driver != Version(record["version"]))


def _next_driver_objection(needs: Needs, installed: Installed) -> str | None:
    facts = needs.host.facts
    if not (installed.next_driver and (reason := needs.objection(installed.next_driver))):
        return None
    objection = f"the next boot starts kernel {facts.next_kernel}, whose module is for driver {installed.next_driver}"
    if facts.secure_boot:  # To write the pin would take that boot's GPU away.
        raise GpulabError(
            f"Under Secure Boot {objection}, but {reason}.", "Allow that driver, or remove that kernel with apt."
        )
    return f"{objection}, but {reason}"


def plan_driver(needs: Needs, wanted: bool) -> DriverPlan:
    host = needs.host
    if not (wanted and host.gpus):
        return DriverPlan()
    facts, loaded = host.facts, host.facts.smi.driver
    unmanaged = why_unmanaged(host)
    if not unmanaged and any(job.startswith("driver-") for job in facts.installer_jobs):
        return DriverPlan("install", "An installer that an earlier run started has not been heard from")
    installed = Installed(host)
    objection = needs.objection(loaded, pinned=not unmanaged) if loaded else None
    if not unmanaged and not facts.runfile_driver:
        objection = objection or installed.wrong_kind or installed.next_boot_fault
        objection = objection or _next_driver_objection(needs, installed)
    must_restart = not unmanaged and restart_asked(host)
    obstacle = reboot_obstacle(host)
    if loaded and not objection and not must_restart:
        if not unmanaged and installed.lacks_fabric_manager:
            summary = f"The NVSwitch needs the fabric manager of driver {loaded}"
            return DriverPlan("rebuild", summary, obstacle, may_reboot=not obstacle)
        return DriverPlan("hold" if not unmanaged and driver_setup.plan(host).changes else "keep", str(loaded))
    state = f"Driver {loaded} does not serve: {objection}" if loaded else f"No driver answers ({facts.smi.complaint})"
    if objection and not loaded:
        state += f": {objection}"
    if unmanaged:
        if not loaded and not host.settings.require_gpu:
            return DriverPlan()
        raise GpulabError(f"{state}.", unmanaged)

    plan = DriverPlan("install", state, obstacle, may_reboot=not obstacle)
    everything = dict.fromkeys((stack.spec.name for stack in needs.stacks), "reboot pending")
    restart = replace(
        plan,
        action="restart",
        summary="reboot pending",
        advice=f"Reboot, and run again. {obstacle}",
        blocked=everything,
    )
    if must_restart:
        return restart
    if facts.os == "linux":
        if facts.runfile_driver:
            raise GpulabError(
                f"{state}, and it came from NVIDIA's runfile, which Ubuntu's packages must not be mixed with.",
                "Remove it with 'sudo nvidia-uninstall' and run again, or mend it and set driver: unmanaged.",
            )
        if not loaded and not objection and installed.version and not needs.objection(installed.version):
            return _mend(host, installed.version, plan, restart)
        installed.require_no_holds(f"{state}. It has to be replaced")
    # A module that is loaded may be carrying jobs, even when nvidia-smi no longer answers.
    if (loaded or facts.module_loaded) and obstacle:
        blocked = needs.unserved(loaded) if loaded else everything
        return replace(
            plan, action="deferred", summary="change deferred", advice=f"{state}. {obstacle}", blocked=blocked
        )
    return plan


def _mend(host: Host, installed: Version, plan: DriverPlan, restart: DriverPlan) -> DriverPlan:
    """The right packages are installed, yet the driver does not answer."""
    facts = host.facts
    tried = _installed_in_this_boot(host)
    moved = facts.module_loaded not in ("", str(installed))
    if Installed(host).broken and not (facts.module_loaded and plan.advice):
        return replace(plan, action="rebuild", summary=f"The installation of driver {installed} stopped halfway")
    if moved and facts.next_module_built:  # An upgrade brought a kernel and a driver, and took the old module away.
        return restart
    if facts.smi_status is None and not tried:
        return replace(plan, action="rebuild", summary=f"Driver {installed} has no nvidia-smi")
    if not facts.module_built and not tried:
        return replace(plan, action="rebuild", summary=f"Driver {installed} has no module for kernel {facts.kernel}")
    if Installed(host).wants_signature:
        return replace(plan, action="rebuild", summary="Secure Boot refuses the module that DKMS has built")
    if facts.nouveau and not facts.nouveau_blocked:
        return replace(plan, action="rebuild", summary="nouveau or nova_core holds the GPU")
    if facts.module_built and (moved or tried) and not facts.module_refused:
        return restart
    fix = "Read 'sudo dmesg' and 'sudo dkms status' on the host."
    if warnings := health.rows(host):
        fix = " ".join(each["advice"] for each in warnings)
    elif facts.module_refused:
        fix = "Secure Boot refuses the module: at the console, enrol its key with mokutil, or turn it off."
    raise GpulabError(f"Driver {installed} is installed but does not work ({facts.smi.complaint}).", fix)

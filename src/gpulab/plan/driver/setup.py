"""What keeps a working Ubuntu driver working: apt's rules, the next kernel's module, and the driver's services.

A kernel must never arrive without its module. DKMS builds one for any kernel that has headers, so the driver may
stay while the kernel moves. A signed module is for one kernel and one driver: see updates.py.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gpulab.plan.driver import updates
from gpulab.plan.driver.installed import PIN, SIGNED_MODULES, Installed
from gpulab.plan.host import Host
from gpulab.resolve import drivers

UNATTENDED = "/etc/apt/apt.conf.d/51gpulab-nvidia"
PERSISTENCE = "/etc/systemd/system/nvidia-persistenced.service.d/gpulab.conf"
_RULES = (PIN, UNATTENDED, updates.HOOKS, PERSISTENCE)
_HEADER = "# Written by gpulab.\n"
_WITH_BRANCH = "/^((lib)?nvidia|xserver-xorg-video-nvidia)-([a-z0-9]+-)*{}(-.*)?$/:any"
_PERSISTENCE_ON = f"""{_HEADER}[Unit]
StopWhenUnneeded=false

[Service]
ExecStart=
ExecStart=/usr/bin/nvidia-persistenced --user nvidia-persistenced --persistence-mode --verbose
"""
# A driver that is upgraded under its loaded module fails every new job until the reboot.
# By the comment in each pattern, updates.py tells these from the administrator's own.
_BLACKLIST = _HEADER + "".join(
    f'Unattended-Upgrade::Package-Blacklist:: "{name}(?#gpulab)";\n'
    for name in ("(lib)?nvidia-(?!container|prime)", "xserver-xorg-video-nvidia", "libnvsdm", "cuda-drivers")
)
_UPDATES = {
    updates.PROGRAM: f"#!/usr/bin/python3 -I\n{_HEADER}{Path(updates.__file__).read_text()}",
    updates.UNIT: f"""{_HEADER}[Unit]
Description=Updates of NVIDIA's driver, while nothing can be using it
RequiresMountsFor={updates.FOLDER}
Before=systemd-user-sessions.service display-manager.service gpu-manager.service cron.service
Before=nvidia-persistenced.service nvidia-fabricmanager.service nvidia-cdi-refresh.service nvidia-dcgm.service
Before=containerd.service docker.service slurmd.service
Before=apt-daily.service apt-daily-upgrade.service unattended-upgrades.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={updates.PROGRAM} boot
ExecStop=-{updates.PROGRAM} shutdown
TimeoutSec=20min

[Install]
WantedBy=multi-user.target
""",
    updates.HOOKS: _HEADER
    + "".join(f'{event}::Post-Invoke:: "{updates.PROGRAM} prepare || true";\n' for event in ("APT::Update", "DPkg")),
}


@dataclass
class Setup:
    changes: list[str] = field(default_factory=list)  # In words.
    arguments: dict[str, Any] = field(default_factory=dict)  # For the apt_hold module, or with "leave" for apt_leave.


def _stays(installed: Installed) -> bool:
    """Whether the driver keeps its exact version. The fabric manager is published apart from its driver."""
    host = installed.host
    return (
        host.target.driver.kind == "exact"
        or not installed.from_ubuntu
        or (host.facts.nvswitch and not installed.signed)
    )


def _rule(packages: str, pin: str, priority: int) -> str:
    return f"\nPackage: {packages}\nPin: {pin}\nPin-Priority: {priority}\n"


def _own_build(installed: Installed) -> dict[str, str]:
    """Ubuntu signs modules for its newest driver alone. Without Secure Boot, DKMS gives a pinned one new kernels."""
    wanted = installed.signed and _stays(installed) and not installed.host.facts.secure_boot
    return {f"nvidia-dkms-{installed.signed_flavour}": installed.package_version} if wanted else {}


def _pin(installed: Installed) -> str:
    """For each version of a package, apt takes the first rule that fits."""
    host, facts = installed.host, installed.host.facts
    assert installed.version
    if _stays(installed):
        versions = _own_build(installed) | {name: each["version"] for name, each in facts.driver_packages.items()}
        names = sorted(name for name in versions if not name.startswith(SIGNED_MODULES))
        return _HEADER + "".join(_rule(name, f"version {versions[name]}", 1001) for name in names)
    any_branch, branch = _WITH_BRANCH.format("[0-9]{3}"), installed.version.major
    rules = [_rule(any_branch, f"release o={origin}", -1) for origin in ("NVIDIA", "LP-PPA-graphics-drivers")]
    # Ubuntu ends a branch by making it depend on the next, which may have dropped the card.
    limits = [drivers.last_branch_for(host.catalog, gpu.capability) for gpu in host.gpus if gpu.capability]
    if last := branch if host.target.driver.kind == "branch" else min(filter(None, limits), default=None):
        rules.append(_rule(_WITH_BRANCH.format(_numbers_above(max(last, branch))), "version *", -1))
    return _HEADER + "".join(rules)


def _numbers_above(number: int) -> str:
    """A regular expression for the greater numbers of three digits."""
    digits = [int(each) for each in str(number)]
    choices = (
        f"{str(number)[:place]}[{digit + 1}-9]{'[0-9]' * (2 - place)}"
        for place, digit in enumerate(digits)
        if digit < 9
    )
    return f"({'|'.join(choices)})"


def _persistence(host: Host) -> str:
    """With no display, the driver starts each card anew for each program. Ubuntu's daemon leaves that mode off."""
    services = host.facts.services
    wanted = services.get("persistence_off") and not (services["display_manager"] or services["persistence_overridden"])
    return _PERSISTENCE_ON if wanted else ""


def _headers(installed: Installed) -> list[str]:
    facts = installed.host.facts
    wanted = [name.replace("-image-", "-headers-") for name in facts.kernel_packages if "-image-" in name]
    coming = [f"linux-headers-{facts.next_kernel}"] * bool(facts.next_kernel and not facts.next_module_built)
    return [name for name in wanted if name not in facts.kernel_packages] + coming


def plan(host: Host, loaded: bool = True) -> Setup:
    """Until the installed driver is `loaded`, its services cannot start, and are only enabled for the next boot."""
    facts, installed = host.facts, Installed(host)
    if not installed.version:
        return removal(host)
    if installed.broken:
        return Setup()
    wanted = {PIN: _pin(installed), UNATTENDED: _BLACKLIST, **_UPDATES, PERSISTENCE: _persistence(host)}
    files = {path: text for path, text in wanted.items() if facts.driver_settings.get(path, "") != text}
    # Tried when the pin is written, since the archive soon drops the package.
    dkms = _own_build(installed) if PIN in files and not installed.dkms else {}
    packages = [*_headers(installed), *map("=".join, dkms.items())] if installed.dkms or dkms else []
    build_for = facts.next_kernel if (installed.dkms or dkms) and not facts.next_module_built else ""
    down = facts.services and (facts.services["fabric_disabled"] or (loaded and not facts.services["fabric_active"]))
    fabric = bool(facts.nvswitch and installed.fabric_manager == installed.version and down)
    # apt runs no hook when a hold is set or lifted.
    held_then = facts.driver_packages.keys() & facts.driver_updates.get("held", [])
    outdated = installed.needs_signed and ("held" not in facts.driver_updates or held_then != {*installed.held})
    rules = "keep it at this version" if _stays(installed) else "let updates move it only at a reboot"
    changes = {
        rules: files.keys() - {PERSISTENCE},
        "release the holds that gpulab set": installed.held_by_gpulab,
        "see which kernels can have its module": outdated and not files,
        f"install {', '.join(packages)}": packages,
        f"build its module for kernel {build_for}": build_for,
        f"turn persistence mode {'on' if wanted[PERSISTENCE] else 'off at the next boot'}": PERSISTENCE in files,
        f"{'start' if loaded else 'enable'} the fabric manager": fabric,
    }
    arguments = {
        "files": files,
        "release": installed.held_by_gpulab,
        "packages": packages,
        "build_for": build_for,
        "version": str(installed.version),
        "start": loaded,
        "persistence": bool(files.get(PERSISTENCE)),
        "fabric_manager": fabric,
        "look_again": installed.signed or bool(build_for),  # Only the host knows whether a kernel has to wait.
    }
    return Setup([words for words, needed in changes.items() if needed], arguments)


def removal(host: Host) -> Setup:
    """For a driver that is no longer gpulab's to manage."""
    facts = host.facts
    if not (host.settings.system and facts.driver_settings.keys() & _RULES):
        return Setup()
    changes = ["take away gpulab's rules for it"]
    if version := Installed(host).next_driver:
        changes.append(f"the next boot still installs driver {version}, for kernel {facts.next_kernel}")
    return Setup(changes, {"leave": {"files": list(_RULES), "release": Installed(host).held_by_gpulab}})


def held_kernel(host: Host) -> str:
    """Why a kernel update does not arrive, with the way out. Empty if none is kept from the host."""
    facts = host.facts
    if '"linux-' in facts.driver_settings.get(UNATTENDED, ""):
        return "The apt rules of an earlier gpulab stop unattended kernel updates. Run site.yml."
    waiting = facts.driver_updates.get("waiting", {})
    if not waiting:
        return ""
    kernel, reason = next(iter(waiting.items()))
    fix = "It comes by itself once that is over."
    if reason.endswith(" is held"):
        fix = "Release the driver's packages with 'apt-mark unhold'."
    elif reason == updates.NO_MODULE:
        fix = f"Pin a newer driver. 'sudo dkms autoinstall -k {kernel}' on the host shows the cause."
    elif "a pin " in reason and host.target.driver.kind in ("exact", "branch"):
        fix = f"Change the pin 'driver: {host.target.driver}'."
    elif "a pin " in reason:
        fix = "Read /etc/apt/preferences.d, and check that the newer driver supports the host's cards."
    return f"Kernel {kernel} is held back, because {reason.rstrip('.')}. {fix}"


def notice(host: Host) -> str:
    installed, facts = Installed(host), host.facts
    if installed.next_driver and installed.next_driver != installed.version:
        return f"The next boot starts kernel {facts.next_kernel}, and installs driver {installed.next_driver} for it."
    if update := facts.driver_updates.get("ready", {}).get("security"):
        if kernel := facts.driver_updates.get("unbuilt", {}).get(update["driver"]):
            return (
                f"A security update, driver {update['driver']}, did not build for kernel {kernel}, so the host kept "
                "its driver. Each shutdown tries again."
            )
        return f"The next shutdown or reboot installs a security update, driver {update['driver']}."
    if installed.needs_signed and _stays(installed):
        return (
            "Ubuntu signs modules for its newest driver alone, so the exact pin will hold kernels back. Pin a branch."
        )
    return ""

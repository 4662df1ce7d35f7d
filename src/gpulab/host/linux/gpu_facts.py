"""What a Linux host says about its GPUs and their driver. Nothing here puts load on a card."""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from gpulab.host.linux import apt, processes
from gpulab.host.linux.commands import SYSTEM_PATH, output_of
from gpulab.host.steps import Params

WSL_SMI = "/usr/lib/wsl/lib/nvidia-smi"
SMI_SECONDS = 45
FABRIC_MANAGER = "nvidia-fabricmanager.service"
NOUVEAU_MODULES = ("nouveau", "nova", "nova_core")  # The kernel's own drivers, which take a card from NVIDIA's.
BLACKLIST = Path("/etc/modprobe.d/gpulab-nouveau.conf")
_PCI = Path("/sys/bus/pci/devices")
_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
_PERSISTENCE = Path("/etc/systemd/system/nvidia-persistenced.service.d/gpulab.conf")
_APT_SETTINGS = ("/etc/apt/apt.conf.d/51gpulab-nvidia", "/etc/apt/apt.conf.d/52gpulab-driver-updates")
_SETTINGS = (apt.PIN, *_APT_SETTINGS, apt.UPDATES, apt.UPDATES_UNIT, str(_PERSISTENCE))
_CSV = "--format=csv,noheader"
_FIELDS = (
    "pci.device_id",
    "driver_version",
    "name",
    "memory.used",
    "memory.total",
    "compute_cap",
    "uuid",
    "pci.bus_id",
    "mig.mode.current",
    "clocks_throttle_reasons.hw_slowdown",
    "clocks_throttle_reasons.hw_thermal_slowdown",
    "clocks_throttle_reasons.sw_thermal_slowdown",
    "pcie.link.width.current",
    "pcie.link.width.max",
    "ecc.errors.uncorrected.volatile.total",
)


def _read(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


class _Smi:
    def __init__(self) -> None:
        search = f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}:{os.path.dirname(WSL_SMI)}".lstrip(":")
        self.path = shutil.which("nvidia-smi", path=search) or "nvidia-smi"
        self.hangs = False

    def ask(self, *arguments: str) -> tuple[int | None, str]:
        """Like output_of, but a process that is stuck in the driver cannot be killed, so it is not waited for."""
        if not self.hangs:
            with tempfile.TemporaryFile() as printed:
                try:
                    process = subprocess.Popen(
                        [self.path, *arguments], stdin=subprocess.DEVNULL, stdout=printed, stderr=printed
                    )
                    status = process.wait(SMI_SECONDS)
                    printed.seek(0)
                    return (status if status >= 0 else 128 - status), printed.read().decode(errors="replace")
                except OSError:
                    return None, ""
                except subprocess.TimeoutExpired:
                    process.kill()
                    self.hangs = True
        return -1, f"no answer in {SMI_SECONDS} seconds"


def _ask_driver(cards: int) -> Params:
    smi, fields = _Smi(), list(_FIELDS)
    while True:
        query = f"--query-gpu={','.join(fields)}"
        status, output = smi.ask(query, _CSV)
        unknown = re.search(r'Field "([^"]+)" is not a valid field', output)
        if not unknown or unknown[1] not in fields:
            break
        fields.remove(unknown[1])  # An older driver lacks it.
    if status and "device handle" in output:  # One lost card fails the query for all cards.
        answers = [smi.ask(query, _CSV, "-i", str(index)) for index in range(cards)]
        if rows := "".join(row for code, row in answers if code == 0):
            status, output = 0, rows
    has_ecc = status == 0 and re.search(r", [0-9]+$", output, re.MULTILINE)
    remaps = "--query-remapped-rows=gpu_bus_id,remapped_rows.failure,remapped_rows.pending"
    return {
        "smi_path": smi.path,
        "smi_status": status,
        "smi_output": output,
        "smi_fields": fields,
        "smi_remaps": smi.ask(remaps, _CSV)[1] if has_ecc else "",
        "smi_list": smi.ask("-L")[1] if ", Enabled," in output else "",
        "jobs": _jobs(smi) if status == 0 else processes.compute_jobs(),
    }


def _jobs(smi: _Smi) -> list[Params]:
    if not (holders := processes.compute_jobs()):
        return holders
    status, output = smi.ask("--query-compute-apps=pid,used_memory", f"{_CSV},nounits")
    rows = [(int(pid), int(mib or 0)) for pid, mib in re.findall(r"^(\d+), (\d*)", output, re.MULTILINE)]
    jobs = processes.compute_jobs({pid for pid, _ in rows}) if status == 0 else holders
    return [{**job, "mib": sum(mib for pid, mib in rows if pid == job["pid"]) or None} for job in jobs]


def _bus() -> list[dict[str, str]]:
    return [
        {
            "address": each.name,
            "id": _read(each / "device")[2:6],
            "class": _read(each / "class")[2:6],
            "driver": os.path.basename(os.readlink(each / "driver")) if (each / "driver").is_symlink() else "",
        }
        for each in sorted(_PCI.glob("*"))
        if _read(each / "vendor").strip() == "0x10de"
    ]


def _is_own_switch(device: dict[str, str]) -> bool:
    """The network chips of NVIDIA's old mainboards have the same class, and ids below 1000."""
    return device["class"] == "0680" and device["id"] >= "1000" and device["driver"] not in ("vfio-pci", "pci-stub")


def _xid_lines() -> list[str]:
    command = ("journalctl", "--dmesg", "--boot", "--quiet", "--no-pager", "--output=cat", "--grep=NVRM: Xid")
    return sorted(set(re.findall(r"NVRM: Xid \([\w:.]+\): \d+", output_of(*command, seconds=10)[1])))


def module_built(kernel: str) -> bool:
    return "/nvidia.ko" in _read(f"/lib/modules/{kernel}/modules.dep")


def _module_refused() -> bool:
    """The kernel checks the signature first, so it also tells while nouveau has the card."""
    refusals = "Key was rejected|Required key not available|Operation not permitted"
    return os.geteuid() == 0 and bool(re.search(refusals, output_of("modprobe", "nvidia")[1]))


def nouveau_loaded() -> bool:
    return any(os.path.exists(f"/sys/module/{name}") for name in NOUVEAU_MODULES)


def nouveau_blocked() -> bool:
    return all(f"blacklist {name}\n" in _read(BLACKLIST) for name in NOUVEAU_MODULES)


def _driver_updates() -> Params:
    try:
        return dict(json.loads(_read("/var/lib/gpulab-driver-updates/state.json")))
    except ValueError:
        return {}


def next_kernel() -> str:
    """The newest kernel of the running one's flavour, if it came after the boot. An older one was not chosen."""

    def order(kernel: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", kernel)]

    running, booted = platform.release(), re.search(r"^btime (\d+)", _read("/proc/stat"), re.MULTILINE)
    images = Path("/boot").glob(f"vmlinuz-*-{running.split('-', 2)[-1]}")
    since = int(booted[1]) if booted else 0
    newest = max([running, *(each.name[8:] for each in images if each.lstat().st_ctime > since)], key=order)
    return "" if newest == running else newest


def _kernel_packages() -> dict[str, str]:
    found = apt.installed("linux-image-[a-z]*", "linux-headers-[a-z]*")
    return {name: each["version"] for name, each in found.items() if not re.search(r"\d\.\d+\.\d|-extra-", name)}


def _services(nvswitch: bool) -> Params:
    if not os.path.isdir("/run/systemd/system"):
        return {}
    shown = output_of("systemctl", "show", "-p", "ActiveState,UnitFileState", FABRIC_MANAGER)[1] if nvswitch else ""
    overrides = [*_PERSISTENCE.parent.glob("*.conf"), *_PERSISTENCE.parents[1].glob("nvidia-persistenced.service")]
    return {
        "display_manager": os.path.exists("/etc/systemd/system/display-manager.service"),
        "persistence_off": "--no-persistence-mode" in _read("/lib/systemd/system/nvidia-persistenced.service"),
        "persistence_overridden": any(each != _PERSISTENCE for each in overrides),
        "fabric_active": "ActiveState=active" in shown,
        "fabric_disabled": "UnitFileState=disabled" in shown,
    }


def look() -> Params:
    devices = _bus()
    cards = [each for each in devices if each["class"].startswith("03")]
    nvswitch, coming = any(map(_is_own_switch, devices)), next_kernel()
    answers = _ask_driver(len(cards))  # First, since nvidia-smi loads the module.
    loaded = _read("/sys/module/nvidia/version").strip()
    secure_boot = _read(_SECURE_BOOT).endswith("\1")
    return {
        **answers,
        "pci_gpus": [each["id"] for each in cards],
        "pci_slots": [{"address": each["address"], "driver": each["driver"]} for each in cards],
        "nvswitch": nvswitch,
        "xid_lines": _xid_lines() if loaded else [],
        "users": processes.logged_in_users(),
        "inhibitors": processes.inhibitors() if cards else [],
        "secure_boot": secure_boot,
        "module_refused": bool(cards) and secure_boot and not loaded and _module_refused(),
        "nouveau": nouveau_loaded(),
        "nouveau_blocked": nouveau_blocked(),
        "module_loaded": loaded,
        "module_built": module_built(platform.release()),
        "next_kernel": coming,
        "next_module_built": bool(coming) and module_built(coming),
        "runfile_driver": os.path.exists("/usr/bin/nvidia-uninstall"),
        "driver_packages": apt.driver_packages(),
        "kernel_packages": _kernel_packages() if cards else {},
        "driver_settings": {path: text for path in _SETTINGS if (text := _read(path))},
        "driver_updates": _driver_updates(),
        "services": _services(nvswitch),
    }

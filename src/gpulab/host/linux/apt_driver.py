"""Installing Ubuntu's driver packages."""

from __future__ import annotations

import os
import platform
from pathlib import Path

from gpulab.host.errors import StepError, tail
from gpulab.host.files import remove, write_file
from gpulab.host.linux import apt, dkms, gpu_facts
from gpulab.host.root import Root
from gpulab.host.steps import Params

_OPTIONS = ("--yes", "--no-install-recommends", "--allow-downgrades", "-o", "Dpkg::Options::=--force-confold")


def _install(packages: list[str], connection: list[str]) -> list[str]:
    """Returns warnings. The exit status does not decide, since another package's failure also sets it."""
    wanted = {name: version for name, _, version in (each.partition("=") for each in packages) if name[-1] != "-"}
    # A package that failed in an earlier run may be configured before its repair is unpacked, so there are two tries.
    for _ in range(2):
        status, output = apt.attempt("apt-get", "install", *_OPTIONS, *connection, *packages)
        if status == 0:
            return []
        if "dpkg returned an error" not in output:
            break
    found = apt.installed("*nvidia*", *wanted)
    missing = any(name not in found or version not in ("", found[name]["version"]) for name, version in wanted.items())
    if any(each["broken"] for name, each in found.items() if name.startswith("nvidia-dkms")):
        raise StepError(f"The driver's module does not build:\n{tail(output)}\n{dkms.ADVICE}")
    if missing or any(each["broken"] for name, each in found.items() if "nvidia" in name):
        raise StepError(f"'apt-get install' failed:\n{tail(output)}")
    return [f"The driver is installed, but apt could not set up another package: {tail(output, 4)}"]


def _install_pinned(packages: list[str], connection: list[str], held: list[str]) -> list[str]:
    """The pin brings the dependencies in the same version. apt_hold replaces it with the lasting one."""
    pin, versions = Path(apt.PIN), [each.partition("=")[2] for each in packages if "=" in each]
    before = pin.read_text() if pin.exists() else ""
    rules = (f"\nPackage: /nvidia/:any\nPin: version {each}\nPin-Priority: 1001\n" for each in dict.fromkeys(versions))
    try:
        if held:
            apt.run("apt-mark", "unhold", *held)
        if versions:
            write_file(pin, "# Written by gpulab.\n" + "".join(rules))
        return _install(packages, connection)
    except StepError:
        remove(pin)
        if before:
            write_file(pin, before)
        if held:
            apt.attempt("apt-mark", "hold", *held)
        raise


def _block_nouveau() -> None:
    if not gpu_facts.nouveau_blocked():
        lines = "".join(f"blacklist {name}\n" for name in gpu_facts.NOUVEAU_MODULES)
        write_file(gpu_facts.BLACKLIST, f"# Written by gpulab.\n{lines}options nouveau modeset=0\n")
        try:
            if os.path.exists("/usr/sbin/update-initramfs"):
                apt.run("update-initramfs", "-u")
        except BaseException:
            gpu_facts.BLACKLIST.unlink()  # So that the next run tries again.
            raise


def act(root: Root, params: Params) -> Params:
    with root.step(), apt.connection(params["network"]) as connection:
        # This finishes what an interrupted run began. It fails again on a module that does not build.
        apt.attempt("dpkg", "--configure", "--pending")
        if params["try_out"]:
            dkms.try_out(root, params["try_out"], params["version"], params["kernels"], connection)
        warnings = _install_pinned(params["packages"], connection, params["release"])
        for kernel in (params["kernels"] or [platform.release()]) if params["dkms"] else []:
            dkms.build(params["version"], kernel)
        _block_nouveau()
        loaded = Path("/sys/module/nvidia/version")
        in_the_way = loaded.read_text().strip() != params["version"] if loaded.exists() else gpu_facts.nouveau_loaded()
        restart = bool(params["restart"]) or in_the_way
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        root.write("driver", {"version": params["version"], "boot_id": boot_id, "restart": restart})
    return {"changed": True, "trouble": warnings}

"""Choosing Ubuntu's signed modules, from the output of apt and dpkg to the packages to install."""

import pytest

from gpulab.base.errors import GpulabError
from gpulab.host.linux import apt_offers
from gpulab.plan.choose import choose
from gpulab.plan.driver.ubuntu import choose_packages
from gpulab.plan.site import driver_needs
from helpers import host, linux_root

MODULES = "linux-modules-nvidia-580-open"
GA, OLD_GA, HWE, OEM = "6.8.0-50-generic", "6.8.0-45-generic", "6.14.0-9-generic", "6.14.0-1005-oem"
LINES = {"generic": GA, "generic-hwe-24.04": HWE, "oem-24.04": OEM}


def needs(driver):
    return f"nvidia-kernel-common-580 (<= {driver}-1), nvidia-kernel-common-580 (>= {driver})"


ARCHIVE = {
    "nvidia-driver-580-open": needs("580.142"),
    f"{MODULES}-{OLD_GA}": needs("580.95.05"),
    **{f"{MODULES}-{kernel}": needs("580.142") for kernel in LINES.values()},
    **{f"{MODULES}-{line}": f"{MODULES}-{kernel}, {needs('580.142')}" for line, kernel in LINES.items()},
}


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    def chosen(kernel, installed, archive=ARCHIVE):
        def apt(*command):
            stanzas = (
                f"Package: {name}\nVersion: 580.142-0ubuntu1\nOrigin: Ubuntu\nDepends: {archive[name]}\n\n"
                for name in command[2:]
                if name in archive
            )
            return 0, "\n".join(archive) if "pkgnames" in command else "".join(stanzas)

        rows = [f"ii \tlinux-image-{line}\t1\tlinux-image-{image}, linux-firmware" for line, image in installed.items()]
        rows.append(f"rc \tlinux-image-generic-hwe-99.04\t1\tlinux-image-{kernel}")
        monkeypatch.setattr(apt_offers.apt, "attempt", apt)
        monkeypatch.setattr(apt_offers, "output_of", lambda *command: (0, "\n".join(rows)))
        monkeypatch.setattr(apt_offers.platform, "release", lambda: kernel)
        root = linux_root(tmp_path)
        root.write("claim", {"run": "run"})
        machine = host(settings={"stacks": ()}, kernel=kernel, secure_boot=True)
        offers = apt_offers.act(root, {"network": {"proxy": "", "no_proxy": [], "ca": ""}})["packages"]
        return choose_packages(driver_needs(machine, choose(machine)), offers, rebuild=False)["packages"]

    return chosen


@pytest.mark.parametrize(
    ("kernel", "installed", "line"),
    [
        (GA, {}, "generic"),
        (GA, {"virtual": GA}, "generic"),
        (GA, LINES, "generic"),
        (HWE, LINES, "generic-hwe-24.04"),
        (HWE, {"virtual-hwe-24.04": HWE}, "generic-hwe-24.04"),
        (OEM, LINES, "oem-24.04"),
    ],
)
def test_the_modules_follow_the_kernel_that_the_host_follows(chosen, kernel, installed, line):
    assert chosen(kernel, installed)[:-1] == [f"{MODULES}-{kernel}", f"{MODULES}-{line}"]


def test_a_past_kernels_module_is_for_a_past_driver(chosen):
    with pytest.raises(GpulabError, match=r"45-generic is for driver 580\.95\.05, not 580\.142\. Update the kernel"):
        chosen(OLD_GA, LINES)


def test_the_modules_may_be_ahead_of_the_driver(chosen):
    with pytest.raises(GpulabError, match=r"open-generic is for driver 580\.178\.04"):
        chosen(GA, LINES, ARCHIVE | {f"{MODULES}-generic": needs("580.178.04")})


def test_a_kernel_without_signed_modules(chosen):
    with pytest.raises(GpulabError, match=rf"Ubuntu offers no {MODULES}-6\.9\.0-1-custom"):
        chosen("6.9.0-1-custom", LINES)

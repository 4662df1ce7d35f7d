"""The driver's most common cases, on one host. The tests run in order. The scenarios driver and vm have the others."""

import pytest

from testlab.driver_checks import ALWAYS, WHEN_IDLE, Checks, apt_install, full_upgrade
from testlab.linux import SECURE_BOOT, Ubuntu
from testlab.scenario import Scenario
from testlab.ubuntu_archive import LINE, NEXT_KERNEL

FILES = {"var/lib/standin/has-nouveau": "", "var/lib/standin/no-build": "570.195.03"}
HOST = Ubuntu("driver-change", 133, files=FILES, gpulab_stacks=[])
LAB = Scenario("driver_change", [HOST], "accept_licenses: [nvidia]\nstacks: {}\n")
CHECKS = Checks(LAB)
pytestmark = pytest.mark.usefixtures("lab_is_up")


def site(driver, *options):
    return LAB.site("-e", f"gpulab_driver={driver}", *options)


def state():
    return CHECKS.loaded(HOST.name), HOST.boots()


def test_nouveau_needs_a_reboot_which_is_reported_until_it_is_done():
    site(535).failed("reboot pending", "Set gpulab_reboot")
    assert (site(535).failed("reboot pending").changed, HOST.boots()) == (0, 1)
    site(535, *ALWAYS).succeeded("(driver) 535.288.01")
    assert (*state(), HOST.output("cat /var/lib/standin/initramfs")) == ("535.288.01", 2, "rebuilt")


def test_a_module_that_does_not_build_leaves_the_host_its_driver():
    site("570.195.03", *ALWAYS).failed("so the host keeps its driver")
    assert (*state(), HOST.sudo("dpkg --audit")) == ("535.288.01", 2, "")


def test_a_change_waits_for_a_job_and_then_reboots_once():
    HOST.sudo("sed -i s/ubuntu/earlier/ /etc/apt/sources.list")
    apt_install(HOST, f"linux-image-{LINE}")
    with CHECKS.running(HOST.name, "3</dev/nvidia-uvm"):
        site(580, *WHEN_IDLE).succeeded("change deferred", ", student)", "student (logged in)")
    assert state() == ("535.288.01", 2)
    site(580, *WHEN_IDLE).succeeded("535.288.01 -> 580")
    assert (*state(), site(580, *WHEN_IDLE).succeeded().changed) == ("580.126.09", 3, 0)


def test_once_secure_boot_is_turned_on_the_signed_module_takes_the_place_of_dkmss():
    HOST.sudo(f"install -D <(printf '\\6\\0\\0\\0\\1') /{SECURE_BOOT}")
    HOST.reboot()
    site(580).succeeded("Secure Boot refuses", "(driver) 580.126.09")
    assert "nvidia-dkms-580-open" not in CHECKS.installed(HOST.name)


def test_after_a_full_upgrade_the_next_boot_has_a_gpu():
    full_upgrade(HOST)
    HOST.reboot()
    assert (HOST.output("uname -r"), CHECKS.loaded(HOST.name)) == (NEXT_KERNEL, "580.142")

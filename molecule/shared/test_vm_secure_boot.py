"""Secure Boot, enforced by the firmware, shim, GRUB and the kernel. The tests run in order."""

import pytest

from testlab.driver_checks import WHEN_IDLE, apt_install
from testlab.vm import system
from testlab.vm.archive import NEW, OLD
from testlab.vm.lab import DriverLab
from testlab.vm.machine import Machine

HOST = Machine("vm-secure", 131, secure_boot=True, gpulab_stacks=[])
LAB = DriverLab(HOST)
pytestmark = pytest.mark.usefixtures("lab_is_up")


def test_the_kernel_refuses_a_module_that_was_built_on_the_host():
    apt_install(HOST, f"linux-headers-{system.LINE}", "nvidia-driver-580-open")
    assert "Key was rejected" in HOST.login("sudo rmmod nouveau; sudo modprobe nvidia", "deploy").stderr


def test_the_signed_module_takes_its_place_and_loads():
    LAB.site(*WHEN_IDLE).succeeded(f"(driver) {OLD}")
    assert (LAB.holder(), HOST.sudo("modinfo --field signer nvidia")) == ("nvidia", "gpulab tests")


def test_a_kernel_comes_at_night_and_its_first_boot_installs_its_driver_before_anyone_logs_in():
    first, second = system.kernels()
    with LAB.job() as job_runs:
        LAB.a_night_with("later")
        assert (job_runs(), LAB.running()) == (True, (first, OLD))
    HOST.sudo("mv /srv/later /srv/away")
    HOST.reboot()
    assert (LAB.running(), LAB.trouble()) == ((second, NEW), "")
    assert LAB.site().succeeded(f"(driver) {NEW}").changed == 0

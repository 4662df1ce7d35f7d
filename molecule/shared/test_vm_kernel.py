"""A new kernel for which the host's driver does not compile. The tests run in order."""

import pytest

from testlab.linux import source
from testlab.vm import system
from testlab.vm.archive import OTHER
from testlab.vm.lab import DriverLab
from testlab.vm.machine import Machine

HOST = Machine("vm-kernel", 135, gpulab_stacks=[], gpulab_driver="535")
LAB = DriverLab(HOST)
HEADER = f"/usr/src/nvidia-{OTHER}/version.h"
pytestmark = pytest.mark.usefixtures("lab_is_up")


def test_the_host_goes_on_starting_the_kernel_that_has_a_module():
    first, second = system.kernels()
    HOST.sudo("rmmod nouveau")
    LAB.site().succeeded(f"(driver) {OTHER}")
    HOST.write("/etc/apt/sources.list", source("later")["etc/apt/sources.list"])
    # Unattended upgrades take the two in either order. This one leaves the kernel first in GRUB's menu.
    install = "DEBIAN_FRONTEND=noninteractive apt-get install --yes"
    HOST.sudo(f"echo '#error an old interface' >>{HEADER}; apt-get update; {install} linux-image-{system.LINE}")
    HOST.sudo(f"! {install} linux-headers-{system.LINE}")
    assert second in HOST.sudo("grep -m 1 vmlinuz /boot/grub/grub.cfg")
    HOST.reboot()
    assert (LAB.running(), first in HOST.sudo("grub-editenv - list")) == ((first, OTHER), True)
    LAB.site().succeeded(f"Kernel {second} is held back, because DKMS has built no module for it")


def test_the_new_kernel_is_free_once_it_has_a_module():
    HOST.sudo(f"sed -i /error/d {HEADER}; apt-get install --yes --fix-broken")
    assert HOST.sudo("grub-editenv - list") == "next_entry="
    assert "held back" not in LAB.site().succeeded(f"(driver) {OTHER}").text

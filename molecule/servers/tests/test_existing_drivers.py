"""Drivers that someone else, or the first release, installed. The tests run in order."""

import json

from testlab.driver_checks import ALWAYS, Checks, apt_install, as_the_first_release_left_it, full_upgrade
from testlab.linux import T4
from testlab.scenarios.servers import HOSTS
from testlab.scenarios.servers import SCENARIO as LAB
from testlab.ubuntu_archive import KERNEL, LINE, NEXT_KERNEL

site, loaded, installed, running = Checks(LAB).functions
GTX_1070 = "1b81"


def pin(text):
    return "-e", json.dumps({"gpulab_driver": text})


def test_a_kernel_that_came_past_the_holds_gets_its_module():
    host = HOSTS["stranded"]
    as_the_first_release_left_it(host, signed=True)
    full_upgrade(host)
    assert f"linux-image-{NEXT_KERNEL}" in installed("stranded")
    assert not host.path(f"/lib/modules/{NEXT_KERNEL}/modules.dep").exists()
    site("stranded").succeeded(f"The next boot starts kernel {NEXT_KERNEL}, and installs driver 580.142")
    assert loaded("stranded") == "580.126.09"
    host.reboot()
    assert (host.output("uname -r"), loaded("stranded")) == (NEXT_KERNEL, "580.142")


def test_an_exact_pin_keeps_the_kernel_with_its_signed_module_until_it_is_lifted():
    host = HOSTS["pinned"]
    host.plug([T4])
    apt_install(host, f"linux-image-{LINE}")
    site("pinned", *pin("580.126.09")).succeeded("the exact pin will hold kernels back")
    full_upgrade(host)
    assert f"linux-image-{NEXT_KERNEL}" not in installed("pinned")
    site("pinned", *pin("580")).succeeded()
    full_upgrade(host)
    site("pinned", *pin("580"), *ALWAYS).succeeded("(driver) 580.142")
    assert host.output("uname -r") == NEXT_KERNEL


def test_the_gpgpu_driver_gets_nvidia_smi_and_keeps_its_flavour():
    host = HOSTS["gpgpu"]
    host.plug([T4])
    apt_install(host, "nvidia-headless-no-dkms-580-server", f"linux-modules-nvidia-580-server-{LINE}")
    host.sudo("/usr/lib/standin/load-nvidia")
    before = installed("gpgpu")
    site("gpgpu").succeeded("(driver) 580.126.20")
    assert installed("gpgpu") ^ before == {"nvidia-utils-580-server"}


def test_the_wrong_kind_is_replaced_past_an_unrelated_module_that_fails():
    host = HOSTS["desktop"]
    host.plug([GTX_1070])
    host.sudo("dpkg --add-architecture i386")
    version = "580.142-0ubuntu0.24.04.1"
    apt_install(host, f"linux-headers-{KERNEL}", f"nvidia-driver-580-open={version}", "libnvidia-gl-580:i386")
    host.sudo(f"touch /var/lib/standin/other-module; ! apt-get install --yes --reinstall linux-headers-{KERNEL}")
    site("desktop", *ALWAYS).succeeded("could not set up another package", "(driver) 580.142")
    assert "nvidia-dkms-580" in installed("desktop")
    host.sudo("rm /var/lib/standin/other-module; dpkg --configure --pending")


def test_only_a_pin_downgrades_and_the_32_bit_libraries_come_along():
    site("desktop", *pin("535"), *ALWAYS).succeeded("580.142 -> 535")
    assert loaded("desktop") == "535.288.01"
    assert "libnvidia-gl-535:i386" in installed("desktop")


def test_a_pinned_branch_stays_when_ubuntu_makes_it_transitional():
    site("desktop", *pin("570.195.03"), *ALWAYS).succeeded("(driver) 570.195.03")
    site("desktop", *pin("570")).succeeded()
    HOSTS["desktop"].sudo("apt-get full-upgrade --yes")
    assert loaded("desktop") == "570.195.03"

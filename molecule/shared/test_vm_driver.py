"""A DKMS driver's life on a real kernel, with real reboots. The tests run in order."""

import subprocess

import pytest

from testlab.driver_checks import ALWAYS, WHEN_IDLE
from testlab.vm import system
from testlab.vm.archive import BROKEN, NEW, OLD, OTHER
from testlab.vm.lab import DriverLab
from testlab.vm.machine import Machine

HOST = Machine("vm-driver", 130, gpulab_stacks=[])
LAB = DriverLab(HOST)
pytestmark = pytest.mark.usefixtures("lab_is_up")


def site(driver, *options):
    return LAB.site("-e", f"gpulab_driver={driver}", *options)


def test_nouveau_keeps_the_card_until_the_reboot_that_is_reported():
    site(535).failed("reboot pending", "Set gpulab_reboot")
    assert "No such device" in HOST.login("sudo modprobe nvidia", "deploy").stderr
    assert (LAB.holder(), HOST.boots(), LAB.reloads()) == ("nouveau", 1, [])


def test_an_idle_host_is_rebooted_and_a_second_run_changes_nothing():
    site(535, *WHEN_IDLE).succeeded(f"(driver) {OTHER}")
    assert (LAB.holder(), LAB.running()[1], HOST.boots()) == ("nvidia", OTHER, 2)
    assert site(535, *WHEN_IDLE).succeeded().changed == 0


def test_systemd_runs_gpulabs_units():
    assert HOST.output("systemctl is-active gpulab-driver-updates nvidia-persistenced").split() == ["active"] * 2
    assert " --persistence-mode" in HOST.output("systemctl show --property ExecStart nvidia-persistenced")
    assert LAB.trouble() == ""


def test_a_change_waits_for_a_job_a_login_and_a_desktop_and_an_xid_is_told():
    HOST.sudo("for xid in 31 79; do echo $xid >/sys/module/nvidia/parameters/xid; done")
    login = HOST.ssh_command("echo ready; exec cat", "student")
    with (
        LAB.job() as job_runs,
        LAB.desktop(),
        subprocess.Popen([login[0], "-tt", *login[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as terminal,
    ):
        try:
            assert terminal.stdout.readline().strip() == b"ready"
            assert "is in use" in HOST.login("sudo rmmod nvidia", "deploy").stderr
            outcome = site(580, *WHEN_IDLE)
        finally:
            terminal.terminate()
        outcome.succeeded("change deferred", "It waits for sleep (pid", "guest (logged in)", "student (logged in)")
        outcome.succeeded("(gpu 0000:01:00.0) Xid 79 ")
        assert (job_runs(), LAB.running()[1]) == (True, OTHER)


def test_a_change_waits_for_an_inhibitor():
    with LAB.inhibitor() as backup_runs:
        site(580, *WHEN_IDLE).succeeded("change deferred", "It waits for backup (Copying the theses).")
        assert backup_runs()


def test_a_module_that_does_not_build_leaves_the_host_its_driver():
    with LAB.job() as job_runs:
        site(BROKEN, *ALWAYS).failed("so the host keeps its driver", "an old interface")
        assert (job_runs(), LAB.running()[1]) == (True, OTHER)
    assert (HOST.sudo("modinfo --field version nvidia"), LAB.trouble()) == (OTHER, "")


def test_always_changes_the_driver_under_a_job_and_past_an_inhibitor():
    before = HOST.boots()
    with LAB.job(), LAB.inhibitor():
        outcome = site(580, *ALWAYS).succeeded(f"(driver) {OLD}")
    assert (LAB.running()[1], HOST.boots(), "Xid" in outcome.text.partition("RESULT")[2]) == (OLD, before + 1, False)


def test_a_kernel_comes_at_night_and_the_drivers_update_at_the_shutdown():
    first, second = system.kernels()
    with LAB.job() as job_runs:
        LAB.a_night_with("later")
        assert (job_runs(), LAB.running(), LAB.reloads()) == (True, (first, OLD), [])
        assert HOST.sudo(f"modinfo -k {second} --field version nvidia") == OLD
        HOST.reboot()
    assert (LAB.running(), LAB.trouble()) == ((second, NEW), "")
    assert site(580).succeeded(f"(driver) {NEW}").changed == 0


def test_a_driver_that_apt_moves_under_the_module_is_a_pending_reboot():
    packages = "{nvidia-{kernel-source,dkms,driver}-580-open,{lib,}nvidia-{compute*,gl,utils,kernel-common}-580}"
    HOST.sudo(f"cd /srv/earlier; shopt -s nullglob; dpkg --install {packages}_*_amd64.deb")
    assert "Driver/library version mismatch" in HOST.login("nvidia-smi").stdout
    site(580).failed("reboot pending")


def test_removal_leaves_the_driver_and_nothing_else():
    LAB.play("remove").succeeded()
    assert LAB.leftovers() == []
    HOST.reboot()
    assert (LAB.running()[1], LAB.trouble()) == (OLD, "")

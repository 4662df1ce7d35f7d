"""Updates through the real unattended-upgrade, with nobody at the machine. Each test has a new host."""

import json

import pytest

from testlab import debs
from testlab.base import write
from testlab.driver_checks import ALWAYS, Checks, apt_install
from testlab.linux import H100, NVSWITCH, SECURE_BOOT, T4, Ubuntu, source, systemd
from testlab.released import FIRST, LAST, release, under_test
from testlab.scenario import Scenario
from testlab.ubuntu_archive import KERNEL, LINE, NEXT_KERNEL, PATCHED_KERNEL, UNATTENDED

HOST = Ubuntu("updates", 78, gpulab_stacks=[])
LAB = under_test(Scenario("updates", [HOST], "accept_licenses: [nvidia]\nstacks: {}\n"))
CHECKS = Checks(LAB)
OLD, NEW, GTX_1070 = "580.126.09", "580.142", "1b81"
FOLLOWER = f"linux-modules-nvidia-580-open-{LINE}"
RULES = "/etc/apt/apt.conf.d/51gpulab-nvidia"
CUDA = "python3 -c \"import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))\""


@pytest.fixture(autouse=True)
def _take_down():
    yield
    LAB.down()


def start(secure_boot=True, gpus=(T4,), ubuntu="24.04"):
    HOST.gpus, HOST.release = gpus, ubuntu
    HOST.files = source("earlier") | systemd() | ({SECURE_BOOT: b"\6\0\0\0\1"} if secure_boot else {})
    LAB.up()
    if ubuntu != "20.04":  # That host's Python is not the one that Debian's python3-apt is built for.
        debs.install(HOST, ["unattended-upgrades"])
        write(HOST.path("/etc/apt/apt.conf.d/60ubuntu"), UNATTENDED)
    apt_install(HOST, f"linux-image-{LINE}")
    HOST.sudo("rm -f /run/standin/reloads")


def site(*options, driver="auto"):
    return LAB.site("-e", json.dumps({"gpulab_driver": driver}), *options)


def publish(*archives):
    write(HOST.path("/etc/apt/sources.list"), source(*archives)["etc/apt/sources.list"])
    HOST.sudo("apt-get update")


def a_night_with(*archives):
    publish(*archives)
    HOST.sudo("unattended-upgrade")


def running():
    """The kernel and the driver, on which a new job has to start."""
    assert HOST.output(CUDA) == "0"
    return HOST.output("uname -r"), CHECKS.loaded("updates")


def after_a_reboot():
    """With no archive in reach."""
    HOST.sudo("mv /srv /srv.away")
    HOST.reboot()
    HOST.sudo("mv /srv.away /srv")
    assert HOST.sudo("dpkg --audit; apt-get check -qq") == ""
    return running()


def reloads():
    return HOST.login("cat /run/standin/reloads").stdout


def status():
    return json.loads(LAB.gpulab("report", LAB.versions_file, "--json").output)["hosts"]["updates"]["status"]


def leftovers():
    return HOST.sudo("find /etc /usr/local /var/lib -name '*gpulab*' ! -name gpulab-nouveau.conf").split()


@pytest.mark.parametrize(("archive", "result"), [("patched", (PATCHED_KERNEL, OLD)), ("later", (NEXT_KERNEL, NEW))])
def test_a_kernel_arrives_under_a_job_and_the_next_boot_has_a_gpu(archive, result):
    start()
    site().succeeded(f"(driver) {OLD}")
    by_hand = set(HOST.output("apt-mark showmanual").split())
    with CHECKS.running("updates", "3</dev/nvidia-uvm") as job:
        a_night_with(archive)
        assert f"linux-image-{result[0]}" in CHECKS.installed("updates")
        assert (job.poll(), running(), reloads()) == (None, (KERNEL, OLD), "")
    assert site().succeeded().changed == 0
    assert after_a_reboot() == result
    assert {FOLLOWER, "nvidia-driver-580-open"} <= CHECKS.installed("updates")
    # Otherwise old kernels would never be removed, or the driver would.
    gone = {f"linux-modules-nvidia-580-open-{KERNEL}"} - CHECKS.installed("updates")
    assert set(HOST.output("apt-mark showmanual").split()) == by_hand - gone
    assert (site().succeeded().changed, status(), HOST.sudo("find /var/lib/gpulab* -name '*.deb'")) == (0, "ok", "")


def test_the_driver_is_that_of_the_security_kernel_while_a_newer_pair_is_in_updates():
    start()
    site().succeeded()
    HOST.sudo("sed -i s/-security/-updates/ /srv/later/Release")
    a_night_with("patched", "later")
    assert after_a_reboot() == (PATCHED_KERNEL, OLD)
    HOST.sudo("sed -i s/-updates/-security/ /srv/later/Release; rm /var/lib/apt/lists/*later*")
    a_night_with("later")
    publish("earlier")  # The archive drops a driver when it gets the next.
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_a_plain_apt_upgrade_on_the_oldest_python():
    start(ubuntu="20.04")
    site().succeeded()
    publish("later")
    HOST.sudo("apt upgrade --yes")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_the_fabric_manager_comes_along_and_systemd_is_never_reloaded():
    start(gpus=(H100, NVSWITCH))
    site().succeeded()
    HOST.sudo("dpkg --remove nvidia-fabricmanager-580; rm /run/standin/fabric /etc/systemd/system/*/nvidia-fabric*")
    with CHECKS.running("updates", "3</dev/nvidia-uvm"):
        site().succeeded("needs the fabric manager")
    assert (reloads(), running()) == ("", (KERNEL, "580.105.08"))
    HOST.sudo("cp -a /srv/later /srv/lagging; sed -i 's/^Package: nvidia-fabric/Package: x/' /srv/lagging/Packages")
    write(HOST.path("/srv/lagging/Release"), "Origin: Ubuntu\nSuite: noble-security\n")
    a_night_with("lagging")
    assert f"linux-image-{NEXT_KERNEL}" not in CHECKS.installed("updates")
    a_night_with("later")
    assert after_a_reboot() == (NEXT_KERNEL, "580.126.20")


@pytest.mark.parametrize(("gpu", "result"), [(T4, (NEXT_KERNEL, "595.58.03")), (GTX_1070, (KERNEL, OLD))])
def test_an_ended_branch_gives_way_unless_the_next_has_dropped_the_card(gpu, result):
    start(gpus=(gpu,))
    site().succeeded()
    a_night_with("ended")
    assert running() == (KERNEL, OLD)
    assert after_a_reboot() == result
    assert ("kernel held back" in site().succeeded().text) == (gpu == GTX_1070)


def test_a_kernel_waits_until_its_driver_can_be_downloaded():
    start()
    site().succeeded()
    HOST.sudo("mv /srv/later/libnvidia-compute-580_*.deb /srv")
    a_night_with("later")
    assert f"linux-image-{NEXT_KERNEL}" not in CHECKS.installed("updates")
    site().succeeded("kernel held back", "a download failed")
    HOST.sudo("mv /srv/libnvidia-compute-580_*.deb /srv/later")
    a_night_with("later")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_a_power_cut_during_the_installation_is_mended_at_the_next_boot():
    start()
    site().succeeded()
    a_night_with("later")
    HOST.sudo("dpkg --unpack /srv/later/{nvidia-kernel-common-580,libnvidia-compute-580}_*.deb")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_an_exact_pin_under_secure_boot_takes_the_kernels_that_it_can_and_the_report_tells_of_the_others():
    start()
    site(driver=OLD).succeeded()
    a_night_with("patched")
    assert after_a_reboot() == (PATCHED_KERNEL, OLD)
    a_night_with("later")
    assert after_a_reboot() == (PATCHED_KERNEL, OLD)
    site(driver=OLD).succeeded(f"Kernel {NEXT_KERNEL} is held back", f"Change the pin 'driver: {OLD}'")
    assert status() == "behind"
    LAB.play("verify").succeeded("kernel held back")
    assert status() == "behind"
    assert "held back" not in site(driver="580").succeeded().text
    HOST.sudo("unattended-upgrade")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_an_exact_pin_without_secure_boot_takes_every_kernel():
    start(secure_boot=False)
    apt_install(HOST, FOLLOWER, "nvidia-driver-580-open")
    site(driver=OLD).succeeded()
    assert site(driver=OLD).succeeded().changed == 0
    a_night_with("later")
    assert after_a_reboot() == (NEXT_KERNEL, OLD)


def test_an_administrators_hold_is_kept_and_stops_a_change_of_driver():
    start()
    apt_install(HOST, FOLLOWER, "nvidia-driver-580-open")
    HOST.sudo("apt-mark hold nvidia-driver-580-open")
    site().succeeded()
    assert HOST.output("apt-mark showhold") == "nvidia-driver-580-open"
    a_night_with("later")
    site().succeeded("kernel held back", "nvidia-driver-580-open is held")
    site(*ALWAYS, driver=NEW).failed("sudo apt-mark unhold nvidia-driver-580-open")
    assert (HOST.output("apt-mark showhold"), after_a_reboot()) == ("nvidia-driver-580-open", (KERNEL, OLD))
    HOST.sudo("apt-mark unhold nvidia-driver-580-open")
    site().succeeded()
    assert status() == "ok"


def set_up_by(commit):
    start()
    LAB.versions_file.with_suffix(".lock").unlink()
    release(LAB, commit).site().succeeded(f"(driver) {OLD}")


@pytest.mark.parametrize("commit", [FIRST, LAST])
def test_one_run_replaces_the_rules_of_an_earlier_release(commit):
    set_up_by(commit)
    site().succeeded()
    assert status() == "ok"
    a_night_with("later")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


@pytest.mark.parametrize("commit", [FIRST, LAST])
def test_removal_takes_the_rules_that_an_earlier_release_left_behind(commit):
    set_up_by(commit)
    release(LAB, commit).play("remove").succeeded()
    LAB.play("remove").succeeded()
    assert (leftovers(), HOST.output("apt-mark showhold"), HOST.path("/opt/gpulab").exists()) == ([], "", False)


def test_the_rules_go_with_unmanaged_and_a_held_kernel_is_free():
    start()
    site(driver=OLD).succeeded()
    a_night_with("later")
    site("--check", driver="unmanaged").succeeded("take away gpulab's rules")
    assert RULES in leftovers()
    site(driver="unmanaged").succeeded()
    assert (leftovers(), status(), site(driver="unmanaged").succeeded().changed) == ([], "ok", 0)


def test_after_a_removal_the_boot_that_was_prepared_still_has_a_gpu():
    start()
    site().succeeded()
    a_night_with("later")
    LAB.play("remove").succeeded(f"the next boot still installs driver {NEW}")
    assert [path for path in leftovers() if path.startswith("/etc/apt")] == []
    assert (after_a_reboot(), leftovers()) == ((NEXT_KERNEL, NEW), [])


def test_a_dkms_drivers_security_update_is_installed_at_the_shutdown():
    start(secure_boot=False)
    site().succeeded()
    a_night_with("later")
    HOST.sudo("gpulab-driver-updates shutdown")  # As 'systemctl stop' does.
    assert running() == (KERNEL, OLD)
    site().succeeded(f"installs a security update, driver {NEW}")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_a_security_update_that_does_not_compile_leaves_the_old_driver():
    start(secure_boot=False)
    site().succeeded()
    a_night_with("later")
    write(HOST.path("/var/lib/standin/no-build"), f"{NEW}\n")
    assert after_a_reboot() == (NEXT_KERNEL, OLD)
    publish("later")
    site().succeeded(f"driver {NEW}, did not build for kernel {NEXT_KERNEL}")
    HOST.sudo("rm /var/lib/standin/no-build")
    assert after_a_reboot() == (NEXT_KERNEL, NEW)


def test_a_dkms_driver_stays_where_unattended_upgrades_would_not_have_moved_it():
    start(secure_boot=False)
    site().succeeded()
    for setting in ('APT::Periodic::Unattended-Upgrade "0";', 'Unattended-Upgrade::Package-Blacklist:: "nvidia-";'):
        write(HOST.path("/etc/apt/apt.conf.d/99own"), f"{setting}\n")
        publish("later")
        assert after_a_reboot() == (KERNEL, OLD)
    HOST.sudo(
        "rm /etc/apt/apt.conf.d/99own /var/lib/apt/lists/*later*; sed -i s/-security/-updates/ /srv/later/Release"
    )
    publish("later")
    assert after_a_reboot() == (KERNEL, OLD)


def test_nova_core_is_kept_off_the_card_as_nouveau_is():
    start(secure_boot=False, ubuntu="26.04")
    HOST.sudo("touch /var/lib/standin/has-nova_core; mkdir /sys/module/nova_core")
    site().failed("reboot pending")
    site(*ALWAYS).succeeded(f"(driver) {OLD}")

"""The tests run in order. Hosts that share a fate share a run."""

import subprocess

import pytest

from testlab.base import wait_for
from testlab.driver_checks import ALWAYS, WHEN_IDLE, Checks, as_the_first_release_left_it, full_upgrade
from testlab.linux import T4
from testlab.scenarios.driver import HOSTS
from testlab.scenarios.driver import SCENARIO as LAB
from testlab.ubuntu_archive import KERNEL, NEXT_KERNEL

TO_580 = ("-e", "gpulab_driver=580")
site, loaded, installed, running = Checks(LAB).functions


@pytest.mark.parametrize(
    ("host", "package", "version"),
    [
        ("turing", "nvidia-driver-580-open", "580.142"),
        ("pascal-focal", "nvidia-driver-535", "535.288.01"),
        ("kepler", "nvidia-driver-470-server", "470.256.02"),
        ("blackwell", "nvidia-driver-580-open", "580.142"),
        ("foreign-source", "nvidia-driver-580-open", "580.142"),
    ],
)
def test_the_right_package_with_headers_and_no_reboot(host, package, version):
    assert {package, f"linux-headers-{KERNEL}"} <= installed(host)
    assert (loaded(host), HOSTS[host].boots()) == (version, 1)


def test_secure_boot_gets_signed_modules():
    assert f"linux-modules-nvidia-580-open-{KERNEL}" in installed("secure")
    assert "nvidia-dkms-580-open" not in installed("secure")
    assert loaded("secure") == "580.126.09"


def test_after_a_full_upgrade_the_next_boot_has_a_gpu_also_where_the_first_release_left_holds():
    for name, signed in (("held-signed", True), ("held-dkms", False)):
        as_the_first_release_left_it(HOSTS[name], signed)
    HOSTS["no-build"].plug([T4])
    site("held-signed,held-dkms,no-build").failed("held-signed (driver) 580.126.09", "module does not build")
    for name in ("secure", "held-signed", "held-dkms"):
        full_upgrade(HOSTS[name])
        HOSTS[name].reboot()
        assert (HOSTS[name].output("uname -r"), loaded(name)) == (NEXT_KERNEL, "580.142"), name


def test_a_failed_build_does_not_block_a_newer_driver():
    assert "iF  nvidia-dkms-535" in HOSTS["no-build"].output("dpkg --list")
    site("no-build", *TO_580).succeeded("(driver) 580.142")
    assert HOSTS["no-build"].sudo("dpkg --audit") == ""


def test_an_upgrade_takes_no_driver_from_nvidias_repository():
    HOSTS["foreign-source"].sudo("apt-get dist-upgrade --yes")
    assert loaded("foreign-source") == "580.142"


def test_hosts_that_stop_before_any_change():
    names = ("unsigned", "runfile", "two-entries", "no-headers")
    for name in names:
        HOSTS[name].plug([T4])
    HOSTS["no-headers"].sudo("rm /srv/ubuntu/Release; sed -i 's/^Package: linux-h/Package: h/' /srv/ubuntu/Packages")
    before = {name: installed(name) for name in names}
    site(",".join(names)).failed(
        "at the console, turn Secure Boot off",
        "sudo nvidia-uninstall",
        "cuda-old.list",
        f"offers no linux-headers-{KERNEL}",
    )
    assert {name: installed(name) for name in names} == before


def test_a_transitional_package_is_not_taken_for_its_branch():
    HOSTS["no-headers"].plug(["102d"])
    HOSTS["no-headers"].sudo("sed -i 's/^Package: nvidia-driver-470-server/Package: gone/' /srv/ubuntu/Packages")
    site("no-headers").failed("no driver for Tesla K80", "nvidia-driver-470 would install nvidia-driver-535")


def test_apts_lock_is_waited_for():
    host = HOSTS["locked"]
    host.plug([T4])
    hold = "import fcntl, os, sys; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX)"
    with LAB.start("ansible-playbook", "site.yml", "--limit", "locked") as run:
        with running("locked", f'sudo python3 -c "{hold}; import subprocess; subprocess.run(sys.argv[1:])"', "deploy"):
            # A step is told once it proves slow, and only the lock makes this one so.
            wait_for(lambda: "Install the packages" in run.stdout.readline() or run.poll() is not None, "the run")
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(6)
            # A second run is turned away while the first lives.
            site("locked").failed("Another run is at work on this host")
        output = run.communicate()[0]
    assert (run.returncode, loaded("locked")) == (0, "580.142"), output


def test_the_module_is_rebuilt_after_a_kernel_update():
    host = HOSTS["turing"]
    host.sudo(f"rm -r /lib/modules/{KERNEL}; dpkg --remove linux-headers-{KERNEL}")
    host.reboot()
    assert host.login("nvidia-smi").returncode != 0
    site("turing").succeeded("no module for kernel")
    assert loaded("turing") == "580.142"


def test_libraries_that_moved_under_the_module_are_a_pending_reboot_that_spares_jobs():
    host = HOSTS["turing"]
    with running("turing", "3</dev/nvidia-uvm") as job:
        host.sudo("echo 580.126.20 >/sys/module/nvidia/version")
        assert "Driver/library version mismatch" in host.login("nvidia-smi").stdout
        site("turing", *WHEN_IDLE).failed("reboot pending", "It waits for cat (pid")
        assert job.poll() is None


def test_the_rollout_stops_when_the_first_batch_comes_back_without_a_gpu():
    broken = HOSTS["second"].path("/var/lib/standin/broken-module")
    broken.touch()
    site("second,shared", *TO_580, *ALWAYS).failed(
        "does not work", "The rollout stopped, because the driver failed on second"
    )
    assert (HOSTS["second"].boots(), HOSTS["shared"].boots(), loaded("shared")) == (2, 1, "535.288.01")
    broken.unlink()


def test_idle_hosts_are_upgraded_and_rebooted_once_old_python_and_new_together():
    options = ("shared,pascal-focal", *TO_580, *WHEN_IDLE, "-e", "gpulab_reboot_batch=2")
    site(*options).succeeded("535.288.01 -> 580")
    assert site(*options).succeeded().changed == 0
    assert [(loaded(name), HOSTS[name].boots()) for name in ("shared", "pascal-focal")] == [("580.142", 2)] * 2


def test_a_switched_off_host():
    HOSTS["kepler"].down()
    site("kepler,secure").failed("unreachable")
    site("kepler,secure", "-e", "gpulab_unreachable=skip").succeeded("kepler - behind", "secure (driver) 580.142")

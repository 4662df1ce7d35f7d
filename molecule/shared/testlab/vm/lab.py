"""A lab of one virtual machine with only a driver, and what its tests ask of it."""

from contextlib import contextmanager

from testlab.base import wait_for
from testlab.linux import source
from testlab.scenario import Scenario

CARD = "/sys/bus/pci/devices/0000:01:00.0"
_CUDA = "python3 -Sc \"import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))\""


class DriverLab(Scenario):
    def __init__(self, machine):
        super().__init__(machine.name, [machine], "accept_licenses: [nvidia]\nstacks: {}\n")
        self.machine = machine

    def holder(self):
        """The module that the kernel has given the card to."""
        return self.machine.output(f"readlink {CARD}/driver || true").rpartition("/")[2]

    def running(self):
        """The kernel and the driver, on which a new job has to start."""
        kernel, driver, status = self.machine.output(f"uname -r; cat /sys/module/nvidia/version; {_CUDA}").split()
        assert status == "0", (kernel, driver, status)
        return kernel, driver

    @contextmanager
    def service(self, name, command, ready):
        """`command` may start with options of systemd-run. It is at work once the command `ready` succeeds."""
        self.machine.sudo(f"systemd-run --quiet --collect --unit {name} {command}")
        try:
            wait_for(lambda: self.machine.login(ready, "deploy").returncode == 0, name, pause=2)
            yield lambda: self.machine.login(f"systemctl is-active {name}").returncode == 0
        finally:
            self.machine.sudo(f"systemctl stop {name} || true")

    def job(self):
        """Its user has logged out."""
        command = "--uid student sh -c 'exec sleep infinity 3</dev/nvidia-uvm'"
        return self.service("job", command, "grep -x 1 /sys/module/nvidia/refcnt")

    def desktop(self):
        """A session with no terminal."""
        command = "--uid guest -p PAMName=login -E XDG_SESSION_TYPE=x11 -E XDG_SESSION_CLASS=user sleep infinity"
        self.machine.sudo("useradd guest")
        return self.service("desktop", command, "loginctl list-sessions | grep guest")

    def inhibitor(self):
        command = "systemd-inhibit --what=shutdown --who=backup '--why=Copying the theses' sleep infinity"
        return self.service("backup", command, "systemd-inhibit --list | grep backup")

    def a_night_with(self, archive):
        """Debian's own two services, as their timers start them."""
        self.machine.write("/etc/apt/sources.list", source(archive)["etc/apt/sources.list"])
        self.machine.sudo("systemctl start apt-daily.service; systemctl start apt-daily-upgrade.service")

    def trouble(self):
        """What systemd and dpkg have to complain of."""
        journal = "journalctl --quiet _PID=1 --grep 'ordering cycle|timed out|gpulab.*:[0-9]+:' || true"
        return self.machine.sudo(f"systemctl --failed --no-legend; {journal}; dpkg --audit")

    def reloads(self):
        """Of systemd, since the boot. Each takes the GPUs from running containers."""
        return self.machine.sudo("journalctl --quiet --boot _PID=1 --grep ^Reloading || true").splitlines()

    def leftovers(self):
        return self.machine.sudo("find /etc /opt /usr/local /var/lib -name '*gpulab*' ! -name '*-nouveau.conf'").split()

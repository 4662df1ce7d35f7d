"""A lab of one virtual machine with only a driver, and what its tests ask of it."""

from contextlib import contextmanager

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
        assert status == "0"
        return kernel, driver

    @contextmanager
    def service(self, name, command):
        """It belongs to no login. `command` may start with options of systemd-run."""
        self.machine.sudo(f"systemd-run --quiet --collect --service-type=exec --unit {name} {command}")
        yield lambda: self.machine.login(f"systemctl is-active {name}").returncode == 0
        self.machine.sudo(f"systemctl stop {name} || true")

    def job(self):
        return self.service("job", "--uid student sh -c 'exec sleep infinity 3</dev/nvidia-uvm'")

    def a_night_with(self, archive):
        """Debian's own two services, as their timers start them."""
        self.machine.write("/etc/apt/sources.list", source(archive)["etc/apt/sources.list"])
        self.machine.sudo("systemctl start apt-daily.service; systemctl start apt-daily-upgrade.service")

    def trouble(self):
        """What systemd and dpkg have to complain of."""
        journal = "journalctl --quiet --boot _PID=1 --grep 'ordering cycle|Reloading|gpulab.*:[0-9]+:' || true"
        return self.machine.sudo(f"systemctl --failed --no-legend; {journal}; dpkg --audit")

    def leftovers(self):
        return self.machine.sudo("find /etc /opt /usr/local /var/lib -name '*gpulab*' ! -name '*-nouveau.conf'").split()

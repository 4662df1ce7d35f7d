"""A machine whose power can be cut, and the real plans and host program on it, with tiny packages.

It starts the kernel with no firmware and no systemd, so that a boot takes seconds.
"""

import base64
import json
import os
import shutil
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import tiny_packages
from gpulab.plan.facts import HostFacts
from testlab.base import PROJECT, run, wait_for, write
from testlab.vm import agent, image
from testlab.vm.machine import Machine
from tiny_host import HostFailedError, TinyHost

# Without noauto_da_alloc, ext4 flushes a file that replaces another by itself. XFS and others do not.
_START = (
    "mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mount -t tmpfs tmp /tmp; "
    "/sbin/modprobe -a virtio_pci virtio_net virtio_blk; mount -o noauto_da_alloc /dev/vda /lab; exec sh /lab/start"
)
_SCRIPT = """\
export PATH=/usr/sbin:/usr/bin
/usr/lib/standin/address
mkdir -p {folder} {python.parent}
mount --bind /lab/data {folder}
ln -sf /usr/bin/python3 {python}
cd /lab
exec python3 -S -m agent
"""


class PowerCutError(Exception):
    pass


class BareMachine(Machine):
    """`data` is a folder on the disk that loses writes."""

    def __init__(self, name, number):
        super().__init__(name, number)
        self.data, self.stream = self.folder / "data", None

    def up(self):
        self.down()
        files = self.folder / "files"
        shutil.copytree(PROJECT / "src/gpulab/host", files / "gpulab/host", ignore=shutil.ignore_patterns("*.pyc"))
        shutil.copy(agent.__file__, files)
        write(files / "start", _SCRIPT.format(folder=self.data, python=Path(sys.executable)))
        (files / "data").mkdir()
        image.make_disk(files, self.folder / "lasting", "200M", "-b", "4096")
        self.boot()
        return self

    def boot(self):
        """QEMU keeps in memory where it has put a block that is new to an overlay, until the machine flushes.

        So with a new overlay for each boot, a kill loses unflushed writes, but not those to a block that was flushed
        before. A disk's cache is as partial.
        """
        if (self.folder / "recent").exists():
            run("qemu-img", "commit", self.folder / "recent")
        recent = self.overlay("recent", self.folder / "lasting", "-o", "cluster_size=4k")
        options = f'{image.KERNEL_OPTIONS} root=/dev/nvme0n1 rw init=/bin/sh -- -c "{_START}"'
        self.switch_on(
            *("-kernel", image.folder() / "kernel", "-append", options, "-no-reboot"),
            *("-drive", f"if=none,id=system,format=raw,snapshot=on,file={image.folder() / 'disk'}"),
            *("-drive", f"if=none,id=data,cache=writeback,file={recent}"),
            # The kernel has NVMe built in. It is not for the data: QEMU ignores the journal's forced writes there.
            *("-device", "nvme,serial=1,drive=system", "-device", "virtio-blk-pci,drive=data"),
        )
        self.stream = wait_for(self._connect, f"{self.name} to boot (see {self.folder / 'console'})", 300)

    def _connect(self):
        assert self.pid(), (self.folder / "log").read_text() + (self.folder / "console").read_text()
        with suppress(OSError), socket.create_connection((self.address, agent.PORT), timeout=0.5) as connection:
            connection.settimeout(300)
            return connection.makefile("rwb")
        return None

    def cut(self):
        os.kill(pid := self.pid(), signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)  # Its last thread holds the disk's lock.
        self.stream.close()

    def ask(self, do, **arguments):
        self.stream.write(json.dumps({"do": do, **arguments}).encode() + b"\n")
        self.stream.flush()
        line = self.stream.readline()
        assert line, (self.folder / "console").read_text()
        if "stopped" in (answer := json.loads(line)):
            self.cut()
            raise PowerCutError
        return answer["result"]


class HostOnMachine(TinyHost):
    def __init__(self, machine):
        super().__init__(machine.data)
        self.ask = machine.ask

    def on_host(self, operation, /, **params):
        for parcel in params.get("parcels", []):
            self.ask(
                "store", path=parcel["origin"], data=base64.b64encode(Path(parcel["origin"]).read_bytes()).decode()
            )
        result = self.ask("call", root=str(self.path), run=self.current.run, operation=operation, params=params)
        if result.get("failed"):
            raise HostFailedError(result["msg"])
        return result

    def seen(self, lab):
        facts = self.ask("facts", root=str(self.path), run="look") | {"free_bytes": 10**11}
        return replace(lab, facts=HostFacts.from_module(json.loads(json.dumps(vars(lab.facts) | facts))))

    def works(self, build):
        return self.ask("read", path=str(self.content(build))) == tiny_packages.CONTENT

    def state(self):
        return self.ask("state", root=str(self.path))

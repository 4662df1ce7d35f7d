"""QEMU, with software emulation only, on the test network."""

import shlex
import shutil
import subprocess

from testlab.base import run, wait_for, write
from testlab.linux import Ubuntu
from testlab.vm import image

BOOT_SECONDS = 900
_PROTECTED_FLASH = ("-global", "driver=cfi.pflash01,property=secure,value=on")


class Machine(Ubuntu):
    def __init__(self, name, number, secure_boot=False, **variables):
        super().__init__(name, number, **variables)
        self.secure_boot = secure_boot

    def overlay(self, name, base, *options):
        """A disk that starts as `base`, and takes its writes."""
        self.folder.mkdir(parents=True, exist_ok=True)
        run("qemu-img", "create", "-f", "qcow2", *options, "-F", "raw", "-b", base, self.folder / name)
        return self.folder / name

    def switch_on(self, *hardware):
        write(self.folder / "link", self.link)
        with self.joining():
            subprocess.run(["ip", "link", "del", self.link], capture_output=True)
            run("ip", "tuntap", "add", self.link, "mode", "tap")
        command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-nodefaults", "-display", "none", "-m", "1G"),
            *("-serial", f"file:{self.folder}/console", "-device", "virtio-rng-pci"),
            *("-netdev", f"tap,id=net,ifname={self.link},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev=net,mac={self.mac},romfile="),
        ]
        self.launch([*command, *hardware])

    def up(self):
        self.down()
        files = image.folder()
        disk = self.overlay("disk", files / "disk")
        code = image.FIRMWARE / ("OVMF_CODE_4M.secboot.fd" if self.secure_boot else "OVMF_CODE_4M.fd")
        settings = files / "secure-variables" if self.secure_boot else image.FIRMWARE / "OVMF_VARS_4M.fd"
        self.switch_on(
            *("-machine", "q35", *(_PROTECTED_FLASH if self.secure_boot else ())),
            *("-drive", f"if=pflash,format=raw,readonly=on,file={code}"),
            *("-drive", f"if=pflash,format=raw,file={shutil.copy(settings, self.folder / 'variables')}"),
            *("-drive", f"if=none,id=disk,cache=unsafe,file={disk}"),
            *("-device", "virtio-blk-pci,drive=disk,bootindex=1"),
            *("-drive", f"if=none,id=esp,format=raw,readonly=on,file=fat:{files}/esp"),
            *("-device", "virtio-blk-pci,drive=esp,bootindex=0"),
            *("-device", "pcie-root-port,id=card-port", "-device", "pci-testdev,bus=card-port"),
        )
        self.wait_for_a_boot()
        return self

    def boot_id(self):
        """Empty until users can log in."""
        return self.answers() and self.login("cat /proc/sys/kernel/random/boot_id").stdout.strip()

    def wait_for_a_boot(self, but=""):
        def is_up():
            assert self.pid(), (self.folder / "log").read_text()
            return self.boot_id() not in (False, "", but)

        wait_for(is_up, f"{self.name} to boot (see {self.folder / 'console'})", BOOT_SECONDS, pause=3)

    def reboot(self):
        before = self.boot_id()
        self.login("sudo systemctl reboot", "deploy")
        self.wait_for_a_boot(but=before)

    def boots(self):
        return int(self.sudo("journalctl --list-boots --quiet | wc -l"))

    def write(self, path, text):
        self.sudo(f"printf %s {shlex.quote(text)} >{path}")

"""The virtual machines' disks and firmware settings. Making them mounts no disk, and needs no emulation."""

import shutil
import sys
from functools import cache
from pathlib import Path

from testlab import linux, ubuntu_archive
from testlab.base import SHARED, cached, run, write
from testlab.vm import archive, system

FIRMWARE = Path("/usr/share/OVMF")
# The checks that these turn off only cost time under emulation.
KERNEL_OPTIONS = "console=ttyS0 quiet mitigations=off cryptomgr.notests no_timer_check net.ifnames=0"
_UUID = "67707531-6162-4000-8000-000000000001"
# The address follows the last byte of the MAC. There is no default route, so a host reaches only the test network.
_NETWORK = """\
#!/bin/sh
read -r mac </sys/class/net/eth0/address
ip addr add "10.213.7.$((0x${mac##*:}))/24" dev eth0
ip link set eth0 up
"""
_FILES = {
    "usr/lib/os-release": linux.os_release("24.04"),
    "etc/hostname": "vm\n",
    "etc/hosts": "127.0.0.1 localhost vm\n",
    "etc/resolv.conf": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/default/grub": f'GRUB_TIMEOUT=0\nGRUB_TERMINAL=console\nGRUB_CMDLINE_LINUX="{KERNEL_OPTIONS}"\n',
    "etc/initramfs-tools/modules": "virtio_pci\nvirtio_blk\nvirtio_net\ncard\n",
    "etc/initramfs-tools/hooks/nouveau": (
        '#!/bin/sh\n[ "$1" != prereqs ] || exit 0\n. /usr/share/initramfs-tools/hook-functions\n'
        "manual_add_modules nouveau\n"
    ),
    "etc/systemd/system/address.service": (
        "[Unit]\nBefore=ssh.service\n[Service]\nExecStart=/usr/lib/standin/address\n"
        "[Install]\nWantedBy=multi-user.target\n"
    ),
    "etc/tmpfiles.d/standin.conf": "d /run/standin\n",
    "usr/lib/standin/address": _NETWORK,
    "usr/lib/standin/load-nvidia": "#!/bin/sh\n[ -e /sys/module/nvidia ] || /sbin/modprobe --quiet nvidia\nexit 0\n",
    "etc/apt/apt.conf.d/60ubuntu": ubuntu_archive.UNATTENDED,
    # The tests start these themselves.
    **{f"etc/systemd/system/{name}.timer": "" for name in ("apt-daily", "apt-daily-upgrade")},
    **linux.source("earlier"),
}


def _trust_a_key(folder, key):
    """As an administrator enrols one with mokutil. Ubuntu's kernels have Canonical's built in."""
    options = ("-x509", "-newkey", "rsa:2048", "-nodes", "-days", "36500", "-subj", "/CN=gpulab tests/")
    run("openssl", "req", *options, "-keyout", key, "-out", folder / "certificate.pem")
    write(key, key.read_text() + (folder / "certificate.pem").read_text())
    files = ("--input", FIRMWARE / "OVMF_VARS_4M.ms.fd", "--output", folder / "secure-variables")
    run(sys.executable, "-m", "virt.firmware.vars", *files, "--add-mok", _UUID, folder / "certificate.pem")


def _boot_files(folder, root, kernel):
    """Debian's signed shim and GRUB. The first menu is written here, since update-grub needs the running machine."""
    signed = system.folder() / "signed/usr/lib"
    write(folder / "esp/EFI/BOOT/BOOTX64.EFI", (signed / "shim/shimx64.efi.signed").read_bytes())
    write(folder / "esp/EFI/BOOT/grubx64.efi", (signed / "grub/x86_64-efi-signed/grubx64.efi.signed").read_bytes())
    start = f"search.fs_uuid {_UUID} root\nset prefix=($root)/boot/grub\nconfigfile $prefix/grub.cfg\n"
    write(folder / "esp/EFI/debian/grub.cfg", start)
    menu = f"linux /boot/vmlinuz-{kernel} root=/dev/vda {KERNEL_OPTIONS}\ninitrd /boot/initrd.img-{kernel}\nboot\n"
    write(root / "boot/grub/grub.cfg", menu)
    shutil.copy(root / f"boot/vmlinuz-{kernel}", folder / "kernel")


def _build(folder):
    root, kernels = folder / "root", system.kernels()
    run("cp", "-a", system.folder() / "root", root)
    _trust_a_key(folder, root / "tmp/key.pem")
    own = {path.name: path.read_text() for path in archive.SOURCES.iterdir()} | {"Kbuild": "obj-m += card.o nouveau.o"}
    for kernel in kernels:
        for name, module in archive.signed(root, kernel, own).items():
            write(root / f"usr/lib/modules/{kernel}/extra/{name}", module)
    archive.build(root, linux.driver_programs())
    for path, text in (_FILES | linux.ssh_files()).items():
        write(root / path, text, 0o755 if text.startswith("#!") else 0o644)
    # The headers' common parts stay, which have most of the files.
    system.inside(root, f"rm /tmp/key.pem; dpkg --purge {' '.join(f'linux-headers-{each}' for each in kernels)}")
    system.inside(root, f"apt-get update; apt-get install --yes --no-install-recommends linux-image-{system.LINE}")
    system.inside(root, "systemctl enable address; systemctl disable nginx tinyproxy e2scrub_reap || true")
    system.inside(root, "rm /usr/sbin/policy-rc.d; systemd-machine-id-setup; mkdir /lab")
    _boot_files(folder, root, kernels[0])
    make_disk(root, folder / "disk", "10G", "-U", _UUID)
    shutil.rmtree(root)


def make_disk(files, path, size, *options):
    run("mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", *options, "-d", files, path, size)


@cache
def folder():
    sources = (Path(__file__), *(Path(each.__file__) for each in (archive, system, ubuntu_archive)))
    return cached("vm", _build, *sources, SHARED / "vm", SHARED / "linux", linux.key().with_suffix(".pub"))

"""Debian with systemd, DKMS and the files of two of its kernels. The stand-ins come on top: see image.py."""

import re
import shutil
from pathlib import Path

from testlab import linux
from testlab.base import cached, run, write

LINE = "cloud-amd64"  # Debian's smallest kernel.
_PACKAGES = (
    "systemd-sysv libpam-systemd dbus udev initramfs-tools lz4 e2fsprogs grub2-common grub-efi-amd64-bin dkms "
    "unattended-upgrades"
)
# Under emulation, each module in a kernel's package costs time in dpkg, depmod and update-initramfs.
_MODULES = re.compile(r"(virtio.*|.*failover|efivarfs|autofs4|binfmt_misc)\.ko")


def inside(root, script):
    namespaces = ("unshare", "--mount", "--pid", "--fork", f"--mount-proc={root}/proc")
    variables = ("PATH=/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C")
    return run(*namespaces, "chroot", root, "env", *variables, "sh", "-ec", script)


def _repack(deb):
    """With few modules, and no compression."""
    tree = deb.with_suffix("")
    run("dpkg-deb", "--raw-extract", deb, tree)
    for path in tree.rglob("*.ko"):
        if not _MODULES.fullmatch(path.name):
            path.unlink()
    run("find", tree, "-type", "d", "-empty", "-delete")
    run("dpkg-deb", "-Znone", "--build", tree, deb)
    shutil.rmtree(tree)


def _build(folder):
    root = folder / "root"
    run("cp", "-a", linux.debian(), root)
    write(root / "etc/initramfs-tools/conf.d/small", "MODULES=list\nCOMPRESS=lz4\nCOMPRESSLEVEL=1\nRESUME=none\n")
    offered = inside(root, "apt-get update -qq; apt-cache pkgnames linux-headers-")
    found = sorted(re.findall(rf"headers-(6\.1\.0-(\d+)-{LINE})", offered), key=lambda each: int(each[1]))
    old, new = (name for name, _ in found[-2:])
    headers = f"linux-headers-{old} linux-headers-{new}"
    inside(root, f"apt-get install --yes --no-install-recommends -oAcquire::Retries=3 {_PACKAGES} {headers}")
    wanted = f"{headers} linux-image-{old} linux-image-{new} shim-signed grub-efi-amd64-signed"
    inside(root, f"cd /srv; rm *.deb; apt-get download -oAcquire::Retries=3 {wanted}; apt-get clean")
    inside(root, "rm -r /var/lib/apt/lists/*; apt-mark manual $(apt-mark showauto)")
    (folder / "debs").mkdir()
    for deb in root.glob("srv/*.deb"):
        if deb.name.startswith("linux-"):
            _repack(deb.rename(folder / "debs" / deb.name))
        else:
            run("dpkg-deb", "--extract", deb, folder / "signed")
            deb.unlink()
    write(folder / "kernels", f"{old} {new}")


def folder():
    return cached("vm-system", _build, Path(__file__))


def kernels():
    """The one that a new host runs, and the one that an update brings."""
    return (folder() / "kernels").read_text().split()

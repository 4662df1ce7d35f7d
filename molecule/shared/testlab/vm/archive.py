"""The stand-in archives with Debian's own kernels in them, and with drivers that hold a real module.

earlier/   the first kernel, driver 580 with its signed module, 535, and a 570 that does not compile
later/     the second kernel, and an update of 580 with its signed module
"""

from testlab import ubuntu_archive
from testlab.base import SHARED, run, write
from testlab.vm import system

SOURCES = SHARED / "vm/modules"
OLD, NEW, OTHER, BROKEN = "580.126.09", "580.142", "535.288.01", "570.195.03"
_DKMS = """\
PACKAGE_NAME=nvidia
PACKAGE_VERSION={driver}
BUILT_MODULE_NAME[0]=nvidia
DEST_MODULE_LOCATION[0]=/kernel/drivers/char/drm
AUTOINSTALL=yes
"""
# As in Ubuntu, nothing enables the persistence daemon. udev starts it when the driver appears.
_UDEV = 'ACTION=="add", DEVPATH=="/bus/pci/drivers/nvidia", TAG+="systemd", ENV{SYSTEMD_WANTS}="nvidia-persistenced.service"\n'  # noqa: E501
_DAEMON = "#!/usr/bin/perl\nexit if fork;\nsleep;\n"


def _source(driver, kind):
    files = {name: (SOURCES / name).read_text() for name in ("nvidia.c", "binding.h")}
    version = f'#define DRIVER "{driver}"\n#define KIND "{kind}"\n' + "#error an old interface\n" * (driver == BROKEN)
    return files | {"version.h": version, "Kbuild": "obj-m += nvidia.o\n"}


def signed(root, kernel, files):
    """Compiles modules in the image's tree, and signs them with the key that the firmware trusts."""
    for name, text in files.items():
        write(root / "tmp/module" / name, text)
    sign = f"/usr/src/linux-headers-{kernel}/scripts/sign-file sha256 /tmp/key.pem /tmp/key.pem"
    build = f"make -C /usr/src/linux-headers-{kernel} M=$PWD modules"
    system.inside(root, f"cd /tmp/module; {build}; for each in *.ko; do strip -g $each; {sign} $each; done")
    modules = {path.name: path.read_bytes() for path in root.glob("tmp/module/*.ko")}
    run("rm", "-r", root / "tmp/module")
    return modules


class _Repository(ubuntu_archive.Repository):
    line, depmod = system.LINE, "depmod"

    def contents(self, template, series, flavour, driver):
        files, scripts = super().contents(template, series, flavour, driver)
        match template.partition("-{")[0]:
            case "nvidia-kernel-source":
                source = _source(driver, ubuntu_archive.kind(flavour))
                files = {f"usr/src/nvidia-{driver}/{name}": text for name, text in source.items()}
            case "nvidia-dkms":
                files = {f"usr/src/nvidia-{driver}/dkms.conf": _DKMS.format(driver=driver)}
                scripts["postinst"] = f"/usr/lib/dkms/common.postinst nvidia {driver} /usr/share/nvidia x86_64 $2"
            case "nvidia-kernel-common":
                files = {"lib/udev/rules.d/71-nvidia.rules": _UDEV}
            case "nvidia-compute-utils":
                files["usr/bin/nvidia-persistenced"] = _DAEMON
        return files, scripts

    def deb(self, name, *arguments, **fields):
        if name != "dkms":  # The host has the real one.
            super().deb(name, *arguments, **fields)

    def kernel_files(self, kernel, version):
        for deb in system.folder().glob(f"debs/linux-*-{kernel}_*.deb"):
            (self.folder / deb.name).hardlink_to(deb)
            self.index(self.folder / deb.name, run("dpkg-deb", "--field", deb))

    def module(self, kernel, driver, flavour):
        return signed(self.folder.parents[1], kernel, _source(driver, ubuntu_archive.kind(flavour)))["nvidia.ko"]


def build(root, binaries):
    rows = {row["version"].partition("-")[0]: row for row in ubuntu_archive.table("ubuntu-drivers.csv")}
    old, new = system.kernels()
    earlier, later = (_Repository(root / "srv" / name, "Ubuntu", binaries) for name in ("earlier", "later"))
    earlier.ubuntu([rows[OLD], rows[OTHER], rows[BROKEN]], old, "1.1", "earlier")
    later.ubuntu([rows[NEW]], new, "2.1", "current")
    earlier.seal()
    later.seal()

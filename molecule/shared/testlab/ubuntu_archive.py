"""apt repositories with Ubuntu's driver packages, and stand-ins inside them.

The facts are two tables in ../linux, read from Canonical's packaging for 24.04 (canonical/nvidia-graphics-drivers).
ubuntu-drivers.csv has the versions, and the branches that became transitional. ubuntu-packages.csv has the relations
in debian/control of 580 and 580-server, without the firmware and most graphics libraries. The signed modules follow
`apt-cache show` in NVIDIA's documentation of precompiled drivers.

    ubuntu/     the archive of today, whose kernel is the running one
    earlier/    the archive before the last driver update, with the same kernel
    patched/    the drivers of earlier/ with a newer kernel
    later/      today's drivers with a still newer kernel, which is what a host of earlier/ upgrades to
    ended/      that kernel once branch 580 has given way to 595, in the way that 570 gave way to 580
    nvidia/     NVIDIA's own repository, with newer packages of the same names
"""

import csv
import hashlib
import platform
import tempfile
from pathlib import Path

from testlab.base import SHARED, run, write

KERNEL = platform.release()
LINE = KERNEL.split("-", 2)[-1]  # As "generic" in 6.8.0-50-generic.
PATCHED_KERNEL, NEXT_KERNEL = f"99.0.0-1-{LINE}", f"99.1.0-1-{LINE}"
STANDINS = SHARED / "linux" / "standins"
# Ubuntu's defaults.
UNATTENDED = 'APT::Periodic::Unattended-Upgrade "1";\nUnattended-Upgrade::Allowed-Origins:: "Ubuntu:noble-security";\n'
_PERSISTENCE = """\
[Unit]
StopWhenUnneeded=true
[Service]
Type=forking
ExecStart=/usr/bin/nvidia-persistenced --user nvidia-persistenced --no-persistence-mode
"""
# As systemd's trigger and dh_installsystemd's scripts do for a package with a unit.
_RELOAD = {"postinst": "[ ! -d /run/systemd/system ] || systemctl daemon-reload"}
# As in DKMS's common.postinst: a kernel without headers is skipped, and a failed build fails the package.
_DKMS_POSTINST = """set -e
for kernel in $(uname -r) $(ls /boot | sed -n 's/^vmlinuz-//p' | sort -V | tail -n 1); do
    [ ! -d /usr/src/linux-headers-$kernel ] || dkms install -m {name} -v {driver} -k $kernel
done"""


def table(name):
    with (SHARED / "linux" / name).open() as stream:
        return list(csv.DictReader(stream))


def _same_driver(name, driver):
    return [f"{name} (<= {driver}-1)", f"{name} (>= {driver})"]


def _one_of(group):
    return dict.fromkeys(("provides", "conflicts", "replaces"), group) if group else {}


class Repository:
    line, depmod = LINE, "/usr/lib/standin/depmod"

    def __init__(self, folder, origin, binaries):
        self.folder, self.origin, self.binaries = folder, origin, binaries
        label = "NVIDIA CUDA" if origin == "NVIDIA" else origin
        release = f"Origin: {origin}\nLabel: {label}\nSuite: noble-security\nDate: Thu, 01 Jan 2026 00:00:00 UTC\n"
        write(folder / "Release", release)

    def deb(self, name, version, files=None, scripts=None, arch="amd64", **fields):
        control = f"Package: {name}\nVersion: {version}\nArchitecture: {arch}\nMaintainer: gpulab tests\n"
        control += "".join(f"{key.title().replace('_', '-')}: {value}\n" for key, value in fields.items() if value)
        control += "Description: stand-in\n"
        deb = self.folder / f"{name}_{version}_{arch}.deb"
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch, "tree")
            write(tree / "DEBIAN/control", control)
            for script, text in (scripts or {}).items():
                write(tree / "DEBIAN" / script, f"#!/bin/sh\n{text}\n", 0o755)
            for path, content in (files or {}).items():
                write(tree / path, content, 0o755)
            run("dpkg-deb", "-Zgzip", "-z1", "--root-owner-group", "--build", tree, deb)
        self.index(deb, control)

    def index(self, deb, control):
        data = deb.read_bytes()
        with (self.folder / "Packages").open("a") as index:
            index.write(f"{control}Origin: {self.origin}\nFilename: ./{deb.name}\nSize: {len(data)}\n")
            index.write(f"SHA256: {hashlib.sha256(data).hexdigest()}\n\n")

    def contents(self, template, series, flavour, driver):
        """A package's files and maintainer scripts."""
        name = "nvidia-srv" if "server" in series else "nvidia"
        libraries = {f"usr/lib/x86_64-linux-gnu/{key}": data for key, data in self.binaries.items() if ".so" in key}
        build = {
            "postinst": _DKMS_POSTINST.format(name=name, driver=driver),
            "prerm": f"dkms remove -m {name} -v {driver} --all",
        }
        return {
            "libnvidia-compute": (libraries | {"usr/share/nvidia/library-version": driver}, {"postinst": "ldconfig"}),
            "nvidia-utils": ({"usr/bin/nvidia-smi": self.binaries["nvidia-smi"]}, {}),
            "nvidia-compute-utils": ({"lib/systemd/system/nvidia-persistenced.service": _PERSISTENCE}, _RELOAD),
            "nvidia-kernel-source": ({f"usr/src/{name}-{driver}/kind": kind(flavour)}, {}),
            "nvidia-dkms": ({}, build),
        }.get(template.partition("-{")[0], ({}, {}))

    def driver(self, series, version):
        driver, made = version.partition("-")[0], set()
        for flavour in _flavours(series):
            for template in table("ubuntu-packages.csv"):
                row = {
                    key: text.format(series=series, flavour=flavour, driver=driver) for key, text in template.items()
                }
                name, fields = row["package"], _one_of(row["one_of"])
                if name in made:
                    continue
                made.add(name)
                depends = [f"{each} (= {version})" for each in row["same_version"].split()] + row["any_version"].split()
                depends += [bound for each in row["same_driver"].split() for bound in _same_driver(each, driver)]
                if name.startswith("nvidia-kernel-common"):
                    fields["provides"] += f", {name}-{driver}"
                if name.startswith("libnvidia-gl"):
                    fields["multi_arch"] = "same"
                    self.deb(name, version, arch="i386", **fields)
                contents = self.contents(template["package"], series, flavour, driver)
                self.deb(name, version, *contents, depends=", ".join(depends), **fields)
        if "server" in series:
            # No dependency on the driver is assumed: Ubuntu has upgraded the fabric manager alone before.
            files = {"usr/share/nvidia/fabric-version": driver}
            self.deb(f"nvidia-fabricmanager-{driver[:3]}", version, files, _RELOAD, **_one_of("nvidia-fabricmanager"))
            self.deb(f"libnvidia-nscq-{driver[:3]}", version, **_one_of("libnvidia-nscq"))

    def kernel_files(self, kernel, version):
        # DKMS's hook builds every module when a kernel's headers arrive.
        hook = {"postinst": f"! command -v dkms >/dev/null || dkms autoinstall -k {kernel}"}
        self.deb(f"linux-image-{kernel}", version, {f"boot/vmlinuz-{kernel}": ""})
        self.deb(f"linux-headers-{kernel}", version, {f"usr/src/linux-headers-{kernel}/Makefile": ""}, hook)

    def kernel(self, kernel, version):
        self.kernel_files(kernel, version)
        for part in ("image", "headers"):
            self.deb(f"linux-{part}-{self.line}", version, depends=f"linux-{part}-{kernel}")

    def module(self, kernel, driver, flavour):
        return f"{driver} signed {kind(flavour)}"

    def signed_modules(self, series, driver_version, kernel, version):
        driver = driver_version.partition("-")[0]
        bounds = ", ".join(_same_driver(f"nvidia-kernel-common-{series}", driver))
        for flavour in _flavours(series):
            module, folder = f"linux-modules-nvidia-{flavour}-{kernel}", f"lib/modules/{kernel}"
            files = {f"{folder}/kernel/nvidia-{flavour}/nvidia.ko": self.module(kernel, driver, flavour)}
            scripts = dict.fromkeys(("postinst", "postrm"), f"{self.depmod} {kernel}")
            self.deb(module, version, files, scripts, depends=f"linux-image-{kernel}, {bounds}")
            self.deb(
                f"linux-modules-nvidia-{flavour}-{self.line}",
                version,
                depends=f"{module} (= {version}), {bounds}",
                provides=f"nvidia-dkms-{flavour} (= {driver_version}), nvidia-prebuilt-kernel",
            )

    def ubuntu(self, rows, kernel, version, signed):
        self.deb("dkms", "3.0", {"usr/sbin/dkms": (STANDINS / "dkms").read_text()})
        self.kernel(kernel, version)
        for row in rows:
            if row["becomes"]:
                for flavour in _flavours(row["series"]):
                    successor = flavour.replace(row["series"], row["becomes"])
                    self.deb(f"nvidia-driver-{flavour}", row["version"], depends=f"nvidia-driver-{successor}")
            else:
                self.driver(row["series"], row["version"])
            if row["kernel"] == signed:
                self.signed_modules(row["series"], row["version"], kernel, version)

    def end(self, series, version, successor, kernel_version):
        """Every package of the branch becomes one that only depends on its successor."""
        templates = {row["package"]: version for row in table("ubuntu-packages.csv")}
        templates[f"linux-modules-nvidia-{{flavour}}-{LINE}"] = kernel_version
        names = {
            template.format(series=series, flavour=flavour): each
            for template, each in templates.items()
            for flavour in _flavours(series)
        }
        for name, each in names.items():
            self.deb(name, each, depends=name.replace(series, successor, 1))

    def seal(self):
        data = (self.folder / "Packages").read_bytes()
        with (self.folder / "Release").open("a") as release:
            release.write(f"SHA256:\n {hashlib.sha256(data).hexdigest()} {len(data)} Packages\n")


def _flavours(series):
    return [series] if series.startswith("470") else [series, f"{series}-open"]


def kind(flavour):
    return "open" if flavour.endswith("-open") else "proprietary"


def libraries(smi_version, extra_cuda_functions):
    with tempfile.TemporaryDirectory() as name:
        stubs = Path(name, "stubs.c")
        stubs.write_text(
            "".join(f"__attribute__((weak)) int {each}() {{ return 801; }}\n" for each in extra_cuda_functions)
        )
        for library, sources in (
            ("libcuda.so.1", [STANDINS / "cuda.c", stubs]),
            ("libnvidia-ml.so.1", [STANDINS / "nvml.c"]),
        ):
            options = ["-shared", "-fPIC", f"-Wl,-soname,{library}", f'-DSMI_VERSION="{smi_version}"']
            run("gcc", *options, "-o", Path(name, library), *sources)
            yield library, Path(name, library).read_bytes()


def build(folder, binaries):
    rows = table("ubuntu-drivers.csv")
    names = ("ubuntu", "earlier", "patched", "later", "ended")
    ubuntu, earlier, patched, later, ended = (Repository(folder / name, "Ubuntu", binaries) for name in names)
    ubuntu.ubuntu(rows, KERNEL, "1.2", "current")
    earlier.ubuntu([row for row in rows if row["kernel"] == "earlier"], KERNEL, "1.1", "earlier")
    patched.ubuntu([row for row in rows if row["kernel"] == "earlier"], PATCHED_KERNEL, "2.0", "earlier")
    later.ubuntu([row for row in rows if row["kernel"] == "current"], NEXT_KERNEL, "2.1", "current")
    ended.ubuntu([row for row in rows if row["series"] == "595"], NEXT_KERNEL, "2.1", "")
    ended.end("580", "580.142-0ubuntu1.24.04.1", "595", "2.1")
    nvidia = Repository(folder / "nvidia", "NVIDIA", binaries)
    nvidia.driver("580", "580.178.04-0ubuntu1")
    for each in (ubuntu, earlier, patched, later, ended, nvidia):
        each.seal()

"""A host that stands for Ubuntu: Debian with Ubuntu's os-release, real SSH, sudo, apt and dpkg, and no compiler."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from testlab import ubuntu_archive
from testlab.base import PROJECT, SHARED, STATE, Host, cached, debootstrap, run, write

T4, H100, NVSWITCH = "1eb8", "2330", "22a3"
USERS = ("deploy", "student")  # Only the first has sudo.
SSH_OPTIONS = ["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR"]
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
# TensorFlow before 1.14 links these at load time.
_LINKED_FUNCTIONS = SHARED / "linux" / "standins" / "linked-functions.txt"


def _build_debian(folder):
    packages = "openssh-server,python3,sudo,iproute2,procps,perl,libxml2,git,nginx,tinyproxy-bin"
    debootstrap(folder, "bookworm", packages, "main,contrib,non-free")
    write(folder / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755)
    for user in USERS:
        run("chroot", folder, "useradd", "--create-home", "--shell", "/bin/bash", "--password", "*", user)
    write(folder / "etc/sudoers.d/deploy", "deploy ALL=(ALL) NOPASSWD:ALL\n", 0o440)
    write(folder / "etc/environment", "LANG=C.UTF-8\nNO_GCE_CHECK=true\n")
    run("chroot", folder, "sh", "-c", "cd /srv && apt-get update && apt-get download nvidia-smi")
    shutil.rmtree(folder / "var/lib/apt/lists")
    (folder / "var/lib/apt/lists/partial").mkdir(parents=True)


def debian():
    return cached("bookworm", _build_debian)


def driver_programs():
    """The real nvidia-smi, and the stand-in libraries under it."""
    deb = next(debian().glob("srv/nvidia-smi_*.deb"))
    with tempfile.TemporaryDirectory() as scratch:
        run("dpkg-deb", "--extract", deb, scratch)
        smi = next(path for path in Path(scratch).glob("usr/**/nvidia-smi") if path.is_file()).read_bytes()
    version = run("dpkg-deb", "--field", deb, "Version").partition("-")[0]
    return {"nvidia-smi": smi, **dict(ubuntu_archive.libraries(version, _LINKED_FUNCTIONS.read_text().split()))}


def _build_standins(folder):
    ubuntu_archive.build(folder / "srv", driver_programs())
    write(folder / "etc/apt/sources.list", "deb [trusted=yes] file:/srv/ubuntu ./\n")
    for name, place in {
        "boot": "lib/standin",
        "depmod": "lib/standin",
        "halt": "lib/standin",
        "load-nvidia": "lib/standin",
        "start-oneshot": "lib/standin",
        "modprobe": "sbin",
        "update-initramfs": "sbin",
        "shutdown": "sbin",
    }.items():
        write(folder / "usr" / place / name, (ubuntu_archive.STANDINS / name).read_text(), 0o755)
    run("gcc", "-shared", "-fPIC", "-o", folder / "usr/lib/standin/uname.so", ubuntu_archive.STANDINS / "uname.c")


def source(*archives):
    """A host's file that names some of the stand-in archives."""
    return {"etc/apt/sources.list": "".join(f"deb [trusted=yes] file:/srv/{each} ./\n" for each in archives)}


def systemd():
    """The files that give a host stand-ins of systemd's commands."""
    names = ("systemctl", "journalctl", "loginctl")
    programs = {f"usr/bin/{name}": (ubuntu_archive.STANDINS / name).read_text() for name in names}
    return programs | {"run/systemd/system/.keep": ""}


def _build_old_python(folder):
    prefix = folder / "opt/python3.8"
    run(sys.executable, PROJECT / "scripts/fetch_python.py", prefix, folder / "cache", "3.8")
    shutil.rmtree(folder / "cache")
    # As apt does. Otherwise any use of Python as root would add files to the host.
    run(prefix / "bin/python3.8", "-m", "compileall", "-q", "-x", "/tests?/", prefix / "lib/python3.8")
    for name in ("python3", "python3.11"):
        (folder / "usr/bin").mkdir(parents=True, exist_ok=True)
        (folder / "usr/bin" / name).symlink_to("/opt/python3.8/bin/python3.8")


def key():
    path = STATE / "key"
    if not path.exists():
        STATE.mkdir(parents=True, exist_ok=True)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path)
    return path


def ssh_files():
    return {
        "etc/ssh/authorized_keys": key().with_suffix(".pub").read_text(),
        "etc/ssh/sshd_config.d/keys.conf": "AuthorizedKeysFile /etc/ssh/authorized_keys\n",
    }


def os_release(release):
    return f'NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID="{release}"\n'


class Ubuntu(Host):
    port = 22

    def __init__(self, name, number, gpus=(T4,), release="24.04", files=None, **variables):
        super().__init__(name, number)
        self.gpus, self.release, self.files, self.extra_variables = gpus, release, files or {}, variables

    def up(self, *snapshots):
        layers = [
            *snapshots,
            cached("ubuntu", _build_standins, SHARED / "linux", Path(ubuntu_archive.__file__)),
            debian(),
        ]
        if self.release == "20.04":
            layers.insert(0, cached("python3.8", _build_old_python))
        upper = self.prepare()
        for path, text in {"usr/lib/os-release": os_release(self.release), **ssh_files()}.items():
            write(upper / path, text)
        self.plug(self.gpus, upper)
        for path, content in self.files.items():
            write(upper / path, content, 0o755)
        self.start(*layers)
        return self

    def plug(self, gpus, root=None):
        devices = (root or self.path("/")) / "sys/bus/pci/devices"
        shutil.rmtree(devices, ignore_errors=True)
        devices.mkdir(parents=True)
        for slot, pci_id in enumerate(gpus, 1):
            bus, kind = (0xF0, "0x068000") if pci_id == NVSWITCH else (slot, "0x030200")
            for name, value in {"vendor": "0x10de", "device": f"0x{pci_id}", "class": kind}.items():
                write(devices / f"0000:{bus:02x}:00.0" / name, f"{value}\n")

    @property
    def variables(self):
        return {
            "ansible_host": self.address,
            "ansible_user": "deploy",
            "ansible_ssh_private_key_file": str(key()),
            "ansible_ssh_common_args": " ".join([*SSH_OPTIONS, "-o ServerAliveInterval=3"]),
            "gpulab_verify_compute": False,  # The stand-in GPU runs no kernels.
            **self.extra_variables,
        }

    def ssh_command(self, script, user="deploy"):
        return ["ssh", *SSH_OPTIONS, "-i", str(key()), f"{user}@{self.address}", f"bash -lc {shlex.quote(script)}"]

    def login(self, script, user="student"):
        """Run a script in a login shell."""
        return subprocess.run(self.ssh_command(script, user), text=True, capture_output=True, stdin=subprocess.DEVNULL)

    def output(self, script, user="student"):
        done = self.login(script, user)
        assert done.returncode == 0, f"{script}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
        return done.stdout.strip()

    def sudo(self, script):
        return self.output(f"sudo bash -ec {shlex.quote(script)}", "deploy")

    def listing(self):
        """Every path, with each file's size and time, but for what the host and Ansible write by themselves."""
        skipped = ("proc", "dev", "sys", "run", "tmp", "var/log", "var/lib/standin", "home/deploy/.ansible")
        prune = " -o ".join(f"-path /{path}" for path in skipped)
        return set(
            self.sudo(f"find / \\( {prune} \\) -prune -o -type d -print -o -printf '%p %s %T@ %l\\n'").splitlines()
        )

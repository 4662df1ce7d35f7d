"""What Linux and Windows test hosts share: the state folder, the images' plumbing, and the network."""

import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

SHARED = Path(__file__).parents[1]
PROJECT = SHARED.parents[1]
STATE = Path(os.environ.get("GPULAB_LAB_DIR", "/var/tmp/gpulab-lab"))
BRIDGE, NETWORK = "gpulab0", "10.213.7"
CONTROLLER = f"{NETWORK}.1"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), errors="replace", capture_output=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    path.chmod(mode)


def cached(name, build, *sources):
    """A folder that `build` fills once, and again whenever one of the source files changes."""
    files = sorted(path for source in sources for path in [source, *source.rglob("*")] if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:10]
    folder = STATE / "images" / f"{name}-{digest}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / f"{name}.lock"):
        if not folder.with_name(f"{folder.name}.done").exists():
            print(f"Building {name}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            folder.with_name(f"{folder.name}.done").touch()
    return folder


def debootstrap(folder, suite, packages, components="main"):
    downloads = STATE / "images" / f"debs-{suite}"
    downloads.mkdir(exist_ok=True)
    options = [f"--cache-dir={downloads}", "--variant=minbase", f"--components={components}", f"--include={packages}"]
    for attempts_left in (2, 1, 0):
        try:
            run("unshare", "--mount", "--propagation", "private", "debootstrap", *options, suite, folder)
            break
        except RuntimeError:  # Now and then a download fails.
            if not attempts_left:
                raise
            shutil.rmtree(folder)
    run("chroot", folder, "apt-get", "clean")


def wait_for(condition, what, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting for {what} after {seconds} s")
        time.sleep(pause)
    return result


@contextmanager
def limited(device, rate):
    """Limits what this machine sends through one of the test network's devices."""
    run("tc", "qdisc", "add", "dev", device, "root", "tbf", "rate", rate, "burst", "256kb", "latency", "50ms")
    try:
        yield
    finally:
        run("tc", "qdisc", "del", "dev", device, "root")


class Host:
    port = 0

    def __init__(self, name, number):
        self.name = name
        self.address = f"{NETWORK}.{number}"
        self.mac = f"02:00:00:d5:07:{number:02x}"  # Fixed, since other hosts remember it.
        self.link = f"{BRIDGE}-{number}"
        self.folder = STATE / "hosts" / name

    def pid(self):
        """The id of the host's outermost process, if it is still that process."""
        with suppress(OSError):
            pid = int((self.folder / "pid").read_text())
            if str(self.folder).encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
        return None

    def path(self, inside):
        """A path of the host, as this machine sees it. An absolute link in it leads out of the host."""
        pid = self.pid()
        first = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
        return Path(f"/proc/{first}/root", inside.lstrip("/"))

    def builds(self, root="/opt/gpulab"):
        """The complete ones. A prune leaves the folder of an environment, with its Python."""
        return {path.stem for path in self.path(f"{root}/records/builds").glob("*.manifest")}

    def answers(self):
        with suppress(OSError), socket.create_connection((self.address, self.port), timeout=1):
            return True
        return False

    def prepare(self):
        """An empty overlay. Returns the folder whose files the host will see above its image's."""
        self.down()
        for name in ("upper", "work", "root"):
            (self.folder / name).mkdir(parents=True)
        write(self.folder / "link", self.link)
        write(self.folder / "upper/usr/lib/standin/supervise", (SHARED / "supervise.sh").read_text(), 0o755)
        return self.folder / "upper"

    @contextmanager
    def joining(self):
        """The block makes the host's link, which then goes on the test network."""
        with FileLock(STATE / "network.lock"):
            if not Path("/sys/class/net", BRIDGE).exists():
                run("ip", "link", "add", BRIDGE, "address", "02:00:00:d5:07:01", "type", "bridge")
                run("ip", "addr", "add", f"{CONTROLLER}/24", "dev", BRIDGE)
                run("ip", "link", "set", BRIDGE, "up")
            yield
            run("ip", "link", "set", self.link, "master", BRIDGE, "up")
            run("ip", "neigh", "flush", "dev", BRIDGE)

    def launch(self, command):
        """Starts the host's outermost process."""
        with (self.folder / "log").open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            pid = subprocess.Popen(command, start_new_session=True, **streams).pid
        write(self.folder / "pid", str(pid))
        wait_for(self.pid, f"{self.name} to start (see {self.folder / 'log'})", 10, pause=0.01)
        return pid

    def start(self, *layers):
        namespaces = ["--net", "--mount", "--pid", "--uts", "--ipc", "--propagation", "private"]
        arguments = [self.name, self.address, ":".join(map(str, layers)), self.folder]
        with self.joining():
            pid = self.launch(["unshare", *namespaces, "--fork", "--kill-child", SHARED / "init.sh", *arguments])
            wait_for(lambda: os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net"), "the namespace")
            peer = ("peer", "name", "eth0", "address", self.mac, "netns", pid)
            run("ip", "link", "add", self.link, "type", "veth", *peer)
        wait_for(self.answers, f"{self.name} (see {self.folder / 'log'})")

    def mount(self, *arguments):
        """Inside the host's own namespaces. Tells whether that worked."""
        enter = ["nsenter", "--target", self.path("/").parts[2], "--mount", "--pid"]
        return subprocess.run([*enter, "mount", *arguments], capture_output=True).returncode == 0

    def resize(self, mount, size):
        """Change the size of one of the host's own tmpfs disks."""
        return self.mount("-o", f"remount,size={size}", mount)

    def limited(self, rate):
        return limited(self.link, rate)

    def received(self):
        """The bytes that have gone to the host, with their packets' headers."""
        return int(Path("/sys/class/net", self.link, "statistics/tx_bytes").read_text())

    @contextmanager
    def counting_downloads(self):
        """Gives a function for the bytes that have gone to the host since, but for those of Ansible's connection."""
        device = ("dev", self.link)
        run("tc", "qdisc", "add", *device, "root", "handle", "1:", "htb", "default", "2")
        try:
            for number in (1, 2):
                run("tc", "class", "add", *device, "parent", "1:", "classid", f"1:{number}", "htb", "rate", "1gbit")
            match = ("protocol", "ip", "u32", "match", "ip", "dport", str(self.port), "0xffff")
            run("tc", "filter", "add", *device, "parent", "1:", *match, "flowid", "1:1")
            yield lambda: int(re.search(r"Sent (\d+)", run("tc", "-s", "class", "show", *device, "classid", "1:2"))[1])
        finally:
            run("tc", "qdisc", "del", *device, "root")

    def set_link(self, up):
        run("ip", "link", "set", self.link, "up" if up else "down")

    def boots(self):
        return len(self.path("/var/lib/standin/boots").read_text().split())

    def reboot(self):
        before = self.boots()
        self.path("/run/reboot").touch()
        wait_for(lambda: self.boots() > before and self.answers(), f"{self.name} to reboot")

    def kill(self):
        if pid := self.pid():
            # Process 1 goes first, so that the controller's SSH connections are closed while the link is up.
            for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split() or [pid]:
                os.kill(int(each), signal.SIGKILL)
            wait_for(lambda: not self.pid(), f"{self.name} to end")

    def down(self, snapshot=None):
        """With `snapshot`, what was changed on the host is moved there, as a layer for other hosts."""
        if not self.folder.exists():
            return
        with FileLock(STATE / "network.lock"):
            self.kill()
            with suppress(FileNotFoundError):
                subprocess.run(["ip", "link", "del", (self.folder / "link").read_text()], capture_output=True)
            if Path("/sys/class/net", BRIDGE).exists() and not any(Path("/sys/class/net", BRIDGE, "brif").iterdir()):
                run("ip", "link", "del", BRIDGE)
        if snapshot:
            (self.folder / "upper").rename(snapshot)
        wait_for(lambda: shutil.rmtree(self.folder, ignore_errors=True) or not self.folder.exists(), "its folder to go")

"""A throwaway folder in which a package's own code runs: with no rights, no network, and none of this machine's files.

Here the root is that folder. A job runs in the background, and ends when the controller stops asking after it.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from gpulab.host.builds import conda, nvcc, wheels
from gpulab.host.builds.layout import Layout, place
from gpulab.host.builds.prefix import Prefix
from gpulab.host.commands import worker_count
from gpulab.host.errors import StepError, tail
from gpulab.host.linux.commands import NOBODY, SYSTEM_PATH, output_of
from gpulab.host.root import Root, read_json
from gpulab.host.steps import Package, Params, Texts, key_of
from gpulab.host.store import entries, unpack

_NAME = "gpulab-workshop-"
_ENV, _WORK = "/build/env", "/build/work"  # As a job sees them. Fixed paths keep wheels alike wherever they are built.
_FORSAKEN_SECONDS, _HOUR = 300, 3600
_LOG_BYTES = 2_000_000  # Of its start, and of its end.
_STEP = re.compile(
    r"(?m)^\[(\d+/\d+)\].*| -c (?:\S*/)?([\w.-]+\.c\w*) "
)  # ninja's count, or else the file being compiled.
_OF_BUBBLEWRAP = re.compile(r".*/(bubblewrap|libcap|libgcc|libgcc-ng|attr|libattr)-[0-9]")
# The system's programs and libraries. Not its headers, /usr/local or /etc.
_SYSTEM = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/bin", "/lib", "/lib64", "/etc/alternatives")
_SYSTEM_DATA = ("/etc/ld.so.cache", "/usr/share/perl", "/usr/share/perl5", "/usr/share/git-core")


def _delete(folder: Path) -> None:
    output_of("chmod", "-R", "u+rwX", str(folder / "work"))
    shutil.rmtree(folder, ignore_errors=True)


def _is_older(path: Path, seconds: int) -> bool:
    try:
        return time.time() - path.stat().st_mtime > seconds
    except OSError:
        return True


def open_(root: Root, params: Params) -> Params:
    """The root is still the folder above. What a killed run has left there is deleted."""
    for old in root.path.glob(f"{_NAME}*"):
        if old.lstat().st_uid == os.geteuid() and _is_older(old, _HOUR) and _is_older(old / "asked", _HOUR):
            _delete(old)
    folder = tempfile.mkdtemp(prefix=_NAME, dir=root.path)
    if not os.geteuid():
        os.chown(folder, 0, NOBODY[1])
        os.chmod(folder, 0o710)
    return {"folder": folder}


def _unpack(root: Root, packages: list[Package], archives: Texts) -> None:
    new = sorted((each for each in packages if key_of(each) in archives), key=lambda each: -each["size"])
    with root.system.workers(worker_count()) as pool:
        for work in [pool.submit(unpack.unpack, root, each, Path(archives.pop(key_of(each)))) for each in new]:
            work.result()


def _install(root: Root, name: str, packages: list[Package], python: str) -> Path:
    prefix = Prefix(_ENV, False, f"{_ENV}/bin/python", ".".join(python.split(".")[:2]), b"")
    layout: Layout = {}
    for package in packages:
        entry = entries.read(root, key_of(package))
        assert entry
        own = (conda if package["kind"] == "conda" else wheels).layout(package, entry, prefix)
        # conda's Python may bring a pip and a setuptools, which must not be mixed with the locked ones.
        is_extra = re.search(r"/(pip|setuptools|wheel)-[0-9]", package["name"]) and package["kind"] == "conda"
        layout.update({} if is_extra else own)
    shutil.rmtree(root.path / name, ignore_errors=True)
    place(root, root.path / name, {**layout, **nvcc.additions(layout, prefix)})
    return root.path / name


def _ways(program: str) -> list[tuple[list[str], list[str]]]:
    """What may come before and after bubblewrap's options, best first.

    root needs no user namespace, which Ubuntu 24.04 denies to everyone else. In a container, that may be all it has.
    """
    user, group = map(str, NOBODY)
    unprivileged = [program, "--unshare-user", "--uid", user, "--gid", group]
    dropping = ["setpriv", "--reuid", user, "--regid", group, "--clear-groups", "--inh-caps=-all"]
    return [(unprivileged, [])] if os.geteuid() else [([program], dropping), (dropping + unprivileged, [])]


def _options() -> list[str]:
    options = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "builder"]
    options += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/usr", "/usr/share", "/etc", "/build"):
        options += ["--dir", folder]
    for path in (*_SYSTEM, *_SYSTEM_DATA):
        options += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind-try", path, path]
    return options


def _sandbox(root: Root, params: Params) -> tuple[list[str], list[str]]:
    """The first way that works here. The system's own bubblewrap may be the only one that AppArmor allows."""
    own = [each for each in params["packages"] if _OF_BUBBLEWRAP.match(each["name"]) and each["kind"] == "conda"]
    _unpack(root, own, params["archives"])
    said = []
    found = (shutil.which("bwrap", path=SYSTEM_PATH), _install(root, "sandbox", own, "") / "bin/bwrap")
    for before, after in (way for each in found if each and os.path.exists(each) for way in _ways(str(each))):
        status, output = output_of(*before, *_options(), "--ro-bind", str(root.path), "/build/in", *after, "true")
        if status == 0:
            return before, after
        said.append(tail(output, 1))
    why = said[0] if said else "bubblewrap is not installed"
    raise StepError(f"It has no sandbox for a package's code ({why}).", no_sandbox=True)


def _jobs(gigabytes_per_job: float) -> int:
    found = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
    free = int(found[1]) * 1024 if found else 0
    with suppress(OSError, ValueError):  # Outside a container there is no limit.
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(len(os.sched_getaffinity(0)), int(free / 1e9 / gigabytes_per_job)))


def _prepare(root: Root, params: Params) -> list[str]:
    """Returns the mounts."""
    _unpack(root, params["packages"], params["archives"])
    env, given, work = _install(root, "env", params["packages"], params["python"]), root.path / "in", root.path / "work"
    for folder in (given, work):
        output_of("chmod", "-R", "u+rwX", str(folder))
        shutil.rmtree(folder, ignore_errors=True)
    for folder in (given, work, work / "tmp", work / "shm", work / "home"):
        folder.mkdir()
        if folder != given and not os.geteuid():
            os.chown(folder, *NOBODY)
    shutil.copyfile(params["source"], given / "source")
    (given / "wheel.py").write_text(params["program"])
    (given / "request.json").write_text(json.dumps(params["request"]))
    (given / "passwd").write_text(f"nobody:x:{NOBODY[0]}:{NOBODY[1]}::{_WORK}/home:/bin/sh\n")
    reading = {env: _ENV, given: "/build/in", given / "passwd": "/etc/passwd"}
    writing = {work: _WORK, work / "tmp": "/tmp", work / "shm": "/dev/shm"}
    mounts = (("--ro-bind", reading), ("--bind", writing))
    return [word for kind, paths in mounts for path, seen in paths.items() for word in (kind, str(path), seen)]


def _supervise(root: Root, command: list[str], variables: Texts) -> None:
    os.setsid()
    os.nice(10)  # Others may be training on this machine.
    nowhere, log = os.open(os.devnull, os.O_RDWR), os.open(root.path / "log", os.O_WRONLY | os.O_APPEND)
    for number, stream in enumerate((nowhere, log, log)):
        os.dup2(stream, number)
    process = subprocess.Popen(command, env=variables, cwd="/")
    while process.poll() is None:
        if _is_older(root.path / "asked", _FORSAKEN_SECONDS):
            process.kill()
            process.wait()
            _delete(root.path)
            return
        time.sleep(0.1)
    root.write("ended", {"status": process.returncode})


def start(root: Root, params: Params) -> Params:
    (before, after), jobs = _sandbox(root, params), str(_jobs(params["gigabytes_per_job"]))
    command = [*before, *_options(), *_prepare(root, params), "--chdir", _WORK, *after]
    variables = {"PATH": f"{_WORK}/bin:{_ENV}/bin:/usr/bin:/bin", "HOME": f"{_WORK}/home", "LANG": "C.UTF-8"}
    variables.update(MAX_JOBS=jobs, CMAKE_BUILD_PARALLEL_LEVEL=jobs, NO_GCE_CHECK="true", PIP_NO_INDEX="1")
    variables.update(PYTHONHASHSEED="0", PYTHONDONTWRITEBYTECODE="1", **params["variables"])
    # The package's variables are set inside the sandbox, so that none of them can act on bubblewrap.
    command += ["env", "--", *(f"{name}={value}" for name, value in variables.items())]
    root.forget("ended")
    (root.path / "log").write_bytes(b"")
    (root.path / "asked").touch()
    if not os.fork():
        try:
            start = "import runpy; runpy.run_path('/build/in/wheel.py', run_name='__main__')"
            _supervise(root, [*command, f"{_ENV}/bin/python", "-u", "-c", start], {"PATH": "/usr/bin:/bin"})
        finally:
            os._exit(0)
    return {"jobs": variables["MAX_JOBS"]}


def _log(root: Root) -> str:
    with open(root.path / "log", "rb") as stream:
        first = stream.read(_LOG_BYTES)
        stream.seek(max(stream.tell(), os.fstat(stream.fileno()).st_size - _LOG_BYTES))
        return (first + stream.read()).decode(errors="replace")


def _made(root: Root, name: str) -> Path | None:
    """A link could lead to one of this machine's files."""
    path = root.path / "work" / name
    return path if path.is_file() and not path.is_symlink() else None


def wait(root: Root, params: Params) -> Params:
    if not root.path.exists():
        raise StepError("The build was ended, since the controller had been silent for five minutes. Run again.")
    (root.path / "asked").touch()
    deadline = time.monotonic() + params["seconds"]
    while not (ended := root.read("ended")):
        if time.monotonic() > deadline:
            return {"step": "".join(["".join(each) for each in _STEP.findall(_log(root))][-1:])}
        time.sleep(0.05)
    result = _made(root, "result.json")
    return {"status": ended["status"], "log": _log(root), "result": result and read_json(result)}


def take(root: Root, params: Params) -> Params:
    if not (wheel := _made(root, "result.whl")):
        raise StepError("The package's build has left no wheel.")
    shutil.copyfile(wheel, params["to"])
    return {}


def close(root: Root, params: Params) -> Params:
    """A job that still runs finds that nobody asks after it."""
    _delete(root.path)
    return {}

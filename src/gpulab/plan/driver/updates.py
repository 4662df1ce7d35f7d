"""Brings NVIDIA's driver up to date while nothing can be using it. gpulab puts this program on Ubuntu hosts.

A driver that is upgraded under its loaded module fails every new job, so unattended upgrades leave it alone.

    prepare    after each run of apt: download what a coming kernel needs, and hold back one that can have no module
    boot       give a kernel that has no module its signed one, with the driver that this needs
    shutdown   install a security update of a DKMS driver, if its module compiles
    leave      delete this program, as soon as no installed kernel depends on it

After each, GRUB is told to start the running kernel again if DKMS has built no module for a newer one.

It runs in the system's Python, from 3.8 on.
"""

from __future__ import annotations

import fcntl
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict

PROGRAM = "/usr/local/sbin/gpulab-driver-updates"
SERVICE = "gpulab-driver-updates.service"
UNIT = f"/etc/systemd/system/{SERVICE}"
ENABLED = f"/etc/systemd/system/multi-user.target.wants/{SERVICE}"
HOOKS = "/etc/apt/apt.conf.d/52gpulab-driver-updates"
KERNEL_PIN = "/etc/apt/preferences.d/gpulab-kernel"
FOLDER = Path("/var/lib/gpulab-driver-updates")
# Ubuntu's updates carry the release in their revision: 580.142-0ubuntu0.24.04.1. NVIDIA's and the PPA's do not.
UBUNTU_UPDATE = re.compile(r"-[0-9]+ubuntu[0-9]+\.[0-9]{2}\.[0-9]{2}\.")
_STATE = FOLDER / "state.json"
_GRUB = Path("/boot/grub/grub.cfg")
NO_MODULE = "DKMS has built no module for it"
_DOES_NOT_COMPILE = 10  # An exit status of dkms.
_SECURE_BOOT = Path("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
_INSTALLING = "GPULAB_INSTALLS_DRIVER"
_SECURITY = "security"  # Among the prepared updates, which otherwise go by their kernels.
_KERNEL = r"\d+\.\d+\.\d+[\w.+-]*"
_MODULES = re.compile(r"linux-modules-nvidia-(\d+(?:-server)?(?:-open)?)-([^\s,]+)")
_DRIVER = re.compile(r"((lib)?nvidia|xserver-xorg-video-nvidia)-.*\b\d{3}\b.*")
_DISPENSABLE = re.compile(rf"linux-[a-z]+-nvidia-.*{_KERNEL}|nvidia-firmware-.*")
_INSTALL = ("apt-get", "install", "--yes", "--no-install-recommends")

Update = Dict[str, Any]


class UpdateError(Exception):
    pass


def _run(*command: str, folder: str | None = None) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise UpdateError(re.sub(r"(?<=://)[^/\s]*@", "", " ".join(done.stderr.strip().splitlines()[-2:])))
    return done.stdout


def _numbers(text: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", text)]


def _upstream(version: str) -> str:
    return version.partition("-")[0]


def _offers(*names: str) -> list[tuple[str, str, str]]:
    """Name, version and dependencies of the packages with these names, the newest first."""
    shown = subprocess.run(["apt-cache", "show", *names], capture_output=True, errors="replace").stdout if names else ""
    found = set()
    for stanza in shown.split("\n\n"):
        fields = dict(re.findall(r"^(\w+): (.*)", stanza, re.MULTILINE))
        # apt reads a name that it does not know as a pattern.
        if fields.get("Package") in names:
            found.add((fields["Package"], fields["Version"], fields.get("Depends", "")))
    return sorted(found, key=lambda each: (_numbers(each[1]), each), reverse=True)


def _driver_of(versions: dict[str, str], package: str = "nvidia-kernel-common-") -> str:
    """A transitional package keeps its old number, so the highest is the real one."""
    found = (_upstream(version) for name, version in versions.items() if name.startswith(package))
    return max(found, key=_numbers, default="")


class Packages:
    """What is installed."""

    def __init__(self) -> None:
        listing = _run("dpkg-query", "-W", "-f", "${db:Status-Abbrev}\t${binary:Package}\t${Version}\n")
        rows = [line.replace(":amd64", "").split("\t") for line in listing.splitlines()]
        self.versions = {name: version for status, name, version in rows if status[1] in "iWt"}
        self.held = {name for status, name, _ in rows if status[0] == "h"}
        self.driver = _driver_of(self.versions)
        self.of_driver = [name for name in self.versions if _DRIVER.fullmatch(name)]
        self.modules = [found for found in map(_MODULES.fullmatch, self.versions) if found]

    @property
    def needs_signed(self) -> bool:
        secure_boot = _SECURE_BOOT.exists() and _SECURE_BOOT.read_bytes().endswith(b"\1")
        return bool(self.modules) and (secure_boot or not _driver_of(self.versions, "nvidia-dkms-"))

    def lacks_module(self, kernel: str) -> bool:
        """Only the running kernel and newer ones count."""
        return _numbers(kernel) >= _numbers(platform.release()) and all(each[2] != kernel for each in self.modules)


def _simulate(packages: Packages, request: list[str], *options: str) -> Update:
    """What apt would do, if the result is a whole driver."""
    output = _run(*_INSTALL, "--simulate", *options, *request)
    new = re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+) (.*?) ?\[(\w+)\]\)", output, re.MULTILINE)
    gone = re.findall(r"^Remv (\S+)", output, re.MULTILINE)
    for name in gone:
        if not _DISPENSABLE.fullmatch(name):
            raise UpdateError(f"apt would remove {name}")
    after = {**packages.versions, **{each[0]: each[1] for each in new}}
    in_step = _driver_of(packages.versions, "nvidia-fabricmanager") == packages.driver
    if in_step and _driver_of(after, "nvidia-fabricmanager") != _driver_of(after):
        raise UpdateError("Ubuntu offers no fabric manager for it")
    return {
        "driver": _driver_of(after),
        "install": {name: version for name, version, _, _ in new},
        "remove": gone,
        "debs": {
            f"{name.partition(':')[0]}_{version.replace(':', '%3a')}_{architecture}.deb": f"{name}={version}"
            for name, version, _, architecture in new
        },
        "for_security": [f"{name}={version}" for name, version, source, _ in new if "-security" in source],
    }


def _simulate_up_to(packages: Packages, driver: str, request: list[str]) -> Update:
    """With newer drivers of the branch out of the way. No version is forced, so every pin still counts."""
    branch = driver.partition(".")[0]
    names = [f"nvidia-kernel-common-{branch}", f"nvidia-kernel-common-{branch}-server", *packages.of_driver]
    offered = {_upstream(version) for _, version, _ in _offers(*names) if version.startswith(f"{branch}.")}
    newer = sorted(each for each in offered if _numbers(each) > _numbers(driver))
    own = Path("/etc/apt/preferences")
    with tempfile.NamedTemporaryFile("w") as pins:
        pins.writelines(f"Package: /nvidia/:any\nPin: version {each}-*\nPin-Priority: -1\n\n" for each in newer)
        pins.write(own.read_text() if own.exists() else "")
        pins.flush()
        return _simulate(packages, request, "-o", f"Dir::Etc::Preferences={pins.name}")


def _download(update: Update, options: list[str]) -> Update:
    """apt checks each file against the archive's signed lists."""
    debs = update["debs"]
    if missing := [deb for deb in debs if not (FOLDER / deb).exists()]:
        print(f"gpulab: downloading {len(missing)} packages, so that a coming boot has a GPU", flush=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as partial:
            shutil.chown(partial, "_apt")
            try:
                _run("apt-get", "download", *options, *(debs[deb] for deb in missing), folder=partial)
            except UpdateError as error:
                raise UpdateError(f"a download failed: {error}") from None
            for deb in missing:
                _put(Path(partial, deb), FOLDER / deb)
    return update


def _offline(packages: Packages, update: Update) -> list[str]:
    """apt's arguments for what is left of an update, from its own files alone, since the archive drops old drivers."""
    settings = ("Etc::SourceList=/dev/null", "Etc::SourceParts=/dev/null", "Cache::pkgcache=", "Cache::srcpkgcache=")
    return [
        *(f"-oDir::{each}" for each in settings),
        *(f"--with-source={FOLDER / deb}" for deb in update["debs"]),
        *(name for name, version in update["install"].items() if packages.versions.get(name) != version),
        *(f"{name}-" for name in update["remove"] if name in packages.versions),
    ]


def _still_works(packages: Packages, update: Update) -> bool:
    try:
        _simulate(packages, _offline(packages, update))
    except UpdateError:
        return False
    return True


def _followers(packages: Packages, flavour: str, module: str) -> list[str]:
    """The metapackages that follow the kernel, in their versions for this module."""
    found = []
    for old in (each for each in packages.modules if not re.fullmatch(_KERNEL, each[2])):
        name = f"linux-modules-nvidia-{flavour}-{old[2]}"
        now = _numbers(packages.versions.get(name, ""))
        fitting = [version for _, version, depends in _offers(name) if module in depends and _numbers(version) >= now]
        if fitting and name not in packages.held:
            found += [f"{name}={fitting[0]}", *[old[0]] * (old[0] != name)]
    return found


def _for_kernel(packages: Packages, kernel: str, options: list[str]) -> Update:
    # Ubuntu ends a branch by making its packages depend on those of the next.
    depends = " ".join(each[2] for each in _offers(*(each[0] for each in packages.modules)))
    flavours = {each[1] for each in (*packages.modules, *_MODULES.finditer(depends))}
    modules = {f"linux-modules-nvidia-{flavour}-{kernel}": flavour for flavour in flavours}
    reason = "Ubuntu offers no signed module for it"
    for module, version, needs in _offers(*modules):
        bound = re.search(r"nvidia-kernel-common-\S+ \(>= ([\d.]+)", needs)
        driver = bound[1] if bound else packages.driver
        request = [f"{module}={version}", *_followers(packages, modules[module], f"{module} (= {version})")]
        moving = packages.of_driver if driver != packages.driver else []
        reason = f"its module needs driver {driver}, and "
        if held := sorted(packages.held.intersection([*moving, *(each[0] for each in packages.modules if moving)])):
            reason += f"{held[0]} is held"
            continue
        try:
            update = _simulate_up_to(packages, driver, request + moving)
        except UpdateError as error:
            reason += "a pin or another package rules that out" if str(error).startswith("E:") else str(error)
        else:
            return _download(update, options)
    raise UpdateError(reason)


def _would_come_unattended(packages: Packages) -> bool:
    """Whether unattended upgrades would move the driver, were it not for gpulab's entry in their blacklist."""
    keys = ("APT::Periodic::Unattended-Upgrade", "Unattended-Upgrade::Package-Blacklist")
    days, blacklist = (_run("apt-config", "dump", "--no-empty", "--format=%v%n", key).split() for key in keys)
    own = [each for each in blacklist if "(?#gpulab)" not in each]
    excluded = any(re.match(each, name) for each in own for name in packages.of_driver)
    return "unattended-upgrades" in packages.versions and days not in ([], ["0"]) and not excluded


def _security_update(packages: Packages, options: list[str]) -> Update | None:
    if not _would_come_unattended(packages):
        return None
    for name, version, _ in _offers(*(each for each in packages.of_driver if each.startswith("nvidia-kernel-common-"))):
        if UBUNTU_UPDATE.search(version) and _numbers(_upstream(version)) > _numbers(packages.driver):
            try:
                update = _simulate_up_to(packages, _upstream(version), packages.of_driver)
            except UpdateError:
                continue
            if f"{name}={version}" in update["for_security"]:
                return _download(update, options)
    return None


def _installed_kernels() -> list[str]:
    return [path.name.partition("-")[2] for path in Path("/boot").glob("vmlinuz-*")]


def _offered_kernels(packages: Packages) -> dict[str, str]:
    """Each with the apt rules that would hold it back."""
    found: dict[str, str] = {}
    followers = [name for name in packages.versions if re.match("linux-image-[a-z]", name)]
    for name, version, depends in _offers(*followers):
        image = re.search(f"linux-image-({_KERNEL})", depends)
        if image and image[1] not in _installed_kernels() and _numbers(version) > _numbers(packages.versions[name]):
            names = " ".join(name.replace("-image-", part) for part in ("-", "-image-", "-headers-"))
            rule = f"\nPackage: {names}\nPin: version {version}\nPin-Priority: -1\n"
            found[image[1]] = found.get(image[1], "") + rule
    return found


def _put(draft: Path, path: Path) -> None:
    with draft.open("rb") as stream:
        os.fsync(stream.fileno())
    draft.replace(path)


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}~")  # apt passes over such names in silence.
    draft.write_text(text)
    _put(draft, path)


def _load() -> dict[str, Any]:
    try:
        return dict(json.loads(_STATE.read_text()))
    except (OSError, ValueError):
        return {"ready": {}, "waiting": {}}


def _save(state: dict[str, Any]) -> None:
    _write(_STATE, json.dumps(state, indent=1))
    wanted = {_STATE.name, "lock", *(deb for update in state["ready"].values() for deb in update["debs"])}
    for path in (each for each in FOLDER.iterdir() if each.name not in wanted):
        (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _has_module(kernel: str) -> bool:
    listing = Path("/lib/modules", kernel, "modules.dep")
    return listing.exists() and "/nvidia.ko" in listing.read_text(errors="replace")


def _start_next(kernel: str | None, own: str) -> str:
    """Sets GRUB's choice for one boot, and returns it. `own` is the last one, and an administrator's choice stays."""
    if not _GRUB.exists():
        return ""
    menu = _GRUB.read_text(errors="replace")
    entry = re.search(rf"'(gnulinux-{re.escape(kernel or '')}-advanced-[^']+)'", menu)
    submenu = re.findall("'(gnulinux-advanced-[^']+)'", menu)[:1]
    wanted = ">".join([*submenu, entry[1]]) if entry and 'set default="0"' in menu else ""
    if not (wanted or own):
        return ""
    now = "".join(re.findall(r"^next_entry=(.*)", _run("grub-editenv", "-", "list"), re.MULTILINE))
    if now not in ("", own):
        return ""
    if now != wanted:
        _run("grub-editenv", "-", "set", f"next_entry={wanted}")
    return wanted


def keep_a_working_kernel() -> None:
    """Only a build shows that a driver does not compile for a new kernel, and by then the kernel is installed."""
    state, running = _load(), platform.release()
    line = running.split("-", 2)[-1]
    found = [path.name for path in Path("/lib/modules").glob(f"*-{line}") if (path / "build").exists()]
    newest = max([running, *found, *(each for each in _installed_kernels() if each.endswith(line))], key=_numbers)
    lacks = _has_module(running) and not _has_module(newest) and Path(HOOKS).exists() and not Packages().needs_signed
    entry = _start_next(running if lacks else None, state.get("entry", ""))
    waiting = {kernel: reason for kernel, reason in state["waiting"].items() if reason != NO_MODULE}
    waiting.update({newest: NO_MODULE} if lacks and (entry or newest not in _installed_kernels()) else {})
    if (waiting, entry) != (state["waiting"], state.get("entry", "")):
        _save({**state, "waiting": waiting, "entry": entry})


def prepare(options: list[str]) -> None:
    """`options` are apt's, for the downloads."""
    packages, state = Packages(), _load()
    before = state["ready"]
    ready, waiting, rules = {}, {}, ""
    if packages.needs_signed:
        offered = _offered_kernels(packages)
        for kernel in filter(packages.lacks_module, [*_installed_kernels(), *offered]):
            try:
                kept = kernel in before and _still_works(packages, before[kernel])
                ready[kernel] = before[kernel] if kept else _for_kernel(packages, kernel, options)
            except (UpdateError, OSError) as error:
                if kernel in offered:
                    print(f"gpulab: kernel {kernel} is held back, because {error}")
                    waiting[kernel], rules = str(error), rules + offered[kernel]
    elif update := _security_update(packages, options):
        ready[_SECURITY] = update
    if rules:
        _write(Path(KERNEL_PIN), f"# Written by {PROGRAM}: these kernels would have no NVIDIA module.\n{rules}")
    else:
        Path(KERNEL_PIN).unlink(missing_ok=True)
    _save({**state, "ready": ready, "waiting": waiting, "held": sorted(packages.held)})
    keep_a_working_kernel()


def _install(name: str) -> None:
    state = _load()
    # The service waits for the packages' scripts, so they must not wait for systemd.
    environment = {**os.environ, _INSTALLING: "1", "DEBIAN_FRONTEND": "noninteractive", "SYSTEMD_OFFLINE": "1"}
    environment["NEEDRESTART_SUSPEND"] = "1"
    update, patient = state["ready"][name], ("-oDPkg::Lock::Timeout=300", "-oDPkg::Options::=--force-confold")
    command = [*_INSTALL, "--mark-auto", *patient, *_offline(Packages(), update)]
    update["begun"] = True
    _save(state)
    if subprocess.run(command, env=environment).returncode:
        # The power may have failed during an earlier try.
        subprocess.run(["dpkg", "--force-confold", "--configure", "--pending"], env=environment)
        if subprocess.run([*command, "--fix-broken"], env=environment).returncode:
            raise UpdateError(f"driver {update['driver']} could not be installed. Run gpulab's site.yml.")
    del state["ready"][name]
    _save(state)


def boot() -> None:
    ready = _load()["ready"]
    name = _SECURITY if _SECURITY in ready else platform.release()
    # A driver whose module loads is left alone, unless its update stopped halfway.
    if name in ready and (ready[name].get("begun") or subprocess.run(["modprobe", "--quiet", "nvidia"]).returncode):
        _install(name)
        subprocess.run(["modprobe", "--all", "nvidia", "nvidia-uvm", "nvidia-drm"])
    leave()


def _fails_for(update: Update) -> str:
    """A kernel that the update would leave with no module, since apt takes the old one away before it builds."""
    running = platform.release()
    newest = max([running, *filter(_has_module, _installed_kernels())], key=_numbers)
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        for deb in update["debs"]:
            if deb.startswith(("nvidia-kernel-source-", "nvidia-dkms-")):
                _run("dpkg-deb", "--extract", str(FOLDER / deb), folder)
        for source in Path(folder).glob(f"usr/src/nvidia*-{update['driver']}"):
            module = ("-m", source.name.rpartition("-")[0], "-v", update["driver"])
            trees = ("--sourcetree", str(source.parent), "--dkmstree", folder)
            for kernel in filter(_has_module, dict.fromkeys([newest, running])):
                if subprocess.run(["dkms", "build", *module, "-k", kernel, *trees]).returncode == _DOES_NOT_COMPILE:
                    return kernel
    return ""


def shutdown() -> None:
    """The service can also be stopped by hand, under running jobs."""
    state = _load()
    if update := state["ready"].get(_SECURITY):
        phase = subprocess.run(["systemctl", "is-system-running"], capture_output=True, text=True).stdout
        if phase.strip() != "stopping":
            return
        if not update.get("begun") and (kernel := _fails_for(update)):
            _save({**state, "unbuilt": {update["driver"]: kernel}})
            raise UpdateError(f"driver {update['driver']} does not build for kernel {kernel}, so the old one stays")
        _install(_SECURITY)
        keep_a_working_kernel()


def leave() -> None:
    """Deletes nothing until gpulab has taken apt's hooks away."""
    keep_a_working_kernel()
    if Path(HOOKS).exists():
        return
    Path(KERNEL_PIN).unlink(missing_ok=True)
    lacking = list(filter(Packages().lacks_module, _installed_kernels()))
    if ready := {kernel: update for kernel, update in _load()["ready"].items() if kernel in lacking}:
        _save({"ready": ready, "waiting": {}})
        return
    shutil.rmtree(FOLDER)
    for path in (ENABLED, UNIT, PROGRAM):
        Path(path).unlink(missing_ok=True)


def main(arguments: list[str]) -> str | None:
    """Returns the error."""
    commands = {"prepare": lambda: prepare(arguments[1:]), "boot": boot, "shutdown": shutdown, "leave": leave}
    if not arguments or arguments[0] not in commands:
        return __doc__
    if os.geteuid() or _INSTALLING in os.environ:  # Anyone's apt runs the hooks, and so does this program's own.
        return None
    os.umask(0o022)
    os.environ.update(LC_ALL="C", PATH="/usr/sbin:/usr/bin:/sbin:/bin")
    try:
        FOLDER.mkdir(exist_ok=True)
        fcntl.flock(os.open(FOLDER / "lock", os.O_CREAT | os.O_WRONLY, 0o600), fcntl.LOCK_EX)
        commands[arguments[0]]()
    except (UpdateError, OSError) as error:
        return f"gpulab: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

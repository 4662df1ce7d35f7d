"""apt and dpkg, through their commands. The stock apt module cannot run where the system's Python is too old."""

from __future__ import annotations

import os
import re
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

from gpulab.host.errors import StepError, tail
from gpulab.host.linux.commands import output_of
from gpulab.host.steps import Network

LOCK_SECONDS = 600
PIN = "/etc/apt/preferences.d/gpulab-nvidia"
UPDATES = "/usr/local/sbin/gpulab-driver-updates"
UPDATES_UNIT = "/etc/systemd/system/gpulab-driver-updates.service"
_BRANCH_IN_NAME = re.compile(r"((lib)?nvidia-|xserver-xorg-video-nvidia-)[a-z0-9-]*?\b[0-9]{3}\b.*")
_FAMILY = re.compile(r"(lib)?nvidia-|xserver-xorg-video-nvidia|libnvsdm|cuda-drivers")
_OWN_VERSION = ("nvidia-settings", "nvidia-modprobe")  # Ubuntu builds these from other sources than the driver's.
_SIGNED_MODULES = "linux-modules-nvidia-"


def installed(*patterns: str) -> dict[str, dict[str, Any]]:
    """By name: version, held, and broken for a package whose installation stopped halfway."""
    listing = output_of("dpkg-query", "-W", "-f", "${db:Status-Abbrev}\t${binary:Package}\t${Version}\n", *patterns)[1]
    return {
        name.replace(":amd64", ""): {"version": version, "held": status[0] == "h", "broken": status[1] in "HUF"}
        for status, name, version in (line.split("\t") for line in listing.splitlines() if line.count("\t") == 2)
        if status[1] not in "nc"
    }


def is_of_driver(name: str, version: str) -> bool:
    """NVIDIA's own packages have no branch in their names from 590 on, so the version counts too."""
    by_version = _FAMILY.match(name) and re.match(r"[0-9]{3}\.[0-9]", version) and name not in _OWN_VERSION
    return bool(by_version or _BRANCH_IN_NAME.fullmatch(name) or name.startswith(_SIGNED_MODULES))


def driver_packages() -> dict[str, dict[str, Any]]:
    """The installed ones."""
    found = installed("*nvidia*", "libnvsdm*", "cuda-drivers*")
    return {name: each for name, each in found.items() if is_of_driver(name, each["version"])}


def attempt(*command: str) -> tuple[int | None, str]:
    """Wait while another program, such as unattended-upgrades, holds one of apt's locks.

    Packages' scripts cannot reach systemd, since its daemon-reload takes the GPUs from running containers.
    """
    os.environ.update(DEBIAN_FRONTEND="noninteractive", NEEDRESTART_SUSPEND="1")
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        status, output = output_of("env", "SYSTEMD_OFFLINE=1", *command, seconds=3600)
        busy = status and re.search("Could not get lock|locked by another process", output)
        if not busy or time.monotonic() > deadline:
            return status, re.sub(r"(?<=://)[^/\s]*@", "", output)
        time.sleep(2)


def run(*command: str) -> str:
    status, output = attempt(*command)
    if status != 0:
        raise StepError(f"'{' '.join(command[:2])}' failed:\n{tail(output)}")
    return output


@contextmanager
def connection(settings: Network) -> Iterator[list[str]]:
    """apt's options for this run. It reads the certificates as the user _apt."""
    from gpulab.host import network  # It is slow to import, and a look does not need it.

    network.set_proxy(settings)
    options = ["-o", "Acquire::Retries=3"]
    if not settings["ca"]:
        yield options
        return
    with tempfile.NamedTemporaryFile(prefix="gpulab-", suffix=".crt") as bundle:
        with suppress(OSError):
            bundle.write(Path("/etc/ssl/certs/ca-certificates.crt").read_bytes() + b"\n")
        bundle.write(settings["ca"].encode())
        bundle.flush()
        os.chmod(bundle.name, 0o644)
        yield [*options, "-o", f"Acquire::https::CaInfo={bundle.name}"]

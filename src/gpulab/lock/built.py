"""The wheel that hosts get for a source archive. It is named after its inputs, so whoever builds it, it is the same."""

import hashlib
import json

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.fetch.file import File, Files
from gpulab.lock.model import LockedStack, SourceBuild, identity

# A lock of format 1 or 2 does not say what a package is built against, so all of its stack counts, under this key.
STACK = "stack"
_PLATFORMS = {"linux": "linux_x86_64", "windows": "win_amd64"}


def build_of(entry: LockedStack, archive: File) -> SourceBuild | None:
    """None in a lock of format 1 or 2."""
    return next((each for each in entry.sources if each.package == archive.package[0]), None)


def wheel_of(entry: LockedStack, os: OS, archive: File) -> File:
    """It has no hash, since two builds of it need not have the same bytes."""
    build, python = build_of(entry, archive), Version(entry.versions["python"]).series
    against = build.against if build else {STACK: identity(entry.wheels)}
    inputs = json.dumps([archive.identity, str(python), os, against.get(STACK, against)], sort_keys=True)
    name, version = (each.replace("-", "_") for each in archive.package)
    wheel = f"{name}-{version}-cp{python.parts[0]}{python.parts[1]}-none-{_PLATFORMS[os]}.whl"
    return File("built", f"{hashlib.sha256(inputs.encode()).hexdigest()[:32]}/{wheel}", first_use=True)


def installed(entry: LockedStack, os: OS) -> Files:
    """The stack's wheels, as a host gets them."""
    return tuple(wheel_of(entry, os, file) if file.is_archive else file for file in entry.wheels)

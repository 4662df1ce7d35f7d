"""The driver packages that apt offers, once its lists are fresh."""

from __future__ import annotations

import platform
import re

from gpulab.host.errors import StepError, tail
from gpulab.host.linux import apt, gpu_facts
from gpulab.host.linux.commands import output_of
from gpulab.host.root import Root
from gpulab.host.steps import Params


def _field(stanza: str, name: str) -> str:
    found = re.search(rf"^{name}: (.*)", stanza, re.MULTILINE)
    return found[1] if found else ""


def _cards(stanza: str) -> str:
    """The PCI ids that a driver package says it supports."""
    return " ".join(sorted(set(re.findall(r"v000010ded0000(\w{4})", _field(stanza, "Modaliases").lower()))))


def _kernel_metapackages() -> list[Params]:
    """The installed ones, such as linux-image-generic-hwe-24.04. They decide which kernel comes next."""
    fields = "${db:Status-Abbrev}\t${Package}\t${Version}\t${Depends}\n"
    lines = output_of("dpkg-query", "-W", "-f", fields, "linux-image-[a-z]*")[1].splitlines()
    return [
        {"name": name, "version": version, "origin": "", "depends": depends}
        for status, name, version, depends in (line.split("\t") for line in lines if line.count("\t") == 3)
        if status[1] == "i"
    ]


def act(root: Root, params: Params) -> Params:
    with root.step(), apt.connection(params["network"]) as options:
        status, output = apt.attempt("apt-get", "update", *options)
    if "Conflicting values set for option" in output or "list of sources could not be read" in output:
        files = output_of("grep", "-rlE", "nvidia|cuda", "/etc/apt/sources.list", "/etc/apt/sources.list.d", "-s")[1]
        raise StepError(
            f"apt cannot read its sources:\n{tail(output, 4)}\n"
            f"Keep one entry for each repository. NVIDIA's are in: {', '.join(files.split()) or 'none of the files'}."
        )
    names = apt.run("apt-cache", "pkgnames").split()
    kernel = f"({'|'.join(re.escape(each) for each in (platform.release(), gpu_facts.next_kernel()) if each)})"
    # The archive keeps the modules of every past kernel. The metapackages are those with no kernel's number.
    modules = rf"linux-modules-nvidia-(.*-{kernel}|(?!.*-[0-9]+\.[0-9]+\.[0-9]+-).*)"
    drivers = "nvidia-(driver|utils)-.*|(nvidia-fabricmanager|libnvidia-nscq)(-[0-9]+)?"
    wanted = f"{drivers}|linux-headers-{kernel}|{modules}"
    names = [name for name in names if re.fullmatch(wanted, name)]
    stanzas = apt.attempt("apt-cache", "show", *names)[1].split("\n\n") if names else []
    keys = {"name": "Package", "version": "Version", "origin": "Origin", "depends": "Depends"}
    packages: list[Params] = [
        {"cards": _cards(stanza), **{key: _field(stanza, field) for key, field in keys.items()}} for stanza in stanzas
    ]
    packages += _kernel_metapackages()
    packages += [{"name": name, "version": "", "origin": "", "depends": ""} for name in apt.installed("nvidia-prime")]
    # One broken source, such as NVIDIA's with its retired key, does not keep the others from being refreshed.
    # One that cannot be reached is only a warning to apt.
    failed = status or "W: Failed to fetch" in output
    return {"changed": True, "packages": packages, "trouble": tail(output, 4) if failed else ""}

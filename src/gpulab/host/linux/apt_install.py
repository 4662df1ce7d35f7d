"""The system's own packages that stacks need."""

from __future__ import annotations

import re
import shutil

from gpulab.host.errors import StepError, tail
from gpulab.host.linux import apt
from gpulab.host.linux.commands import SYSTEM_PATH, output_of
from gpulab.host.root import Root
from gpulab.host.steps import Params


def _installed() -> set[str]:
    """With the names that they stand in for, as libglib2.0-0t64 does for libglib2.0-0."""
    lines = output_of("dpkg-query", "-W", "-f", "${db:Status-Abbrev}\t${Package}, ${Provides}\n")[1].splitlines()
    names = (line.partition("\t")[2] for line in lines if line[1:2] == "i")
    return {each.split()[0] for line in names for each in line.split(",") if each.strip()}


def lacking(needs: list[str], packages: list[str]) -> Params:
    """`needs` are libraries and programs."""
    libraries, has_apt = output_of("ldconfig", "-p")[1], bool(shutil.which("apt-get", path=SYSTEM_PATH))
    lacks = [each for each in needs if f"\t{each} " not in libraries and not shutil.which(each, path=SYSTEM_PATH)]
    installed = _installed() if packages else set()
    return {"has_apt": has_apt, "lacks": lacks, "lacks_packages": [each for each in packages if each not in installed]}


def act(root: Root, params: Params) -> Params:
    """It removes nothing, and leaves NVIDIA's driver as it is."""
    with root.step(), apt.connection(params["network"]) as options:
        said = apt.attempt("apt-get", "update", *options)[1]
        # apt would take a name that it does not know for a pattern.
        known = set(apt.run("apt-cache", "pkgnames", "--all-names").split())
        if unknown := [each for each in params["packages"] if each not in known]:
            why = f" Its lists could not be refreshed:\n{tail(said, 3)}" if "Failed to" in said else ""
            raise StepError(f"apt has no package {', '.join(unknown)}. Check the name, and apt's sources.{why}")
        command = [
            "apt-get",
            "install",
            "--yes",
            "--no-install-recommends",
            "--no-remove",
            *options,
            *params["packages"],
        ]
        changes = re.findall(r"(?m)^Inst (\S+) (?:\[\S+\] )?\((\S+)", apt.run(*command, "--simulate"))
        if driver := [name for name, version in changes if apt.is_of_driver(name.partition(":")[0], version)]:
            raise StepError(
                f"Installing {', '.join(params['packages'])} would change NVIDIA's driver ({', '.join(driver[:3])}). "
                "Take it out of 'system_packages'. For a compiler, set nvcc: true."
            )
        apt.run(*command)
    return {"changed": bool(changes)}

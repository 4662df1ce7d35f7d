"""Setting up the installed driver, so that upgrades keep it in step with the kernel."""

from __future__ import annotations

import os
from pathlib import Path

from gpulab.host.errors import StepError, tail
from gpulab.host.files import remove, write_file
from gpulab.host.linux import apt, dkms, gpu_facts
from gpulab.host.linux.commands import output_of
from gpulab.host.root import Root
from gpulab.host.steps import Params


def _prepare_kernels(setup: Params, connection: list[str]) -> list[str]:
    """The driver works now, so a failure here is a warning."""
    warnings = []
    try:
        if setup["packages"]:
            apt.attempt("apt-get", "update", *connection)
            apt.run("apt-get", "install", "--yes", "--no-install-recommends", *connection, *setup["packages"])
        if setup["build_for"]:
            dkms.build(setup["version"], setup["build_for"])
    except StepError as error:
        warnings.append(f"The next kernel has no driver yet. {error}")
    status, output = apt.attempt(apt.UPDATES, "prepare", *connection)
    return warnings + [f"The driver's updates could not be prepared: {tail(output, 4)}"] * (status != 0)


def _enable_updates(start: bool) -> None:
    unit = Path(apt.UPDATES_UNIT)
    link = unit.parent / "multi-user.target.wants" / unit.name
    if not os.path.lexists(link):
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(unit)
    if start:  # Only a service that has started is stopped at the shutdown.
        output_of("systemctl", "start", unit.name)


def _start_fabric_manager() -> None:
    if output_of("systemctl", "start", gpu_facts.FABRIC_MANAGER, seconds=3600)[0] != 0:
        log = output_of("journalctl", "--boot", "--no-pager", "--output=cat", "--unit", gpu_facts.FABRIC_MANAGER)[1]
        raise StepError(
            f"The fabric manager does not start, so CUDA fails with error 802:\n{tail(log, 5)}\n"
            "Read /var/log/fabricmanager.log on the host."
        )


def act(root: Root, params: Params) -> Params:
    """systemd is never reloaded, since that takes the GPUs from running containers. The next boot reads the files."""
    setup = params["setup"]
    with root.step(), apt.connection(params["network"]) as connection:
        if setup["release"]:  # First, since the old pin is the proof that the holds are gpulab's.
            apt.run("apt-mark", "unhold", *setup["release"])
        for path, text in setup["files"].items():
            if text:
                write_file(Path(path), text)
            else:
                remove(Path(path))
        _enable_updates(setup["start"])
        warnings = _prepare_kernels(setup, connection)
        if setup["persistence"] and setup["start"]:
            status, output = output_of("nvidia-smi", "--persistence-mode=1")
            warnings += [f"Persistence mode is off until the next boot: {tail(output, 4)}"] * (status != 0)
        if setup["fabric_manager"]:
            apt.run("systemctl", "enable", "--no-reload", gpu_facts.FABRIC_MANAGER)
        if setup["fabric_manager"] and setup["start"]:
            _start_fabric_manager()
    return {"changed": True, "trouble": warnings}

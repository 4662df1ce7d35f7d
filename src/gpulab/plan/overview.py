"""What a run tells the report about a host: its hardware, who is using it, and where each stack stands."""

from typing import Any

from gpulab.plan.choose import entry_for
from gpulab.plan.host import Host
from gpulab.plan.rows import ROLLED_BACK, Row, as_recorded, row
from gpulab.plan.stacks.builds import wanted_id
from gpulab.plan.steps import Description


def _failure(host: Host, stack: Description) -> Row | None:
    last = host.facts.last_verification(stack)
    return as_recorded(stack["name"], last) | {"versions": stack["versions"]} if last.get("failed") else None


def describe(host: Host) -> dict[str, Any]:
    facts = host.facts
    system = "Windows" + " Server" * (facts.distribution == "server") if facts.os == "windows" else facts.distribution
    gpus = [
        {"name": gpu.name, "used_mib": used, "total_mib": total}
        for gpu, (used, total) in zip(facts.smi.gpus, facts.smi.memory, strict=True)
    ]
    return {
        "os": facts.os,
        "system": f"{system[:1].upper()}{system[1:]} {facts.release}",
        "driver": str(facts.smi.driver or ""),
        "gpus": gpus or [{"name": gpu.name, "used_mib": None, "total_mib": None} for gpu in facts.gpus(host.catalog)],
        "jobs": [{"user": "", "mib": None, **job} for job in facts.compute_jobs],
        "kept": facts.kept,
        "live": {stack["name"]: _failure(host, stack) for stack in host.live_stacks},
    }


def _drift(host: Host, name: str) -> str:
    stack, facts = host.active(name), host.facts
    if not stack:
        return ""
    return host.damage(stack) or ("" if facts.published[name]["intact"] else "its name or kernel was changed")


def stack_details(host: Host, name: str) -> dict[str, Any]:
    stack, entry = host.active(name), entry_for(host, name)
    wanted = entry and wanted_id(entry, host.file.stacks[name])
    found = {
        "versions": stack and stack["versions"],
        "variant": stack and stack.get("variant"),
        "drift": _drift(host, name),
    }
    return found | {"locked": entry and entry.inputs, "wanted": wanted}


def shortfall(host: Host, name: str) -> Row | None:
    """What is amiss with an active stack, even if it passes verification."""
    stack, entry = host.active(name), entry_for(host, name)
    if drift := _drift(host, name):
        return row(name, "drift", f"{drift}: run site.yml to repair it.", "drift")
    if stack and entry and stack["wanted"] != wanted_id(entry, host.file.stacks[name]):
        held = host.facts.published[name]["held"]
        return row(name, ROLLED_BACK if held else "behind the lock", "" if held else "Run site.yml.", "behind")
    return None

"""After a failure, a stack's files are read in full. A look at their sizes, times and modes has found nothing."""

import json
from collections.abc import Callable
from dataclasses import replace

from gpulab.instack.audit import MARK
from gpulab.plan import records
from gpulab.plan.host import Host
from gpulab.plan.step_types import Description
from gpulab.plan.steps import Plan


def suspects(host: Host, plan: Plan) -> list[Description]:
    """The builds that failed, and their names' previous builds, which share files with them."""
    found: dict[str, Description] = {}
    for step in plan.verifications:
        stack, history = step["candidates"][0], records.history(host.facts.published, step["name"])
        for each in filter(None, (stack, history.get("stack"))):
            if host.facts.last_verification(each).get("suspect"):
                found |= {one["env"]: one for one in (each, history.get("previous")) if one and not host.damage(one)}
    return list(found.values())


def audited(host: Host, stacks: list[Description], audit: Callable[[Description], str]) -> Host:
    """The host with the damage that `audit` finds. That runs instack/audit.py in a stack, and gives what it printed."""
    damage: dict[str, str] = {}
    for stack in stacks:
        _, finished, found = audit(stack).rpartition(MARK)
        damage |= json.loads(found.splitlines()[0]) if finished else {stack["env"]: "its Python does not run"}
    return replace(host, facts=replace(host.facts, builds=host.facts.builds | damage))

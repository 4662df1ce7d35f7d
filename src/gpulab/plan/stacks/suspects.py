"""After a failure, a stack's files are read in full. A look at their sizes, times and modes has found nothing."""

from dataclasses import replace

from gpulab.host.steps import Params
from gpulab.plan import records
from gpulab.plan.host import Host
from gpulab.plan.model import Plan


def suspects(host: Host, plan: Plan) -> list[str]:
    """The builds that failed, and their names' previous builds, which share files with them."""
    found: set[str] = set()
    for step in plan.verifications:
        stack, history = step["candidates"][0], records.history(host.facts.published, step["name"])
        for each in filter(None, (stack, history.get("stack"))):
            if host.facts.last_verification(each).get("suspect"):
                found.update(
                    *(one["builds"] for one in (each, history.get("previous")) if one and not host.damage(one))
                )
    return sorted(found)


def audited(host: Host, audit: Params) -> Host:
    """The host with the damage that its audit has found."""
    facts = host.facts
    facts = replace(facts, builds=facts.builds | audit["builds"], mendable=facts.mendable | audit["mendable"])
    return replace(host, facts=facts)

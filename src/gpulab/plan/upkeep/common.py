"""What these plans share."""

from collections.abc import Sequence

from gpulab.base.errors import GpulabError
from gpulab.plan.host import Host, require_supported
from gpulab.plan.model import Plan
from gpulab.plan.stacks import publish
from gpulab.plan.steps import Description, SwitchStep


def start(host: Host) -> Plan:
    require_supported(host)
    return Plan(host.facts.os, host.facts.root, host.facts.serial)


def require_records(host: Host, wanted: Sequence[str] = ()) -> None:
    """Without its record, nothing tells which builds a name has, or what was written for it."""
    facts = host.facts
    unrecorded = [f"published/{name}" for name in facts.names if name not in facts.published and name in wanted]
    lost = facts.unreadable or unrecorded
    if lost:
        raise GpulabError(
            f"Nothing was changed, because {host.paths.under_root('records', lost[0])}.json cannot be read.",
            "Run site.yml, which repairs it.",
        )


def stack_names(host: Host) -> list[str]:
    return [spec.name for spec in host.settings.stack_specs(host.file, host.facts.os)]


def add_shared(host: Host, plan: Plan, stacks: list[Description]) -> None:
    """Only when the system's CUDA changes hands, since a full disk may have no room for it."""
    if shared := host.facts.published.get(publish.SHARED):
        switch = publish.shared_switch(host, shared["builds"][0], publish.system_cuda(host, stacks))
        if switch["record"]["builds"] != shared["builds"] or not shared["intact"]:
            _require_whole(host, switch)
            plan.switches.append(switch)


def _require_whole(host: Host, switch: SwitchStep) -> None:
    """The host would refuse this switch, but only after the others."""
    sealed = host.facts.builds.keys() - set(host.facts.unsealed)
    if lost := [build for build in switch["record"]["builds"] if build not in sealed]:
        raise GpulabError(
            f"Nothing was changed, because a record of {lost[0]} cannot be read.", "Run site.yml, which repairs it."
        )

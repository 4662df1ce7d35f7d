"""The plan of rollback.yml."""

from collections.abc import Sequence

from gpulab.base.errors import GpulabError
from gpulab.base.text import suggest
from gpulab.plan.choose import entry_for
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.origins import Origins
from gpulab.plan.rows import as_recorded, row
from gpulab.plan.stacks import publish, verification
from gpulab.plan.stacks.builds import title, wanted_id
from gpulab.plan.steps import Description
from gpulab.plan.upkeep.common import add_shared, require_records, stack_names, start


def plan_rollback(host: Host, only: Sequence[str]) -> Plan:
    plan = start(host)
    for name in only:
        if not host.file.find(name):
            raise GpulabError(f"gpulab_rollback names the unknown stack '{name}'.", suggest(name, host.file.stacks))
    require_records(host, stack_names(host))
    stacks = {name: stack for name in stack_names(host) if (stack := host.active(name))}
    for name in stack_names(host):
        if only and name.lower() not in map(str.lower, only):
            continue
        if name in stacks:
            stacks[name] = _roll_back(host, plan, stacks[name])
        else:
            plan.rows.append(row(name, "not installed", "It has no build to return to.", "skipped"))
    add_shared(host, plan, list(stacks.values()))
    plan.writes = bool(plan.switches)
    return plan


def _roll_back(host: Host, plan: Plan, current: Description) -> Description:
    """Returns what the name will lead to."""
    name = current["name"]
    record = host.facts.published[name]
    target: Description | None = current if record["held"] else record["previous"]
    if target is None:
        plan.rows.append(row(name, "unchanged", "It has no earlier build."))
        return current
    if damage := host.damage(target):
        fix = (
            "Run site.yml, which repairs it."
            if all(map(host.facts.usable, target["builds"]))
            else "Pin its versions instead."
        )
        raise GpulabError(f"The previous build of {name} is damaged: {damage}.", fix)
    if record["held"] and record["intact"]:
        plan.rows.append(as_recorded(name, host.facts.last_verification(current), held=True))
        return current
    entry = entry_for(host, name)
    locked = entry and wanted_id(entry, host.file.stacks[name])
    # From a checkout that is behind, the rollback has to hold against the newer lock.
    held = record["held"] or (locked if locked and not Origins(host).is_behind(name, locked) else current["wanted"])
    # The two builds share files, so what broke the live one may have broken this one too.
    if host.facts.last_verification(target).get("again", True) or host.facts.last_verification(current).get("failed"):
        step = verification.verification(host, [target], record=True)
        if target["env"] != current["env"]:
            step["asked"][target["env"]]["role"] = "replacement"
        plan.verifications.append(step)
    plan.switches.append(publish.stack_switch(host, target, held))
    plan.changes.append(f"{name}: back to the previous build, {title(current)} -> {title(target)}")
    plan.rows.append(row(name, "to roll back", state="behind"))
    return target

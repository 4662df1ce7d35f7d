"""The plans of prune.yml and remove.yml."""

from collections.abc import Iterable, Sequence

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed, suggest
from gpulab.plan import records
from gpulab.plan.choose import is_ruled_out
from gpulab.plan.driver import steps as driver_steps
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.origins import ABSENT, Origins
from gpulab.plan.rows import row
from gpulab.plan.stacks import publish
from gpulab.plan.upkeep.common import add_shared, require_records, stack_names, start


def _require_successors(host: Host, withdrawals: list[str]) -> None:
    """A name that is misspelt in the list would otherwise cost the users their stack."""
    specs = host.settings.stack_specs(host.file, host.facts.os)
    missing = (spec for spec in specs if not records.history(host.facts.published, spec.name))
    if withdrawals and (names := [spec.name for spec in missing if not (spec.optional and is_ruled_out(host, spec))]):
        raise GpulabError(
            f"Nothing was changed. This would withdraw {listed(withdrawals)}, while {listed(names)} is not installed.",
            "Check the names, and run site.yml first. "
            f"If that lacks the room, run playbooks/remove.yml -e gpulab_remove={withdrawals[0]}.",
        )


def _builds_of(host: Host, names: Iterable[str]) -> set[str]:
    stacks = (host.facts.published[name][key] for name in names for key in ("stack", "previous"))
    return {build for stack in stacks if stack for build in stack["builds"]}


def _awaiting(host: Host, origins: Origins, names: list[str]) -> set[str]:
    """The environments that gpulab_switch has left without a name."""
    awaited = {origins.awaited(name) for name in names} - {""}
    return {key.partition(".")[0] for key, each in host.facts.passes.items() if each.get("ahead") in awaited}


def _hand_over_cuda(host: Host, plan: Plan, staying: list[str]) -> None:
    published = host.facts.published
    add_shared(host, plan, [stack for name in staying if (stack := records.history(published, name).get("stack"))])


def _delete_others(host: Host, plan: Plan, keep: set[str], origins: Origins) -> None:
    for stack, end in origins.withdrawn():
        if not host.damage(stack) and not keep.issuperset(stack["builds"]):
            keep = keep.union(stack["builds"])
            plan.notices.append(
                f"{stack['name']}: its build stays until {end:%Y-%m-%d}, in case you put it back in the list. "
                f"To free the disk now, run playbooks/remove.yml -e gpulab_remove={stack['name']}."
            )
    plan.keep_builds, plan.origins = sorted(keep), origins.to_write
    if count := len(host.facts.builds.keys() - keep):
        plan.changes.append(f"remove {count} old build{'s' * (count > 1)}, except what is in use")


def plan_prune(host: Host) -> Plan:
    plan, origins = start(host), Origins(host)
    published, wanted = host.facts.published, stack_names(host)
    require_records(host, wanted)
    # A name whose letter case has changed stays until the new one leads somewhere.
    renamed = [name.lower() for name in wanted if name not in host.facts.names]
    names = [name for name in published if name in wanted or name.lower() in renamed]
    plan.withdrawals = [name for name in published if name not in (*names, publish.SHARED)]
    for name in plan.withdrawals:
        if name.lower() not in map(str.lower, wanted):
            origins.ask(name, ABSENT, {}, host.active(name))
    _require_successors(host, plan.withdrawals)
    _hand_over_cuda(host, plan, wanted)
    plan.changes = [f"{name}: no longer in this host's list, so its name goes" for name in plan.withdrawals]
    conda = published.get(publish.SHARED, {}).get("builds", [])[:1]
    _delete_others(host, plan, _builds_of(host, names).union(conda, _awaiting(host, origins, wanted)), origins)
    plan.writes = bool(host.facts.has_records or host.facts.serial)
    return plan


def plan_remove(host: Host, only: Sequence[str] | None = None) -> Plan:
    plan = start(host)
    require_records(host)
    if only is not None:
        return _remove_stacks(host, plan, only)
    plan.withdrawals, plan.everything = sorted(host.facts.published), True
    plan.writes = bool(host.facts.has_records or host.facts.serial)
    plan.changes = [f"remove every stack, and gpulab's files in {host.facts.root}"] * plan.writes
    driver_steps.add_removal(plan, host)
    return plan


def _remove_stacks(host: Host, plan: Plan, only: Sequence[str]) -> Plan:
    if not only:
        raise GpulabError("gpulab_remove names no stack.", "Give it names, or unset it to remove gpulab as a whole.")
    origins, live = Origins(host), [stack["name"] for stack in host.live_stacks]
    doomed: set[str] = set()
    for name in only:
        present = [each for each in live if each.lower() == name.lower()]
        withdrawn = [stack for stack, _ in origins.withdrawn() if stack["name"].lower() == name.lower()]
        if present or withdrawn:
            plan.withdrawals += present
            doomed.update(_builds_of(host, present), *(stack["builds"] for stack in withdrawn))
            origins.removed(name)
            plan.writes = True
        elif host.file.find(name) or origins.has(name):
            plan.rows.append(row(name, "not installed", "", "skipped"))
        else:
            raise GpulabError(
                f"gpulab_remove names the unknown stack '{name}'.", suggest(name, {*live, *host.file.stacks})
            )
    if plan.writes:
        staying = [name for name in live if name not in plan.withdrawals]
        _hand_over_cuda(host, plan, [name for name in dict.fromkeys(stack_names(host) + staying) if name in staying])
        plan.changes = [f"{name}: its name goes" for name in plan.withdrawals]
        others = {*host.facts.builds, *host.facts.unsealed} - doomed
        _delete_others(host, plan, others | _builds_of(host, staying), origins)
    return plan

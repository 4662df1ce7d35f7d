"""The plans of the other playbooks. They work from the host's own records, so they need no package source."""

from collections.abc import Iterable, Sequence

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed, suggest
from gpulab.plan import health, overview, records
from gpulab.plan.choose import entry_for, is_ruled_out
from gpulab.plan.driver import decision as driver
from gpulab.plan.driver import steps as driver_steps
from gpulab.plan.host import Host, require_supported
from gpulab.plan.origins import ABSENT, Origins
from gpulab.plan.stacks import publish, verification
from gpulab.plan.stacks.builds import Description, title, wanted_id
from gpulab.plan.step_types import SwitchStep
from gpulab.plan.steps import DRIVER_ROW, Plan, as_recorded, row


def _start(host: Host) -> Plan:
    require_supported(host)
    return Plan(host.facts.os, host.facts.root, host.facts.serial)


def _require_records(host: Host, wanted: Sequence[str] = ()) -> None:
    """Without its record, nothing tells which builds a name has, or what was written for it."""
    facts = host.facts
    unrecorded = [f"published/{name}" for name in facts.names if name not in facts.published and name in wanted]
    lost = facts.unreadable or unrecorded
    if lost:
        raise GpulabError(
            f"Nothing was changed, because {host.paths.under_root('records', lost[0])}.json cannot be read.",
            "Run site.yml, which repairs it.",
        )


def _stack_names(host: Host) -> list[str]:
    return [spec.name for spec in host.settings.stack_specs(host.file, host.facts.os)]


def plan_verify(host: Host) -> Plan:
    plan = _start(host)
    missing = []
    for spec in host.settings.stack_specs(host.file, host.facts.os):
        if stack := host.active(spec.name):
            plan.verifications.append(verification.verification(host, [stack], record=False))
            plan.rows.append(row(spec.name, "not verified", "", "behind", **overview.stack_details(host, spec.name)))
            if shortfall := overview.shortfall(host, spec.name):
                plan.standing[spec.name] = shortfall
        elif spec.optional:
            plan.rows.append(row(spec.name, "skipped", "It is optional, and is not installed.", "skipped"))
        else:
            missing.append(spec.name)
            plan.rows.append(row(spec.name, "not installed", "Run site.yml.", "behind"))
    if driver.restart_asked(host):
        plan.rows.append(row(DRIVER_ROW, "reboot pending", "Reboot, and run site.yml.", "reboot"))
    elif not plan.verifications and not missing and host.gpus:
        if not host.facts.smi.driver:
            raise GpulabError(f"No driver answers ({host.facts.smi.complaint}).", "Run site.yml.")
        plan.rows.append(row(DRIVER_ROW, str(host.facts.smi.driver)))
    plan.rows += health.rows(host) + driver_steps.held_kernel_rows(host)
    if missing:
        plan.missing = f"Not installed on this host: {', '.join(missing)}. Run site.yml."
    return plan


def plan_benchmark(host: Host) -> Plan:
    plan = plan_verify(host)
    plan.benchmarks, plan.verifications = plan.verifications, []
    plan.rows = [each for each in plan.rows if each["stack"] not in (step["name"] for step in plan.benchmarks)]
    return plan


def _add_shared(host: Host, plan: Plan, stacks: list[Description]) -> None:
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


def plan_rollback(host: Host, only: Sequence[str]) -> Plan:
    plan = _start(host)
    for name in only:
        if not host.file.find(name):
            raise GpulabError(f"gpulab_rollback names the unknown stack '{name}'.", suggest(name, host.file.stacks))
    _require_records(host, _stack_names(host))
    stacks = {name: stack for name in _stack_names(host) if (stack := host.active(name))}
    for name in _stack_names(host):
        if only and name.lower() not in map(str.lower, only):
            continue
        if name in stacks:
            stacks[name] = _roll_back(host, plan, stacks[name])
        else:
            plan.rows.append(row(name, "not installed", "It has no build to return to.", "skipped"))
    _add_shared(host, plan, list(stacks.values()))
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
        raise GpulabError(f"The previous build of {name} is damaged: {damage}.", "Pin its versions instead.")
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


def _hand_over_cuda(host: Host, plan: Plan, staying: list[str]) -> None:
    published = host.facts.published
    _add_shared(host, plan, [stack for name in staying if (stack := records.history(published, name).get("stack"))])


def _delete_others(host: Host, plan: Plan, keep: set[str], origins: Origins) -> None:
    for stack, end in origins.withdrawn():
        if not host.damage(stack) and not keep.issuperset(stack["builds"]):
            keep = keep.union(stack["builds"])
            plan.notices.append(
                f"{stack['name']}: its build stays until {end:%Y-%m-%d}, in case you put it back in the list. "
                f"To free the disk now, run playbooks/remove.yml -e gpulab_remove={stack['name']}."
            )
    plan.keep_builds, plan.origins = sorted(keep), origins.to_write
    plan.changes += [f"remove {build} unless it is in use" for build in host.facts.builds if build not in keep]


def plan_prune(host: Host) -> Plan:
    plan, origins = _start(host), Origins(host)
    published, wanted = host.facts.published, _stack_names(host)
    _require_records(host, wanted)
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
    _delete_others(host, plan, _builds_of(host, names).union(conda), origins)
    plan.writes = bool(host.facts.has_records or host.facts.serial)
    return plan


def plan_remove(host: Host, only: Sequence[str] | None = None) -> Plan:
    plan = _start(host)
    _require_records(host)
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
        _hand_over_cuda(host, plan, [name for name in dict.fromkeys(_stack_names(host) + staying) if name in staying])
        plan.changes = [f"{name}: its name goes" for name in plan.withdrawals]
        others = {*host.facts.builds, *host.facts.unsealed} - doomed
        _delete_others(host, plan, others | _builds_of(host, staying), origins)
    return plan

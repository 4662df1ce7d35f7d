"""The plan of site.yml: bring a host to the lock."""

from gpulab.base import text
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.fetch.file import File
from gpulab.lock.built import installed
from gpulab.plan import health, overview, records, wording
from gpulab.plan.choose import Choice, Chosen, choose
from gpulab.plan.driver.decision import DriverPlan, Needs, plan_driver
from gpulab.plan.driver.steps import add_driver
from gpulab.plan.host import Host, require_gpus, require_supported
from gpulab.plan.model import Plan, file_of
from gpulab.plan.origins import Origins
from gpulab.plan.rows import DRIVER_ROW, as_recorded, rolled_back, row
from gpulab.plan.stacks import publish, system_packages, verification
from gpulab.plan.stacks.builds import Builder, wanted_id
from gpulab.plan.steps import Description

# A download, its unpacked files and their bytecode, measured on current stacks and rounded up.
DISK_PER_BYTE = 4.2
DISK_FOR_DRIVER = 3e9
DISK_FOR_INSTALLER = 6e9
_SWITCH_LATER = "Run site.yml without gpulab_switch: false."
_ASSUMED_SIZES = {"nvidia": 2e9, "files": 2e9, "pytorch": 2e9, "built": 1e8}


def driver_needs(host: Host, choice: Choice) -> Needs:
    return Needs(host, [chosen.stack for chosen in choice.stacks if chosen.stack.cuda])


def plan_site(host: Host, verify_again: bool = False) -> Plan:
    require_supported(host)
    choice = choose(host)
    needs = driver_needs(host, choice)
    require_gpus(host, [stack.spec.name for stack in needs.stacks])
    plan = Plan(host.facts.os, host.facts.root, host.facts.serial, notices=choice.warnings)
    driver = plan_driver(needs, wanted=bool(needs.stacks) or not choice.stacks)
    add_driver(plan, driver, needs)
    plan.rows += health.rows(host)

    origins = Origins(host)
    if host.target.driver.version and driver.action != "none":
        origins.ask_driver(DRIVER_ROW, str(host.target.driver), replaces=driver.action == "install")
    earlier = {chosen.name: origins.choices(chosen.name) for chosen in choice.stacks}
    for chosen in choice.stacks:
        origins.ask(chosen.name, wanted_id(chosen.entry, chosen.stack.spec), _choices(host, chosen))
    plan.origins = origins.to_write

    builder = Builder(host, plan, [stack for stack, _ in origins.withdrawn()])
    plan.mends, plan.stored = host.facts.mendable, host.facts.store
    stacks = [
        _add_stack(host, plan, builder, chosen, driver, verify_again, earlier[chosen.name]) for chosen in choice.stacks
    ]
    plan.rows += [row(name, "skipped", reason, "skipped") for name, reason in choice.skipped.items()]
    system_packages.add(host, plan, choice.stacks)
    _add_other_repairs(host, plan)
    builder.refresh_unnamed()
    if stacks:
        _add_shared(host, plan, builder, stacks, driver)
    if (builder.uses_nvidia or driver.action == "install") and "nvidia" not in host.file.accept_licenses:
        raise GpulabError(
            "This would install NVIDIA's software, whose licences you have not accepted.",
            f"Read them (see docs/versions-file.md), then add to {host.file.path.name}: accept_licenses: [nvidia]",
        )
    if plan.recipes and host.facts.smart_app_control:
        raise GpulabError(
            "Smart App Control is on. It blocks programs that are not signed, such as Python.",
            "Turn it off in Windows Security, under App & browser control.",
        )
    _require_disk(host, plan)
    if host.facts.leftovers and not plan.changes and not plan.unfinished:
        plan.changes.append("remove what an unfinished run left behind")
    plan.lost_records = host.facts.unreadable
    plan.changes += [f"repair the unreadable record {name}" for name in plan.lost_records]
    plan.writes = bool(plan.changes or plan.verifications or plan.refreshes or plan.origins)
    return plan


def _choices(host: Host, chosen: Chosen) -> dict[str, str]:
    """What tells one state of a stack from another, by the names that its user knows."""
    entry, spec = chosen.entry, chosen.stack.spec
    locked = dict(file.package for file in entry.python + entry.wheels)
    packages = sorted(verification.chosen_packages(spec, host.facts.os, entry.versions["python"]))
    settings = {f"the variable {name}": value for name, value in spec.env.items()} | {"gpu_memory": spec.gpu_memory}
    # With the mark in front, no fingerprint reads as a version.
    marks = {name: f"#{fingerprint(value)}" for name, value in settings.items()}
    return {name: locked.get(name, "") for name in packages} | entry.versions | marks


def _add_stack(
    host: Host,
    plan: Plan,
    builder: Builder,
    chosen: Chosen,
    driver: DriverPlan,
    verify_again: bool,
    earlier: dict[str, str] | None,
) -> Description:
    """`earlier` is what the user had chosen for the live build."""
    name, record = chosen.name, records.history(host.facts.published, chosen.name)
    old, wanted = record.get("stack"), wanted_id(chosen.entry, chosen.stack.spec)
    held = record.get("held") == wanted
    if held and old and not all(map(host.facts.usable, old["builds"])):
        plan.notices.append(
            f"{name}: the rollback ends, because the build that it returned to is damaged: {host.damage(old)}."
        )
        held = False
    had = plan.files
    stack = old if held and old else builder.stack(chosen)
    plan.builds.setdefault(name, stack["builds"])
    switch = publish.stack_switch(host, stack, wanted if held else "")
    new_hooks = [builder.refresh(each) for each in (stack, switch["record"]["previous"]) if each]
    to_build = not all(map(host.facts.intact, stack["builds"]))
    to_verify = to_build or new_hooks[0] or verify_again or not verification.holds(host, stack)
    to_switch = not publish.is_current(host, switch)
    if waits := to_switch and not host.settings.switch:
        to_switch, plan.standing[name] = False, row(name, "not switched to", _SWITCH_LATER, "behind")
    blocked = driver.blocked.get(name)

    change = ""
    if any(new_hooks):
        plan.changes.append(f"{name}: update gpulab's start-up files in the builds that it has")
    if to_switch and host.settings.system and f"python-{name}" in host.facts.foreign_commands:
        own = host.paths.under_root("bin", f"python-{name}")
        plan.notices.append(f"{name}: /usr/bin/python-{name} is someone else's program, so users have to run {own}.")
    if to_build or (to_switch and not blocked):
        found = host.damage(old) if old and old["wanted"] == stack["wanted"] else ""
        moves = wording.versions(old, stack)
        if old and old["wanted"] != stack["wanted"]:
            moves += wording.choices(earlier, _choices(host, chosen), stack["versions"]) if earlier else []
            if had_files := host.facts.packages.get(old["env"]):
                plan.packages[name] = wording.packages(
                    had_files, chosen.entry.python + installed(chosen.entry, host.facts.os)
                )
        what = ", ".join(moves) or (f"repair ({found})" if found else "other dependencies or settings")
        if old and old["builds"] == stack["builds"] and not to_build:
            what = f"{'update' if record['intact'] else 'restore'} its name and kernel"
        what += f" (the {stack['variant']} build)" if "variant" in stack else ""
        sent = [file for file in plan.files if file not in had]
        download = _amount(sent + [file_of(each) for build in stack["builds"] for each in plan.mends.get(build, [])])
        change = f"{what}, {download}, {'after the' if driver.may_reboot and chosen.stack.cuda else 'no'} reboot"
        plan.changes.append(f"{name}: {change}" + ", no switch" * waits)
    prefix = host.paths.build(stack["env"])
    plan.environments[name] = {"prefix": prefix, "python": host.paths.python(prefix)}
    details = overview.stack_details(host, name)
    if blocked:
        plan.rows.append(row(name, "waiting for the driver", f"Not verified: {blocked}.", "reboot", **details))
        return stack
    if to_verify:
        step = verification.verification(host, [stack, *filter(None, [old])], record=True)
        plan.verifications.append(step | {"ahead": waits})
        switch["asked"] = step["asked"][stack["env"]]["digest"]
    else:
        plan.rechecks.append(verification.verification(host, [stack], record=False))
    if held:
        plan.standing[name] = rolled_back(name)
    if to_switch:
        plan.switches.append(switch)
    passed = host.facts.last_verification(stack)
    before, now = passed.get("seen", {}).get("driver"), host.facts.smi.driver
    if before and now and before != str(now) and host.facts.driver_record.get("version") != str(now):
        plan.notices.append(f"{name}: something other than gpulab replaced driver {before} with {now}.")
    if old and not to_build and (last := host.facts.last_verification(old)).get("failed"):
        shown = as_recorded(name, last)
    elif waits:
        shown = plan.standing[name]
    elif to_verify or to_switch:
        result, advice = "behind" if to_switch else "not verified", change and f"To do: {change}."
        shown = row(name, result, advice, "drift" if details["drift"] else "behind")
    else:
        shown = as_recorded(name, passed, held)
    plan.rows.append(row(**shown, **details))
    return stack


def _add_shared(host: Host, plan: Plan, builder: Builder, stacks: list[Description], driver: DriverPlan) -> None:
    owner = publish.system_cuda(host, stacks)
    if owner and owner["name"] in driver.blocked:
        owner = host.active(owner["name"])
    conda = builder.conda()
    plan.builds = {name: [conda, *builds] for name, builds in plan.builds.items()}
    switch = publish.shared_switch(host, conda, owner)
    if not host.facts.usable(conda) or (host.settings.switch and not publish.is_current(host, switch)):
        plan.switches += [switch] * host.settings.switch
        plan.changes.append(
            "conda and PATH for the host's users" + (f", with nvcc of {owner['name']}" if owner else "")
        )
    if host.settings.system and not host.facts.long_paths:
        plan.enable_long_paths = True
        plan.changes.append("enable long paths")


def _add_other_repairs(host: Host, plan: Plan) -> None:
    """A rollback or a user's environment may need a build that no stack of this run has."""
    facts = host.facts
    for build in sorted(plan.mends.keys() - plan.needed):
        plan.changes.append(f"repair {build} ({facts.builds[build]}), {_amount(list(map(file_of, plan.mends[build])))}")
    if plan.recipes:
        plan.salvage = [build for build in facts.builds if not facts.usable(build) and build not in facts.unsealed]
    if facts.lacks_python and facts.has_records:
        plan.changes.append("install gpulab's own Python")


def _amount(files: list[File]) -> str:
    """A lock may lack some sizes."""
    built = sorted({file.package[0] for file in files if file.source == "built"})
    known = text.size(sum(file.size for file in set(files)))
    unknown = sum(not file.size for file in set(files) if file.source != "built")
    amount = f"{known} and {unknown} file{'s' * (unknown > 1)} of unknown size" if unknown else known
    return f"{amount}, with {text.listed(built)} built from source" if built else amount


def _estimate(files: list[File]) -> float:
    return DISK_PER_BYTE * sum(file.size or _ASSUMED_SIZES.get(file.source, 2e7) for file in files)


def _require_disk(host: Host, plan: Plan) -> None:
    facts = host.facts
    outside = DISK_FOR_DRIVER * (plan.driver_action == "install") + DISK_FOR_INSTALLER * len(plan.installer_toolkits)
    inside = _estimate(plan.files + plan.driver_files)
    prune = "Free some space with playbooks/prune.yml, or set gpulab_root to a new folder on a larger disk."
    for place, needed, free, fix in (
        (facts.root, inside, facts.free_bytes, prune),
        ("the system", outside, facts.system_free_bytes, "Free some on the system's disk, where NVIDIA's files go."),
    ):
        if needed > free:
            raise GpulabError(
                f"Too little disk: this needs about {text.size(needed)} for {place}, where {text.size(free)} is free.",
                fix,
            )

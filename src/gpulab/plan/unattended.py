"""The scheduled run. It installs only what is committed, and leaves alone a change that someone is trying."""

from gpulab.plan import health, overview
from gpulab.plan.checkout import Checkout
from gpulab.plan.driver import steps as driver_steps
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.rows import as_recorded, row
from gpulab.plan.upkeep.common import start

TRIAL_ROW = "(trial)"


def is_scheduled(said: object, locked: bool, unreachable: str, limit: object) -> bool:
    """Where gpulab_scheduled is not set, the settings of a cron line tell."""
    if said is None:
        return locked and unreachable == "skip" and not limit
    return str(said).lower() in ("true", "yes", "on", "1")


def why_paused(checkout: Checkout) -> str:
    if not (names := checkout.uncommitted):
        return ""
    more = f" and {len(names) - 1} more" * (len(names) > 1)
    return f"The lab folder has uncommitted changes ({names[0]}{more}). Commit them to roll them out, or drop them."


def plan_watch(host: Host, why: str) -> Plan:
    """It changes nothing, and reports what the look has found."""
    plan = start(host)
    for stack in host.live_stacks:
        name, passed = stack["name"], host.facts.last_verification(stack)
        held = bool(host.facts.published[name]["held"])
        found = as_recorded(name, passed, held) if passed else row(name, "not verified", "Run site.yml.", "behind")
        plan.rows.append(row(**overview.shortfall(host, name) or found, **overview.stack_details(host, name)))
    plan.rows += health.rows(host) + driver_steps.held_kernel_rows(host)
    plan.rows.append(row(TRIAL_ROW, "left as it is", why, "notice"))
    return plan

"""The plans of verify.yml and benchmark.yml."""

from gpulab.base.errors import GpulabError
from gpulab.plan import health, overview
from gpulab.plan.driver import decision as driver
from gpulab.plan.driver import steps as driver_steps
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.rows import DRIVER_ROW, row
from gpulab.plan.stacks import verification
from gpulab.plan.upkeep.common import start


def plan_verify(host: Host) -> Plan:
    plan = start(host)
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

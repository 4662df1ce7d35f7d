"""The driver's part of a plan: its steps, its changes in words, and its row of the table."""

from gpulab.fetch.own_files import as_file
from gpulab.plan import installers
from gpulab.plan.driver import setup as driver_setup
from gpulab.plan.driver import ubuntu as ubuntu_driver
from gpulab.plan.driver import windows as windows_driver
from gpulab.plan.driver.decision import DriverPlan, Needs, restart_asked, why_unmanaged
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.rows import DRIVER_ROW, KERNEL_HELD, Row, row


def _setup(driver: DriverPlan, host: Host) -> driver_setup.Setup:
    if why_unmanaged(host):
        return driver_setup.removal(host)
    # A host that needs no driver any more may still have its rules.
    if driver.action in ("install", "rebuild") or (driver.action == "none" and not host.facts.driver_settings):
        return driver_setup.Setup()
    return driver_setup.plan(host, loaded=driver.action != "restart" and bool(host.facts.smi.driver))


def _add_setup(plan: Plan, setup: driver_setup.Setup) -> None:
    plan.changes += [f"driver: {change}" for change in setup.changes]
    plan.driver_setup = setup.arguments if setup.changes else {}


def add_removal(plan: Plan, host: Host) -> None:
    """When gpulab leaves a host, the driver stays and its rules go."""
    _add_setup(plan, driver_setup.removal(host))
    plan.writes = plan.writes or bool(plan.driver_setup)


def held_kernel_rows(host: Host) -> list[Row]:
    advice = "" if restart_asked(host) else driver_setup.held_kernel(host)
    return [row(DRIVER_ROW, KERNEL_HELD, advice, "behind")] if advice else []


def add_driver(plan: Plan, driver: DriverPlan, needs: Needs) -> None:
    host = needs.host
    plan.driver_action, plan.driver_state, plan.may_reboot = driver.action, driver.summary, driver.may_reboot
    reboot = "a reboot may follow" if driver.may_reboot else "no reboot"
    if driver.action == "install":
        if host.facts.os == "windows":
            installer = windows_driver.choose_installer(needs)
            file, target = as_file(installer), str(installer.version)
            plan.driver_files = [file]
            plan.driver_jobs = [installers.windows_driver_job(installer.version, host.paths.cached(file.place))]
        else:
            target = ubuntu_driver.expected_branch(needs)
        plan.changes.append(f"driver: {host.facts.smi.driver or 'none'} -> {target}, {reboot}")
    elif driver.action == "rebuild":
        plan.changes.append(f"driver: repair it ({driver.summary}), {reboot}")
    elif driver.action == "restart" and driver.may_reboot:
        plan.changes.append("driver: reboot")
    setup = _setup(driver, host)
    _add_setup(plan, setup)
    if driver.action == "restart" or driver.blocked:
        plan.unfinished = f"Driver: {driver.summary}. {driver.advice}".strip()
    if driver.action in ("restart", "deferred"):
        plan.rows.append(row(DRIVER_ROW, driver.summary, driver.advice, "reboot"))
    elif (not setup.changes or setup.arguments.get("build_for")) and (held := held_kernel_rows(host)):
        plan.rows += held
    elif not (host.gpus or host.settings.stack_specs(host.file, host.facts.os)):
        plan.rows.append(row(DRIVER_ROW, "not needed", "This host has no NVIDIA GPU.", "skipped"))
    elif driver.action in ("keep", "hold"):
        plan.rows.append(row(DRIVER_ROW, driver.summary, "" if why_unmanaged(host) else driver_setup.notice(host)))
    elif driver.action != "none":
        plan.rows.append(row(DRIVER_ROW, "to install", state="behind"))

"""What a run changes in a host's saved result."""

from datetime import datetime

from gpulab.report import storage
from gpulab.report.collect import FAILED, Data, HostRun, explains, merged
from gpulab.report.saved import WHOLE_HOST, HostResult
from gpulab.report.summary import shortened

PURPOSES = ("site", "verify", "rollback", "prune", "remove", "benchmark")
_DRIVER, _BUILDS = "(driver)", "(builds)"


def updated(old: HostResult, run: HostRun, purpose: str, now: datetime) -> HostResult | None:
    """The result after the run, or None when gpulab is gone from the host."""
    if purpose == "remove" and run.look and not (run.failure or run.unreachable or run.about.get("partial")):
        return None
    data, at = storage.to_data(old), {"at": now.isoformat()}
    data["rows"] = list(_rows(data, run, purpose, at).values())
    benchmarks = {each["stack"]: each for each in data["benchmarks"]}
    data["benchmarks"] = list((benchmarks | {name: each | at for name, each in run.benchmarks.items()}).values())
    if run.look:
        data["details"] = run.look | {"kept": run.about.get("kept", [])} | at  # A prune searches, and so finds more.
        data["unreachable_since"] = None  # If it was lost again, that is a new absence.
    data["unreachable_since"] = (data["unreachable_since"] or at["at"]) if run.unreachable else None
    if file := run.about.get("versions_file"):
        data["versions_file"] = file.rpartition("/")[2]
    return storage.from_data(data)


def _rows(saved: Data, run: HostRun, purpose: str, at: Data) -> dict[str, Data]:
    old = {row["stack"]: row for row in saved["rows"]}
    if run.unreachable and not run.look:
        return old
    said = {name: row | at for name, row in run.rows.items() if name != _BUILDS}
    if run.unreachable:
        said.pop(WHOLE_HOST, None)  # That row says "did not answer", and would stay after the host is back.
    # The failure of another playbook has a row of its own, which that playbook's next run clears.
    own = WHOLE_HOST if purpose in ("site", "verify") else f"({purpose})"
    kept = {name: row for name, row in old.items() if name != own}
    if purpose in ("site", "verify"):
        # A site.yml that could not plan, as on a full disk, has left the stacks as they were.
        unplanned = purpose == "site" and run.failure and said.keys() <= {WHOLE_HOST, _DRIVER}
        if run.look and not (run.unreachable or unplanned):
            # A live stack that this run was not asked about keeps its row, or gets the failure that the host knows of.
            live = run.look.get("live", {})
            kept = {name: row for name, row in kept.items() if name in live}
            kept |= {
                name: row | at for name, row in live.items() if row and kept.get(name, {}).get("state") != "failed"
            }
        if purpose == "verify" and _still_to_reboot(saved, old, run):
            kept[_DRIVER] = old[_DRIVER]
            said = {name: row for name, row in said.items() if name != _DRIVER or row["state"] != "ok"}
    elif purpose == "rollback":
        said = {name: merged(old.get(name, {}), row) for name, row in said.items()}
    else:
        kept = {name: row for name, row in kept.items() if not said.get(name, {}).get("removed")}
        said = {}
    stopped = (row for row in said.values() if row["state"] in ("failed", "reboot", "behind"))
    if run.failure and not any(explains(row, run.failure) for row in stopped):
        said[own] = {"stack": own, "state": "failed", "result": FAILED, "advice": shortened(run.failure)} | at
    return kept | said


def _still_to_reboot(saved: Data, rows: dict[str, Data], run: HostRun) -> bool:
    """verify.yml plans no driver change, so only a new driver shows it that the reboot has happened."""
    pending = rows.get(_DRIVER, {}).get("state") == "reboot"
    return pending and (saved["details"] or {}).get("driver") == run.look.get("driver")

"""The report for node_exporter's textfile collector."""

from datetime import timedelta

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from gpulab.report import alerts
from gpulab.report.view import Fleet


def render(fleet: Fleet, max_age: timedelta) -> str:
    registry, found = CollectorRegistry(), {(each.host, each.condition) for each in alerts.of(fleet, max_age)}

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"gpulab_{name}", meaning, labels, registry=registry)

    condition = gauge("host_condition", "1 while a host is in this condition.", "host", "condition")
    seen = gauge("host_last_seen_timestamp_seconds", "When a run last looked at the host.", "host")
    stack = gauge("stack_info", "A host's stack, with its state.", "host", "stack", "state", "python", "cuda")
    for host in fleet.hosts:
        for name in (each for each in alerts.CONDITIONS if each != "stale"):
            condition.labels(host.host, name).set((host.host, name) in found)
        if host.seen:
            seen.labels(host.host).set(host.seen.timestamp())
        for name, row in host.stacks.items():
            stack.labels(host.host, name, row.state, *(row.versions.get(key, "") for key in ("python", "cuda"))).set(1)
    last = alerts.last_run(fleet)
    gauge("last_run_timestamp_seconds", "The newest result of any host.").set(last.timestamp() if last else 0)
    gauge("report_errors", "Files that the report could not read.").set(sum(bool(e.exit_status) for e in fleet.errors))
    return generate_latest(registry).decode()

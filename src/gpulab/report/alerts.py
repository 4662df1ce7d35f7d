"""What is wrong with a fleet, in the terms that --fail-on, the metrics and the schedule share."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from gpulab.base.errors import InputError
from gpulab.base.text import suggest
from gpulab.plan.rows import KERNEL_HELD
from gpulab.report import words
from gpulab.report.view import STATUSES, Fleet, Host

CONDITIONS = (*(each for each in STATUSES if each != "ok"), "health", "kernel", "silent", "stale")
MAX_AGE = timedelta(hours=48)


@dataclass(frozen=True)
class Alert:
    host: str  # Empty for the lab as a whole.
    condition: str
    subject: str  # Tells two alerts of one condition apart.
    text: str


def conditions(text: str) -> set[str]:
    """From a list with commas."""
    names = {each.strip().lower() for each in text.split(",")}
    for name in sorted(names - {*CONDITIONS, "any"}):
        raise InputError(f"--fail-on has no state '{name[:40]}'.", suggest(name, CONDITIONS))
    return set(CONDITIONS) - {"notice"} | names if "any" in names else names


def last_run(fleet: Fleet) -> datetime | None:
    """The newest result. One from the future has a wrong clock, and tells nothing."""
    times = (when for host in fleet.hosts for when in (host.seen, host.unreachable_since) if when)
    return max((when for when in times if not words.is_ahead(when, fleet.now)), default=None)


def _is_old(when: datetime | None, now: datetime, max_age: timedelta) -> bool:
    return when is None or now - when > max_age or words.is_ahead(when, now)


def _of_host(host: Host, now: datetime, max_age: timedelta) -> Iterator[tuple[str, str, str]]:
    if host.unreachable_since:
        yield "unreachable", "", f"has not answered since {words.moment(host.unreachable_since)}. {words.SWITCH_ON}"
    if _is_old(host.seen, now, max_age):
        yield "silent", "", f"was last seen {words.age(host.seen, now)}." if host.seen else "has never been seen."
    if host.states == ["unknown"]:
        yield "unknown", "", "has no verified stack. Run site.yml."
    for row in (each for each in host.rows if each.state not in ("ok", "skipped")):
        text = f"{row.stack}: {row.result}. {row.drift or row.advice}".strip().removeprefix("-: ")
        yield row.state, row.stack, text
        if row.stack.startswith("(gpu"):
            yield from (("health", f"{row.stack} {finding}", text) for finding in row.result.split(", "))
        elif row.result == KERNEL_HELD:
            yield "kernel", row.stack, text


def of(fleet: Fleet, max_age: timedelta = MAX_AGE) -> list[Alert]:
    found = [Alert(host.host, *each) for host in fleet.hosts for each in _of_host(host, fleet.now, max_age)]
    if _is_old(last := last_run(fleet), fleet.now, max_age):
        found.append(Alert("", "stale", "", f"The last run that reached a host was {words.age(last, fleet.now)}."))
    return found

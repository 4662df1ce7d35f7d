"""The report as text."""

import textwrap
from collections.abc import Iterator

from gpulab.report import _surveys, words
from gpulab.report.saved import Device, Row
from gpulab.report.summary import table
from gpulab.report.view import HOW_TO_MOVE, NO_FIGURE, STATUSES, Fleet, Host, not_measured
from gpulab.survey._model import Survey

_BAR = 20
_MOST_STACK_COLUMNS = 4


def render(fleet: Fleet, width: int) -> str:
    counts = ", ".join(f"{number} {STATUSES[status]}" for status, number in fleet.counts.items())
    parts = [
        [f"{words.count(len(fleet.hosts), 'host')}: {counts}"] if fleet.hosts else [],
        list(_problems(fleet, width)),
        _hosts(fleet, width),
        _gpus(fleet, width),
        _jobs(fleet, width),
        _old_builds(fleet, width),
        _benchmark(fleet, width),
        *(_survey(survey, fleet, width) for survey in fleet.surveys),
        _after_surveys(fleet),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _problems(fleet: Fleet, width: int) -> Iterator[str]:
    def wrapped(label: str, text: str) -> list[str]:
        return textwrap.wrap(
            text,
            max(width, 50),
            initial_indent=f"  {label:7}",
            subsequent_indent=" " * 9,
            break_long_words=False,
            break_on_hyphens=False,
        )

    for problem in fleet.problems:
        yield f"[{STATUSES[problem.state]}] {problem.title}"
        names = (
            f"{host.host} (since {words.moment(since)})"
            if problem.state == "unreachable" and (since := host.unreachable_since)
            else host.host
            for host in problem.hosts
        )
        yield from wrapped("Hosts", ", ".join(names))
        yield from wrapped("Drift", problem.drift)
        yield from wrapped("Next", problem.fix)


def _cell(row: Row | None) -> str:
    if row is None:
        return "-"
    state = row.state.upper() if row.state == "failed" else row.state
    return f"{state} {words.framework(row.versions, row.variant)}".strip()


def _hosts(fleet: Fleet, width: int) -> list[str]:
    in_columns = len(fleet.stacks) <= _MOST_STACK_COLUMNS

    def stacks(host: Host) -> list[str]:
        if in_columns:
            return [_cell(host.stacks.get(name)) for name in fleet.stacks]
        return [", ".join(f"{name}: {_cell(row)}" for name, row in host.stacks.items())]

    rows = [
        [host.host, STATUSES[host.status], words.age(host.checked, fleet.now), *stacks(host)] for host in fleet.hosts
    ]
    return table(["HOST", "STATUS", "CHECKED", *(fleet.stacks if in_columns else ["STACKS"])], rows, width)


def _gpus(fleet: Fleet, width: int) -> list[str]:
    rows = [
        [host.host, seen.system or seen.os, seen.driver or "none", name, used, words.age(seen.at, fleet.now)]
        for host in fleet.hosts
        if (seen := host.details)
        for name, used in [(gpu.name, words.memory_in_use(gpu.used_mib, gpu.total_mib)) for gpu in seen.gpus]
        or [("none", "-")]
    ]
    return table(["HOST", "SYSTEM", "DRIVER", "GPU", "MEMORY IN USE", "SEEN"], rows, width)


def _jobs(fleet: Fleet, width: int) -> list[str]:
    rows = [
        [host.host, job.user or "?", "?" if job.mib is None else words.memory(job.mib), str(job.pid), job.name]
        for host in fleet.hosts
        for job in host.jobs
    ]
    on_windows = any(host.jobs and host.details and host.details.os == "windows" for host in fleet.hosts)
    return table(["HOST", "USER", "GPU MEMORY", "PID", "PROCESS"], rows, width) + [NO_FIGURE] * on_windows


def _old_builds(fleet: Fleet, width: int) -> list[str]:
    rows = [
        [*([""] * 3 if index else [old.host, old.build, old.disk]), each.user or "?", each.path]
        for old in fleet.old_builds
        for index, each in enumerate(old.environments)
    ]
    return table(["HOST", "OLD BUILD", "DISK", "KEPT BY", "ENVIRONMENT"], rows, width) + [HOW_TO_MOVE] * bool(rows)


def _benchmark(fleet: Fleet, width: int) -> list[str]:
    def time(device: Device) -> list[str]:
        name = f"{device.kind.upper()} {device.name}".strip()
        if device.seconds is None:
            return [name, "-", not_measured(device)]
        return [name, f"{device.seconds:.1f} s", "#" * max(1, round(_BAR * device.seconds / fleet.slowest))]

    rows = []
    for each in fleet.timings:
        start = [each.host, each.benchmark.stack, words.age(each.benchmark.at, fleet.now)]
        rows += [
            [*start, f"{each.speedup:.1f}x" if each.speedup else "-", *time(each.cpu)],
            [*[""] * 4, *time(each.gpu)],
        ]
    return table(["HOST", "STACK", "MEASURED", "SPEED-UP", "DEVICE", "TIME", "SHORTER IS FASTER"], rows, width)


def _survey(survey: Survey, fleet: Fleet, width: int) -> list[str]:
    lines = [
        f"Survey of {survey.host} ({survey.system}, {words.age(survey.at, fleet.now)}): {_surveys.summary(survey)}"
    ]
    lines += [f"  {gap}" for gap in _surveys.gaps(survey)]
    for title, values in _surveys.facts(survey).items():
        lines += [f"  {'' if index else title:14}{value}" for index, value in enumerate(values)]
    rows = [
        [each.path, each.python or "?", _surveys.framework(found), found.why]
        for each in survey.environments
        for found in each.frameworks
    ]
    rows += [[each.path, each.python or "?", "-", "-"] for each in survey.environments if not each.frameworks]
    return lines + [f"  {line}" for line in table(["ENVIRONMENT", "PYTHON", "FRAMEWORK", "GPU"], rows, width - 2)]


def _after_surveys(fleet: Fleet) -> list[str]:
    adopt = ["To adopt an environment: gpulab import --host HOST --env PATH"] * bool(fleet.surveys)
    gpus = _surveys.gpus_line(fleet.surveys)
    return adopt + (["For the versions file:", gpus] if gpus else [])

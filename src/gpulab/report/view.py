"""The fleet as every view shows it: hosts with a status, their problems in groups, and the benchmark's lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from gpulab.base.errors import GpulabError
from gpulab.base.text import size
from gpulab.report.saved import WHOLE_HOST, Benchmark, Device, HostResult, Job, Kept, Row
from gpulab.report.words import SWITCH_ON, is_ahead, printable
from gpulab.survey._model import Survey

# The worst comes first.
STATUSES = {
    "failed": "failed",
    "unreachable": "unreachable",
    "reboot": "reboot pending",
    "drift": "drift",
    "behind": "behind",
    "notice": "notice",
    "unknown": "not verified",
    "ok": "ok",
}
OLD = timedelta(days=7)
NO_FIGURE = "Windows gives no per-process figure."
HOW_TO_MOVE = "Their owners move them with gpulab-env upgrade, or gpulab-env adopt. Then prune.yml frees the disk."
_RANK = {status: rank for rank, status in enumerate(STATUSES)}


def _natural(name: str) -> list[tuple[int, str]]:
    """gpu2 before gpu10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"([0-9]+)", name.lower())]


@dataclass(frozen=True)
class Host(HostResult):
    @cached_property
    def stacks(self) -> dict[str, Row]:
        return {row.stack: row for row in self.rows if row.is_stack}

    @cached_property
    def states(self) -> list[str]:
        """All that is wrong with it, the worst first."""
        found: set[str] = {row.state for row in self.rows if row.state not in ("ok", "skipped")}
        found |= {"unreachable"} if self.unreachable_since else set()
        return sorted(found, key=_RANK.__getitem__) or ["ok" if self.rows else "unknown"]

    @property
    def status(self) -> str:
        return self.states[0]

    @property
    def checked(self) -> datetime | None:
        """The time of its oldest stack result, since a rollback renews only some."""
        return min((row.at for row in self.stacks.values() or self.rows), default=None)

    @property
    def seen(self) -> datetime | None:
        return self.details.at if self.details else self.checked

    @property
    def jobs(self) -> list[Job]:
        return sorted(self.details.jobs if self.details else (), key=lambda job: -(job.mib or 0))


@dataclass(frozen=True)
class Problem:
    state: str
    stack: str  # Empty for the whole host.
    result: str
    fix: str
    drift: str
    hosts: tuple[Host, ...]

    @property
    def is_minor(self) -> bool:
        """A warning about a card's health is not."""
        return self.state == "notice" and not self.stack.startswith("(gpu")

    @property
    def title(self) -> str:
        result = self.result.lower() if self.state == "failed" and self.result.isupper() else self.result
        if not self.stack:
            return "The run failed" if self.state == "failed" else result[:1].upper() + result[1:]
        subject = self.stack.strip("()").capitalize() if self.stack.startswith("(") else f"Stack {self.stack}"
        return f"{subject}: {result}"


@dataclass(frozen=True)
class Timing:
    """One GPU against its host's CPU."""

    host: str
    benchmark: Benchmark
    cpu: Device
    gpu: Device

    @property
    def speedup(self) -> float | None:
        return self.cpu.seconds / max(self.gpu.seconds, 1e-9) if self.cpu.seconds and self.gpu.seconds else None


@dataclass(frozen=True)
class OldBuild:
    host: str
    build: str
    bytes: int
    environments: tuple[Kept, ...]

    @property
    def disk(self) -> str:
        return size(self.bytes)


@dataclass(frozen=True)
class Fleet:
    now: datetime
    hosts: list[Host]
    errors: list[GpulabError]
    surveys: tuple[Survey, ...] = ()

    @classmethod
    def of(
        cls, results: Iterable[HostResult], errors: Iterable[GpulabError], now: datetime, surveys: Iterable[Survey] = ()
    ) -> "Fleet":
        hosts = [Host(**vars(result)) for result in results]
        hosts.sort(key=lambda host: (_RANK[host.status], _natural(host.host)))
        return cls(now, hosts, list(errors), tuple(sorted(surveys, key=lambda survey: _natural(survey.host))))

    @property
    def exit_status(self) -> int:
        failed = any(host.status == "failed" for host in self.hosts)
        return max([int(failed), *(error.exit_status for error in self.errors)])

    @property
    def warnings(self) -> list[str]:
        return [printable(str(error)) for error in self.errors]

    @cached_property
    def counts(self) -> Counter[str]:
        """Hosts by their worst state."""
        return Counter(host.status for host in self.hosts)

    @cached_property
    def stacks(self) -> list[str]:
        """The commonest first."""
        used = Counter(name for host in self.hosts for name in host.stacks)
        return sorted(used, key=lambda name: (-used[name], name))

    @cached_property
    def problems(self) -> list[Problem]:
        groups: defaultdict[tuple[str, str, str, str, str], list[Host]] = defaultdict(list)
        for host in sorted(self.hosts, key=lambda host: _natural(host.host)):
            if host.unreachable_since:
                groups["unreachable", "", "switched off, or not answering", SWITCH_ON, ""].append(host)
            elif not (host.rows or host.details):
                groups["unknown", "", "in the inventory, and never set up", "Run site.yml.", ""].append(host)
            for row in host.rows:
                if row.state not in ("ok", "skipped"):
                    stack = "" if row.stack == WHOLE_HOST else row.stack
                    groups[row.state, stack, row.result, row.advice, row.drift].append(host)
        found = [Problem(*key, tuple(hosts)) for key, hosts in groups.items()]
        return sorted(found, key=lambda problem: (_RANK[problem.state], -len(problem.hosts)))

    @cached_property
    def old_builds(self) -> list[OldBuild]:
        """The costliest first."""
        groups: defaultdict[tuple[str, str, int], list[Kept]] = defaultdict(list)
        for host in self.hosts:
            for each in host.details.kept if host.details else ():
                groups[host.host, each.build, each.bytes].append(each)
        found = [OldBuild(*key, tuple(environments)) for key, environments in groups.items()]
        return sorted(found, key=lambda old: (-old.bytes, _natural(old.host)))

    @cached_property
    def timings(self) -> list[Timing]:
        """The greatest speed-up first."""
        found = [each for host in self.hosts for benchmark in host.benchmarks for each in timings(host, benchmark)]
        return sorted(found, key=lambda timing: (-(timing.speedup or 0), _natural(timing.host)))

    @cached_property
    def slowest(self) -> float:
        """The seconds that a full bar stands for."""
        return max((device.seconds or 0 for each in self.timings for device in (each.cpu, each.gpu)), default=0) or 1

    def is_old(self, when: datetime | None) -> bool:
        return when is not None and (self.now - when > OLD or is_ahead(when, self.now))


def timings(host: Host, benchmark: Benchmark) -> Iterator[Timing]:
    cpus, gpus = ([device for device in benchmark.devices if device.kind == kind] for kind in ("cpu", "gpu"))
    for gpu in gpus or [Device("gpu", skipped="no GPU was found")]:
        yield Timing(host.host, benchmark, cpus[0] if cpus else Device("cpu"), gpu)


def not_measured(device: Device) -> str:
    return f"not measured: {device.skipped}" if device.skipped else "not measured"

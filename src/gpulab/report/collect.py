"""What a run says about each host. The callback feeds this at every task, so it imports and does little."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Data = dict[str, Any]
WHOLE_HOST = "-"
FAILED = "FAILED"
_KEYS = ("gpulab_host", "gpulab_rows", "gpulab_benchmark")


def _plain(value: object) -> Any:
    """Without Ansible's tagged subclasses, which pathlib refuses, and without NaN, which JSON lacks."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)


def merged(earlier: Data, later: Data) -> Data:
    """A later row has the last word, and keeps the optional fields that it lacks."""
    # gpulab's own rows always have a state. Those of a user's task may lack one.
    state = later.get("state") or ("failed" if later["result"] == FAILED else "ok")
    stale = {"advice": ""} | ({"variant": ""} if later.get("versions") and "variant" in earlier else {})
    row = earlier | stale | {key: value for key, value in later.items() if value is not None}
    return row | {"state": state} | ({"drift": ""} if state in ("ok", "notice") else {})


def explains(row: Data, failure: str) -> bool:
    """Whether a row shows a task's failure already: it has failed itself, or the failure repeats its advice."""
    if row["state"] == "failed":
        return bool(row["advice"]) or not row["stack"].startswith("(")  # "(driver)" alone gives no cause.
    return bool(row["advice"]) and row["advice"] in failure


@dataclass(frozen=True)
class Inventory:
    sources: list[str]
    hosts: list[str]  # All of them, whatever --limit says.


@dataclass
class HostRun:
    about: Data = field(default_factory=dict)  # The last `gpulab_host`.
    look: Data = field(default_factory=dict)  # The last one with details.
    rows: dict[str, Data] = field(default_factory=dict)
    benchmarks: dict[str, Data] = field(default_factory=dict)
    failure: str = ""
    lost: bool = False  # Ansible could not reach it.

    @property
    def unreachable(self) -> bool:
        return self.lost or not (self.about.get("reachable", True) or self.failure)


class Collector:
    def __init__(self) -> None:
        self.hosts: defaultdict[str, HostRun] = defaultdict(HostRun)

    def add(self, host: str, result: Mapping[str, Any]) -> None:
        if not (found := {key: result[key] for key in _KEYS if result.get(key)}):
            return
        run, found = self.hosts[_plain(host)], _plain(found)
        if about := found.get("gpulab_host"):
            run.about |= about
            if "os" in about:
                run.look, run.lost = about, False
                # Each look has all the warnings about the cards, and a reboot may have ended one.
                run.rows = {stack: row for stack, row in run.rows.items() if not stack.startswith("(gpu")}
        for row in found.get("gpulab_rows", []):
            run.rows[row["stack"]] = merged(run.rows.get(row["stack"], {}), row)
        if benchmark := found.get("gpulab_benchmark"):
            run.benchmarks[benchmark["stack"]] = benchmark

    def fail(self, host: str, message: str) -> None:
        """The first message is the cause. A loop's own comes after that of its item."""
        run = self.hosts[_plain(host)]
        run.failure = run.failure or _plain(message) or "See the run's output."

    def lose(self, host: str) -> None:
        self.hosts[_plain(host)].lost = True

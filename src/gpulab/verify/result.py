"""A check, and the verdict that a stack's checks make."""

import re
from dataclasses import dataclass
from typing import Literal

from gpulab.base.text import listed

REPAIR = "Run site.yml to build the stack again."


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["passed", "warning", "failed", "not checked"]
    detail: str
    spares_live: bool = False  # Its failure stops a new build, and is only reported of one that users have already.
    busy: bool = False  # It was not checked because others had the GPU.

    def __str__(self) -> str:
        return f"{self.name}: {self.status}: {self.detail}"


def check(name: str, passed: object, good: str, bad: str, spares_live: bool = False) -> Check:
    return Check(name, "passed" if passed else "failed", good if passed else bad, spares_live)


def busy(name: str) -> Check:
    return Check(name, "not checked", "busy: other jobs have taken a GPU. The next run checks again.", busy=True)


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    uncomputed: tuple[str, ...] = ()  # The GPU models of which no card has computed, because all were busy.

    def having(self, *statuses: str) -> list[Check]:
        return [check for check in self.checks if check.status in statuses]

    @property
    def failures(self) -> list[Check]:
        return self.having("failed")

    @property
    def spares_live(self) -> bool:
        return bool(self.failures) and all(check.spares_live for check in self.failures)

    @property
    def busy(self) -> bool:
        return any(check.busy for check in self.checks)

    @property
    def result(self) -> str:
        if self.failures:
            return "FAILED"
        unchecked = listed(dict.fromkeys(check.name for check in self.having("not checked")))
        warned = listed(check.name for check in self.having("warning"))
        return "verified" + (unchecked and f"; {unchecked} not checked") + (warned and f"; a warning for {warned}")

    @property
    def live_result(self) -> str:
        return f"live, but {listed(check.name for check in self.failures)} failed"

    @property
    def advice(self) -> str:
        failures = self.failures if self.spares_live else self.failures[:1]
        shown = failures or self.having("warning", "not checked")
        # A file's or a package's name keeps its own letters.
        sentences = (re.sub(r"^[a-z](?=[a-z']*[ ,:])", lambda first: first[0].upper(), each.detail) for each in shown)
        return " ".join(dict.fromkeys(sentences))

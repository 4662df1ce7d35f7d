"""What follows from a verdict: whether the name may have the build, how the run ends, and what the host records."""

from dataclasses import dataclass, replace

from gpulab.plan.stacks.verification import with_digest
from gpulab.plan.steps import Asked, Pass, VerifyStep
from gpulab.verify.result import Check, Verdict
from gpulab.verify.users_code import SMOKE_TEST

NOT_CHECKED = "not checked: busy"
WAITING = "waiting for a free GPU"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    result: str
    stops: bool  # The host goes no further.
    waits: bool  # The name stays on its old build for now, and nothing is wrong.
    record: Pass | None  # None leaves the host's record as it is.

    @property
    def fails_later(self) -> bool:
        """The users keep the stack and the other stacks go on, and then the run fails."""
        return bool(self.verdict.failures) and not self.stops


def _subject(name: str) -> list[str]:
    """Such as "GPU 0", of its computation and its training."""
    return name.split()[:2]


def _with_standing_failures(verdict: Verdict, asked: Asked) -> Verdict:
    """A check that failed last time, and finds its GPU busy now, has not passed."""
    failed = [_subject(name) for name in asked["before"].get("failed", [])]

    def judged(check: Check) -> Check:
        if not (check.busy and _subject(check.name) in failed):
            return check
        detail = f"{check.name} failed last time, and the GPU is too busy to try it again."
        return Check(check.name, "failed", detail)

    return replace(verdict, checks=list(map(judged, verdict.checks)))


def outcome(verdict: Verdict, step: VerifyStep, build: str) -> Outcome:
    asked = step["asked"][build]
    verdict, before, role = _with_standing_failures(verdict, asked), asked["before"], asked["role"]
    failed = [check.name for check in verdict.failures]
    # A build that users have is never taken from them, nor is its repair kept back by their own packages or script.
    kept = bool(failed) and (role == "live" or (role == "replacement" and verdict.spares_live))
    unproven = not failed and bool(verdict.uncomputed or any(c.busy and c.name == SMOKE_TEST for c in verdict.checks))
    waits = unproven and role == "successor"
    result = verdict.live_result if kept else WAITING if waits else NOT_CHECKED if unproven else verdict.result
    # A build that has failed in the same way from its start would only be built again to no end.
    is_new_failure = failed != before.get("failed") if before else role == "live"
    record: Pass = {
        # After a failure, the cards are remembered as they were when all was well.
        "seen": with_digest(before["seen"] if failed and before else step["expect"]["seen"], asked["digest"]),
        "again": bool(failed) or verdict.busy,
        "result": result,
        "advice": verdict.advice,
        "failed": failed,
        "barred": waits or (bool(failed) and not kept),
        "suspect": bool(failed) and (is_new_failure or not step["record"]),
        "packages": asked["packages"],
        "smoke_test": "".join(check.detail for check in verdict.failures if check.name == SMOKE_TEST),
    }
    if step.get("ahead"):
        record["ahead"] = step["candidates"][0]["wanted"]
    is_news = step["record"] or failed or before.get("again")
    stops = bool(failed) and not (kept and step["record"])
    return Outcome(verdict, verdict.result if stops else result, stops, waits, record if is_news else None)

"""What a verification adds to the table that ends a run."""

from gpulab.plan.rows import Row, row
from gpulab.verify.outcome import Outcome


def row_after(name: str, outcome: Outcome, to_switch: bool, amiss: Row | None) -> Row:
    """A stack's row once it has been probed."""
    verdict = outcome.verdict
    if verdict.failures:
        return row(name, outcome.result, verdict.advice, "failed")
    if outcome.waits:
        return row(name, outcome.result, "It stays on its old build. Run site.yml when a GPU is free.", "behind")
    if to_switch:
        return row(name, "built, not switched to", "Run site.yml.", "behind")
    if amiss:
        advice = f"{amiss['advice']} {verdict.advice}".strip()
        return row(name, f"{outcome.result}; {amiss['result']}", advice, amiss["state"])
    return row(name, outcome.result, verdict.advice)

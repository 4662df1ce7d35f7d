"""Whether a saved result is still of what the lab wants. The lock and the versions file may have moved on."""

from dataclasses import replace
from pathlib import Path

from gpulab.base.errors import GpulabError
from gpulab.base.systems import OS
from gpulab.lock import staleness
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack
from gpulab.plan.rows import ROLLED_BACK
from gpulab.plan.stacks.builds import wanted_id
from gpulab.report.saved import HostResult, Row
from gpulab.report.words import MASK
from gpulab.versions_file import variable

_RUN = "Run site.yml."


class _Wanted:
    def __init__(self, path: Path) -> None:
        self.lab = Lab(path)
        self.lock = self.lab.read_lock()
        self.inputs = {
            (name, os): staleness.inputs(stack, self.lab.targets[os])
            for name, found in self.lab.report.stacks.items()
            for os, stack in found.items()
        }

    def judged(self, row: Row, os: OS) -> Row:
        if not row.is_stack or row.state not in ("ok", "notice") or MASK in f"{row.stack}{row.locked}{row.versions}":
            return row
        if (row.stack, os) not in self.inputs:
            advice = "Run playbooks/prune.yml to remove it, then site.yml."
            return replace(row, state="notice", result=f"no longer in {self.lab.file.path.name}", advice=advice)
        if reason := self._change(row, os):
            return replace(row, state="behind", result="behind the lock", advice=f"{reason} {_RUN}")
        return row

    def _variant(self, entry: LockedStack, row: Row) -> LockedStack:
        """The variant that the host has, or else the one with its CUDA."""
        spec = self.lab.file.stacks[row.stack]
        return max(
            entry.all_variants,
            key=lambda each: (
                wanted_id(each, spec) == row.wanted,
                each.versions.get("cuda") == row.versions.get("cuda"),
            ),
        )

    def _change(self, row: Row, os: OS) -> str:
        entry = self.lock.stacks.get(row.stack, {}).get(os)
        if entry and not entry.unavailable:
            entry = self._variant(entry, row)
            # A rollback is meant to differ from the lock, and holds until the lock changes.
            had = {} if row.result == ROLLED_BACK else row.versions
            if moves := [
                f"{name} {new}, not {had[name]}" for name, new in entry.versions.items() if had.get(name, new) != new
            ]:
                return f"The lock has {'; '.join(moves)}."
            if row.locked not in ("", entry.inputs):
                return "The lock changed after this result."
            if row.wanted not in ("", wanted_id(entry, self.lab.file.stacks[row.stack])):
                return "The lock or the stack's settings changed after this result."
        if row.locked not in ("", self.inputs[row.stack, os]):
            return f"{self.lab.file.path.name} changed after this result."
        return ""


def compared(results: list[HostResult], versions_file: Path) -> tuple[list[HostResult], list[GpulabError]]:
    """The results with the stacks that are now behind marked so, and why any could not be compared."""
    paths = [versions_file.parent / (Path(each.versions_file).name or versions_file.name) for each in results]
    labs, errors = {}, []
    for path in dict.fromkeys(each for each in paths if each.name != variable.NAME):
        try:
            labs[path] = _Wanted(path)
        except GpulabError as error:
            errors.append(type(error)(f"The results were not compared with the lock. {error.cause}", error.fix))
    return [
        replace(result, rows=tuple(labs[path].judged(row, result.details.os) for row in result.rows))
        if path in labs and result.details
        else result
        for result, path in zip(results, paths, strict=True)
    ], errors

"""Judging a whole versions file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gpulab.base.systems import OS, SYSTEMS, TITLES
from gpulab.base.text import listed
from gpulab.catalog import Catalog, Gpu
from gpulab.frameworks.model import Finding, Stack, Target, has_errors, warning
from gpulab.frameworks.registry import BY_KEY
from gpulab.resolve import cards, env, variants
from gpulab.resolve.fill import fill
from gpulab.resolve.judge import evaluate, judge, machine_findings, newest
from gpulab.versions_file.model import StackSpec, VersionsFile


@dataclass(frozen=True)
class Problem:
    stack: str | None
    os: OS | None
    severity: str
    components: tuple[str, ...]
    line: int | None
    message: str
    fix: str

    def describe(self, file_name: str) -> str:
        where = f"{file_name}:{self.line}" if self.line else file_name
        subject = f"{self.stack} on {TITLES[self.os]}: " if self.stack and self.os else ""
        return f"{where}: {self.severity}: {subject}{self.message} {self.fix}".strip()


@dataclass
class Report:
    stacks: dict[str, dict[OS, Stack]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    newest: dict[OS, Stack | None] = field(default_factory=dict)  # TensorFlow, for the GPUs that were asked about.
    newest_by_framework: dict[str, dict[OS, Stack | None]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)

    def as_json(self) -> dict[str, Any]:
        stacks = {name: {os: each.versions() for os, each in found.items()} for name, found in self.stacks.items()}
        result = {"ok": self.ok, "stacks": stacks, "problems": [asdict(problem) for problem in self.problems]}
        if self.newest:
            result["newest"] = {os: stack and stack.versions() for os, stack in self.newest.items()}
            result["newest_by_framework"] = {
                key: {os: stack and stack.versions() for os, stack in found.items()}
                for key, found in self.newest_by_framework.items()
            }
        builds = {
            name: {os: {each.variant: each.versions() for each in stack.all_variants} for os, stack in found.items()}
            for name, found in self.stacks.items()
            if any(stack.variant for stack in found.values())
        }
        return result | ({"variants": builds} if builds else {})


def locate(finding: Finding, spec: StackSpec, target: Target) -> Problem:
    lines = {**spec.lines, "driver": target.driver.line if target.driver.version else None}
    line = next(filter(None, map(lines.get, (finding.key, *finding.components, spec.framework))), None)
    return Problem(spec.name, target.os, finding.severity, finding.components, line, finding.message, finding.fix)


def _systems(file: VersionsFile, spec: StackSpec, catalog: Catalog) -> tuple[list[OS], list[Problem]]:
    """The systems that a stack is for, and a warning for each on which its pins alone keep it from running."""
    if spec.os:
        return list(spec.os), []
    targets = {os: Target(catalog, os, file.files) for os in SYSTEMS}
    results = {os: evaluate(spec, target) for os, target in targets.items()}
    demanded = file.demanded_on(spec)
    usual = [os for os in SYSTEMS if results[os][0] or BY_KEY[spec.framework].is_for(spec, os, catalog)]
    possible = [os for os in SYSTEMS if os in demanded or os in usual]
    working = [os for os in possible if not has_errors(results[os][1])]
    chosen = [os for os in possible if os in working or os in demanded] if working else possible
    left_out = [
        locate(warning("os", f"Left out: {finding.message}", f"Say so with os: [{chosen[0]}]."), spec, targets[os])
        for os in possible
        for finding in results[os][1]
        if os not in chosen and finding.severity == "error"
    ]
    return chosen, left_out


def _skipped_where_unfit(findings: list[Finding]) -> list[Finding]:
    """An optional stack need not support every card of the lab."""
    return [
        replace(each, severity="warning", fix="The stack is optional, so hosts with that card skip it.")
        if each.severity == "error" and "gpu" in each.components
        else each
        for each in findings
    ]


def _judge(
    file: VersionsFile, spec: StackSpec, lab: Target, asked: Sequence[Gpu]
) -> tuple[Stack | None, list[Finding]]:
    """`lab` has the cards of the file. `asked` are those of the command line."""
    target = replace(lab, gpus=tuple(dict.fromkeys([*(() if spec.optional and asked else lab.gpus), *asked])))
    stack, findings = judge(spec, target)
    if spec.optional and not asked:
        return stack, _skipped_where_unfit(findings)
    if asked and stack and stack.variant and not has_errors(findings) and (locked := fill(spec, lab)[0]):
        has, needs = ({each.variant for each in found.all_variants} for found in (locked, stack))
        if not needs <= has and has_errors(machine_findings(locked, target)):
            message = f"These cards need {listed(sorted(needs - has))}, which is locked only if the file names them."
            findings.append(warning("gpu", message, f"Write: {cards.line_with(file, lab.catalog, asked)}"))
    return stack, findings


def check(
    file: VersionsFile, catalog: Catalog, only: OS | None = None, gpu: Gpu | None = None, gpus: Sequence[Gpu] = ()
) -> Report:
    """Judge every stack against the file's own `gpus`, and against `gpu` and `gpus` too."""
    report = Report()
    asked, of_lab = tuple(dict.fromkeys([*([gpu] if gpu else []), *gpus])), cards.of_lab(file, catalog)
    for spec in file.stacks.values():
        for finding in env.findings(spec):
            line = spec.lines.get(finding.key)
            report.problems.append(Problem(spec.name, None, "error", ("env",), line, finding.message, finding.fix))
        if only:
            systems = [only] if only in (spec.os or SYSTEMS) else []
        else:
            systems, left_out = _systems(file, spec, catalog)
            report.problems += left_out
        for os in systems:
            target = Target(catalog, os, file.files, file.driver_for(os), of_lab, whole_lab=True)
            stack, findings = _judge(file, spec, target, asked)
            found = report.stacks.setdefault(spec.name, {})
            if stack:
                found[os] = variants.with_architectures(stack, target)
            report.problems += [locate(finding, spec, target) for finding in findings]
    if asked:
        report.newest_by_framework = {
            key: {os: newest(framework, Target(catalog, os, gpus=asked, whole_lab=True)) for os in SYSTEMS}
            for key, framework in BY_KEY.items()
        }
        report.newest = report.newest_by_framework["tensorflow"]
    return report

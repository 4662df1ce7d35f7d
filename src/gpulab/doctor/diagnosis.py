"""Ranking what a log matched: one finding for each cause, the root cause first, and symptoms under their causes."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

from gpulab.catalog import default_catalog
from gpulab.doctor import wanted
from gpulab.doctor.rules import HARMLESS, Level, Rule, Rules, default_rules
from gpulab.doctor.scan import MOST_LINES, Hit, scan

_MIB = {"b": 2**-20, "kib": 2**-10, "mib": 1, "gib": 2**10}


@dataclass
class Fault:
    rule: Rule
    level: Level  # A cause is as grave as the gravest of its symptoms.
    message: str
    fix: str
    lines: set[int] = field(default_factory=set)
    symptom_lines: set[int] = field(default_factory=set)
    framework: str | None = None  # Its key in the versions file. None if the log names no framework.

    @property
    def cause(self) -> str:
        return self.rule.cause

    def as_json(self) -> dict[str, Any]:
        elsewhere = f" Without gpulab: {self.rule.elsewhere}" if self.rule.elsewhere else ""
        return {
            "cause": self.cause,
            "framework": self.framework,
            "lines": sorted(self.lines)[:MOST_LINES],
            "message": self.message,
            "fix": self.fix + elsewhere,
            "certain": self.rule.certain,
            "symptom_lines": sorted(self.symptom_lines - self.lines)[:MOST_LINES],
        }


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Fault]
    unexplained: list[int]
    empty: bool

    @property
    def faults(self) -> list[Fault]:
        return [finding for finding in self.findings if finding.cause != HARMLESS]

    @property
    def status(self) -> Literal["fault", "unknown", "clean"]:
        return "fault" if self.faults else "unknown" if self.unexplained else "clean"

    def as_json(self) -> dict[str, Any]:
        findings = [finding.as_json() for finding in self.findings]
        return {"findings": findings, "status": self.status, "unexplained_lines": self.unexplained}


def _fraction(memory: Hit | None) -> str:
    if memory is None:
        return ""
    sizes = (memory.values["free"], memory.values["total"])
    free, total = (float(size.rstrip("kmgib")) * _MIB[size.lstrip("0123456789.")] for size in sizes)
    tenths = min(9, int(free / total * 10)) if total else 0
    seen = f" {free / 1024:.2f} of {total / 1024:.2f} GiB were free"
    return f"{seen}, so gpu_memory: 0.{tenths} fits." if tenths else f"{seen}, so another program holds the GPU."


def _finding(rule: Rule, hit: Hit, hits: dict[str, Hit], framework: str | None) -> Fault:
    rule = rule.about(framework)
    detail = rule.detail.format_map(hit.values) if rule.detail and hit.values else ""
    if hit.libraries and rule.cause != HARMLESS:
        detail = wanted.describe(hit.libraries, default_catalog(), framework)
    fix = rule.fix + (_fraction(hits.get("free-memory")) if rule.cause == "gpu-memory" else "")
    return Fault(rule, rule.level, f"{rule.message} {detail}".strip(), fix, framework=framework)


def _in_context(rule: Rule, hits: dict[str, Hit], rules: Rules) -> Rule:
    other = next((name for name, clues in rule.instead.items() if all(clue in hits for clue in clues)), rule.name)
    return rules.by_name[other]


def _rank(hits: dict[str, Hit], rules: Rules, last_framework: str | None) -> list[Fault]:
    def order(fault: Fault) -> tuple[bool, bool, int, int]:
        # A program often imports a second framework that it does not train with, as TensorBoard does.
        aside = fault.level < Level.MINOR and fault.framework != last_framework
        return fault.level >= Level.MINOR, aside, fault.level, rules.causes.index(fault.cause)

    seen = [rule for rule in rules.by_name.values() if rule.name in hits and rule.cause]
    seen = [rule for rule in seen if not rule.needs or rule.needs in hits]
    matched = [(_in_context(rule, hits, rules), hits[rule.name]) for rule in seen]
    findings: dict[str, Fault] = {}
    # What is never a symptom comes first, so that each symptom finds its cause. The sort keeps the file's order.
    for rule, hit in sorted(matched, key=lambda each: (bool(each[0].follows), each[0].level)):
        key = rule.name if rule.cause == HARMLESS else rule.cause
        root = next((findings[cause] for cause in rule.follows if cause in findings), None)
        if root and not (key in findings and findings[key].level < root.level):
            root.symptom_lines |= hit.lines
        else:
            if key not in findings:
                findings[key] = _finding(rule, hit, hits, hit.framework or last_framework)
            root = findings[key]
            root.lines |= hit.lines
        root.level = min(root.level, rule.level)
    return sorted(findings.values(), key=order)


def diagnose(stream: BinaryIO, framework: str | None = None, clues: Iterable[str] = ()) -> Diagnosis:
    """`framework` is assumed if the log names none. `clues` are taken as seen."""
    rules = default_rules()
    seen = scan(stream, rules)
    findings = _rank({clue: Hit() for clue in clues} | seen.hits, rules, seen.framework or framework)
    faulty = {line for fault in findings if fault.cause != HARMLESS for line in fault.lines | fault.symptom_lines}
    seen.unexplained -= faulty
    looks_clean = not seen.unexplained and all(finding.cause == HARMLESS for finding in findings)
    return Diagnosis(findings, sorted(seen.suspect if looks_clean else seen.unexplained)[:MOST_LINES], seen.empty)


def faults_in(text: str, framework: str | None = None, clues: Iterable[str] = ()) -> list[Fault]:
    """For output that is in memory already. A crash may have left any bytes in it."""
    printable = "".join(each if each.isprintable() or each in "\n\x1b" else " " for each in text)
    return diagnose(io.BytesIO(printable.encode()), framework, clues).faults

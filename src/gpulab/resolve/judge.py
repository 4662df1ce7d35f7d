"""Applying every rule to a stack, and finding the nearest stack that passes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from gpulab.base.systems import TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.cuda import Provider, cuda_serves
from gpulab.frameworks.base import Framework
from gpulab.frameworks.model import Finding, Stack, Target, has_errors
from gpulab.frameworks.registry import BY_KEY, KERAS_FALLBACK
from gpulab.resolve import drivers, guests, hardware, software, variants
from gpulab.resolve.fill import fill
from gpulab.versions_file.model import DriverPolicy, StackSpec

_PINS = ("keras", "python", "cuda", "cudnn", "cuda_source")


@dataclass(frozen=True)
class Remedy:
    """Edits to the versions file after which a stack has no error."""

    edits: dict[str, Any]  # By the stack's keys. None removes the key.
    driver_auto: bool = False

    def apply(self, spec: StackSpec, target: Target) -> tuple[StackSpec, Target]:
        return replace(spec, **self.edits), replace(target, driver=DriverPolicy()) if self.driver_auto else target

    def __str__(self) -> str:
        steps = [f'set {key}: "{value}"' if value else f"remove '{key}'" for key, value in self.edits.items()]
        return listed(steps + ["set driver: auto"] * self.driver_auto)


def _ignoring(spec: StackSpec, findings: list[Finding]) -> list[Finding]:
    return [
        replace(finding, severity="warning", fix="It is let through by 'ignore'.")
        if finding.severity == "error" and set(finding.components) & set(spec.ignore)
        else finding
        for finding in findings
    ]


def machine_findings(stack: Stack, target: Target) -> list[Finding]:
    found = [
        finding
        for build, cards in variants.with_their_cards(stack, target)
        for finding in (*hardware.findings(build, cards), *drivers.findings(build, cards))
    ]
    return _ignoring(stack.spec, found)


def evaluate(spec: StackSpec, target: Target) -> tuple[Stack | None, list[Finding]]:
    stack, findings = fill(spec, target)
    if stack is None:
        return None, findings
    findings += _ignoring(spec, [each for build in stack.all_variants for each in software.findings(build, target)])
    return stack, list(dict.fromkeys(findings + machine_findings(stack, target)))


def _works(remedy: Remedy, spec: StackSpec, target: Target) -> Stack | None:
    stack, findings = evaluate(*remedy.apply(spec, target))
    return None if any(each.rules_out for each in findings) else stack


def _later_cudas(spec: StackSpec, target: Target) -> list[Version]:
    """A GPU that is newer than the tested toolkit may be served by a later one of the same major version."""
    stack, _ = fill(replace(spec, cuda=None), target)
    if not (target.gpus and stack and stack.cuda and stack.provider.has_toolkit):
        return []
    series = sorted({release.version.series for release in target.catalog.cuda_releases})
    return [each for each in series if each > stack.cuda and cuda_serves(stack.cuda, each)]


def _named(stack: Stack, dropped: tuple[str, ...]) -> dict[str, Version | None]:
    """The versions that take the place of wrong pins. A pin is removed instead where the lock has to choose."""
    # conda-forge lacks some of the tested versions, and a published build has its own cuDNN.
    open_keys = {Provider.CONDA_FORGE: ("cuda", "cudnn"), Provider.WHEELS: ("cudnn",)}.get(stack.provider, ())
    left = {"cuda_source", *open_keys, *(["cuda"] if stack.variants else [])}
    return {key: getattr(stack, key) for key in dropped if key not in left}


def _with_release(spec: StackSpec, target: Target, series: Version, most_edits: int = 9) -> Remedy | None:
    """The fewest edits that make the stack work on this release of its framework."""
    moved = {} if series.text == spec.version.text else {spec.framework: series}
    pins = [key for key in _PINS if getattr(spec, key)]
    for cuda in [None, *_later_cudas(spec.with_version(series), target)]:
        for count in range(min(len(pins), most_edits) + 1):
            for dropped in combinations(pins, count):
                edits = {**moved, **dict.fromkeys(dropped), **({"cuda": cuda} if cuda else {})}
                if stack := _works(Remedy(edits), spec, target):
                    return Remedy(edits | _named(stack, dropped))
    return None


def _other_series(spec: StackSpec, target: Target) -> list[Version]:
    """Nearest first. But where no published build supports the cards, the newest that does is the one to name."""
    known = sorted(BY_KEY[spec.framework].releases(target.catalog))
    stack, findings = evaluate(spec, target)
    if (
        stack
        and stack.variant
        and not spec.cuda
        and has_errors([each for each in findings if "gpu" in each.components])
    ):
        return known[::-1]
    position = sum(series < spec.version.series for series in known)
    order = sorted(range(len(known)), key=lambda index: (abs(index - position), -index))
    return [known[index] for index in order]


def _candidates(spec: StackSpec, target: Target) -> Iterator[Remedy | None]:
    same = _with_release(spec, target, spec.version)
    yield same
    if not same and target.driver.version:
        auto = _with_release(spec, replace(target, driver=DriverPolicy()), spec.version)
        yield auto and replace(auto, driver_auto=True)
    # When a pin can be mended, another release is worth naming only if it fits the pins as they are.
    moves = (_with_release(spec, target, series, 0 if same else 9) for series in _other_series(spec, target))
    yield next(filter(None, moves), None)
    if not same and spec.device == "gpu":
        on_cpu = _with_release(replace(spec, device="cpu"), target, spec.version)
        yield on_cpu and Remedy({"device": "cpu", **on_cpu.edits})


def remedies(spec: StackSpec, target: Target) -> list[Remedy]:
    """The nearest stacks that work, nearest first. Each has passed every rule."""
    found = (remedy for remedy in _candidates(spec, target) if remedy and (remedy.edits or remedy.driver_auto))
    return list({str(remedy): remedy for remedy in found}.values())


def _keras_elsewhere(spec: StackSpec, target: Target) -> str:
    """A stack of another framework that runs the same Keras programs on this OS and these cards, ready to paste."""
    if spec.framework == KERAS_FALLBACK.key or spec.device != "gpu":
        return ""
    stack = newest(KERAS_FALLBACK, target)
    if not (stack and stack.keras):
        return ""
    usual, _ = fill(stack.spec, replace(target, gpus=(), driver=DriverPolicy()))
    pin = f', cuda: "{stack.cuda}"' if not stack.variants and usual and usual.variant != stack.variant else ""
    what = "these cards" if len(set(target.gpus)) > 1 else "this card" if target.gpus else "the GPU"
    return (
        f" Keras on {KERAS_FALLBACK.title} can use {what} on {TITLES[target.os]}. Add under 'stacks': "
        f'keras-torch: {{{KERAS_FALLBACK.key}: "{stack.version.series}", keras: "3"{pin}, os: [{target.os}]}}'
    )


def with_fixes(spec: StackSpec, target: Target, findings: list[Finding], otherwise: str) -> list[Finding]:
    if all(finding.fix for finding in findings if finding.severity == "error"):
        return findings
    ways = "; or ".join(map(str, remedies(spec, target)))
    fix = f"{ways[0].upper()}{ways[1:]}." if ways else otherwise
    # Where the framework itself is at fault, and no pin, another framework is a way out.
    unpinned = replace(spec, cuda=None, cudnn=None), replace(target, driver=DriverPolicy())
    errors = [each for each in evaluate(*unpinned)[1] if each.severity == "error"]
    unusable = any({"gpu", "os"} & set(each.components) for each in errors)
    other = _keras_elsewhere(spec, target) if unusable else ""
    return [
        each if each.fix else replace(each, fix=fix + (other if {"gpu", "os"} & set(each.components) else ""))
        for each in findings
    ]


def judge(spec: StackSpec, target: Target) -> tuple[Stack | None, list[Finding]]:
    stack, findings = evaluate(spec, target)
    otherwise = f"No {BY_KEY[spec.framework].title} in the catalog fits all of this."
    return stack, [*with_fixes(spec, target, findings, otherwise), *(guests.expected(stack, target) if stack else ())]


def newest(framework: Framework, target: Target) -> Stack | None:
    """The newest GPU stack of a framework that works on the target."""
    for series in sorted(framework.releases(target.catalog), reverse=True):
        named: dict[str, Any] = {framework.key: series}
        spec = StackSpec("newest", **named)
        if remedy := _with_release(spec, target, series):
            return _works(remedy, spec, target)
    return None


def newest_tensorflow(target: Target) -> Stack | None:
    return newest(BY_KEY["tensorflow"], target)

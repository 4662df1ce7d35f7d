"""Which of its stacks a host can run, judged as they are locked and against its real hardware."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gpulab.base.errors import GpulabError
from gpulab.base.systems import TITLES
from gpulab.base.text import listed
from gpulab.catalog import BuildRecipe
from gpulab.frameworks.model import Finding, Stack, error, has_errors
from gpulab.instack.extensions import runs_on
from gpulab.lock import locked
from gpulab.lock.model import LockedStack
from gpulab.plan.host import Host
from gpulab.resolve import cards
from gpulab.resolve.check import locate
from gpulab.resolve.judge import evaluate, with_fixes
from gpulab.versions_file.model import StackSpec

_OTHERWISE = "Give this host other stacks with gpulab_stacks."


@dataclass(frozen=True)
class Chosen:
    stack: Stack  # With the locked versions.
    entry: LockedStack

    @property
    def name(self) -> str:
        return self.stack.spec.name


@dataclass
class Choice:
    stacks: list[Chosen] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Optional stacks, each with the reason.
    warnings: list[str] = field(default_factory=list)


def _own_variant(host: Host, spec: StackSpec, entry: LockedStack) -> Chosen | None:
    stack = locked.as_locked(spec, entry, host.target)
    return Chosen(*locked.for_machine(stack, entry, host.target)) if stack else None


def entry_for(host: Host, name: str) -> LockedStack | None:
    """The lock's entry of a stack for this host, in the variant that `choose` gives it. It never raises."""
    entry, spec = host.lock.stacks.get(name, {}).get(host.facts.os), host.file.stacks.get(name)
    if not (entry and entry.variants):
        return entry
    with suppress(GpulabError):  # A wrong setting is for site.yml to report.
        if spec and (chosen := _own_variant(host, spec, entry)):
            return chosen.entry
    return entry.all_variants[0]


def _with_missing_variant(host: Host, chosen: Chosen, findings: list[Finding]) -> list[Finding]:
    """Where a build that is not locked would suit this host, the fix is to have it locked."""
    stack, problems = evaluate(chosen.stack.spec, host.target)
    if not stack or stack.variant == chosen.stack.variant or any(each.rules_out for each in problems):
        return findings
    fix = f"The {stack.variant} build would work here. To lock it too, "
    if any("gpu" in each.components for each in findings):
        fix += f"write at the top of {host.file.path.name}: {cards.line_with(host.file, host.catalog, host.gpus)}"
    else:
        fix += f'add a stack with cuda: "{stack.cuda}" for this host.'
    return [replace(each, fix=fix) if each.rules_out else each for each in findings]


def _without_gpu_code(host: Host, entry: LockedStack) -> Iterator[Finding]:
    """An extension has PTX of its newest architecture, which any later card runs."""
    for build in (each for each in entry.sources if each.architectures):
        code = [f"sm_{each.replace('.', '')}" for each in build.architectures]
        code.append(code[-1].replace("sm_", "compute_"))
        oldest = host.catalog.build_recipes.get(build.package, BuildRecipe()).oldest_card
        for gpu in dict.fromkeys(host.gpus):
            if gpu.capability and not runs_on(code, str(gpu.capability)):
                fix = (
                    f"Write at the top of {host.file.path.name}: {cards.line_with(host.file, host.catalog, host.gpus)}"
                )
                message = (
                    f"{build.package} is built for compute capability {listed(build.architectures)}, not for {gpu}."
                )
                yield error("gpu", message, _OTHERWISE if oldest and gpu.capability < oldest else fix)


def _judge(host: Host, spec: StackSpec) -> tuple[Chosen | None, list[Finding]]:
    os = host.facts.os
    entry = host.lock.stacks.get(spec.name, {}).get(os)
    if spec.os and os not in spec.os:
        return None, [error("os", f"It is not for {TITLES[os]}.", f"Add {os} to its 'os'. {_OTHERWISE}")]
    if entry and entry.unavailable:
        return None, [error("os", entry.unavailable, f"Add {os} to its 'os' and run 'gpulab lock' to see more.")]
    if not (chosen := entry and _own_variant(host, spec, entry)):
        return None, evaluate(spec, host.target)[1]
    findings = locked.findings(chosen.stack, chosen.entry, host.target)
    if chosen.stack.variant and any(each.rules_out for each in findings):
        findings = _with_missing_variant(host, chosen, findings)
    findings += _without_gpu_code(host, chosen.entry)
    if spec.optional and chosen.stack.cuda and not host.gpus and host.settings.require_gpu:
        findings.append(error("gpu", "This host has no NVIDIA GPU.", _OTHERWISE))
    return chosen, findings


def is_ruled_out(host: Host, spec: StackSpec) -> bool:
    """Whether site.yml would skip or refuse the stack on this host."""
    return has_errors(_judge(host, spec)[1])


def choose(host: Host) -> Choice:
    choice = Choice()
    specs = host.settings.stack_specs(host.file, host.facts.os)
    for spec in specs:
        chosen, findings = _judge(host, spec)
        if chosen and not has_errors(findings):
            choice.stacks.append(chosen)
            choice.warnings += [f"{spec.name}: {finding.message} {finding.fix}" for finding in findings]
            continue
        errors = [finding for finding in findings if finding.severity == "error"]
        if not spec.optional:
            hint = " An old display card can be left out with gpulab_ignore_gpus." if len(set(host.gpus)) > 1 else ""
            problems = (locate(each, spec, host.target) for each in with_fixes(spec, host.target, errors, _OTHERWISE))
            raise GpulabError("\n".join(problem.describe(host.file.path.name) for problem in problems) + hint)
        choice.skipped[spec.name] = errors[0].message
    if specs and not choice.stacks:
        reasons = " ".join(f"{name}: {reason}" for name, reason in choice.skipped.items())
        raise GpulabError(f"No stack is left for this host. {reasons}", f"{_OTHERWISE} [] means the driver alone.")
    return choice

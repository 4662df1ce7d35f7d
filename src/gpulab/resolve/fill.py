"""Choosing the release, the builds, and every version that the stack leaves open."""

from gpulab.frameworks.model import Finding, Stack, Target
from gpulab.frameworks.registry import BY_KEY
from gpulab.resolve import variants
from gpulab.versions_file.model import StackSpec


def fill(spec: StackSpec, target: Target) -> tuple[Stack | None, list[Finding]]:
    builds, findings = BY_KEY[spec.framework].builds(spec, target)
    return variants.fewest(builds, target) if builds else None, findings

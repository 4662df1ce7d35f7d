"""Judging a stack's CUDA extensions, and its nvcc."""

from collections.abc import Iterator

from gpulab.base.text import listed
from gpulab.instack.extensions import runs_on
from gpulab.verify.result import REPAIR, Check, check
from gpulab.verify.seen import Seen


def checks(seen: Seen, capabilities: list[str]) -> Iterator[Check]:
    """A package may have one library for each generation of cards, so any of them counts."""
    for package, libraries in seen.get("gpu_code", {}).items():
        name, code = f"GPU code of {package}", sorted({each for found in libraries.values() for each in found})
        if lacking := [each for each in capabilities if not runs_on(code, each)]:
            has = f"the package {package} has GPU code for {listed(code)}"
            fix = "Its own setup.py chose those. Take another version, or give this host other stacks."
            yield Check(name, "failed", f"{has}, and none for compute capability {listed(lacking)}. {fix}", True)
        else:
            yield Check(name, "passed", listed(code))
    if done := seen.get("nvcc"):
        said = "is missing." if done["status"] is None else f"fails: {' '.join(done['output'].split())[-400:]}"
        yield check("nvcc", done["status"] == 0, "it compiles a kernel", f"the stack's nvcc {said} {REPAIR}")

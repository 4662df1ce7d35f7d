"""A surveyed host, and how well a framework's build fits it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.systems import OS
from gpulab.base.text import Decoded, listed
from gpulab.base.version import Version, leading_version
from gpulab.catalog import Catalog, Gpu
from gpulab.frameworks.model import Finding, Stack, Target
from gpulab.resolve import drivers
from gpulab.resolve.judge import evaluate
from gpulab.survey._model import Environment, Installed, Verdict
from gpulab.versions_file import reader

Outcome = tuple[Verdict, str]
CUDAS = re.compile(r"cudatoolkit|cuda-cudart|nvidia-cuda-runtime(-cu[0-9]+)?")
CUDNNS = re.compile(r"cudnn|nvidia-cudnn-cu[0-9]+")


@dataclass(frozen=True)
class Machine:
    catalog: Catalog
    os: OS
    gpus: tuple[Gpu, ...]
    driver: Version | None
    avx: bool
    toolkits: tuple[Installed, ...]
    cudnns: tuple[Installed, ...]


def newest_first(texts: Iterable[str]) -> list[Version]:
    return sorted(set(filter(None, map(leading_version, texts))), reverse=True)


def own_versions(environment: Environment, names: re.Pattern[str]) -> list[Version]:
    conda = {name: version for name, (version, _) in environment.conda_packages.items()}
    return newest_first(version for name, version in (environment.packages | conda).items() if names.fullmatch(name))


@cache
def resolved(
    machine: Machine, framework: str, version: Version, cuda: Version | None = None
) -> tuple[Stack | None, list[Finding]]:
    text = f"stacks: {{found: {{{framework}: {version}{f', cuda: {cuda}' if cuda else ''}}}}}"
    try:
        spec = reader.parse(Decoded(text, guessed=False), Path("versions.yml")).stacks["found"]
    except InputError:
        return None, []
    return evaluate(spec, Target(machine.catalog, machine.os, gpus=machine.gpus, avx=machine.avx))


def on_machine(machine: Machine, framework: str, version: Version, cuda: Version) -> Outcome:
    """The software fits together. What is left are the driver and the cards."""
    if not machine.gpus:
        return Verdict.CANNOT, "the host has no NVIDIA GPU."
    if not machine.driver:
        return Verdict.CANNOT, "no NVIDIA driver works on the host."
    if machine.driver < (floor := drivers.minimum_for_cuda(machine.catalog, cuda, machine.os)):
        return Verdict.CANNOT, f"its CUDA {cuda} needs driver {floor} or later, and the host has {machine.driver}."
    stack, findings = resolved(machine, framework, version, cuda)
    if errors := [each for each in findings if each.severity == "error" and "gpu" in each.components]:
        return Verdict.CANNOT, errors[0].message
    if stack is None or not all(gpu.capability for gpu in machine.gpus):
        return Verdict.UNKNOWN, f"Its CUDA {cuda} fits the driver. The catalog cannot tell whether it fits the cards."
    return Verdict.FITS, f"Its CUDA {cuda} fits the driver and the cards."


def lacking(title: str, needed: Version, in_environment: list[Version], on_host: list[Version]) -> Outcome:
    has = f"the host has {listed(each.series for each in on_host) or 'none'}"
    if in_environment:
        has += f", and the environment {listed(each.series for each in in_environment)}"
    return Verdict.CANNOT, f"it needs {title} {needed}, and {has}."

"""`gpulab check`."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from gpulab.base.errors import InputError
from gpulab.base.systems import OS, SYSTEMS, TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.catalog import Gpu, default_catalog
from gpulab.catalog.gpus import is_named
from gpulab.cli.common import FILE, describe
from gpulab.frameworks.model import Target
from gpulab.lock import left_out, model, staleness
from gpulab.resolve import cards
from gpulab.resolve.check import Problem, Report, check
from gpulab.versions_file import reader
from gpulab.versions_file.model import FRAMEWORKS, VersionsFile


def _with_capability(name: str, capability: str) -> Gpu:
    try:
        if len(Version(capability).parts) == 2:
            return Gpu(name, Version(capability))
    except ValueError:
        pass
    raise InputError(f"'{capability}' is not a compute capability.", "Write it like 6.1.")


def _gpus(names: tuple[str, ...], capabilities: tuple[str, ...]) -> list[Gpu]:
    """With as many names as capabilities, each name is the label of a capability. Otherwise each is a card."""
    if len(names) != len(capabilities):
        named = [cards.find(default_catalog(), name) for name in names]
        return named + [_with_capability("", capability) for capability in capabilities]
    found = []
    for name, capability in zip(names, capabilities, strict=True):
        found.append(_with_capability(name, capability))
        # A name that the catalog knows as another card is judged too, so that no card is dropped.
        with suppress(InputError):
            known = cards.find(default_catalog(), name)
            same_name = [gpu.capability for gpu in default_catalog().gpus.values() if is_named(gpu, name)]
            if found[-1].capability not in (known.capability, *same_name):
                found[-1:] = [known, _with_capability("", capability)]
    return found


def _drop_left_out(report: Report, file: VersionsFile, only: OS | None) -> list[str]:
    """A stack that fits together is still of no use on a system for which the lock could not hold it."""
    try:
        lock = model.load(file.lock_path)
    except InputError as error:
        report.problems.append(Problem(None, None, "warning", (), None, error.cause, error.fix))
        return []
    places = []
    for name, found in lock.stacks.items():
        spec = file.stacks.get(name)
        for os, entry in found.items():
            if not (spec and entry.unavailable and os in report.stacks.get(name, {})):
                continue
            # The cards of the command line are no part of the lock.
            as_filed = check(replace(file, stacks={name: spec}), default_catalog(), os).stacks[name].get(os)
            if as_filed and staleness.is_current(entry, as_filed, Target(default_catalog(), os, file.files)):
                waits = left_out.is_open(entry, as_filed, os)
                fix = "'gpulab lock' tries again." if waits else f"'gpulab lock --upgrade {name}' tries again."
                if others := [each for each in found if not found[each].unavailable]:
                    fix += f" To do without it, write os: [{others[0]}]."
                message, line = f"Left out of the lock. {entry.unavailable}", spec.lines.get(spec.framework)
                report.problems.append(Problem(name, os, "error" if only else "warning", ("os",), line, message, fix))
                del report.stacks[name][os]
                places.append(f"{name} on {TITLES[os]}")
    return places


def _print_report(report: Report, file: Path, gpus: list[Gpu], unlocked: list[str]) -> None:
    for name, found in report.stacks.items():
        for os, stack in found.items():
            for each in stack.all_variants:
                click.echo(f"{name} on {TITLES[os]}: {describe(each.versions(), each.variant)}")
    for problem in report.problems:
        click.echo(problem.describe(str(file)))
    for key, by_system in report.newest_by_framework.items():
        for os, newest in by_system.items():
            builds = [describe(each.versions(), each.variant) for each in newest.all_variants] if newest else []
            said = "; and ".join(builds) or f"none of {FRAMEWORKS[key]}"
            click.echo(f"Newest for {listed(dict.fromkeys(gpus))} on {TITLES[os]}: {said}")
    accepted = f"Accepted, except for {listed(unlocked)}" if unlocked else "OK"
    click.echo(accepted if report.ok else "Refused")


@click.command("check")
@FILE
@click.option("--os", "only", type=click.Choice(SYSTEMS, case_sensitive=False), help="Judge every stack on this OS.")
@click.option(
    "--gpu", metavar="NAME", multiple=True, help="Judge the stacks against this GPU. Repeat it for each card."
)
@click.option("--compute-capability", metavar="X.Y", multiple=True, help="The same, for a GPU that the catalog lacks.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def check_command(
    file: Path, only: OS | None, gpu: tuple[str, ...], compute_capability: tuple[str, ...], as_json: bool
) -> None:
    """Resolve and judge a versions file, offline.

    \b
    gpulab check
    gpulab check paper.yml --os windows --gpu "GTX 1070"
    gpulab check --gpu "GTX 1080 Ti" --gpu "RTX 5090"
    """
    try:
        asked = _gpus(gpu, compute_capability)
        versions = reader.load(file)
        report = check(versions, default_catalog(), only, gpus=asked)
        unlocked = _drop_left_out(report, versions, only)
    except InputError as error:
        problem = Problem(None, None, "error", (), error.line, error.cause, error.fix)
        if as_json:
            click.echo(json.dumps(Report(problems=[problem]).as_json(), indent=2))
        else:
            click.echo(problem.describe(str(file)), err=True)
        sys.exit(error.exit_status)
    if as_json:
        click.echo(json.dumps(report.as_json(), indent=2))
    else:
        _print_report(report, file, asked, unlocked)
    sys.exit(0 if report.ok else 1)

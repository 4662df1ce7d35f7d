"""`gpulab outdated`."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpulab.base.systems import OS, TITLES
from gpulab.cli.common import FILE, current_lock
from gpulab.lock.lab import Lab
from gpulab.report import words
from gpulab.report.summary import table

if TYPE_CHECKING:
    from gpulab.outdated.checker import Outdated


def _lines(name: str, os: OS, found: "Outdated", width: int) -> Iterator[str]:
    from gpulab.outdated.checker import Holder

    framework, title = found.framework, words.TITLES[found.framework.name]
    yield f"{name} on {TITLES[os]}: {title} {framework.locked}"
    if framework.patch:
        yield f"{title} {framework.patch} is a later patch release."
    if framework.newest:
        yield f"{title} {framework.newest} is the newest that fits the versions file's cards and driver."
    if framework.blocked:
        yield f"{title} {framework.blocked} does not fit. {framework.why_blocked}"
    rows = [
        [
            each.name + " (conda)" * (each.source != "pypi"),
            each.locked,
            each.reachable or "-",
            each.newest,
            each.held_by,
        ]
        for each in found.packages
    ]
    yield from table(["PACKAGE", "LOCKED", "CAN HAVE", "NEWEST", "HELD BY"], rows, width) or ["No package is newer."]
    ways = {
        Holder.LOCK: f"run 'gpulab lock --upgrade {name}'.",
        Holder.AS_OF: "the stack takes the packages of that day. Set a later one, or remove the key.",
        Holder.TESTED: f"these go with this {title}. To move one, run 'gpulab lock --upgrade-package NAME'.",
        Holder.UNKNOWN: f"the stack does not lock today. 'gpulab lock --upgrade {name} --dry-run' says why.",
    }
    holders = {each.held_by for each in found.packages}
    yield from (f"Held by {holder}: {way}" for holder, way in ways.items() if holder in holders)
    if found.vulnerabilities is None:
        yield "Vulnerabilities: not checked. The package index gave no advisories."
        return
    rows = [
        [each.package, each.version, each.id, ", ".join(each.fixed_in) or "-", each.summary[:300]]
        for each in found.vulnerabilities
    ]
    yield f"Vulnerabilities: {len(rows)} in the {found.checked} packages that could be checked."
    yield from table(["PACKAGE", "LOCKED", "ADVISORY", "FIXED IN", "SUMMARY"], rows, width)
    if found.not_checked:
        yield f"Not checked for vulnerabilities: {', '.join(found.not_checked)}."


@click.command("outdated")
@FILE
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def outdated_command(file: Path, as_json: bool) -> None:
    """List newer releases and known vulnerabilities for each locked stack, and what holds each package back.

    It asks your package sources, and changes neither the lock nor a host. What it finds leaves the exit status at 0.

    \b
    gpulab outdated
    gpulab outdated --json
    """
    # The solvers would slow the start of every other command.
    from gpulab.outdated.checker import Checker

    lab = Lab(file)
    checker, stacks = Checker(lab, current_lock(lab)), dict[str, dict[OS, object]]()
    for name, entries in checker.lock.stacks.items():
        for os in (os for os, entry in entries.items() if not entry.unavailable):
            found = checker.stack(lab.file.stacks[name], os)
            stacks.setdefault(name, {})[os] = asdict(found)
            if not as_json:
                click.echo("\n".join(_lines(name, os, found, shutil.get_terminal_size((120, 24)).columns)) + "\n")
    if as_json:
        click.echo(json.dumps({"stacks": stacks}, indent=2))

"""`gpulab lock`."""

import difflib
from pathlib import Path

import click
from packaging.utils import canonicalize_name

from gpulab.base.errors import InputError
from gpulab.base.systems import TITLES
from gpulab.base.text import suggest
from gpulab.cli.common import FILE, current_lock, describe, print_changes
from gpulab.lock.lab import Lab
from gpulab.lock.left_out import open_places
from gpulab.lock.model import Lock


def _locked_names(lock: Lock, packages: tuple[str, ...]) -> list[str]:
    known = {name for found in lock.stacks.values() for entry in found.values() for name in entry.upgradable}
    names = [name if name in known else canonicalize_name(name) for name in packages]
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            fix = f"Did you mean '{close[0]}'?" if close else "To add a package, list it under a stack's 'packages'."
            raise InputError(f"The lock has no package '{name}'.", fix)
    return names


@click.command("lock")
@FILE
@click.option("--upgrade", metavar="[STACK]", is_flag=False, flag_value="*", help="Solve one stack, or all, anew.")
@click.option(
    "--upgrade-package", "packages", metavar="NAME", multiple=True, help="Move only this package, to its newest."
)
@click.option("--dry-run", is_flag=True, help="Print what would change, and write nothing.")
@click.option("--check", "check_only", is_flag=True, help="Write nothing, and fail if the lock is stale.")
def lock_command(file: Path, upgrade: str | None, packages: tuple[str, ...], dry_run: bool, check_only: bool) -> None:
    """Write the exact files of every stack to versions.lock. Stacks that were not edited keep their pins.

    \b
    gpulab lock
    gpulab lock --upgrade current
    gpulab lock --upgrade-package tornado --dry-run
    """
    if check_only and (upgrade or packages):
        raise click.UsageError("--check and --upgrade do not go together.")
    lab = Lab(file, say=click.echo)
    path = lab.file.lock_path
    if check_only:
        current_lock(lab)
        click.echo(f"{path} is up to date.")
        return
    names = list(lab.file.stacks) if upgrade == "*" else []
    if upgrade and upgrade != "*":
        if not (spec := lab.file.find(upgrade)):
            raise InputError(f"There is no stack '{upgrade}'.", suggest(upgrade, lab.file.stacks))
        names = [spec.name]
    for problem in lab.report.problems:
        click.echo(problem.describe(str(file)))
    old = lab.read_lock()
    wanted = (names, upgrade == "*", _locked_names(old, packages), open_places(old, lab.report))
    lock, changed = (lab.preview_lock(*wanted), False) if dry_run else lab.update_lock(*wanted)
    print_changes(lab, old, lock)
    for name, found in lock.stacks.items():
        for os, entry in found.items():
            for each in entry.all_variants:
                click.echo(f"{name} on {TITLES[os]}: {each.unavailable or describe(each.versions, each.variant)}")
    if dry_run and (lock != old or not path.exists()):
        click.echo(f"{path} would change. Nothing was written.")
    else:
        click.echo(f"Wrote {path}." if changed else f"{path} is up to date.")

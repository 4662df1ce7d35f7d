"""`gpulab export`."""

from pathlib import Path

import click

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.systems import OS, SYSTEMS, TITLES
from gpulab.base.text import listed, suggest
from gpulab.cli.common import FILE
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack

_CONTAINERS = ("dockerfile", "apptainer")
_FORMATS = ("requirements", "environment", "pylock", *_CONTAINERS)


def _variant(entry: LockedStack, name: str | None) -> LockedStack:
    variants = {each.variant: each for each in entry.all_variants}
    if name is None and len(variants) == 1:
        return entry
    if name and name.lower() in variants:
        return variants[name.lower()]
    if not entry.variant:
        raise InputError("This stack has no variants.", "Leave --variant out.")
    cause = f"The lock has no variant '{name}'." if name else "The lock has a variant for each kind of card."
    raise InputError(cause, f"Give --variant {listed(variants, 'or')}.")


@click.command("export")
@click.argument("stack")
@FILE
@click.option(
    "--format", "kind", required=True, type=click.Choice(_FORMATS, case_sensitive=False), help="What to print."
)
@click.option(
    "--os",
    "system",
    type=click.Choice(SYSTEMS, case_sensitive=False),
    help="Which side of the lock (default: linux, if the stack has it).",
)
@click.option("--variant", metavar="NAME", help="Which build, such as cu126, if the lock has several.")
def export_command(stack: str, file: Path, kind: str, system: OS | None, variant: str | None) -> None:
    """Print a locked stack for use without gpulab. Its first lines say how to use it, and what it leaves out.

    \b
    gpulab export current --format requirements > requirements.txt
    gpulab export native --format environment --os windows > environment.yml
    """
    # The network libraries would slow the start of every other command.
    from gpulab.export.formats import FORMATS
    from gpulab.export.subject import subject_of

    lab = Lab(file)
    if not (spec := lab.file.find(stack)):
        raise InputError(f"There is no stack '{stack}'.", suggest(stack, lab.file.stacks))
    lock = lab.read_lock()
    if spec.name in lab.stale_stacks(lock):
        raise GpulabError(f"{lab.file.lock_path} is stale for {spec.name}.", "Run 'gpulab lock'.")
    locked = {os: entry for os, entry in lock.stacks[spec.name].items() if not entry.unavailable}
    system = system or min(locked)
    if system not in locked:
        raise GpulabError(f"{spec.name} is not locked for {TITLES[system]}.", f"Use --os {min(locked)}.")
    subject = subject_of(lab, spec, system, _variant(locked[system], variant), kind in _CONTAINERS)
    click.echo(FORMATS[kind](subject).encode(), nl=False)

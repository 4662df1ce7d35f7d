"""`gpulab build`."""

from pathlib import Path

import click

from gpulab.base.errors import InputError
from gpulab.base.systems import SYSTEMS
from gpulab.base.text import suggest
from gpulab.cli.common import FILE, print_changes
from gpulab.lock.lab import Lab


@click.command("build")
@click.argument("stack", required=False)
@FILE
def build_command(stack: str | None, file: Path) -> None:
    """Build the source packages of one stack, or of all, now. Otherwise site.yml and `gpulab mirror` do.

    \b
    gpulab build
    gpulab build paper
    gpulab build ../lab/versions.yml
    """
    from gpulab.delivery.wheels import Wheels, sources_of

    if stack and stack.lower().endswith((".yml", ".yaml")):
        file, stack = Path(stack), None
    lab = Lab(file, say=click.echo)
    spec = lab.file.find(stack) if stack else None
    if stack and not spec:
        raise InputError(f"There is no stack '{stack}'.", suggest(stack, lab.file.stacks))
    old, (lock, _) = lab.read_lock(), lab.update_lock()
    print_changes(lab, old, lock)
    store = lab.store()
    wanted = (each.wheel for each in sources_of(lock, SYSTEMS) if not spec or each.stack == spec.name)
    wheels = Wheels(lab, lock, store).provide(dict.fromkeys(wanted))
    click.echo("\n".join(str(store.fetch(wheel)) for wheel in wheels) or "Every package has a wheel already.")

"""`gpulab mirror`."""

from pathlib import Path

import click

from gpulab.base.errors import GpulabError
from gpulab.base.systems import OS, SYSTEMS
from gpulab.base.text import size
from gpulab.cli.common import FILE, current_lock, print_changes
from gpulab.lock.lab import Lab


@click.command("mirror")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@FILE
@click.option("--os", "only", type=click.Choice(SYSTEMS, case_sensitive=False), help="Only this OS's files.")
@click.option("--verify", is_flag=True, help="Download nothing: hash every file, and compare with the lock if any.")
@click.option("--prune", is_flag=True, help="Delete the files that an earlier run wrote and this one would not.")
def mirror_command(folder: Path, file: Path, only: OS | None, verify: bool, prune: bool) -> None:
    """Write every locked file to DIR, for a lab without internet. What is there already is kept.

    \b
    gpulab mirror /srv/gpulab
    gpulab mirror /srv/gpulab --verify
    """
    from gpulab.delivery import mirror

    if verify and prune:
        raise click.UsageError("--verify and --prune do not go together.")
    systems, folder = [only] if only else SYSTEMS, folder.absolute()
    if not verify:
        lab = Lab(file, say=click.echo)
        old, (lock, _) = lab.read_lock(), lab.update_lock()
        print_changes(lab, old, lock)
        files, added = mirror.write(lab, lock, folder, systems, prune)
        total, new = (size(sum(group)) for group in (files, added))
        click.echo(f"{folder} has all {len(files)} files ({total}); {len(added)} are new ({new}).")
        return
    wanted = []
    if file.exists() or file != Path("versions.yml"):
        lab = Lab(file, say=click.echo)
        wanted = mirror.locked_files(lab, current_lock(lab), systems)
    if faults := list(mirror.faults(folder, wanted)):
        raise GpulabError("\n".join([*faults, ""]), "Run 'gpulab mirror' again where there is internet, and copy anew.")
    click.echo(f"{folder} is whole" + (", and has every locked file." if wanted else "; no lock was compared."))

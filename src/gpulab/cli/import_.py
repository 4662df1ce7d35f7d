"""`gpulab import`."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpulab.base.errors import InputError
from gpulab.base.systems import OS, SYSTEMS
from gpulab.catalog import default_catalog
from gpulab.lock.lab import results_folder
from gpulab.report.words import printable
from gpulab.resolve.check import check

if TYPE_CHECKING:
    from gpulab.importing._entries import Listing

_PATH = click.Path(path_type=Path, readable=False)


def _listing(
    file: Path | None, host: str | None, env: str | None, versions_file: Path, system: OS, extras: tuple[str, ...]
) -> "Listing":
    from gpulab.importing import _surveyed
    from gpulab.importing.formats import detect
    from gpulab.report import _surveys

    if extras and file is None:
        raise click.UsageError("--extra goes with a FILE_OR_FOLDER.")
    if file is None and host and env:
        survey, environment = _surveys.environment(results_folder(versions_file), host, env)
        return _surveyed.listing(environment, survey.os)
    if file is None or host or env:
        raise click.UsageError("Give a FILE_OR_FOLDER, or else both --host and --env.")
    return detect.read(file, system, [name for each in extras for name in each.split(",")])


def _default_name(name: str) -> str:
    from gpulab.importing._writing import check_name

    try:
        check_name(name)
    except InputError:
        return "imported"
    return name


def _progress(message: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{message}", err=True, nl=False)


@click.command("import")
@click.argument("file", metavar="[FILE_OR_FOLDER]", type=_PATH, required=False)
@click.option("--extra", "extras", metavar="NAME", multiple=True, help="Also take this extra, group or pixi feature.")
@click.option("--fetch", is_flag=True, help="Contact the git repositories and indexes that the file names.")
@click.option("--partial", is_flag=True, help="Accept a stack that is not whole. It has what it lost as comments.")
@click.option("--host", help="In place of a file: a host that playbooks/survey.yml has seen.")
@click.option("--env", metavar="PATH", help="The environment on that host, as `gpulab report` shows it.")
@click.option("--name", help="The stack's name (default: the conda environment's, or 'imported').")
@click.option(
    "--os",
    "system",
    type=click.Choice(SYSTEMS, case_sensitive=False),
    help="The OS that the stack is for (default: the host's, or windows if conda made the file there, else linux).",
)
@click.option("--write", is_flag=True, help="Add the stack to the versions file, if it locks and is whole.")
@click.option("--versions-file", default="versions.yml", type=_PATH, help="The lab's versions file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def import_command(
    file: Path | None,
    extras: tuple[str, ...],
    fetch: bool,
    partial: bool,
    host: str | None,
    env: str | None,
    name: str | None,
    system: OS | None,
    write: bool,
    versions_file: Path,
    as_json: bool,
) -> None:
    """Turn a project's list of packages, its folder, or an environment on a host, into the nearest stack that locks.

    It reads the files of pip, conda, uv, Poetry, Pipenv, setuptools and pixi. It prints the stack, and a note for each
    line that it dropped or changed. The exit status is 1 if the stack does not lock, or is not whole: a package that
    the code may import was dropped, or moved out of its pinned series.

    \b
    gpulab import requirements.txt
    gpulab import ../paper --extra train --fetch
    gpulab import environment.yml --name course --os windows --write
    gpulab import --host gpu-01 --env /opt/anaconda3/envs/course
    """
    # The solvers would slow the start of every other command.
    from gpulab.importing import _writing
    from gpulab.importing._nearest import nearest
    from gpulab.importing._trial import Trials

    listing = _listing(file, host, env, versions_file, system or "linux", extras)
    name = _default_name(listing.name) if name is None else name.strip()
    _writing.check_name(name)
    if write:
        _writing.existing(versions_file, name)
    with tempfile.TemporaryDirectory() as scratch:
        of_lab = versions_file.parent / ".gpulab" / "downloads" if os.path.isfile(versions_file) else scratch
        cache = Path(os.environ.get("GPULAB_CACHE_DIR") or of_lab).absolute()
        trials = Trials(default_catalog(), system or listing.os or "linux", cache, versions_file.parent, fetch)
        found = nearest(listing, trials, _progress)
    _progress("")
    source = (file.name or file.resolve().name) if file else str(host)
    click.echo(json.dumps(found.as_json(), indent=2) if as_json else found.as_text(name, source, partial).rstrip())
    unwritten = f", so {versions_file} is not changed" if write else ""
    if found.error:
        click.echo(f"The stack does not lock{unwritten}. {printable(found.error)}", err=True)
        sys.exit(1)
    if found.lost and not partial:
        click.echo(
            f"The stack is not whole{unwritten}. Mend what its notes name, or accept it with --partial.", err=True
        )
        sys.exit(1)
    if write:
        report = check(_writing.add(versions_file, name, found.stack, found.losses(source)), default_catalog())
        click.echo(f"Added '{name}' to {versions_file}. List it in 'default' or gpulab_stacks to install it.", err=True)
        problems = [each for each in report.problems if each.stack == name]
        for problem in problems:
            click.echo(problem.describe(str(versions_file)), err=True)
        sys.exit(int(any(each.severity == "error" for each in problems)))

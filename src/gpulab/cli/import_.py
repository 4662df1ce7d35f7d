"""`gpulab import`."""

import json
import os
import sys
import tempfile
import textwrap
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
    from gpulab.importing._nearest import Imported

_PATH = click.Path(path_type=Path, readable=False)


def _listing(file: Path | None, host: str | None, env: str | None, versions_file: Path) -> "Listing":
    from gpulab.importing import _files, _surveyed
    from gpulab.report import _surveys

    if file is None and host and env:
        survey, environment = _surveys.environment(results_folder(versions_file), host, env)
        return _surveyed.listing(environment, survey.os)
    if file is None or host or env:
        raise click.UsageError("Give a FILE, or else both --host and --env.")
    try:
        return _files.read(file)
    except InputError as error:
        raise InputError(f"{file}:{error.line}: {error.cause}" if error.line else error.cause, error.fix) from None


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


def _as_text(found: "Imported", name: str, source: str) -> str:
    """Valid YAML as a whole, so that it can be saved as a versions file."""
    from gpulab.importing._writing import as_yaml

    lines = []
    for note in found.notes:
        place = f"{note.line.file or source}:{note.line.number}"
        lines.append(f"{place}: {note.action}: {note.line.text}")
        lines += textwrap.wrap(note.why, 112, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    comments = "".join(f"# {line if line.isprintable() else ascii(line)[1:-1]}\n" for line in lines)
    return f"{comments}stacks:\n{as_yaml(name, found.stack)}"


@click.command("import")
@click.argument("file", type=_PATH, required=False)
@click.option("--host", help="In place of FILE: a host that playbooks/survey.yml has seen.")
@click.option("--env", metavar="PATH", help="The environment on that host, as `gpulab report` shows it.")
@click.option("--name", help="The stack's name (default: the conda environment's, or 'imported').")
@click.option(
    "--os",
    "system",
    type=click.Choice(SYSTEMS, case_sensitive=False),
    help="The OS that the stack is for (default: the host's, or windows if conda made the file there, else linux).",
)
@click.option("--write", is_flag=True, help="Add the stack to the versions file, if it locks.")
@click.option("--versions-file", default="versions.yml", type=_PATH, help="The lab's versions file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def import_command(
    file: Path | None,
    host: str | None,
    env: str | None,
    name: str | None,
    system: OS | None,
    write: bool,
    versions_file: Path,
    as_json: bool,
) -> None:
    """Turn a requirements file or a conda file, or an environment on a host, into the nearest stack that locks.

    It prints the stack, and a note for each line that it dropped or changed. It contacts no address that FILE names.
    The exit status is 1 if the stack is printed but does not lock.

    \b
    gpulab import requirements.txt
    gpulab import environment.yml --name course --os windows --write
    gpulab import --host gpu-01 --env /opt/anaconda3/envs/course
    """
    # The solvers would slow the start of every other command.
    from gpulab.importing import _writing
    from gpulab.importing._nearest import nearest
    from gpulab.importing._trial import Trials

    listing = _listing(file, host, env, versions_file)
    name = _default_name(listing.name) if name is None else name.strip()
    _writing.check_name(name)
    if write:
        _writing.existing(versions_file, name)
    with tempfile.TemporaryDirectory() as scratch:
        of_lab = versions_file.parent / ".gpulab" / "downloads" if os.path.isfile(versions_file) else scratch
        cache = Path(os.environ.get("GPULAB_CACHE_DIR") or of_lab).absolute()
        found = nearest(listing, Trials(default_catalog(), system or listing.os or "linux", cache), cache, _progress)
    _progress("")
    click.echo(
        json.dumps(found.as_json(), indent=2)
        if as_json
        else _as_text(found, name, file.name if file else str(host)).rstrip()
    )
    if found.error:
        unwritten = f", so {versions_file} is not changed" if write else ""
        click.echo(f"The stack does not lock{unwritten}. {printable(found.error)}", err=True)
        sys.exit(1)
    if write:
        report = check(_writing.add(versions_file, name, found.stack), default_catalog())
        click.echo(f"Added '{name}' to {versions_file}. List it in 'default' or gpulab_stacks to install it.", err=True)
        problems = [each for each in report.problems if each.stack == name]
        for problem in problems:
            click.echo(problem.describe(str(versions_file)), err=True)
        sys.exit(int(any(each.severity == "error" for each in problems)))

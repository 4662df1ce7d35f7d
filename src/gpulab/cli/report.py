"""`gpulab report`."""

import shutil
import sys
from datetime import timedelta
from pathlib import Path

import click

from gpulab.base.errors import InputError
from gpulab.base.files import write_atomically

_PRINT = "-"


def target_file(name: str, option: str) -> Path | None:
    """The file to write, or None to print."""
    if name == _PRINT:
        return None
    path = Path(name)
    try:
        # The option's value may be left out, so `--html versions.yml` is an easy slip.
        if path.suffix.lower() in (".yml", ".yaml", ".lock") or path.is_dir():
            raise InputError(f"{option} would write to {path}.", f"To report on it, put it before {option}.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file.", f"To print, use '{option} -'.")
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}.", f"Make it, or give {option} another file.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", f"Give {option} another file.") from None
    return path


@click.command("report")
@click.argument("lab", metavar="[FILE or FOLDER]", default=".", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", metavar="[FILE]", is_flag=False, flag_value=_PRINT, help="Print CSV, or write it to FILE.")
@click.option(
    "--html",
    metavar="[FILE]",
    is_flag=False,
    flag_value="report.html",
    help="Write the page to FILE (default: report.html; - prints it).",
)
@click.option(
    "--prometheus",
    metavar="[FILE]",
    is_flag=False,
    flag_value=_PRINT,
    help="Print metrics, or write them to FILE for node_exporter's textfile collector.",
)
@click.option(
    "--fail-on",
    metavar="STATE,...",
    help="Exit with 1 only for these: failed, unreachable, reboot, drift, behind, notice, unknown, health, kernel, "
    "silent, stale; or any, which is all but notice.",
)
@click.option(
    "--max-age",
    metavar="HOURS",
    type=click.IntRange(1, 100_000),
    default=48,
    help="When a host counts as silent, and the last run as stale (default: 48).",
)
@click.option("--title", default="GPU hosts", help="The page's heading.")
def report_command(
    lab: Path,
    as_json: bool,
    csv: str | None,
    html: str | None,
    prometheus: str | None,
    fail_on: str | None,
    max_age: int,
    title: str,
) -> None:
    """Show what the last runs saved about each host: problems first, then stacks, GPUs and the benchmark.

    It reads the current lab, or that of a versions FILE, or a FOLDER of results, and contacts no host.
    The exit status is 1 if a host's last result is a failure, and 2 if there are no results or one is unreadable.

    \b
    gpulab report
    gpulab report --html
    gpulab report ~/lab/versions.yml --csv fleet.csv --html fleet.html
    gpulab report --json
    gpulab report --fail-on failed,health,silent
    """
    # Jinja2 and pydantic would slow the start of every other command.
    from gpulab.report import alerts, as_csv, as_metrics, page, terminal
    from gpulab.report import as_json as json_view
    from gpulab.report.load import load

    names = {"--csv": csv, "--html": html, "--prometheus": prometheus}
    given = [name for name in names.values() if name is not None]
    if as_json + given.count(_PRINT) > 1:
        raise click.UsageError("Only one of --json, --csv, --html and --prometheus can be printed.")
    if len(set(given)) < len(given):
        raise click.UsageError("Two options name the same file.")
    targets = {option: target_file(name, option) for option, name in names.items() if name is not None}
    failing, age = None if fail_on is None else alerts.conditions(fail_on), timedelta(hours=max_age)
    fleet = load(lab)
    if as_json:
        click.echo(json_view.render(fleet), nl=False)
    elif not targets:
        text = terminal.render(fleet, shutil.get_terminal_size((120, 24)).columns)
        encoding = sys.stdout.encoding or "utf-8"
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)
    for option, path in targets.items():
        if option == "--prometheus":
            text = as_metrics.render(fleet, age)
        else:
            text = as_csv.render(fleet) if option == "--csv" else page.render(fleet, title)
        if path is None:
            click.echo(text.encode(), nl=False)
        else:
            write_atomically(path.resolve(), text)
            click.echo(f"Wrote {path}.", err=True)
    for warning in fleet.warnings:
        click.echo(warning, err=True)
    if failing is None:
        sys.exit(fleet.exit_status)
    found = [each for each in alerts.of(fleet, age) if each.condition in failing]
    for each in found:
        click.echo(f"{each.condition}: {each.host} {each.text}", err=True)
    sys.exit(max([int(bool(found)), *(error.exit_status for error in fleet.errors)]))

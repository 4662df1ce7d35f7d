"""The `gpulab doctor` command."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator

import click

from gpulab.base.errors import InputError
from gpulab.doctor.diagnosis import Diagnosis, Fault, diagnose
from gpulab.doctor.rules import HARMLESS

_SHOWN_LINES = 6


def _read(log: str) -> Diagnosis:
    try:
        if log != "-":
            with open(log, "rb") as stream:
                return diagnose(stream)
        if sys.stdin is None:
            raise InputError("Standard input is closed.", "Give the path of a log.")
        if sys.stdin.isatty():
            click.echo("Paste the log, then press Ctrl-D on an empty line.", err=True)
        return diagnose(sys.stdin.buffer)
    except OSError as error:
        raise InputError(f"Cannot read {log!r}: {error.strerror}.", "Give the path of a log, or pipe one in.") from None


def _lines(numbers: list[int] | set[int]) -> str:
    shown = ", ".join(map(str, sorted(numbers)[:_SHOWN_LINES]))
    return f"line{'s' if len(numbers) > 1 else ''} {shown}{' and more' if len(numbers) > _SHOWN_LINES else ''}"


def _fault(finding: Fault, first: bool) -> Iterator[str]:
    title = ("Root cause" if first else "Also") + ("" if finding.rule.certain else ", probably")
    yield f"{title}: {finding.cause} ({_lines(finding.lines)})"
    yield f"  {finding.message}"
    if symptoms := finding.symptom_lines - finding.lines:
        yield f"  It also explains {_lines(symptoms)}."
    yield f"  Fix: {finding.fix}"
    yield f"  Without gpulab: {finding.rule.elsewhere}"
    yield ""


def _report(found: Diagnosis) -> Iterator[str]:
    for index, finding in enumerate(found.faults):
        yield from _fault(finding, first=not index)
    if found.status == "unknown":
        yield f"The doctor does not know the cause: no rule explains the error on {_lines(found.unexplained)}."
        yield "  It may lie in the program itself. To check the machine and its GPU, run gpulab-doctor on it."
        yield "  If a build failed, read its compiler's first error: what pip or ninja says last is only a summary."
    elif found.unexplained:
        yield f"No rule explains the error on {_lines(found.unexplained)}, which may follow from the above."
    elif found.empty:
        yield "The log is empty. Errors go to stderr: save them with 'python train.py > train.log 2>&1'."
    elif not found.faults:
        yield "No fault that the doctor knows is in this log. If the GPU is not used, run gpulab-doctor on the host."
    for finding in found.findings:
        if finding.cause == HARMLESS:
            yield f"Harmless ({_lines(finding.lines)}): {finding.message}"


@click.command("doctor")
@click.argument("log", default="-")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor_command(log: str, as_json: bool) -> None:
    """Explain a log of TensorFlow, PyTorch, JAX, the driver, pip, conda or a compiler: the root cause, and the fix.

    LOG is a file, or - for standard input (the default). Exit status: 0 no fault, 1 a fault or an error that no rule
    explains, 2 unreadable input.

    \b
    gpulab doctor train.log
    python train.py 2>&1 | gpulab doctor -
    sudo dmesg | gpulab doctor --json
    """
    try:
        found = _read(log)
    except InputError as error:
        if as_json:
            failure = {"message": error.cause, "fix": error.fix}
            click.echo(json.dumps({"findings": [], "status": "unreadable", "error": failure}, indent=2))
        raise
    if as_json:
        click.echo(json.dumps(found.as_json(), indent=2))
    else:
        lines = list(_report(found))
        if sys.stdout.isatty():
            width = min(120, shutil.get_terminal_size().columns)
            lines = [textwrap.fill(line, width, subsequent_indent="    ", break_on_hyphens=False) for line in lines]
        click.echo("\n".join(lines).rstrip())
    sys.exit(0 if found.status == "clean" else 1)

"""`gpulab scheduled`."""

import subprocess
import sys
from pathlib import Path

import click
from filelock import FileLock, Timeout

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.files import write_atomically
from gpulab.base.secrets import hidden
from gpulab.cli.report import target_file
from gpulab.lock.lab import RESULTS

_STATE = Path(".gpulab")
_LOG = _STATE / "scheduled.log"


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except FileNotFoundError:
        raise GpulabError("git is not installed.", "The schedule needs it to tell a trial from a change.") from None


def _pull() -> str:
    """Returns what went wrong. A folder in which someone is at work is left alone."""
    if _git("rev-parse", "--verify", "HEAD").returncode:
        raise InputError(
            "This folder has no git history, by which the schedule tells a trial from a change for all hosts.",
            "Run: git init && git add . && git commit -m 'Start the lab'",
        )
    if _git("rev-parse", "@{upstream}").returncode or _git("diff", "--quiet", "HEAD").returncode:
        return ""
    done = _git("pull", "--quiet", "--ff-only", "--recurse-submodules")
    return f"git pull failed: {hidden(' '.join(done.stderr.split())[-300:])}" if done.returncode else ""


def _saved() -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in RESULTS.glob("*.json")}


def _play(arguments: tuple[str, ...]) -> str:
    """Returns what went wrong, unless the hosts' own results say it."""
    settings = ("gpulab_scheduled=true", "gpulab_locked=true", "gpulab_unreachable=skip")
    command = [sys.executable, "-m", "ansible", "playbook", "site.yml", "-e", " ".join(settings), *arguments]
    before = _saved()
    with _LOG.open("wb") as log:
        status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT).returncode
    if _saved() != before:
        return ""
    said = " ".join(_LOG.read_text(errors="replace").split())
    return f"site.yml reached no host. It ended with status {status}: {said[-400:]}"


@click.command("scheduled", context_settings={"ignore_unknown_options": True})
@click.option("--prometheus", metavar="FILE", help="Also write the metrics to FILE.")
@click.argument("arguments", metavar="[ANSIBLE OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def scheduled_command(prometheus: str | None, arguments: tuple[str, ...]) -> None:
    """For cron, in the lab's folder: bring the hosts to the last commit, and print only what has become worse.

    It pulls first, if the branch has an upstream. While the folder has uncommitted changes, it only looks at the hosts.
    The run's output is in .gpulab/scheduled.log.

    \b
    gpulab scheduled -i inventories/lab
    gpulab scheduled -i inventories/lab --prometheus /var/lib/prometheus/node-exporter/gpulab.prom
    """
    from gpulab.report import alerts, as_metrics, news
    from gpulab.report.load import load
    from gpulab.report.words import printable

    if not Path("site.yml").is_file():
        raise InputError("There is no site.yml here.", "Run it in the lab's folder.")
    metrics = target_file(prometheus, "--prometheus") if prometheus else None
    _STATE.mkdir(exist_ok=True)
    try:
        with FileLock(_STATE / "scheduled.lock", blocking=False):
            troubles = {"git": _pull(), "run": _play(arguments)}
            try:
                fleet = load(Path())
            except GpulabError as error:
                found, troubles["report"] = [], "" if troubles["run"] else str(error)
            else:
                found = alerts.of(fleet)
                if metrics:
                    write_atomically(metrics.resolve(), as_metrics.render(fleet, alerts.MAX_AGE))
            found += [alerts.Alert("", "failed", subject, text) for subject, text in troubles.items() if text]
            new = news.fresh(found, _STATE / "alerted.json")
    except Timeout:  # The last one is still at work, and will report.
        return
    hosts: dict[str, list[str]] = {}
    for each in new:
        hosts.setdefault(each.text, []).append(each.host)
    for text, names in hosts.items():
        click.echo(printable(f"{', '.join(names)} {text}".strip()))
    if new:
        click.echo(f"\nFor the whole fleet, run 'gpulab report' in {Path.cwd()}. The run's output is in {_LOG}.")

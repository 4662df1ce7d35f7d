"""The `gpulab` command. Each of its commands has a file here."""

from typing import Any

import click

from gpulab.base.errors import GpulabError
from gpulab.cli.build import build_command
from gpulab.cli.check import check_command
from gpulab.cli.doctor import doctor_command
from gpulab.cli.export import export_command
from gpulab.cli.import_ import import_command
from gpulab.cli.init import init_command
from gpulab.cli.lock import lock_command
from gpulab.cli.manual import manual_command
from gpulab.cli.mirror import mirror_command
from gpulab.cli.outdated import outdated_command
from gpulab.cli.report import report_command
from gpulab.cli.scheduled import scheduled_command
from gpulab.cli.verify import verify_command


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GpulabError as error:
            click.echo(str(error), err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_Commands)
@click.version_option(package_name="gpulab")
def main() -> None:
    """Check and lock a lab's Keras stacks, and verify its hosts. `ansible-playbook site.yml` installs them.

    \b
    gpulab init        write a lab folder
    gpulab import FILE make a stack of a project's file or folder
    gpulab check       judge its versions file
    gpulab report      see the fleet after a run
    gpulab doctor LOG  explain an error

    Exit status: 0 fine, 1 something is incompatible or failed, 2 unreadable input or wrong usage.
    """


main.add_command(build_command)
main.add_command(check_command)
main.add_command(doctor_command)
main.add_command(export_command)
main.add_command(import_command)
main.add_command(init_command)
main.add_command(lock_command)
main.add_command(manual_command)
main.add_command(mirror_command)
main.add_command(outdated_command)
main.add_command(report_command)
main.add_command(scheduled_command)
main.add_command(verify_command)

"""`gpulab manual`."""

from pathlib import Path

import click

_PACKAGE = Path(__file__).parents[1]


@click.command("manual")
def manual_command() -> None:
    """Print where the manual of this version of gpulab starts. Its pages are Markdown.

    \b
    gpulab manual
    """
    installed = _PACKAGE / "manual"
    click.echo((installed if installed.is_dir() else _PACKAGE.parents[1]) / "README.md")

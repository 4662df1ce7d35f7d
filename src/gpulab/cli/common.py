"""What several commands share."""

from pathlib import Path

import click

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.lock import changes
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock
from gpulab.versions_file.model import FRAMEWORKS

_TITLES = {**FRAMEWORKS, "keras": "Keras", "python": "Python", "cuda": "CUDA", "cudnn": "cuDNN"}
FILE = click.argument("file", default="versions.yml", type=click.Path(path_type=Path, readable=False))


def describe(versions: dict[str, str], variant: str = "") -> str:
    shown = {name: f"{text} ({variant})" if variant and name in FRAMEWORKS else text for name, text in versions.items()}
    return ", ".join(f"{title} {shown[name]}" for name, title in _TITLES.items() if name in shown)


def print_changes(lab: Lab, old: Lock, new: Lock) -> None:
    for line in changes.describe(old, new, lab.file):
        click.echo(line)


def current_lock(lab: Lab) -> Lock:
    lock = lab.read_lock()
    if stale := lab.stale_stacks(lock):
        raise GpulabError(f"{lab.file.lock_path} is stale for {listed(stale)}.", "Run 'gpulab lock'.")
    return lock

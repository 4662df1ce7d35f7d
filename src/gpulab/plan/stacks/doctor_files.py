"""The files of gpulab-doctor. It runs on conda's Python, so it works when the user's own is broken."""

from gpulab.instack import IGNORED_CARDS
from gpulab.plan.paths import Paths
from gpulab.plan.stacks import instack_files


def files(paths: Paths, conda: str, ignored_cards: list[str]) -> dict[str, str]:
    found = {paths.under_root("share/gpulab_doctor", path): text for path, text in instack_files.sources().items()}
    if ignored_cards:
        found[paths.under_root(IGNORED_CARDS)] = "".join(f"{address}\n" for address in ignored_cards)
    start = (
        f"import sys; sys.path.insert(0, r'{paths.under_root('share')}'); "
        f"from gpulab_doctor.doctor.command import main; sys.exit(main(r'{paths.root}'))"
    )
    command = f'{paths.python(paths.build(conda))} -I -B -c "{start}"'
    if paths.windows:
        return found | {paths.under_root("bin/gpulab-doctor.cmd"): f"@{command} %*\r\n"}
    return found | {paths.under_root("bin/gpulab-doctor"): f'#!/bin/sh\nexec {command} "$@"\n'}

"""The users' commands and their guide. They run on conda's Python, so they work when the user's own is broken."""

from gpulab.instack import GUIDE, IGNORED_CARDS
from gpulab.plan.paths import Paths
from gpulab.plan.stacks import instack_files, scripts

# With the module of gpulab.instack that has the main() of each.
COMMANDS = {"gpulab-doctor": "doctor.command", "gpulab-gpus": "doctor.sharing", "gpulab-env": "envs.command"}


def files(paths: Paths, conda: str, ignored_cards: list[str]) -> dict[str, str]:
    found = {paths.under_root("share/gpulab_doctor", path): text for path, text in instack_files.sources().items()}
    found[paths.under_root(GUIDE)] = scripts.guide(paths)
    if ignored_cards:
        found[paths.under_root(IGNORED_CARDS)] = "".join(f"{address}\n" for address in ignored_cards)
    for name, module in COMMANDS.items():
        start = (
            f"import sys; sys.path.insert(0, r'{paths.under_root('share')}'); "
            f"from gpulab_doctor.{module} import main; sys.exit(main(r'{paths.root}'))"
        )
        command = f'{paths.python(paths.build(conda))} -I -B -c "{start}"'
        if paths.windows:
            found[paths.under_root(f"bin/{name}.cmd")] = f"@{command} %*\r\n"
        else:
            found[paths.under_root("bin", name)] = f'#!/bin/sh\nexec {command} "$@"\n'
    return found

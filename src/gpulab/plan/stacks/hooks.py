"""gpulab's own files inside an environment. They are no part of a build's name, and are updated in place."""

import hashlib
from functools import cache
from pathlib import Path

from gpulab import instack
from gpulab.base.version import Version
from gpulab.plan.paths import Paths
from gpulab.plan.stacks import scripts

# By their names in site-packages. Hosts know a hook by the prefix of its name. Each has to work with the
# _gpulab_settings.py of every earlier release, since that file is never updated.
HOOKS = {"_gpulab_startup.py": "startup.py", "_gpulab_memory.py": "frameworks/memory.py"}


@cache
def program(name: str) -> str:
    return Path(instack.__file__).parent.joinpath(name).read_text()


def site_packages(paths: Paths, python: str) -> str:
    return "Lib/site-packages" if paths.windows else f"lib/python{Version(python).series}/site-packages"


def files(paths: Paths, env: str, overlay: str, python: str) -> dict[str, str]:
    """By their paths inside the build."""
    site = site_packages(paths, python)
    found = {f"{site}/{name}": program(source) for name, source in HOOKS.items()}
    found[f"{site}/gpulab.pth"] = "import _gpulab_startup; _gpulab_startup.start()\n"
    if paths.windows:
        return found
    return found | scripts.shell_activation(paths.build(env), overlay and paths.build(overlay))


def outdated(wanted: dict[str, str], digests: dict[str, str]) -> dict[str, str]:
    return {path: text for path, text in wanted.items() if digests.get(path) != _digest(text)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

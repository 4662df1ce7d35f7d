"""gpulab's own files inside a build. They are no part of its name, and are updated in place."""

import hashlib
from functools import cache
from pathlib import Path

from gpulab import instack
from gpulab.base.version import Version
from gpulab.plan.paths import Paths
from gpulab.plan.stacks import scripts

# By their names in site-packages. Hosts know a hook by the prefix of its name. Each has to work with the
# _gpulab_settings.py of every earlier release, since that file is never updated. They are written in this order, so
# that a job which starts meanwhile finds all that the start-up hook imports.
_PARTS = ("names", "libraries", "packages", "venv", "mirror", "installers")
HOOKS = {f"_gpulab_{name}.py": f"hooks/{name}.py" for name in _PARTS}
HOOKS |= {"_gpulab_memory.py": "frameworks/memory.py", "_gpulab_startup.py": "startup.py"}
# pip and uv show this where they would write into the stack (PEP 668).
_MANAGED = """\
[externally-managed]
Error=This is a gpulab stack, which all users share. To add a package for yourself, run: pip install PACKAGE
 That needs PYTHONNOUSERSITE to be unset.
 For uv, or for other versions, make an environment of your own: gpulab-env create NAME --on STACK
"""


@cache
def program(name: str) -> str:
    return Path(instack.__file__).parent.joinpath(name).read_text()


def site_packages(paths: Paths, python: str) -> str:
    return "Lib/site-packages" if paths.windows else f"lib/python{Version(python).series}/site-packages"


def _in_python(site: str) -> dict[str, str]:
    found = {f"{site}/{name}": program(source) for name, source in HOOKS.items()}
    found[f"{site}/gpulab.pth"] = "import _gpulab_startup; _gpulab_startup.start()\n"
    return found | {f"{site.rpartition('/')[0]}/EXTERNALLY-MANAGED": _MANAGED}


def files(paths: Paths, env: str, overlay: str, python: str) -> dict[str, str]:
    """By their paths inside the build."""
    found = _in_python(site_packages(paths, python))
    if paths.windows:
        return found
    return found | scripts.shell_activation(paths.build(env), overlay and paths.build(overlay))


def of_unnamed(digests: dict[str, str]) -> dict[str, str]:
    """For a build that only users' environments keep, of which no record tells."""
    sites = [path.removesuffix("/gpulab.pth") for path in digests if path.endswith("/gpulab.pth")]
    return _in_python(sites[0]) if sites else {}


def of_conda(paths: Paths, python: str) -> dict[str, str]:
    site = site_packages(paths, python)
    call = f"__import__('_gpulab_conda').refuse_to_clone_a_stack({paths.root!a})"
    return {
        f"{site}/_gpulab_conda.py": program("hooks/conda.py"),
        f"{site}/gpulab.pth": f"import sys; any(each.startswith('--cl') for each in sys.argv) and {call}\n",
        "condarc.d/gpulab.yml": "# A user's own environment comes before a stack.\nenvs_dirs: ['~/.conda/envs']\n",
    }


def outdated(wanted: dict[str, str], digests: dict[str, str]) -> dict[str, str]:
    return {path: text for path, text in wanted.items() if digests.get(path) != _digest(text)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

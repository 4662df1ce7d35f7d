"""Making the files of an environment, and running pip in it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..own_packages import series
from . import added
from .errors import EnvError
from .places import SCRIPTS, WINDOWS, Venv

Stack = dict[str, Any]
_PYTHON = """\
#!/bin/sh
# Written by gpulab-env. A home folder may be shared with hosts that do not have this build, and then the stack's
# live one runs. The stack's start-up hook does what a link to its Python would.
export _GPULAB_ENTER="$0"
[ ! -e {hook} ] || exec {own} "$@"
[ ! -e {live} ] || exec {live} "$@"
echo "gpulab: this environment needs the stack {name}, which this host does not have." >&2
exit 1
"""
_LARGE = 1 << 20
_WRITE_COMMANDS = "import sys, _gpulab_mirror; _gpulab_mirror.write_commands(sys.argv[1], sys.argv[2], sys.argv[3:])"


def python_of(stack: Stack) -> Path:
    return Path(stack["folder"], "python.exe" if WINDOWS else "bin/python")


def site_of(stack: Stack) -> Path:
    return Venv(Path(stack["folder"])).site(series(stack))


def run(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        said = (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1]
        raise EnvError(f"{command[0]} failed: {said}. Check the free space and your quota, or run gpulab-doctor.")


def pip(python: Path, *arguments: str) -> bool:
    """The user sees what it prints. It takes its index from the user's own settings."""
    sys.stdout.flush()
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PIP_USER")}
    return subprocess.call([str(python), "-m", "pip", *arguments, "--disable-pip-version-check"], env=variables) == 0


def make(root: str, venv: Venv, stack: Stack) -> None:
    """Around what is in the folder already. It gets no pip of its own, since the stack has one."""
    if not (site_of(stack) / "_gpulab_venv.py").exists():
        raise EnvError(f"The stack {stack['name']} lacks gpulab's start-up files. Ask for site.yml to be run.")
    scripts = venv.path / SCRIPTS
    # An activation script may have been edited, and needs no change.
    own = {path: path.read_bytes() for path in scripts.glob("[aA]ctivate*") if path.is_file()}
    for path in scripts.glob("*"):
        if path.stem.rstrip("w0123456789.") in ("python", "\N{MATHEMATICAL ITALIC SMALL PI}thon") and not path.is_dir():
            path.unlink()
    run(python_of(stack), "-I", "-S", "-m", "venv", "--without-pip", "--system-site-packages", venv.path)
    for path, content in own.items():
        path.write_bytes(content)
    with (venv.path / "pyvenv.cfg").open("a") as stream:
        stream.write(f"gpulab-stack = {stack['name']}\ngpulab-wanted = {stack['wanted']}\n")
        stream.write(f"gpulab-variant = {stack.get('variant', '')}\n")
    if WINDOWS:  # So cmd need not read a home folder's name, which may not be ASCII, from the file.
        here = rb'for %%i in ("%~dp0..") do set "VIRTUAL_ENV=%%~fi"'
        batch = scripts / "activate.bat"
        batch.write_bytes(re.sub(rb'(?m)^set "?VIRTUAL_ENV=[^\r\n]*', here, batch.read_bytes()))
    else:
        places = {"hook": site_of(stack) / "_gpulab_venv.py", "own": python_of(stack)}
        places["live"] = Path(root, "envs", stack["name"], "bin/python")
        venv.python.unlink()
        venv.python.write_text(
            _PYTHON.format(name=stack["name"], **{k: shlex.quote(str(v)) for k, v in places.items()})
        )
        venv.python.chmod(venv.python.parent.stat().st_mode & 0o777)
    (venv.site(series(stack)) / ".gpulab-build").unlink(missing_ok=True)
    start(venv)


def start(venv: Venv) -> None:
    """The start-up hook then equips it for pip and uv, and registers it."""
    run(venv.python, "-I", "-c", "pass")


def write_commands(stack: Stack, folder: Path, python: Path, commands: Iterable[str]) -> None:
    run(python_of(stack), "-I", "-c", _WRITE_COMMANDS, folder, python, *commands)


def _replace_in(files: Iterable[Path], folders: Iterable[Path], new: Path) -> None:
    old = re.compile(b"|".join(re.escape(os.fsencode(each)) + rb"(?![\w.-])" for each in folders))
    for path in files:
        if path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGE:
            content = path.read_bytes()
            if b"\0" not in content and old.search(content):
                path.write_bytes(old.sub(lambda _: os.fsencode(new), content))


def relocate(draft: Venv, stack: Stack, final: Venv, earlier: Iterable[Path] = ()) -> None:
    """Makes the draft's scripts name the place where it will be, and not its own or an `earlier` one."""
    _replace_in([draft.path / "pyvenv.cfg", *(draft.path / SCRIPTS).iterdir()], [draft.path, *earlier], final.path)
    # pip checks an editable package of a repository out into the environment.
    links = ("*.pth", "*.egg-link", "__editable__*.py", "*.dist-info/direct_url.json")
    _replace_in([path for site in draft.sites for each in links for path in site.glob(each)], [draft.path], final.path)
    own = [f"{name} = pip._internal.cli.main:main" for name in ("pip", "pip3")] + ["uv = _gpulab_installers:run_uv"]
    commands = [each for package in added.in_folders(*draft.sites).values() for each in package.commands]
    write_commands(stack, draft.path / SCRIPTS, final.python, own + commands)


def copy_file(source: str, target: str) -> None:
    """Installers replace a file and never write into it, so a large one is linked."""
    if not os.path.lexists(target):
        try:
            if os.path.getsize(source) < _LARGE:
                raise OSError
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

"""The shell scripts that users meet, from templates/. Only paths under gpulab_root go in, and those need no quoting."""

from functools import cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

from gpulab.plan.paths import Paths

if TYPE_CHECKING:
    from jinja2 import Template

MODULES = "share/modulefiles"  # In the root.
_FOLDER = Path(__file__).with_name("templates")


@cache
def templates() -> dict[str, "Template"]:
    from jinja2 import StrictUndefined, Template

    return {
        path.stem: Template(path.read_text(), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
        for path in _FOLDER.glob("*.j2")
    }


def _render(name: str, /, **values: object) -> str:
    text = templates()[name].render(values)
    return text.replace("\n", "\r\n") if name.endswith((".bat", ".ps1")) else text


def _activation(env: PurePath, cuda: str, folders: list[str], shells: tuple[str, ...], own: str = "") -> dict[str, str]:
    note = env.parents[1] / "personal" / f"{env.name}.shell"
    values = {"root": env.parents[1], "env": env, "cuda": cuda, "folders": folders, "note": note, "own": own}
    return {
        f"etc/conda/{verb}.d/gpulab.{shell}": _render(f"{verb}.{shell}", **values)
        for verb in ("activate", "deactivate")
        for shell in shells
    }


def shell_activation(build: str, cuda: str) -> dict[str, str]:
    """`conda activate` keeps the shell on this build, and gives it the stack's own CUDA."""
    return _activation(PurePosixPath(build), cuda, [f"{each}/bin" for each in (build, cuda) if each], ("sh", "fish"))


def profile(root: str, cuda: str, system: bool, shell: str = "sh") -> str:
    """Without `system`, the user reads this file on purpose, and nothing else tells conda or Jupyter of the stacks."""
    return _render(f"profile.{shell}", root=root, cuda=cuda, system=system)


def startup_lines(root: str) -> dict[str, str]:
    """For the shells that do not read /etc/profile.d, and have no such folder of their own."""
    read = f"[ ! -r {root}/profile.sh ] || . {root}/profile.sh  # Added by gpulab."
    # A login bash reads this file before /etc/profile.d, where someone else's conda may be put on PATH.
    return {"/etc/bash.bashrc": f"shopt -q login_shell || {read}", "/etc/zsh/zshenv": read}


def windows_name(name: str, python: str, env: str, cuda: str) -> dict[str, str]:
    """A folder that conda takes for an environment. Its launcher starts the build that pyvenv.cfg names."""
    folders = [env, f"{env}\\Library\\bin", f"{env}\\Scripts", *[f"{cuda}\\bin"] * bool(cuda)]
    own = f".gpulab\\packages\\{name.lower()}\\Python{''.join(python.split('.')[:2])}\\Scripts"
    return {
        "conda-meta/history": "",
        **_activation(PureWindowsPath(env), cuda, folders, ("bat", "ps1"), own),
        "pyvenv.cfg": f"home = {env}\r\ninclude-system-site-packages = true\r\n",
    }


def modulefile(root: str, name: str, title: str, env: str, cuda: str) -> str:
    return _render("modulefile", root=root, name=name, title=title, env=env, cuda=cuda)


def guide(paths: Paths) -> str:
    python, modules = paths.named_python("STACK"), paths.under_root(MODULES)
    return _render("guide.txt", windows=paths.windows, python=python, modules=modules)


def conda_for_cmd(conda: str, ascii_folder: str) -> str:
    return _render("conda.bat", conda=conda, ascii_folder=ascii_folder)

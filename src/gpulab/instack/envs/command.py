"""The gpulab-env command."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from .. import GUIDE, own_packages
from ..doctor.python import stacks
from ..doctor.report import printable, show
from ..installed import canonical
from . import added, making, moving, places
from .errors import EnvError, UsageError
from .making import Stack
from .places import SCRIPTS, WINDOWS, Venv


def _find(root: str, name: str) -> Stack | None:
    return next((stack for each, stack in stacks(root).items() if each.lower() == name.lower()), None)


def _stack(root: str, name: str) -> Stack:
    if not (stack := _find(root, name)):
        raise UsageError(f"This host has no stack {name!a}. It has: {', '.join(sorted(stacks(root))) or 'none'}.")
    return stack


def _own(name: str) -> Venv:
    names = [each.name for each in places.existing()]
    if not (venv := places.named(name)).stack:
        raise UsageError(
            f"You have no environment '{name}' in {places.folder()}. You have: {', '.join(names) or 'none'}."
        )
    return venv


def _require_free(venv: Venv) -> None:
    """Jupyter does not tell kernels apart by their letter case."""
    taken = [each for each in venv.path.parent.iterdir() if each.name.lower() == venv.name.lower()]
    taken += [
        Path(python).parents[1]
        for python in [places.kernels_python(venv)]
        if os.path.isabs(python) and os.path.exists(python)
    ]
    if taken:
        raise EnvError(f"{taken[0]} exists already. Choose another name, or add to that one with pip.")
    places.remove_kernel(venv)


def _finish(venv: Venv, first_line: str, changes: Iterable[str] = ()) -> None:
    making.start(venv)
    places.add_kernel(venv)
    activate = venv.path / SCRIPTS / "activate"
    command = f'"{activate}"' if WINDOWS else f". {shlex.quote(str(activate))}"
    show("\n  ".join([first_line, *printable(list(changes))]))
    show(f"In Jupyter, choose the kernel '{venv.name}'. In a terminal, run: {command}")


def create(root: str, options: argparse.Namespace) -> None:
    venv, stack = places.named(options.name), _stack(root, options.on)
    for file in options.requirement:
        if not os.access(file, os.R_OK) or os.path.isdir(file):
            raise UsageError(f"Cannot read {file!a}. Give -r the path of a requirements file.")
    asked = [*(f"--requirement={file}" for file in options.requirement), *options.packages]
    with places.locked(venv):
        _require_free(venv)
        with places.draft_of(root, venv) as draft:
            making.make(root, draft, stack)
            if asked and not making.pip(draft.python, "install", *asked):
                raise EnvError(f"pip failed, as it says above, so '{venv.name}' was not made.")
            making.relocate(draft, stack, venv)
        _finish(venv, f"Made '{venv.name}' on the stack {stack['name']}.")


def _move(root: str, source: Venv, venv: Venv, stack: Stack, without: list[str]) -> list[str]:
    own = added.in_folders(*source.sites)
    if unknown := [name for name in without if name not in own]:
        raise UsageError(f"{source.path} has no package {unknown[0]!a}. It has: {', '.join(own) or 'none'}.")
    print(f"Moving {len(own)} package{'s' * (len(own) != 1)} to the live build of {stack['name']}.", flush=True)
    try:
        with places.draft_of(root, venv) as draft:
            changes = moving.into_draft(root, source, draft, stack, without)
            making.relocate(draft, stack, venv, [source.path] * (source != venv))
    except (EnvError, OSError) as error:
        raise EnvError(f"{_in_words(error)}\n{source.path} is as it was.") from None
    return changes


def upgrade(root: str, options: argparse.Namespace) -> None:
    namesake = _find(root, options.name)
    if namesake and own_packages.left_behind(namesake):
        changes = moving.beside_the_stack(root, namesake, options.without)
        show("\n  ".join([f"What you added to {namesake['name']} is on its new Python.", *printable(changes)]))
    elif namesake and not places.named(options.name).stack:
        print(f"Nothing that you added to {namesake['name']} has to move.")
    if namesake and not places.named(options.name).stack:
        return
    venv = _own(options.name)
    with places.locked(venv):
        stack = _stack(root, options.on or venv.stack)
        if (venv.build, venv.stack) == (stack["env"], stack["name"]) and not options.without:
            places.add_kernel(venv)
            print(f"'{venv.name}' is on the live build of {stack['name']} already.")
            return
        changes = _move(root, venv, venv, stack, options.without)
        _finish(venv, f"'{venv.name}' is on the live build of {stack['name']}. Restart its kernels.", changes)


def adopt(root: str, options: argparse.Namespace) -> None:
    source, known = Venv(Path(os.path.abspath(options.folder))), stacks(root)
    if not (source.series and source.sites):
        raise UsageError(f"{options.folder!a} is no virtual environment. Give the folder that has pyvenv.cfg.")
    its = [name for name, stack in known.items() if source.build in (stack["env"], stack["previous"].get("env"))]
    if not (name := options.on or next(iter(its or known if len(its or known) == 1 else []), "")):
        raise UsageError(f"Say which stack it is for, with --on STACK. This host has: {', '.join(sorted(known))}.")
    usual = source.name.lstrip(".") in ("venv", "env")
    venv, stack = places.named(options.name or (source.path.parent if usual else source.path).name), _stack(root, name)
    with places.locked(venv):
        _require_free(venv)
        changes = _move(root, source, venv, stack, options.without)
        _finish(venv, f"Made '{venv.name}' on the stack {stack['name']}, with the packages of {source.path}.", changes)
    show(f"{source.path} is unchanged, and keeps its build on the host until you delete it.")
    for package in added.in_folders(*venv.sites).values():
        if package.editable and f"{package.origin}/".startswith(f"{source.path.as_uri()}/"):
            show(f"Keep the code of {package.name}, which is still in that folder.")


def remove(root: str, options: argparse.Namespace) -> None:
    venv = _own(options.name)
    with places.locked(venv):
        had = _packages(*venv.sites)
        places.remove(root, venv)
    show(f"Removed '{venv.name}', which had: {had}")


def _packages(*sites: Path) -> str:
    return str(printable(" ".join(map(str, added.wanted(added.in_folders(*sites)))))) or "nothing added"


def _state(root: str, venv: Venv) -> str:
    if not (stack := _find(root, venv.stack)):
        return "this host does not have that stack"
    same = venv.build == stack["env"] or (not WINDOWS and venv.configuration.get("gpulab-wanted") == stack["wanted"])
    return "current" if same else f"on another build than the live one; run: gpulab-env upgrade {venv.name}"


def list_(root: str, options: argparse.Namespace) -> None:
    lines = []
    for venv in places.existing():
        lines += [f"{venv.name}: on {venv.stack}, Python {venv.series}, {_state(root, venv)}"]
        lines += [f"  {venv.path}", f"  {_packages(*venv.sites)}"]
    lines = lines or ["You have no environment. Make one with: gpulab-env create NAME --on STACK"]
    for name, stack in sorted(stacks(root).items()):
        site = Path(own_packages.site_in(own_packages.base(stack), own_packages.series(stack)))
        if added.in_folders(site):
            lines.append(f"Added to the stack {name} with pip: {_packages(site)}")
        if left := sorted(each for names in own_packages.left_behind(stack).values() for each in names):
            lines.append(f"Left on an earlier Python of {name}: {' '.join(left)}; run: gpulab-env upgrade {name}")
    show("\n".join(printable(lines)))


def _parser(root: str) -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="gpulab-env",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Your own packages on top of a stack, with a Jupyter kernel.\n"
        "Environments are in ~/.gpulab/envs, or in $GPULAB_ENVS.",
        epilog=f"The users' guide is {os.path.normpath(os.path.join(root, GUIDE))}\n"
        "Exit status: 0 fine, 1 it failed and changed nothing, 2 wrong usage.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for action, summary in (
        (create, "make an environment"),
        (list_, "show your environments, and what you added"),
        (upgrade, "move one, or what you added to a stack, to the stack's live build"),
        (adopt, "make one with the packages of a venv that you made yourself"),
        (remove, "delete one, with its kernel"),
    ):
        command = commands.add_parser(action.__name__.rstrip("_"), help=summary, description=summary.capitalize())
        command.set_defaults(action=action)
        if action is adopt:
            command.add_argument("folder", metavar="FOLDER")
            command.add_argument("--name", help="default: the folder's")
        elif action is not list_:
            command.add_argument("name", metavar="NAME")
        if action in (create, upgrade, adopt):
            command.add_argument("--on", metavar="STACK", required=action is create, help="the stack to stand on")
        if action in (upgrade, adopt):
            leave = {"action": "append", "default": [], "type": canonical, "help": "leave this package behind"}
            command.add_argument("--without", metavar="PACKAGE", **leave)  # type: ignore[arg-type]
        if action is create:
            command.add_argument("-r", "--requirement", metavar="FILE", action="append", default=[])
            command.add_argument("packages", metavar="PACKAGE", nargs="*", default=[], help="as pip takes it")
    return parser, commands.choices


def _in_words(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{str(error)[:400]}. Check your rights, your quota and the free space, or set GPULAB_ENVS."
    return str(error)


def main(root: str, arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    parser, commands = _parser(root)
    # argparse takes packages after an option only in this way.
    options = (
        commands[words[0]].parse_intermixed_args(words[1:]) if words[:1] == ["create"] else parser.parse_args(words)
    )
    try:
        options.action(root, options)
    except (EnvError, OSError) as error:
        lines = printable(_in_words(error).splitlines())
        print("gpulab-env:", "\n".join(lines), file=sys.stderr)
        return int(getattr(error, "status", 1))
    except KeyboardInterrupt:
        return 130
    return 0

"""Moving a user's packages to a stack's live build. Their files are copied where that works, which needs no index."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import frameworks, imports, own_packages
from ..own_packages import series
from . import added, making
from .added import Package
from .errors import EnvError
from .making import Stack
from .places import SCRIPTS, WINDOWS, Venv

_OF_A_VENV = (SCRIPTS, "include", "Include", "share", "etc")  # Beside its packages. The rest may be a whole project.
_SEEDED = ("pip", "setuptools", "wheel")
_WAY_OUT = (
    "If a package is not on the usual index, set PIP_INDEX_URL or PIP_FIND_LINKS. "
    "To go on without one, add: --without PACKAGE"
)


@dataclass(frozen=True)
class Move:
    carried: list[Package]  # As they are.
    anew: list[Package]  # They were compiled for another Python.
    dropped: list[Package]  # The stack has them, or the user does without.
    wanted: list[Package]

    @classmethod
    def of(
        cls,
        own: dict[str, Package],
        stacks: dict[str, Package],
        same_python: Collection[Path],
        without: Collection[str],
    ) -> "Move":
        """`same_python` are the folders whose packages were installed for the stack's Python."""
        asked = {each.name for each in added.wanted(own)}

        def stays(package: Package) -> bool:
            if package.name in without:
                return False
            # The stack's copy serves, unless the user has chosen another.
            theirs = stacks.get(package.name) or stacks.get(f"{package.name}-cpu") or stacks.get(f"{package.name}-gpu")
            return not theirs or (package.name in asked and bool(package.origin or package.version != theirs.version))

        staying = list(filter(stays, own.values()))
        carried = [each for each in staying if each.portable or each.site in same_python]
        return cls(
            carried,
            [each for each in staying if each not in carried],
            [each for each in own.values() if each not in staying],
            [each for each in staying if each.name in asked],
        )

    def attempts(self) -> Iterator[list[str]]:
        """pip's arguments: first for the same versions, and then for whichever fit the new build."""
        yield [*map(str, self.carried), *(word for each in self.anew for word in each.requirement(pinned=True))]
        yield [
            word for each in self.wanted for word in ([each.name] if each in self.carried else each.requirement(False))
        ]


def _install(python: Path, move: Move, held: Collection[Package]) -> None:
    """`held` are the stack's packages. One is replaced only if nothing else fits, and the framework never."""
    if not move.carried + move.anew:
        return
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "versions-of-the-stack.txt")
        constraints.write_text("".join(f"{each}\n" for each in held))
        same, fitting = move.attempts()
        attempts = [[*each, "--constraint", str(constraints)] for each in (same, fitting)] + [fitting] * bool(held)
        for number, arguments in enumerate(attempts):
            if number:
                print("Trying other versions.")
            if making.pip(python, "install", "--quiet", *arguments):
                return
    raise EnvError(f"pip could not install your packages on the new build: see above. {_WAY_OUT}")


def _failures(python: Path, names: list[str]) -> dict[str, str]:
    results = imports.check([str(python)], names, dict(os.environ, NO_GCE_CHECK="true"))
    return {each["package"]: each["message"] for each in results if each["outcome"] == imports.Outcome.FAILED.value}


def _require_imports(python: Path, before: Path, stack: Stack, move: Move) -> None:
    """What did not import before either is no reason to stay behind."""
    if not move.wanted:
        return
    print("Checking that they import.", flush=True)
    module = frameworks.ADAPTERS[frameworks.name_in(stack["versions"])].MODULE
    framework = [name for name in added.in_folders(making.site_of(stack)) if name.partition("-")[0] == module]
    names = [name for name in framework if name in (module, f"{module}-cpu", f"{module}-gpu")]
    failed = _failures(python, sorted({*names, *(each.name for each in move.wanted)}))
    excused = _failures(before, sorted(failed)) if failed else {}
    if new := [message for name, message in failed.items() if name not in excused or name in names]:
        raise EnvError(f"{' '.join(new)} {_WAY_OUT}")
    for message in failed.values():
        print(f"Warning: {message}")


def _delete_files(package: Package, site: Path, inside: Path) -> None:
    for name in package.files:
        path = Path(os.path.normpath(site / name))
        if path.is_relative_to(inside) and not path.is_dir():
            for each in (path, *path.parent.glob(f"__pycache__/{path.stem}.*.pyc")):
                each.unlink(missing_ok=True)
    # An empty folder would import, as a namespace.
    for top in {name.partition("/")[0] for name in package.files} - {".."}:
        for folder, _, _ in os.walk(site / top, topdown=False):
            if not os.listdir(folder):
                os.rmdir(folder)


def _copy(source: Venv, draft: Venv, python: str, whole: bool) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        if Path(folder) == source.path:
            return [name for name in names if name in ("pyvenv.cfg", "lib64") or not (whole or name in _OF_A_VENV)]
        if Path(folder) == source.path / SCRIPTS and not whole:
            return [name for name in names if name.lower().startswith(("activate", "deactivate"))]
        return [name for name in names if Path(folder, name) in source.sites]

    options = {"symlinks": True, "copy_function": making.copy_file, "dirs_exist_ok": True}
    shutil.copytree(source.path, draft.path, ignore=left_out, **options)  # type: ignore[arg-type]
    for site in source.sites:
        stale = shutil.ignore_patterns(*["__pycache__"] * (source.series != python))
        shutil.copytree(site, draft.site(python), ignore=stale, **options)  # type: ignore[arg-type]


def _changes(move: Move, after: dict[str, Package], stacks: dict[str, Package]) -> Iterator[str]:
    for package in sorted(move.carried + move.anew + move.dropped, key=lambda each: each.name):
        if package.name in after and after[package.name].version != package.version:
            yield f"{package.name}: {package.version} -> {after[package.name].version}"
        elif package.name not in after and package.name in stacks:
            yield f"{package.name}: {package.version} -> the stack's {stacks[package.name].version}"
        elif package.name not in after:
            yield f"{package.name}: {package.version} -> left out"


def into_draft(root: str, source: Venv, draft: Venv, stack: Stack, without: Collection[str]) -> list[str]:
    """From an environment of gpulab-env, all of whose files go along, or from any venv. Returns what has changed."""
    python, own, stacks = series(stack), added.in_folders(*source.sites), added.in_folders(making.site_of(stack))
    seeded = [name for name in _SEEDED if name in stacks and not source.stack]
    same_python = [source.site(python)] if source.series == python else []
    move = Move.of(own, stacks, same_python, [*without, *seeded])
    _copy(source, draft, python, whole=bool(source.stack))
    superseded = (each for site in source.sites[1:] for each in added.in_folders(site).values())
    for package in move.anew + move.dropped:
        _delete_files(package, draft.site(python), draft.path)
    for package in (each for each in superseded if each.version != own[each.name].version):
        for entry in {name.partition("/")[0] for name in package.files if "-info/" in name}:
            shutil.rmtree(draft.site(python) / entry, ignore_errors=True)
    making.make(root, draft, stack)
    staying = {each.name for each in move.carried + move.anew}
    _install(draft.python, move, [each for each in stacks.values() if each.name not in staying])
    _require_imports(draft.python, source.python, stack, move)
    if added.in_folders(*source.sites) != own:
        raise EnvError(f"The packages in {source.path} changed meanwhile. Run this again.")
    return list(_changes(move, added.in_folders(draft.site(python)), stacks))


def beside_the_stack(root: str, stack: Stack, without: Collection[str]) -> list[str]:
    """What pip installed for an earlier Python of the stack. That stays too, for a rollback and for other hosts."""
    left = own_packages.left_behind(stack)
    own = {
        name: each
        for site, names in left.items()
        for name, each in added.in_folders(Path(site)).items()
        if name in names
    }
    stacks, base = added.in_folders(making.site_of(stack)), Path(own_packages.base(stack))
    move, site = Move.of(own, stacks, [], without), Path(own_packages.site_in(str(base), series(stack)))
    python = Path(root, "envs", stack["name"], "python.exe" if WINDOWS else "bin/python")
    try:
        for package in move.carried:
            for name in package.files:
                source, target = (Path(os.path.normpath(each / name)) for each in (package.site, site))
                if source.is_file() and target.is_relative_to(base) and "__pycache__" not in name:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    making.copy_file(str(source), str(target))
        _install(python, move, [])
    except BaseException:
        for package in move.carried:
            _delete_files(package, site, site)
        raise
    commands = [each for package in move.carried for each in package.commands]
    making.write_commands(stack, (site.parent if WINDOWS else base) / SCRIPTS, python, commands)
    return list(_changes(move, added.in_folders(site), stacks))

"""Locking a stack's Python, its framework and the user's packages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.base.errors import NotOfferedError
from gpulab.base.systems import FIRST_PYTHON_FOR_UV, TITLES
from gpulab.base.version import Version
from gpulab.build.project import requirements as parsed
from gpulab.cuda.wheels import plain_version
from gpulab.fetch import sources
from gpulab.fetch.file import File, Files
from gpulab.fetch.indexes import Index, own_index, pytorch_index
from gpulab.fetch.own_files import lock_own_file
from gpulab.frameworks import pins
from gpulab.frameworks.model import Stack, Target
from gpulab.lock import compilers, conda, flaws, pypi
from gpulab.versions_file.model import OwnFile

# Installs into every Python from 3.5 on, and knows the manylinux_2_x tags.
OLD_PIP = "pip==20.3.4"


@dataclass(frozen=True)
class Release:
    version: Version
    day: date | None  # None when the index gives no upload times.
    file: File | None = None
    label: str = ""  # What follows the version in the framework's own index, such as +cu126.
    index: Index | None = None


class NoReleaseError(NotOfferedError):
    """The index has no wheel of the framework for this Python."""


def _offers(project: str, index: Index | None, wanted: Version, stack: Stack, target: Target) -> dict[Version, Release]:
    """A project's releases that have a wheel for the stack's OS and Python, or need no compiler to get one."""
    found: dict[Version, dict[str, Release]] = {}
    for each in index.files(project) if index else sources.project_files(project):
        text, plus, label = (each.version or "").partition("+")
        version, sha256 = plain_version(text), each.digests.get("sha256", "")
        if not (version and version.text == text and wanted.covers(version)) or each.is_yanked:
            continue
        if index and label in ("", index.variant):
            found.setdefault(version, {})[each.filename] = Release(version, None, None, plus + label, index)
        elif sha256 and not (index or label):
            file = File("pypi", f"{project}/{each.filename}", sha256, each.size or 0)
            found.setdefault(version, {})[each.filename] = Release(
                version, each.upload_time and each.upload_time.date(), file
            )
    best = {version: pypi.best_wheel(offers, target.os, stack.python) for version, offers in found.items()}
    if stack.framework.is_pure_python:
        best = {v: name or next((n for n in found[v] if n.endswith(".tar.gz")), None) for v, name in best.items()}
    return {version: found[version][name] for version, name in best.items() if name}


def _releases(stack: Stack, target: Target) -> dict[Version, Release]:
    spec, framework = stack.spec, stack.framework
    wanted = spec.version if spec.version.covers(stack.version) else stack.version
    folder = framework.own_index(stack, target.os)
    index = pytorch_index(folder) if folder else None
    offers, *others = (_offers(project, index, wanted, stack, target) for project in framework.projects(stack))
    asked = pins.asked(spec, target.os, *framework.packages)
    found = {
        version: each
        for version, each in offers.items()
        if all(version in other for other in others) and pins.allows(asked, version)
    }
    if not found:
        where = f"PyTorch's index for {folder}" if folder else "The package index"
        raise NoReleaseError(
            f"{where} has no {framework.projects(stack)[-1]} {wanted}{f' ({asked})' if asked else ''} "
            f"for Python {stack.python} on {target.os}.",
            f"Check the {framework.title} and Python versions.",
        )
    return found


def find_release(stack: Stack, target: Target) -> Release:
    """The newest patch that is offered today for the stack's OS and Python, in all of its variants."""
    first, *others = (_releases(each, target) for each in stack.all_variants)
    if not (shared := set(first).intersection(*others)):
        raise NoReleaseError(
            f"No one patch of {stack.framework.title} {stack.spec.version} is offered in every build needed.",
            "Choose another release.",
        )
    release = first[max(shared)]
    if release.index:
        # That index's upload times are those of its storage. The cut-off applies to the usual index, which has to say.
        usual = (
            each.upload_time for each in sources.project_files(stack.package) if each.version == release.version.text
        )
        return replace(release, day=min((time.date() for time in usual if time), default=None))
    return release


def offered(stack: Stack, target: Target) -> tuple[Stack, Release]:
    """Where the framework's own index does not give a CPU build, the usual one serves: it runs on a CPU too."""
    try:
        return stack, find_release(stack, target)
    except NotOfferedError:
        if stack.cuda or not stack.framework.own_index(stack, target.os):
            raise
    usual = replace(stack, variant="")
    return usual, find_release(usual, target)


def abi_of(python: Version) -> str:
    """The wheels are for CPython with the GIL, not for the free-threaded or PyPy builds of the same version."""
    return f"python_abi * *_cp{python.parts[0]}{python.parts[1]}" + ("m" if python < Version("3.8") else "")


def lock_python(stack: Stack, target: Target, solver: conda.Solver, kept: Sequence[str] = ()) -> conda.Records:
    # The C++ runtime comes with the environment, so the host needs no installer for it.
    specs = [f"python={stack.python}", "libstdcxx" if target.os == "linux" else "vc14_runtime"]
    if stack.python >= FIRST_PYTHON_FOR_UV:
        specs.append("pip")
    if compilers.is_for_users(stack, target):
        specs += [*compilers.for_cuda(stack, solver), "ninja"]
    else:
        specs += stack.framework.conda_packages(stack, target.os)
    limits = [abi_of(stack.python), *compilers.limits(stack), *kept]
    return solver.solve(target.os, [*specs, *stack.spec.conda_packages], limits)


def _user_requirements(stack: Stack) -> list[Requirement]:
    requirements = [Requirement(entry) for entry in stack.spec.packages]
    for requirement in requirements:
        requirement.name = canonicalize_name(requirement.name)
        if requirement.name in stack.framework.packages:
            requirement.name, requirement.extras = stack.package, stack.framework.kept_extras(requirement.extras)
    return requirements


def own_wheels(stack: Stack, target: Target) -> dict[str, OwnFile]:
    """Of the stack's `wheels`, the one of each package that suits its OS and Python."""
    by_package: dict[str, dict[str, OwnFile]] = {}
    for wheel in stack.spec.wheels:
        by_package.setdefault(canonicalize_name(wheel.name.partition("-")[0]), {})[wheel.name] = wheel
    best = {name: pypi.best_wheel(found, target.os, stack.python) for name, found in by_package.items()}
    if unfit := [name for name, found in best.items() if not found]:
        raise pypi.PackagesError(
            f"'wheels' has no file of {', '.join(unfit)} for Python {stack.python} on {TITLES[target.os]}.",
            "Add one, or set the stack's 'os'.",
            unfit,
        )
    return {name: by_package[name][found] for name, found in best.items() if found}


def _gives_way(cap: Requirement, user: list[Requirement]) -> bool:
    """A cap holds unless the user asks for a version outside it."""
    (clause,) = cap.specifier
    bound = Version(clause.version.removesuffix(".*"))
    first, below = (Version("0"), bound) if clause.operator == "<" else (bound, pins.after(bound))
    return any(each.name == cap.name and not pins.allows_any(each.specifier, first, below) for each in user)


def core_request(stack: Stack, target: Target, python: Version, release: Release, wheel: Path | None) -> pypi.Request:
    """For the framework and its Keras alone."""
    framework, user = stack.framework, _user_requirements(stack)
    wanted = framework.wanted(stack, target, f"{release.version}{release.label}", wheel)
    caps = [*wanted.caps, *(["numpy<2"] if release.version < framework.first_for_numpy_2 else [])]
    broken = [row for row in flaws.known(stack, release.version, target) if not flaws.is_demanded(row, stack, target)]
    return pypi.Request(
        target.os,
        python,
        [*wanted.requirements, *(str(each) for each in user if each.name == "keras")],
        constraints=[
            *wanted.constraints,
            *(cap for cap in caps if not _gives_way(Requirement(cap), user)),
            *(f"{row.name}<{row.from_version}" for row in broken),
        ],
        overrides=[*wanted.overrides, *stack.spec.overrides],
        undated=wanted.undated,
        source_packages={**dict.fromkeys(stack.spec.source_packages), **target.catalog.source_packages},
        indexes={stack.package: release.index} if release.index else {},
    )


def build_request(stack: Stack, target: Target, release: Release, core: pypi.Request) -> pypi.Request:
    """For the whole stack."""
    spec, framework, user = stack.spec, stack.framework, _user_requirements(stack)
    # ipykernel has had its launcher since 4.6. Without the bound, uv would go back to one that needs no source package.
    needed = ["ipykernel>=4.6", "setuptools", "wheel", *([OLD_PIP] if core.python < FIRST_PYTHON_FOR_UV else [])]
    needed += framework.needs_beside(release.version)
    pinning = (*user, *parsed(spec.overrides))
    exact = {each.name for each in pinning if any(clause.operator in ("==", "~=") for clause in each.specifier)}
    own = {name: each.path for name, each in own_wheels(stack, target).items() if each.path}
    indexes = {name: own_index(url) for name, url in spec.indexes.items() if name not in own}
    by_path = [f"{name} @ {path.absolute().as_uri()}" for name, path in own.items()]
    requirements = [*core.requirements, *needed, *map(str, user), *by_path, *indexes]
    if release.index:
        with_it = [stack.package, *(each.name for each in user if each.name in framework.companions)]
        indexes = dict.fromkeys(with_it, release.index) | indexes
    return replace(
        core,
        requirements=list(dict.fromkeys(requirements)),
        cutoff=release.day and spec.as_of,
        undated={*core.undated, "pip", *exact, *indexes, *spec.addresses},
        indexes=indexes,
        asked={*(each.name for each in user), *own, *spec.indexes} - set(framework.packages),
    )


def solve(stack: Stack, release: Release, request: pypi.Request, cache: Path) -> dict[str, pypi.Pinned]:
    """A companion that another package brought, such as torchvision, has to be of the framework's variant too."""
    pinned = pypi.solve(request, cache)
    strays = [name for name in stack.framework.companions if name in pinned and name not in request.indexes]
    if not (release.index and (strays := [name for name in strays if pinned[name].file])):
        return pinned
    indexes = request.indexes | dict.fromkeys(strays, release.index)
    return pypi.solve(replace(request, requirements=[*request.requirements, *strays], indexes=indexes), cache)


def wheel_files(
    stack: Stack, pinned: dict[str, pypi.Pinned], own: File | None, wheels: Sequence[OwnFile] = ()
) -> Files:
    dropped = set(stack.framework.packages) - ({stack.framework.kept_package(stack, pinned)} if own is None else set())
    files = (each.file for name, each in sorted(pinned.items()) if name not in dropped)
    return tuple(file for file in (*files, *map(lock_own_file, wheels), own) if file)


def keras_version(pinned: dict[str, pypi.Pinned]) -> str:
    found = pinned.get("keras") or pinned["keras-nightly"]
    return ".".join(part for part in found.version.split(".")[:3] if part.isdigit())

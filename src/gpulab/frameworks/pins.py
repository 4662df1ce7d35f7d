"""What a stack's `packages` say about a package, and the choices that every framework makes from pins."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version as PackageVersion

from gpulab.base.systems import MARKERS, OS
from gpulab.base.version import Version
from gpulab.catalog import Release
from gpulab.frameworks.model import Finding, error
from gpulab.versions_file.model import StackSpec

# A framework's newest Python usually comes before the wheels of the packages used with it.
NEWEST_DEFAULT_PYTHON = Version("3.13")


@lru_cache(maxsize=256)
def _by_name(entries: tuple[str, ...], os: OS) -> dict[str, list[Requirement]]:
    found: dict[str, list[Requirement]] = {}
    for requirement in map(Requirement, entries):
        # An entry that depends on the Python is left to the solver: the Python is not chosen yet.
        if requirement.marker is None or ("python" not in str(requirement.marker) and _holds(requirement, os)):
            found.setdefault(canonicalize_name(requirement.name), []).append(requirement)
    return found


def _holds(requirement: Requirement, os: OS) -> bool:
    try:
        return bool(requirement.marker and requirement.marker.evaluate(MARKERS[os]))
    except (ValueError, KeyError):  # The marker compares what cannot be compared. The solver says so.
        return False


def entries_for(spec: StackSpec, os: OS, names: Iterable[str]) -> list[Requirement]:
    return [each for name in names for each in _by_name(spec.packages, os).get(name, [])]


def asked(spec: StackSpec, os: OS, *names: str) -> SpecifierSet:
    """The versions of a package that the stack's `packages` allow."""
    return SpecifierSet(",".join(str(each.specifier) for each in entries_for(spec, os, names)))


def local_label(wanted: SpecifierSet) -> str:
    """The cu121 of ==2.5.1+cu121."""
    return next((each.version.partition("+")[2].lower() for each in wanted if each.operator == "=="), "")


def allows(wanted: SpecifierSet, version: Version) -> bool:
    label = local_label(wanted)
    return not wanted or wanted.contains(f"{version}+{label}" if label else str(version))


def allows_any(wanted: SpecifierSet, first: Version, below: Version) -> bool:
    """Whether any version from `first` to below `below` is allowed. If one is, so is one at or next to a bound."""
    bounds = [str(first), *(each.version.removesuffix(".*") for each in wanted)]
    tries = [*bounds, *(f"{PackageVersion(each).base_version}.0.0.0.1" for each in bounds)]
    low, high = PackageVersion(str(first)), PackageVersion(str(below))
    inside = (each for each in tries if low <= PackageVersion(PackageVersion(each).base_version) < high)
    return any(wanted.contains(each, prereleases=True) for each in inside)


def after(version: Version) -> Version:
    """The first version that `version` does not cover: 2.6 for 2.5."""
    return Version(".".join(map(str, [*version.parts[:-1], version.parts[-1] + 1])))


def exactly(name: str, pin: Version) -> str:
    """A requirement for a release, or for any patch of a series."""
    return f"{name}=={pin}" + (".*" if len(pin.parts) < 3 else "")


def package_error(components: str, message: str, fix: str) -> Finding:
    return replace(error(components, message, fix), key="packages")


def narrowed(pin: Version | None, default: Version) -> Version:
    """A pin of the major version alone leaves the minor to the catalog."""
    return default if pin is None or (len(pin.parts) == 1 and pin.major == default.major) else pin


def default_python(pythons: Collection[Version]) -> Version:
    return max((python for python in pythons if python <= NEWEST_DEFAULT_PYTHON), default=min(pythons))


def best_release(releases: list[Release], spec: StackSpec, os: OS, names: Iterable[str]) -> Release:
    """The newest that the pins allow. Later patches drop old Pythons: TensorFlow 2.3.1 is the last 2.3 for 3.5."""
    wanted = asked(spec, os, *names)
    allowed = [release for release in releases if allows(wanted, release.version)] or releases
    fitting = [release for release in allowed if spec.python and any(map(spec.python.overlaps, release.pythons[os]))]
    return (fitting or allowed)[-1]

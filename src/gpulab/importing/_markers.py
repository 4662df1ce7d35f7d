"""Environment markers, judged for a host and not for the controller."""

import re
from collections.abc import Collection

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.utils import canonicalize_name

from gpulab.base.systems import OS

PYTHONS = [f"3.{minor}" for minor in range(5, 16)]
_PLATFORMS = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
}
_ON_EXTRA = re.compile(
    r"""\bextra\s*(?P<sign>[=!]=)\s*['"](?P<one>[^'"]*)['"]"""
    r"""|['"](?P<member>[\w.-]*)['"]\s+(?P<negated>not\s+)?in\s+(?:extras|dependency_groups)\b"""
)


def holds(marker: Marker | None, os: OS, pythons: Collection[str]) -> bool:
    """Whether it holds with any of these Pythons."""
    host = _PLATFORMS[os] | {"implementation_name": "cpython", "platform_python_implementation": "CPython"}
    hosts = (host | {"python_version": each, "python_full_version": f"{each}.99"} for each in pythons)
    try:
        return marker is None or any(map(marker.evaluate, hosts))
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError):
        return False


def with_extras(marker: str, chosen: Collection[str]) -> str:
    """A lock's marker, with its questions about extras and groups answered."""

    def answer(found: re.Match[str]) -> str:
        is_chosen = canonicalize_name(found["one"] or found["member"] or "") in chosen
        return "os_name != ''" if is_chosen != bool(found["negated"] or found["sign"] == "!=") else "os_name == ''"

    return _ON_EXTRA.sub(answer, marker)


def all_of(*markers: str) -> str:
    return " and ".join(f"({each})" for each in markers if each)


def any_python(pythons: Collection[str]) -> str:
    return "" if set(pythons) >= set(PYTHONS) else " or ".join(f"python_version == '{each}'" for each in pythons)

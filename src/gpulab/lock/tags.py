"""Which wheels a host can install."""

from collections.abc import Iterable
from functools import cache

from packaging import tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from gpulab.base.systems import OLDEST_GLIBC, OS
from gpulab.base.version import Version

_PLATFORM_TAGS = {
    "linux": [
        *(f"manylinux_2_{minor}_x86_64" for minor in range(OLDEST_GLIBC.parts[1], 4, -1)),
        *("manylinux2014_x86_64", "manylinux2010_x86_64", "manylinux1_x86_64", "linux_x86_64"),
    ],
    "windows": ["win_amd64"],
}


@cache
def _ranks(os_name: OS, python: Version) -> dict[tags.Tag, int]:
    interpreter = f"cp{python.parts[0]}{python.parts[1]}"
    abi = interpreter + ("m" if python < Version("3.8") else "")
    platforms = _PLATFORM_TAGS[os_name]
    ordered = [
        *tags.cpython_tags(python.parts[:2], [abi], platforms),
        *tags.compatible_tags(python.parts[:2], interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(dict.fromkeys(ordered))}


def best_wheel(names: Iterable[str], os_name: OS, python: Version) -> str | None:
    """The wheel that an installer on the host would prefer."""
    ranks = _ranks(os_name, python.series)
    fitting = []
    for name in names:
        try:
            _, _, build, own_tags = parse_wheel_filename(name)
        except InvalidWheelFilename:
            continue
        fitting += [(ranks[tag], -(build[0] if build else 0), name) for tag in own_tags if tag in ranks]
    return min(fitting)[2] if fitting else None


def is_for_some_python(name: str, os_name: OS) -> bool:
    """Whether a file is a wheel that any Python 3 on that system can install."""
    try:
        own = parse_wheel_filename(name)[3]
    except InvalidWheelFilename:
        return False
    return any(tag.platform in ("any", *_PLATFORM_TAGS[os_name]) and tag.interpreter[2:3] == "3" for tag in own)

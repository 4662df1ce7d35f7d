"""The hosts of each inventory that a run has used, so that the report misses none and forgets retired ones."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gpulab.base.files import fingerprint, write_atomically
from gpulab.report.words import printable

_FOLDER = "inventories"


def _read(path: Path) -> tuple[set[str], set[str]]:
    """A damaged file counts as none, and the next run writes it anew."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        data = json.loads(path.read_bytes())
        return set(map(printable, data["hosts"])), set(map(printable, data["retired"]))
    return set(), set()


def save(results: Path, sources: Collection[str], hosts: Collection[str]) -> None:
    """An inventory inside the lab's folder is known by its path from there, so that the folder can move."""
    lab, paths = results.parents[1].resolve(), (Path(each).resolve() for each in sources)
    places = sorted(str(each.relative_to(lab) if each.is_relative_to(lab) else each) for each in paths)
    path = results / _FOLDER / f"{fingerprint(places)}.json"
    retired = set.union(*_read(path)) - set(hosts)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps({"format": 1, "hosts": sorted(hosts), "retired": sorted(retired)}, indent=1))


def read(results: Path) -> tuple[set[str], set[str]]:
    """The hosts, and those that were taken out. A host that has left one inventory may be listed in an older one."""
    paths = sorted((results / _FOLDER).glob("*.json"), key=lambda path: path.stat().st_mtime)
    hosts, retired = set[str](), set[str]()
    for has, lost in map(_read, paths):
        hosts, retired = (hosts - lost) | has, (retired | lost) - has
    return hosts, retired

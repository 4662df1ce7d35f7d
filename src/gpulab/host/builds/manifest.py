"""A build is complete once it has a manifest: the size, time and mode of each file. Their hashes lie beside it."""

from __future__ import annotations

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Sequence

from gpulab.host import files
from gpulab.host.commands import worker_count
from gpulab.host.errors import StepError, shown
from gpulab.host.root import FORMAT, Root, read_json
from gpulab.host.steps import Params, Texts

# gpulab updates these in place, so a change to one is no damage.
HOOK = re.compile(
    r".*/site-packages/(_gpulab_(?!settings)\w+\.py|gpulab\.pth)|(etc/conda/\w+|condarc)\.d/gpulab\.\w+"
    r"|[lL]ib(/python[0-9.]+)?/EXTERNALLY-MANAGED"
)
# With this file, `pip freeze` prints the path that a package was installed from, in place of its version.
_ORIGIN = ".dist-info/direct_url.json"


class Inspection(NamedTuple):
    damage: str = ""  # How the build differs from its manifest. Empty if it does not.
    changed: Sequence[str] | None = ()  # The files that differ or are gone. None if putting them back would not do.
    touched: Sequence[str] = ()  # The files that only have another time.
    hooks: Texts = {}  # noqa: RUF012  The hash of each.
    stale: bool = False  # The content is as it was, but files were touched, or the manifest lacks modes or hashes.


def record_path(root: Root, build: str, suffix: str = "manifest") -> Path:
    return root.records / "builds" / f"{build}.{suffix}"


def complete_builds(root: Root) -> list[str]:
    return sorted(path.stem for path in root.records.glob("builds/*.manifest"))


def pruned_builds(root: Root) -> list[str]:
    """Those of which prune.yml has left something. The manifest is kept under another name, and tells whose it is."""
    return sorted(path.stem for path in root.records.glob("builds/*.pruned"))


def forget_passes(root: Root, build: str) -> None:
    for path in root.records.glob(f"passes/{build}.*"):
        files.remove(path)


def start(root: Root, build: str) -> Path:
    """Clear away whatever an interrupted run left of this build."""
    if record_path(root, build).exists():
        raise StepError(f"{build} is complete already, and is not built over. Run again.")
    forget_passes(root, build)
    root.remove(root.build(build))
    files.make_folder(root.build(build))
    return root.build(build)


def require(root: Root, builds: Iterable[str]) -> None:
    for build in builds:
        if not record_path(root, build).exists():
            raise StepError(f"{build} has not been built. Run site.yml without --tags or --skip-tags.")


def hashes(root: Root, build: str, names: Iterable[str], known: Texts) -> Texts:
    """Of those that are files. `known` spares reading some."""
    folder, names = root.build(build), [name for name in names if not name.endswith("/")]
    paths = {name: files.inside(folder, name) for name in names if name not in known}
    paths = {name: path for name, path in paths.items() if not os.path.islink(path)}
    with ThreadPoolExecutor(worker_count()) as pool:
        found = dict(zip(paths, pool.map(files.sha256, paths.values())))
    return {**{name: known[name] for name in names if name in known}, **found}


def forget_origins(root: Root, build: str) -> None:
    site = "Lib/site-packages" if root.system.windows else "lib/python*/site-packages"
    for origin in root.build(build).glob(f"{site}/*{_ORIGIN}"):
        files.remove(origin)


def seal(root: Root, build: str, uses: list[str], listing: Texts, known: Texts, more: Sequence[str] = ()) -> None:
    """Mark the build complete, once its files and `more` are on the disk."""
    found = hashes(root, build, listing, known)
    root.system.flush(root.build(build), [*found, *more])
    first = json.dumps({"format": FORMAT, "uses": uses, "modes": True})
    files.write_file(record_path(root, build), f"{first}\n{root.system.dump(listing, 'listing')}")
    # Last, since hashes with no manifest count as damage. A later run adds hashes that are missing.
    files.write_file(record_path(root, build, "hashes"), root.system.dump(found, "hashes"))


def write_recipe(root: Root, build: str, content: Params) -> None:
    files.write_file(record_path(root, build, "recipe"), json.dumps({"format": FORMAT, **content}))


def recipe(root: Root, build: str) -> Params:
    """The recipe, the store's entries that the build links to, and its extras. Empty for a build that has none."""
    found = read_json(record_path(root, build, "recipe"))
    return found if found.keys() >= {"recipe", "entries", "extras"} else {}


def last_linked(root: Root) -> dict[str, int]:
    """For each entry of the store that a complete build has: when the last of them had linked it."""
    paths = {build: record_path(root, build, "recipe") for build in complete_builds(root)}
    times = sorted((path.stat().st_mtime_ns, build) for build, path in paths.items() if path.exists())
    return {key: time for time, build in times for key in recipe(root, build).get("entries", [])}


def header(root: Root, build: str) -> dict[str, Any]:
    """The manifest's first line. Empty if it cannot be read."""
    try:
        with record_path(root, build).open("rb") as stream:
            found = json.loads(stream.readline())
        return {"format": int(found["format"]), "uses": list(found.get("uses") or []), "modes": "modes" in found}
    except (OSError, ValueError, TypeError, KeyError):
        return {}


def uses(root: Root, build: str) -> list[str]:
    return list(header(root, build).get("uses", []))


def recorded_hashes(root: Root, build: str) -> Texts:
    try:
        return root.system.load(record_path(root, build, "hashes").read_bytes().decode(), "hashes")
    except (OSError, ValueError, TypeError):
        return {}


def listed(root: Root, build: str, suffix: str = "manifest") -> Texts:
    return root.system.load(record_path(root, build, suffix).read_bytes().decode().partition("\n")[2], "listing")


def may_change(name: str) -> bool:
    return bool(HOOK.fullmatch(name)) or name.endswith(_ORIGIN)


def _but_for_its_time(entry: str) -> list[str]:
    size, *rest = entry.split(" ")
    return [size, *rest[1:]]


def _in_words(names: list[str], found: Texts, recorded: Texts) -> str:
    name, more = names[0], f", and {len(names) - 1} more files differ" if names[1:] else ""
    if name.endswith("/") or found.get(name, "?").split(" ")[:2] == recorded.get(name, "").split(" ")[:2]:
        how = "has another mode"
    else:
        how = "was deleted" if name not in found else "was changed" if name in recorded else "was added"
    return f"{shown(name)} {how}{more}"


def inspect(root: Root, build: str) -> Inspection:
    """Only a file with its old size and another time is read."""
    unreadable, first = Inspection(f"{build} or its manifest cannot be read", None), header(root, build)
    if not first:
        return unreadable
    try:
        recorded, found = listed(root, build), root.system.listing(root.build(build), first["modes"])
    except (OSError, ValueError, TypeError, RecursionError):
        return unreadable
    # A hook with an unusual mode is written anew.
    own = [name for name in found if "gpulab" in name or name.endswith("MANAGED")]
    own = [name for name in own if HOOK.fullmatch(name) and found[name].count(" ") == 1]
    hooks = {name: files.sha256(files.inside(root.build(build), name)) for name in own}
    if root.system.windows:  # An old conda package makes the folder "lib".
        hooks = {re.sub("^lib/", "Lib/", name): each for name, each in hooks.items()}
    differing = (
        {name for name, _ in found.items() ^ recorded.items() if not may_change(name)} if found != recorded else set()
    )
    alike = [
        name
        for name in differing
        if _but_for_its_time(found.get(name, "?")) == _but_for_its_time(recorded.get(name, ""))
    ]
    before = recorded_hashes(root, build) if alike else {}
    touched = (
        [name for name, each in hashes(root, build, alike, {}).items() if each == before.get(name)] if before else []
    )
    if names := sorted(differing.difference(touched)):
        was_added = any(name not in recorded and not name.endswith("/") for name in names)
        return Inspection(_in_words(names, found, recorded), None if was_added else names, touched, hooks)
    is_current = (first["modes"] or root.system.windows) and record_path(root, build, "hashes").exists()
    return Inspection(touched=touched, hooks=hooks, stale=bool(touched) or not is_current)

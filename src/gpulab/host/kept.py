"""The old builds that users' environments keep, and the disk that this takes."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterable

from gpulab.host import needs
from gpulab.host.builds import manifest
from gpulab.host.errors import shown
from gpulab.host.root import Root
from gpulab.host.steps import Params


def _bytes_beyond(root: Root, builds: Iterable[str], shared: set[str]) -> int:
    """From the manifests. Builds link one copy of a file, so the hashes in `shared` cost nothing more."""
    sizes = {}
    for build in builds:
        with suppress(OSError, ValueError, TypeError, KeyError):
            listing, hashes = manifest.listed(root, build), manifest.recorded_hashes(root, build)
            # A build with no recipe was not linked from the store.
            free = shared if manifest.recipe(root, build) else set()
            sizes.update({each: int(listing[name].split(" ")[0]) for name, each in hashes.items() if each not in free})
    return sum(sizes.values())


def about(root: Root, builds: list[str], staying: Iterable[str]) -> dict[str, Params]:
    """For builds that are to go: the names that each had, its packages, and the bytes that it frees."""
    found, linked = {}, [build for build in staying if builds and manifest.recipe(root, build)]
    shared = {each for build in linked for each in manifest.recorded_hashes(root, build).values()}
    for build in builds:
        patterns = ("conda-meta/*.json", "lib/python*/site-packages/*.dist-info", "Lib/site-packages/*.dist-info")
        paths = (path for each in patterns for path in root.build(build).glob(each))
        stems = [path.stem.rsplit("-", 1 + (path.suffix == ".json")) for path in paths]
        found[build] = {
            "stacks": sorted(path.stem.partition(".")[2] for path in root.records.glob(f"passes/{build}.*.json")),
            "packages": {each[0].replace("_", "-"): each[1] for each in stems if len(each) > 1},
            "bytes": _bytes_beyond(root, [build], shared),
        }
        shared.update(manifest.recorded_hashes(root, build).values() if manifest.recipe(root, build) else ())
    return found


def by_environments(root: Root, environments: Iterable[needs.Environment], named: Iterable[str]) -> list[Params]:
    """One entry for each environment on a build that no name needs. Its `bytes` are the whole build's."""
    staying = needs.with_their_parts(root, named)
    old = {(each.build, each.path): each for each in environments if each.build not in staying}
    builds = {build for build, _ in old}.intersection(manifest.complete_builds(root))
    linked = (build for build in (staying if builds else ()) if manifest.recipe(root, build))
    shared = {each for build in linked for each in manifest.recorded_hashes(root, build).values()}
    costs = {build: _bytes_beyond(root, needs.with_their_parts(root, [build]) - staying, shared) for build in builds}
    return [
        {"build": each.build, "path": shown(each.path), "user": each.owner, "bytes": costs[each.build]}
        for each in sorted(old.values())
        if each.build in builds
    ]

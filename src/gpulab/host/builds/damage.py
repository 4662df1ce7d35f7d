"""Which damaged builds can be repaired where they are, and what the store lacks for that."""

from __future__ import annotations

from typing import Collection

from gpulab.host.builds import manifest
from gpulab.host.root import Root
from gpulab.host.steps import Package, Params, key_of, packages_of
from gpulab.host.store import entries

KINDS = ("toolkit-", "cuda-", "conda-", "env-")  # Each may stand on those before it.


def in_order(builds: Collection[str]) -> list[str]:
    return [build for kind in KINDS for build in sorted(builds) if build.startswith(kind)]


def report(root: Root, found: dict[str, manifest.Inspection]) -> Params:
    """Each build's damage. For one that is `mendable`, the packages that the store lacks or has damaged too."""
    mendable: dict[str, list[Package]] = {}
    for build in in_order({build for build, each in found.items() if each.damage}):
        changed, stored = found[build].changed, manifest.recipe(root, build)
        if changed is None or not stored or set(changed).intersection(stored["extras"]):
            continue
        recipe = stored["recipe"]
        sources = recipe["uses"] if recipe["overlay"] else []
        if all(each in mendable or (each in found and not found[each].damage) for each in sources):
            held = ((each, entries.read(root, key_of(each))) for each in packages_of(recipe))
            mendable[build] = [each for each, entry in held if not (entry and entries.looks_whole(entry))]
    return {"builds": {build: each.damage for build, each in found.items()}, "mendable": mendable}

"""One look at a host. It changes nothing."""

from __future__ import annotations

import shutil
from pathlib import Path

from gpulab.host import kept, needs, ownership, records
from gpulab.host.builds import damage, manifest
from gpulab.host.root import FORMAT, Root
from gpulab.host.steps import Params
from gpulab.host.store import entries


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free


def _builds(root: Root) -> Params:
    found = {build: manifest.inspect(root, build) for build in manifest.complete_builds(root)}
    # A folder with no manifest is built over, unless something needs it or it was complete once.
    pruned = manifest.pruned_builds(root)
    unsealed = [build for build in ownership.builds(root) if build not in found and build not in pruned]
    needed = needs.with_their_parts(root, [*needs.named(root), *needs.users(root)]) if unsealed else set()
    needed.update(build for build in unsealed if manifest.record_path(root, build, "hashes").exists())
    lost = {build: f"the manifest of {build} is gone" for build in unsealed if build in needed}
    report, named = damage.report(root, found), needs.named(root)
    return {
        **report,
        "builds": {**lost, **report["builds"]},
        "unsealed": unsealed,
        "pruned": pruned,
        "hooks": {build: each.hooks for build, each in found.items() if build.startswith(("env-", "conda-"))},
        "kept": kept.by_environments(root, needs.registered(root, named), named),
        "stale_manifests": [build for build, each in found.items() if each.stale],
    }


def _packages(root: Root, build: str) -> list[list[str]]:
    recipe = manifest.recipe(root, build).get("recipe", {})
    return [[each["source"], each["name"], each["sha256"]] for each in recipe.get("packages", [])]


def _names(root: Root, published: Params) -> dict[str, str]:
    """On Windows, a name's folder keeps an earlier letter case."""
    spelling = {name.lower(): name for name in published if root.system.windows}
    found = root.system.names(root).items()
    return {spelling.get(path.name.lower(), path.name): build for path, build in found if path.parent.name == "envs"}


def root_facts(root: Root) -> Params:
    facts = {
        "serial": root.serial,  # Read first, so that a change made during this look is noticed.
        "root": str(root.path),
        "free_bytes": free_bytes(root.path),
        "has_records": ownership.has_records(root),
        "foreign_entries": ownership.foreign_entries(root),
    }
    if not facts["has_records"]:
        return facts
    formats = (manifest.header(root, build).get("format", FORMAT) for build in manifest.complete_builds(root))
    if records.any_newer(root) or max(formats, default=FORMAT) > FORMAT:
        return {**facts, "newer_records": True}
    unreadable, published = records.unreadable(root), records.all_published(root)
    return {
        **facts,
        **_builds(root),
        "store": entries.keys(root),
        "names": (names := _names(root, published)),
        "packages": {build: _packages(root, build) for build in names.values()},
        "unreadable": unreadable,
        "origins": str(root.read("origins").get("text", "")),
        "passes": records.all_passes(root),
        "published": {name: {**each, "intact": root.system.is_intact(each)} for name, each in published.items()},
        "driver_record": {} if "driver" in unreadable else root.read("driver"),
        "leftovers": bool(ownership.downloads(root)),
    }


def look(root: Root, params: Params) -> Params:
    facts = root_facts(root)
    if not root.system.windows:
        from gpulab.host.linux import apt_install

        facts.update(apt_install.lacking(params.get("needs", []), params.get("packages", [])))
    return {"changed": False, "facts": {**root.system.facts(root), **facts}}

"""Withdrawing stacks, and deleting the builds and the packages that nobody needs."""

from __future__ import annotations

import os

from gpulab.host import files, kept, needs, ownership, records, switch
from gpulab.host.builds import deletion, manifest
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Params
from gpulab.host.store import entries


def _require_records(root: Root) -> None:
    if damaged := records.unreadable(root):
        raise StepError(f"Nothing was removed, because {root.records / damaged[0]}.json cannot be read. Run site.yml.")


def _users(root: Root, params: Params, builds: set[str]) -> tuple[dict[str, str], list[needs.Environment]]:
    """Of these builds, those in use, and the environments on them. The search is slow, so it waits for an old build."""
    if params["force"]:
        return {}, []
    environments = needs.registered(root, params["keep"])
    if any(build.startswith("env-") for build in builds - {*params["keep"]}):
        environments = needs.unregistered(root, with_plain=params["everything"]) + environments
    found = {**{each.build: str(each) for each in environments}, **needs.users(root)}
    return {build: user for build, user in found.items() if build in builds}, environments


def _spared(root: Root, users: dict[str, str], environments: list[needs.Environment], named: set[str]) -> Params:
    return {
        "spared": {build: user for build, user in users.items() if build not in named},
        "kept": kept.by_environments(root, environments, named),
    }


def preview(root: Root, params: Params) -> Params:
    """For check mode: what a prune would remove and spare. It changes nothing."""
    present, named = set(ownership.builds(root)) - set(manifest.pruned_builds(root)), set(params["keep"])
    users, environments = _users(root, params, present)
    staying = needs.with_their_parts(root, [*named, *users])
    removed = sorted(present - staying)
    return {
        "removed": removed,
        "about": kept.about(root, removed, staying),
        **_spared(root, users, environments, named),
    }


def prune(root: Root, params: Params) -> Params:
    """`keep` adds to what the host finds needed. `everything` takes the root too; `force`, even if it is in use."""
    with root.step():
        _require_records(root)
        everything, present, pruned = params["everything"], ownership.builds(root), manifest.pruned_builds(root)
        users, environments = _users(root, params, set(present) - set([] if everything else pruned))
        if everything and users:
            raise StepError(
                f"Nothing was removed, because stacks are in use by {', '.join(sorted(set(users.values())))}. "
                "Run again later, or with -e gpulab_remove_in_use=true."
            )
        # What takes no space to delete goes first, since taking a name away may have to write.
        ownership.remove_downloads(root)
        for name in params["withdraw"]:
            switch.withdraw(root, name)
        for path in root.system.names(root) if everything else []:
            files.remove(path / "pyvenv.cfg" if root.system.windows else path)
        named = {*params["keep"], *needs.named(root)}
        keep = needs.with_their_parts(root, [*named, *users])
        deleted = {build: deletion.delete(root, build, not everything) for build in present if build not in keep}
        used = {key for build in keep for key in manifest.recipe(root, build).get("entries", [])}
        freed = sum(each.freed for each in deleted.values()) + entries.delete_others(root, used)
        for note, user in needs.notes(root).items():
            if not user and ".shell-" in note.name:
                files.remove(note)
    left = [path for each in deleted.values() for path in each.foreign]
    if everything:
        left += [path for path in ownership.remove_root(root) if os.path.basename(path) not in deleted]
    removed = [build for build in deleted if build not in pruned]
    return {
        "changed": bool(removed or freed or params["withdraw"] or everything),
        "removed": removed,
        "freed": freed,
        **_spared(root, users, environments, named),
        "left": left[:1000],
    }

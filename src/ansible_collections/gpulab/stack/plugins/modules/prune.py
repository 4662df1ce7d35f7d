#!/usr/bin/python
from __future__ import annotations

from ansible_collections.gpulab.stack.plugins.module_utils import (
    deletion,
    manifest,
    needs,
    ownership,
    published,
    records,
)
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError, remove

DOCUMENTATION = """
module: prune
short_description: Withdraw stacks, and delete the builds that nobody needs
description: Withdraw stacks, and delete the builds that nobody needs.
author: The gpulab contributors
options:
  withdraw:
    description: The names to take away.
    type: list
    required: true
  keep:
    description: Builds to keep, besides those that a name leads to or that are in use.
    type: list
    required: true
  everything:
    description: Remove the root too, unless a build is in use.
    type: bool
    required: true
  force:
    description: Remove everything even then.
    type: bool
    required: true
"""


def _require_records(root: Root) -> None:
    damaged = records.unreadable(root)
    if damaged:
        raise StepError(f"Nothing was removed, because {root.records / damaged[0]}.json cannot be read. Run site.yml.")


def _users(root: Root, params: Params, builds: set[str]) -> dict[str, str]:
    """Of these builds, those that are in use. The search is slow, so it is made only before an environment goes."""
    if params["force"]:
        return {}
    found = needs.users(root)
    if any(build.startswith("env-") for build in builds - {*found, *params["keep"]}):
        found = {**needs.unregistered(root, with_plain=params["everything"]), **found}
    return {build: user for build, user in found.items() if build in builds}


def act(root: Root, params: Params) -> Params:
    with root.step():
        _require_records(root)
        everything, present, pruned = params["everything"], ownership.builds(root), manifest.pruned_builds(root)
        users = _users(root, params, set(present) - set([] if everything else pruned))
        if everything and users:
            raise StepError(
                f"Nothing was removed, because stacks are in use by {', '.join(sorted(set(users.values())))}. "
                "Run again later, or with -e gpulab_remove_in_use=true."
            )
        # What takes no space to delete goes first, since taking a name away may have to write.
        ownership.remove_downloads(root)
        for name in params["withdraw"]:
            published.withdraw(root, name)
        for link in ownership.links(root) if everything else []:
            link.unlink()
        named = {*params["keep"], *needs.named(root)}
        keep = needs.with_their_parts(root, [*named, *users])
        deleted = {build: deletion.delete(root, build, not everything) for build in present if build not in keep}
        for note, user in needs.notes(root).items():
            if not user and ".shell-" in note.name:
                remove(note)
        left = [path for each in deleted.values() for path in each.foreign]
        if everything:
            left += [path for path in ownership.remove_root(root) if path.rpartition("/")[2] not in deleted]
    removed = [build for build in deleted if build not in pruned]
    return {
        "changed": bool(removed or params["withdraw"] or everything),
        "removed": removed,
        "freed": sum(each.freed for each in deleted.values()),
        "spared": {build: user for build, user in users.items() if build not in named},
        "left": left[:1000],
    }


if __name__ == "__main__":
    main(act, withdraw="list", keep="list", everything="bool", force="bool")

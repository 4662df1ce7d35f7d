"""What a look at a host tells about its root."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils import (
    manifest,
    needs,
    ownership,
    processes,
    published,
    records,
)
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params
from ansible_collections.gpulab.stack.plugins.module_utils.root import FORMAT, NOTES, Root, entries

_COMMANDS = Path("/usr/bin")


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free


def _owner(root: Root) -> str:
    if not root.path.exists():
        return ""
    status = root.path.stat()
    return processes.user_name(status.st_uid) if status.st_uid else "other users" * bool(status.st_mode & 0o022)


def _foreign_commands(root: Root) -> list[str]:
    """A link into the bin folder of this root, or of another, is gpulab's."""

    def is_own(path: Path) -> bool:
        other = Path(os.readlink(path)).parent.parent if path.is_symlink() else None
        return other is not None and (other == root.path or (other / "records/serial.json").exists())

    paths = (path for pattern in ("python-*", "gpulab-*") for path in _COMMANDS.glob(pattern))
    return sorted(path.name for path in paths if not is_own(path))


def _offer(root: Root, build: str) -> str:
    try:
        return (root.build(build) / NOTES / "offer.json").read_text(errors="replace")
    except OSError:
        return ""


def _builds(root: Root) -> Params:
    found = {build: manifest.inspect(root, build) for build in manifest.complete_builds(root)}
    # A folder with no manifest is built over, unless something needs it or it was complete once.
    pruned = manifest.pruned_builds(root)
    unsealed = [build for build in ownership.builds(root) if build not in found and build not in pruned]
    needed = needs.with_their_parts(root, [*needs.named(root), *needs.users(root)]) if unsealed else set()
    needed.update(build for build in unsealed if manifest.record_path(root, build, "hashes").exists())
    return {
        "builds": {
            **{build: f"the manifest of {build} is gone" for build in unsealed if build in needed},
            **{build: each.damage for build, each in found.items()},
        },
        "unsealed": unsealed,
        "pruned": pruned,
        "hooks": {build: each.hooks for build, each in found.items() if build.startswith("env-")},
        "offers": {build: _offer(root, build) for build in found if build.startswith("env-")},
        "stale_manifests": [build for build, each in found.items() if each.stale],
    }


def root_facts(root: Root) -> Params:
    facts = {
        "serial": root.serial,  # Read first, so that a change made during this look is noticed.
        "root": str(root.path),
        "root_owner": _owner(root),
        "free_bytes": free_bytes(root.path),
        "has_records": ownership.has_records(root),
        "foreign_entries": ownership.foreign_entries(root),
        "foreign_commands": _foreign_commands(root),
    }
    if not facts["has_records"]:
        return facts
    formats = (manifest.header(root, build).get("format", FORMAT) for build in manifest.complete_builds(root))
    if records.any_newer(root) or max(formats, default=FORMAT) > FORMAT:
        return {**facts, "newer_records": True}
    unreadable, names = records.unreadable(root), entries(root.path / "envs")
    return {
        **facts,
        **_builds(root),
        "names": {path.name: build for path, build in ownership.links(root).items() if path in names},
        "unreadable": unreadable,
        "origins": str(root.read("origins").get("text", "")),
        "passes": records.all_passes(root),
        "published": {
            name: {**record, "intact": published.is_intact(record)}
            for name, record in records.all_published(root).items()
        },
        "driver_record": {} if "driver" in unreadable else root.read("driver"),
        "leftovers": bool(root.downloads()),
    }

"""Creating the root, and reserving the host for one run."""

from __future__ import annotations

import os
from pathlib import Path

from gpulab.host import files, network, ownership
from gpulab.host.errors import StepError, is_full, unless_full
from gpulab.host.root import Root
from gpulab.host.steps import Params

_RESERVE_BYTES = 1 << 20


def _refuse_if_taken(root: Root) -> None:
    """A run that does not answer is taken for dead. If it is not, its next step finds the claim gone, and stops."""
    held = root.read("claim")
    if held.get("alive_url") and held.get("run") != root.run and network.lives(held["alive_url"]):
        raise StepError(f"Another run is at work on this host: {held['holder']}. Run again when it has ended.")


def _write_claim(root: Root, params: Params) -> None:
    root.drop_claims()
    files.remove(root.records / "reserve")
    try:
        details = {key: params.get(key) for key in ("alive_url", "holder", "host", "settings")}
        root.write("claim", {"run": root.run, **details})
    except OSError as error:
        if not is_full(error):
            raise
        root.spare_claim.touch()


def _require_trusted(root: Root, *folders: Path) -> None:
    for folder in folders:
        if folder.exists() and (owner := root.system.untrusted_owner(folder)):
            raise StepError(
                f"{folder} belongs to {owner}, who is no administrator. Remove it, or choose another gpulab_root."
            )


def claim(root: Root, params: Params) -> Params:
    """Returns the serial that the host had. That is None if this run has it already, perhaps under another name."""
    if foreign := ownership.foreign_entries(root):
        raise StepError(f"{root.path / foreign[0]} is not gpulab's. Set gpulab_root to {root.path / 'gpulab'}.")
    folders = [root.path, *(root.path / name for name in root.system.folders)]
    parents = {
        "made": [str(parent) for parent in root.path.parents if not parent.exists()],
        "found": [str(path) for path in folders if path.exists()],
    }
    is_new = not ownership.has_records(root)
    files.make_folder(root.path)
    if params["system"]:
        _require_trusted(root, root.path)
    if params["system"] and is_new:
        root.system.protect(root.path)
        _require_trusted(root, *folders)  # Until a moment ago, any user of Windows could add to it.
    files.make_folder(root.records)
    _refuse_if_taken(root)  # At once, since a live run's step may hold the lock for minutes.
    with root.locked():
        if root.is_claimed:
            held = root.read("claim")
            return {"changed": False, "serial": None, "host": held.get("host"), "settings": held.get("settings")}
        _refuse_if_taken(root)
        if is_new:
            for folder in parents["found"]:
                files.drop_acls(Path(folder))
            root.write("parents", parents)
        serial = root.serial
        _write_claim(root, params)
        # Users' own environments and shells register here, so that pruning spares what they stand on.
        files.make_folder(root.path / "personal")
        if params["system"] or not root.system.windows:
            root.system.protect(root.path / "personal", open_for_notes=True)
        root.advance_serial()
        with unless_full():
            root.system.settle(root)
    return {"changed": True, "serial": serial}


def release(root: Root, params: Params) -> Params:
    had_downloads = bool(ownership.downloads(root))
    with root.step():
        ownership.remove_downloads(root)
        # The next run deletes this when it starts, so that it has room for its records on a disk that has filled up.
        with unless_full():
            (root.records / "reserve").write_bytes(os.urandom(_RESERVE_BYTES))
        root.drop_claims()
    return {"changed": had_downloads}

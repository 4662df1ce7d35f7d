#!/usr/bin/python
from __future__ import annotations

from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils import ownership
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.network import lives
from ansible_collections.gpulab.stack.plugins.module_utils.root import (
    FOLDERS,
    Root,
    StepError,
    drop_acls,
    is_full,
    make_folder,
    remove,
)

DOCUMENTATION = """
module: claim
short_description: Create the root, and reserve the host for this run
description: Create the root, and reserve the host for this run.
author: The gpulab contributors
options:
  alive_url:
    description: Answers for as long as this run lives.
    type: str
    required: true
  holder:
    description: Who started this run, in words.
    type: str
    required: true
  host:
    description: The host's name in the inventory.
    type: str
    required: true
  settings:
    description: A fingerprint of the machine and its variables, by which a second name for it is known.
    type: str
    required: true
  system:
    description: Whether the root is for all users.
    type: bool
    required: true
  network:
    description: The delivery settings, which give the controller's address. The action plugin reads them.
    type: dict
"""


def _refuse_if_taken(root: Root) -> None:
    """A run that does not answer is taken for dead. If it is not, its next step finds the claim gone, and stops."""
    claim = root.read("claim")
    if claim.get("alive_url") and claim.get("run") != root.run and lives(claim["alive_url"]):
        raise StepError(f"Another run is at work on this host: {claim['holder']}. Run again when it has ended.")


def _write_claim(root: Root, params: Params) -> None:
    root.drop_claims()
    remove(root.records / "reserve")
    try:
        details = {key: params.get(key) for key in ("alive_url", "holder", "host", "settings")}
        root.write("claim", {"run": root.run, **details})
    except OSError as error:
        if not is_full(error):
            raise
        root.spare_claim.touch()


def act(root: Root, params: Params) -> Params:
    foreign = ownership.foreign_entries(root)
    if foreign:
        raise StepError(f"{root.path / foreign[0]} is not gpulab's. Set gpulab_root to {root.path}/gpulab.")
    parents = {
        "made": [str(parent) for parent in root.path.parents if not parent.exists()],
        "found": [str(path) for path in (root.path, *(root.path / name for name in FOLDERS)) if path.exists()],
    }
    is_new = not ownership.has_records(root)
    make_folder(root.records)
    if params["system"] and root.path.stat().st_uid != 0:
        raise StepError(f"{root.path} belongs to someone who is not root. Remove it, or choose another gpulab_root.")
    _refuse_if_taken(root)  # At once, since a live run's step may hold the lock for minutes.
    with root.locked():
        if root.is_claimed:
            claim = root.read("claim")
            return {"changed": False, "serial": None, "host": claim.get("host"), "settings": claim.get("settings")}
        _refuse_if_taken(root)
        if is_new:
            for folder in parents["found"]:
                drop_acls(Path(folder))
            root.write("parents", parents)
        serial = root.serial
        _write_claim(root, params)
        # Users' own environments and shells register here, so that pruning spares what they stand on.
        (root.path / "personal").mkdir(exist_ok=True)
        (root.path / "personal").chmod(0o1777)
        root.advance_serial()
    return {"changed": True, "serial": serial}


if __name__ == "__main__":
    main(act, alive_url="str", holder="str", host="str", settings="str", system="bool")

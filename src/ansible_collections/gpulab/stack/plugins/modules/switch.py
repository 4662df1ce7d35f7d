#!/usr/bin/python
from __future__ import annotations

from ansible_collections.gpulab.stack.plugins.module_utils import manifest, published
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError

DOCUMENTATION = """
module: switch
short_description: Give a verified build its name, its kernel and its place on PATH
description: Give a verified build its name, its kernel and its place on PATH.
author: The gpulab contributors
options:
  name:
    description: The stack's name.
    type: str
    required: true
  passes:
    description: The records of the verifications that must have passed.
    type: list
    required: true
  asked:
    description: The digest of the checks that they must have made. Unset, any will do.
    type: str
  record:
    description: What to remember of the stack.
    type: dict
    required: true
  links:
    description: Symbolic links, by path (Linux).
    type: dict
    required: true
  files:
    description: Text files, by path.
    type: dict
    required: true
  lines:
    description: A line to add to each of these files, where it exists (Linux).
    type: dict
  copies:
    description: Files to copy if they are missing, by path (Windows).
    type: dict
    required: true
  variables:
    description: Machine variables (Windows).
    type: dict
    required: true
  entries:
    description: An entry to add to each of these machine variables, which hold lists (Windows).
    type: dict
  path_first:
    description: Folders for the front of PATH (Windows).
    type: list
    required: true
  path_last:
    description: Folders for its end (Windows).
    type: list
    required: true
"""


def _admits(record: Params, asked: str | None) -> bool:
    return bool(record) and not record.get("barred") and asked in (None, record.get("seen", {}).get("asked", ""))


def act(root: Root, params: Params) -> Params:
    with root.step():
        manifest.require(root, params["record"]["builds"])
        passes = [root.read(f"passes/{key}") for key in params["passes"]]
        if not all(_admits(each, params.get("asked")) for each in passes):
            raise StepError(f"{params['passes'][0]} has not passed verification, so nothing was switched to it.")
        published.publish(root, params["name"], params["record"], params["links"], params["files"], params.get("lines"))
    return {"changed": True, "passes": passes}


if __name__ == "__main__":
    main(
        act,
        name="str",
        passes="list",
        asked="str?",
        record="dict",
        links="dict",
        files="dict",
        lines="dict?",
        copies="dict",
        variables="dict",
        entries="dict?",
        path_first="list",
        path_last="list",
    )

#!/usr/bin/python
from __future__ import annotations

from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.root import FORMAT, Root, is_full

DOCUMENTATION = """
module: record
short_description: Write one of the host's records
description: Write one of the host's records. It needs no claim, since verify.yml makes none.
author: The gpulab contributors
options:
  name:
    description: The record's name.
    type: str
    required: true
  record:
    description: Its content.
    type: dict
    required: true
  if_full:
    description: On a full disk, fail; skip, which leaves the old record; or forget, which deletes it.
    type: str
    required: true
"""


def act(root: Root, params: Params) -> Params:
    name, record = params["name"], params["record"]
    if root.read(name) == {"format": FORMAT, **record}:
        return {"changed": False}
    with root.locked():
        root.advance_serial()
        try:
            root.write(name, record)
        except OSError as error:
            if params["if_full"] == "fail" or not is_full(error):
                raise
            if params["if_full"] == "forget":
                root.forget(name)
    return {"changed": True}


if __name__ == "__main__":
    main(act, name="str", record="dict", if_full="str")

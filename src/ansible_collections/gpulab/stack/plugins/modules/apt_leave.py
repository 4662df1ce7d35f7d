#!/usr/bin/python
from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ansible_collections.gpulab.stack.plugins.module_utils import apt
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, remove

DOCUMENTATION = """
module: apt_leave
short_description: Take away gpulab's rules for the driver
description: Take away gpulab's rules for the driver. It needs no gpulab_root, so it can follow the root's removal.
author: The gpulab contributors
options:
  files:
    description: The rules.
    type: list
    required: true
  release:
    description: The packages that gpulab itself has held.
    type: list
    required: true
"""


def act(root: Root, params: Params) -> Params:
    if params["release"]:
        apt.run("apt-mark", "unhold", *params["release"])
    for path in map(Path, params["files"]):
        remove(path)
        if path.parent.name.endswith(".service.d"):
            with suppress(OSError):
                path.parent.rmdir()
    if os.path.exists(apt.UPDATES):
        apt.run(apt.UPDATES, "leave")
    return {"changed": True}


if __name__ == "__main__":
    main(act, files="list", release="list")

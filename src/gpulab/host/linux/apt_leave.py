"""Taking away gpulab's rules for the driver. It needs no root folder, so it can follow that one's removal."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from gpulab.host.files import remove
from gpulab.host.linux import apt
from gpulab.host.root import Root
from gpulab.host.steps import Params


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

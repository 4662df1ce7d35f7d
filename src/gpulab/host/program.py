"""The program's entry: one operation for each start."""

from __future__ import annotations

import gc
import json
import os
import sys
from importlib import import_module

from gpulab.host.errors import FREE_SPACE, StepError, is_full
from gpulab.host.root import Root
from gpulab.host.steps import Params
from gpulab.host.system import System

# Each is a function of a root and of its arguments. Only the module that is needed is compiled.
OPERATIONS = {
    "look": "look:look",
    "claim": "claim:claim",
    "release": "claim:release",
    "record": "records:record",
    "repair_records": "records:repair",
    "stock": "store.stock:stock",
    "build": "builds.making:build",
    "mend": "builds.mending:mend",
    "audit": "builds.mending:audit",
    "refresh": "builds.mending:refresh",
    "probe": "probe:probe",
    "switch": "switch:switch",
    "prune": "prune:prune",
    "prune_preview": "prune:preview",
    "survey": "linux.survey:act",
    "runfile": "linux.runfile:act",
    "apt_offers": "linux.apt_offers:act",
    "apt_driver": "linux.apt_driver:act",
    "apt_hold": "linux.apt_hold:act",
    "apt_leave": "linux.apt_leave:act",
    "apt_install": "linux.apt_install:act",
    "workshop_open": "linux.workshop:open_",
    **{f"workshop_{name}": f"linux.workshop:{name}" for name in ("start", "wait", "take", "close")},
    "installer": "windows.installer:wait",
    "installer_job": "windows.installer:job",
}
STARTED, RESULT = "GPULAB-STARTED", "GPULAB-RESULT:"


def call(root: Root, operation: str, params: Params) -> Params:
    module, function = OPERATIONS[operation].split(":")
    try:
        return dict(getattr(import_module(f"gpulab.host.{module}"), function)(root, params))
    except StepError as error:
        return {"failed": True, "msg": str(error), **error.details}
    except OSError as error:
        if is_full(error):
            return {"failed": True, "msg": f"The disk is full ({error}). {FREE_SPACE}"}
        return {"failed": True, "msg": f"{error}. Check the host, and run again."}


def _system() -> System:
    if sys.platform == "win32":
        from gpulab.host.windows.system import Windows

        return Windows()
    from gpulab.host.linux.system import Linux

    return Linux()


def main(request: Params) -> None:
    gc.disable()  # It would go through a build's 50,000 items again and again, and find nothing.
    os.umask(0o022)
    root = Root(request["root"], request["run"], _system())
    if root.system.windows:
        from gpulab.host.windows import api, own_python

        own_python.require_whole(root)
        api.stay_awake()
        print(STARTED, flush=True)
    print(RESULT + json.dumps(call(root, request["operation"], request["params"])))

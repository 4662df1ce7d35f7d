"""Giving a verified build its name, its kernel and its place on PATH, and taking those away."""

from __future__ import annotations

import os
from contextlib import suppress

from gpulab.host.builds import manifest
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Params


def _admits(record: Params, asked: str | None) -> bool:
    return bool(record) and not record.get("barred") and asked in (None, record.get("seen", {}).get("asked", ""))


def switch(root: Root, step: Params) -> Params:
    with root.step():
        manifest.require(root, step["record"]["builds"])
        passes = [root.read(f"passes/{key}") for key in step["passes"]]
        if not all(_admits(each, step["asked"]) for each in passes):
            raise StepError(f"{step['passes'][0]} has not passed verification, so nothing was switched to it.")
        root.system.publish(root, step)
    return {"changed": True, "passes": passes}


def withdraw(root: Root, name: str) -> None:
    root.system.take_away(root, name)
    for folder in sorted(root.read("folders").get("made", []), reverse=True):
        with suppress(OSError):  # It is not empty.
            os.rmdir(folder)
    root.forget(f"copies/{name}")
    root.forget(f"published/{name}")

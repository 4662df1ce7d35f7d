#!/usr/bin/python
from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ansible_collections.gpulab.stack.plugins.module_utils import network
from ansible_collections.gpulab.stack.plugins.module_utils.download import Downloader
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, Work, main, outcome
from ansible_collections.gpulab.stack.plugins.module_utils.overlay import make_overlay
from ansible_collections.gpulab.stack.plugins.module_utils.packages import install_wheels, make_prefix
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError

DOCUMENTATION = """
module: fetch
short_description: Bring files into the host's cache, verify each, and start the builds whose files have come
description: Bring files into the host's cache, verify each, and start the builds whose files have come.
author: The gpulab contributors
extends_documentation_fragment: [gpulab.stack.outside]
options:
  files:
    description: Each has a place in the cache, a sha256, and whether it comes from outside and not from the controller.
    type: list
  origins:
    description: For each file, its URL or a path on the host.
    type: list
  alive_url:
    description: Answers if the host can reach the controller's server.
    type: str
  jobs:
    description: Each has a name, a module with its params, the paths that it needs and uses up, and the jobs before it.
    type: list
"""

PARALLEL_DOWNLOADS = 3
_WORK: dict[str, Work] = {"conda_prefix": make_prefix, "overlay": make_overlay, "wheels": install_wheels}


class _NotStartedError(Exception):
    """Something that the job needs has failed, and that reports itself."""


def _build(root: Root, job: Params, files: list[Future[Any]], earlier: list[Future[Params]]) -> Params:
    def wait() -> None:
        if any(not each.result() or each.result().get("failed") for each in earlier):
            raise _NotStartedError

    try:
        if any(each.exception() for each in files):
            raise _NotStartedError
        result = outcome(lambda root, params: _WORK[job["module"]](root, params, wait), root, job["params"])
    except _NotStartedError:
        return {}
    for path in [] if result.get("failed") else job.get("uses_up", []):
        root.discard(Path(path))
    return result


def act(root: Root, params: Params) -> Params:
    if params["alive_url"] and not network.lives(params["alive_url"]):
        raise StepError(f"The host cannot reach {network.server_of(params['alive_url'])}.", no_route=True)
    cache, jobs, downloader = root.path / "cache", params["jobs"], Downloader(params)
    wanted = {str(cache / file["place"]): (file, origin) for file, origin in zip(params["files"], params["origins"])}
    programs = [path for path in wanted if path.startswith(root.program(""))]
    order = dict.fromkeys([*programs, *(path for job in jobs for path in job["needs"]), *wanted])
    built: dict[str, Future[Params]] = {}
    with root.step(), ThreadPoolExecutor(PARALLEL_DOWNLOADS) as fetchers, ThreadPoolExecutor(len(jobs) + 1) as builders:
        fetched = {path: fetchers.submit(downloader.fetch, path, *wanted[path]) for path in order}
        for job in jobs:
            files = [fetched[path] for path in [*programs, *job["needs"]]]
            built[job["name"]] = builders.submit(_build, root, job, files, [built[name] for name in job["after"]])
    done = {name: job.result() for name, job in built.items() if job.result()}
    failures = [result for result in done.values() if result.get("failed")]
    if downloader.failure:
        failures.insert(0, outcome(lambda *_: downloader.raise_failure(), root, params))
    if failures:
        return {**failures[0], "done": done}
    count = sum(each.result() for each in fetched.values())
    return {"changed": bool(count), "fetched": count, "done": done}


if __name__ == "__main__":
    main(act, files="list", origins="list", alive_url="str", jobs="list", **network.TYPES)

#!/usr/bin/python
from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ansible_collections.gpulab.stack.plugins.module_utils import ahead, network
from ansible_collections.gpulab.stack.plugins.module_utils.download import Downloader
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params, main
from ansible_collections.gpulab.stack.plugins.module_utils.packages import unpack_ahead
from ansible_collections.gpulab.stack.plugins.module_utils.root import NOTES, Root, StepError

DOCUMENTATION = """
module: fetch
short_description: Bring files into the host's cache, verify each, and start to unpack them
description: Bring files into the host's cache, verify each, and start to unpack them.
author: The gpulab contributors
extends_documentation_fragment: [gpulab.stack.outside]
options:
  files:
    description: >-
      Each has a place in the cache, a sha256, whether it comes from outside and not from the controller,
      and whether it comes encrypted.
    type: list
    required: true
  origins:
    description: For each file, its URL or a path on the host.
    type: list
    required: true
  alive_url:
    description: Answers if the host can reach the controller's server.
    type: str
    required: true
  unpack:
    description: Each has a build, its Python's version, and the paths of wheels to unpack for it in the background.
    type: list
"""

PARALLEL_DOWNLOADS = 3
_UNPACKERS = 3


def act(root: Root, params: Params) -> Params:
    if params["alive_url"] and not network.lives(params["alive_url"]):
        raise StepError(f"The host cannot reach {network.server_of(params['alive_url'])}.", no_route=True)
    cache, downloader = root.path / "cache", Downloader(params, root.path.glob(f"builds/env-*/{NOTES}/archives/*"))
    wanted = {str(cache / file["place"]): (file, origin) for file, origin in zip(params["files"], params["origins"])}
    programs = [path for path in wanted if path.startswith(root.program(""))]
    packages = [path for path in wanted if path.startswith(f"{cache}/conda-forge/")]
    with root.step(), ThreadPoolExecutor(PARALLEL_DOWNLOADS) as fetchers, ThreadPoolExecutor(_UNPACKERS) as unpackers:
        ahead.clear(root, but=root.run)
        order = dict.fromkeys([*programs, *packages, *wanted])
        fetched = {path: fetchers.submit(downloader.fetch, path, *wanted[path]) for path in order}
        for path in packages:
            if not any(fetched[each].exception() for each in (*programs, path)):
                unpackers.submit(unpack_ahead, root, path)
        if not any(each.exception() for each in fetched.values()):
            for each in params.get("unpack") or []:
                ahead.start_wheels(root, each["build"], each["python"], each["wheels"])
    if downloader.failure:
        downloader.raise_failure()
    count = sum(each.result() for each in fetched.values())
    return {"changed": bool(count), "fetched": count}


if __name__ == "__main__":
    main(act, files="list", origins="list", alive_url="str", unpack="list?", **network.TYPES)

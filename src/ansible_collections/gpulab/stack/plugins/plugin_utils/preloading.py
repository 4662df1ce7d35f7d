"""Ansible imports an action's file once, before it forks a worker for each host and task."""

from functools import cache

from ansible.plugins.loader import filter_loader

from gpulab.catalog import default_catalog
from gpulab.host import bundle
from gpulab.lock.model import decoder
from gpulab.plan import origins
from gpulab.plan.stacks import instack_files, scripts


@cache
def preload() -> None:
    """What is loaded at that time serves all the workers."""
    default_catalog().read_all()
    decoder()
    origins.codec()
    scripts.templates()
    instack_files.sources()
    filter_loader.get("bool")
    bundle.packed_sources(False)

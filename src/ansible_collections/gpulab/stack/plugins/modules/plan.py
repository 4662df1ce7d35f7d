"""The action plugin of this name does the work."""

DOCUMENTATION = """
module: plan
short_description: Look at a host and work out its plan
description: Look at a host and work out its plan.
author: The gpulab contributors
options:
  purpose:
    description: site, verify, benchmark, rollback, prune or remove.
    type: str
  root:
    description: The host's gpulab_root.
    type: str
  settings:
    description: The host's variables.
    type: dict
  versions_file:
    description: Its path.
    type: str
  locked:
    description: Fail if the lock is stale.
    type: bool
  network:
    description: The delivery, proxy and CA settings.
    type: dict
  unreachable:
    description: fail or skip.
    type: str
  rollback:
    description: The stacks to roll back.
    type: list
  remove:
    description: The stacks to remove. Unset, it is gpulab as a whole.
    type: list
"""

"""Which alerts are new since the schedule last ran."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpulab.base.files import write_atomically
from gpulab.report.alerts import Alert

# Being behind and notices are everyday matters. The schedule itself mends the first.
TOLD = ("failed", "unreachable", "reboot", "drift", "unknown", "health", "kernel", "silent", "stale")
_OF_A_HOST_THAT_IS_OFF = ("silent", "unknown")


def fresh(alerts: Sequence[Alert], memory: Path) -> list[Alert]:
    """Remembers them. One that goes and comes back is new again."""
    before = set()
    with suppress(OSError, ValueError, TypeError):
        before = set(map(tuple, json.loads(memory.read_bytes())))
    off = {each.host for each in alerts if each.condition == "unreachable"}
    told = (each for each in alerts if each.condition in TOLD)
    now = {
        (each.host, each.condition, each.subject): each
        for each in told
        if not (each.host in off and each.condition in _OF_A_HOST_THAT_IS_OFF)
    }
    write_atomically(memory, json.dumps(sorted(now)))
    return list({(each.host, each.text): each for key, each in now.items() if key not in before}.values())

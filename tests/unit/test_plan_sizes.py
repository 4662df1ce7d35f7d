"""What the plan says of a download whose size the lock does not wholly know."""

from dataclasses import replace

from gpulab.lock.model import Lock
from gpulab.plan.site import plan_site
from helpers import LOCK, host, working


def test_the_plan_states_no_total_for_a_lock_that_lacks_sizes():
    entry = LOCK.stacks["current"]["linux"]
    without = replace(entry, wheels=(*(replace(each, size=0) for each in entry.wheels[:3]), *entry.wheels[3:]))
    lock = Lock(LOCK.stacks | {"current": {"linux": without}}, LOCK.tools)
    assert "unknown size" not in str(plan_site(host(**working("580.142"))).changes)
    assert "B and 3 files of unknown size, no reboot" in str(plan_site(host(lock=lock, **working("580.142"))).changes)

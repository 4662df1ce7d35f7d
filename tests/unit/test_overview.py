"""What a run tells the report."""

from dataclasses import replace

import pytest

from gpulab.plan import overview, smi
from gpulab.plan.site import plan_site
from gpulab.plan.upkeep.checking import plan_verify
from gpulab.verify.rows import row_after
from helpers import after, host, judged, working


@pytest.fixture
def ready():
    bare = host(**working("580.142"))
    return after(bare, plan_site(bare))


@pytest.mark.parametrize(
    ("fields", "memory", "capability"),
    [
        ("Tesla T4, 12 MiB, 15360 MiB, 7.5", (12, 15360), "7.5"),
        ("Tesla T4, 12 MiB, 15360 MiB", (12, 15360), "None"),
        ("Tesla T4, [N/A], [Not Supported], 7.5", (None, None), "7.5"),
        ("Tesla T4, [N/A], [N/A]", (None, None), "None"),
        ("Tesla T4, 7.5", (None, None), "7.5"),
    ],
)
def test_memory_from_nvidia_smi(fields, memory, capability):
    found = smi.parse(0, f"0x1EB810DE, 580.142, {fields}\n")
    assert (found.gpus[0].name, found.memory, str(found.gpus[0].capability)) == ("Tesla T4", (memory,), capability)


def test_a_card_is_named_before_its_driver_and_the_desktop_is_no_job():
    jobs = [{"pid": 1, "name": "C:\\Windows\\explorer.exe"}, {"pid": 2, "name": "C:\\a\\python.exe"}]
    seen = overview.describe(host("windows", jobs=jobs))
    assert (seen["system"], seen["driver"], seen["gpus"][0]["name"]) == ("Windows 10.0.19045", "", "Tesla T4")
    assert seen["jobs"] == [{"pid": 2, "name": "C:\\a\\python.exe", "user": "", "mib": None}]


def test_a_stack_that_passes_is_still_reported_when_it_has_drifted_or_is_behind(ready):
    def state(each):
        plan = plan_verify(each)
        return row_after("current", judged(plan.verifications[0]), False, plan.standing.get("current"))["state"]

    builds = ready.facts.builds | {ready.active("current")["env"]: "a.py was added"}
    drifted = replace(ready, facts=replace(ready.facts, builds=builds))
    entry = ready.lock.stacks["current"]["linux"]
    lock = replace(ready.lock, stacks={"current": {"linux": replace(entry, wheels=entry.wheels[1:])}})
    assert [state(each) for each in (ready, drifted, replace(ready, lock=lock))] == ["ok", "drift", "behind"]
    row = plan_site(drifted).rows[-1]
    assert (row["state"], row["drift"], row["versions"]["tensorflow"]) == ("drift", "a.py was added", "2.22.0")

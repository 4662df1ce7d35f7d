"""What a host's records say of the cards that are left out."""

from dataclasses import replace

from gpulab.instack import IGNORED_CARDS
from gpulab.plan.site import plan_site
from helpers import T4, after, host, working

SLOTS = [{"address": f"0000:0{bus}:00.0", "driver": "nvidia"} for bus in (1, 2)]


def without(address):
    return host(settings={"ignore_gpus": [address]}, pci_gpus=[T4, T4], pci_slots=SLOTS, **working("580.142", T4, T4))


def test_a_pass_on_one_of_two_equal_cards_does_not_hold_for_the_other():
    first = after(without("01:00.0"), plan_site(without("01:00.0")))
    assert plan_site(first).verifications == []
    assert plan_site(replace(first, settings=without("02:00.0").settings)).verifications


def test_the_doctor_is_told():
    files = {path: text for step in plan_site(without("02:00.0")).switches for path, text in step["files"].items()}
    assert files[f"/opt/gpulab/{IGNORED_CARDS}"] == "0000:02:00.0\n"

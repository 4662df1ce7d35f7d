"""Warnings about a host's GPUs, from what the look at the host read. A field that a card lacks is no fault."""

import re
from collections.abc import Iterator

from gpulab.base.text import listed
from gpulab.catalog.gpus import Card, bus_address
from gpulab.plan import cards
from gpulab.plan.host import Host
from gpulab.plan.rows import Row, row

_Finding = tuple[str, str]  # A few words for the table, and what to do.
# A faulty program causes these. NVIDIA's device plugin for Kubernetes leaves out the same ones.
_PROGRAM_XIDS = {13, 31, 43, 45, 68, 109}
_FELL_OFF_THE_BUS = 79
_SLOWDOWN = "clocks_throttle_reasons.{}_slowdown"


def rows(host: Host) -> list[Row]:
    found = {"(gpus)": list(_whole_host(host))}
    for index, card in enumerate(cards.wanted(host)):
        checks = (_answer, _xids, _memory, _slowdown, _link)
        found[f"(gpu {card.address or index})"] = [each for check in checks for each in check(host, card)]
    return [
        row(name, ", ".join(result for result, _ in findings), " ".join(advice for _, advice in findings), "notice")
        for name, findings in found.items()
        if findings
    ]


def _whole_host(host: Host) -> Iterator[_Finding]:
    facts = host.facts
    if facts.smi.hangs:
        yield "nvidia-smi hangs", "New GPU jobs will probably hang too. Read 'journalctl -k' on the host, and reboot."
    # gpulab installs and starts the fabric manager of a driver that it manages.
    ours = host.settings.system and host.target.driver.kind != "unmanaged" and facts.driver_packages
    if facts.nvswitch and facts.smi.driver and facts.services and not facts.services["fabric_active"] and not ours:
        yield (
            "no fabric manager",
            f"CUDA fails with error 802 on an NVSwitch until fabric manager {facts.smi.driver} is installed and runs.",
        )


def _answer(host: Host, card: Card) -> Iterator[_Finding]:
    if host.facts.smi.gpus and not card.readings:
        yield (
            "does not answer",
            "The card is on the PCI bus, but the driver does not list it. Switch the host off and on. If that does "
            "not help, check its seat and power, or add it to gpulab_ignore_gpus.",
        )
    elif cards.in_mig_mode(card) and not cards.mig_instances(host, card):
        yield (
            "no MIG instance",
            "In MIG mode a card runs nothing until it has an instance. Create one with 'nvidia-smi mig', or turn MIG "
            "off.",
        )


def _xids(host: Host, card: Card) -> Iterator[_Finding]:
    lines = re.findall(r"Xid \(([\w:.]+)\): (\d{1,9})", "\n".join(host.facts.xid_lines))
    if numbers := sorted({int(xid) for place, xid in lines if bus_address(place) == card.address} - _PROGRAM_XIDS):
        advice = "The driver has logged this error since the boot. Look it up in NVIDIA's Xid catalog, and reboot."
        if _FELL_OFF_THE_BUS in numbers:
            advice = "The card fell off the PCI bus. Check its power and cooling, and switch the host off and on."
        yield f"Xid {listed(map(str, numbers))}", advice


def _memory(host: Host, card: Card) -> Iterator[_Finding]:
    errors = card.readings.get("ecc.errors.uncorrected.volatile.total", "")
    if errors.isdigit() and int(errors):
        yield (
            "ECC errors",
            f"Uncorrectable memory errors since the driver was loaded: {errors}. Results may be wrong. Reboot, and "
            "have the card replaced if they return.",
        )
    for place, failed, pending in re.findall(r"^([\w:.]+), (.+), (.+)", host.facts.smi_remaps, re.MULTILINE):
        if bus_address(place) == card.address and failed in ("1", "Yes"):
            yield "row remap failed", "The card could not replace a faulty part of its memory. Have it replaced."
        elif bus_address(place) == card.address and pending in ("1", "Yes"):
            yield "row remap pending", "Reboot, so that the card replaces a faulty part of its memory."


def _slowdown(host: Host, card: Card) -> Iterator[_Finding]:
    active = {
        kind for kind in ("hw", "hw_thermal", "sw_thermal") if card.readings.get(_SLOWDOWN.format(kind)) == "Active"
    }
    if active - {"hw"}:
        yield "thermal slowdown", "The card is too hot, and has lowered its clocks. Check its fans and the airflow."
    elif active:
        yield "hardware slowdown", "The card has lowered its clocks by half or more. Check its power supply and cables."


def _link(host: Host, card: Card) -> Iterator[_Finding]:
    now, most = (card.readings.get(f"pcie.link.width.{which}", "") for which in ("current", "max"))
    if now.isdigit() and most.isdigit() and 0 < int(now) < int(most) and not host.facts.laptop:
        yield (
            f"PCIe x{now} of x{most}",
            "Copies to the card are slower. That is normal in a slot with fewer lanes, and on some idle cards. "
            "Otherwise reseat the card and its riser.",
        )

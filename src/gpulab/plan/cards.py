"""Which of a host's cards CUDA can use."""

import re

from gpulab.catalog.gpus import Card, is_passed_through
from gpulab.plan.host import Host


def wanted(host: Host) -> list[Card]:
    """Those that are neither ignored nor passed to a virtual machine."""
    return [gpu for gpu in host.gpus if isinstance(gpu, Card)]


def in_mig_mode(card: Card) -> bool:
    return card.readings.get("mig.mode.current") == "Enabled"


def mig_instances(host: Host, card: Card) -> list[str]:
    """In `nvidia-smi -L`, a card's instances are the indented lines below it."""
    below = re.search(rf"{re.escape(card.uuid)}\)((?:\n .*)*)", host.facts.smi_list) if card.uuid else None
    return re.findall(r"UUID: (MIG-[^)\s]+)", below[1]) if below else []


def for_probe(host: Host) -> list[str] | None:
    """The UUIDs of the cards to check, or None when every card of the host takes part.

    CUDA does not mix MIG instances with whole cards, and gives a process one instance. So an instance is used only
    when there is no whole card. It is followed by the card that it is a part of.
    """
    answering = [card for card in wanted(host) if card.uuid]
    whole = [card.uuid for card in answering if not in_mig_mode(card)]
    if not answering or len(whole) == len(host.facts.gpus(host.catalog)):
        return None
    return whole or next(([uuid, card.uuid] for card in answering for uuid in mig_instances(host, card)), None)


def count(host: Host) -> int:
    """How many GPUs a check has to find. A card that does not answer counts."""
    return sum(not in_mig_mode(card) for card in wanted(host)) or min(len(host.gpus), 1)


def _ignored(host: Host) -> list[Card]:
    return [gpu for gpu in host.facts.gpus(host.catalog) if isinstance(gpu, Card) and host.ignores(gpu)]


def ignored_models(host: Host) -> list[str]:
    """The PCI ids of which no card is wanted."""
    return sorted({card.pci_id for card in _ignored(host)} - {gpu.pci_id for gpu in host.gpus})


def ignored_addresses(host: Host) -> list[str]:
    """Of the cards that the driver has."""
    return sorted(card.address for card in _ignored(host) if card.address and not is_passed_through(card))


def ignored_twins(host: Host) -> list[str]:
    """The addresses of the ignored cards that no PCI id tells from a wanted one."""
    models = {gpu.pci_id for gpu in host.gpus}
    return sorted(card.address for card in _ignored(host) if card.pci_id in models)

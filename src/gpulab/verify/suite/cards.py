"""Which of a host's cards a framework has to list, from nvidia-smi alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gpulab.catalog import default_catalog
from gpulab.catalog.gpus import Card, bus_address, by_pci_id, is_named
from gpulab.instack.smi import NEEDED_MIB


@dataclass(frozen=True)
class Cards:
    listing: str  # What `nvidia-smi -L` printed.
    selection: str  # The option that keeps a lost card from failing a query of the others.
    lost: bool  # A card that is not ignored does not answer.
    wanted: list[str]  # UUIDs.
    free: list[str]  # Those on which another job can start.


def look(nvidia_smi: Callable[[str], str], ignore: Sequence[str]) -> Cards:
    listing = nvidia_smi("-L")
    indexes, lost = re.findall(r"^GPU (\d+):", listing, re.MULTILINE), listing.count("device handle")
    selection = f" -i '{','.join(indexes)}'" if lost and indexes else ""

    def ask(table: str, fields: str) -> dict[str, list[str]]:
        printed = nvidia_smi(f"'--query-{table}={fields}' '--format=csv,noheader,nounits'{selection}")
        rows = (line.strip().split(", ") for line in printed.splitlines() if line.startswith("GPU-"))
        return {uuid: cells for uuid, *cells in rows}

    rows = ask("gpu", "uuid,pci.device_id,memory.free") if indexes else {}
    addresses = ask("gpu", "uuid,pci.bus_id") if ignore else {}
    cards = [
        Card(
            **vars(by_pci_id(default_catalog(), pci_id[2:6].lower())),
            uuid=uuid,
            address=bus_address("".join(addresses.get(uuid, []))),
        )
        for uuid, (pci_id, _) in rows.items()
    ]
    for_lost_cards = [text for text in ignore if not any(is_named(card, text) for card in cards)]
    wanted = [card.uuid for card in cards if not any(is_named(card, text) for text in ignore)]
    modes = ask("gpu", "uuid,mig.mode.current") if wanted else {}
    whole = [uuid for uuid in wanted if modes.get(uuid) != ["Enabled"]]
    if not whole:  # CUDA gives a process one instance.
        below = (re.search(rf"{re.escape(uuid)}\)\s+MIG .*UUID: (MIG-[^)]+)", listing) for uuid in wanted)
        instances = [found[1] for found in below if found][:1]
        return Cards(listing, selection, lost > len(for_lost_cards), instances, instances)
    in_use = ask("compute-apps", "gpu_uuid,pid")
    exclusive = [
        uuid for uuid, (mode,) in (ask("gpu", "uuid,compute_mode") if in_use else {}).items() if "Excl" in mode
    ]
    full = [uuid for uuid, (_, mib) in rows.items() if mib.isdigit() and int(mib) < NEEDED_MIB]
    free = [uuid for uuid in whole if uuid not in full and not (uuid in exclusive and uuid in in_use)]
    return Cards(listing, selection, lost > len(for_lost_cards), whole, free)

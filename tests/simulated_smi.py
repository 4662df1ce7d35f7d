"""nvidia-smi for the cards in the JSON file that SIMULATED_CARDS names. A test changes the file as jobs come and go."""

import json
import os
import sys
from pathlib import Path


def uuid(index):
    return f"GPU-{index:08}-a"


def address(index):
    return f"0000:{0x1A + index:02x}:00.0"


def _readings(index, card):
    total, used = card.get("total", 24576), card.get("used", 0)
    return {
        "uuid": uuid(index),
        "pci.device_id": f"0x{card.get('id', '2204').upper()}10DE",
        "pci.bus_id": f"0000{address(index).upper()}",
        "driver_version": "580.142",
        "name": "GeForce RTX 3090",
        "compute_cap": "8.6",
        "compute_mode": card.get("mode", "Default"),
        "mig.mode.current": "Enabled" if card.get("mig") else "[N/A]",
        "utilization.gpu": "0",
        **{f"memory.{name}": f"{mib} MiB" for name, mib in (("total", total), ("used", used), ("free", total - used))},
    }


def answer(cards, arguments):
    """The exit status and the output."""
    seen = {index: card for index, card in enumerate(cards) if not card.get("vfio")}
    lost = {
        i: f"Unable to determine the device handle for gpu {i}: GPU is lost.\n" for i in seen if seen[i].get("lost")
    }
    if arguments == ["-L"]:
        instance = "  MIG 1g.10gb Device 0: (UUID: MIG-{})\n"
        return 0, "".join(
            lost.get(i) or f"GPU {i}: GeForce RTX 3090 (UUID: {uuid(i)})\n" + instance.format(i) * card.get("mig", 0)
            for i, card in seen.items()
        )
    if "-i" in arguments:
        named = arguments[arguments.index("-i") + 1].split(",")
        if lost and not all(map(str.isdigit, named)):  # As nvidia-smi 535 does, whichever card is named.
            return 255, f"Problem with GPU {min(lost)}: GPU is lost.\n"
        seen = {index: card for index, card in seen.items() if {str(index), uuid(index)} & set(named)}
    if lost.keys() & seen.keys():
        return 15, "".join(lost.values())
    table, _, fields = arguments[0].partition("=")
    rows = [_readings(*each) for each in seen.items()]
    if table == "--query-compute-apps":
        job = {"pid": "1", "process_name": "python"}
        rows = [
            job | {"gpu_uuid": row["uuid"], "used_memory": row["memory.used"]}
            for row in rows
            if row["memory.used"] != "0 MiB"
        ]
    text = "".join(", ".join(row.get(field, "[N/A]") for field in fields.split(",")) + "\n" for row in rows)
    return 0, text.replace(" MiB", "") if "nounits" in arguments[1] else text


def install(folder, monkeypatch, cards):
    """Put it on PATH. Returns the function that sets the cards."""
    program, state = folder / "nvidia-smi", folder / "cards.json"
    program.write_text(f'#!/bin/sh\nSIMULATED_CARDS="{state}" exec "{sys.executable}" -IS "{__file__}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    state.write_text(json.dumps(cards))
    return lambda later: state.write_text(json.dumps(later))


if __name__ == "__main__":
    status, output = answer(json.loads(Path(os.environ["SIMULATED_CARDS"]).read_text()), sys.argv[1:])
    sys.stdout.write(output)
    sys.exit(status)

"""Asking nvidia-smi for a table, and reading it."""

import re

from . import programs

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Mapping, Optional, Tuple

    Json = Dict[str, Any]
    Run = Callable[[List[str]], Json]

NEEDED_MIB = 900  # A CUDA context with cuDNN takes several hundred MiB before any tensor exists.


def command(program: str, table: str, fields: "List[str]") -> "List[str]":
    """`table` is gpu or compute-apps."""
    return [program or "nvidia-smi", "--query-%s=%s" % (table, ",".join(fields)), "--format=csv,noheader,nounits"]


def rows(printed: str, fields: "List[str]") -> "List[Dict[str, str]]":
    """Only the last field may hold a comma. Lines with no GPU's UUID in their place are messages, and are left out."""
    cells = ([cell.strip() for cell in line.split(",", len(fields) - 1)] for line in printed.splitlines())
    found = [dict(zip(fields, row)) for row in cells if len(row) == len(fields)]
    return [row for row in found if row.get("uuid", row.get("gpu_uuid", "")).startswith(("GPU-", "MIG-"))]


def number(cell: str) -> "Optional[int]":
    return int(cell) if cell.isdigit() else None


def listing(run: "Run", program: str) -> "Tuple[Dict[str, str], int]":
    """The index of each card that answers, by its UUID; and how many are lost."""
    printed = run([program or "nvidia-smi", "-L"])["output"]
    found = re.findall(r"(?m)^GPU (\d+):.*UUID: (GPU-[^)]+)", printed)
    return {uuid: index for index, uuid in found}, printed.count("device handle")


def query(run: "Run", program: str, name: str, fields: "List[str]", uuids: "List[str]") -> "Json":
    """What `run` returns for these cards, or with no `uuids` for all. One lost card fails any query but by index."""
    asked = command(program, name, fields)
    done = run(asked + (["-i", ",".join(uuids)] if uuids else []))
    if uuids and (done.get("status") or 0) > 0:
        indexes, lost = listing(run, program)
        if lost and set(uuids) & set(indexes):
            return run(asked + ["-i", ",".join(indexes[uuid] for uuid in uuids if uuid in indexes)])
    return done


def table(run: "Run", program: str, name: str, fields: "List[str]", uuids: "List[str]") -> "List[Dict[str, str]]":
    return rows(query(run, program, name, fields, uuids)["output"], fields)


def column(run: "Run", program: str, field: str, uuids: "List[str]") -> "Dict[str, str]":
    """By UUID. It is empty if the driver does not know the field."""
    return {row["uuid"]: row[field] for row in table(run, program, "gpu", ["uuid", field], uuids)}


def cards(run: "Run", request: "Json", fields: "List[str]") -> "Json":
    """What `run` returns, with the `rows` of the GPUs that the request is about.

    Those are the UUIDs in its `only`, or else all but the PCI device ids in its `ignored`. A MIG instance is alone in
    `only`, but for the card that it is a part of.
    """
    only = request.get("only") or []
    instance = only[0] if only and only[0].startswith("MIG-") else ""
    done = query(run, request["smi"], "gpu", fields, only[1:] if instance else only)
    found = [row for row in rows(done["output"], fields) if row["pci.device_id"][2:6].lower() not in request["ignored"]]
    if instance:  # nvidia-smi has no row for a MIG instance, and the figures of a whole card say nothing of one.
        unknown = dict.fromkeys(("memory.free", "memory.total", "utilization.gpu"), "")
        found = [dict(row, uuid=instance, card=row["uuid"], **unknown) for row in found[:1]]
    return dict(done, rows=found)


def loads(run: "Run", request: "Json") -> "List[Json]":
    """How much of each of the request's GPUs is in use now."""
    fields = ["uuid", "pci.device_id", "memory.free", "memory.total", "utilization.gpu", "name"]
    found, program = cards(run, request, fields)["rows"], request["smi"]
    uuids = [row.get("card", row["uuid"]) for row in found]
    jobs = table(run, program, "compute-apps", ["gpu_uuid", "used_memory"], uuids) if found else []
    modes = column(run, program, "compute_mode", uuids) if jobs else {}
    return [
        {
            "uuid": row["uuid"],
            "name": row["name"],
            "free_mib": number(row["memory.free"]),
            "total_mib": number(row["memory.total"]),
            "percent": number(row["utilization.gpu"]),
            "jobs": sum(job["gpu_uuid"] == card for job in jobs),
            "held_mib": sum(number(job["used_memory"]) or 0 for job in jobs if job["gpu_uuid"] == row["uuid"]),
            "exclusive": "exclusive" in modes.get(row["uuid"], "").lower(),
            "share": programs.stack_share(),
        }
        for row, card in zip(found, uuids)
    ]


def why_taken(card: "Mapping[str, Any]") -> str:
    """Why no other job can start on a card, or nothing if one can."""
    if card["free_mib"] is not None and card["free_mib"] < NEEDED_MIB:
        return "only %d MiB of its memory is free" % card["free_mib"]
    return "it is in exclusive mode, and a job has it" if card.get("exclusive") and card["jobs"] else ""

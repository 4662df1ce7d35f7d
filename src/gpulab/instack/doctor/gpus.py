"""The driver, each GPU's memory, and who holds it."""

import glob
import os
import re
import shutil

from .. import IGNORED_CARDS, smi
from . import processes
from .common import ASK_FOR_REPAIR, ERROR, WARNING, WINDOWS, Finding, last_words, run, some

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Sequence, Tuple

    Json = Dict[str, Any]

SPARE_MIB = 200  # The context lies outside a framework's fraction.
ASK_FOR_LEFTOVERS = (
    "It may be a desktop, a job in a container, or what is left of another user's job. "
    "'sudo gpulab-gpus' shows every user's leftovers."
)
_CARDS = ["uuid", "driver_version", "memory.total", "memory.free", "name"]
_HOLDERS = ["gpu_uuid", "pid", "used_memory", "process_name"]
# Windows lists the desktop's own processes among those that use the GPU.
_DESKTOP = re.compile(r"[a-z]:\\(windows|program files\\windowsapps)\\", re.IGNORECASE)


def find_smi() -> str:
    places = ["/usr/lib/wsl/lib/nvidia-smi"]
    if WINDOWS:
        folders = [r"%SystemRoot%\System32", r"%ProgramFiles%\NVIDIA Corporation\NVSMI"]
        folders.append(r"%SystemRoot%\System32\DriverStore\FileRepository\nv*")
        places = [os.path.expandvars(folder + r"\nvidia-smi.exe") for folder in folders]
    return shutil.which("nvidia-smi") or next((path for place in places for path in glob.glob(place)), "nvidia-smi")


def suggested_fraction(free_mib: "Optional[int]", total_mib: "Optional[int]") -> "Optional[float]":
    """The most tenths of the card that fit into what is free now."""
    tenths = (free_mib - SPARE_MIB) * 10 // total_mib if free_mib and total_mib else 0
    return tenths / 10 if tenths > 0 else None


def parse(cards: str, programs: str) -> "List[Json]":
    gpus = []
    for index, card in enumerate(smi.rows(cards, _CARDS)):
        holders = [
            {"pid": int(row["pid"]), "mib": smi.number(row["used_memory"]), "name": row["process_name"]}
            for row in smi.rows(programs, _HOLDERS)
            if row["gpu_uuid"] == card["uuid"] and row["pid"].isdigit() and not _DESKTOP.match(row["process_name"])
        ]
        gpu = {"index": index, "uuid": card["uuid"], "name": card["name"]}  # type: Json
        gpu["driver"] = card["driver_version"]
        gpu.update(total_mib=smi.number(card["memory.total"]), free_mib=smi.number(card["memory.free"]))
        gpu["suggested_fraction"] = suggested_fraction(gpu["free_mib"], gpu["total_mib"])
        gpu["processes"] = sorted(holders, key=lambda each: (-(each["mib"] or 0), "python" not in each["name"].lower()))
        gpus.append(gpu)
    return gpus


def ignored_cards(root: str) -> "List[str]":
    try:
        with open(os.path.join(root, IGNORED_CARDS)) as stream:
            return stream.read().split()
    except OSError:
        return []


def unexplained_mib(gpu: "Json") -> int:
    """The memory in use that no listed process has. It is 0 where that is little, or cannot be told."""
    figures = [holder["mib"] for holder in gpu["processes"] if not holder.get("leftover")]
    if None in figures + [gpu["total_mib"], gpu["free_mib"]] or WINDOWS:
        return 0
    rest = gpu["total_mib"] - gpu["free_mib"] - sum(figures)
    # The driver reserves a part of each card, and a desktop takes some.
    return int(rest) if rest > max(smi.NEEDED_MIB, gpu["total_mib"] // 40) else 0


def _add_leftovers(gpus: "List[Json]", addresses: "Dict[str, str]") -> None:
    """When a job is killed, its forked workers keep its memory, and nvidia-smi lists none of them."""
    listed = {holder["pid"] for gpu in gpus for holder in gpu["processes"]}
    for gpu in filter(unexplained_mib, gpus):
        device = processes.device_of(_address(addresses.get(gpu["uuid"], "")), gpu["index"])
        gpu["processes"] += [
            {"pid": pid, "mib": None, "name": "", "leftover": True} for pid in processes.holding(device, listed)
        ]


def _address(text: str) -> str:
    """nvidia-smi writes the domain with four digits or with eight."""
    return text.lower()[-len("0000:00:00.0") :]


def look(ignored: "Sequence[str]" = ()) -> "Tuple[List[Json], str]":
    """The GPUs that answer, and what nvidia-smi said if it failed. `ignored` holds bus addresses."""
    program = find_smi()

    def ask(command: "List[str]") -> "Json":
        return dict(zip(("status", "output"), run(command, 60)))

    first = done = smi.query(ask, program, "gpu", _CARDS, [])
    answering, lost = smi.listing(ask, program) if (first["status"] or 0) > 0 else ({}, 0)
    if lost and answering:
        done = smi.query(ask, program, "gpu", _CARDS, sorted(answering, key=lambda uuid: int(answering[uuid])))
    complaint = "nvidia-smi says: " + last_words(first["output"])
    uuids = [row["uuid"] for row in smi.rows(done["output"], _CARDS)]
    if not uuids:
        return [], "nvidia-smi is not installed" if first["status"] is None else complaint
    gpus = parse(done["output"], smi.query(ask, program, "compute-apps", _HOLDERS, uuids if lost else [])["output"])
    addresses = smi.column(ask, program, "pci.bus_id", uuids) if ignored or any(map(unexplained_mib, gpus)) else {}
    modes = smi.column(ask, program, "mig.mode.current", uuids) if len(gpus) > 1 else {}
    for gpu in gpus:
        gpu["ignored"] = _address(addresses.get(gpu["uuid"], "")) in ignored
        gpu["mig"] = modes.get(gpu["uuid"]) == "Enabled"
        gpu["index"] = int(answering[gpu["uuid"]]) if lost else gpu["index"]
    _add_leftovers(gpus, addresses)
    processes.describe([holder for gpu in gpus for holder in gpu["processes"]])
    # nvidia-smi may name a lost card only by its index, so those are counted.
    excused = 0 < lost <= len(ignored) - sum(gpu["ignored"] for gpu in gpus)
    return gpus, complaint if first["status"] and not excused else ""


def expected(gpus: "List[Json]") -> int:
    """How many of these a framework has to list. Beside a card in MIG mode, CUDA may show one device and no more."""
    wanted = sum(not gpu.get("ignored") for gpu in gpus)
    return min(wanted, 1) if any(gpu.get("mig") for gpu in gpus) else wanted


def driver_findings(complaint: str) -> "Iterator[Finding]":
    if "mismatch" in complaint:
        fix = "The driver was updated while the old one was loaded. Ask the administrator to reboot this machine."
        yield Finding(ERROR, "driver-library-mismatch", "The driver does not answer: %s." % complaint, fix)
    elif complaint:
        yield Finding(ERROR, "driver-missing", "The driver does not answer: %s." % complaint, ASK_FOR_REPAIR)


def gib(mib: int) -> str:
    return "%.1f GiB" % (mib / 1024)


def _holder(holder: "Json") -> str:
    what = "the notebook kernel %s" % holder["kernel"] if holder["kernel"] else holder["name"]
    figure = "" if holder["mib"] is None else ", %s" % gib(holder["mib"])
    figure += ", left over: nvidia-smi does not list it" * holder.get("leftover", False)
    return "%s (pid %d, %s%s)" % (what, holder["pid"], holder["user"] or "owner unknown", figure)


def _way_out(gpu: "Json", windows: bool) -> str:
    first = gpu["processes"][0] if gpu["processes"] else None
    if first is None:
        fix = ASK_FOR_LEFTOVERS
    else:
        end = ("taskkill /pid %d /f" if windows else "kill %d") % first["pid"]
        leftovers = [str(each["pid"]) for each in gpu["processes"] if each.get("leftover") and each["own"]]
        if leftovers:
            return "To free what is left of your ended job, run 'kill %s'." % " ".join(leftovers)
        action = "shut that kernel down in Jupyter (closing its tab does not)" if first["kernel"] else "run '%s'" % end
        who = "you can" if first["own"] else "ask %s to" % (first["user"] or "its owner")
        fix = "If pid %d is no longer needed, %s %s." % (first["pid"], who, action)
    share = gpu["suggested_fraction"]
    return fix + (" A memory fraction of %s fits beside it." % share if share else "")


def _is_full(gpu: "Json") -> bool:
    return gpu["free_mib"] is not None and gpu["free_mib"] < smi.NEEDED_MIB


def memory_findings(gpus: "List[Json]", needed: bool, windows: bool = WINDOWS) -> "Iterator[Finding]":
    """`gpus` are those that the user's program would see."""
    for gpu in gpus:
        holders = gpu["processes"]
        known = gpu["total_mib"] and gpu["free_mib"] is not None
        used = gpu["total_mib"] - gpu["free_mib"] if known else 0
        # With no figures, a browser cannot be told from a job but by its name.
        job = any(holder["mib"] is not None or "python" in holder["name"].lower() for holder in holders)
        if not (job or _is_full(gpu) or (known and used > gpu["total_mib"] / 2)):
            continue
        amount = "%s of its %s" % (gib(used), gib(gpu["total_mib"])) if known else "memory"
        by = some([_holder(holder) for holder in holders], 8) or "no process that you can see"
        message = "GPU %d has %s in use, held by %s." % (gpu["index"], amount, by)
        if windows and all(holder["mib"] is None for holder in holders):
            message += " Windows gives no per-process figure."
        severity = ERROR if needed and all(map(_is_full, gpus)) else WARNING
        yield Finding(severity, "gpu-memory", message, _way_out(gpu, windows))

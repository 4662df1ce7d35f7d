"""Whose a process is, and whether it is a notebook's kernel. Its arguments are not shown: they may hold secrets."""

import csv
import os
import re
import sys
import time
from contextlib import suppress

from .common import names_in, run

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Set

    Json = Dict[str, Any]


def describe(holders: "List[Json]") -> None:
    for holder in holders:
        holder.update(user="", own=False, kernel="")
    if sys.platform != "win32":
        for holder in holders:
            holder.update(from_proc("/proc/%d" % holder["pid"]))
    elif holders:
        from . import windows_processes

        owners = owners_in(run(["tasklist", "/v", "/fo", "csv", "/nh"], 60)[1])
        for holder in holders:
            user = owners.get(holder["pid"], "")
            holder.update(user=user, own=user.rpartition("\\")[2].lower() == os.environ.get("USERNAME", "?").lower())
            holder["kernel"] = kernel_name(windows_processes.command_line(holder["pid"]).split(), [])


def owners_in(tasklist: str) -> "Dict[int, str]":
    """An owner is DOMAIN\\name. Where it may not be known, tasklist has "N/A" in the language of the system."""
    rows = csv.reader(tasklist.splitlines())
    return {int(row[1]): row[6] for row in rows if len(row) > 6 and row[1].isdigit() and "\\" in row[6]}


def _words(path: str) -> "List[str]":
    try:
        with open(path, "rb") as stream:
            return stream.read().decode("utf-8", "replace").split("\0")
    except OSError:
        return [""]


def from_proc(folder: str) -> "Json":
    import pwd

    # The folder itself belongs to root when the process cannot be dumped.
    found = re.search(r"(?m)^Uid:\s+(\d+)", _words(folder + "/status")[0])
    if not found:  # It has ended, is hidden, or runs outside this container.
        return {}
    uid, command = int(found.group(1)), _words(folder + "/cmdline")
    try:
        user = pwd.getpwuid(uid).pw_name
    except KeyError:
        user = str(uid)
    name = os.path.basename(command[0].split(" ")[0]) or _words(folder + "/comm")[0].strip()
    script = [os.path.basename(word) for word in command[1:] if re.fullmatch(r"[^-\s]\S*\.py", word)]
    return {
        "user": user,
        "own": uid == os.getuid(),
        "name": " ".join([name] + script[:1])[:80],
        "kernel": kernel_name(command, _words(folder + "/environ"))[:80],
    }


def kernel_name(command: "List[str]", environment: "List[str]") -> str:
    """The notebook's name, which only its owner can read, or else the kernel's id."""
    if not any(re.fullmatch(r"(.*/)?ipykernel(_launcher)?(\.py)?", word) for word in command):
        return ""
    notebooks = [each.partition("=")[2] for each in environment if each.startswith("JPY_SESSION_NAME=")]
    ids = re.findall(r"kernel-([\w-]+)\.json", " ".join(command))
    return next(filter(None, [os.path.basename(each) for each in notebooks] + ids), "with no name")


def _status(pid: int, proc: str) -> "List[str]":
    """The fields of its stat file, from the third on."""
    return _words("%s/%d/stat" % (proc, pid))[0].rpartition(") ")[2].split()


def times(pid: int, proc: str = "/proc") -> "Optional[Dict[str, float]]":
    """When it `started`, and the `processor` seconds that it has used. None if it cannot be seen."""
    if sys.platform == "win32":
        from . import windows_processes

        return windows_processes.times(pid)
    fields, ticks = _status(pid, proc), os.sysconf("SC_CLK_TCK")
    if not fields:
        return None
    boot = time.time() - float(_words(proc + "/uptime")[0].split()[0])
    return {"started": boot + int(fields[19]) / ticks, "processor": (int(fields[11]) + int(fields[12])) / ticks}


def device_of(address: str, index: int, proc: str = "/proc") -> str:
    """A card's number in /dev need not be its index in nvidia-smi."""
    found = re.search(r"Device Minor:\s*(\d+)", _words("%s/driver/nvidia/gpus/%s/information" % (proc, address))[0])
    return "/dev/nvidia%s" % (found.group(1) if found else index)


def _descends_from(pid: int, ancestors: "Set[int]", proc: str) -> bool:
    while pid > 1 and pid not in ancestors:
        pid = int((_status(pid, proc) or ["", "0"])[1])
    return pid in ancestors


def holding(device: str, listed: "Set[int]", proc: str = "/proc") -> "List[int]":
    """The CUDA programs that have a card open, and belong to no listed job. Only root sees those of other users."""
    found = []
    for pid in sorted(map(int, filter(str.isdigit, names_in(proc)))):
        folder, opened = "%s/%d/fd" % (proc, pid), set()
        for name in names_in(folder):
            with suppress(OSError):
                opened.add(os.readlink(os.path.join(folder, name)))
        if device in opened and not _descends_from(pid, listed, proc):
            name = _words("%s/%d/comm" % (proc, pid))[0].strip()
            # A desktop does not open nvidia-uvm. NVIDIA's own services do.
            computes = "/dev/nvidia-uvm" in opened or name.startswith("python")
            found += [pid] * (computes and not name.startswith(("nv-", "nvidia-", "dcgm-")))
    return found

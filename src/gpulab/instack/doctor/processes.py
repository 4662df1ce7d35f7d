"""Whose a process is, and whether it is a notebook's kernel. Its arguments are not shown: they may hold secrets."""

import csv
import os
import re
import sys

from .common import run

MYPY = False
if MYPY:
    from typing import Any, Dict, List

    Json = Dict[str, Any]


def describe(holders: "List[Json]") -> None:
    for holder in holders:
        holder.update(user="", own=False, kernel="")
    if sys.platform != "win32":
        for holder in holders:
            holder.update(from_proc("/proc/%d" % holder["pid"]))
    elif holders:
        owners = owners_in(run(["tasklist", "/v", "/fo", "csv", "/nh"], 60)[1])
        for holder in holders:
            user = owners.get(holder["pid"], "")
            holder.update(user=user, own=user.rpartition("\\")[2].lower() == os.environ.get("USERNAME", "?").lower())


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

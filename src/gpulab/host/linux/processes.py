"""Who is at work on a Linux host."""

from __future__ import annotations

import json
import os
import pwd
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterator

from gpulab.host.linux.commands import output_of

# NVIDIA's own services. The kernel cuts a process's name to 15 characters.
_MONITORS = ("nv-hostengine", "dcgm-exporter", "nvidia-persiste", "nv-fabricmanage", "nvidia-smi")


def _each() -> Iterator[Path]:
    return (Path("/proc", name) for name in os.listdir("/proc") if name.isdigit())


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def is_home_of(uid: int, folder: Path) -> bool:
    """Whether the folder is the user's home, or inside it."""
    try:
        return Path(pwd.getpwuid(uid).pw_dir) in (folder, *folder.parents)
    except KeyError:
        return False


def _describe(process: Path) -> dict[str, Any]:
    name = ascii((process / "comm").read_text(errors="replace").strip())[1:-1]
    return {"pid": int(process.name), "name": name, "user": user_name(process.stat().st_uid)}


def _open_files(process: Path) -> Iterator[str]:
    for descriptor in (process / "fd").iterdir():
        with suppress(OSError):
            yield os.readlink(descriptor)


def compute_jobs(listed: set[int] | None = None) -> list[dict[str, Any]]:
    """`listed` holds the processes that nvidia-smi names, or is None when it does not answer.

    Every CUDA program keeps nvidia-uvm open, and a desktop does not. Monitoring services keep it open too, so a
    process of a system account counts only if nvidia-smi names it, or cannot be asked.
    """
    jobs, pids = [], {int(process.name) for process in _each()}
    trusted = listed is not None and listed <= pids  # In a container, nvidia-smi gives the ids of the outer host.
    for process in _each():
        with suppress(OSError):
            computes = int(process.name) in (listed or ()) or (
                (not trusted or _is_person(process.stat().st_uid)) and "/dev/nvidia-uvm" in _open_files(process)
            )
            if computes and (job := _describe(process))["name"] not in _MONITORS:
                jobs.append(job)
    return jobs


def _is_person(uid: int) -> bool:
    return 1000 <= uid < 60000 or uid > 65534


def _desktop_users() -> set[str]:
    """Under LightDM, SDDM and xrdp, a desktop's processes have no terminal, and only logind knows of the user."""
    status, listing = output_of("loginctl", "list-sessions", "--no-legend", seconds=10)
    ids = [line.split()[0] for line in listing.splitlines() if line.strip()] if status == 0 else []
    shown = output_of("loginctl", "show-session", *ids, seconds=10)[1] if ids else ""
    sessions = (dict(re.findall(r"^(\w+)=(.*)", each, re.MULTILINE)) for each in shown.split("\n\n"))
    return {
        each["Name"]
        for each in sessions
        if each.get("Class") == "user" and each.get("Type") in ("x11", "wayland") and each.get("State") != "closing"
    }


def _parent_and_terminal(process: Path) -> tuple[int, int]:
    fields = (process / "stat").read_text(errors="replace").rpartition(") ")[2].split()
    return int(fields[1]), int(fields[4])


def logged_in_users() -> list[str]:
    """Those with a terminal, a desktop, a tmux or an SSH connection, apart from this run's own."""
    own, terminals, pid = set(), {0}, os.getpid()
    with suppress(OSError):
        while pid > 1:
            own.add(pid)
            pid, terminal = _parent_and_terminal(Path("/proc", str(pid)))
            terminals.add(terminal)
    users = _desktop_users()
    for process in _each():
        with suppress(OSError):
            uid, terminal = process.stat().st_uid, _parent_and_terminal(process)[1]
            pseudo = 136 <= os.major(terminal) <= 143  # Login prompts and the greeter sit on real terminals.
            session = re.match(rb"sshd(?:-session)?: ([^ @]+)@", (process / "cmdline").read_bytes())
            if int(process.name) in own:
                continue
            if terminal not in terminals and (pseudo or _is_person(uid)):
                users.add(user_name(uid))
            elif session:
                users.add(session[1].decode(errors="replace"))
    return sorted(users)


def inhibitors() -> list[str]:
    """The programs that have asked systemd not to shut down. It lets root do so all the same, before version 257."""
    logind = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
    try:
        (rows,) = json.loads(output_of("busctl", "--json=short", "call", *logind, "ListInhibitors", seconds=10)[1])[
            "data"
        ]
    except ValueError:  # The host has no logind.
        return []
    blocking = (row for row in rows if "shutdown" in row[0].split(":") and row[3].startswith("block"))
    return sorted({ascii(f"{who[:40]} ({why[:80]})")[1:-1] for _, who, why, *_ in blocking})


def builds_in_use(folder: Path) -> dict[str, str]:
    """For each build that a process runs from, has loaded or sits in, one such process."""
    pattern = re.compile(f"(?:{re.escape(os.path.realpath(folder))}|{re.escape(str(folder))})" + r"/([\w-]+)")
    found = {}
    for process in _each():
        with suppress(OSError):
            places = [
                (process / "maps").read_text(errors="replace"),
                os.readlink(process / "cwd"),
                *_open_files(process),
            ]
            # A shell in which a stack is activated has it on its children's PATH.
            places.append((process / "environ").read_text(errors="replace"))
            for build in pattern.findall("\n".join(places)):
                found[build] = "{name} (pid {pid}, {user})".format(**_describe(process))
    return found

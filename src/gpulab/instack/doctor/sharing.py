"""The gpulab-gpus command: who uses each card."""

import argparse
import sys
import time

from .. import smi
from . import gpus, processes, report
from .common import WINDOWS, run

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional

    Json = Dict[str, Any]

_WATCHED_SECONDS = 1.0
_IDLE_SHARE = 0.03  # Of one processor. A kernel that waits for a cell still answers its heartbeat.


def _add_loads(cards: "List[Json]") -> None:
    def ask(command: "List[str]") -> "Json":
        return dict(zip(("status", "output"), run(command, 60)))

    loads = smi.column(ask, gpus.find_smi(), "utilization.gpu", [card["uuid"] for card in cards])
    modes = smi.column(ask, gpus.find_smi(), "compute_mode", list(loads))
    for card in cards:
        card["percent"] = smi.number(loads.get(card["uuid"], ""))
        exclusive = "exclusive" in modes.get(card["uuid"], "").lower()
        card["taken"] = smi.why_taken(dict(card, exclusive=exclusive, jobs=len(card["processes"])))


def add_activity(cards: "List[Json]") -> None:
    """A process that feeds a GPU also keeps a processor busy, so an idle one uses next to none."""
    holders = [holder for card in cards for holder in card["processes"]]
    before = [processes.times(holder["pid"]) for holder in holders]
    if any(holder["kernel"] for holder in holders):
        time.sleep(_WATCHED_SECONDS)
    for holder, first in zip(holders, before):
        last = processes.times(holder["pid"])
        is_idle = first and last and last["processor"] - first["processor"] < _IDLE_SHARE * _WATCHED_SECONDS
        kind = ("idle kernel" if is_idle else "kernel") if holder["kernel"] else "job"
        holder.update(state="leftover" if holder.get("leftover") else kind, started=first and int(first["started"]))


def freest(cards: "List[Json]") -> "Optional[Json]":
    """With the most free memory, to the GiB; of those, the least busy."""
    usable = [card for card in cards if not card["ignored"] and not card["mig"]]

    def room(card: "Json") -> "Any":
        return (
            not card["taken"],
            round((card["free_mib"] or 0) / 1024),
            -(card["percent"] or 0),
            -len(card["processes"]),
        )

    return max(usable, key=room, default=None)


def _since(started: "Optional[int]", now: float) -> str:
    if not started:
        return "since a time that is not known"
    minutes = max(0, int(now - started)) // 60
    age = "%d days" % (minutes // 1440) if minutes >= 2880 else "%d h %02d min" % divmod(minutes, 60)
    return "since %s (%s)" % (time.strftime("%Y-%m-%d %H:%M", time.localtime(started)), age)


def _lines(card: "Json", now: float) -> "Iterator[str]":
    facts = ["GPU %(index)d: %(name)s" % card]
    if card["total_mib"] and card["free_mib"] is not None:
        facts.append("%s of %s free" % (gpus.gib(card["free_mib"]), gpus.gib(card["total_mib"])))
    facts += ["%d%% busy" % card["percent"]] if card["percent"] is not None else []
    yield ", ".join(facts + ["ignored by gpulab"] * card["ignored"])
    for each in card["processes"]:
        memory = "" if each["mib"] is None else gpus.gib(each["mib"])
        words = each["user"] or "?", memory, each["state"], each["pid"], _since(each["started"], now)
        yield "  %-12s %9s  %-11s  pid %-7d %s  " % words + (each["kernel"] or each["name"])
    leftovers, unexplained = [each for each in card["processes"] if each.get("leftover")], gpus.unexplained_mib(card)
    if leftovers:
        pids = " ".join(str(each["pid"]) for each in leftovers)
        line = "  No process that nvidia-smi lists has %s of it. The leftovers have the card open; to end them: kill %s"
        yield line % (gpus.gib(unexplained), pids)
    elif unexplained:
        yield "  No process that you can see has %s of it. %s" % (gpus.gib(unexplained), gpus.ASK_FOR_LEFTOVERS)
    elif not card["processes"]:
        yield "  Nobody is using it."


def as_text(cards: "List[Json]", now: float) -> str:
    lines = [line for card in report.printable(cards) for line in _lines(card, now)]
    holders = [holder for card in cards for holder in card["processes"]]
    if any(holder["state"] == "idle kernel" for holder in holders):
        lines.append("An idle kernel keeps its memory until its owner shuts it down. Closing the tab does not.")
    return "\n".join(lines + ["Windows gives no per-process figure."] * (WINDOWS and bool(holders)))


def _pick(cards: "List[Json]") -> int:
    """A full card is printed all the same: with an empty CUDA_VISIBLE_DEVICES, a job would quietly use the CPU."""
    card = freest(cards)
    if card:
        # CUDA numbers the cards by their speed, and nvidia-smi by their slots. That differs only between models.
        print(card["index"] if len({each["name"] for each in cards}) == 1 else card["uuid"])
    problem = card["taken"] if card else "each is ignored by gpulab, or in MIG mode"
    if problem:
        print("gpulab-gpus: no card is free (%s). Run gpulab-gpus to see who has them." % problem, file=sys.stderr)
    return 1 if problem else 0


def main(root: str, arguments: "Optional[List[str]]" = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gpulab-gpus",
        description="Show who uses each GPU of this machine. It changes nothing, and reserves nothing.",
        epilog="Exit status: 0 fine, 1 no card answers, or none is free for --pick, 2 wrong usage.",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--pick", action="store_true", help="print the freest card, for CUDA_VISIBLE_DEVICES")
    choice.add_argument("--json", action="store_true", help="print the cards as JSON")
    options = parser.parse_args(arguments)
    try:
        cards, complaint = gpus.look(gpus.ignored_cards(root))
        if complaint:
            print("gpulab-gpus: %s. Run gpulab-doctor." % report.printable(complaint), file=sys.stderr)
        if not cards:
            return 1
        _add_loads(cards)
        if options.pick:
            return _pick(cards)
        add_activity(cards)
    except KeyboardInterrupt:
        return 130
    report.show(report.as_json({"gpus": cards}) if options.json else as_text(cards, time.time()))
    return 0

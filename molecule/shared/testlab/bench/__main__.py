"""Measure gpulab's speed against plain Ansible with conda and pip, and with micromamba and uv.

Run it on a machine that is otherwise idle.
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from contextlib import ExitStack, redirect_stdout
from statistics import median

from testlab.bench import fleet
from testlab.bench.building import Building
from testlab.campus import Campus

PARTS = ("build", "limited", "fleet", "uplink", "wire", "windows")
# Each ratio's numerator, denominator and factor, and its target.
RATIOS = {
    "fresh_speedup": ("fresh_baseline", "fresh", 1, ">= 1.3"),
    "repin_speedup": ("repin_baseline", "repin", 1, ">= 1.8"),
    "fresh_vs_uv": ("fresh_warm", "fresh_uv", 1, "<= 1.1"),
    "repin_vs_uv": ("repin_warm", "repin_uv", 1, "<= 1.3"),
    "disk_vs_builds": ("disk", "disk_of_55d61e5", 1, "<= 1.05"),
    "fresh_vs_floor": ("fresh", "floor", 1, "<= 1.8"),
    "noop_vs_facts": ("noop", "facts", 1, "<= 1.3"),
    "small_change_vs_fresh": ("small_change", "fresh", 1, "<= 0.18"),
    "small_change_bytes": ("pandas_sent", "pandas_files", 1, "<= 1.05"),
    "fleet_vs_wire": ("fleet", "wire", 1, "<= 1.15"),
    "longest_silence": ("silence", None, 1, "<= 15"),
    "limited_link_speedup": ("limited_baseline", "limited", 1, ""),
    "uplink_ratio": ("upstream_bytes", "locked_bytes", 1, "<= 1.02"),
    "scale_ratio": ("noop_200", "noop", fleet.FEW / fleet.MANY, "<= 1.2"),
    "windows_noop_tasks": ("windows_modules", None, 1, "<= 2"),
}


def samples(parts, rounds):
    with ExitStack() as stack:
        campus = Campus("bench-campus", 10)
        stack.callback(campus.down)
        campus.up()
        if {"build", "limited", "fleet"} & set(parts):
            building = Building(campus)
            stack.callback(building.down)
            yield {"peak_mb_fresh": building.peak_memory()}
            sides = [building.baseline, building.ours, building.warm, building.uv, building.floor]
            for number in range(rounds):
                for side in sides[:: -1 if number % 2 else 1] if "build" in parts else []:
                    yield side()
        if "build" in parts:
            yield from [{"disk_of_55d61e5": building.disk_of_the_last_release()}] * rounds
        if "limited" in parts:
            yield building.on_a_limited_link()
        if "fleet" in parts:
            yield from fleet.nothing_to_change(building, rounds)
        if "uplink" in parts:
            yield from fleet.uplink(campus)
        if "wire" in parts:
            yield from fleet.behind_one_link()
        if "windows" in parts:
            yield from fleet.windows_modules()


def summarise(measured):
    """Each ratio is the median of the rounds' own ratios, and its spread is their least and greatest."""
    result = {"spread": {}, "samples": measured, "cores": os.cpu_count()}
    for name, (top, bottom, factor, _) in RATIOS.items():
        if top in measured and (bottom is None or bottom in measured):
            pairs = zip(measured[top], measured[bottom] if bottom else [1] * len(measured[top]), strict=True)
            ratios = [round(factor * first / second, 3) for first, second in pairs]
            result[name], result["spread"][name] = median(ratios), [min(ratios), max(ratios)]
    return result


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3, metavar="N")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure this part; may be repeated")
    options = parser.parse_args()
    measured = defaultdict(list)
    with redirect_stdout(sys.stderr):
        for sample in samples(options.only or PARTS, options.rounds):
            for name, value in sample.items():
                measured[name].append(round(value, 2))
                print(f"{name}: {value:.2f}", flush=True)
    result = summarise(measured)
    if options.json:
        return print(json.dumps(result, indent=1))
    for name, (least, greatest) in result["spread"].items():
        print(f"{name:22} {result[name]:6.2f}  ({least:.2f} to {greatest:.2f})  {RATIOS[name][3]}")
    for name, values in measured.items():
        print(f"{name:22} {median(values):14,.1f}")
    return None


if __name__ == "__main__":
    main()

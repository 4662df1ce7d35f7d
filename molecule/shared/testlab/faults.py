"""Interrupt a re-pin at seeded points. After each, the named stack has to train and the next run has to converge."""

import argparse
import json
import os
import random
import shutil
import time
from collections import Counter
from contextlib import suppress
from itertools import count, cycle, islice

from gpulab.fetch.store import NOTES
from testlab import small
from testlab.base import STATE, wait_for, write
from testlab.linux import Ubuntu
from testlab.scenario import Scenario, kill_tree

DISK = "/mnt/medium"  # A disk of its own, which can be shrunk to what it holds.
ROOT = f"{DISK}/gpulab"
HOST = Ubuntu("faults", 90, gpus=(), gpulab_root=ROOT)
CACHE = STATE / "faults-downloads"
SERIES = ("1.1", "1.2")
LAB = Scenario("faults", [HOST], "stacks: {}")
TRAIN = small.TRAIN + 'import os, tensorflow; print(tensorflow.__version__[:3], os.environ["ROUND"])\n'


def pin(number):
    """Each round has the other TensorFlow and its own `env`, so it needs a new build. Returns the run's options."""
    path = LAB.folder / f"{SERIES[number % 2]}.yml"
    write(path, small.versions(SERIES[number % 2], env={"ROUND": str(number)}))
    return ["-e", f"gpulab_versions_file={path}"]


def trains_as():
    """The round whose stack has the name, once it has trained."""
    series, number = HOST.output(f"{ROOT}/envs/main/bin/python - <<'END'{TRAIN}END").split()
    assert series == SERIES[int(number) % 2], "the stack is a mix of two builds"
    return int(number)


def wheels(number):
    return json.loads((LAB.folder / f"{SERIES[number % 2]}.lock").read_text())["stacks"]["main"]["linux"]["wheels"]


def controller_killed(run):
    kill_tree(run.pid)


def link_cut(run):
    HOST.set_link(False)
    run.communicate()
    HOST.set_link(True)
    wait_for(HOST.answers, "the link")


def shrink():
    """It fails when the run has written more meanwhile."""
    disk = os.statvfs(HOST.path(DISK))
    return HOST.resize(DISK, (disk.f_blocks - disk.f_bfree + 256) * disk.f_frsize)


def disk_full(run):
    disk = os.statvfs(HOST.path(DISK))
    wait_for(shrink, "the disk to shrink")
    filler = HOST.path(f"{DISK}/filler")
    with suppress(OSError), filler.open("wb", 0) as stream:  # A switch needs less than the megabyte that is left.
        for _ in range(1024):
            stream.write(bytes(4096))
    run.communicate()
    filler.unlink(missing_ok=True)
    HOST.resize(DISK, disk.f_blocks * disk.f_frsize)


def drop_other_series(number):
    """Build this round and prune, so that no build can spare the host the other TensorFlow's download."""
    LAB.site(*pin(number)).succeeded("main verified")
    LAB.play("prune", *pin(number)).succeeded()


def damage(chance, number, truncate, on_host):
    """Damage a wheel that the host lacks: the controller's verified file, or what the host has of it so far.

    Returns the damaged file and its bytes.
    """
    kept = {each["name"] for each in wheels(number + 1)}
    name = chance.choice([each["name"] for each in wheels(number) if each["name"] not in kept])
    path = CACHE / "pypi" / name
    data, times = bytearray(path.read_bytes()), path.stat()
    place = chance.randrange(len(data))
    if truncate:
        del data[place:]
    else:
        data[place] ^= 0xFF
    if on_host:
        path = HOST.path(f"{ROOT}/cache/pypi/{name}{chance.choice(['', '.part'])}")
    write(path, bytes(data))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    return path, data


DURING = {"controller killed": controller_killed, "link cut": link_cut, "disk full": disk_full}
BEFORE = {
    f"{whose} download {'truncated' if truncate else 'corrupted'}": (truncate, whose == "host's")
    for whose in ("controller's", "host's")
    for truncate in (True, False)
}


# Most of a re-pin's time is the build, so a point would seldom fall in the switch. A re-pin back to the previous
# build is little else than the switch.
CYCLE = [*((kind, "build") for kind in [*DURING, *BEFORE]), *[(kind, "switch") for kind in DURING] * 3]


def one_point(kind, chance, old, new, seconds):
    """How it went, or None if the run had ended before the fault."""
    options = pin(new)
    if kind in BEFORE:
        damaged, data = damage(chance, new, *BEFORE[kind])
    with LAB.start("ansible-playbook", "site.yml", *options) as run:
        if kind in DURING:
            # Until the host is planned, the run has changed nothing.
            next((line for line in run.stdout if "will change:" in line), None)
            time.sleep(seconds)
            if run.poll() is not None:
                assert (run.returncode, trains_as()) == (0, new)
                return None
            DURING[kind](run)
        if run.returncode is None:
            run.communicate()
    between = trains_as()
    assert between in (old, new)
    LAB.site(*options).succeeded("main verified")
    assert trains_as() == new
    if kind in BEFORE:
        assert not damaged.exists() or damaged.read_bytes() != data, "the runs never met the damaged file"
    return f"{'stopped' if run.returncode else 'finished'}, {'new' if between == new else 'old'} stack"


def timed(number):
    """How long a re-pin takes from its plan to its end."""
    with LAB.start("ansible-playbook", "site.yml", *pin(number)) as run:
        next((line for line in run.stdout if "will change:" in line), None)
        started = time.monotonic()
        output = run.stdout.read()
    assert run.returncode == 0, output
    return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, counts = random.Random(options.seed), Counter()
    os.environ["GPULAB_CACHE_DIR"] = str(CACHE)
    # An interrupted test may have left damage. Without its notes, the cache checks each file again.
    shutil.rmtree(CACHE / NOTES, ignore_errors=True)
    LAB.up()
    try:
        for number in (0, 1):
            pin(number)
            small.lock_without_extras(LAB.folder / f"{SERIES[number]}.yml")
        timed(0)
        seconds = {"build": timed(1), "switch": timed(0)}
        previous, current = 1, 0
        numbers = count(1)
        for point, (kind, work) in enumerate(islice(cycle(CYCLE), options.points), 1):
            if kind in BEFORE:
                previous, current = current, 2 * next(numbers) + current % 2
                drop_other_series(current)
            outcome = None
            while not outcome:
                new = previous if work == "switch" else 2 * next(numbers) + (current + 1) % 2
                delay = chance.random() * seconds[work]
                outcome = one_point(kind, chance, current, new, delay)
                previous, current = current, new
                # The machine's load changes, so a run may be quicker than it was measured to be.
                seconds[work] = seconds[work] if outcome else delay
            counts[f"{kind} during a {work}: the run {outcome}"] += 1
            print(f"{point}: {kind} during a {work}: {outcome}", flush=True)
            if point % len(CYCLE) == 0:
                LAB.play("prune", *pin(current)).succeeded()
    finally:
        LAB.down()
    for outcome, times in sorted(counts.items()):
        print(f"{times:3} x {outcome}")
    print(f"{options.points} passed, 0 failed")


if __name__ == "__main__":
    main()

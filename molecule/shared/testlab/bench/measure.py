"""Timing a run, and the controller's memory during it."""

import os
import re
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from testlab.scenario import Outcome


@dataclass
class Timed:
    seconds: float
    lines: list  # Each with the second at which it was printed.
    outcome: Outcome
    peak_mb: float
    tasks: list  # Each with the second at which it ended, its seconds and its name.

    @property
    def longest_silence(self):
        seconds = [0, *(second for second, _ in self.lines), self.seconds]
        return max(later - earlier for earlier, later in pairwise(seconds))


def _megabytes(marker):
    """The proportional set size of every process that has the marker in its environment, SSH's masters included."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            # An SSH master overwrites its environment with a title, which names its socket.
            if marker in (process / "environ").read_bytes() + (process / "cmdline").read_bytes():
                total += sum(map(int, re.findall(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.M)))
    return total * 1024 / 1e6


def timed(lab, *arguments, memory=False, tasks=False):
    """One ansible-playbook, which starts with no SSH connection open. Watching the memory slows it."""
    os.sync()
    with tempfile.TemporaryDirectory() as sockets:
        log, peaks = Path(sockets, "tasks"), [0]
        log.touch()
        watching = {
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callbacks")),
            "GPULAB_TASK_TIMES": str(log),
        }
        lab = lab.with_(ANSIBLE_SSH_CONTROL_PATH_DIR=sockets, **watching if tasks else {})
        started = time.monotonic()
        with lab.start("ansible-playbook", *arguments) as process:

            def watch():
                while memory and process.poll() is None:
                    peaks.append(_megabytes(sockets.encode()))
                    time.sleep(0.5)

            watcher = threading.Thread(target=watch)
            watcher.start()
            lines = [(time.monotonic() - started, line) for line in process.stdout]
        seconds = time.monotonic() - started
        watcher.join()
        rows = [line.split(" ", 2) for line in log.read_text().splitlines()]
    outcome = Outcome(process.returncode, "".join(line for _, line in lines)).succeeded()
    return Timed(
        seconds, lines, outcome, max(peaks), [(float(end) - started, float(took), name) for end, took, name in rows]
    )

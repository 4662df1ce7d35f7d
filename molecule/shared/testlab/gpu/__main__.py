"""Run gpulab's probe, memory settings and benchmark in an existing Python, on this machine's GPU."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from gpulab.base.errors import GpulabError, InputError
from gpulab.instack import probe, smi
from gpulab.instack.doctor.gpus import find_smi
from gpulab.instack.doctor.variables import visible_gpus
from testlab.gpu.anonymous import for_a_report, without_names
from testlab.gpu.sandbox import Sandbox
from testlab.gpu.trial import Trial


def say(text):
    print(for_a_report(text), flush=True)


def find_cards(program):
    """Those that CUDA_VISIBLE_DEVICES allows, the freest first."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    request = {"smi": program, "ignored": [], "only": [visible] if (visible or "").startswith("MIG-") else None}
    cards = [card | {"index": index} for index, card in enumerate(smi.loads(probe.run, request))]
    if allowed := visible_gpus(visible, cards):
        return sorted(allowed, key=lambda card: -(card["free_mib"] or 0))
    done = probe.run([program, "-L"])
    said = "is not installed" if done["status"] is None else f"says: {' '.join(done['output'].split())[:300]}"
    why = "CUDA_VISIBLE_DEVICES hides every card" if cards else f"nvidia-smi {said}"
    raise GpulabError(f"No GPU was found: {why.rstrip('.')}.", "To try the rest on the CPU, add --cpu.")


def system():
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.system()


def keeper(folder):
    if folder:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"Cannot write into {folder}: {error.strerror}.", "Give --keep another folder.") from None
    return lambda name, text: folder and (folder / f"{name}.json").write_text(without_names(text))


def run(options, folder):
    """Whether all was checked and nothing failed."""
    python = shutil.which(options.python or "python") or (not options.python and shutil.which("python3"))
    if not python:
        raise InputError(f"{options.python or 'python'} is no program.", "Give --python the path of a Python.")
    program = find_smi()
    cards = [] if options.cpu else find_cards(program)
    sandbox = Sandbox(os.path.abspath(python), folder, options.seconds, keeper(options.keep))
    names = sandbox.found["frameworks"]
    # Two cards show the all-reduce. With several frameworks, there is time for one.
    used = sorted(cards[: 2 if len(names) == 1 else 1], key=lambda card: card["index"])
    say(f"gpulab GPU test on {system()}")
    for index, card in enumerate(used):
        say(f"GPU {index}: {card['name']}, {card['free_mib'] or '?'} of {card['total_mib'] or '?'} MiB free")
    if len(used) < len(cards) or not cards:
        say(f"It uses {len(used)} of {len(cards)} GPUs." if cards else "The CPU is in the GPU's place.")
    checks = []
    for name in names:
        trial = Trial(sandbox, name, used, program)
        say(trial.title)
        for check in trial.checks():
            checks.append(check)
            say(f"  {check}")
        for note in trial.notes:
            say(f"  {note}")
    failed, busy = any(each.status == "failed" for each in checks), any(each.busy for each in checks)
    passed = "passed" if cards else "passed on the CPU; no GPU was tried"
    say(f"Result: {'FAILED' if failed else 'NOT CHECKED, because other jobs have the GPU' if busy else passed}")
    return not (failed or busy)


def main():
    parser = argparse.ArgumentParser("scripts/test gpu", description=__doc__, allow_abbrev=False)
    parser.epilog = "Exit status: 0 passed; 1 a check failed, or the GPU is busy or absent; 2 wrong usage."
    parser.add_argument("--python", metavar="PATH", help="one with TensorFlow, PyTorch or JAX; default: that on PATH")
    parser.add_argument("--cpu", action="store_true", help="put the CPU in the GPU's place")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="write each program's raw output there")
    parser.add_argument("--seconds", type=int, default=285, help="stop after so long (default: %(default)s)")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="gpulab-test-", ignore_cleanup_errors=True) as folder:
            return 0 if run(options, Path(folder).resolve()) else 1
    except GpulabError as error:
        print(without_names(f"FAILED: {error}"), file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130


sys.exit(main())

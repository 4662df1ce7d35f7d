"""What users wait for: `python -m testlab.bench.users COMMIT`. It compares the start-up hook with that commit's."""

import statistics
import sys

from testlab.base import PROJECT, run, write
from testlab.linux import Ubuntu
from testlab.scenario import Scenario

_TIMED = """
import subprocess, sys, time
def once():
    started = time.perf_counter()
    subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started
print(min(once() for _ in range(int(sys.argv[1]))))
"""
_ROUNDS = 7


def _seconds(host, command, times=1):
    return float(host.output(f"python3 /tmp/timed.py {times} {command}"))


def _starts(host, commit):
    """The hooks take turns, so that a busy machine slows them alike."""
    site = host.output("python-main -c 'import _gpulab_startup; print(_gpulab_startup.SITE)'")
    hook = host.path(f"{site}/_gpulab_startup.py")
    earlier = run("git", "show", f"{commit}:src/gpulab/instack/startup.py", cwd=PROJECT)
    hooks = {"no hook": "def start(): pass", commit: earlier, "now": hook.read_text()}
    commands = {
        "a stack": "env HOME=/tmp /opt/gpulab/envs/main/bin/python",
        "a stack with own packages": "env HOME=/tmp/own /opt/gpulab/envs/main/bin/python",
        "a venv": "env HOME=/tmp /tmp/venv/bin/python",
    }
    host.output(f"mkdir -p /tmp/own/.gpulab/packages/main/{site.split('/', 5)[-1]}")
    host.output("python-main -m venv --without-pip --system-site-packages /tmp/venv")
    found = {(place, name): [] for place in commands for name in hooks}
    for _ in range(_ROUNDS):
        for name, text in hooks.items():
            write(hook, text)
            if name == "now":  # Earlier hooks had no bytecode.
                host.sudo(f"/opt/gpulab/envs/main/bin/python -IS -m py_compile {site}/_gpulab_*.py")
            for place, command in commands.items():
                found[place, name].append(_seconds(host, f"{command} -c pass", 30))
    return {f"python -c pass, {place}, {name}": f"{min(each) * 1000:.1f} ms" for (place, name), each in found.items()}


def _environments(host):
    commands = {
        "python -m venv": ("python-main -m venv /tmp/made", "rm -r /tmp/made"),
        "python -m venv --without-pip": ("python-main -m venv --without-pip /tmp/made", "rm -r /tmp/made"),
        "gpulab-env create": ("gpulab-env create made --on main", "gpulab-env remove made"),
    }
    found = {name: [] for name in commands}
    for _ in range(_ROUNDS):
        for name, (make, remove) in commands.items():
            found[name].append(_seconds(host, make))
            host.output(remove)
    return {name: f"{statistics.median(each):.2f} s" for name, each in found.items()}


def measure(host, commit):
    write(host.path("/tmp/timed.py"), _TIMED)
    for name, figure in (_starts(host, commit) | _environments(host)).items():
        print(f"{name:55}{figure:>9}")


def main():
    host = Ubuntu("bench-users", 153, gpus=())
    stack = '{tensorflow: "2.21.0", python: "3.12", device: cpu, os: [linux]}'
    lab = Scenario("bench_users", [host], f"stacks: {{main: {stack}}}")
    try:
        lab.up()
        lab.site().succeeded("main verified")
        measure(host, sys.argv[1])
    finally:
        lab.down()


if __name__ == "__main__":
    main()

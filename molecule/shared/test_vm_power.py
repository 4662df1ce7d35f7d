"""Power cuts at seeded moments of a re-pin, a repair and a prune. GPULAB_POWER_CUTS sets how many."""

import os
import random
from collections import Counter
from functools import cache
from itertools import cycle, islice

import pytest

import tiny_packages
from testlab.vm.agent import contents
from testlab.vm.power import BareMachine, HostOnMachine, PowerCutError
from tiny_host import SITES, TinyHost, lab

CUTS = int(os.environ.get("GPULAB_POWER_CUTS", "50"))
# An administrator who frees the disk may have deleted the store. A run then has to bring every package again.
WORK = ("re-pin", "repair", "re-pin with no store", "repair with no store", "prune")


class ViolationError(AssertionError):
    pass


@cache
def pinned(pin):
    """Each pin has a wheel and a conda package of its own."""
    chance = random.Random(pin)
    files = {f"extra{pin}/module{each}.py": f"DATA = '{chance.randbytes(5000).hex()}'\n" for each in range(4)}
    library = tiny_packages.conda(f"library{pin}", {f"lib/library{pin}.so": chance.randbytes(100_000)})
    return lab(pin, wheels=(tiny_packages.wheel(f"extra{pin}", files),), conda=(library,))


class Trial:
    """What a build should hold is known from a twin of the host, at the same path on this machine."""

    def __init__(self, machine, flush=True):
        self.machine, self.flush, self.pin, self.damaged = machine, flush, 0, None
        self.host, self.twin = HostOnMachine(machine), TinyHost(machine.data)
        self.prepare_the_program()
        self.repin()
        self.site()

    def prepare_the_program(self):
        if not self.flush:
            self.machine.ask("take_out_the_flush")

    def repin(self):
        self.pin += 1
        self.twin.run("site", pinned(self.pin))

    def site(self):
        assert self.host.run("site", pinned(self.pin))["current"]["result"] == "verified"

    def set_up(self, work):
        """Returns the work itself. All before it is on the disk."""
        script = f"rm -r {self.host.path}/store; " * work.endswith("with no store")
        if work.startswith("re-pin"):
            self.repin()
        elif work.startswith("repair"):
            self.damaged = f"{SITES['linux']}/extra{self.pin}/module0.py"
            script += f"echo damage >{self.host.path}/envs/current/{self.damaged}; "
        self.machine.ask("shell", script=f"{script}sync")
        return (lambda: self.host.run("prune", pinned(self.pin))) if work == "prune" else self.site

    def check(self, pins):
        state = self.host.state()
        if state["names"].keys() != {"envs/current", "cuda/current", "conda"}:
            raise ViolationError(f"a name is gone: {state['names']}")
        for build, found in state["builds"].items():
            wanted = contents(self.twin.path / "builds" / build)
            if not wanted or (wrong := {name for name, _ in found.items() ^ wanted.items()} - {self.damaged}):
                raise ViolationError(f"{build} is not whole: {sorted(wrong)[:5] if wanted else 'it is unknown'}")
        live = state["builds"][state["names"]["envs/current"]]
        if not any(f"lib/library{pin}.so" in live for pin in pins):
            raise ViolationError(f"the name leads to none of the pins {pins}")

    def once(self, work, moment=None, commit=False):
        """With a `moment`, the power is cut then, or else at the end. Without one, it returns what the work did."""
        before, act, done = self.pin, self.set_up(work), None
        self.machine.ask("count", moment=moment, commit_in="/lab" if commit else None)
        try:
            act()
            done = self.machine.ask("stop" if moment else "count")
        except PowerCutError:
            self.machine.boot()
            self.prepare_the_program()
            self.check([before, self.pin])
            act()  # The administrator runs it again.
        self.damaged = None
        self.check([self.pin])
        return done

    def run(self, cuts, seed=1):
        chance, counts = random.Random(seed), Counter()
        lengths = {work: self.once(work) for work in WORK}
        for work in islice(cycle(WORK), cuts):
            kind, commit = chance.choice(["change", "move"]), chance.random() < 0.7
            number = chance.randint(1, lengths[work][kind])
            print(f"{work}: after {kind} {number} of {lengths[work][kind]}{', and a commit' * commit}", flush=True)
            self.once(work, (kind, number), commit)
            counts[work] += 1
        return counts


@pytest.fixture
def machine():
    found = BareMachine("vm-power", 132)
    try:
        yield found.up()
    finally:
        found.down()


def test_a_cut_loses_what_the_disk_has_been_given_and_has_not_flushed(machine):
    machine.ask("shell", script="cd /lab; dd if=/dev/zero of=file bs=4K count=2 conv=fsync")
    machine.cut()
    machine.boot()
    write = "yes {} | dd of=/lab/file bs=4K count=1 iflag=fullblock oflag=direct seek={} conv=notrunc{}"
    machine.ask("shell", script=f"{write.format('flushed', 0, ',fsync')}; {write.format('lost', 1, '')}")
    assert "lost" in machine.ask("read", path="/lab/file")
    machine.cut()
    machine.boot()
    assert machine.ask("read", path="/lab/file") == "flushed\n" * 512 + "\0" * 4096


def test_after_each_cut_every_name_leads_to_a_whole_build(machine):
    assert Trial(machine).run(CUTS).total() == CUTS


def test_without_the_flush_a_build_is_not_whole(machine):
    with pytest.raises(ViolationError, match="is not whole") as found:
        Trial(machine, flush=False).run(50)
    print(found.value)

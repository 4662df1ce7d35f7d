"""The real plans and the real host program on a folder, with tiny packages in the place of stacks."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from itertools import count

import tiny_packages
import tiny_windows
from gpulab.base.errors import GpulabError
from gpulab.delivery.building import PARTS, Building
from gpulab.host import program
from gpulab.host.builds import manifest
from gpulab.host.files import write_file
from gpulab.host.linux.system import Linux
from gpulab.host.look import root_facts
from gpulab.host.root import Root
from gpulab.host.windows.system import Windows
from gpulab.plan.checkout import Checkout
from gpulab.plan.facts import HostFacts
from gpulab.plan.records import pass_key
from gpulab.plan.rows import after_prune, after_switch
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import suspects
from gpulab.plan.upkeep import checking, removal, rollback
from gpulab.verify.result import Check
from gpulab.verify.rows import row_after
from helpers import host, judged

PLANS = {
    "site": plan_site,
    "verify": checking.plan_verify,
    "rollback": lambda each: rollback.plan_rollback(each, []),
    "prune": removal.plan_prune,
    "remove": removal.plan_remove,
}
SITES = {"linux": "lib/python3.13/site-packages", "windows": "Lib/site-packages"}
PACKAGE = f"{SITES['linux']}/package.py"


class HostFailedError(GpulabError):
    pass


@cache
def lab(pin=0, names=("current",), checkout="first", os="linux", wheels=(), conda=(), **settings):
    """A checkout's view of a bare host. Each pin needs a build of its own. `wheels` and `conda` add packages."""
    entry = tiny_packages.ENTRIES[os]
    entry = replace(entry, wheels=entry.wheels + wheels, python=entry.python + conda)
    spec = {"tensorflow": entry.versions["tensorflow"], "os": [os], "env": {"PIN": str(pin)}}
    stacks = dict.fromkeys(names or ["current"], spec)
    bare = host(
        os,
        versions=json.dumps({"accept_licenses": ["nvidia"], "stacks": stacks}),
        lock=replace(tiny_packages.LOCK, stacks={name: {os: entry} for name in stacks}),
        pci_gpus=[],
        settings={"system": os == "windows", "require_gpu": False, "stacks": names, **settings},
    )
    return replace(bare, checkout=Checkout(checkout, f"the {checkout} checkout"))


class _InOneProcess:
    """So that a kill ends all of it, at an operation that can be counted."""

    def workers(self, count):
        return ThreadPoolExecutor(1)


class _Linux(_InOneProcess, Linux):
    home = ""

    def places(self, near):
        return [self.home]


class _Windows(_InOneProcess, Windows):
    library = Linux.library


class TinyHost:
    def __init__(self, folder, os="linux"):
        self.folder, self.path, self.runs, self.os = folder, folder / "root", count(), os
        self.lacks_a_library = False  # A fault that is in no build.
        self.sent, self.warnings = [], []  # Of the last run.
        self.unavailable = set()  # Packages that no source has any more.
        self.current = self.root()

    def root(self):
        """For a new run."""
        system = _Windows() if self.os == "windows" else _Linux()
        system.home = str(self.folder / "home")
        return Root(str(self.path), f"run-{os.getpid()}-{next(self.runs)}", system)

    def machine(self):
        return tiny_windows.simulated(self.folder) if self.os == "windows" else nullcontext()

    def live(self, name="current"):
        return self.current.system.names(self.current).get(self.path / "envs" / name)

    def builds(self):
        """Complete or not, but for those that have been pruned."""
        return {path.name for path in self.path.glob("builds/*-*")} - set(manifest.pruned_builds(self.current))

    def content(self, build):
        """A file that the build shares with the store."""
        places = {"env": f"{SITES[self.os]}/package_data", "conda": "lib", "cuda": "nvvm", "toolkit": "nvvm"}
        places |= {"cuda": "lib", "toolkit": "Library/lib"} if self.os == "windows" else {}
        return self.path / "builds" / build / places[build.partition("-")[0]] / "content"

    def works(self, build):
        content = self.content(build)
        return content.exists() and content.read_text() == tiny_packages.CONTENT and content.stat().st_mode & 0o004

    def venv(self, name, with_packages=False):
        """As `python -m venv` leaves it."""
        python = self.path / "builds" / self.live() / ("python.exe" if self.os == "windows" else "bin/python")
        folder, sees = self.folder / "home" / name, str(with_packages).lower()
        write_file(folder / "pyvenv.cfg", f"home = {python.parent}\ninclude-system-site-packages = {sees}\n")
        (folder / "python").symlink_to(python)
        return folder

    def on_host(self, operation, /, **params):
        with self.machine():
            result = json.loads(json.dumps(program.call(self.current, operation, json.loads(json.dumps(params)))))
        if result.get("failed"):
            raise HostFailedError(result["msg"])
        return result

    def with_hash(self, package):
        return package

    def send(self, wanted):
        if gone := [file.base_name for file, _ in wanted if file.package[0] in self.unavailable]:
            raise GpulabError(f"{gone[0]} is no longer offered.")
        self.sent += [file.package[0] for file, _ in wanted]
        common = {"outside": False, "encrypted": False}
        parcels = [
            {"place": file.place, "sha256": file.sha256, "origin": str(tiny_packages.FOLDER / file.sha256), **common}
            | {"packages": [package]}
            for file, package in wanted
        ]
        self.on_host("stock", parcels=parcels, alive_url="", ahead=False, network={})

    def claim(self):
        self.current = self.root()
        self.on_host("claim", system=self.os == "windows", alive_url="", holder="a test")

    def seen(self, lab):
        with self.machine():
            facts = json.loads(json.dumps({**vars(lab.facts), **root_facts(self.root()), "free_bytes": 10**11}))
        return replace(lab, facts=HostFacts.from_module(facts))

    def plan(self, purpose, lab):
        seen = self.seen(lab)
        with self.machine():
            plan = PLANS[purpose](seen)
            if purpose == "site" and (builds := suspects.suspects(seen, plan)):
                return plan_site(suspects.audited(seen, self.audit(builds)))
        return plan

    def audit(self, builds):
        return self.on_host("audit", builds=builds, unprivileged=False)

    def _probe(self, step):
        stack = step["candidates"][0]
        checks = [Check("import of cv", "failed", "no library.", spares_live=True)] * self.lacks_a_library
        checks += [Check("training", "failed", "a crash.")] * (not all(map(self.works, stack["builds"])))
        found = judged(step, *checks)
        if found.record:
            name = f"passes/{pass_key(stack['env'], step['name'])}"
            self.on_host("record", name=name, record=found.record, if_full="fail")
        return found

    def carry_out(self, purpose, plan):
        """What the roles do. Returns the closing table, by stack."""
        os.umask(0o022)
        rows, self.sent, self.warnings = list(plan.rows), [], []
        if plan.writes:
            self.claim()
        if plan.lost_records:
            self.on_host("repair_records")
        if plan.origins:
            self.on_host("record", name="origins", record={"text": plan.origins}, if_full="skip")
        for part in PARTS:
            Building(plan, self, self.warnings.append).part(part, list(plan.builds))
        outcomes = {step["name"]: self._probe(step) for step in plan.verifications}
        for name, found in outcomes.items():
            to_switch = any(each["name"] == name for each in plan.switches)
            rows.append(row_after(name, found, to_switch, plan.standing.get(name)))
        if plan.writes and not any(found.stops for found in outcomes.values()):
            rows += self._finish(purpose, plan)
        return {each["stack"]: each for each in rows}

    def _finish(self, purpose, plan):
        rows = [row for step in plan.switches for row in after_switch(step, self.on_host("switch", **step))]
        if purpose in ("prune", "remove"):
            step = {"withdraw": plan.withdrawals, "keep": plan.keep_builds, "everything": plan.everything}
            rows += after_prune(plan.withdrawals, self.on_host("prune", force=False, **step))
        if not plan.everything:
            self.on_host("release")
        return rows

    def run(self, purpose, lab):
        return self.carry_out(purpose, self.plan(purpose, lab))


def corrupt(path):
    """Its size and its time stay."""
    before = path.stat()
    path.write_text("x" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

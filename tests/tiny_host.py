"""The real plans and the real Linux modules on a folder, with tiny builds in the place of stacks."""

import json
import os
from dataclasses import replace
from functools import cache
from itertools import count
from unittest.mock import patch

from ansible_collections.gpulab.stack.plugins.module_utils import manifest, places
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, write_file
from ansible_collections.gpulab.stack.plugins.module_utils.root_facts import root_facts

from ansible_collections.gpulab.stack.plugins.modules import (
    claim,
    prune,
    record,
    refresh,
    release,
    repair_records,
    switch,
)
from gpulab.instack import audit
from gpulab.plan import upkeep
from gpulab.plan.checkout import Checkout
from gpulab.plan.facts import HostFacts
from gpulab.plan.records import pass_key
from gpulab.plan.rows import rows_after
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import suspects
from gpulab.verify.result import Check
from gpulab.verify.rows import row_after
from helpers import LOCK, host, judged

PLANS = {
    "site": plan_site,
    "verify": upkeep.plan_verify,
    "rollback": lambda each: upkeep.plan_rollback(each, []),
    "prune": upkeep.plan_prune,
    "remove": upkeep.plan_remove,
}
PACKAGE = "lib/python3.13/site-packages/package.py"


@cache
def lab(pin=0, names=("current",), checkout="first", **settings):
    """A checkout's view of a bare host. Each pin needs a build of its own."""
    stacks = {name: {"tensorflow": "2.22", "env": {"PIN": str(pin)}} for name in names or ["current"]}
    bare = host(
        versions=json.dumps({"accept_licenses": ["nvidia"], "stacks": stacks}),
        lock=replace(LOCK, stacks=dict.fromkeys(stacks, LOCK.stacks["current"])),
        pci_gpus=[],
        settings={"system": False, "require_gpu": False, "stacks": names, **settings},
    )
    return replace(bare, checkout=Checkout(checkout, f"the {checkout} checkout"))


class TinyHost:
    def __init__(self, folder):
        self.folder, self.path, self.runs = folder, folder / "root", count()
        self.lacks_a_library = False  # A fault that is in no build.

    def root(self):
        return Root(str(self.path), f"run-{next(self.runs)}")

    def live(self, name="current"):
        link = self.path / "envs" / name
        return link.readlink().name if link.is_symlink() else None

    def builds(self):
        """Complete or not, but for those that have been pruned."""
        return {path.name for path in self.path.glob("builds/*-*")} - set(manifest.pruned_builds(self.root()))

    def works(self, build):
        content = self.path / "builds" / build / "lib/content"
        return content.read_text() == build and content.stat().st_mode & 0o004

    def venv(self, name, with_packages=False):
        """As `python -m venv` leaves it."""
        home, folder = self.path / "builds" / self.live() / "bin", self.folder / "home" / name
        write_file(
            folder / "pyvenv.cfg", f"home = {home}\ninclude-system-site-packages = {str(with_packages).lower()}\n"
        )
        (folder / "python").symlink_to(home / "python")
        return folder

    def seen(self, lab):
        facts = json.loads(json.dumps({**vars(lab.facts), **root_facts(self.root()), "free_bytes": 10**11}))
        return replace(lab, facts=HostFacts.from_module(facts))

    def plan(self, purpose, lab):
        seen = self.seen(lab)
        plan = PLANS[purpose](seen)
        if purpose == "site" and (stacks := suspects.suspects(seen, plan)):
            return plan_site(suspects.audited(seen, stacks, self._audit))
        return plan

    def _audit(self, stack):
        found = {build: audit.damage(str(self.path), build) for build in stack["builds"]}
        return audit.MARK + json.dumps({build: text for build, text in found.items() if text})

    def _build(self, root, step):
        with root.step(), root.scratch():
            write_file(manifest.start(root, step["build"]) / "lib/content", step["build"])
            files = {name: text for name, text in step.get("files", {}).items() if "gpulab" in name}
            files |= {"bin/python": "#!python", PACKAGE: ""} if step["build"].startswith("env-") else {}
            manifest.seal(root, step["build"], files, step.get("uses", []))

    def _probe(self, root, step):
        stack = step["candidates"][0]
        checks = [Check("import of cv", "failed", "no library.", spares_live=True)] * self.lacks_a_library
        checks += [Check("training", "failed", "a crash.")] * (not all(map(self.works, stack["builds"])))
        found = judged(step, *checks)
        if found.record:
            name = f"passes/{pass_key(stack['env'], step['name'])}"
            record.act(root, {"name": name, "record": found.record, "if_full": "fail"})
        return found

    def carry_out(self, purpose, plan):
        """What the roles do. Returns the closing table, by stack."""
        os.umask(0o022)
        root, rows = self.root(), list(plan.rows)
        if plan.writes:
            claim.act(root, {"system": False, "alive_url": "", "holder": "a test"})
        if plan.lost_records:
            repair_records.act(root, {})
        if plan.origins:
            record.act(root, {"name": "origins", "record": {"text": plan.origins}, "if_full": "skip"})
        if plan.files:
            write_file(root.path / "cache/pypi/a.whl", "")
        for step in (*plan.conda_toolkits, *plan.overlays, *plan.conda, *plan.wheels):
            self._build(root, step)
        for step in plan.refreshes:
            refresh.act(root, step)
        outcomes = {step["name"]: self._probe(root, step) for step in plan.verifications}
        for name, found in outcomes.items():
            to_switch = any(each["name"] == name for each in plan.switches)
            rows.append(row_after(name, found, to_switch, plan.standing.get(name)))
        if plan.writes and not any(found.stops for found in outcomes.values()):
            rows += self._finish(root, purpose, plan)
        return {each["stack"]: each for each in rows}

    def _finish(self, root, purpose, plan):
        rows = [row for step in plan.switches for row in rows_after("switch", step, switch.act(root, step))]
        if purpose in ("prune", "remove"):
            step = {"withdraw": plan.withdrawals, "keep": plan.keep_builds, "everything": plan.everything}
            with patch.object(places, "of_users", lambda: [str(self.folder / "home")]):
                rows += rows_after("prune", step, prune.act(root, step | {"force": False}))
        if not plan.everything:
            release.act(root, {})
        return rows

    def run(self, purpose, lab):
        return self.carry_out(purpose, self.plan(purpose, lab))


def corrupt(path):
    """Its size and its time stay."""
    before = path.stat()
    path.write_text("x" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

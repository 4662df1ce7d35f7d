"""Looks at a host, makes its plan, and shows what it will change."""

import pickle
import uuid
from dataclasses import replace
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from ansible_collections.gpulab.stack.plugins.plugin_utils.preloading import preload
from ansible_collections.gpulab.stack.plugins.plugin_utils.sudo import require_working_sudo
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.lock.lab import Lab, results_folder
from gpulab.lock.model import Lock
from gpulab.plan import overview, site, variables
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.origins import BehindError
from gpulab.plan.rows import DRIVER_ROW, row
from gpulab.plan.run import left_out_for, lock_for_run
from gpulab.plan.settings import checked_root, names
from gpulab.plan.stacks import suspects, system_packages
from gpulab.plan.unattended import plan_watch
from gpulab.plan.upkeep import checking, removal, rollback

preload()


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        self._id = uuid.uuid4().hex
        versions_file = Path(args["versions_file"]).expanduser()
        seen = {
            "results": str(results_folder(versions_file)),
            "versions_file": versions_file.name,
            "purpose": args["purpose"],
            "check_mode": self.check_mode,
            "partial": args["remove"] is not None,
            "reachable": True,
        }
        for warning in variables.misspelt(self.variables):
            Display().warning(warning)
        try:
            result = self._look_and_plan(args, seen)
        except AnsibleConnectionFailure as error:
            seen["reachable"] = False
            result = self._skipped(error.message) if args["unreachable"] == "skip" else self.lost(error)
        except AnsibleError as error:
            result = {"failed": True, "msg": f"{error.message.rstrip('.')}. {self._sudo_advice}".strip()}
        except HostFailedError as failure:
            result = failure.result
        except GpulabError as error:
            result = {"failed": True, "msg": str(error)}
            if self.variables.get("gpulab_plan", {}).get("driver_action") == "restart":
                result["gpulab_rows"] = [row(DRIVER_ROW, "not in order", state="failed")]  # No longer "reboot pending".
        return result | {"gpulab_host": seen, "purpose": args["purpose"], "id": self._id}

    def _skipped(self, why: str) -> Result:
        Display().warning(f"{self.host_name} is skipped: {why}")
        rows = [row("-", "behind", "It did not answer. Run again when it is switched on.", "behind")]
        return self._saved(Plan("", "")) | {"downloads": False, "become": False, "gpulab_rows": rows}

    def _saved(self, plan: Plan) -> Result:
        self.plan_path(self._id).write_bytes(pickle.dumps(plan))
        return plan.summary()

    def _look(self, where: Result, questions: Result) -> Result:
        require_working_sudo(self)
        try:
            return dict(self.call(where, "look", questions)["facts"])
        except HostFailedError as failure:
            if failure.result.pop("crashed", False) and not self.windows:
                failure.result["msg"] = f"{failure.result['msg']} {self._sudo_advice}".strip()
            raise

    @property
    def _sudo_advice(self) -> str:
        become = self._connection.become
        lacks_password = become and not become.get_option("become_pass")
        return "If sudo asks this account for a password, run again with --ask-become-pass." if lacks_password else ""

    def _look_and_plan(self, args: Result, seen: Result) -> Result:
        lab, network = self.lab(args["versions_file"]), self.network
        seen["versions_file"] = lab.file.path.name
        root = checked_root(args["root"], "windows" if self.windows else "linux")
        where = {"root": root, "system": args["settings"]["system"], "versions_file": args["versions_file"]}
        facts = self._look(where, system_packages.questions(lab.file, lab.catalog))
        paused = self.why_paused(lab) if args["purpose"] == "site" else ""
        with network.on_controller(self.run_folder):
            host = self.planned_host(lab, Lock(), facts, args["settings"]) if paused else self._host(lab, facts, args)
        known = [*host.file.stacks, *host.facts.published]
        variables.require_clear(args["purpose"], self.variables, load_extra_vars(self._loader), known)
        seen |= overview.describe(host)
        tags = set(self.variables.get("ansible_run_tags", ["all"]))
        try:
            plan = plan_watch(host, paused) if paused else _plan(host, args, verify_again="verify" in tags)
        except BehindError as error:
            if not self.is_scheduled:
                raise
            paused = error.cause.removeprefix("Nothing was changed. ")
            plan = plan_watch(replace(host, lock=Lock()), paused)
        if paused:
            seen["purpose"] = "verify"  # Its rows are saved like those of verify.yml.
        elif args["purpose"] == "site" and (builds := suspects.suspects(host, plan)):
            host = suspects.audited(
                host, self.call(where, "audit", {"builds": builds, "unprivileged": where["system"]})
            )
            plan = _plan(host, args, verify_again="verify" in tags)
        for notice in plan.notices:
            Display().warning(f"{self.host_name}: {notice}")
        if plan.changes:
            verb = "would" if self.check_mode else "will"
            lines = [*plan.changes, *(line for each in plan.packages.items() for line in self._once(*each))]
            self.say("\n".join([f"{self.host_name} {verb} change:", *(f"  {line}" for line in lines)]))
        plan.stacks = list(dict.fromkeys([*plan.builds, *known]))
        result = self._saved(plan)
        if plan.group == "gpulab_idle" and variables.has_hooks(self.variables) and not paused:
            result["group"] = "gpulab_work"
        return {
            **result,
            **where,
            "changed": False,
            "gpulab_rows": plan.rows,
            "become": plan.os == "linux" and where["system"],
            "downloads": bool(plan.downloads(tags)),
            "facts": facts if plan.driver_action in ("install", "rebuild") else {},
            "identity": fingerprint(facts["boot_id"], host.settings, host.file.stacks),
            "boot_id": facts["boot_id"],
            "smi_path": facts["smi_path"],
            "locked": args["locked"],
        }

    def _once(self, stack: str, table: list[str]) -> list[str]:
        """Only the first host with these changes lists them."""
        first = self.run_folder / f"gpulab-listed-{fingerprint(stack, table)}"
        try:
            first.symlink_to(self.host_name)
        except FileExistsError:
            return [f"{stack}: the same packages as on {first.readlink()}"] * bool(table)
        return [f"{stack}, with its dependencies:", *(f"  {line}" for line in table)] if table else []

    def _host(self, lab: Lab, facts: Result, args: Result) -> Host:
        if args["purpose"] == "site":
            lock, _ = lock_for_run(lab, self.run_folder, args["locked"], self.check_mode)
            host = self.planned_host(lab, lock, facts, args["settings"])
            if not (needed := left_out_for(host)):
                return host
            lock, _ = lock_for_run(lab, self.run_folder, args["locked"], self.check_mode, needed)
        else:
            # prune.yml has to know whether an optional stack is still to come.
            has_optional = args["purpose"] == "prune" and any(spec.optional for spec in lab.file.stacks.values())
            lock = lab.read_lock() if has_optional or args["purpose"] in ("rollback", "verify") else Lock()
        return self.planned_host(lab, lock, facts, args["settings"])


def _plan(host: Host, args: Result, verify_again: bool) -> Plan:
    if args["purpose"] == "site":
        return site.plan_site(host, verify_again)
    if args["purpose"] == "rollback":
        return rollback.plan_rollback(host, names(args["rollback"], "gpulab_rollback"))
    if args["purpose"] == "remove":
        return removal.plan_remove(host, None if args["remove"] is None else names(args["remove"], "gpulab_remove"))
    plans = {"verify": checking.plan_verify, "benchmark": checking.plan_benchmark, "prune": removal.plan_prune}
    return plans[args["purpose"]](host)

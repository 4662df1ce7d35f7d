"""Looks at a host, makes its plan, and shows what it will change."""

import uuid
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.loader import filter_loader
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import ModuleFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.controller import ControllerAction
from ansible_collections.gpulab.stack.plugins.plugin_utils.sudo import require_working_sudo
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.catalog import default_catalog
from gpulab.lock.lab import Lab, results_folder
from gpulab.lock.model import Lock, decoder
from gpulab.plan import origins, overview, site, upkeep, variables
from gpulab.plan.host import Host
from gpulab.plan.run import left_out_for, lock_for_run
from gpulab.plan.settings import checked_root, names
from gpulab.plan.stacks import instack_files, scripts, suspects
from gpulab.plan.step_types import Description
from gpulab.plan.steps import DRIVER_ROW, Plan, row

_BUILDING_TAGS = {"all", "nvidia_driver", "cuda_toolkit", "cudnn", "conda_env", "tensorflow"}

# Ansible imports this file once, before it forks a worker for each host, so what is loaded here serves them all.
default_catalog().read_all()
decoder()
origins.codec()
scripts.templates()
filter_loader.get("bool")


class ActionModule(ControllerAction):
    def act(self, args: Result) -> Result:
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
        except GpulabError as error:
            result = {"failed": True, "msg": str(error)}
            if self.variables.get("gpulab_plan", {}).get("driver_action") == "restart":
                result["gpulab_rows"] = [row(DRIVER_ROW, "not in order", state="failed")]  # No longer "reboot pending".
        except ModuleFailedError as failure:
            result = failure.result
        return result | {"gpulab_host": seen, "purpose": args["purpose"], "id": uuid.uuid4().hex}

    def _skipped(self, why: str) -> Result:
        Display().warning(f"{self.host_name} is skipped: {why}")
        rows = [row("-", "behind", "It did not answer. Run again when it is switched on.", "behind")]
        return Plan("", "").for_roles() | {"downloads": [], "become": False, "gpulab_rows": rows}

    def _look(self, root: str | None) -> tuple[Result, str]:
        """The facts, and the host's Python if that is too old for Ansible's way to run a module."""
        arguments = {"root": checked_root(root, "windows" if self.windows else "linux")}
        require_working_sudo(self)
        try:
            return self.run_module("host_facts", arguments), ""
        except ModuleFailedError as failure:
            if self.windows or failure.result.get("explained"):
                raise
            if old_python := self.find_old_python():
                return self.run_module("host_facts", arguments, old_python), old_python
            failure.result["msg"] = f"{failure.result.get('msg', '')} {self._sudo_advice}".strip()
            raise

    @property
    def _sudo_advice(self) -> str:
        become = self._connection.become
        lacks_password = become and not become.get_option("become_pass")
        return "If sudo asks this account for a password, run again with --ask-become-pass." if lacks_password else ""

    def _look_and_plan(self, args: Result, seen: Result) -> Result:
        lab, network = self.lab(args["versions_file"]), self.network
        seen["versions_file"] = lab.file.path.name
        look, old_python = self._look(args["root"])
        facts = look.pop("facts")
        with network.on_controller(self.run_folder):
            host = self._host(lab, facts, args)
        known = [*host.file.stacks, *host.facts.published]
        variables.require_clear(args["purpose"], self.variables, load_extra_vars(self._loader), known)
        seen |= overview.describe(host)
        tags = set(self.variables.get("ansible_run_tags", ["all"]))
        plan = _plan(host, args, verify_again="verify" in tags)
        if args["purpose"] == "site" and (stacks := suspects.suspects(host, plan)):
            host = suspects.audited(host, stacks, lambda stack: self._audit(host, stack, old_python))
            plan = _plan(host, args, verify_again="verify" in tags)
        for notice in plan.notices:
            Display().warning(f"{self.host_name}: {notice}")
        if plan.changes:
            verb = "would" if self.check_mode else "will"
            self.say("\n".join([f"{self.host_name} {verb} change:", *(f"  {change}" for change in plan.changes)]))
        result = plan.for_roles()
        if plan.group == "gpulab_idle" and variables.has_hooks(self.variables):
            result["group"] = "gpulab_work"
        # The look's own result carries the interpreter that Ansible discovered.
        return look | {
            **result,
            "gpulab_rows": result["rows"],
            "become": plan.os == "linux" and args["settings"]["system"],
            "downloads": result["driver_files"] + result["programs"] + result["files"] if tags & _BUILDING_TAGS else [],
            "facts": facts if plan.driver_action in ("install", "rebuild") else {},
            "identity": fingerprint(facts["boot_id"], host.settings, host.file.stacks),
            "old_python": old_python,
            "smi_path": facts["smi_path"],
            **{key: args[key] for key in ("versions_file", "locked")},
        }

    def _audit(self, host: Host, stack: Description, old_python: str) -> str:
        root = host.facts.root
        candidate = {"env": stack["env"], "request": {"root": root, "builds": stack["builds"]}}
        arguments = {"root": root, "candidates": [candidate], "unprivileged": host.settings.system}
        return str(self.run_module("probe", arguments | instack_files.program("audit"), old_python)["output"])

    def _host(self, lab: Lab, facts: Result, args: Result) -> Host:
        if args["purpose"] == "site":
            lock, _ = lock_for_run(lab, self.run_folder, args["locked"], self.check_mode)
            if needed := left_out_for(self.planned_host(lab, lock, facts, args["settings"])):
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
        return upkeep.plan_rollback(host, names(args["rollback"], "gpulab_rollback"))
    if args["purpose"] == "remove":
        return upkeep.plan_remove(host, None if args["remove"] is None else names(args["remove"], "gpulab_remove"))
    plans = {"verify": upkeep.plan_verify, "benchmark": upkeep.plan_benchmark, "prune": upkeep.plan_prune}
    return plans[args["purpose"]](host)

"""Probes a stack on the host, judges the result here, and records it there."""

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan.paths import Paths
from gpulab.plan.records import pass_key
from gpulab.plan.rows import row
from gpulab.plan.stacks import instack_files
from gpulab.plan.steps import Description, VerifyStep
from gpulab.verify import verdict
from gpulab.verify.outcome import outcome
from gpulab.verify.rows import row_after


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        plan = self.plan
        step = next(each for each in plan.verifications + plan.rechecks if each["name"] == args["stack"])
        if step["name"] not in self.chosen(args["stacks"]):
            return {"skipped": True}
        if self.check_mode and step["record"]:
            return {"skipped": True, "msg": "Check mode builds nothing to verify."}
        name, expect = step["name"], step["expect"]
        seen = self.on_host(
            "probe",
            candidates=[{"env": stack["env"], "request": self._request(stack, step)} for stack in step["candidates"]],
            unprivileged=self.summary["become"],
            **instack_files.program("probe"),
        )
        stack = next(stack for stack in step["candidates"] if stack["env"] == seen["env"])
        found = outcome(verdict.judge(stack, expect, seen["output"]), step, stack["env"])
        checks, failures = found.verdict.checks, found.verdict.failures
        self.say("\n".join([f"{self.host_name}: {name}", *(f"  {check}" for check in checks)]))
        changed = False
        if found.record and not self.check_mode:
            where = f"passes/{pass_key(stack['env'], name)}"
            if_full = "forget" if failures else "fail" if step["record"] else "skip"
            changed = self.on_host("record", name=where, record=found.record, if_full=if_full)["changed"]
        for check in found.verdict.having("warning"):
            Display().warning(f"{self.host_name}: {name}: {check.detail}")
        if stack is step["candidates"][0]:
            shown = row_after(name, found, any(each["name"] == name for each in plan.switches), plan.standing.get(name))
        else:  # The new build is not there yet, so the live one was probed.
            shown = row_after(name, found, False, row(name, "behind the lock", "Run site.yml.", "behind"))
        result = {"changed": changed and step["record"], "checks": list(map(str, checks)), "gpulab_rows": [shown]}
        message = f"{name}: {' '.join(check.detail for check in failures)}"
        if found.stops:
            return result | {"failed": True, "msg": message}
        if found.fails_later:
            return result | {"changed": True, "broken": message}  # Only a change reaches the role's handler.
        return result | ({"waiting": stack["env"]} if found.waits else {})

    def _request(self, stack: Description, step: VerifyStep) -> Result:
        cuda = stack["cuda"] and Paths(self.summary["os"], self.summary["root"]).build(stack["cuda"])
        asked = step["asked"][stack["env"]]
        users_code = {"packages": asked["packages"], "smoke_test": asked["smoke_test"]}
        return (
            verdict.probe_request(stack, step["expect"]) | users_code | {"cuda": cuda, "smi": self.summary["smi_path"]}
        )

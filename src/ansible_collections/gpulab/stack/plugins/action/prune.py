"""Withdraws stacks, and deletes the builds that nobody needs."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan.rows import after_prune


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        plan = self.plan
        if self.check_mode:
            return {"changed": True} | self.diff([f"- {name}" for name in plan.withdrawals])
        what = {"withdraw": plan.withdrawals, "keep": plan.keep_builds, "everything": plan.everything}
        result = self.on_host("prune", force=args["force"], **what)
        self.record_origins()  # The disk may have had no room for that before.
        lines = [f"- {name}" for name in (*plan.withdrawals, *result["removed"])]
        return result | {"gpulab_rows": after_prune(plan.withdrawals, result)} | self.diff(lines)

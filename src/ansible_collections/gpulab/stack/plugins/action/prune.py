"""Withdraws stacks, and deletes the builds that nobody needs."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan.rows import after_prune, before_prune


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        plan = self.plan
        what = {"withdraw": plan.withdrawals, "keep": plan.keep_builds, "everything": plan.everything}
        if self.check_mode:
            preview = {"removed": []} if plan.everything else self.on_host("prune_preview", force=args["force"], **what)
            lines = [f"- {name}" for name in (*plan.withdrawals, *preview["removed"])]
            return {"changed": True, "gpulab_rows": [] if plan.everything else before_prune(preview)} | self.diff(lines)
        result = self.on_host("prune", force=args["force"], **what)
        self.record_origins()  # The disk may have had no room for that before.
        lines = [f"- {name}" for name in (*plan.withdrawals, *result["removed"])]
        seen = {"gpulab_rows": after_prune(plan.withdrawals, result), "gpulab_host": {"kept": result["kept"]}}
        return result | seen | self.diff(lines)

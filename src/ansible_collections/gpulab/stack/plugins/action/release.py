"""Removes this run's downloads and its claim."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        changed = self.claim_mark.exists() and not self.plan.everything and self.on_host("release")["changed"]
        self.claim_mark.unlink(missing_ok=True)
        return {"changed": changed, "plan": self.summary["id"]}

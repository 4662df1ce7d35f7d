"""Brings the host the packages of all the roles that will run, at once. It changes no build."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.sending import SendingAction


class ActionModule(SendingAction):
    def act(self, args: Result) -> Result:
        deliveries = self.plan.deliveries_for(self.variables["ansible_run_tags"])
        wanted = [(each.file, each.package) for each in deliveries if each.package]
        if self.check_mode or not wanted:
            return {"changed": bool(wanted)}
        return self.send(wanted, ahead=True)

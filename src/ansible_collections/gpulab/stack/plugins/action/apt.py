"""Runs one of the host program's steps with apt. The plan lists only steps that are needed."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        if self.check_mode:
            return {"changed": True}
        return self.on_host(f"apt_{args['step']}", **args, network=self.network.for_host())

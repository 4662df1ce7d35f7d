"""Makes or repairs some parts of some stacks."""

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.sending import SendingAction
from gpulab.delivery.building import Building


class ActionModule(SendingAction):
    def act(self, args: Result) -> Result:
        link = None if self.check_mode else self
        building = Building(self.plan, link, lambda text: Display().warning(f"{self.host_name}: {text}"))
        lines = [line for part, stacks in args["parts"].items() for line in building.part(part, self.chosen(stacks))]
        return {"changed": bool(lines)} | self.diff(lines)

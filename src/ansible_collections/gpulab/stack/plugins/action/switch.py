"""Gives verified builds their names. What belongs to the host as a whole follows the stacks that it leads to."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan import diff
from gpulab.plan.rows import Row, after_switch


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        chosen, switches = self.chosen(args.get("stacks")), self.plan.switches
        left = [step["record"]["stack"] for step in switches if step["record"]["stack"] and step["name"] not in chosen]
        waiting = set(args.get("waiting", []))
        steps = [step for step in switches if chosen or not self.plan.stacks]
        steps = [
            step
            for step in steps
            if step["record"]["stack"] not in left and waiting.isdisjoint(step["record"]["builds"])
        ]
        rows: list[Row] = []
        for step in steps:
            if not step["record"]["stack"] and any(stack["env"] in step["record"]["builds"] for stack in left):
                continue
            try:
                rows += [] if self.check_mode else after_switch(step, self.on_host("switch", **step))
            except HostFailedError as failure:
                return failure.result | {"gpulab_rows": rows}
        return {"changed": bool(steps), "gpulab_rows": rows} | self.diff(
            [line for step in steps for line in diff.of_switch(step)]
        )

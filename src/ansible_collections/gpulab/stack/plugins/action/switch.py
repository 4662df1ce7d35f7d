"""Gives verified builds their names."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan import diff
from gpulab.plan.rows import Row, after_switch


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        steps = self.plan.switches_for(self.chosen(args.get("stacks")), args.get("waiting", []))
        rows: list[Row] = []
        try:
            for step in () if self.check_mode else steps:
                rows += after_switch(step, self.on_host("switch", **step))
        except HostFailedError as failure:
            return failure.result | {"gpulab_rows": rows}
        lines = [line for step in steps for line in diff.of_switch(step)]
        return {"changed": bool(steps), "gpulab_rows": rows} | self.diff(lines)

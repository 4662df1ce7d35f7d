"""Times a stack's training on the host, through the probe module."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Action, Result
from gpulab.plan.stacks import instack_files
from gpulab.plan.steps import row
from gpulab.verify import benchmark


class ActionModule(Action):
    def act(self, args: Result) -> Result:
        step = args["benchmark"]
        name, stack = step["name"], step["candidates"][0]
        request = benchmark.request(stack, step["expect"], args["steps"], args["runs"], args["mnist"])
        if self.check_mode:
            return {"changed": False, "gpulab_rows": [row(name, "not measured", "Check mode runs nothing.")]}
        seen = self.module(
            "probe",
            candidates=[{"env": stack["env"], "request": request | {"smi": self.plan["smi_path"]}}],
            unprivileged=self.plan["become"],
            **instack_files.program("benchmark"),
        )
        found = benchmark.read(stack, request, seen["output"])
        self.say(f"{self.host_name}: " + "\n".join(found.lines()))
        rows = [row(name, found.result, found.advice)]
        result = {"changed": False, "gpulab_rows": rows, "gpulab_benchmark": found.as_json()}
        if found.failures:
            return result | {"failed": True, "msg": f"{name}: {found.advice}"}
        return result

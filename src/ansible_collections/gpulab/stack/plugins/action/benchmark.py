"""Times a stack's training on the host."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.plan.rows import row
from gpulab.plan.stacks import instack_files
from gpulab.verify import benchmark


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        step = next(each for each in self.plan.benchmarks if each["name"] == args["stack"])
        if step["name"] not in self.chosen(args["stacks"]):
            return {"skipped": True}
        name, stack = step["name"], step["candidates"][0]
        request = benchmark.request(stack, step["expect"], args["steps"], args["runs"], args["mnist"])
        if self.check_mode:
            return {"changed": False, "gpulab_rows": [row(name, "not measured", "Check mode runs nothing.")]}
        seen = self.on_host(
            "probe",
            candidates=[{"env": stack["env"], "request": request | {"smi": self.summary["smi_path"]}}],
            unprivileged=self.summary["become"],
            **instack_files.program("benchmark"),
        )
        found = benchmark.read(stack, request, seen["output"])
        self.say(f"{self.host_name}: " + "\n".join(found.lines()))
        rows = [row(name, found.result, found.advice)]
        result = {"changed": False, "gpulab_rows": rows, "gpulab_benchmark": found.as_json()}
        if found.failures:
            return result | {"failed": True, "msg": f"{name}: {found.advice}"}
        return result

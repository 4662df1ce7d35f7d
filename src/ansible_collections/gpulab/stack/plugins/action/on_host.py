"""Runs a module that changes the host. The plan lists only steps that are needed, so check mode asks no host."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.controller import ControllerAction
from gpulab.plan.steps import diff_of, rows_after


class ActionModule(ControllerAction):
    def act(self, args: Result) -> Result:
        name = self._task.action.rpartition(".")[2]
        # A record, and the new times of files that are otherwise the same, are bookkeeping like the claim.
        changes = name != "record" and (name != "refresh" or bool(args["files"]))
        if self.check_mode:
            return {"changed": changes, "finished": True} | self._diff(name, args, {})
        if "network" in args:
            args = {key: value for key, value in args.items() if key != "network"} | self.network.for_host()
        result = self.module(name, **args)
        shown = {"gpulab_rows": rows_after(name, args, result), **self._diff(name, args, result)}
        return result | shown | {"changed": changes and result["changed"]}

    def _diff(self, module: str, args: Result, result: Result) -> Result:
        text = self._task.diff and diff_of(module, args, result)
        return {"diff": {"prepared": text}} if text else {}

"""Downloads and verifies on the controller what a host will get from there, before the host is changed."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.controller import ControllerAction


class ActionModule(ControllerAction):
    def act(self, args: Result) -> Result:
        if self.check_mode:
            return {"changed": False}
        lab, files = self.lab(), self.plan.downloads(self.variables["ansible_run_tags"])
        with self.network.on_controller(self.run_folder):
            routes = self.routes(lab)
            fetched = routes.store.fetch_all(routes.through_controller(files))
        learned = [file for file in fetched if file not in files and not self.summary["locked"]]
        if learned:
            lab.record_hashes(learned)
        return {"changed": bool(learned)}

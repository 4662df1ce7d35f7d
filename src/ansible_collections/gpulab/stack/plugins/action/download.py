"""Downloads, builds and verifies what a host will get from the controller, before the host is changed."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.builder import BuilderAction


class ActionModule(BuilderAction):
    def act(self, args: Result) -> Result:
        if self.check_mode:
            return {"changed": False}
        lab, files = self.lab(), self.plan.downloads(self.variables["ansible_run_tags"])
        with self.network.on_controller(self.run_folder):
            routes = self.routes(lab)
            files = self.with_wheels(lab, routes, files)
            fetched = routes.store.fetch_all(routes.through_controller(files))
        learned = [file for file in fetched if file not in files and file.source != "built"]
        if learned := [] if self.summary["locked"] else learned:
            lab.record_hashes(learned)
        return {"changed": bool(learned)}

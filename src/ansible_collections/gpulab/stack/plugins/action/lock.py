"""Judges the versions file, and locks the stacks that were edited."""

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.builder import BuilderAction
from ansible_collections.gpulab.stack.plugins.plugin_utils.preloading import preload
from gpulab.plan.run import lock_for_run

preload()


class ActionModule(BuilderAction):
    _requires_connection = False

    def act(self, args: Result) -> Result:
        lab = self.lab(args["versions_file"])
        if self.why_paused(lab):
            return {"changed": False}
        for problem in lab.report.problems:
            Display().warning(problem.describe(lab.file.path.name))
        with self.network.on_controller(self.run_folder):
            return {"changed": lock_for_run(lab, self.run_folder, args["locked"], self.check_mode)[1]}

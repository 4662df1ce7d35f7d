"""Starts one of NVIDIA's Windows installers, unless it is at work already, and waits up to a minute for it."""

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.sending import SendingAction


class ActionModule(SendingAction):
    def act(self, args: Result) -> Result:
        """With no `toolkit`, it is the driver's."""
        plan = self.plan
        job = (
            next((each for each in plan.installer_toolkits if each["job"] == args.get("toolkit")), None)
            or plan.driver_jobs[0]
        )
        if "toolkit" in args and not any(
            job["job"] in plan.builds.get(name, []) for name in self.chosen(args["stacks"])
        ):
            return {"changed": False, "finished": True}
        if self.check_mode:
            return {"changed": True, "finished": True}
        sent = self.run_folder / f"gpulab-sent-{self.summary['id']}-{job['job']}"
        if not sent.exists():
            self.send(
                [(file, None) for file in plan.driver_files + plan.files if job["installer"].endswith(file.base_name)]
            )
            sent.touch()
        return self.on_host("installer", job=job, boot_id=self.summary["boot_id"])

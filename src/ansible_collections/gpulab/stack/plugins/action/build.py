"""Makes or repairs one part of some stacks. It brings the host whatever that lacks for it."""

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.sending import SendingAction
from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.fetch.file import File
from gpulab.host.steps import Package, Recipe, key_of, packages_of
from gpulab.plan import diff

# Each part's kind of build, and the step that is taken of it.
_PARTS = {
    "toolkit": ("toolkit-", "whole"),
    "cudnn": ("cuda-", "whole"),
    "conda": ("conda-", "whole"),
    "python": ("env-", "python"),
    "wheels": ("env-", "wheels"),
}


class ActionModule(SendingAction):
    def act(self, args: Result) -> Result:
        plan, lines = self.plan, []
        for part, stacks in args["parts"].items():
            builds = {build for name in self.chosen(stacks) for build in plan.builds.get(name, [])}
            lines += self._runfiles(builds) if part == "runfile" else self._part(part, builds)
        return {"changed": bool(lines)} | self.diff(lines)

    def _runfiles(self, builds: set[str]) -> list[str]:
        steps = [step for step in self.plan.runfile_toolkits if step["build"] in builds]
        for step in () if self.check_mode else steps:
            self.send(
                [(each.file, None) for each in self.plan.deliveries if step["installer"].endswith(each.file.place)]
            )
            self.on_host("runfile", **step)
        return [line for step in steps for line in diff.of_files(step["build"], [step["installer"].rpartition("/")[2]])]

    def _part(self, part: str, builds: set[str]) -> list[str]:
        """Returns its differences. conda belongs to every stack, and so does a build that no stack of this run has."""
        plan, (kind, step) = self.plan, _PARTS[part]

        def is_wanted(build: str) -> bool:
            return build.startswith(kind) and (build in builds or (bool(builds) and build not in plan.needed))

        recipes = [recipe for recipe in plan.recipes if is_wanted(recipe["build"])]
        mends = [build for build in plan.mends if is_wanted(build) and step != "python"]
        refreshes = plan.refreshes if step == "wheels" and builds else []
        if not self.check_mode:
            if mends:
                self._mend(mends, others=True)
            for recipe in recipes:
                self._build(recipe, step)
            if plan.salvage and step == "wheels":
                self.on_host("mend", builds=plan.salvage, others=False)
            for each in refreshes:
                self.on_host("refresh", **each)
        lines = [f"  {build}: repaired" for build in mends] + [
            line for each in recipes for line in diff.of_build(each, step)
        ]
        # Giving files their times back is bookkeeping, and no change.
        return lines + [line for each in refreshes for line in diff.of_files(each["build"], each["files"])]

    def _send(self, packages: list[Package]) -> None:
        known = {file.place: file for file in self.plan.files}
        files = (File(each["source"], each["name"], each["sha256"], each["size"]) for each in packages)
        self.send([(known.get(file.place, file), each) for file, each in zip(files, packages, strict=True)])

    def _build(self, recipe: Recipe, step: str) -> None:
        recipe = recipe | {"packages": list(map(self.with_hash, recipe["packages"]))}
        keys = self.on_host("build", recipe=recipe, step=step)["lacking"]
        if not (lacking := [each for each in packages_of(recipe) if key_of(each) in keys]):
            return
        if damaged := [each["name"].rpartition("/")[2] for each in lacking if key_of(each) in self.plan.stored]:
            self.say(f"{self.host_name}: its copy of {listed(damaged)} is damaged, so that is sent again.")
        self._send(lacking)
        if damaged:
            self._mend([], others=True)
        if self.on_host("build", recipe=recipe, step=step)["lacking"]:
            raise GpulabError("A package was damaged on the host as soon as it had arrived.", "Check the host's disk.")

    def _mend(self, builds: list[str], others: bool) -> None:
        """A build that no stack of this run has may need a package that is no longer offered. That stops nothing."""
        result = self.on_host("mend", builds=builds, others=others)
        sent: list[Package] = []
        for build, packages in result["lacking"].items():
            try:
                if new := [each for each in packages if each not in sent]:
                    self._send(new)
                    sent += new
            except (GpulabError, HostFailedError) as error:
                if build in self.plan.needed:
                    raise
                Display().warning(f"{self.host_name}: {build} stays damaged. {error}")
        if sent:
            result = self.on_host("mend", builds=builds, others=others)
        for build in self.plan.needed.intersection(result["left"]):
            raise GpulabError(
                f"{build} could not be repaired: {result['left'][build]}.", "Run again, which builds it anew."
            )

"""Lists what is on a host, judges it here, and saves it for the report."""

from datetime import UTC, datetime
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.catalog import default_catalog
from gpulab.lock.lab import results_folder
from gpulab.plan.facts import HostFacts
from gpulab.plan.rows import row
from gpulab.plan.settings import checked_root
from gpulab.report import _surveys
from gpulab.survey import _reading

_ROW = "(survey)"


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        root = {"root": checked_root(args["root"], "windows" if self.windows else "linux")}
        try:
            facts, found = self._look(root, {"paths": list(map(str, args["paths"])), "seconds": int(args["seconds"])})
        except AnsibleConnectionFailure as error:
            if args["unreachable"] != "skip":
                return {"unreachable": True, "msg": error.message}
            return {"changed": False, "gpulab_rows": [row(_ROW, "skipped", "It did not answer.")]}
        now = datetime.now(UTC).replace(microsecond=0)
        survey = _reading.read(self.host_name, now, HostFacts.from_module(facts["facts"]), found, default_catalog())
        advice = "Check mode saves nothing."
        if not self.check_mode:
            _surveys.write(results_folder(Path(args["versions_file"]).expanduser()), survey)
            advice = "See 'gpulab report'."
        shown = row(_ROW, _surveys.summary(survey), " ".join([*_surveys.gaps(survey), advice]), "ok")
        return {"changed": False, "gpulab_rows": [shown]}

    def _look(self, host: Result, search: Result) -> tuple[Result, Result]:
        """On Windows it is all PowerShell, so that a host needs nothing of gpulab's."""
        if self.windows:
            return self.windows_module("host", host | {"look": True}), self.windows_module("survey", host | search)[
                "found"
            ]
        return self.call(host, "look", {}), self.call(host, "survey", search)["found"]

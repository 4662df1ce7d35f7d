"""Reserves a host for this run, and tells whether another run changed it since it was planned."""

import getpass
import socket
from datetime import datetime

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.base.errors import GpulabError
from gpulab.plan.rows import row


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        plan, identity = self.plan, self.summary["identity"]
        claimed = {"changed": bool(plan.lost_records), "stale": False, "plan": self.summary["id"]}
        if self.variables.get("__gpulab_claim", {}).get("plan") == self.summary["id"]:
            return claimed | {"changed": False}
        if self.check_mode or not plan.writes:
            return claimed
        holder = f"{getpass.getuser()} on {socket.gethostname()}, since {datetime.now():%Y-%m-%d %H:%M}"
        who = {"host": self.host_name, "settings": identity, "holder": holder}
        result = self.on_host("claim", alive_url=self.server().alive_url, system=self.summary["system"], **who)
        if (other := result.get("host")) not in (None, self.host_name):
            return claimed | self._second_name(other, result["settings"] == identity)
        self.claim_mark.touch()
        if result["serial"] not in (None, plan.serial):
            return claimed | {"changed": False, "stale": True}
        if plan.lost_records:
            self.on_host("repair_records")
        self.record_origins()
        # The claim is bookkeeping that the run takes away again, so only a new root counts as a change.
        return claimed | {"changed": claimed["changed"] or result["serial"] == ""}

    def _second_name(self, other: str, is_alike: bool) -> Result:
        cause = f"{self.host_name} and {other} are one machine, or share one gpulab_root"
        if not is_alike:
            raise GpulabError(f"{cause}, and they want different things of it.", "Keep one of them in the inventory.")
        advice = f"{cause}. The work is done as {other}. Keep one of them in the inventory."
        Display().warning(advice)
        rows = [row(each["stack"], "skipped", advice, "skipped") for each in self.plan.rows]
        return {"changed": False, "second_name": True, "gpulab_rows": rows}

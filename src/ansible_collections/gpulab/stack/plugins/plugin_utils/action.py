"""The base of gpulab's action plugins."""

import pickle
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from gpulab.base.errors import GpulabError
from gpulab.plan.model import Plan
from gpulab.plan.settings import names

Result = dict[str, Any]


class HostFailedError(GpulabError):
    def __init__(self, result: Result) -> None:
        super().__init__(str(result.get("msg")))
        self.result = result


class Action(ActionBase):
    """A subclass gives `act`. A GpulabError becomes a failed task with its message alone."""

    variables: Result

    @abstractmethod
    def act(self, args: Result) -> Result: ...

    def run(self, tmp: None = None, task_vars: Result | None = None) -> Result:
        self.variables = task_vars or {}
        super().run(tmp, task_vars)
        try:
            return self.act(self._task.args)
        except HostFailedError as failure:
            return failure.result
        except GpulabError as error:
            return {"failed": True, "msg": str(error)}
        except AnsibleConnectionFailure as error:
            return self.lost(error)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def lost(self, error: AnsibleConnectionFailure) -> Result:
        """A batch of unreachable hosts would end the playbook for all, and only a failure can be rescued."""
        if self.variables.get("__gpulab_in_batch"):
            return {"failed": True, "msg": f"The host stopped answering during its driver change: {error.message}"}
        return {"unreachable": True, "msg": error.message}

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def host_name(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def windows(self) -> bool:
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    @property
    def run_folder(self) -> Path:
        """Ansible makes it for this run alone, and removes it at the end."""
        return Path(constants.DEFAULT_LOCAL_TMP)

    @cached_property
    def summary(self) -> Result:
        """What the plan action returned."""
        return dict(self.variables["gpulab_plan"])

    @cached_property
    def plan(self) -> Plan:
        found: Plan = pickle.loads(self.plan_path(self.summary["id"]).read_bytes())
        return found

    def plan_path(self, plan_id: str) -> Path:
        return self.run_folder / f"gpulab-plan-{plan_id}"

    def chosen(self, stacks: object) -> list[str]:
        """The stacks that a role's variable names. Unset, those are all of the host's."""
        given = list(stacks) if isinstance(stacks, Mapping) else stacks
        return self.plan.chosen(None if given is None else names(given, "The role's list of stacks"))

    def diff(self, lines: list[str]) -> Result:
        return {"diff": {"prepared": "".join(f"{line}\n" for line in lines)}} if self._task.diff and lines else {}

    def say(self, message: str) -> None:
        Display().display(message)

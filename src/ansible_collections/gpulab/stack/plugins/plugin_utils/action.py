"""The base of gpulab's action plugins."""

import json
import re
import shlex
from abc import abstractmethod
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.bundle import bundle
from gpulab.base.errors import GpulabError

Result = dict[str, Any]
_FOR_A_FULL_DISK = ("host_facts", "claim", "record", "prune", "switch", "release")


class ModuleFailedError(Exception):
    def __init__(self, result: Result) -> None:
        super().__init__(result.get("msg"))
        self.result = result


class Action(ActionBase):
    """A subclass gives `act`. A GpulabError becomes a failed task with its message alone."""

    variables: Result
    _in_memory = False

    @abstractmethod
    def act(self, args: Result) -> Result: ...

    def run(self, tmp: None = None, task_vars: Result | None = None) -> Result:
        self.variables = task_vars or {}
        super().run(tmp, task_vars)
        try:
            return self.act(self._task.args)
        except GpulabError as error:
            return {"failed": True, "msg": str(error)}
        except ModuleFailedError as failure:
            return failure.result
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
    def plan(self) -> Result:
        return dict(self.variables["gpulab_plan"])

    @property
    def run_folder(self) -> Path:
        """Ansible makes it for this run alone, and removes it at the end."""
        return Path(constants.DEFAULT_LOCAL_TMP)

    def say(self, message: str) -> None:
        Display().display(message)

    def module(self, name: str, /, **args: Any) -> Result:
        """Run one of gpulab's modules on the planned host. On Windows, its twin win_NAME does the same."""
        return self.run_module(name, {"root": self.plan["root"], **args}, self.plan["old_python"])

    def run_module(self, name: str, args: Result, old_python: str = "") -> Result:
        args = {**args, "run": self.run_folder.name}
        self._in_memory = name in _FOR_A_FULL_DISK and not self.windows
        if old_python:
            result = self._run_bundled(name, args, old_python)
        else:
            # The arguments hold whole programs, which are longer than an entry of Windows' event log may be.
            self.variables["ansible_no_target_syslog"] = True
            result = self._execute_module(f"gpulab.stack.{'win_' * self.windows}{name}", args, task_vars=self.variables)
        result.pop("invocation", None)
        if result.get("failed"):
            raise ModuleFailedError(result)
        return dict(result)

    def _compute_environment_string(self, raw_environment_out: Result | None = None) -> str:
        """Ansible unpacks a module into a temporary folder, which may be on the disk that is full."""
        return "TMPDIR=/dev/shm " * self._in_memory + str(super()._compute_environment_string(raw_environment_out))

    def find_old_python(self) -> str:
        """The host's Python, if it is 3.8: Ubuntu 20.04's, on which ansible-core runs no module after 2.19."""
        python = str(self.variables.get("ansible_python_interpreter", ""))
        python = python if re.fullmatch(r"/[\w./-]+", python) else "/usr/bin/python3"
        answer = self._low_level_execute_command(f"{python} -V", sudoable=False)
        return python if "Python 3.8." in answer["stdout"] else ""

    def _run_bundled(self, name: str, args: Result, python: str) -> Result:
        path = self._connection._shell.join_path(self._connection._shell.tmpdir or self._make_tmp_path(), f"{name}.pyz")
        self._transfer_data(path, bundle(name, args))
        self._fixup_perms2((self._connection._shell.tmpdir, path))
        done = self._low_level_execute_command(f"{self._compute_environment_string()} {python} -I {shlex.quote(path)}")
        try:
            return dict(json.loads(done["stdout"].strip().splitlines()[-1]))
        except (ValueError, IndexError):
            return {"failed": True, "msg": f"{name} ended with status {done['rc']}: {done['stdout']} {done['stderr']}"}

"""Running the host program, gpulab.host, on the host of a task."""

import json
import shlex
from pathlib import Path
from typing import Any

from ansible import constants

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.controller import ControllerAction
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint, hash_file
from gpulab.host import bundle
from gpulab.host.errors import tail
from gpulab.host.program import RESULT
from gpulab.plan.run import lock_for_run


class HostAction(ControllerAction):
    def on_host(self, operation: str, /, **params: Any) -> Result:
        """On the planned host."""
        return self.call(self.summary, operation, params)

    @property
    def claim_mark(self) -> Path:
        """It exists while this run has the host."""
        return self.run_folder / f"gpulab-claim-{fingerprint(self.host_name, self.summary['root'])}"

    def record_origins(self) -> None:
        if self.plan.origins:
            self.on_host("record", name="origins", record={"text": self.plan.origins}, if_full="skip")

    def call(self, host: Result, operation: str, params: Result) -> Result:
        """`host` gives the root, whether that is the system's, and the versions file."""
        script = bundle.script(self.windows, host["root"], self.run_folder.name, operation, params)
        if self.windows:
            # Windows deletes no program that is running, so the last step runs from a copy of gpulab's Python.
            options = {"script": script, "look": operation == "look", "apart": bool(params.get("everything"))}
            answer = self._on_windows(host, options)
        else:
            answer = self.on_linux(script)
        output = answer["output"]
        if proxy := params.get("network", {}).get("proxy"):
            output = output.replace(proxy, "the proxy")
        _, finished, said = output.rpartition(RESULT)
        if not finished and (output or "facts" not in answer):
            raise HostFailedError({"failed": True, "msg": tail(output) or "The host ended the step.", "crashed": True})
        result: Result = json.loads(said.splitlines()[0]) if finished else {"changed": False}
        if result.get("failed"):
            raise HostFailedError(result)
        return result | ({"facts": answer["facts"] | result.get("facts", {})} if "facts" in answer else {})

    def on_linux(self, script: str) -> Result:
        variables = self.variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, self.variables)
        python = self._templar.template(constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables))
        if not python or python.startswith("auto"):
            python = "$(command -v /usr/bin/python3 || echo python3)"
        command = f"{self._compute_environment_string()} {python} -I -S"
        if self._is_pipelining_enabled("new"):
            done = self._low_level_execute_command(f"{command} -", in_data=script.encode())
        else:
            shell = self._connection._shell
            path = shell.join_path(shell.tmpdir or self._make_tmp_path(), "gpulab.py")
            self._transfer_data(path, script)
            self._fixup_perms2((shell.tmpdir, path), execute=False)
            done = self._low_level_execute_command(f"{command} {shlex.quote(path)}")
        return {"output": f"{done['stderr']}\n{done['stdout']}".strip() or f"Python ended with status {done['rc']}."}

    def windows_module(self, name: str, args: Result) -> Result:
        # The arguments hold a whole program, and perhaps passwords. Neither is for Windows' event log.
        self.variables["ansible_no_target_syslog"] = True
        result = dict(self._execute_module(f"gpulab.stack.win_{name}", args, task_vars=self.variables))
        result.pop("invocation", None)
        if result.get("failed"):
            raise HostFailedError(result)
        return result

    def _on_windows(self, host: Result, options: Result) -> Result:
        args = {"root": host["root"], "system": host["system"], **options}
        answer = self.windows_module("host", args)
        if answer["lacks_python"]:
            path = self._own_python(host)
            args["sha256"] = hash_file(path)
            server = self.server()
            server.offer(args["sha256"], path)
            answer = self.windows_module("host", args | {"python": f"{server.origin}/{server.secret}/{args['sha256']}"})
            if answer["lacks_python"] and not answer["output"]:  # It cannot reach the server.
                answer = self.windows_module("host", args | {"python": self.push({"python.zip": path}) + "python.zip"})
        if answer["lacks_python"]:
            raise GpulabError(
                f"gpulab's own Python does not run on this host: {tail(answer['output'], 3)}",
                "Check that neither Smart App Control, AppLocker nor a virus scanner blocks python.exe.",
            )
        return answer

    def _own_python(self, host: Result) -> Path:
        from gpulab.delivery.windows_python import zipped

        lab = self.lab(host["versions_file"])
        with self.network.on_controller(self.run_folder):
            tools = lab.read_lock().tools or lock_for_run(lab, self.run_folder, False, True)[0].tools
            if "windows" not in tools:
                raise GpulabError(
                    f"This host needs gpulab's own Python, and {lab.file.lock_path} has nothing for Windows.",
                    "Add a stack for Windows to the versions file, and run 'gpulab lock'.",
                )
            return zipped(self.routes(lab).store, tools["windows"])

    def push(self, paths: dict[str, Path]) -> str:
        """Through Ansible's own connection. Returns what a file's name is appended to."""
        shell = self._connection._shell
        folder = str(shell.tmpdir or self._make_tmp_path())
        for name, path in paths.items():
            self._transfer_file(str(path), shell.join_path(folder, name))
        return folder.rstrip("\\/") + ("\\" if self.windows else "/")

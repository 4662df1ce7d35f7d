"""What several actions need of the controller: the lab, the host as planned, and the file server."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Action, Result
from gpulab.base.errors import GpulabError
from gpulab.base.meter import Meter
from gpulab.delivery import address
from gpulab.delivery.network import Network
from gpulab.delivery.server import Server, ensure_server
from gpulab.fetch.file import File
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock
from gpulab.plan.checkout import Checkout
from gpulab.plan.facts import HostFacts
from gpulab.plan.host import Host
from gpulab.plan.settings import Settings
from gpulab.plan.unattended import is_scheduled, why_paused
from gpulab.versions_file import variable

if TYPE_CHECKING:
    from gpulab.delivery.routes import Routes

_LOOPBACK = "127.0.0.1"


class ControllerAction(Action):
    def lab(self, path: str | None = None) -> Lab:
        where = Path(path or self.summary["versions_file"]).expanduser()
        # The content may hold passwords, so it is read from the variable and never goes into the plan.
        content = self._templar.template(self.variables.get(variable.NAME))
        if content is None:
            return Lab(where, say=self.say)
        return Lab(where, say=self.say, file=variable.parse(content, where))

    @cached_property
    def network(self) -> Network:
        given = self._task.args.get("network") or self._templar.template(self.variables["__gpulab_network"])
        return Network.from_variables(given)

    @property
    def meter(self) -> Meter:
        return Meter.of(self.run_folder, self.host_name)

    def routes(self, lab: Lab) -> "Routes":
        from gpulab.delivery.routes import Routes

        store = lab.store(mirror=self.network.mirror)
        store.meter = self.meter if self.meter.is_watched else None
        return Routes(store, self.network.mode, self.run_folder)

    def with_wheels(self, lab: Lab, routes: "Routes", files: list[File]) -> list[File]:
        """The same files, once the source packages among them are built."""
        if all(file.source != "built" for file in files):
            return files
        from gpulab.delivery.wheels import Wheels

        return Wheels(lab, lab.read_lock(), routes.store, self.run_folder).provide(files)

    @property
    def is_scheduled(self) -> bool:
        args = self._task.args
        return is_scheduled(args["scheduled"], args["locked"], args["unreachable"], self.variables.get("ansible_limit"))

    def why_paused(self, lab: Lab) -> str:
        """Empty unless this is a scheduled run that may change nothing."""
        return why_paused(Checkout.of(lab.file)) if self.is_scheduled else ""

    @property
    def is_local(self) -> bool:
        return bool(self._connection.transport == "local")

    def planned_host(self, lab: Lab, lock: Lock, seen: Result, variables: Result) -> Host:
        facts = HostFacts.from_module(seen)
        # A host that is reached over SSH may still be this very machine.
        own_boot = Path("/proc/sys/kernel/random/boot_id")
        is_controller = self.is_local or (own_boot.exists() and own_boot.read_text().strip() == facts.boot_id)
        settings = Settings.from_variables({**variables, "is_controller": is_controller})
        return Host(facts, settings, lab.file, lock, lab.catalog, Checkout.of(lab.file))

    def server(self) -> Server:
        fixed, port = self.network.address, self.network.port
        # This worker was forked by the process that runs the playbook.
        return ensure_server(self.run_folder, fixed or self._address_seen_from_host(), port, os.getppid())

    def _address_seen_from_host(self) -> str:
        if self.is_local:
            return _LOOPBACK
        if not self.windows:
            # This also sees through the aliases of an SSH configuration.
            answer = self._low_level_execute_command("echo $SSH_CONNECTION", sudoable=False)["stdout"].split()
            if answer and address.is_own(answer[0]):
                return str(answer[0])
        if found := address.facing(str(self._play_context.remote_addr or self.host_name)):
            return found
        if self.network.mode != "controller":
            return _LOOPBACK  # The host will find no server, and files go through Ansible's connection.
        raise GpulabError("The controller has no route of its own to this host.", "Set gpulab_delivery_address.")

"""gpulab_builder, as a task that is delegated to it reaches it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ansible.errors import AnsibleError

from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.base.errors import GpulabError
from gpulab.lock.lab import Lab

T = TypeVar("T")


@dataclass
class _Delegate:
    action: HostAction
    name: str
    folder: str = "/var/tmp"

    def _reaching(self, step: Callable[[], T]) -> T:
        """Otherwise Ansible would blame the host that the task is for."""
        if self.action.windows:
            raise GpulabError(f"gpulab_builder is {self.name}, which runs Windows.", "Name a Linux host.")
        try:
            return step()
        except AnsibleError as error:
            raise GpulabError(f"gpulab_builder, {self.name}, failed: {error.message}", "Check that host.") from None

    def run(self, script: str) -> str:
        return str(self._reaching(lambda: self.action.on_linux(script))["output"])

    def send(self, path: Path) -> str:
        name = f"{os.urandom(4).hex()}-{path.name}"
        return self._reaching(lambda: self.action.push({name: path})) + name

    def receive(self, write: Callable[[str], object], target: Path) -> None:
        write(path := self._reaching(lambda: self.action.push({})) + target.name)
        self._reaching(lambda: self.action._connection.fetch_file(path, str(target)))


class BuilderAction(HostAction):
    def lab(self, path: str | None = None) -> Lab:
        lab = super().lab(path)
        lab.builder = _Delegate(self, self._task.delegate_to) if self._task.delegate_to else None
        return lab

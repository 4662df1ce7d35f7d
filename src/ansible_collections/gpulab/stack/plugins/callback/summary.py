"""Shows the progress, prints the table that ends a run, and saves each host's result."""

import shutil
from typing import Any

from ansible.plugins.callback import CallbackBase

from ansible_collections.gpulab.stack.plugins.plugin_utils.closed_output import ignore_broken_pipes
from ansible_collections.gpulab.stack.plugins.plugin_utils.watcher import Watcher
from gpulab.report.collect import Collector, Inventory
from gpulab.report.summary import Summary

DOCUMENTATION = """
name: summary
type: aggregate
short_description: Ends a run with a table of hosts, stacks, results and what to do next
description: Shows what each host is doing, prints that table, and saves each host's result for C(gpulab report).
author: The gpulab contributors
"""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "gpulab.stack.summary"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        self.collector = Collector()
        self._watcher = Watcher()
        self._inventory: Inventory | None = None

    def v2_playbook_on_start(self, playbook: Any) -> None:
        ignore_broken_pipes()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        """An administrator's own play may be for a part of a larger inventory, so only one for all hosts counts."""
        if play.hosts in ("all", ["all"]) and not self._inventory:
            inventory = play.get_variable_manager()._inventory
            self._inventory = Inventory(
                list(map(str, inventory._sources)), sorted(map(str, inventory.groups["all"].get_hosts()))
            )

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._watcher.start(host.name, task)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.collector.add(result.host.name, result.result)

    def v2_runner_item_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.v2_runner_item_on_ok(result)
        if result.result.get("unreachable"):
            self.collector.lose(result.host.name)
        elif not (ignore_errors or result.task.ignore_errors):
            self.collector.fail(result.host.name, str(result.result.get("msg", "")))

    def v2_runner_on_ok(self, result: Any) -> None:
        self._watcher.end(result.host.name, worked=True)
        self.v2_runner_item_on_ok(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._watcher.end(result.host.name, worked=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.v2_runner_on_skipped(result)
        self.v2_runner_item_on_failed(result, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_skipped(result)
        self.v2_runner_item_on_ok(result)
        self.collector.lose(result.host.name)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._watcher.hide()
        if lines := Summary(self.collector).lines(shutil.get_terminal_size((120, 24)).columns):
            self._display.display("\n".join(lines))
        if any(run.about for run in self.collector.hosts.values()):
            # Imported late, so that the workers are forked without it.
            from gpulab.report.save import save

            for warning in save(self.collector.hosts, self._inventory):
                self._display.warning(warning)
        # One command may run several playbooks, each with its own purpose.
        self.collector = Collector()

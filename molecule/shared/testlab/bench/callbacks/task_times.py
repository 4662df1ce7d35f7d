"""Writes when each host's task ended, and how long it took, to the file that $GPULAB_TASK_TIMES names."""

import os
import time

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "task_times"

    def __init__(self):
        super().__init__()
        self.started = {}

    def v2_runner_on_start(self, host, task):
        self.started[host.name] = time.monotonic()

    def v2_runner_on_ok(self, result):
        now = time.monotonic()
        with open(os.environ["GPULAB_TASK_TIMES"], "a") as log:
            log.write(f"{now} {now - self.started.get(result.host.name, now)} {result.task.name}\n")

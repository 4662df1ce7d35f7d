"""Keeps the import paths of earlier releases alive. Each old name leads to the very object that has the new one."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MODULES = {
    "gpulab.benchmark": "gpulab.verify.benchmark",
    "gpulab.catalog.add_release": "gpulab.maintain.add_release",
    "gpulab.catalog.check_files": "gpulab.maintain.check_files",
    "gpulab.delivery.download": "gpulab.fetch.download",
    "gpulab.delivery.store": "gpulab.fetch.store",
    "gpulab.doctor.command": "gpulab.cli.doctor",
    "gpulab.errors": "gpulab.base.errors",
    "gpulab.files": "gpulab.base.files",
    "gpulab.lab": "gpulab.lock.lab",
    "gpulab.lock.own_files": "gpulab.fetch.own_files",
    "gpulab.onhost.memory": "gpulab.onhost.frameworks.memory",
    "gpulab.plan.doctor": "gpulab.plan.doctor_files",
    "gpulab.report.command": "gpulab.cli.report",
    "gpulab.report.store": "gpulab.report.storage",
    "gpulab.smi": "gpulab.plan.smi",
    "gpulab.sources": "gpulab.fetch.sources",
    "gpulab.starter": "gpulab.cli.starter",
    "gpulab.suite": "gpulab.verify.suite",
    "gpulab.suite.backend": "gpulab.verify.suite.backend",
    "gpulab.suite.checks": "gpulab.verify.suite.checks",
    "gpulab.suite.runner": "gpulab.verify.suite.runner",
    "gpulab.suite.subjects": "gpulab.verify.suite.subjects",
    "gpulab.summary": "gpulab.report.summary",
    "gpulab.systems": "gpulab.base.systems",
    "gpulab.text": "gpulab.base.text",
    "gpulab.verdict": "gpulab.verify.verdict",
    "gpulab.version": "gpulab.base.version",
    "gpulab.wheel": "gpulab.frameworks.tensorflow.wheel",
}
# What was renamed, or left a module that is still there: by module, each old name with "MODULE:NAME".
NAMES = {
    "gpulab.doctor.diagnosis": {"Finding": "gpulab.doctor.diagnosis:Fault"},
    "gpulab.lock.model": {"SOURCES": "gpulab.fetch.file:SOURCES"},
    "gpulab.onhost.benchmark": {"Network": "gpulab.onhost.benchmark:TimedModel"},
    "gpulab.plan.overview": {"row_after": "gpulab.verify.rows:row_after"},
    "gpulab.verify.verdict": {
        name: f"gpulab.frameworks.tensorflow.framework:{name}" for name in ("FIRST_WITH_XLA", "FIRST_WITHOUT_DRIVER")
    },
}


class _Alias(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = import_module(MODULES[self.name])


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = self._old_name
        super().exec_module(module)

    def _old_name(self, name: str) -> Any:
        if name not in NAMES[self.name]:
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
        module, _, new_name = NAMES[self.name][name].partition(":")
        return getattr(import_module(module), new_name)


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _Alias(name, __file__))
        if name in NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return None

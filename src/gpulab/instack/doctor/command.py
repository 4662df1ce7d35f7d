"""The gpulab-doctor command: it looks, and lists what it finds with causes before symptoms."""

import argparse
import os
import shutil

from .. import frameworks
from . import gpus, packages, python, report, shadows, variables
from .common import ERROR, WINDOWS, Finding

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

    Json = Dict[str, Any]


def diagnose(root: str, known: "Dict[str, Json]", seen: "Json", cards: "List[Json]", complaint: str) -> "List[Finding]":
    """`seen` is empty when the user has no Python."""
    on_stack = bool(seen.get("build"))
    needs_gpu = (
        bool(seen["cuda"])
        if on_stack
        else any(stack["cuda"] or "cuda" in stack.get("versions", ()) for stack in known.values())
    )
    visible = seen.get("visible", os.environ.get("CUDA_VISIBLE_DEVICES"))
    usable = variables.visible_gpus(visible, cards)

    found = list(python.environment_findings(seen, known))
    found += shadows.findings(seen, _current_folder(), os.environ.get("PYTHONPATH", ""))
    found += shadows.own_package_findings(seen, known.get(python.stack_name(seen, known) or "", {}))
    if needs_gpu:
        found += gpus.driver_findings(complaint)
        found += variables.visibility_findings(visible, cards, seen.get("stacks_visible"))
        if WINDOWS:
            found += variables.dll_path_findings(os.environ.get("PATH", "").split(";"), seen, root)
        else:
            found += variables.library_path_findings(os.environ.get("LD_LIBRARY_PATH", ""), seen)
    found += gpus.memory_findings([gpu for gpu in usable or cards if not gpu.get("ignored")], needs_gpu)
    explained = any(finding.severity == ERROR for finding in found)
    found += python.framework_findings(seen, gpus.expected(usable) if needs_gpu else 0, explained)
    found += packages.findings(seen)
    return sorted(found, key=lambda finding: finding.severity != ERROR)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been deleted.
        return os.devnull


def examine(root: str, known: "Dict[str, Json]", executable: "Optional[str]") -> "Json":
    # First, so that the doctor's own framework is not among the holders.
    cards, complaint = gpus.look(gpus.ignored_cards(root))
    seen = python.look(executable) if executable else {}
    name = python.framework(seen)
    if seen.get("build") and name in seen:
        seen.update(packages.look(root, seen, known))
    found = diagnose(root, known, seen, cards, complaint)
    result = dict.fromkeys(["python", *frameworks.ADAPTERS])  # type: Json
    result.update(gpus=cards, packages={each["package"]: each["outcome"] for each in seen.get("imports", [])})
    if "version" in seen:
        result["python"] = {key: seen[key] for key in ("executable", "version")}
        result["python"].update(stack=python.stack_name(seen, known), personal=python.is_personal(seen))
    if name in seen:
        memory = seen["gpu_memory"] if seen["cuda"] else None
        result[name] = {"version": seen[name], "gpus": len(seen.get("gpus", [])), "gpu_memory": memory}
    result["findings"] = [dict(finding._asdict()) for finding in found]
    result["ok"] = all(finding.severity != ERROR for finding in found)
    return result


def main(root: str, arguments: "Optional[List[str]]" = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gpulab-doctor",
        description="Check the Python that you are in, and this machine's GPUs. It changes nothing.",
        epilog="Exit status: 0 fine (warnings allowed), 1 an error was found, 2 wrong usage.",
    )
    parser.add_argument("python", nargs="?", metavar="STACK or PYTHON", help="default: the python on your PATH")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options = parser.parse_args(arguments)
    known = python.stacks(root)
    executable = python.find(root, known, options.python)
    if options.python is not None and not executable:
        parser.error("%a is no stack and no program. The stacks are: %s." % (options.python, ", ".join(sorted(known))))
    try:
        result = examine(root, known, executable)
    except KeyboardInterrupt:
        return 130
    width = shutil.get_terminal_size((120, 24)).columns
    text = report.as_json(result) if options.json else report.as_text(result, max(width - 1, 40))
    report.show(text)
    return 0 if result["ok"] else 1

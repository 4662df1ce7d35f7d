"""Which Python the user is in, whether it is a stack, and whether its framework starts and sees the GPUs."""

import json
import os
import re
import shutil
from contextlib import suppress

from .. import frameworks, programs
from . import in_python
from .common import ASK_FOR_REPAIR, ERROR, WARNING, WINDOWS, Finding, inside, last_words, names_in, run

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, Optional

    Json = Dict[str, Any]

SECONDS = 600
_COMPLAINT = re.compile(
    r"(?m)^.*(?:gpulab: |Could not (?:dl|load)|failed call|Ignoring visible|CUDA initialization|[Ff]alling back to cpu"
    r"|RuntimeError: ).*"
)
_FABRIC_NOT_READY = re.compile(r"[Ee]rror:? 802\b|CUDA_ERROR_SYSTEM_NOT_READY|system not yet initialized")


def stacks(root: str) -> "Dict[str, Json]":
    """The host's stacks by name, from gpulab's records. Each also has its build's `folder`, and its `previous`."""
    folder, found = os.path.join(root, "records", "published"), {}
    for name in names_in(folder):
        try:
            with open(os.path.join(folder, name), encoding="utf-8") as stream:
                record = json.load(stream)
        except (OSError, ValueError):
            continue
        if record.get("stack"):
            stack, build = record["stack"], os.path.join(root, "builds", record["stack"]["env"])
            found[stack["name"]] = dict(stack, folder=build, previous=record.get("previous") or {})
    return found


def find(root: str, known: "Dict[str, Json]", wanted: "Optional[str]") -> "Optional[str]":
    if wanted is None:
        return shutil.which("python") or shutil.which("python3")
    for name in known:
        if name.lower() == wanted.lower():
            return os.path.join(root, "envs", name, "python.exe" if WINDOWS else "bin/python")
    return shutil.which(wanted)


def look(python: str) -> "Json":
    """The current folder stays off its path: a script there that is named like a package must not be run."""
    command = programs.module_command([python], "doctor.in_python")
    status, printed = run(command, SECONDS, dict(os.environ, NO_GCE_CHECK="true"))
    seen, log = {"executable": python}, []  # type: Json, Any
    for line in printed.splitlines():
        if line.startswith(in_python.MARK):
            with suppress(ValueError):  # A crash has cut it short.
                seen.update(json.loads(line[len(in_python.MARK) :]))
        else:
            log.append(line)
    seen["log"] = "\n".join(log)
    if "finished" not in seen:
        ended = "" if status is None else "it ended with status %d. " % status
        seen["error"] = ended + last_words(_cause_of_crash(seen["log"]))
    return seen


def _cause_of_crash(log: str) -> str:
    fatal = re.findall(r"(?m)(?:^Fatal Python error|: F |^F\d{4} ).*", log)
    return str(fatal[0].lstrip(": ")) if fatal else "\n".join(log.strip().splitlines()[-3:])


def framework(seen: "Json") -> str:
    return str(seen.get("framework", frameworks.DEFAULT))


def adapter(seen: "Json") -> "Any":
    return frameworks.ADAPTERS[framework(seen)]


def stack_name(seen: "Json", known: "Dict[str, Json]") -> "Optional[str]":
    build = os.path.basename(seen.get("build", ""))
    return next((name for name in sorted(known) if known[name]["env"] == build), None)


def is_personal(seen: "Json") -> bool:
    return bool(seen.get("build")) and not inside(seen["prefix"], seen["build"])


def environment_findings(seen: "Json", known: "Dict[str, Json]") -> "Iterator[Finding]":
    choose = "Run 'conda activate NAME' or 'gpulab-doctor NAME'. The stacks are: %s." % ", ".join(sorted(known))
    choose = choose if known else "This host has no stack. " + ASK_FOR_REPAIR
    if not seen:
        yield Finding(WARNING, "not-a-stack", "There is no python on your PATH, so you are in no gpulab stack.", choose)
    elif "version" not in seen and re.search(r'\.py", line \d+\s+def .*\s+\^\s+SyntaxError', seen["log"]):
        yield Finding(WARNING, "not-a-stack", "%s is Python 2, and no gpulab stack." % seen["executable"], choose)
    elif "version" not in seen:
        message = "%s does not run: %s." % (seen["executable"], seen["error"].rstrip(". "))
        yield Finding(ERROR, "python-broken", message, "Unset PYTHONHOME and PYTHONPATH if you set them. " + choose)
    elif not seen["build"]:
        yield Finding(WARNING, "not-a-stack", "%s is no gpulab stack." % seen["executable"], choose)
    elif stack_name(seen, known) is None:
        move = "upgrade " + os.path.basename(seen["prefix"]) if seen.get("managed") else "adopt FOLDER --on STACK"
        fix = "To move your packages, run: gpulab-env " + move if is_personal(seen) else choose
        message = "This Python stands on %s, which is no longer a stack's current build." % seen["build"]
        yield Finding(WARNING, "old-build", message, fix)
    name = framework(seen)
    if is_personal(seen) and inside(seen.get(name + "_file") or seen["build"], seen["prefix"]):
        yield Finding(
            WARNING,
            "own-" + name,
            "Your environment has its own %s %s, which may not fit the stack's CUDA."
            % (adapter(seen).TITLE, seen[name]),
            "Run 'python -m pip uninstall %s' to use the stack's." % adapter(seen).MODULE,
        )
    if seen.get("damage"):
        yield Finding(ERROR, "cuda-damaged", " ".join(seen["damage"][:3]), ASK_FOR_REPAIR)


def lacks_framework(seen: "Json") -> bool:
    """No fault in a Python that is no stack."""
    absent = re.search(r"No module named '?%s'?$" % adapter(seen).MODULE, seen.get("error", ""))
    return not seen.get("build") and bool(absent)


def framework_findings(seen: "Json", expected_gpus: int, explained: bool) -> "Iterator[Finding]":
    """`explained` says that an error which may be the cause has been found already."""
    if "version" not in seen or lacks_framework(seen):
        return
    name, title = framework(seen), adapter(seen).TITLE
    fix = ASK_FOR_REPAIR if seen["build"] else "Use one of this host's stacks, which bring their own CUDA."
    fix = "Fix the errors above first." if explained else fix
    if name not in seen:
        yield Finding(ERROR, name + "-broken", "%s does not import: %s." % (title, last_words(seen["error"])), fix)
    elif len(seen.get("gpus", [])) < expected_gpus:
        complaints = _COMPLAINT.findall(seen["log"])
        said = last_words(complaints[0] if complaints else seen.get("error", ""))
        counts = title, seen[name], len(seen.get("gpus", [])), expected_gpus
        message = "%s %s sees %d of %d GPUs." % counts + (" It says: %s." % said if said else "")
        if _FABRIC_NOT_READY.search(seen["log"] + seen.get("error", "")):
            message += " CUDA error 802 means that the NVSwitch fabric manager is not running, or not ready."
            fix = "Ask the administrator to run site.yml, and to look at 'systemctl status nvidia-fabricmanager'."
            yield Finding(ERROR, "fabric-manager", message, fix)
        else:
            yield Finding(ERROR, "gpu-not-seen", message, fix)

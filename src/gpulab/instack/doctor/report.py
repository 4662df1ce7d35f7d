"""The doctor's result as text or as JSON."""

import json
import sys
import textwrap
import unicodedata

from ..frameworks import ADAPTERS
from ..imports import Outcome
from .gpus import gib

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator

    Json = Dict[str, Any]


def printable(value: "Any") -> "Any":
    """Other users name their own processes, and a control character would steer this user's terminal."""
    if isinstance(value, dict):
        return {key: printable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [printable(each) for each in value]
    if isinstance(value, str):
        return "".join("?" if unicodedata.category(each) in ("Cc", "Cf", "Cs", "Zl", "Zp") else each for each in value)
    return value


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "ascii"
    print(text.encode(encoding, "replace").decode(encoding))


def as_json(result: "Json") -> str:
    return json.dumps(printable(result), indent=1, sort_keys=True)


def _facts(result: "Json") -> "Iterator[str]":
    python = result["python"]
    if python:
        stack = "the stack %s" % python["stack"] if python["stack"] else "no current stack"
        where = "your own environment on " + stack if python["personal"] else stack
        yield "Python %s: %s, %s" % (python["version"], python["executable"], where)
    for name in filter(result.get, ADAPTERS):
        memory = ", gpu_memory: %s" % result[name]["gpu_memory"] if result[name]["gpu_memory"] else ""
        count = result[name]["gpus"]
        yield "%s %s: sees %d GPU%s%s" % (
            ADAPTERS[name].TITLE,
            result[name]["version"],
            count,
            "s" * (count != 1),
            memory,
        )
    imported = sorted(name for name, outcome in result.get("packages", {}).items() if outcome == Outcome.IMPORTED.value)
    if imported:
        yield "Packages that import: " + ", ".join(imported)
    for gpu in result["gpus"]:
        line = "GPU %(index)d: %(name)s, driver %(driver)s" % gpu + ", ignored by gpulab" * gpu.get("ignored", 0)
        if gpu["total_mib"] and gpu["free_mib"] is not None:
            line += ", %s of %s free" % (gib(gpu["free_mib"]), gib(gpu["total_mib"]))
        yield line + (", room for a fraction of %s" % gpu["suggested_fraction"] if gpu["suggested_fraction"] else "")


def as_text(result: "Json", width: int) -> str:
    result = printable(result)
    wrapper = textwrap.TextWrapper(width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    parts = ["\n".join(_facts(result))]
    for finding in result["findings"]:
        lines = "%(severity)s: %(message)s" % finding, "  fix: %(fix)s" % finding
        parts.append("\n".join(map(wrapper.fill, lines)))
    return "\n\n".join(filter(None, parts + ["No problem found."] * (not result["findings"])))

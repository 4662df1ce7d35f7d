"""The packages that the stack was asked for, imported as this user; and the stack's last smoke test."""

import glob
import json
import os
from contextlib import suppress

from .. import imports
from ..imports import Outcome
from . import python
from .common import ERROR, WARNING, Finding

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator

    Json = Dict[str, Any]

_CAUSES = {
    Outcome.NO_DISPLAY: (WARNING, "no-display", "Use it from a desktop, or log in with 'ssh -X'."),
    Outcome.NO_HOME: (WARNING, "home-folder", "It needs something in your home folder: see its manual."),
    Outcome.NO_DRIVER: (ERROR, "package-broken", "It needs NVIDIA's driver."),
    Outcome.NO_LIBRARY: (ERROR, "system-library-missing", "Ask the administrator to install it."),
    Outcome.FAILED: (
        ERROR,
        "package-broken",
        "If nothing of yours shadows it, tell the administrator.",
    ),
}


def _last_verification(root: str, build: str, name: str) -> "Json":
    """Under that name, or else under any."""
    start = os.path.join(root, "records", "passes", os.path.basename(build))
    for path in ["%s.%s.json" % (start, name.lower())] + sorted(glob.glob(glob.escape(start) + ".*json")):
        with suppress(OSError, ValueError), open(path, encoding="utf-8") as stream:
            return dict(json.load(stream))
    return {}


def look(root: str, seen: "Json", known: "Dict[str, Json]") -> "Json":
    """`seen` is the look at a stack's Python."""
    name = python.stack_name(seen, known) or ""
    record = _last_verification(root, seen["build"], name)
    names = set(record.get("packages", []))
    versions = known.get(name, {}).get("versions", {})
    if "keras" in versions and seen["keras_backend"] not in ("", python.adapter(seen).KERAS_BACKEND):
        names.add("keras")
    results = imports.check([seen["executable"]], sorted(names), dict(os.environ, NO_GCE_CHECK="true"))
    return {"imports": results, "smoke_test": record.get("smoke_test", "")}


def findings(seen: "Json") -> "Iterator[Finding]":
    for result in seen.get("imports", []):
        outcome = Outcome(result["outcome"])
        if outcome is Outcome.FAILED and result["package"] == "keras" and seen["keras_backend"]:
            message = "%s Its backend is set to %s." % (result["message"], seen["keras_backend"])
            fix = "Set KERAS_BACKEND=%s. If the stack's env sets the other, tell the administrator."
            yield Finding(ERROR, "keras-backend", message, fix % python.adapter(seen).KERAS_BACKEND)
        elif outcome in _CAUSES:
            severity, cause, fix = _CAUSES[outcome]
            yield Finding(severity, cause, result["message"], ("%s %s" % (fix, result["fix"])).strip())
    if seen.get("smoke_test"):
        yield Finding(
            WARNING, "smoke-test", "At the last verification, " + seen["smoke_test"], "Tell the administrator."
        )

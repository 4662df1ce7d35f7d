"""Judging what the user added to a stack: the packages that they named, and their smoke test."""

from collections.abc import Iterator

from gpulab.base.text import listed
from gpulab.instack.imports import Outcome
from gpulab.instack.programs import ending
from gpulab.verify.result import Check, busy
from gpulab.verify.seen import Import, Seen, SmokeTest
from gpulab.verify.taken import NO_ROOM, lacked_room

SMOKE_TEST = "smoke test"
_WARNINGS = {Outcome.NO_DISPLAY: "a display", Outcome.NO_HOME: "the user's home folder"}
_QUIET = {Outcome.IMPORTED: "imported", Outcome.NO_MODULES: "no Python module", Outcome.ABSENT: "not in this build"}


def _failed_import(result: Import, driver_may_lack: bool) -> Check:
    package, outcome = result["package"], Outcome(result["outcome"])
    name, message = f"import of {package}", f"the package {result['message']}"
    if outcome in _WARNINGS:
        return Check(name, "warning", f"{message} It needs {_WARNINGS[outcome]}, which verification does not have.")
    if outcome is Outcome.NO_DRIVER and driver_may_lack:
        return Check(name, "not checked", f"the package {package} imports only with a driver.")
    fix = result["fix"] or "Change its version, or those of the packages that it uses."
    return Check(name, "failed", f"{message} {fix} To go on without this check, add {package} to skip_imports.", True)


def _smoke_test(done: SmokeTest) -> Check:
    if done["status"] == 0:
        return Check(SMOKE_TEST, "passed", "it ended with status 0")
    if lacked_room(done["output"], done.get("cards", [])):
        again = done.get("on_free_cards")
        # Any other failure there may only mean that the script wants every card.
        decides = again and (again["status"] == 0 or NO_ROOM.search(again["output"]))
        return _smoke_test(done["on_free_cards"]) if decides else busy(SMOKE_TEST)
    printed = " ".join(" ".join(done["output"].strip().splitlines()[-6:]).split())[-500:]
    return Check(SMOKE_TEST, "failed", f"the smoke test fails: {ending(done['status'])}. {printed}".strip(), True)


def checks(seen: Seen, needs_gpu: bool, has_gpu: bool) -> Iterator[Check]:
    results = seen.get("imports", [])
    names = {kind: [each["package"] for each in results if Outcome(each["outcome"]) is kind] for kind in _QUIET}
    if quiet := [f"{_QUIET[kind]}: {listed(found)}" for kind, found in names.items() if found]:
        yield Check("packages", "passed", "; ".join(quiet))
    for result in results:
        if Outcome(result["outcome"]) not in _QUIET:
            yield _failed_import(result, needs_gpu and not has_gpu)
    if "smoke_test" in seen:
        yield _smoke_test(seen["smoke_test"])

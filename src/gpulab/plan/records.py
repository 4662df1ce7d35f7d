"""What a host's records say of a stack's name, checked against where the name really leads."""

from collections.abc import Mapping
from typing import Any

from gpulab.plan.steps import Pass

Record = dict[str, Any]


def state(record: Record) -> Record:
    return {key: record.get(key) for key in ("stack", "previous", "held")}


def as_on_disk(record: Record, leads_to: str | None) -> Record:
    """A switch writes its record and then moves the name. If it stopped in between, the state before it still holds."""
    stack = record["stack"]
    if not stack or leads_to in (None, stack["env"]):
        return record
    # Not every stored record holds that state.
    before = record.get("before") or {"stack": record["previous"], "previous": record["held"] and stack, "held": ""}
    if not before["stack"] or before["stack"]["env"] != leads_to:
        return record
    return (
        record | before | {"previous": before["previous"] or None, "builds": before["stack"]["builds"], "intact": False}
    )


def history(published: Mapping[str, Record], name: str) -> Record:
    """A name's record. A stack whose name has only changed its letter case keeps its builds and its rollback."""
    if name in published:
        return published[name]
    record = next((each for other, each in published.items() if other.lower() == name.lower()), {})
    return record | {key: record[key] | {"name": name} for key in ("stack", "previous") if record.get(key)}


def pass_key(build: str, name: str) -> str:
    """Names may share a build, and each has checks of its own."""
    return f"{build}.{name.lower()}"


def passes_by_name(passes: Mapping[str, Pass], published: Mapping[str, Record]) -> dict[str, Pass]:
    """A pass that is stored under a build alone does not say whose checks passed, so its names are verified again."""
    stacks = (each for record in published.values() for each in (record["stack"], record["previous"]) if each)
    unnamed = {pass_key(each["env"], each["name"]): passes[each["env"]] for each in stacks if each["env"] in passes}
    return {key: record | {"again": True} for key, record in unnamed.items()} | dict(passes)

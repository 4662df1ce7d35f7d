"""What --diff shows of a step."""

from collections.abc import Iterable

from gpulab.host.steps import Recipe
from gpulab.plan.steps import SwitchStep


def of_files(build: str, names: Iterable[str]) -> list[str]:
    return [f"+ {build}: {name}" for name in names]


def of_build(recipe: Recipe, step: str) -> list[str]:
    packages = (
        each for each in recipe["packages"] if step == "whole" or (each["kind"] == "conda") == (step == "python")
    )
    names = [each["name"].rpartition("/")[2] for each in packages]
    return of_files(recipe["build"], names if step == "python" else [*names, *recipe["files"]])


def of_switch(step: SwitchStep) -> list[str]:
    record = step["record"]
    before = (record.get("before", {}).get("stack") or {}).get("builds", [])
    lines = [f"- {build}" for build in before if build not in record["builds"]]
    lines += [f"+ {build}" for build in record["builds"] if build not in before]
    lines += [f"  {path} -> {target}" for path, target in step["links"].items()]
    return lines + [
        f"  {path}" for each in (step["files"], step["lines"], step["variables"], step["entries"]) for path in each
    ]

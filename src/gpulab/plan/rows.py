"""The rows of the table that ends a run."""

from typing import Any, Literal

from gpulab.base.text import first_listed, listed, size
from gpulab.frameworks.registry import BY_KEY
from gpulab.host.steps import Params
from gpulab.plan.steps import Pass, SwitchStep

Row = dict[str, Any]
State = Literal["ok", "notice", "skipped", "behind", "drift", "reboot", "failed"]
_MOST_NAMED = 10
_TITLES = {"keras": "Keras", "python": "Python", "cuda-version": "CUDA", "cudatoolkit": "CUDA"}
_KINDS = {"toolkit": "A CUDA toolkit", "cuda": "A cuDNN", "conda": "A conda"}
DRIVER_ROW = "(driver)"
KERNEL_HELD = "kernel held back"
ROLLED_BACK = "rolled back"  # Saved results of format 1 mark a rollback by this value alone.


def row(stack: str, result: str, advice: str = "", state: State | None = None, **details: Any) -> Row:
    """A line of the table that ends a run. The state and the details are for the saved result."""
    shown = {"stack": stack, "result": result, "advice": advice, "state": state or ("notice" if advice else "ok")}
    return shown | {name: value for name, value in details.items() if value}


def rolled_back(stack: str) -> Row:
    return row(stack, ROLLED_BACK, "It stays so until its lock changes.", "behind")


def as_recorded(stack: str, verification: Pass, held: bool = False) -> Row:
    """A live stack's row, from the host's record of its last verification."""
    if verification.get("failed"):
        return row(stack, verification["result"], verification["advice"], "failed")
    return rolled_back(stack) if held else row(stack, verification["result"], verification["advice"])


def after_switch(step: SwitchStep, result: Params) -> list[Row]:
    if not (stack := step["record"]["stack"]):
        return []
    shown = as_recorded(step["name"], result["passes"][0], bool(step["record"]["held"]))
    return [shown | {key: stack[key] for key in ("versions", "variant") if key in stack}]


def _why_spared(result: Params) -> list[str]:
    notes = []
    for build, user in sorted(result["spared"].items()):
        kept = [each for each in result["kept"] if each["build"] == build]
        paths = ((f"'{each['path']}'", each["user"] and f" of {each['user']}") for each in kept)
        others = [path + owner for path, owner in paths if path not in user]
        notes.append(f"{build} is kept for {first_listed([user, *others], 1 + _MOST_NAMED)}.")
        notes += [f"That takes {size(each['bytes'])}." for each in kept[:1]]
    return notes + ["An environment's owner moves it with gpulab-env."] * bool(result["kept"])


def _described(build: str, about: Params) -> str:
    titles = {name: each.title for each in BY_KEY.values() for name in each.packages} | _TITLES
    versions = {title: about["packages"][name] for name, title in titles.items() if name in about["packages"]}
    kind = (
        f"A build of {listed(about['stacks'])}" if about["stacks"] else _KINDS.get(build.partition("-")[0], "A build")
    )
    return ", ".join([kind, *(f"{title} {version}" for title, version in versions.items()), size(about["bytes"])]) + "."


def before_prune(preview: Params) -> list[Row]:
    total = size(sum(each["bytes"] for each in preview["about"].values()))
    going = [row(build, "would be removed", _described(build, each)) for build, each in preview["about"].items()]
    return [*going, row("(builds)", f"{len(going)} would be removed, {total}", " ".join(_why_spared(preview)))]


def after_prune(withdrawn: list[str], result: Params) -> list[Row]:
    notes = _why_spared(result)
    if left := result["left"]:
        notes.append(f"Not in gpulab's records, and left in place: {first_listed(left, _MOST_NAMED)}.")
    removed = [row(name, "removed", "", "skipped", removed=True) for name in withdrawn if name[0] != "_"]
    freed = f"{len(result['removed'])} removed, {size(result['freed'])} freed"
    return [*removed, row("(builds)", freed, " ".join(notes))]

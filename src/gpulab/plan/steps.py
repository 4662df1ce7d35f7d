"""The plan as the roles see it: lists of module arguments, one list for each kind of step."""

import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, get_args, is_typeddict

from gpulab.base.text import listed, size
from gpulab.fetch.file import File
from gpulab.plan.step_types import (
    CondaStep,
    Environment,
    OverlayStep,
    RefreshStep,
    Reuse,
    RunfileStep,
    SwitchStep,
    UnpackStep,
    VerifyStep,
    WheelsStep,
)

Step = dict[str, Any]
Row = dict[str, Any]
State = Literal["ok", "notice", "skipped", "behind", "drift", "reboot", "failed"]
_MOST_NAMED = 10
DRIVER_ROW = "(driver)"
ROLLED_BACK = "rolled back"  # Saved results of format 1 mark a rollback by this value alone.


def row(stack: str, result: str, advice: str = "", state: State | None = None, **details: Any) -> Row:
    """A line of the table that ends a run. The state and the details are for the saved result."""
    shown = {"stack": stack, "result": result, "advice": advice, "state": state or ("notice" if advice else "ok")}
    return shown | {name: value for name, value in details.items() if value}


def _holds_steps(kind: object) -> bool:
    items = get_args(kind)
    return len(items) == 1 and (items[0] == Step or is_typeddict(items[0]))


@dataclass
class Plan:
    os: str
    root: str
    serial: str = ""
    changes: list[str] = field(default_factory=list)  # In words.
    notices: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    unfinished: str = ""  # Why the host will end short of the lock, after it has done what it can.
    missing: str = ""  # The stacks that are to be verified and are not installed.
    driver_action: str = "none"
    driver_state: str = ""
    may_reboot: bool = False
    driver_files: list[File] = field(default_factory=list)
    driver_jobs: list[Step] = field(default_factory=list)
    driver_setup: Step = field(default_factory=dict)  # The arguments of apt_hold.
    enable_long_paths: bool = False
    files: list[File] = field(default_factory=list)
    programs: list[File] = field(default_factory=list)  # The packages that the host's tools come out of.
    reused: list[File] = field(default_factory=list)  # Wheels that are not sent, since a build of the host has them.
    kept: list[str] = field(default_factory=list)  # The names of the files and programs that its builds have kept.
    reuse: dict[str, Reuse] = field(default_factory=dict)  # By build.
    unpack: list[UnpackStep] = field(default_factory=list)
    conda_toolkits: list[CondaStep] = field(default_factory=list)
    runfile_toolkits: list[RunfileStep] = field(default_factory=list)
    installer_toolkits: list[Step] = field(default_factory=list)
    overlays: list[OverlayStep] = field(default_factory=list)
    conda: list[CondaStep] = field(default_factory=list)
    pythons: list[CondaStep] = field(default_factory=list)
    wheels: list[WheelsStep] = field(default_factory=list)
    refreshes: list[RefreshStep] = field(default_factory=list)
    verifications: list[VerifyStep] = field(default_factory=list)
    rechecks: list[VerifyStep] = field(default_factory=list)  # Those that a recorded pass makes unnecessary.
    benchmarks: list[VerifyStep] = field(default_factory=list)
    switches: list[SwitchStep] = field(default_factory=list)
    standing: dict[str, Row] = field(default_factory=dict)  # What a pass leaves unmended, by stack.
    withdrawals: list[str] = field(default_factory=list)
    lost_records: list[str] = field(default_factory=list)  # Unreadable, and to be written anew or dropped.
    origins: str = ""  # What to record of who asked for each stack, if that has changed.
    everything: bool = False  # gpulab as a whole is removed.
    keep_builds: list[str] = field(default_factory=list)
    environments: dict[str, Environment] = field(default_factory=dict)  # By stack, for users' own tasks.
    writes: bool = False  # Whether the host is claimed and changed.

    def for_roles(self) -> dict[str, Any]:
        """Steps go by name, so that a loop shows a name, and not a whole step, when it fails."""
        plan: dict[str, Any] = asdict(self) | {"group": self.group}
        for name in (each.name for each in fields(self) if _holds_steps(each.type) and each.name != "rows"):
            plan[name] = {step.get("build") or step.get("job") or step["name"]: step for step in plan[name]}
        return plan

    def download_after(self, count: int) -> str:
        """How much is sent for the files after the first `count`, in words. A lock may lack some sizes."""
        files = [file for file in self.files[count:] if file.base_name not in self.kept]
        known, unknown = size(sum(file.size for file in files)), sum(not file.size for file in files)
        return f"{known} and {unknown} file{'s' * (unknown > 1)} of unknown size" if unknown else known

    @property
    def group(self) -> str:
        """The play that the host goes on to."""
        if self.may_reboot:
            return "gpulab_reboot"
        work = self.writes or self.verifications or self.benchmarks or self.unfinished or self.missing
        return "gpulab_work" if work else "gpulab_idle"


def rows_after(module: str, arguments: Step, result: Step) -> list[Row]:
    """What a finished step adds to the table."""
    if module == "switch" and arguments["record"]["stack"]:
        name, record, passed = arguments["name"], arguments["record"], result["passes"][0]
        shown = as_recorded(name, passed, bool(record["held"]))
        return [shown | {key: record["stack"][key] for key in ("versions", "variant") if key in record["stack"]}]
    if module == "prune":
        notes = [f"{build} is kept for {user}." for build, user in sorted(result["spared"].items())]
        if left := result["left"]:
            more = [f"{len(left) - _MOST_NAMED} more"] * (len(left) > _MOST_NAMED)
            notes.append(f"Not in gpulab's records, and left in place: {listed(left[:_MOST_NAMED] + more)}.")
        removed = [
            row(name, "removed", "", "skipped", removed=True) for name in arguments["withdraw"] if name[0] != "_"
        ]
        freed = f"{len(result['removed'])} removed, {size(result['freed'])} freed"
        return [*removed, row("(builds)", freed, " ".join(notes))]
    return []


def diff_of(module: str, arguments: Step, result: Step) -> str:
    """What --diff shows of a step. In check mode there is no result."""
    if module == "switch":
        record = arguments["record"]
        before = (record.get("before", {}).get("stack") or {}).get("builds", [])
        lines = [f"- {build}" for build in before if build not in record["builds"]]
        lines += [f"+ {build}" for build in record["builds"] if build not in before]
        lines += [f"  {path} -> {target}" for path, target in arguments["links"].items()]
        lines += [f"  {path}" for key in ("files", "lines", "variables", "entries") for path in arguments.get(key, {})]
    elif module == "prune":
        lines = [f"- {name}" for name in (*arguments["withdraw"], *result.get("removed", []))]
    elif "build" in arguments:
        sources = arguments.get("packages") or arguments.get("archives") or filter(None, [arguments.get("installer")])
        names = [re.split(r"[\\/]", path)[-1] for path in sources] + list(arguments.get("files") or {})
        lines = [f"+ {arguments['build']}: {name}" for name in names]
    else:
        lines = []
    return "".join(f"{line}\n" for line in lines)


def rolled_back(stack: str) -> Row:
    return row(stack, ROLLED_BACK, "It stays so until its lock changes.", "behind")


def as_recorded(stack: str, verification: Step, held: bool = False) -> Row:
    """A live stack's row, from the host's record of its last verification."""
    if verification.get("failed"):
        return row(stack, verification["result"], verification["advice"], "failed")
    return rolled_back(stack) if held else row(stack, verification["result"], verification["advice"])

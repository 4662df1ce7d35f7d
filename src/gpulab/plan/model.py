"""A host's plan. Actions read all of it; roles and users' tasks see its summary, `gpulab_plan`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from gpulab.base.errors import InputError
from gpulab.base.text import suggest
from gpulab.fetch.file import File
from gpulab.host.steps import Package, Params, Recipe
from gpulab.plan.rows import Row
from gpulab.plan.steps import Environment, RefreshStep, RunfileStep, SwitchStep, VerifyStep

RoleName = Literal["cuda_toolkit", "cudnn", "conda_env", "tensorflow"]
_SUMMARY = (
    *("os", "root", "changes", "environments", "group", "writes", "everything", "unfinished", "missing"),
    *("driver_action", "driver_state", "driver_setup", "may_reboot", "enable_long_paths", "system_packages"),
)


def file_of(package: Package) -> File:
    return File(package["source"], package["name"], package["sha256"], package["size"], first_use=not package["sha256"])


class Delivery(NamedTuple):
    role: RoleName  # The one that needs it.
    file: File
    package: Package | None  # None for an installer.


@dataclass
class Plan:
    os: str
    root: str
    serial: str = ""
    changes: list[str] = field(default_factory=list)  # In words.
    packages: dict[str, list[str]] = field(default_factory=dict)  # By stack: a table of all that differ.
    notices: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    unfinished: str = ""  # Why the host will end short of the lock, after it has done what it can.
    missing: str = ""  # The stacks that are to be verified and are not installed.
    driver_action: str = "none"
    driver_state: str = ""
    may_reboot: bool = False
    driver_files: list[File] = field(default_factory=list)
    driver_jobs: list[Params] = field(default_factory=list)
    driver_setup: Params = field(default_factory=dict)  # The arguments of apt_hold.
    enable_long_paths: bool = False
    system_packages: list[str] = field(default_factory=list)  # Those that apt is to install.
    stacks: list[str] = field(default_factory=list)  # The names that a role may be given.
    builds: dict[str, list[str]] = field(
        default_factory=dict
    )  # By stack: its builds, and the installers that it needs.
    stored: list[str] = field(default_factory=list)  # The keys of the packages that the host has.
    deliveries: list[Delivery] = field(default_factory=list)  # What it lacks.
    recipes: list[Recipe] = field(default_factory=list)
    runfile_toolkits: list[RunfileStep] = field(default_factory=list)
    installer_toolkits: list[Params] = field(default_factory=list)
    mends: dict[str, list[Package]] = field(default_factory=dict)  # Builds to repair, with what is sent for each.
    salvage: list[str] = field(default_factory=list)  # Damaged builds that the new builds' packages may repair too.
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

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(each.file for each in self.deliveries))

    @property
    def needed(self) -> set[str]:
        """The builds of this run's stacks."""
        return {build for builds in self.builds.values() for build in builds}

    @property
    def group(self) -> str:
        """The play that the host goes on to."""
        if self.may_reboot:
            return "gpulab_reboot"
        work = self.writes or self.verifications or self.benchmarks or self.unfinished or self.missing
        return "gpulab_work" if work else "gpulab_idle"

    def deliveries_for(self, tags: Collection[str]) -> list[Delivery]:
        return [each for each in self.deliveries if "all" in tags or each.role in tags]

    def downloads(self, tags: Collection[str]) -> list[File]:
        driver = self.driver_files if "all" in tags or "nvidia_driver" in tags else []
        # A repair's wheel may have to be built, which is better done before the host is touched.
        mended = (each for build, packages in self.mends.items() if build in self.needed for each in packages)
        built = [file_of(each) for each in mended if each["source"] == "built"]
        return driver + [each.file for each in self.deliveries_for(tags)] + built

    def chosen(self, names: Iterable[str] | None) -> list[str]:
        """The stacks that a role was given. None means all."""
        spelling = {name.lower(): name for name in self.stacks}
        for name in names or ():
            if name.lower() not in spelling:
                raise InputError(f"The role was given '{name}', an unknown stack.", suggest(name, self.stacks))
        return self.stacks if names is None else [spelling[name.lower()] for name in names]

    def switches_for(self, stacks: Collection[str], waiting: Collection[str]) -> list[SwitchStep]:
        """`waiting` are builds that could not be verified yet. The host's CUDA moves only with its stack."""
        named = [step for step in self.switches if step["record"]["stack"]]
        moving = [
            step for step in named if step["name"] in stacks and set(waiting).isdisjoint(step["record"]["builds"])
        ]
        staying = {step["record"]["stack"]["env"] for step in named if step not in moving}
        shared = (step for step in self.switches if step not in named and stacks)
        return moving + [step for step in shared if staying.isdisjoint(step["record"]["builds"])]

    def summary(self) -> dict[str, Any]:
        """It is small, since Ansible goes through it at every task."""
        steps = {"verifications": self.verifications, "rechecks": self.rechecks, "benchmarks": self.benchmarks}
        return {
            **{name: getattr(self, name) for name in _SUMMARY},
            **{name: [step["name"] for step in each] for name, each in steps.items()},
            "installers": [step["job"] for step in self.installer_toolkits],
        }

"""The steps of a plan. The recipes of its builds are in gpulab.host.steps, since hosts keep those."""

from typing import Any, Literal, NotRequired, TypedDict

from gpulab.host.steps import Texts

# What a build is to a name. A replacement is a repaired copy of the live build, or the target of a rollback.
Role = Literal["first", "live", "replacement", "successor"]


class RunfileStep(TypedDict):
    build: str
    installer: str
    arguments: list[str]
    unpack_perl_module: bool


class RefreshStep(TypedDict):
    build: str
    files: Texts


class Description(TypedDict):
    """What a host records of a stack: enough to verify it and to publish it again, with no lock at hand."""

    name: str
    wanted: str  # Changes when the stack's lock or its settings do.
    versions: dict[str, str]
    env: str
    cuda: str  # The overlay, if it has one.
    builds: list[str]
    libraries: list[str]
    nvcc: bool
    ptxas: bool
    variant: NotRequired[str]
    nvcc_for: NotRequired[list[str]]  # Its environment has an nvcc, which compiles for these architectures.


class SmokeTest(TypedDict):
    name: str
    text: str


class Pass(TypedDict, total=False):
    """A host's record of a build's last verification under one name, whether it passed or not."""

    seen: dict[str, Any]  # It holds for as long as these stay as they were.
    again: bool  # It is to be repeated all the same.
    result: str
    advice: str
    failed: list[str]  # The names of the checks.
    barred: bool  # The name may not move to the build.
    suspect: bool  # The build's files are to be read in full.
    ahead: str  # The `wanted` of a build that was verified for a later switch.
    packages: list[str]  # This and the next are for gpulab-doctor.
    smoke_test: str


class Asked(TypedDict):
    """What the versions file adds to the verification of one build."""

    packages: list[str]
    smoke_test: SmokeTest | None
    digest: str  # Empty if it adds nothing.
    role: Role
    before: Pass  # Empty if it had none.


class Expected(TypedDict):
    seen: dict[str, Any]  # A pass holds for as long as these stay as they were.
    gpu: bool
    gpu_count: int
    capabilities: list[str]  # Those of the cards that the catalog knows.
    ignored: list[str]  # PCI ids.
    only: list[str] | None  # UUIDs.
    compute: bool
    driver_floors: dict[str, str]  # By build.


class VerifyStep(TypedDict):
    name: str
    candidates: list[Description]
    record: bool  # Whether a switch may follow. Otherwise it is recorded only if it changes the result.
    ahead: NotRequired[bool]  # The switch is left to a later run.
    asked: dict[str, Asked]  # By build.
    expect: Expected


class Publication(TypedDict, total=False):
    """What a switch writes."""

    files: Texts
    links: dict[str, str]  # This and the next are for Linux, and the rest for Windows.
    lines: Texts
    copies: dict[str, str]
    variables: dict[str, str]
    entries: dict[str, str]
    path_first: list[str]
    path_last: list[str]


class SwitchStep(Publication):
    name: str
    passes: list[str]
    asked: str | None  # The digest of the checks that those passes have to be of.
    record: dict[str, Any]


class Environment(TypedDict):
    """Where a stack's build is, or will be."""

    prefix: str
    python: str

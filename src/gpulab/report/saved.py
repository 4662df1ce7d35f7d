"""A host's saved result, and its format number."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, FiniteFloat

from gpulab.base.systems import OS
from gpulab.report import collect

FORMAT = 1
WHOLE_HOST = collect.WHOLE_HOST
State = Literal["ok", "notice", "skipped", "behind", "drift", "reboot", "failed"]
Seconds = Annotated[float, Field(ge=0, lt=1e9)]
Mib = Annotated[int, Field(ge=0, lt=2**50)]
_SavedIfSet = Annotated[str, Field(exclude_if=lambda text: not text)]
# A time at the very edge of the calendar cannot be shown in another time zone.
_Time = Annotated[AwareDatetime, Field(gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]


@dataclass(frozen=True)
class Gpu:
    name: str
    used_mib: Mib | None = None
    total_mib: Mib | None = None


@dataclass(frozen=True)
class Job:
    pid: int
    name: str
    user: str = ""
    mib: Mib | None = None


@dataclass(frozen=True)
class Kept:
    """A user's environment on a build that no stack needs any more."""

    build: str
    path: str
    user: str
    bytes: Annotated[int, Field(ge=0, lt=2**60)]  # What pruning the build would free.


@dataclass(frozen=True)
class Details:
    """The host's system and GPUs, as a run last saw them."""

    at: _Time
    os: OS
    system: str = ""
    driver: str = ""
    gpus: tuple[Gpu, ...] = ()
    jobs: tuple[Job, ...] = ()
    kept: Annotated[tuple[Kept, ...], Field(exclude_if=lambda each: not each)] = ()


@dataclass(frozen=True)
class Row:
    """The last word on a stack, on a part in brackets such as "(driver)", or on the whole host."""

    at: _Time
    stack: str
    state: State
    result: str
    advice: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    locked: str = ""
    wanted: str = ""
    drift: str = ""
    variant: _SavedIfSet = ""  # Which of a stack's builds this host has, such as "cu126".

    @property
    def is_stack(self) -> bool:
        return self.stack != WHOLE_HOST and not self.stack.startswith("(")


@dataclass(frozen=True)
class Device:
    kind: Literal["cpu", "gpu"]
    name: str = ""
    seconds: Seconds | None = None
    runs: tuple[Seconds, ...] = ()
    laps: tuple[Seconds, ...] = ()
    accuracy: FiniteFloat | None = None
    skipped: str = ""


@dataclass(frozen=True)
class Benchmark:
    at: _Time
    stack: str
    tensorflow: Annotated[str, Field(default="")]
    data: str
    steps: int
    devices: tuple[Device, ...]
    pytorch: _SavedIfSet = ""
    jax: _SavedIfSet = ""

    @property
    def versions(self) -> dict[str, str]:
        return {"tensorflow": self.tensorflow, "pytorch": self.pytorch, "jax": self.jax}


@dataclass(frozen=True)
class HostResult:
    host: str
    versions_file: str = ""  # Its name alone, so that a lab's folder can move.
    unreachable_since: _Time | None = None
    details: Details | None = None
    rows: tuple[Row, ...] = ()
    benchmarks: tuple[Benchmark, ...] = ()

"""What the probe saw, as instack/probe.py prints it. A key is absent where the probe did not get that far."""

from typing import TypedDict


class Ran(TypedDict):
    """A program's end. The status is None if there is no such program."""

    status: int | None
    output: str


class Program(Ran):
    path: str


class Compiler(Ran):
    language: str
    program: str
    own: bool  # The stack brought it.


class Stage(TypedDict, total=False):
    """One piece of work, in a process of its own."""

    error: str
    crashed: bool
    log: str
    cards: list["Card"]  # As they were after a failure.
    losses: list[str]  # Numbers are text, since JSON has no NaN.
    difference: str
    product: str
    sums: list[str]


class Libraries(Stage, total=False):
    cuda_build: bool
    gpus: list[str] | None
    cuda_files: list[str]
    loaded: dict[str, list[str]]  # By pattern.
    cudnn: int
    libdevice: list[str]
    ptxas: Program | None


class Training(Stage, total=False):
    """It also has the versions of Keras and of the framework, by their names."""

    compilers: list[Compiler]
    other_backend: str


class Card(TypedDict, total=False):
    uuid: str
    name: str
    model: str
    driver: str
    free_mib: int | None
    total_mib: int | None
    jobs: int
    exclusive: bool
    share: float  # Of its memory, which the stack takes at once.
    convolution: Stage
    training: Stage
    product: Stage


class Driver(Ran):
    gpus: list[Card]


class Toolkit(TypedDict):
    nvcc: Ran
    header: dict[str, str]  # cuDNN's MAJOR, MINOR and PATCHLEVEL.
    files: dict[str, dict[str, int]]  # By pattern and name: the size.


class Wheels(TypedDict):
    count: int
    damage: list[str]


class Import(TypedDict):
    package: str
    outcome: str
    message: str
    fix: str


class SmokeTest(Ran, total=False):
    cards: list[Card]
    on_free_cards: "SmokeTest"


class Seen(TypedDict, total=False):
    python: str
    cuda: str  # The folder that the stack's CUDA is in.
    driver: Driver
    toolkit: Toolkit
    wheels: Wheels
    libraries: Libraries
    training: Training
    gpu_code: dict[str, dict[str, list[str]]]  # By built package and library: targets such as sm_86.
    nvcc: Ran  # Compiling a kernel.
    hiding: list[str]  # The stack's variables that hide GPUs.
    all_reduce: Stage
    imports: list[Import]
    smoke_test: SmokeTest

"""The lines of a file that name its framework, Keras, Python, CUDA and cuDNN."""

import re
from dataclasses import dataclass, field

from gpulab.base.errors import InputError
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing._entries import Entry, Line, Notes
from gpulab.importing._names import CUDA_PARTS
from gpulab.versions_file.model import FRAMEWORKS

# Each framework's own packages, under conda's names and PyPI's. When two frameworks are equally likely, the first wins.
_OWN = {
    "tensorflow": re.compile(
        r"tensorflow(-(gpu|cpu|cpu-aws|intel|macos|aarch64|rocm|base|mkl|eigen))?|tf-nightly(-gpu|-cpu)?"
    ),
    "pytorch": re.compile(r"torch|pytorch(-gpu|-cpu)?|libtorch"),
    "jax": re.compile(r"jax|jaxlib|jax-cuda[0-9]+-(plugin|pjrt)"),
}
# Packages that give a framework away, in a file that leaves it to be installed with them.
_RELATED = {
    "pytorch": re.compile(r"torch.+|(pytorch-)?lightning|fastai"),
    "jax": re.compile(r"flax|optax|dm-haiku|equinox"),
    "tensorflow": re.compile(r"keras|tensorflow-.+|tf-.+"),
}
_CUDA = re.compile(
    r"cudatoolkit|cuda|cuda-(toolkit|version|runtime|cudart)|pytorch-cuda|nvidia-cuda-runtime(-cu[0-9]+)?"
)
_CUDNN = re.compile(r"cudnn|nvidia-cudnn-cu[0-9]+")


@dataclass(frozen=True)
class Pin:
    value: str
    line: Line


@dataclass
class Core:
    framework: str
    entry: Entry  # The line that decides its version.
    is_named: bool  # If not, `entry` is a package that needs the framework.
    cpu: bool = False
    python: Entry | None = None
    pins: dict[str, Pin] = field(default_factory=dict)  # By the stack's keys.
    others: list[Entry] = field(default_factory=list)


def framework_of(name: str) -> str | None:
    return next((framework for framework, own in _OWN.items() if own.fullmatch(name)), None)


def _gpu_evidence(entries: list[Entry]) -> int:
    """1 if the lines ask for a GPU build, -1 if for a CPU build, else 0."""
    words = " ".join(f"{each.name} {each.build} {' '.join(each.extras)}" for each in entries)
    if re.search(r"gpu|cuda|\bcu[0-9]", words):
        return 1
    # On Arm, the plain TensorFlow installs tensorflow-cpu-aws, which nobody asked for.
    return -1 if re.search(r"cpu(?!-aws)", words) else 0


def _numbers(entry: Entry, count: int) -> str:
    return ".".join(map(str, entry.release[:count]))


def _cuda_of_build(entries: list[Entry]) -> Pin | None:
    """From "+cu128", "cuda11.8_cudnn8", "cuda120py39" or the extra "cuda12"."""
    for entry in entries:
        words = " ".join([entry.build, *sorted(entry.extras), entry.name])
        if found := re.search(r"cu(?:da)?(1[0-9]|[89])(?:\.?([0-9])(?![0-9]))?", words):
            return Pin(".".join(filter(None, found.groups())), entry.line)
    return None


def _framework(entries: list[Entry], notes: Notes) -> Core:
    found = {name: own for name in _OWN if (own := [each for each in entries if framework_of(each.name) == name])}
    if not found:
        for name, related in _RELATED.items():
            if entry := next((each for each in entries if related.fullmatch(each.name)), None):
                return Core(name, Entry(entry.line, name), is_named=False)
        raise InputError(
            "The list names no TensorFlow, PyTorch or JAX.", "A stack has one of them: add its line, and import again."
        )
    name = max(found, key=lambda name: _gpu_evidence(found[name]))
    own = found[name]
    # pip installs after conda. jax decides over jaxlib, whose version may differ.
    entry = min(own, key=lambda each: (not each.specifier, each.name.startswith(("jaxlib", "jax-")), each.conda))
    for other in (each for each in own if each is not entry):
        notes.drop(other.line, f"The stack's {FRAMEWORKS[name]} takes its place, from line {entry.line.number}.")
    core = Core(name, entry, is_named=True, cpu=_gpu_evidence(own) < 0)
    if cuda := _cuda_of_build(own):
        core.pins["cuda"] = cuda
    return core


def _cuda(core: Core, parts: list[Entry], notes: Notes) -> None:
    uses_toolkit = BY_KEY[core.framework].uses_toolkit  # If not, it names its own cuDNN.
    for entry in parts:
        key = "cuda" if _CUDA.fullmatch(entry.name) else "cudnn" if _CUDNN.fullmatch(entry.name) else ""
        known = core.pins.get(key)
        is_wanted = not core.cpu and (key == "cuda" or (key == "cudnn" and uses_toolkit))
        if is_wanted and entry.release and not (known and "." in known.value):
            if known and known.line != core.entry.line:
                notes.drop(known.line, "The stack brings its own CUDA.")
            core.pins[key] = Pin(_numbers(entry, 2), entry.line)
            if len(entry.release) > 2:
                notes.change(entry.line, f"Only the series {core.pins[key].value} is pinned.")
            if entry.conda and key == "cuda" and uses_toolkit:
                # conda-forge's CUDA is the nearest to the file's, and its cuDNN needs no login.
                core.pins["cuda_source"] = Pin("conda-forge", entry.line)
        else:
            notes.drop(entry.line, "A CPU stack has no CUDA." if core.cpu else "The stack brings its own CUDA.")


def find(entries: list[Entry], notes: Notes) -> Core:
    core = _framework(entries, notes)
    _cuda(core, [each for each in entries if CUDA_PARTS.fullmatch(each.name)], notes)
    keras = [each for each in entries if each.name in ("keras", "keras-base", "keras-gpu") and each.release]
    if keras:
        chosen = min(keras, key=lambda each: each.conda)
        core.pins["keras"] = Pin(_numbers(chosen, 3), chosen.line)
    for entry in entries:
        if entry.name == "python":
            if core.python:
                notes.drop(core.python.line, f"Line {entry.line.number} lists Python too.")
            core.python = entry
            if len(entry.release) > 2:
                notes.change(entry.line, "Only the series is pinned, so the lock takes its newest patch release.")
        elif entry in keras:
            if entry.line != core.pins["keras"].line:
                notes.drop(entry.line, f"Line {core.pins['keras'].line.number} decides the version of Keras.")
        elif entry.name == "keras-gpu":
            notes.drop(entry.line, "The stack has Keras.")
        elif framework_of(entry.name) != core.framework and not CUDA_PARTS.fullmatch(entry.name):
            core.others.append(entry)
    return core

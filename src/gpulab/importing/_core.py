"""The lines of a file that name its framework, Keras, Python, CUDA and cuDNN."""

import re
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet

from gpulab.base.errors import InputError
from gpulab.base.text import listed
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing import _indexes
from gpulab.importing._entries import Entry, Line, Listing, Notes
from gpulab.importing._names import CUDA_PARTS, joined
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
    "pytorch": re.compile(r"torch.+|(pytorch-)?lightning|fastai|timm|xformers|ultralytics|sentence-transformers"),
    "jax": re.compile(r"flax|optax|dm-haiku|equinox"),
    "tensorflow": re.compile(r"keras|tensorflow-.+|tf-.+"),
}
_CUDA = re.compile(
    r"cudatoolkit|cuda|cuda-(toolkit|version|runtime|cudart)|pytorch-cuda|nvidia-cuda-runtime(-cu[0-9]+)?"
)
_BY_MAJOR_CUDA = ("jax",)  # It has one build for each major version.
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
    gpu: bool = False  # The file asks for a GPU build in so many words.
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


def _with_build(entry: Entry, listing: Listing) -> Entry:
    """PyTorch's build may be given by an index's folder, by a companion's version, or by conda's `cpuonly`."""
    if entry.build or framework_of(entry.name) != "pytorch":
        return entry
    if entry.conda:
        return replace(entry, build="cpu" * any(each.name == "cpuonly" for each in listing.entries))
    companions = [
        each.build for each in listing.entries if each.name in BY_KEY["pytorch"].companions and not each.conda
    ]
    urls = [entry.index] if entry.index else [each.url for each in listing.links]
    builds = [*map(_indexes.build_of, urls), *companions]
    # Of several indexes, pip takes the build whose name sorts last.
    return replace(entry, build=max(builds, default=""))


def _none_named(listing: Listing) -> InputError:
    unusable = [each.line for each in listing.notes if each.lost] + [e.line for e in listing.entries if e.is_own]
    if listing.unread:
        fix = f"If an extra or a group has one, add --extra NAME. Not read: {listed(listing.unread)}."
    elif unusable:
        fix = f"It may be behind {listed(repr(each.text) for each in unusable[:5])}: add its line, and import again."
    else:
        fix = "A stack has one of them: add its line, and import again."
    return InputError("The list that was read names no TensorFlow, PyTorch or JAX.", fix)


def _framework(entries: list[Entry], listing: Listing) -> Core:
    notes = listing.notes
    found = {
        name: own
        for name in _OWN
        if (own := [_with_build(each, listing) for each in entries if framework_of(each.name) == name])
    }
    if not found:
        for name, related in _RELATED.items():
            if entry := next((each for each in entries if related.fullmatch(each.name)), None):
                own = [_with_build(Entry(entry.line, BY_KEY[name].packages[0], conda=entry.conda), listing)]
                return _with_device(Core(name, Entry(entry.line, name), is_named=False), own)
        raise _none_named(listing)
    name = max(found, key=lambda name: _gpu_evidence(found[name]))
    # jax decides over jaxlib, whose version may differ. Where a lock has a release for each Python, the newest does.
    own = sorted(found[name], key=lambda each: each.release if each.marker else (), reverse=True)
    deciding = [each for each in own if each.specifier and not each.name.startswith(("jaxlib", "jax-"))]
    entry = joined(deciding or [min(own, key=lambda each: not each.specifier)], notes)
    for other in (each for each in own if each.line != entry.line and each not in deciding):
        notes.drop(other.line, f"The stack's {FRAMEWORKS[name]} takes its place, from {entry.line}.")
    for other in (each for each in own if each.is_own):
        notes.change(other.line, f"A stack takes {FRAMEWORKS[name]} as it is published, and not this build.", lost=True)
    return _with_device(Core(name, entry, is_named=True), own)


def _with_device(core: Core, own: list[Entry]) -> Core:
    core.cpu, core.gpu = _gpu_evidence(own) < 0, _gpu_evidence(own) > 0
    if cuda := _cuda_of_build(own):
        core.pins["cuda"] = cuda
    return core


def _cuda(core: Core, parts: list[Entry], notes: Notes) -> None:
    uses_toolkit = BY_KEY[core.framework].uses_toolkit  # If not, it names its own cuDNN.
    for entry in parts:
        key = "cuda" if _CUDA.fullmatch(entry.name) else "cudnn" if _CUDNN.fullmatch(entry.name) else ""
        known = core.pins.get(key)
        label = re.search(r"/cuda-([0-9]+\.[0-9]+)", entry.index)
        if key == "cuda" and label and not any(each.release for each in parts if _CUDA.fullmatch(each.name)):
            entry = replace(entry, specifier=SpecifierSet(f"=={label[1]}"))
        is_wanted = not core.cpu and (key == "cuda" or (key == "cudnn" and uses_toolkit))
        if is_wanted and entry.release and not (known and "." in known.value):
            if known and known.line != core.entry.line:
                notes.drop(known.line, "The stack brings its own CUDA.")
            core.pins[key] = Pin(_numbers(entry, 1 if core.framework in _BY_MAJOR_CUDA else 2), entry.line)
            if len(entry.release) > 2:
                notes.change(entry.line, f"Only the series {core.pins[key].value} is pinned.")
            if entry.conda and key == "cuda" and uses_toolkit:
                # conda-forge's CUDA is the nearest to the file's, and its cuDNN needs no login.
                core.pins["cuda_source"] = Pin("conda-forge", entry.line)
        else:
            notes.drop(entry.line, "A CPU stack has no CUDA." if core.cpu else "The stack brings its own CUDA.")


def find(entries: list[Entry], listing: Listing) -> Core:
    notes, core = listing.notes, _framework(entries, listing)
    _cuda(core, [each for each in entries if CUDA_PARTS.fullmatch(each.name) and not each.is_own], notes)
    keras = [each for each in entries if each.name in ("keras", "keras-base", "keras-gpu") and each.release]
    if len({each.pin for each in keras if each.marker}) > 1:  # A lock has one for each Python.
        keras = []
    if keras:
        chosen = min(keras, key=lambda each: each.conda)
        core.pins["keras"] = Pin(_numbers(chosen, 3), chosen.line)
    if pythons := [each for each in entries if each.name == "python"]:
        core.python = joined(pythons, notes)
        if len(core.python.release) > 2:
            notes.change(core.python.line, "Only the series is pinned, so the lock takes its newest patch release.")
    for entry in (each for each in entries if each.name != "python"):
        if entry in keras:
            if entry.line != core.pins["keras"].line:
                notes.drop(entry.line, f"The version of Keras is that of {core.pins['keras'].line}.")
        elif entry.name == "keras-gpu":
            notes.drop(entry.line, "The stack has Keras.")
        elif framework_of(entry.name) != core.framework and (entry.is_own or not CUDA_PARTS.fullmatch(entry.name)):
            core.others.append(entry)
    return core

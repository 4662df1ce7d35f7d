"""Choosing the framework's release and the Python, so that as many of the file's pins as possible still hold."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing._core import Core, Pin
from gpulab.importing._entries import Entry, Line, Notes
from gpulab.importing._names import PYTHONS
from gpulab.importing._trial import Keys, Trials
from gpulab.versions_file.model import FRAMEWORKS

Misses = Callable[[str], int]  # How many of the packages have no wheel for this Python.


@dataclass
class Base:
    """A stack without its packages."""

    keys: Keys
    refused: dict[str, tuple[Line, str]] = field(default_factory=dict)  # The pins that do not fit, and why.
    error: str = ""
    misses: int = 0

    @property
    def cost(self) -> tuple[bool, bool, int]:
        return bool(self.error), "device" in self.refused, len(self.refused) + self.misses


def known_releases(catalog: Catalog, framework: str) -> list[Version]:
    return [each.version for series in BY_KEY[framework].releases(catalog).values() for each in series]


def _candidates(core: Core, catalog: Catalog) -> list[str]:
    """What to write as the framework's version, the best first."""
    entry = core.entry
    if len(entry.release) >= 2:
        series = ".".join(map(str, entry.release[:2]))
        exact = ".".join(map(str, (*entry.release, 0)[:3]))
        return [series] if ".*" in str(entry.specifier) or not entry.allows(exact) else [exact, series]
    known = sorted(known_releases(catalog, core.framework), reverse=True)
    newest = {each.series: each for each in reversed(known)}
    allowed = {each.series: each for each in reversed(known) if entry.allows(each)} or newest
    return [str(series if each == newest[series] else each) for series, each in reversed(allowed.items())]


def _with_python(base: Base, core: Core, entries: list[Entry], trials: Trials, misses: Misses) -> None:
    default = trials.judge(base.keys)[0]["python"]
    usable = [each for each in PYTHONS if not trials.judge(base.keys | {"python": each})[1]] or [default]
    wanted = []
    if asked := core.python:
        series = ".".join(map(str, asked.release[:2])) if len(asked.release) > 1 else ""
        wanted = [each for each in usable if (each == series if series else asked.allows(f"{each}.99"))]
        if not wanted:
            why = f"{FRAMEWORKS[core.framework]} {base.keys[core.framework]} runs on Python {', '.join(usable)}."
            base.refused["python"] = (asked.line, why)
    hinted = {each.python for each in (core.entry, *entries)}
    aim = (core.python and core.python.release[1:2]) or Version(default).parts[1:2]

    def cost(python: str) -> tuple[int, bool, int]:
        return misses(python), python not in hinted, abs(Version(python).parts[1] - aim[0])

    base.keys["python"] = min(reversed(wanted or usable), key=cost)
    base.misses = misses(base.keys["python"])


def _fit(version: str, core: Core, entries: list[Entry], trials: Trials, misses: Misses) -> Base:
    base = Base({core.framework: version, "os": [trials.os], **({"device": "cpu"} if core.cpu else {})})
    if error := trials.judge(base.keys)[1]:
        if trials.judge(base.keys | {"device": "cpu"})[1]:
            python = (
                {"python": ".".join(map(str, core.python.release[:2]))} if core.python and core.python.release else {}
            )
            return Base(base.keys | python | {key: pin.value for key, pin in core.pins.items()}, error=error)
        base.keys["device"] = "cpu"
        base.refused["device"] = (core.entry.line, error)
    _with_python(base, core, entries, trials, misses)
    for key, pin in sorted(core.pins.items()):
        if key != "keras" and "device" in base.keys:
            base.refused[key] = (pin.line, "A CPU stack has no CUDA.")
        elif error := trials.judge(base.keys | {key: pin.value})[1]:
            base.refused[key] = (pin.line, error)
        else:
            base.keys[key] = pin.value
    return base


def choose(core: Core, entries: list[Entry], trials: Trials, misses: Misses) -> Base:
    best = None
    for version in _candidates(core, trials.catalog):
        base = _fit(version, core, entries, trials, misses)
        best = min(best or base, base, key=lambda each: each.cost)
        # Another patch release is only for a pin that cannot be used at all.
        if not any(best.cost) or (len(core.entry.release) > 1 and not best.error):
            break
    assert best, "there is always a candidate"
    return best


def explain(base: Base, core: Core, notes: Notes) -> None:
    entry, version = core.entry, base.keys[core.framework]
    title = f"{FRAMEWORKS[core.framework]} {version}"
    if not core.is_named:
        notes.change(entry.line, f"The file names no framework. This package needs one, so the stack has {title}.")
    elif not entry.release or not Version(version).overlaps(Version(".".join(map(str, entry.release[:3])))):
        notes.change(entry.line, f"The stack has {title}.")
    elif len(entry.release) > 2 and (len(version.split(".")) < 3):
        notes.change(entry.line, f"That release is not to be had, so the stack has the newest of {title}.")
    elif entry.name not in (core.framework, BY_KEY[core.framework].packages[0]) or entry.extras:
        notes.change(entry.line, f"The stack has {title}, and gpulab picks its package and its CUDA.")
    for key, (line, why) in base.refused.items():
        if key in ("device", "python"):
            notes.change(line, f"{why} The stack has {key}: {base.keys[key]}.")
        elif key != "cuda_source":
            notes.change(line, f"{why} The stack has no '{key}' pin.")


def without(base: Base, keys: tuple[str, ...], pins: dict[str, Pin], why: str) -> Base:
    """The same stack with some of the file's pins given up."""
    refused = {key: (pins[key].line, why) for key in keys if key in base.keys}
    return Base({key: value for key, value in base.keys.items() if key not in keys}, base.refused | refused)

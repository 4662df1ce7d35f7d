"""Choosing the framework's release and the Python, so that as many of the file's pins as possible still hold."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing._core import Core, Pin
from gpulab.importing._entries import Entry, Line, Notes
from gpulab.importing._markers import PYTHONS, holds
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
    pythons: list[str] = field(default_factory=list)  # Those that serve as well as the chosen one, which is first.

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
    usable = [each for each in usable if holds(core.entry.marker, trials.os, [each])] or usable
    wanted = []
    if asked := core.python:
        wanted = list(filter(asked.allows_python, usable))
        if not wanted:
            why = f"{FRAMEWORKS[core.framework]} {base.keys[core.framework]} runs on Python {', '.join(usable)}."
            base.refused["python"] = (asked.line, why)
    hinted = {each.python for each in (core.entry, *entries)}
    aim = (core.python and core.python.release[1:2]) or Version(default).parts[1:2]

    def cost(python: str) -> tuple[int, bool, int, int]:
        minor = Version(python).parts[1]
        return misses(python), python not in hinted, abs(minor - aim[0]), -minor

    ranked = sorted(wanted or usable, key=cost)
    base.keys["python"], base.misses = ranked[0], misses(ranked[0])
    base.pythons = [each for each in ranked if misses(each) == base.misses]


def _nearest_cuda(base: Base, wanted: str, trials: Trials) -> str:
    """Of the same major version, which supports the same cards. A later one comes first."""
    series = {
        each.version.series for each in trials.catalog.cuda_releases if each.version.major == Version(wanted).major
    }
    later, earlier = sorted(s for s in series if s > Version(wanted)), sorted(s for s in series if s < Version(wanted))
    return next((str(s) for s in (*later, *earlier[::-1]) if not trials.judge(base.keys | {"cuda": str(s)})[1]), "")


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
            is_published = key == "cuda" and not BY_KEY[core.framework].uses_toolkit
            if is_published and (near := _nearest_cuda(base, pin.value, trials)):
                base.keys[key] = near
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


def _unsupported(asked: str, cuda: str, catalog: Catalog) -> str:
    """The first generation of cards that the file's CUDA supports, and the stack's does not."""
    old, new = (catalog.cuda_release(Version(each)) for each in (asked, cuda))
    if not (old and new and new.max_capability):
        return ""
    newest = old.max_capability or Version("99")
    rows = (row for row in catalog._rows("gpus") if row["capability"])
    generations = {Version(row["capability"]): row["architecture"] for row in rows}
    beyond = [each for each in generations if new.max_capability.major < each.major <= newest.major]
    return generations[min(beyond)] if beyond else ""


def explain(base: Base, core: Core, trials: Trials, locked: dict[str, str], notes: Notes) -> None:
    """`locked` has the version of each package, if the stack locks."""
    entry, version = core.entry, base.keys[core.framework]
    title, filled = f"{FRAMEWORKS[core.framework]} {version}", trials.judge(base.keys)[0]
    if not core.is_named:
        notes.change(entry.line, f"The file names no framework. This package needs one, so the stack has {title}.")
    elif not entry.release or not Version(version).overlaps(Version(".".join(map(str, entry.release[:3])))):
        notes.change(
            entry.line, f"The stack has {title}.", not entry.keeps_series(str(filled.get(core.framework, version)))
        )
    elif len(entry.release) > 2 and (len(version.split(".")) < 3):
        notes.change(entry.line, f"That release is not to be had, so the stack has the newest of {title}.")
    elif entry.name not in (core.framework, BY_KEY[core.framework].packages[0]) or entry.extras or entry.index:
        notes.change(entry.line, f"The stack has {title}, and gpulab picks its package and its CUDA.")
    for key, (line, why) in base.refused.items():
        if key in ("device", "python"):
            notes.change(line, f"{why} The stack has {key}: {base.keys[key]}.", key == "device" and core.gpu)
        elif key == "cuda" and (cuda := filled.get(key)):
            cards = _unsupported(core.pins[key].value, cuda, trials.catalog)
            cost = f", which does not support cards from {cards} on" if cards else ""
            notes.change(line, f"{why} The stack has CUDA {cuda} instead{cost}.", lost=bool(cards))
        elif key == "keras":
            has = locked.get(key) or filled.get(key, "")
            is_kept = has.split(".")[:2] == core.pins[key].value.split(".")[:2]
            notes.change(line, f"{why} The stack has {f'Keras {has}' if has else 'no Keras'}.", not is_kept)
        elif key != "cuda_source":
            notes.change(line, f"{why} The stack has no '{key}' pin.")


def without(base: Base, keys: tuple[str, ...], pins: dict[str, Pin], why: str) -> Base:
    """The same stack with some of the file's pins given up."""
    refused = {key: (pins[key].line, why) for key in keys if key in base.keys}
    kept = {key: value for key, value in base.keys.items() if key not in keys}
    return replace(base, keys=kept, refused=base.refused | refused)

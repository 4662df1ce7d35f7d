"""Locking a chosen stack with its packages. What stands in the way gives way, the least first."""

import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.frameworks.registry import BY_KEY
from gpulab.importing import _base, _loosen
from gpulab.importing._base import Base
from gpulab.importing._core import Core
from gpulab.importing._entries import Action, Entry, Notes
from gpulab.importing._trial import Keys, Trials

_ORDER = ("tensorflow", "pytorch", "jax", "keras", "python", "cuda", "cudnn", "cuda_source", "device", "nvcc", "os")
# What a stack that does not lock even without its packages gives up.
_RETREATS = (("cuda_source",), ("cuda_source", "cudnn"), ("cuda_source", "cudnn", "cuda"), ("keras",))
_LONGEST_REASON = 400
_OTHER_NAME = re.compile(r"holds the package ([\w.-]*\w)")


def reason(error: GpulabError) -> str:
    """Without the place in the trial's own versions file."""
    cause = error.cause.split(": ", 2)[-1] if error.cause.startswith("versions.yml") else error.cause
    return textwrap.shorten(cause, _LONGEST_REASON, placeholder=" ...")


def stack_of(keys: Keys, entries: list[Entry], overrides: list[Entry]) -> Keys:
    ordered = sorted(entries, key=lambda entry: entry.line)
    lists = {
        "packages": [str(each) for each in ordered if not (each.conda or each.is_wheel)],
        "overrides": list(dict.fromkeys(map(str, overrides))),
        "conda_packages": [str(each) for each in ordered if each.conda],
        "wheels": [each.address for each in ordered if each.is_wheel],
        "indexes": {each.name: each.index for each in ordered if each.index},
    }
    return {key: keys[key] for key in _ORDER if key in keys} | {key: value for key, value in lists.items() if value}


@dataclass
class Locking:
    base: Base
    entries: list[Entry]
    overrides: list[Entry]
    core: Core
    trials: Trials
    notes: Notes
    say: Callable[[str], None]
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def stack(self) -> Keys:
        return stack_of(self.base.keys, self.entries, self.overrides)

    def framework(self) -> None:
        self.say("Locking the framework alone")
        try:
            self.versions = self.trials.lock(self.base.keys)
        except NotOfferedError as first:
            for keys in (keys for keys in _RETREATS if keys[-1] in self.base.keys):
                with suppress(NotOfferedError):
                    smaller = _base.without(self.base, keys, self.core.pins, f"{reason(first)} {first.fix}".strip())
                    self.base, self.versions = smaller, self.trials.lock(smaller.keys)
                    return
            raise

    def compiler(self, sign: Entry) -> None:
        note = partial(self.notes.add, sign.line, action=Action.CHANGED)
        self.base = replace(self.base, keys=self.base.keys | {"nvcc": True})
        try:
            self._lock([], [])
            note("It shows that the code compiles CUDA, so the stack has nvcc.")
        except NotOfferedError as error:
            del self.base.keys["nvcc"]
            note(f"It shows that the code compiles CUDA, but the stack has no nvcc. {reason(error)}")

    def _ways_round(self, error: NotOfferedError, entries: list[Entry]) -> Iterator[Base]:
        """The file's packages count for more than a Keras that it does not list, or its choice of CUDA."""
        keys, cause = self.base.keys, reason(error)
        if re.search(r"\bnvcc of CUDA", error.cause) and "cuda" in keys:
            yield _base.without(self.base, ("cuda",), self.core.pins, cause)
        is_listed = "keras" in keys or any(each.name == "keras" for each in entries)
        if re.search(r"\bkeras\b", error.cause) and BY_KEY[self.core.framework].takes_any_keras and not is_listed:
            yield replace(self.base, keys=keys | {"keras": "none"})

    def _lock(self, entries: list[Entry], overrides: list[Entry]) -> dict[str, str]:
        self.say(f"Locking with {len(entries)} of {len(self.entries)} packages")
        try:
            return self.trials.lock(stack_of(self.base.keys, entries, overrides))
        except NotOfferedError as error:
            for base in self._ways_round(error, entries):
                with suppress(NotOfferedError):
                    versions = self.trials.lock(stack_of(base.keys, entries, overrides))
                    self.base = base
                    return versions
            raise

    def _check(self, entries: list[Entry]) -> dict[str, str]:
        self.trials.check(stack_of(self.base.keys, entries, self.overrides))
        return {}

    def packages(self, constraints: list[Entry]) -> None:
        if self.overrides:
            overrides = _loosen.fit(self.overrides, self.versions, partial(self._lock, []))
            self.overrides, self.versions = self._noted(overrides), overrides.versions
        try_lock = partial(self._lock, overrides=self.overrides)
        # What `gpulab check` refuses is settled first, since that costs no lock.
        checked = _loosen.fit(self.entries, self.versions, self._check)
        start = _loosen.Fitted(self.versions, [], checked.loosened, checked.dropped)
        fitted = _loosen.fit(checked.kept, self.versions, try_lock, start)
        # Only a lock shows what a repository's package is called, and which constraints have a package.
        waiting = {each.name: each for each in constraints}
        while more := [*self._renamed(fitted), *self._broken(waiting, fitted.versions)]:
            fitted = _loosen.fit(more, self.versions, try_lock, fitted)
        for each in waiting.values():
            why = (
                "The lock meets it." if each.name in fitted.versions else "It constrains a package that the lock lacks."
            )
            self.notes.drop(each.line, why)
        self.entries, self.versions = self._noted(fitted), fitted.versions
        if self.base.keys.get("keras") == "none":
            self.notes.change(self.core.entry.line, "Keras does not fit the file's packages, so the stack has none.")

    @staticmethod
    def _renamed(fitted: _loosen.Fitted) -> Iterator[Entry]:
        for entry, error in list(fitted.dropped):
            if entry.is_guess and (found := _OTHER_NAME.search(error.cause)):
                fitted.dropped.remove((entry, error))
                yield replace(entry, name=found[1], is_guess=False)

    @staticmethod
    def _broken(waiting: dict[str, Entry], versions: dict[str, str]) -> list[Entry]:
        names = [name for name, each in waiting.items() if name in versions and not each.allows(versions[name])]
        return [waiting.pop(name) for name in names]

    def _noted(self, fitted: _loosen.Fitted) -> list[Entry]:
        overridden = {each.name for each in self.overrides if each not in fitted.kept}
        for old, new, error in fitted.loosened:
            version = "" if new.conda else fitted.versions.get(new.name, "")
            takes = f", and the lock takes {version}" if version else ""
            is_near = old.keeps_series(version) if version else bool(new.specifier) or old.specifier == new.specifier
            is_whole = (is_near or old.name in overridden) and old.extras == new.extras
            self.notes.change(old.line, f"It becomes {new}{takes}. {reason(error)}", lost=not is_whole)
        for entry, error in fitted.dropped:
            self.notes.lose(
                entry.line, f"{'It does not lock' if entry.is_own else 'No version of it locks'}. {reason(error)}"
            )
        return fitted.kept

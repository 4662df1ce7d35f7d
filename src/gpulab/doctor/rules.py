"""Loading rules.yml, whose head explains each key, and build_rules.yml."""

import re
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import yaml

from gpulab.base.text import listed
from gpulab.doctor.phrases import Phrase, phrases

HARMLESS = "harmless"
_WORDED = ("message", "fix", "elsewhere", "in_build")


class Level(IntEnum):
    """From what is reported first to what is reported last."""

    FATAL = 0
    FAULT = 1
    LIKELY = 2
    MINOR = 3
    HARMLESS = 4


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    cause: str  # Empty for a clue, which only informs other rules.
    level: Level
    certain: bool
    phrases: tuple[Phrase, ...]
    message: str
    detail: str
    fix: str
    elsewhere: str
    in_build: str
    needs: str
    follows: tuple[str, ...]
    instead: dict[str, list[str]]
    masks: bool
    _advice: dict[str, dict[str, Any]] = field(default_factory=dict)

    def about(self, framework: str | None) -> "Rule":
        """The same rule, with its message and fixes worded for this framework."""
        return replace(self, **self._advice.get(framework or "", {}))


@dataclass(frozen=True)
class NotFound:
    """The ways to say that one kind of thing is missing, and the rule for each name."""

    phrases: tuple[Phrase, ...]
    names: tuple[tuple[re.Pattern[str], Rule], ...]

    def rule_for(self, name: str) -> Rule | None:
        return next((rule for pattern, rule in self.names if pattern.fullmatch(name)), None)


@dataclass(frozen=True)
class Rules:
    causes: tuple[str, ...]
    by_name: dict[str, Rule]
    load_failures: tuple[Phrase, ...]
    by_library: dict[str, Rule]
    not_found: tuple[NotFound, ...]
    signs: dict[Phrase, str] = field(default_factory=dict)  # The framework that each one stands for.


def _advice(cause: dict[str, Any], entry: dict[str, Any], framework: str, data: dict[str, Any]) -> dict[str, Any]:
    """With no framework, the words fit all of them."""
    said = cause | cause.get(framework, {}) | entry | entry.get(framework, {})
    if "fix" in entry and "in_build" not in entry:
        said.pop("in_build", None)  # It belongs to the cause's fix, which this rule replaces.
    name = data["frameworks"][framework]["name"] if framework else "the framework"
    key = listed((f"'{each}:'" for each in ([framework] if framework else data["frameworks"])), "or")
    texts = {part: Template(said.get(part, "")).substitute(framework=name, key=key) for part in _WORDED}
    return {part: re.sub(r"^the ", "The ", text) for part, text in texts.items()}


def _rule(name: str, entry: dict[str, Any], data: dict[str, Any]) -> Rule:
    cause = entry.get("cause", "")
    defaults = data["causes"][cause] if cause else {}
    return Rule(
        name,
        cause,
        Level.HARMLESS if cause == HARMLESS else Level[entry.get("level", "fault").upper()],
        entry.get("certain", entry.get("level") != "likely"),
        tuple(phrases(entry.get("says", ""), data["values"])),
        detail=entry.get("detail", ""),
        needs=entry.get("needs", ""),
        follows=tuple(entry.get("follows", ())),
        instead=entry.get("instead", {}),
        masks=entry.get("masks", False),
        _advice={framework: _advice(defaults, entry, framework, data) for framework in data["frameworks"]},
        **_advice(defaults, entry, "", data),
    )


def _not_found(kind: str, data: dict[str, Any], rules: dict[str, Rule]) -> NotFound:
    names = {entry[kind]: rules[name] for name, entry in data["rules"].items() if kind in entry}
    # Squeezed text does not show where a word starts, so a program is sought by the names that the rules know.
    name = "|".join(names) if kind == "programs" else data["values"]["file"]
    wordings = phrases(data["not_found"][kind], data["values"] | {"name": name})
    return NotFound(tuple(wordings), tuple((re.compile(pattern), rule) for pattern, rule in names.items()))


def _load(name: str) -> dict[str, Any]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    data: dict[str, Any] = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return data


@cache
def default_rules() -> Rules:
    building, running = _load("build_rules.yml"), _load("rules.yml")
    data = building | running | {key: building[key] | running[key] for key in building.keys() & running.keys()}
    rules = {name: _rule(name, entry, data) for name, entry in data["rules"].items()}
    by_library = {stem: rules[name] for name, entry in data["rules"].items() for stem in entry.get("libraries", ())}
    stems = "|".join(sorted(by_library, key=len, reverse=True))
    library = rf"(?<!_)(?:lib)?(?P<stem>{stems})(?:{data['values']['library_ending']})"
    load_failures = tuple(phrases(data["load_failures"], {"library": library}))
    signs = {sign: name for name, entry in data["frameworks"].items() for sign in phrases(entry["signs"], {})}
    not_found = tuple(_not_found(kind, data, rules) for kind in data["not_found"])
    return Rules(tuple(data["causes"]), rules, load_failures, by_library, not_found, signs)

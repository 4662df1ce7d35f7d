"""One pass over a log: which rules match where, and which errors match none. What it keeps is bounded."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import BinaryIO

from gpulab.doctor._trouble import Kind, trouble
from gpulab.doctor.phrases import Phrase, digest
from gpulab.doctor.reader import Window, squeeze, windows
from gpulab.doctor.rules import HARMLESS, Rule, Rules

MOST_LINES = 50
# How the rules account for one squeezed byte.
_FAULT, _NOTICE = b"\1", b"\2"
# A harmless wording excuses an error only this near to it, in squeezed bytes. A line can hold many messages.
_NEAR = 200
# A window may begin inside a line. A sign of trouble needs this many bytes before it to be judged.
_CONTEXT = 32

_IN_A_NAME = re.compile(rb"[a-z0-9_./+-]")

Match = tuple[Rule, re.Match[bytes]]


@dataclass
class Hit:
    lines: set[int] = field(default_factory=set)
    values: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)  # The first file name seen for each stem.
    framework: str | None = None  # The last one that the log named before the first match ended.


@dataclass
class Scan:
    hits: dict[str, Hit] = field(default_factory=dict)
    unexplained: set[int] = field(default_factory=set)
    empty: bool = True
    suspect: set[int] = field(default_factory=set)  # Lines that keep the log from being called clean.
    framework: str | None = None  # The last one that the log named.


def _missing_name(found: re.Match[bytes], window: Window) -> str:
    """Empty if it is only a part of a longer word. A name at the end of a wording stops where its line does."""
    (start, end), ends = found.span("name"), window.line_ends
    if (
        start == found.start()
        and window.squeezed[start - 1 : start].isalpha()
        and ends[bisect_left(ends, start)] > start
    ):
        return ""
    if end == found.end():
        line_end = ends[bisect_left(ends, start + 1)]
        if line_end > end and _IN_A_NAME.match(window.squeezed, end):
            return ""
        end = min(end, line_end)
    return window.squeezed[start:end].decode()


def _matches(rules: Rules, window: Window, short: bytes) -> Iterator[Match]:
    text = window.squeezed
    for rule in rules.by_name.values():
        for phrase in rule.phrases:
            yield from ((rule, found) for found in phrase.search(text, short))
    for phrase in rules.load_failures:
        yield from ((rules.by_library[found["stem"].decode()], found) for found in phrase.search(text, short))
    for kind in rules.not_found:
        for found in (found for phrase in kind.phrases for found in phrase.search(text, short)):
            if named := kind.rule_for(_missing_name(found, window)):
                yield named, found


def _record(hit: Hit, found: re.Match[bytes], window: Window) -> None:
    if len(hit.lines) < MOST_LINES and not (len(window.line_ends) == 1 and window.first_line in hit.lines):
        hit.lines.update(window.lines(*found.span()))
    if "stem" in found.re.groupindex:
        hit.libraries.setdefault(found["stem"].decode(), found["library"].decode())
    elif not hit.values and "name" not in found.re.groupindex:
        hit.values = {name: value.decode() for name, value in found.groupdict().items()}


def _last_named(signs: dict[Phrase, str], text: bytes, end: int) -> str | None:
    """The framework of the last sign that starts before `end`. Of two signs that end together, the longer counts."""
    found = [
        (start + len(sign.needle), -start, framework)
        for sign, framework in signs.items()
        if (start := text.rfind(sign.needle, 0, end + len(sign.needle) - 1)) >= 0
    ]
    return max(found)[2] if found else None


def _note_trouble(seen: Scan, window: Window, explained: bytearray, own: range) -> None:
    """`own` is where the signs start that belong to this window."""
    kinds = {Kind.RAISED, Kind.LOGGED} if seen.unexplained or len(seen.suspect) >= MOST_LINES else set(Kind)
    ends = sorted((each for each in trouble(window.text, kinds) if each[1] in own), key=itemgetter(0))
    before = position = 0
    settled = dict.fromkeys(Kind, 0)  # For each kind, the end of the last line on which it was judged for good.
    for end, _, kind in ends:
        if end <= settled[kind] or len(seen.unexplained) >= MOST_LINES:
            continue
        position += len(squeeze(window.text[before:end]))
        before = end
        line = window.lines(position - 1, position)[0]
        # The message is on the line of the error's heading, or starts the next one.
        reach = position + window.text.startswith((b" ", b":"), end - 1)
        index = line - window.first_line
        first, last = window.line_ends[index - 1] if index else 0, max(window.line_ends[index], reach)
        near = max(first, position - _NEAR), min(last, position + _NEAR)
        if kind != Kind.RAISED and explained.find(_NOTICE, *near) >= 0:
            continue
        settled[kind] = window.text.find(b"\n", end) + 1 or len(window.text)
        has_fault = explained.find(_FAULT, first, last) >= 0
        # Later lines can show a fault to be harmless, but an exception stays an error.
        if (kind == Kind.RAISED or not has_fault) and len(seen.suspect) < MOST_LINES:
            seen.suspect.add(line)
        if kind != Kind.HINT and not has_fault:
            seen.unexplained.add(line)


def scan(stream: BinaryIO, rules: Rules) -> Scan:
    seen = Scan()
    masked, explained = bytearray(), bytearray()  # One flag for each squeezed byte.
    skipped = 0
    for window in windows(stream):
        text, short = window.squeezed, digest(window.squeezed)
        seen.empty &= not text
        signs = {sign: framework for sign, framework in rules.signs.items() if sign.may_be_in(short)}
        matches = [each for each in _matches(rules, window, short) if each[1].start() < window.squeezed_end + 2 * _NEAR]
        masked, explained = (flags.ljust(len(text), b"\0") for flags in (masked, explained))
        for rule, found in sorted(matches, key=lambda each: (not each[0].masks, each[1].start())):
            start, end = found.span()
            if masked[start] and not rule.masks:
                continue
            if rule.masks:
                masked[start:end] = b"\1" * (end - start)
            if rule.cause and not rule.needs:  # Only the whole log shows whether a needed clue is in it.
                explained[start:end] = (_NOTICE if rule.cause == HARMLESS else _FAULT) * (end - start)
            if start >= window.squeezed_end:
                continue  # The next window records it. Here it only explains an error just before it.
            if rule.name not in seen.hits:
                seen.hits[rule.name] = Hit(framework=_last_named(signs, text, end) or seen.framework)
            _record(seen.hits[rule.name], found, window)
        beyond = 0 if window.text.endswith(b"\n", 0, window.end) else _CONTEXT
        if len(seen.unexplained) < MOST_LINES:
            _note_trouble(seen, window, explained, range(skipped, window.end + beyond))
        skipped = beyond
        seen.framework = _last_named(signs, text, window.squeezed_end) or seen.framework
        masked, explained = masked[window.squeezed_end :], explained[window.squeezed_end :]
    return seen

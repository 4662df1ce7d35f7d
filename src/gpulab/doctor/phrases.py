"""The wordings in rules.yml, as patterns for squeezed text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from gpulab.doctor.reader import squeeze

_SPECIAL = re.compile(r"(\{[^{}]*\}|<[a-z_]+>|\.\.\.)")
# Bounded, and it never reaches past the source file's name that heads TensorFlow's next message.
_GAP = rb"(?:(?!\.cc:\d).){0,160}?"
# Any name, which no finding quotes.
_NOT_QUOTED = ("<module>", "<path>", "<removed_name>", "<build_module>")
# Windows reports in its own language and code page.
_ENCODINGS = ("utf-8", "cp949", "gbk")
_NOT_LETTERS = bytes(code for code in range(256) if not bytes([code]).islower())


def _letter_runs(squeezed: bytes) -> set[bytes]:
    return set(squeezed.translate(None, _NOT_LETTERS).split(b"e"))


def digest(squeezed: bytes) -> bytes:
    """Each run of letters once. A log repeats itself but for its numbers, so this is short, and quick to search.

    Runs end at a common letter and not at line ends, which makes them the same however a message was wrapped.
    """
    return b" ".join(_letter_runs(squeezed))


class Phrase:
    def __init__(self, text: str, values: Mapping[str, str], encoding: str) -> None:
        self.text, self._parts, self._values, self._encoding = text, _SPECIAL.split(text), values, encoding
        self.needle = max(map(self._squeezed, self._parts[::2]), key=len)
        self._runs = sorted(_letter_runs(self.needle), key=len, reverse=True)

    def may_be_in(self, its_digest: bytes) -> bool:
        return all(run in its_digest for run in self._runs)

    def search(self, squeezed: bytes, its_digest: bytes) -> Iterable[re.Match[bytes]]:
        """The two cheap tests nearly always end the search, so most patterns are never even compiled."""
        if self.may_be_in(its_digest) and self.needle in squeezed:
            return self.pattern.finditer(squeezed)
        return ()

    def _squeezed(self, text: str) -> bytes:
        return squeeze(text.encode(self._encoding))

    def _part(self, part: str) -> bytes:
        if part == "...":
            return _GAP
        if not _SPECIAL.fullmatch(part):
            return re.escape(self._squeezed(part))
        if part in _NOT_QUOTED:
            return f"(?:{self._values[part[1:-1]]})".encode()
        if part.startswith("<"):
            return f"(?P{part}{self._values[part[1:-1]]})".encode()
        return b"(?:%b)" % b"|".join(re.escape(self._squeezed(each)) for each in part[1:-1].split("|"))

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(b"".join(map(self._part, self._parts)))


def phrases(lines: str, values: Mapping[str, str]) -> Iterator[Phrase]:
    for text in lines.splitlines():
        for encoding in _ENCODINGS[:1] if text.isascii() else _ENCODINGS:
            if text.encode(encoding, "ignore").decode(encoding) == text:
                yield Phrase(text, values, encoding)

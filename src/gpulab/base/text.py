"""Reading text as people save it, and small pieces of wording."""

import codecs
import difflib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gpulab.base.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


class Decoded(NamedTuple):
    text: str
    guessed: bool  # Some bytes are no Unicode, so only the ASCII characters are certain.


def decode(data: bytes) -> Decoded:
    """Decode Unicode in any of its forms. Of a Windows code page, the ASCII is kept. Line ends become LF."""
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "replace")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a\0")
    return Decoded(lines, guessed=text != data.decode(encoding, "ignore"))


def read_text(path: Path, limit: int) -> Decoded:
    try:
        if path.is_fifo() and not path.resolve().is_relative_to("/proc"):
            raise InputError(f"{path} is a named pipe.", "Give the path of a file.")
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 1024} KB.", "Is it the right file?")
    return decode(data)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of the known words, or else lists them."""
    words = sorted(known)
    if close := difflib.get_close_matches(word.lower(), words, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(words)}."


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    *most, last = [str(item) for item in items] or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def first_listed(names: list[str], most: int) -> str:
    """Those past the first `most` are only counted."""
    return listed(names[:most] + [f"{len(names) - most} more"] * (len(names) > most))

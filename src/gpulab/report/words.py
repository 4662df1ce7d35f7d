"""Wording that the views share."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from gpulab.base.systems import FRAMEWORKS
from gpulab.frameworks.registry import BY_KEY

MASK = "$REDACTED$"  # What Ansible puts in place of a Vault value.
SWITCH_ON = "Switch it on or mend the connection, and run again."
TITLES = {
    **FRAMEWORKS,
    "keras": "Keras",
    "python": "Python",
    "cuda": "CUDA",
    "cudnn": "cuDNN",
}
# Control codes, the marks that turn text around, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line in which an escape code is shown, and not obeyed."""
    line = re.sub(r"[ ]*[\t\n\r][\t\n\r ]*", " ", text)
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], line)


def framework(versions: Mapping[str, str], variant: str = "") -> str:
    """A stack in a few words, such as "PyTorch 2.14.1 cu126". A bare number is a TensorFlow."""
    name = next((name for name in FRAMEWORKS if versions.get(name)), None)
    title = TITLES[name] if name and BY_KEY[name].titled_in_tables else ""
    return " ".join(filter(None, [title, name and versions[name], variant]))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def span(then: datetime, now: datetime) -> str:
    minutes = int((now - then).total_seconds() // 60)
    if minutes < 60:
        return f"{max(minutes, 1)} min"
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days"


def is_ahead(then: datetime, now: datetime) -> bool:
    """By more than two clocks may differ."""
    return then - now > timedelta(minutes=10)


def age(then: datetime | None, now: datetime) -> str:
    if then is None:
        return "never"
    if is_ahead(then, now):
        return f"{span(now, then)} in the future"
    return "just now" if (now - then).total_seconds() < 60 else f"{span(then, now)} ago"


def moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def stamp(when: datetime | None) -> str | None:
    return None if when is None else f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def memory(mib: int) -> str:
    return f"{mib} MiB" if mib < 1024 else f"{mib / 1024:.1f} GiB"


def memory_in_use(used: int | None, total: int | None) -> str:
    if used is None:
        return "use unknown" if total is None else f"? of {memory(total)}"
    return memory(used) if total is None else f"{used / 1024:.1f} of {total / 1024:.1f} GiB"

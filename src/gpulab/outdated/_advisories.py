"""Known vulnerabilities, from the package index's JSON API."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import quote

import requests
from pydantic import BaseModel, ValidationError

from gpulab.fetch import connection, sources

Release = tuple[str, str]  # A package's name and version.
_SECONDS = 30


class _Listed(BaseModel):
    id: str
    aliases: list[str] | None = None
    summary: str | None = None
    fixed_in: list[str] | None = None
    withdrawn: str | None = None


class _Answer(BaseModel):
    vulnerabilities: list[_Listed]  # A mirror that leaves this out has not said that there are none.


@dataclass(frozen=True)
class Vulnerability:
    package: str
    version: str
    id: str
    aliases: list[str]
    fixed_in: list[str]
    summary: str


def _of(release: Release, client: requests.Session, base: str) -> list[Vulnerability] | None:
    try:
        response = client.get(f"{base}/pypi/{quote(release[0])}/{quote(release[1])}/json", timeout=_SECONDS)
        response.raise_for_status()
        listed = _Answer.model_validate_json(response.content).vulnerabilities
    except (requests.RequestException, ValidationError):
        return None
    found, seen = [], set[str]()
    # One fault is often listed by several databases, which name each other.
    for each in (each for each in listed if not each.withdrawn):
        names = {each.id, *(each.aliases or ())}
        if not names & seen:
            found.append(Vulnerability(*release, each.id, each.aliases or [], each.fixed_in or [], each.summary or ""))
        seen |= names
    return found


def ask(releases: Iterable[Release]) -> dict[Release, list[Vulnerability] | None]:
    """None for each release that the index gave no answer about."""
    base, wanted = re.sub(r"/(\+?simple/?)?$", "", sources.index_url()), sorted(set(releases))
    with connection.session() as client, ThreadPoolExecutor(8) as pool:
        return dict(zip(wanted, pool.map(lambda release: _of(release, client, base), wanted), strict=True))

"""What the controller asks of a host."""

from __future__ import annotations

import hashlib
from typing import Any, Dict, Literal, TypedDict

Params = Dict[str, Any]
Texts = Dict[str, str]  # By path.


class Package(TypedDict):
    """A locked file, and how the store holds it."""

    source: str
    name: str
    sha256: str
    size: int
    kind: Literal["conda", "wheel", "parts"]
    parts: list[str]  # Patterns for the files that are wanted of an archive, by path or by name.


def key_of(package: Package) -> str:
    """The name of a package's entry in the store. A built wheel has that of its inputs, whoever built it."""
    if package["source"] == "built":
        return package["name"].partition("/")[0]
    parts = hashlib.sha256("\n".join(package["parts"]).encode()).hexdigest()[:8]
    return package["sha256"][:32] + f"-{parts}" * (package["kind"] == "parts")


class Rule(TypedDict):
    """Where the files that match a pattern go."""

    pattern: str
    folder: str
    name: str  # Empty: each keeps its own.


class Overlay(TypedDict):
    toolkit: str  # Its folder.
    links: list[Rule]  # For the toolkit's files.
    picks: list[Rule]  # For the packages' files.
    expected: list[str]  # Patterns that the result has to match.


class Recipe(TypedDict):
    """All that a build is made from. The host keeps it, and repairs the build by it."""

    build: str
    packages: list[Package]  # A later one's file takes the place of an earlier one's.
    python: str  # Its version. Empty for a build that has none.
    launchers: Package | None  # On Windows: what starts a script, and what starts a stack by its name.
    overlay: Overlay | None
    files: Texts
    uses: list[str]  # The builds that it needs when it runs.


def packages_of(recipe: Recipe) -> list[Package]:
    return [*recipe["packages"], *filter(None, [recipe["launchers"]])]


class Network(TypedDict):
    proxy: str
    no_proxy: list[str]
    ca: str


class Parcel(TypedDict):
    """A file that a host downloads."""

    place: str  # In the host's cache.
    sha256: str
    origin: str  # A URL, or a path on the host.
    outside: bool  # It does not come from the controller.
    encrypted: bool
    packages: list[Package]  # What the store makes of it. With none, it stays in the cache until the run ends.

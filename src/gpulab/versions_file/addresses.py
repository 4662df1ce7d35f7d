"""Entries of `packages` that say where a package's source is: NAME @ git+URL@REF, or NAME @ FOLDER."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from gpulab.base.errors import InputError
from gpulab.base.secrets import hidden, without_login

_MAX_ENTRY = 1000
_NAMED = re.compile(r"([\w.-]+ *(?:\[[\w ,.-]*\])?) *@ *(.+?)(?: +;(.*))?", re.ASCII)
_REF = re.compile(r"\w[\w./+-]*", re.ASCII)
_SCHEMES = ("https", "http", "ssh", "git", "file")
_EXAMPLE = 'Write it like "clip @ git+https://example.org/clip.git@main", or "ops @ ./third_party/ops".'


@dataclass(frozen=True)
class Address:
    url: str = field(default="", repr=False)  # Of a git repository. It may hold a password.
    ref: str = ""  # A branch, a tag or a commit. Empty means the repository's default branch.
    subdirectory: str = ""
    folder: Path | None = None

    @property
    def is_local(self) -> bool:
        return bool(self.folder) or self.url.startswith("file:")

    @property
    def public(self) -> str:
        """A repository's address as pip writes it, without its password."""
        url = self.url if re.match(r"ssh://\w+@", self.url) else without_login(self.url)
        return f"git+{url}{self.ref and '@' + self.ref}{self.subdirectory and '#subdirectory=' + self.subdirectory}"


def split(text: str) -> tuple[str, str]:
    """An entry without its address, and the address. That is empty for a plain entry."""
    found = _NAMED.fullmatch(text) if len(text) <= _MAX_ENTRY and text.isprintable() else None
    return (f"{found[1]}{f';{found[3]}' if found[3] else ''}", found[2]) if found else (text, "")


def git(text: str, line: int | None = None) -> Address:
    wrong = InputError(f"{hidden(text)[:80]!r} is not the address of a git repository or a folder.", _EXAMPLE, line)
    try:
        parts = urlsplit(text[len("git+") :])
    except ValueError:
        raise wrong from None
    path, _, ref = parts.path.rpartition("@") if "@" in parts.path else (parts.path, "", "")
    inside = parse_qs(parts.fragment).get("subdirectory", [""])[0].strip("/")
    is_git = text[:4].lower() == "git+" and parts.scheme in _SCHEMES and path and not parts.netloc.startswith("-")
    if not is_git or ".." in inside.split("/") or (ref and not _REF.fullmatch(unquote(ref))):
        raise wrong
    return Address(f"{parts.scheme}://{parts.netloc}{path}", unquote(ref), inside)


def parse(text: str, folder: Path, line: int | None) -> Address:
    """`folder` is what a path is relative to."""
    if text.lower().startswith("file:"):
        text = unquote(re.sub(r"(?i)^file:(//(localhost)?)?", "", text))
    elif re.match(r"[\w+.-]{2,}:|[\w.-]+@", text):
        return git(text, line)
    text, _, inside = text.replace("\\", "/").partition("#subdirectory=")
    path = Path.home() / text[2:] if text.startswith("~/") else folder / text
    if ".." in inside.split("/") or not any((path / inside / name).exists() for name in ("pyproject.toml", "setup.py")):
        raise InputError(
            f"{str(path / inside)[:300]} is not a folder with a pyproject.toml or a setup.py.",
            "Give its path, relative to the versions file. For an empty submodule, run: git submodule update --init",
            line,
        )
    return Address(subdirectory=inside.strip("/"), folder=path)

"""The indexes that a file names. A private one may hold a package whose name PyPI also has."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlsplit

from pypi_simple import PYPI_SIMPLE_ENDPOINT

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.secrets import has_secret, noted, without_login
from gpulab.base.text import listed
from gpulab.fetch import sources
from gpulab.fetch.simple_index import files_in
from gpulab.importing._entries import Action, Entry, Link, Notes
from gpulab.importing._offers import Offers

# PyPI's other servers, and its well-known mirrors.
_COPIES = re.compile(r"(.*\.)?(python(hosted)?\.org|tsinghua\.edu\.cn|ustc\.edu\.cn|aliyun\.com|douban(io)?\.com)")
# These hold builds of public packages, so a name means the same there as on PyPI.
_PUBLIC = re.compile(
    r"([\w.-]+\.)?(pytorch\.org|pyg\.org|pytorch-geometric\.com|openmmlab\.com|fbaipublicfiles\.com|nvidia\.com)/"
    r"|[^/]*/(jax|libtpu)-releases/"
)
_MOST_NAMED = 8


def _server_and_path(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.path.rstrip("/")
    except ValueError:
        return "", url


def is_usual(url: str) -> bool:
    server = _server_and_path(url)[0]
    is_pypi = server == _server_and_path(PYPI_SIMPLE_ENDPOINT)[0] or _COPIES.fullmatch(server)
    return bool(is_pypi) or without_login(url).rstrip("/") == without_login(sources.index_url()).rstrip("/")


def is_public(url: str) -> bool:
    return is_usual(url) or bool(_PUBLIC.match("{}{}/".format(*_server_and_path(url))) or build_of(url))


def build_of(url: str) -> str:
    """The build that a folder of PyTorch's index, or of a mirror of it, holds."""
    server, path = _server_and_path(url)
    start = r".*" if "pytorch" in f"{server}{path}" else "/whl"
    found = re.fullmatch(rf"{start}/(cu[0-9]+|cpu)(/torch[a-z_.]*)?", path)
    return found[1] if found else ""


class Sorter:
    """Decides for each package whether the usual index's is the one that the file means."""

    def __init__(self, links: list[Link], offers: Offers | None, notes: Notes, fetch: bool) -> None:
        self.links = [each for each in dict.fromkeys(links) if not is_public(each.url)]
        self.offers, self.notes, self.fetch = offers, notes, fetch
        self.doubtful: set[str] = set()  # These may be in an index that was not asked.
        self.withheld: set[str] = set()

    def sorted(self, entries: list[Entry]) -> Iterator[Entry]:
        """An entry keeps an `index` only if the stack is to take it from there."""
        unproven = [each for each in entries if not (each.conda or each.is_own or self._has_same_files(each))]
        free = [each for each in unproven if not each.index]
        places = {each.name: each.index for each in unproven if each.index and not self._is_plain(each)}
        for link in self.links if free else ():
            places = dict.fromkeys(self._held_by(link, free), link.url) | places
        for entry in entries:
            url = places.get(entry.name, "")
            if url and (why := self._obstacle(url)):
                self.notes.lose(entry.line, f"It comes from a place of its own, and PyPI's may be another. {why}")
                self.withheld.add(entry.name)
                continue
            if entry.index.partition("#")[0].endswith(".whl") and not entry.hashes:
                self.notes.change(
                    entry.line, f"The file is not used. Its name gives {entry}, to be had from the index."
                )
            yield replace(entry, index=url)

    @staticmethod
    def _is_plain(entry: Entry) -> bool:
        """A wheel for one CUDA is a build of a public release."""
        return is_public(entry.index) or bool(re.search(r"cu[0-9]", entry.build))

    def _has_same_files(self, entry: Entry) -> bool:
        return bool(self.offers and entry.hashes & self.offers.hashes(entry.name))

    def _obstacle(self, url: str, is_index: bool = True, with_login: bool = False) -> str:
        if not is_index or not re.match(r"https?://", url) or url.partition("?")[0].endswith(".whl"):
            return "Download the wheels that you need from there, and list them under 'wheels'."
        # A stranger's file must not get the controller's variables sent to its server.
        if "$" in url or (has_secret(noted(url)) and not with_login):
            return "Its address has a login or a variable. Add it to 'indexes' yourself, with a password as ${NAME}."
        return "" if self.fetch else "Import with --fetch to use that index."

    def _held_by(self, link: Link, entries: list[Entry]) -> list[str]:
        """Those of which the index has files of its own, and not only copies of the usual index's."""

        def is_its_own(entry: Entry) -> bool:
            try:
                files = files_in(link.url, entry.name, "That index", "its address")
            except NotOfferedError:
                return False
            usual = self.offers.hashes(entry.name) if self.offers else set()
            return any(each.digests.get("sha256") not in usual and entry.allows(each.version) for each in files)

        if not (why := self._obstacle(link.url, link.is_index, with_login=True)):
            try:
                with ThreadPoolExecutor(8) as pool:
                    held = [each.name for each, own in zip(entries, pool.map(is_its_own, entries), strict=True) if own]
            except GpulabError as error:
                why = error.cause
            else:
                self.notes.drop(link.line, f"It was asked, and has {listed(held) or 'no package'} of its own.")
                return held
        self.doubtful |= {each.name for each in entries}
        names = [each.name for each in entries[:_MOST_NAMED]] + ["more"] * (len(entries) > _MOST_NAMED)
        self.notes.lose(link.line, f"It may have packages of its own under the names {listed(names)}.")
        self.notes.add(link.line, why, Action.DROPPED)
        return []

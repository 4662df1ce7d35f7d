"""Reading a Python package index."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import requests

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.fetch.connection import BRIEF_TIMEOUT, TIMEOUT, session

# pypi_simple is slow to import, and a host whose files are in the cache needs no index.
if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


def with_login(link: str, index: str) -> str:
    """An index's login also opens the files that it links to on the same server, and is sent to no other."""
    to, origin = urlsplit(link), urlsplit(index)
    login, _, server = origin.netloc.rpartition("@")
    same = (to.scheme, to.netloc.lower()) == (origin.scheme, server.lower())
    return to._replace(netloc=origin.netloc).geturl() if login and same else link


@cache
def files_in(index: str, project: str, title: str, setting: str, brief: bool = False) -> "list[DistributionPackage]":
    """A project's files in a simple index. Messages call the index `title`, and its address `setting`.

    `brief` is for an index that a lab may well have no way to, and gives up within seconds.
    """
    from pypi_simple import NoSuchProjectError, PyPISimple, UnsupportedContentTypeError, UnsupportedRepoVersionError

    try:
        with PyPISimple(index, session=session(2 if brief else 5)) as client:
            offers = client.get_project_page(project, timeout=BRIEF_TIMEOUT if brief else TIMEOUT).packages
    except NoSuchProjectError:
        raise NotOfferedError(f"{title} has no '{project}'.", f"Check {setting}.") from None
    except (requests.RequestException, UnsupportedContentTypeError, UnsupportedRepoVersionError, ValueError) as error:
        raise GpulabError(
            f"{title} did not answer for '{project}': {error}",
            f"Check the network, the proxy, and {setting}.",
        ) from None
    return [replace(each, url=with_login(each.url, index)) for each in offers]

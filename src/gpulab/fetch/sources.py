"""Where packages come from: the client libraries' defaults, unless the user's pip or conda settings say otherwise."""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from rattler import Channel

from gpulab.base import secrets
from gpulab.base.errors import GpulabError
from gpulab.fetch.settings import CHANNEL, conda_mirror, pip_setting
from gpulab.fetch.simple_index import files_in

# pypi_simple is slow to import, and a host whose files are in the cache needs no index.
if TYPE_CHECKING:
    from pypi_simple import DistributionPackage


def without_servers(text: str) -> str:
    return re.sub(r"\w+://\S+", "(an address)", text)


@cache
def index_url() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        if url := os.environ.get(variable):
            return secrets.noted(url)
    return secrets.noted(pip_setting("index-url")) or PYPI_SIMPLE_ENDPOINT


def with_variables(url: str, where: str) -> str:
    """Fill in each ${NAME}, which keeps a password or a token out of a file."""
    if missing := secrets.unset_variables(url):
        raise GpulabError(f"{where} uses ${{{missing[0]}}}, which is not set.", "Set that environment variable.")
    return secrets.filled(url)


@cache
def channel_url() -> str:
    url = conda_mirror()
    return f"{with_variables(url, 'The mirror in your .condarc').rstrip('/')}/" if url else Channel(CHANNEL).base_url


def project_files(project: str) -> "list[DistributionPackage]":
    return files_in(index_url(), project, "The package index", "pip's index-url setting")

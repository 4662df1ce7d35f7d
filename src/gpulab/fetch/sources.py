"""Where packages come from: the client libraries' defaults, unless the user's pip or conda settings say otherwise."""

import ast
import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import requests
import yaml
from rattler import Channel
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.util import Retry

from gpulab.base import secrets
from gpulab.base.errors import GpulabError, NotOfferedError

# pypi_simple is slow to import, and a host whose files are in the cache needs no index.
if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

CHANNEL = "conda-forge"
TIMEOUT = 120
BRIEF_TIMEOUT = (5, 30)  # To connect, and to read.
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def without_secrets(text: str) -> str:
    """For text that is shown and is no GpulabError."""
    return secrets.hidden(text)


def without_servers(text: str) -> str:
    return re.sub(r"\w+://\S+", "(an address)", text)


def session(attempts: int = 5) -> requests.Session:
    retries = Retry(total=attempts - 1, backoff_factor=1, status_forcelist=[408, 429, 500, 502, 503, 504])
    client = requests.Session()
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retries))
    client.verify = trusted_certificates()
    return client


def trusted_certificates() -> str:
    """The system's own bundle comes before the library's, since that is where a campus CA gets installed."""
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE") or _pip_setting("cert")
    return named or next((path for path in _SYSTEM_BUNDLES if os.path.exists(path)), DEFAULT_CA_BUNDLE_PATH)


@cache
def _pip_settings() -> dict[str, str]:
    listing = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    return dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)


def _pip_setting(name: str) -> str:
    found = (_pip_settings().get(f"{section}.{name}") for section in (":env:", "install", "global"))
    return str(ast.literal_eval(next(filter(None, found), "''")))


@cache
def index_url() -> str:
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        if url := os.environ.get(variable):
            return secrets.noted(url)
    return secrets.noted(_pip_setting("index-url")) or PYPI_SIMPLE_ENDPOINT


def _condarc() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    paths = ["/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.conda/.condarc", "~/.condarc", "~/.mambarc"]
    for name in filter(None, [*paths, os.environ.get("CONDARC")]):
        try:
            found = yaml.safe_load(Path(name).expanduser().read_bytes())
        except OSError:
            continue
        except yaml.YAMLError:
            raise GpulabError(f"{name} is not valid YAML.", "Mend it: gpulab reads your conda mirror there.") from None
        settings |= found if isinstance(found, dict) else {}
    return settings


def with_variables(url: str, where: str) -> str:
    """Fill in each ${NAME}, which keeps a password or a token out of a file."""
    if missing := secrets.unset_variables(url):
        raise GpulabError(f"{where} uses ${{{missing[0]}}}, which is not set.", "Set that environment variable.")
    return secrets.filled(url)


def _listed_mirror(settings: dict[str, Any]) -> str:
    """The first address that .condarc lists for conda-forge, in any of the ways that people write one."""
    for key in ("mirrored_channels", "custom_multichannels"):
        if addresses := [each for each in _entries(_mapping(settings, key).get(CHANNEL)) if "://" in each]:
            return addresses[0]
    if _mapping(settings, "custom_channels").get(CHANNEL):
        return ""
    addresses = [each for each in _entries(settings.get("channels")) if "://" in each]
    return next((each for each in addresses if CHANNEL in each.rstrip("/").rpartition("/")[2]), "")


def _mapping(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(key), dict) else {}


def _entries(value: object) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [str(value)] if value else []


@cache
def channel_url() -> str:
    settings = _condarc()
    base = (
        _mapping(settings, "custom_channels").get(CHANNEL)
        or os.environ.get("CONDA_CHANNEL_ALIAS")
        or settings.get("channel_alias")
    )
    url = _listed_mirror(settings) or (base and f"{str(base).rstrip('/')}/{CHANNEL}")
    return f"{with_variables(url, 'The mirror in your .condarc').rstrip('/')}/" if url else Channel(CHANNEL).base_url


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


def project_files(project: str) -> "list[DistributionPackage]":
    return files_in(index_url(), project, "The package index", "pip's index-url setting")

"""How the controller talks to a package source."""

import os

import requests
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.util import Retry

from gpulab.fetch.settings import pip_setting

TIMEOUT = 120
BRIEF_TIMEOUT = (5, 30)  # To connect, and to read.
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def session(attempts: int = 5) -> requests.Session:
    retries = Retry(total=attempts - 1, backoff_factor=1, status_forcelist=[408, 429, 500, 502, 503, 504])
    client = requests.Session()
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retries))
    client.verify = trusted_certificates()
    return client


def trusted_certificates() -> str:
    """The system's own bundle comes before the library's, since that is where a campus CA gets installed."""
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE") or pip_setting("cert")
    return named or next((path for path in _SYSTEM_BUNDLES if os.path.exists(path)), DEFAULT_CA_BUNDLE_PATH)

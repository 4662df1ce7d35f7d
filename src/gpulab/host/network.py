"""How a host reaches the controller, which is never through a proxy, and the world outside."""

from __future__ import annotations

import http.client
import os
import ssl
import sys
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from gpulab.host.steps import Network

# Windows gets an authority only when one of its own programs first needs it, so gpulab's Python brings the usual ones.
_OWN_AUTHORITIES = Path(sys.prefix, "cacert.pem")


def to_controller() -> urllib.request.OpenerDirector:
    """It speaks plain HTTP, so the authorities, which are slow to load, are left out."""
    opener = urllib.request.OpenerDirector()
    for name in ("HTTPHandler", "FileHandler", "HTTPDefaultErrorHandler", "HTTPErrorProcessor", "UnknownHandler"):
        opener.add_handler(getattr(urllib.request, name)())
    return opener


def lives(url: str) -> bool:
    try:
        with to_controller().open(url, timeout=5) as answer:
            return bool(answer.read(5) == b"alive")
    except (OSError, http.client.HTTPException):
        return False


def server_of(url: str) -> str:
    """The part of an address that holds no secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if "://" in url else "a folder on the host"


def set_proxy(network: Network) -> None:
    """In the environment, where other users cannot read its password as they could in a command line."""
    if network["proxy"]:
        os.environ.update(http_proxy=network["proxy"], https_proxy=network["proxy"])
    if network["no_proxy"]:
        os.environ["no_proxy"] = ",".join(network["no_proxy"])


def to_outside(network: Network) -> urllib.request.OpenerDirector:
    set_proxy(network)
    context = ssl.create_default_context()
    if _OWN_AUTHORITIES.exists():
        context.load_verify_locations(_OWN_AUTHORITIES)
    if network["ca"]:
        context.load_verify_locations(cadata=network["ca"])
    # A lab's own authority often lacks the extensions that Python demands from 3.13 on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return urllib.request.build_opener(urllib.request.HTTPSHandler(context=context))

"""A host's downloads. They resume after a cut, and a file gets its name only once its SHA-256 is right."""

from __future__ import annotations

import base64
import hashlib
import http.client
import os
import time
import urllib.request
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gpulab.host import files, network
from gpulab.host.errors import StepError, is_full
from gpulab.host.root import Root
from gpulab.host.steps import Network, Parcel
from gpulab.host.store import cipher

ATTEMPTS = 4
TIMEOUT = 30
_FINAL_STATUSES = (401, 403, 404, 407, 410)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _request(origin: str, have: int) -> urllib.request.Request:
    parts = urlsplit(origin if "://" in origin else Path(origin).as_uri())
    login, _, server = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=server).geturl())
    if login:
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(unquote(login).encode()).decode()}")
    if have:
        request.add_header("Range", f"bytes={have}-")
    return request


def _receive(opener: urllib.request.OpenerDirector, origin: str, partial: Path) -> str:
    """Go on from where `partial` ends, and return its SHA-256."""
    so_far = hashlib.sha256()
    with opener.open(_request(origin, _size(partial)), timeout=TIMEOUT) as answer:
        with partial.open("a+b" if answer.getcode() == 206 else "w+b") as stream:
            stream.seek(0)
            files.digest(stream, None, so_far)
            sha256 = files.digest(answer, stream, so_far)
        if getattr(answer, "length", 0):
            raise http.client.IncompleteRead(b"", answer.length)
    return sha256


def _decrypt(root: Root, partial: Path, sha256: str) -> str:
    """If `partial` is whole, its content replaces it. Returns the content's hash."""
    plain, digest = partial.with_suffix(".plain"), hashlib.sha256()
    try:
        with plain.open("wb") as stream:
            for block in cipher.decrypted(root.system.library("crypto"), partial, sha256):
                digest.update(block)
                stream.write(block)
        if digest.hexdigest() == sha256:
            files.patiently(os.replace, plain, partial)
    finally:
        files.remove(plain)
    return digest.hexdigest()


def _failure(parcel: Parcel, name: str, trouble: Exception | None) -> StepError:
    if not trouble:
        advice = "Check the mirror or the source." if parcel["outside"] else "Check the network and the disk."
        return StepError(f"Wrong checksum: {name} arrived damaged {ATTEMPTS} times. {advice}", damaged=parcel["sha256"])
    advice = " Check that it has the file, and gpulab_proxy and gpulab_ca_file." * parcel["outside"]
    return StepError(
        f"The host cannot fetch {name} from {network.server_of(parcel['origin'])}: {trouble}.{advice}",
        no_route=not parcel["outside"],
    )


def fetch(root: Root, path: Path, parcel: Parcel, settings: Network) -> bool:
    """Tells whether the file had to be brought."""
    if files.sha256(path) == parcel["sha256"]:
        return False
    opener = network.to_outside(settings) if parcel["outside"] else network.to_controller()
    files.make_folder(path.parent)
    partial = path.with_name(f"{path.name}.part")
    failures, trouble = 0, None
    while failures < ATTEMPTS:
        time.sleep(2**failures - 1)
        size, trouble = _size(partial), None
        try:
            sha256 = _receive(opener, parcel["origin"], partial)
        except (OSError, http.client.HTTPException) as error:
            if is_full(error):
                raise
            sha256, trouble = files.sha256(partial), error
        if parcel["encrypted"] and sha256 not in ("", parcel["sha256"]):
            sha256 = _decrypt(root, partial, parcel["sha256"])
        if sha256 == parcel["sha256"]:
            files.patiently(os.replace, partial, path)
            return True
        status = getattr(trouble, "code", None)
        if status in _FINAL_STATUSES:
            break
        # A transfer that was cut goes on for as long as it gains ground. One that ended wrong starts afresh.
        failures += not (trouble and _size(partial) > size)
        if not trouble or status == 416:
            files.remove(partial)
    raise _failure(parcel, path.name, trouble)

"""A host's downloads. They resume after a cut, and a file gets its name only once its SHA-256 is right."""

from __future__ import annotations

import base64
import errno
import hashlib
import http.client
import os
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Iterable, NoReturn
from urllib.parse import unquote, urlsplit

from ansible_collections.gpulab.stack.plugins.module_utils import cipher, network
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params
from ansible_collections.gpulab.stack.plugins.module_utils.root import StepError

ATTEMPTS = 4
TIMEOUT = 30
_FINAL_STATUSES = (401, 403, 404, 407, 410)


def _hash(source: IO[bytes], digest: Any, copy: IO[bytes] | None = None) -> str:
    block = memoryview(bytearray(1 << 18))
    for count in iter(lambda: source.readinto(block), 0):  # type: ignore[attr-defined]
        digest.update(block[:count])
        if copy:
            copy.write(block[:count])
    return str(digest.hexdigest())


def _sha256(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as stream:
        return _hash(stream, hashlib.sha256())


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
    digest = hashlib.sha256()
    with opener.open(_request(origin, _size(partial)), timeout=TIMEOUT) as answer:
        with partial.open("a+b" if answer.getcode() == 206 else "w+b") as stream:
            stream.seek(0)
            _hash(stream, digest)
            sha256 = _hash(answer, digest, stream)
        if getattr(answer, "length", 0):
            raise http.client.IncompleteRead(b"", answer.length)
    return sha256


def _decrypt(partial: Path, sha256: str) -> str:
    """If `partial` is whole, its content replaces it. Returns the content's hash."""
    plain, digest = partial.with_suffix(".plain"), hashlib.sha256()
    try:
        with plain.open("wb") as stream:
            for block in cipher.decrypted(partial, sha256):
                digest.update(block)
                stream.write(block)
        if digest.hexdigest() == sha256:
            plain.replace(partial)
    finally:
        plain.unlink(missing_ok=True)
    return digest.hexdigest()


class Downloader:
    """After one failure it starts no more downloads."""

    def __init__(self, params: Params, kept: Iterable[Path] = ()) -> None:
        """`kept` are files on the host, of which one with the right name and hash spares a download."""
        self.kept = list(kept)
        self.openers = {False: network.to_controller()}
        if any(file["outside"] for file in params["files"]):
            self.openers[True] = network.to_outside(params)
        self.failure: Exception | None = None

    def raise_failure(self) -> NoReturn:
        assert self.failure
        raise self.failure

    def fetch(self, path: str, file: Params, origin: str) -> bool:
        """Tells whether the file had to be brought."""
        if self.failure:
            self.raise_failure()
        try:
            if _sha256(Path(path)) == file["sha256"]:
                return False
            self._bring(Path(path), file, origin)
        except (StepError, OSError) as error:
            self.failure = self.failure or error
            raise
        return True

    def _bring(self, path: Path, file: Params, origin: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        for kept in (each for each in self.kept if each.name == path.name):
            with suppress(OSError):
                if _sha256(kept) == file["sha256"]:
                    os.link(kept, path)
                    return
        partial = path.with_name(f"{path.name}.part")
        failures, trouble = 0, None
        while failures < ATTEMPTS:
            time.sleep(2**failures - 1)
            size, trouble = _size(partial), None
            try:
                sha256 = _receive(self.openers[file["outside"]], origin, partial)
            except (OSError, http.client.HTTPException) as error:
                if getattr(error, "errno", None) == errno.ENOSPC:
                    raise
                sha256, trouble = _sha256(partial), error
            if file.get("encrypted") and sha256 not in ("", file["sha256"]):
                sha256 = _decrypt(partial, file["sha256"])
            if sha256 == file["sha256"]:
                partial.chmod(0o755)
                partial.replace(path)
                return
            status = getattr(trouble, "code", None)
            if status in _FINAL_STATUSES:
                break
            # A transfer that was cut goes on for as long as it gains ground. One that ended wrong starts afresh.
            failures += not (trouble and _size(partial) > size)
            if not trouble or status == 416:
                partial.unlink()
        if not trouble:
            advice = "Check the mirror or the source." if file["outside"] else "Check the network and the disk."
            raise StepError(
                f"Wrong checksum: {path.name} arrived damaged {ATTEMPTS} times. {advice}", damaged=file["sha256"]
            )
        advice = " Check that it has the file, and gpulab_proxy and gpulab_ca_file." * file["outside"]
        raise StepError(
            f"The host cannot fetch {path.name} from {network.server_of(origin)}: {trouble}.{advice}",
            no_route=not file["outside"],
        )

"""One HTTP download, which resumes after a cut."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import requests

from gpulab.base.errors import GpulabError
from gpulab.base.files import hash_file
from gpulab.base.secrets import hidden
from gpulab.fetch import connection

ATTEMPTS = 5


def download(url: str, partial: Path, advance: Callable[[int], None], name: str, advice: str) -> str:
    """Complete `partial` from `url`, and return its SHA-256. `advance` is told the size so far."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return _attempt(url, partial, advance)
        except (requests.RequestException, ValueError) as error:
            # Failures to connect and error statuses have been retried by the session. A cut transfer has not.
            if attempt == ATTEMPTS or not isinstance(error, _CutError):
                raise GpulabError(f"Cannot download {name} from {_failure(url, error)}.", advice) from None
            time.sleep(2 ** (attempt - 2))


def _failure(url: str, error: Exception) -> str:
    """Names the server that failed, which after a redirect is not the one that was asked."""
    request, response = getattr(error, "request", None), getattr(error, "response", None)
    server = "/".join(hidden(request.url if request is not None else url).split("/")[:3])
    return f"{server}: {error if response is None else f'the server answered {response.status_code}'}"


def size_of(url: str) -> int:
    """The size of a file by its server's word, or 0. An address that is signed for GET refuses HEAD."""
    options = {"headers": {"Accept-Encoding": "identity"}, "stream": True, "timeout": connection.BRIEF_TIMEOUT}
    with suppress(requests.RequestException, ValueError), connection.session(attempts=2) as client:
        for method in ("HEAD", "GET"):
            with client.request(method, url, **options) as answer:  # type: ignore[arg-type]
                if answer.ok and (size := int(answer.headers.get("Content-Length", 0))):
                    return size
    return 0


class _CutError(requests.RequestException):
    pass


def _attempt(url: str, partial: Path, advance: Callable[[int], None]) -> str:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with (
        connection.session() as client,
        client.get(url, headers=headers, stream=True, timeout=connection.TIMEOUT) as answer,
    ):
        if answer.status_code == 416:  # Nothing is left to send. The hash will tell whether the file is whole.
            return hash_file(partial)
        answer.raise_for_status()
        with partial.open("a+b" if answer.status_code == 206 else "w+b") as stream:
            stream.seek(0)
            digest = hashlib.file_digest(stream, "sha256")
            try:
                for chunk in answer.iter_content(1 << 18):
                    stream.write(chunk)
                    digest.update(chunk)
                    advance(stream.tell())
            except requests.RequestException as error:
                raise _CutError(str(error)) from None
    return digest.hexdigest()

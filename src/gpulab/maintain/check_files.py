"""Asking NVIDIA's servers whether the catalog's files are still there, and still the same."""

import csv
import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import requests

from gpulab.base.errors import InputError
from gpulab.base.secrets import hidden
from gpulab.catalog import Catalog, VendorFile
from gpulab.fetch import connection

_CHUNK = 1 << 20


class Outcome(NamedTuple):
    state: Literal["answers", "verified", "unhashed", "login", "FAILED"]
    detail: str = ""


def select(folder: Path, words: Sequence[str]) -> list[VendorFile]:
    """The rows whose product, OS, version or address has each of the words."""
    table = folder / "vendor_files.csv"
    try:
        files = Catalog(folder).vendor_files
    except OSError as error:
        raise InputError(f"Cannot read {table}: {error.strerror}.", "Give the folder of the tables.") from None
    except (KeyError, ValueError, StopIteration, csv.Error) as error:
        raise InputError(f"{table} has a wrong column or cell: {error!r}.", "Compare it with the original.") from None
    chosen = [
        file
        for file in files
        if all(word.lower() in f"{file.product} {file.os} {file.version} {file.url}".lower() for word in words)
    ]
    if not chosen:
        raise InputError(f"No row of {table} matches '{' '.join(words)}'.", "Give fewer words.")
    return chosen


def check(file: VendorFile, hashes: bool, stop: threading.Event) -> Outcome:
    if file.login:
        return Outcome("login", "not asked for: NVIDIA gives it only after a login")
    # A GET, as in a real download: a server may treat HEAD differently. The body is read only for its hash.
    headers = {"Accept-Encoding": "identity"}
    try:
        with (
            connection.session() as client,
            client.get(file.url, headers=headers, stream=True, timeout=connection.TIMEOUT) as answer,
        ):
            if complaint := _complaint(file, answer):
                return Outcome("FAILED", complaint)
            return _compare(file, answer.iter_content(_CHUNK), stop) if hashes else Outcome("answers")
    except (requests.RequestException, ValueError) as error:
        return Outcome("FAILED", hidden(str(error)))


def _complaint(file: VendorFile, answer: requests.Response) -> str:
    if answer.status_code != 200:
        return f"the server answered {answer.status_code}"
    # A login form, or the front page, comes with a 200.
    if answer.headers.get("Content-Type", "").lower().startswith("text/html"):
        return f"it leads to a web page, {hidden(answer.url)}"
    length = answer.headers.get("Content-Length", "")
    return _wrong_size(file, int(length)) if length.isdigit() else ""


def _wrong_size(file: VendorFile, size: int) -> str:
    if not size:
        return "it is empty"
    return f"it has {size} bytes, and the catalog says {file.size}" if file.size not in (0, size) else ""


def _compare(file: VendorFile, chunks: Iterator[bytes], stop: threading.Event) -> Outcome:
    sha256, md5, size = hashlib.sha256(), hashlib.md5(usedforsecurity=False), 0
    for chunk in chunks:
        if stop.is_set():
            return Outcome("FAILED", "it was interrupted")
        sha256.update(chunk)
        md5.update(chunk)
        size += len(chunk)
    if complaint := _wrong_size(file, size):
        return Outcome("FAILED", complaint)
    for name, wanted, found in (("SHA-256", file.sha256, sha256.hexdigest()), ("MD5", file.md5, md5.hexdigest())):
        if wanted.lower() not in ("", found):
            return Outcome("FAILED", f"its {name} is {found}, and the catalog says {wanted}")
    missing = "" if file.sha256 else f"its SHA-256, which the catalog lacks, is {sha256.hexdigest()}"
    return Outcome("verified" if file.sha256 or file.md5 else "unhashed", missing)


def check_all(files: Sequence[VendorFile], hashes: bool, jobs: int, say: Callable[[str], None]) -> bool:
    """Says a line for each file, in the table's order, and then the totals. True if none failed."""
    totals: Counter[str] = Counter()
    stop, pool = threading.Event(), ThreadPoolExecutor(jobs)
    try:
        outcomes = pool.map(lambda file: check(file, hashes, stop), files)
        for file, (state, detail) in zip(files, outcomes, strict=True):
            totals[state] += 1
            say(f"{state:8} {file.url}" + (f" ({detail})" if detail else ""))
    finally:
        stop.set()  # Ctrl-C must not wait for gigabytes.
        pool.shutdown(cancel_futures=True)
    say(", ".join(f"{state}: {count}" for state, count in sorted(totals.items())))
    return not totals["FAILED"]

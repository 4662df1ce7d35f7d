"""Takes installed wheels from the host's other environments, and records this one's for later builds.

Each environment has these in pkgs/gpulab, which its manifest leaves out. None is trusted without a hash:
  offer.json   its Python, its wheels and its archives, for the plan
  wheels.json  for each wheel, the hash and the mode of each file, by its path from site-packages
  archives/    the small files that cannot be taken once installed: Python's conda packages, and gpulab's programs
"""

import base64
import csv
import hashlib
import io
import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from . import finish

MYPY = False
if MYPY:
    from typing import Dict, Iterable, List, Set, Tuple

    Files = Dict[str, str]
    Donated = Tuple[str, str, Files]  # A build's folder, its site-packages, and a wheel's files there.

PYTHON = "%d.%d" % sys.version_info[:2]
# They tell where and when a wheel was installed. With the first, `pip freeze` prints that path and no version.
_ORIGINS = ("direct_url.json", "uv_cache.json")


def _describe(path: str) -> str:
    found = finish.status(path)
    if not found or (os.name != "nt" and found.st_uid != os.geteuid()):
        return ""
    try:
        return "%s %o" % (finish.sha256(path), found.st_mode)
    except OSError:
        return ""


def _describe_all(paths: "Iterable[str]") -> "Files":
    ordered, count = sorted(set(paths)), finish.worker_count() + 1
    with ThreadPoolExecutor(count) as pool:
        parts = pool.map(lambda number: [(path, _describe(path)) for path in ordered[number::count]], range(count))
        return {path: description for part in parts for path, description in part}


def _place(site: str, name: str) -> str:
    return os.path.normpath(os.path.join(site, name))


def _is_portable(files: "Iterable[str]") -> bool:
    """The names of scripts and of header folders may hold Python's version."""
    return not any(name.startswith("..") for name in files)


def prove(prefix: str, donors: "List[str]", identities: "Set[str]") -> "Dict[str, Donated]":
    """The wheels that another build holds exactly as they were installed."""
    proven = {}  # type: Dict[str, Donated]
    # A Windows launcher has its Python's path compiled in, so only a name of the same length can replace it.
    for donor in (each for each in donors if len(each) == len(prefix)):
        wanted = identities - set(proven)
        if not wanted:
            break
        python = finish.read_note(donor, "offer.json").get("python", "")
        site = finish.site_packages(donor, python)
        offered = {
            identity: files
            for identity, files in finish.read_note(donor, "wheels.json").items()
            if identity in wanted and isinstance(files, dict) and (python == PYTHON or _is_portable(files))
        }
        found = _describe_all(_place(site, name) for files in offered.values() for name in files)
        for identity, files in offered.items():
            if files and all(recorded and found[_place(site, name)] == recorded for name, recorded in files.items()):
                proven[identity] = (donor, site, files)
    return proven


def _read_record(path: str) -> "List[List[str]]":
    with open(path, encoding="utf-8", newline="") as stream:
        return [row for row in csv.reader(stream) if row]


def _write_anew(path: str, content: bytes, like: str) -> None:
    """Never through a hard link."""
    with open(path + finish.DRAFT, "wb") as stream:
        stream.write(content)
    shutil.copymode(like, path + finish.DRAFT)
    os.replace(path + finish.DRAFT, path)


def _write_record(path: str, rows: "List[List[str]]", like: str) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    _write_anew(path, text.getvalue().encode("utf-8"), like)


def _record_hash(content: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def link_or_copy(source: str, target: str) -> None:
    if not source.lower().endswith(finish.UNSHARED):
        with suppress(OSError):  # The disk may have no hard links, or the name may be taken.
            os.link(source, target)
            return
    with suppress(FileNotFoundError):
        os.remove(target)
    shutil.copy2(source, target)


def take(prefix: str, donated: "Donated") -> "Files":
    """Puts a proven wheel's files in place. Returns the descriptions of those that are unchanged, by path."""
    donor, their_site, files = donated
    site, same, scripts = finish.site_packages(prefix), {}, {}
    old, new = (os.path.basename(each).encode() for each in (donor, prefix))
    for folder in {os.path.dirname(name) for name in files}:
        os.makedirs(_place(site, folder), exist_ok=True)
    for name, description in files.items():
        source, target = _place(their_site, name), _place(site, name)
        if name.startswith(".."):
            with open(source, "rb") as stream:
                content = stream.read()
            _write_anew(target, content.replace(old, new), source)
            scripts[name, _record_hash(content)] = _record_hash(content.replace(old, new))
        else:
            link_or_copy(source, target)
            same[target] = description
    for record in (_place(site, name) for name in files if scripts and re.fullmatch(r"[^/\\]+-info.RECORD", name)):
        # An old pip records some scripts with the hash that they have in the wheel, which stays.
        rows = [[row[0], scripts.get((row[0], row[1]), row[1])] + row[2:] for row in _read_record(record)]
        _write_record(record, rows, record)
        del same[record]
    return same


def _describe_by_record(path: str, row: "List[str]") -> str:
    """Spares reading a file that has just come out of a verified wheel. A wrong hash here only prevents its reuse."""
    found, digest = finish.status(path), re.fullmatch(r"sha256=([\w-]{43})", "".join(row[1:2]), re.ASCII)
    if not (found and digest) or row[0].startswith("..") or row[2:] != [str(found.st_size)]:
        return ""
    return "%s %o" % (base64.urlsafe_b64decode(digest.group(1) + "=").hex(), found.st_mode)


def _project(file_name: str) -> str:
    return re.sub(r"[_.]+", "_", os.path.basename(file_name).split("-")[0]).lower()


def _installed(site: str) -> "Dict[str, List[List[str]]]":
    """Each project's RECORD, cleared of what differs from one installation to the next."""
    found = {}
    for folder in os.listdir(site):
        path = os.path.join(site, folder, "RECORD")
        if folder.endswith(".dist-info") and os.path.exists(path):
            origins = [os.path.join(site, folder, name) for name in _ORIGINS]
            rows = _read_record(path)
            kept = [row for row in rows if not (row[0].endswith(_ORIGINS) and _place(site, row[0]) in origins)]
            if kept != rows:
                _write_record(path, kept, path)
            for origin in filter(os.path.exists, origins):
                os.remove(origin)
            found[_project(folder)] = kept
    return found


def record(prefix: str, wheels: "Dict[str, str]", archives: "List[str]", known: "Files") -> "Files":
    """`wheels` gives the identity of each wheel by its path. Returns the hashes that it found, by path in the build."""
    site = finish.site_packages(prefix)
    installed = _installed(site)
    claims = {}  # type: Dict[str, Set[str]]
    for rows in installed.values():
        for row in rows:
            claims.setdefault(row[0], set()).add("".join(row[1:2]))
    # Where two packages bring different files of one name, one of them is not as its wheel has it.
    whole = {
        identity: {row[0]: _place(site, row[0]) for row in installed[_project(path)]}
        for path, identity in wheels.items()
        if _project(path) in installed and all(len(claims[row[0]]) == 1 for row in installed[_project(path)])
    }
    paths = {path for files in whole.values() for path in files.values()}
    found = {path: known[path] for path in paths & set(known)}
    for row in (row for rows in installed.values() for row in rows):
        path = _place(site, row[0])
        if path in paths and path not in found:
            found[path] = _describe_by_record(path, row)
    found.update(_describe_all(path for path in paths if not found[path]))
    recorded = {
        identity: {name: found[path] for name, path in files.items()}
        for identity, files in whole.items()
        if all(found[path] for path in files.values())
    }
    folder = os.path.join(prefix, finish.NOTES, "archives")
    os.makedirs(folder, exist_ok=True)
    for path in filter(os.path.exists, archives):
        link_or_copy(path, os.path.join(folder, os.path.basename(path)))
    offer = {identity: _is_portable(files) for identity, files in recorded.items()}
    for name, note in (
        ("wheels.json", recorded),
        ("offer.json", {"python": PYTHON, "wheels": offer, "archives": sorted(os.listdir(folder))}),
    ):
        with open(os.path.join(prefix, finish.NOTES, name), "w") as stream:
            stream.write(json.dumps(note))
    return {path[len(prefix) + 1 :].replace(os.sep, "/"): each.split()[0] for path, each in found.items() if each}

"""The store. store/KEY holds a package's files, and store/KEY.json their hashes.

It is not flushed by itself. A later run reads a file again before it links it, unless the kernel tells that nothing has
touched the file since a build with it was complete. So a power cut, like any other damage, costs one download.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Collection, Dict, Iterable, Mapping, NamedTuple

from gpulab.host import files
from gpulab.host.commands import worker_count
from gpulab.host.root import FORMAT, Root, read_json
from gpulab.host.steps import Texts

_OWN = re.compile(r"([0-9a-f]{32}(?:-[0-9a-f]{8}|-py[0-9.]+?)?)(\.json)?")
_YEAR_2020 = 1_577_836_800
_CHUNK_FILES, _CHUNK_BYTES = 1500, 100_000_000


class File(NamedTuple):
    sha256: str
    size: int
    time: int
    mode: int


Files = Dict[str, File]


class Entry(NamedTuple):
    folder: Path
    files: Files
    links: Texts  # Symbolic links are only recorded, so that no file is ever written through one.
    run: str  # The one that unpacked it.

    def read(self, name: str) -> bytes:
        with open(files.inside(self.folder, name), "rb") as stream:
            return stream.read()


def folder_of(root: Root, key: str) -> Path:
    return root.path / "store" / key


def _record(root: Root, key: str) -> Path:
    return root.path / "store" / f"{key}.json"


def time_of(key: str) -> int:
    """For the files of an archive that gives none. Bytecode is valid only while its source keeps its time."""
    return _YEAR_2020 + int(key[:6], 16)


def keys(root: Root) -> list[str]:
    found = (_OWN.fullmatch(path.name) for path in files.entries(root.path / "store"))
    return [each[1] for each in found if each and each[2]]


def read(root: Root, key: str) -> Entry | None:
    record = read_json(_record(root, key))
    try:
        listed = {name: File(*values) for name, values in record["files"].items()}
        return Entry(folder_of(root, key), listed, dict(record["links"]), record["run"])
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def _is_whole(path: str, file: File) -> bool:
    """A file is read only if it has another time."""
    try:
        status = os.stat(path)
    except OSError:
        return False
    is_untouched = int(status.st_mtime) == file.time
    return status.st_size == file.size and (is_untouched or files.sha256(path) == file.sha256)


def looks_whole(entry: Entry) -> bool:
    return all(_is_whole(files.inside(entry.folder, name), file) for name, file in entry.files.items())


def _restore(path: str, file: File) -> bool:
    """Gives a file its time and its mode back, if its content is right. Tells whether it is."""
    try:
        with open(path, "rb", 0) as stream:
            status = os.fstat(stream.fileno())
            if files.digest(stream) != file.sha256:
                return False
    except OSError:
        return False
    if int(status.st_mtime) != file.time:
        os.utime(path, (file.time, file.time))
    if os.name == "posix" and status.st_mode & 0o7777 != file.mode:
        os.chmod(path, file.mode)
    return True


def _restore_all(folder: Path, listed: Files) -> bool:
    return all([_restore(files.inside(folder, name), file) for name, file in listed.items()])  # noqa: C419


def _chunks(listed: Files) -> Iterable[Files]:
    chunk, size = {}, 0
    for name, file in listed.items():
        chunk[name], size = file, size + file.size
        if len(chunk) >= _CHUNK_FILES or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = {}, 0
    yield chunk


def _touched(entry: Entry, since: int) -> Files:
    """Every write, and every change of a file's times, sets its ctime. On Windows that is when the file was made."""
    if os.name == "nt" or not since:
        return entry.files
    top, found = files.inside(entry.folder, ""), {}
    for name, file in entry.files.items():
        with suppress(OSError):
            status = os.stat(top + name)
            if status.st_ctime_ns < since and (status.st_size, int(status.st_mtime)) == file[1:3]:
                continue
        found[name] = file
    return found


def whole(root: Root, wanted: Iterable[str], whole_at: Mapping[str, int]) -> dict[str, Entry]:
    """Those of these entries that are there and whole. `whole_at` gives a time at which some of them were."""
    found = {key: entry for key, entry in ((key, read(root, key)) for key in wanted) if entry}
    earlier = ((key, _touched(entry, whole_at.get(key, 0))) for key, entry in found.items() if entry.run != root.run)
    work = [(key, chunk) for key, listed in earlier if listed for chunk in _chunks(listed)]
    if not work:
        return found
    work.sort(key=lambda each: -sum(file.size for file in each[1].values()))
    with root.system.workers(worker_count()) as pool:
        answers = pool.map(_restore_all, (found[key].folder for key, _ in work), (chunk for _, chunk in work))
        damaged = {key for (key, _), is_whole in zip(work, answers) if not is_whole}
    return {key: entry for key, entry in found.items() if key not in damaged}


def add(root: Root, key: str, draft: Path, listed: Files, links: Texts) -> Entry:
    """Takes the files in `draft` in. Those that the entry has whole stay, so that builds go on sharing them."""
    folder, record = folder_of(root, key), _record(root, key)
    files.make_folder(folder.parent)
    if not folder.is_dir():
        files.patiently(os.rename, draft, folder)
    else:
        for name, path in zip(listed, map(files.inside, repeat(folder), listed)):
            if not _restore(path, listed[name]):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with suppress(FileNotFoundError):
                    root.unlink(path)
                os.rename(files.inside(draft, name), path)
    files.remove(record)
    record.write_text(json.dumps({"format": FORMAT, "run": root.run, "files": listed, "links": links}))
    return Entry(folder, listed, links, root.run)


def delete_others(root: Root, used: Collection[str]) -> int:
    """Returns the bytes that this frees."""
    found = ((path, _OWN.fullmatch(path.name)) for path in files.entries(root.path / "store"))
    # An entry's record goes before its files.
    return sum(root.remove(path) for path, own in reversed(list(found)) if own and own[1] not in used)

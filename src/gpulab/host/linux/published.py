"""The links and files through which users reach a build, and the record that lets them be taken away again."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

from gpulab.host import records
from gpulab.host.errors import StepError
from gpulab.host.files import draft_of, make_folder, put_in_place, remove, sha256, write_file
from gpulab.host.root import Root


def _target(path: str) -> str | None:
    return os.readlink(path) if os.path.islink(path) else None


def _has_line(path: str, line: str) -> bool:
    return line.encode() in Path(path).read_bytes().splitlines()


def is_intact(record: dict[str, Any]) -> bool:
    links = all(_target(path) == target for path, target in record["links"].items())
    lines = all(_has_line(path, line) for path, line in record.get("lines", {}).items() if os.path.isfile(path))
    return links and lines and all(sha256(path) == digest for path, digest in record["files"].items())


def _link(path: str, target: str) -> None:
    draft = draft_of(Path(path))
    remove(draft)
    make_folder(draft.parent)
    draft.symlink_to(target)
    put_in_place(draft, Path(path))


def _set_line(path: str, line: str, present: bool) -> None:
    """In a file of the system's, if it exists. Its other lines, its owner, its mode and its time stay."""
    if not os.path.isfile(path) or _has_line(path, line) == present:
        return
    real = Path(os.path.realpath(path))
    kept = b"".join(each for each in real.read_bytes().splitlines(True) if each.rstrip(b"\r\n") != line.encode())
    draft, status = draft_of(real), real.stat()
    with draft.open("wb") as stream:
        stream.write(kept + b"\n" * (kept[-1:] not in b"\n") + line.encode() + b"\n" if present else kept)
        stream.flush()
        os.fsync(stream.fileno())
    os.chown(draft, status.st_uid, status.st_gid)
    shutil.copystat(real, draft)
    put_in_place(draft, real)


def take_away(root: Root, name: str, kept: list[str]) -> None:
    """What the name's record lists, but for `kept` and for what another name has too, as `main` and `Main` may."""
    others = records.all_published(root)
    old = others.pop(name, {})
    kept = [*kept, *(path for other in others.values() for path in (*other["links"], *other["files"]))]
    for path, line in old.get("lines", {}).items():
        if path not in kept:
            _set_line(path, line, present=False)
    earlier = old.get("earlier_links", {})
    for path, target in reversed(list(old.get("links", {}).items())):
        # A link that someone has pointed elsewhere since is theirs now.
        if path not in kept and _target(path) in (target, earlier.get(path, target)):
            if path in old["replaced"]:
                _link(path, old["replaced"][path])
            else:
                os.unlink(path)
    for path in old.get("files", {}):
        if path not in kept and not os.path.isdir(path):
            remove(Path(path))
    for path in (*old.get("links", {}), *old.get("files", {}), *old.get("lines", {})):
        remove(draft_of(Path(path)))


def publish(
    root: Root,
    name: str,
    record: dict[str, Any],
    links: dict[str, str],
    files: dict[str, str],
    lines: dict[str, str],
) -> None:
    old = records.published(root, name)
    replaced = {path: target for path, target in old.get("replaced", {}).items() if path in links}
    earlier: dict[str, str] = {}
    for path in links:
        target = _target(path)
        if target is None and os.path.lexists(path):
            raise StepError(f"{path} is in the way, and gpulab did not make it. Move it, and run again.")
        if target:
            (earlier if target.startswith(f"{root.path}/") else replaced)[path] = target
    records.note_new_folders(root, [*links, *files])
    unchanged_lines = [path for path, line in old.get("lines", {}).items() if lines.get(path) == line]
    take_away(root, name, [*links, *files, *unchanged_lines])
    # The record comes first: if this is cut short, the next run finds it not intact, and finishes.
    digests = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in files.items()}
    written = {"links": links, "files": digests, "lines": lines, "replaced": replaced, "earlier_links": earlier}
    records.write_published(root, name, {**record, **written})
    for path, text in files.items():
        if sha256(path) != digests[path]:
            write_file(Path(path), text)
    for path, target in links.items():
        if _target(path) != target:
            _link(path, target)
    for path, line in lines.items():
        _set_line(path, line, present=True)

"""Reads every file of a stack's builds, in its own Python, for damage that has left sizes and times as they were."""

import hashlib
import importlib.util
import json
import marshal
import os
import re
import sys

MYPY = False
if MYPY:
    from typing import Dict, Iterator

MARK = "GPULAB-AUDIT:"
# gpulab updates its hooks in place, and takes the notes of a package's origin away.
_MAY_CHANGE = re.compile(r"(.*/)?(_gpulab_(?!settings)\w+\.py|gpulab\.\w+|direct_url\.json)")
_HEADER = 16 if sys.version_info >= (3, 7) else 12


def _recorded(root: str, build: str) -> "Dict[str, str]":
    try:
        with open(os.path.join(root, "records", "builds", build + ".hashes"), encoding="utf-8") as stream:
            text = stream.read()
        return dict(line.split("\t") for line in text.splitlines()) if os.name == "nt" else dict(json.loads(text))
    except (OSError, ValueError, TypeError):
        return {}


def _changed(folder: str, hashes: "Dict[str, str]") -> "Iterator[str]":
    for name, recorded in sorted(hashes.items()):
        digest = hashlib.sha256()
        try:
            with open(os.path.join(folder, name), "rb", 0) as stream:
                for block in iter(lambda: stream.read(1 << 20), b""):
                    digest.update(block)
        except (FileNotFoundError, PermissionError):  # The manifest tells whether that is as it was built.
            continue
        if digest.hexdigest() != recorded and not _MAY_CHANGE.fullmatch(name):
            yield name


def _broken_bytecode(folder: str) -> "Iterator[str]":
    """Python writes bytecode whenever it can, so that has no hash. It trusts a file whose header is right."""
    for parent, _, names in os.walk(folder):
        for name in names if os.path.basename(parent) == "__pycache__" else []:
            path = os.path.join(parent, name)
            try:
                with open(path, "rb") as stream:
                    content = stream.read()
                if content.startswith(importlib.util.MAGIC_NUMBER) and len(content) >= _HEADER:
                    marshal.loads(content[_HEADER:])
            except OSError:
                continue
            except Exception:
                yield os.path.relpath(path, folder).replace(os.sep, "/")


def damage(root: str, build: str) -> str:
    folder = os.path.join(root, "builds", build)
    name = next(_changed(folder, _recorded(root, build)), "") or next(_broken_bytecode(folder), "")
    return name and "%s was changed" % ascii(name)[1:-1]


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as stream:
        request = json.load(stream)
    found = {build: damage(request["root"], build) for build in request["builds"]}
    print(MARK + json.dumps({build: text for build, text in found.items() if text}))

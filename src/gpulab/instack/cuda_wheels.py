"""CUDA that came as wheels, as PyTorch and JAX bring it: whether its libraries are as their wheels list them."""

import base64
import hashlib
import os
import re

from . import installed

MYPY = False
if MYPY:
    from typing import Dict, List, Set, Tuple

# The toolkit's libraries. The driver's own, libcuda and libnvidia-*, come from the system.
LIBRARY = re.compile(
    r"(lib)?(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|nccl|nvrtc|nvjitlink)[\w.-]*\.(so[\d.]*|dll)$",
    re.IGNORECASE,
)


def _listed() -> "Dict[str, Set[Tuple[str, str]]]":
    """Each library's hash and size. Two wheels may have written the same path."""
    found = {}  # type: Dict[str, Set[Tuple[str, str]]]
    for _, folder in installed.metadata_folders():
        for row in installed.table(os.path.join(folder, "RECORD")):
            if len(row) == 3 and row[1].startswith("sha256=") and LIBRARY.match(os.path.basename(row[0])):
                path = os.path.normpath(os.path.join(os.path.dirname(folder), row[0]))
                found.setdefault(path, set()).add((row[1].rstrip("="), row[2]))
    return found


def _sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def _damage(path: str, listed: "Set[Tuple[str, str]]", read: bool) -> str:
    if not os.path.isfile(path):
        return "is missing"
    size = os.path.getsize(path)
    if not size:
        return "is an empty file"
    hashes = [digest for digest, length in listed if length == str(size)]
    return "" if hashes and (not read or _sha256(path) in hashes) else "differs from its wheel"


def look(read: bool) -> "Tuple[int, List[str]]":
    """How many libraries there are, and a sentence for each damaged one. Without `read`, only sizes are compared."""
    listed = _listed()
    found = ((os.path.basename(path), _damage(path, listed[path], read)) for path in sorted(listed))
    return len(listed), ["%s %s." % each for each in found if each[1]]

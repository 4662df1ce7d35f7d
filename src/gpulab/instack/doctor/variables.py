"""Variables that take a framework away from the stack's CUDA, or from the GPUs."""

import os
import re
from collections import OrderedDict

from . import python
from .common import ERROR, WARNING, Finding, inside, names_in, some, unset

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional

    Json = Dict[str, Any]

_CUDA_LIBRARY = re.compile(r"(lib)?(cuda|cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti)(Lt|64|_|\.so)")


def library_path_findings(value: str, seen: "Json") -> "Iterator[Finding]":
    """The stack loads its own libraries first, so this is an error only if a foreign one got in all the same."""
    fix = "A stack needs none. " + unset("LD_LIBRARY_PATH")
    for folder in OrderedDict.fromkeys(filter(None, value.split(":"))):
        names = names_in(folder)
        # Containers and WSL name the driver's folder this way.
        if inside(folder, seen.get("cuda", "")) or ("libcuda.so.1" in names and "libnvidia-ml.so.1" in names):
            continue
        held = [name for name in names if _CUDA_LIBRARY.match(name)]
        files = {os.path.realpath(os.path.join(folder, name)) for name in held}
        loaded = [path for path in seen.get("loaded", []) if path in files and not inside(path, seen["cuda"])]
        if loaded and seen["build"]:
            message = "%s loads %s through LD_LIBRARY_PATH, which is not the stack's." % (
                python.adapter(seen).TITLE,
                some(loaded),
            )
            yield Finding(ERROR, "library-path", message, fix)
        elif held:
            message = "LD_LIBRARY_PATH names %s, which holds another CUDA's %s." % (folder, some(held))
            yield Finding(WARNING, "library-path", message, fix)
        elif seen.get("cuda"):
            yield Finding(WARNING, "library-path", "LD_LIBRARY_PATH names %s, which is not the stack's." % folder, fix)


def dll_path_findings(folders: "List[str]", seen: "Json", root: str) -> "Iterator[Finding]":
    """Only a DLL with the very name of one of the stack's counts: PhysX puts an old cudart on many a PATH."""
    names = names_in(os.path.join(seen["cuda"], "bin")) if seen.get("cuda") else []
    own = {name.lower() for name in names if _CUDA_LIBRARY.match(name)}
    for folder in OrderedDict.fromkeys(each.strip('"') for each in folders if each):
        held = [name for name in names_in(folder) if name.lower() in own]
        if held and not inside(folder, root):
            yield Finding(
                WARNING,
                "library-path",
                "PATH names %s, which holds another copy of %s." % (folder, some(held)),
                "The stack's Python loads its own, but other programs may not. Take that folder off PATH.",
            )


def visible_gpus(value: "Optional[str]", gpus: "List[Json]") -> "List[Json]":
    """As CUDA reads CUDA_VISIBLE_DEVICES: indexes or the starts of UUIDs, up to the first that names no GPU."""
    if value is None or value.startswith("MIG-"):
        return gpus
    found = []  # type: List[Json]
    for entry in (each.strip() for each in value.split(",")):
        by_uuid = [gpu for gpu in gpus if entry.startswith("GPU-") and gpu["uuid"].startswith(entry)]
        named = by_uuid or [gpu for gpu in gpus if entry == str(gpu["index"])]
        if len(named) != 1 or named[0] in found:
            break
        found += named
    return found


def visibility_findings(
    value: "Optional[str]", gpus: "List[Json]", stacks: "Optional[str]" = None
) -> "Iterator[Finding]":
    """`stacks` is the value in the stack's `env`."""
    shown, count = (sum(not gpu.get("ignored") for gpu in each) for each in (visible_gpus(value, gpus), gpus))
    if shown < count:
        hidden = "%d of the %d GPUs" % (count - shown, count) if shown else "every GPU"
        message = "CUDA_VISIBLE_DEVICES is '%s', which hides %s." % (value, hidden)
        fix = "If you did not mean that: " + unset("CUDA_VISIBLE_DEVICES")
        if value == stacks:
            fix = "The stack sets that unless you do. Set it to the numbers of the GPUs that you want, such as 0."
        yield Finding(WARNING if shown else ERROR, "visible-devices", message, fix)

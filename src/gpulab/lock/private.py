"""Keeping PyPI's package out of a stack where a lab's own package means another of the same name."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.base.errors import NotOfferedError
from gpulab.fetch import sources
from gpulab.fetch.indexes import Index
from gpulab.frameworks.model import Stack
from gpulab.lock import pypi


def _public_dependencies(
    own: set[str], request: pypi.Request, pinned: Mapping[str, pypi.Pinned], cache: Path
) -> set[str]:
    wanted = [each for each in request.requirements if canonicalize_name(Requirement(each).name) in own]
    versions = [f"{name}=={each.version}" for name, each in pinned.items() if each.file]
    alone = replace(request, requirements=wanted, constraints=versions, cutoff=None, every_problem=False)
    return {name for name, each in pypi.solve(alone, cache).items() if each.file and each.file.source == "pypi"}


def _in_index(index: Index, name: str) -> set[str]:
    try:
        return {each.digests.get("sha256", "unknown") for each in index.files(name)}
    except NotOfferedError:
        return set()


def _not_pypis(name: str, hashes: set[str]) -> bool:
    """devpi, or a folder that `pip wheel` filled, also has copies of PyPI's files. Those are no other package."""
    return bool(hashes and hashes - {each.digests.get("sha256") for each in sources.project_files(name)})


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def refuse_namesakes(stack: Stack, request: pypi.Request, pinned: Mapping[str, pypi.Pinned], cache: Path) -> None:
    spec = stack.spec
    own = {*spec.indexes, *(name for name, each in pinned.items() if not each.file)} & request.asked
    if not own:
        return
    indexes = {request.indexes[name]: name for name in sorted(spec.indexes, reverse=True) if name in request.indexes}
    beside = sorted({path for each in spec.wheels if each.path for path in each.path.parent.glob("*.whl")})
    of_framework = {*stack.framework.packages, *stack.framework.companions}  # The stack itself chooses their source.
    for name in sorted(_public_dependencies(own, pypi.without(request, of_framework), pinned, cache)):
        needs = f"One of your own packages needs {name}, which PyPI has."
        for index, of in indexes.items():
            if _not_pypis(name, _in_index(index, name)):
                raise NotOfferedError(
                    f"{needs} The index of {of} has another package of that name.",
                    f"Add {name} to 'indexes', with the address of the index that it should come from.",
                )
        for path in beside:
            if canonicalize_name(path.name.partition("-")[0]) == name and _not_pypis(name, {_sha256(path)}):
                raise NotOfferedError(
                    f"{needs} Another package of that name lies beside your wheels.",
                    f"Add {path.name} to 'wheels', or move it away to get PyPI's.",
                )

"""Holding a lock to the `--hash` options of a stack's requirements file. This needs no network."""

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.fetch.file import File
from gpulab.lock.model import LockedStack
from gpulab.versions_file.model import StackSpec


def allowed(spec: StackSpec, name: str, version: str) -> set[str]:
    """The hashes that the file gives for a release, each as ALGORITHM:DIGEST."""
    found = ((Requirement(entry), digests) for entry, digests in spec.hashes.items())
    return {
        digest
        for requirement, digests in found
        if canonicalize_name(requirement.name) == name and requirement.specifier.contains(version, prereleases=True)
        for digest in digests
    }


def allowed_for(spec: StackSpec, file: File) -> set[str]:
    """A line that names no build, such as torch==2.5.1, speaks of PyPI's files and not of PyTorch's own."""
    name, version = file.package
    labelled = any(version in entry for entry in spec.hashes)
    return allowed(spec, name, version) if file.source != "pytorch" or labelled else set()


def are_met(entry: LockedStack, spec: StackSpec) -> bool:
    """The lock has SHA-256 alone, so a hash of another kind is judged only while the stack is locked."""
    for file in (file for each in entry.all_variants for file in each.wheels if spec.hashes and file.sha256):
        digests = allowed_for(spec, file)
        if digests and all(each.startswith("sha256:") for each in digests) and f"sha256:{file.sha256}" not in digests:
            return False
    return True

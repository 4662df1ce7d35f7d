"""What a plan says of a stack's change, for someone who has to approve it."""

from collections.abc import Iterator, Mapping

from gpulab.base.text import first_listed
from gpulab.fetch.file import File, Files
from gpulab.lock import changes
from gpulab.plan.steps import Description

_MOST_NAMED = 8


def versions(old: Description | None, new: Description) -> list[str]:
    before = old["versions"] if old else {}
    moved = {name: version for name, version in new["versions"].items() if before.get(name) != version}
    return [f"{name} {f'{before[name]} -> ' if name in before else ''}{moved[name]}" for name in moved]


def _shown(name: str, value: str) -> str:
    """A setting's value is a fingerprint, which starts with #."""
    return name if value.startswith("#") else f"{name} {value}".strip()


def choices(before: Mapping[str, str], after: Mapping[str, str], without: Mapping[str, str]) -> Iterator[str]:
    """Of the packages and settings that the user chose."""
    now = {name: value for name, value in after.items() if name not in without}
    if added := [_shown(name, value) for name, value in now.items() if name not in before]:
        yield f"add {first_listed(added, _MOST_NAMED)}"
    if removed := [name for name in before if name not in after]:
        yield f"remove {first_listed(removed, _MOST_NAMED)}"
    for name, value in now.items():
        if before.get(name, value) != value:
            yield f"change {name}" if value.startswith("#") else f"{name} {before[name]} -> {value}"


def packages(had: list[list[str]], files: Files) -> list[str]:
    """Every package that differs. `had` gives each file of the live build by its source, name and hash."""

    def comparable(source: str, name: str, sha256: str) -> File:
        return File(source, name, "" if source == "built" else sha256, first_use=source == "built" or not sha256)

    old = tuple(comparable(*each) for each in had)
    known = {each.place: each for each in old}
    return changes.of_files(
        old, tuple(known.get(each.place, each) if each.first_use else each for each in files)
    ).table()

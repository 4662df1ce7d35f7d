"""Which packages one lock adds to another, removes and moves."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from gpulab.base.systems import OS, TITLES
from gpulab.fetch.file import Files
from gpulab.frameworks.registry import BY_KEY
from gpulab.lock.model import Lock, LockedStack
from gpulab.versions_file.model import StackSpec, VersionsFile

_CONDA = " (conda)"


@dataclass(frozen=True)
class Changes:
    added: dict[str, str]
    removed: dict[str, str]
    moved: dict[str, tuple[str, str]]  # The old and the new version. They are equal for another build of one version.

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.moved)

    def table(self, first: Collection[str] = ()) -> list[str]:
        """One line for each package, with those of `first` at the top."""
        rows = {name: ("-", version) for name, version in self.added.items()}
        rows |= {name: (version, "-") for name, version in self.removed.items()}
        rows |= {
            name: (old, new if old != new else f"{new} (another build)") for name, (old, new) in self.moved.items()
        }
        names = sorted(rows, key=lambda name: (name.removesuffix(_CONDA) not in first, name))
        cells = [("PACKAGE", "FROM", "TO"), *((name, *rows[name]) for name in names)] if rows else []
        widths = [max((len(row[column]) for row in cells), default=0) for column in range(2)]
        return [f"{name:{widths[0]}}  {old:{widths[1]}}  {new}" for name, old, new in cells]


def _packages(files: Files) -> Mapping[str, tuple[str, str]]:
    """Each package's version and identity. conda's are marked, since a name can be in both."""
    found: dict[str, tuple[str, str]] = {}
    for file in files:
        name, version = file.package
        name = name + _CONDA if file.source == "conda-forge" else name
        # The toolkit and the environment may each have their own copy of a conda package.
        versions, identities = found.get(name, (version, ""))
        found[name] = versions if version == versions else f"{versions} and {version}", identities + file.identity
    return found


def of_files(old: Files, new: Files) -> Changes:
    before, after = _packages(old), _packages(new)
    return Changes(
        added={name: version for name, (version, _) in after.items() if name not in before},
        removed={name: version for name, (version, _) in before.items() if name not in after},
        moved={name: (before[name][0], now[0]) for name, now in after.items() if before.get(name, now) != now},
    )


def of_stack(old: LockedStack | None, new: LockedStack | None) -> Changes:
    """Between two builds. Further variants inside them do not count."""
    return of_files(old.files if old else (), new.files if new else ())


def _pairs(old: LockedStack | None, new: LockedStack | None) -> Iterator[tuple[str, Changes]]:
    if not ((old and old.variants) or (new and new.variants)):
        yield "", of_stack(old, new)
        return
    before, after = ({each.variant: each for each in entry.all_variants} if entry else {} for entry in (old, new))
    for variant in before | after:
        yield variant and f" ({variant})", of_stack(before.get(variant), after.get(variant))


def of_lock(old: Lock, new: Lock) -> dict[str, Changes]:
    """By a heading such as "course on Linux (cu126)". What did not change is left out."""
    found = {}
    nothing: dict[OS, LockedStack] = {}
    for name in new.stacks | old.stacks:
        before, after = old.stacks.get(name, nothing), new.stacks.get(name, nothing)
        for os in after | before:
            for variant, changes in _pairs(before.get(os), after.get(os)):
                found[f"{name} on {TITLES[os]}{variant}"] = changes
    for os, tools in new.tools.items():
        if earlier := old.tools.get(os):
            found[f"gpulab's tools on {TITLES[os]}"] = of_files(
                earlier.programs + earlier.conda, tools.programs + tools.conda
            )
    return {heading: changes for heading, changes in found.items() if changes}


def _asked(spec: StackSpec | None) -> set[str]:
    if not spec:
        return set()
    entries = (
        *spec.packages,
        *spec.conda_packages,
        *(wheel.name.partition("-")[0] for wheel in spec.wheels),
        *spec.indexes,
    )
    names = {str(canonicalize_name(re.split(r"[^\w.-]", each)[0])) for each in entries}
    return names | {"python", "keras", *BY_KEY[spec.framework].packages}


def describe(old: Lock, new: Lock, file: VersionsFile) -> list[str]:
    """What the user asked for comes first. Of a whole stack that comes or goes, the rest is only counted."""
    lines = []
    for heading, found in of_lock(old, new).items():
        name = heading.partition(" ")[0]
        asked, rest = _asked(file.stacks.get(name)), []
        if f"python{_CONDA}" in {*found.added, *found.removed}:
            added = {each: version for each, version in found.added.items() if each.removesuffix(_CONDA) in asked}
            count = len(found.added) + len(found.removed) - len(added)
            found, rest = Changes(added, {}, {}), [f"and {count} dependencies" if added else f"all {count} packages go"]
        lines += [f"Changes to {heading}:", *(f"  {each}" for each in (*found.table(asked), *rest))]
    return lines

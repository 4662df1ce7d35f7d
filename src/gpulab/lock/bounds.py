"""Solving with upper bounds that give way, as little as they can, where the stack cannot be solved within them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from gpulab.fetch import sources
from gpulab.lock import pypi

Solved = dict[str, pypi.Pinned]
Solve = Callable[[pypi.Request], Solved]


def solve(request: pypi.Request, bounds: Mapping[str, str], soft: Collection[str], plainly: Solve) -> Solved:
    """Other packages step back to fit a bound, unless it is one of the `soft` ones."""
    chosen = _chosen(request)
    bounds = {name: bound for name, bound in bounds.items() if name not in chosen}
    solved = _within(request, {name: bound for name, bound in bounds.items() if name not in soft}, plainly)
    later = {name: bound for name, bound in bounds.items() if name in soft}
    if not _beyond(solved, later):
        return solved
    settled = [f"{name}=={each.version}" for name, each in solved.items() if each.file and name not in later]
    request = replace(request, constraints=[*request.constraints, *settled], from_source=pypi.as_source(solved))
    return _within(request, later, plainly)


def _chosen(request: pypi.Request) -> set[str]:
    """The packages for which the stack names one version, file or index."""
    found = set(request.indexes)
    for each in map(Requirement, [*request.requirements, *request.constraints]):
        is_exact = any(clause.operator == "==" and "*" not in clause.version for clause in each.specifier)
        if each.url or (is_exact and not each.marker):
            found.add(each.name)
    return found


def _beyond(solved: Solved, bounds: Mapping[str, str]) -> list[str]:
    return [name for name in bounds if name in solved and Version(solved[name].version) > Version(bounds[name])]


def _within(request: pypi.Request, bounds: Mapping[str, str], plainly: Solve) -> Solved:
    def attempt(limits: Mapping[str, str]) -> Solved | None:
        constraints = [*request.constraints, *(f"{name}<={Version(limit).public}" for name, limit in limits.items())]
        from_source = {name for name in request.from_source if limits.get(name) == bounds.get(name)}
        try:
            return plainly(replace(request, constraints=constraints, from_source=from_source, every_problem=False))
        except pypi.PackagesError:
            return None

    if bounds and (solved := attempt(bounds)):
        return solved
    # An error from here is about the stack's own pins, with no bound in it.
    solved = plainly(replace(request, preferred={**bounds, **request.preferred}, from_source=set()))
    if not bounds:
        return solved
    beyond = _beyond(solved, bounds)
    limits = {**bounds, **{name: solved[name].version for name in beyond}}
    for name in beyond:
        if attempt(limits | {name: bounds[name]}):
            limits[name] = bounds[name]
            continue
        steps = _series_between(name, Version(bounds[name]), Version(limits[name]))
        while steps:
            middle = (len(steps) - 1) // 2
            if attempt(limits | {name: steps[middle]}):
                limits[name], steps = steps[middle], steps[:middle]
            else:
                steps = steps[middle + 1 :]
    return attempt(limits) or solved


def _series_between(name: str, low: Version, high: Version) -> list[str]:
    """The last release of each series, from old to new."""
    found = set()
    for text in {each.version for each in sources.project_files(name) if each.version and not each.is_yanked}:
        try:
            found.add(Version(text))
        except InvalidVersion:
            continue
    last = {each.release[:2]: each for each in sorted(found) if low < each < high and not each.is_prerelease}
    return [str(each) for series, each in last.items() if series != high.release[:2]]

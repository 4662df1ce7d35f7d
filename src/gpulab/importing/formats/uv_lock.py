"""uv.lock. It holds every system, Python and extra, so its graph is walked from the project."""

from functools import cache
from urllib.parse import parse_qs

from packaging.markers import InvalidMarker, Marker
from packaging.utils import canonicalize_name

from gpulab.importing._markers import PYTHONS, any_python, holds, with_extras
from gpulab.importing._places import git_address
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.pyproject import default_groups
from gpulab.importing.formats.reading import Reading


def read(reading: Reading, root: Value) -> None:
    reading.python(root["requires-python"], root["requires-python"].text)
    packages, manifest = list(root["package"]), root["manifest"]
    local = [each for each in packages if each["source"]["virtual"] or each["source"]["editable"]]
    projects = [each for each in local if "." in (each["source"]["virtual"].text, each["source"]["editable"].text)]
    projects = projects or [each for each in local if each["name"].text in manifest["members"].texts]
    reached = _walk(reading, root, packages, projects)
    for package in packages:
        is_added = not package["source"]["virtual"] and package["source"]["editable"].text != "."
        if is_added and (pythons := reached.get(package.key)):
            _add(reading, package, any_python([each for each in PYTHONS if each in pythons]))
    for each in manifest["overrides"]:
        parts = each["name"].text, each["specifier"].text, each["extras"].texts, each["marker"].text
        reading.listing.overrides += filter(None, [reading.requirement(each, *parts)])


def _walk(reading: Reading, root: Value, packages: list[Value], projects: list[Value]) -> dict[str | int, set[str]]:
    """For each package that is needed, by its place in the file: with which Pythons."""
    by_name: dict[str, list[Value]] = {}
    for package in packages:
        by_name.setdefault(package["name"].text, []).append(package)
    by_default = default_groups(reading.document(root.path.with_name("pyproject.toml")))
    start, chosen = [(each, "") for each in projects or packages], set[str]()
    for project in projects:
        name = project["name"].text
        for kind, key in (("extra", "optional-dependencies"), ("group", "dev-dependencies")):
            for extra, _ in project[key].items():
                if reading.takes(extra, by_default(extra)):
                    start.append((project, extra))
                    chosen.add(canonicalize_name(f"{kind}-{len(name)}-{name}-{extra}"))  # As markers spell it.

    @cache
    def allowed(marker: str) -> frozenset[str]:
        parsed = Marker(with_extras(marker, chosen)) if marker else None
        return frozenset(each for each in PYTHONS if holds(parsed, reading.os, [each]))

    def on(marker: Value) -> frozenset[str]:
        try:
            return allowed(marker.text)
        except (InvalidMarker, RecursionError):
            raise marker.error("A marker cannot be read.") from None

    def fork(package: Value) -> frozenset[str]:
        return frozenset[str]().union(*map(on, package["resolution-markers"])) or frozenset(PYTHONS)

    found: dict[tuple[str | int, str], set[str]] = {}
    waiting = [(package, extra, fork(package)) for package, extra in start]
    while waiting:
        package, extra, pythons = waiting.pop()
        if not (pythons := pythons - found.setdefault((package.key, extra), set())):
            continue
        found[package.key, extra] |= pythons
        lists = [package[key][extra] for key in ("optional-dependencies", "dev-dependencies")] if extra else []
        for edge in (edge for each in lists or [package["dependencies"]] for edge in each):
            name, where = edge["name"].text, pythons & on(edge["marker"])
            if where and name not in by_name:
                reading.notes.lose(
                    reading.at(package, name), f"{package['name'].text} needs it, and the lock lacks it."
                )
            for target in by_name.get(name, []):
                if all(edge[key].data in (None, target[key].data) for key in ("version", "source")):
                    waiting += [(target, each, where) for each in ("", *edge["extra"].texts)]
    return {key: pythons for (key, extra), pythons in found.items() if not extra}


def _add(reading: Reading, package: Value, marker: str) -> None:
    source = package["source"]
    place = next(filter(None, (source[key].text for key in ("editable", "directory", "path", "url"))), "")
    if source["git"]:
        address, _, commit = source["git"].text.partition("#")
        repository, _, query = address.partition("?")
        place = git_address(repository, commit, parse_qs(query).get("subdirectory", [""])[0])
    name, version, index = package["name"].text, package["version"].text, source["registry"].text
    hashes = [each["hash"].text for each in (package["sdist"], *package["wheels"])]
    reading.add(reading.requirement(package, name, version, (), marker, place, index, hashes))

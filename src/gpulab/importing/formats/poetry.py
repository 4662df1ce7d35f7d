"""Poetry's tables in pyproject.toml, and poetry.lock."""

from collections.abc import Iterable
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from poetry.core.constraints.version import parse_constraint

from gpulab.importing._lines import parsed
from gpulab.importing._markers import PYTHONS, all_of, any_python, with_extras
from gpulab.importing._places import git_address
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.pyproject import Takes
from gpulab.importing.formats.reading import Reading, is_for_developers


def _version(text: str) -> str:
    """In pip's syntax. Of alternatives, which that lacks, the newest. What Poetry cannot read stays as it is."""
    with suppress(InvalidSpecifier):
        return str(SpecifierSet(text))
    try:
        constraint = parse_constraint(text)
        found = str(constraint.flatten()[-1] if "||" in str(constraint) else constraint)
    except (ValueError, IndexError, AssertionError):
        return text
    return f"=={found}" if found[0].isdigit() else found


def _on_pythons(text: str) -> str:
    try:
        allowed = parse_constraint(text or "*")
    except (ValueError, AssertionError):
        return ""
    return any_python([each for each in PYTHONS if allowed.allows_any(parse_constraint(f"{each}.*"))] or ["2.7"])


def _names(texts: Iterable[str]) -> set[str]:
    return {canonicalize_name((text.replace("[", " ").split() or [""])[0]) for text in texts}


def read(reading: Reading, root: Value, takes: Takes) -> None:
    poetry = root["tool"]["poetry"]
    indexes = {each["name"].text.lower(): each["url"].text for each in poetry["source"] if each["name"].text}
    for source in poetry["source"]:
        if source["priority"].text != "explicit":
            reading.link(reading.at(source, source["url"].text), source["url"].text)
    optional = _names(each for name, extra in poetry["extras"].items() if takes(name, False) for each in extra.texts)
    for name, value in (item for table in _tables(poetry, takes) for item in table.items()):
        for each in value.one_or_more():
            if not each.field("optional").flag or canonicalize_name(name) in optional:
                _dependency(reading, name, each, indexes)


def _tables(poetry: Value, takes: Takes) -> list[Value]:
    tables = [poetry["dependencies"]]
    if poetry["dev-dependencies"] and takes("dev", False):
        tables.append(poetry["dev-dependencies"])
    for name, group in poetry["group"].items():
        if takes(name, not (group["optional"].flag or is_for_developers(name))):
            tables.append(group["dependencies"])
    return tables


def _dependency(reading: Reading, name: str, value: Value, indexes: dict[str, str]) -> None:
    field = value.field
    place = field("path").text or field("url").text or field("file").text
    if field("git"):
        ref = field("rev").text or field("tag").text or field("branch").text
        place = git_address(field("git").text, ref, field("subdirectory").text)
    marker = all_of(
        with_extras(field("markers").text, reading.extras),
        _on_pythons(field("python").text),
        f"sys_platform == {field('platform').text!r}" if field("platform") else "",
    )
    source, version = field("source").text.lower(), _version(field("version").text)
    index = indexes.get(source, "" if source == "pypi" else source)
    reading.add(reading.requirement(value, name, version, field("extras").texts, marker, place, index))


def read_lock(reading: Reading, root: Value) -> None:
    packages = list(root["package"])
    reading.python(root["metadata"]["python-versions"], _version(root["metadata"]["python-versions"].text))
    extras = {canonicalize_name(name): each for name, each in root["extras"].items() if reading.takes(name)}
    optional = _reached(packages, _names(each for extra in extras.values() for each in extra.texts))
    project = reading.document(root.path.with_name("pyproject.toml"))
    implied = _implied_markers(packages, project)
    # Format 2.0 does not say which group a package is of. Only the project's own lists tell.
    listed = _names(name for table in _tables(project["tool"]["poetry"], reading.takes) for name, _ in table.items())
    needed = _reached(packages, listed) if listed and not project["project"]["dependencies"] else None
    for package in reversed(packages):  # Where several versions fit, the first decides, and the lock's last is newest.
        name, source = canonicalize_name(package["name"].text), package["source"]
        groups = (package["groups"] or package["category"]).texts or ["main"]
        groups = [each for each in groups if each == "main" or reading.takes(each, not is_for_developers(each))]
        if not groups or (package["optional"].flag and groups == ["main"] and name not in optional):
            continue
        if not (package["groups"] or package["category"] or needed is None or name in needed):
            continue
        if package["groups"]:
            given = package["markers"]
            each_group = [given[each].text for each in groups] if isinstance(given.data, dict) else [given.text]
            marker = " or ".join(f"({each})" for each in each_group) if all(each_group) else ""
        else:
            marker = all_of(implied.get(name, ""), _on_pythons(package["python-versions"].text))
        kind, url = source["type"].text, source["url"].text
        if kind == "git":
            url = git_address(
                url, (source["resolved_reference"] or source["reference"]).text, source["subdirectory"].text
            )
        files = package["files"] or root["metadata"]["files"][package["name"].text]
        entry = reading.requirement(
            package,
            name,
            package["version"].text,
            marker=with_extras(marker, extras),
            place="" if kind == "legacy" else url,
            index=url if kind == "legacy" else "",
            hashes=[each["hash"].text for each in files],
        )
        reading.add(entry)


def _reached(packages: list[Value], start: set[str]) -> set[str]:
    needs = {canonicalize_name(each["name"].text): _names(dict(each["dependencies"].items())) for each in packages}
    found, waiting = set[str](), list(start)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            waiting += needs.get(name, ())
    return found


def _implied_markers(packages: list[Value], project: Value) -> dict[str, str]:
    """Before format 2.1, a package has no marker of its own. It is needed where another asks for it."""
    asked: dict[str, list[str]] = {}
    for table in (project["tool"]["poetry"], *packages):
        for name, value in table["dependencies"].items():
            for each in value.one_or_more():
                platform = f"sys_platform == {each.field('platform').text!r}" if each.field("platform") else ""
                marker = each.field("markers").text or platform
                asked.setdefault(canonicalize_name(name), []).append("" if "extra" in marker else marker)
    for own in filter(None, map(parsed, project["project"]["dependencies"].texts)):
        asked.setdefault(canonicalize_name(own.name), []).append(str(own.marker or ""))
    return {
        name: " or ".join(f"({each})" for each in sorted(set(found))) for name, found in asked.items() if all(found)
    }

"""pyproject.toml: the standard tables, and what uv and setuptools add to them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from gpulab.importing._entries import Entry
from gpulab.importing._lines import parsed, pip_line
from gpulab.importing._markers import all_of
from gpulab.importing._places import git_address
from gpulab.importing.formats import requirements
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.reading import Reading, is_for_developers

Takes = Callable[[str, bool], bool]  # Whether to read an extra or a group, given whether its tool does by default.


def default_groups(root: Value) -> Callable[[str], bool]:
    named = root["tool"]["uv"]["default-groups"].texts
    return lambda group: (group in named or named == ["all"]) and not is_for_developers(group)


def read(reading: Reading, root: Value, takes: Takes) -> None:
    project, uv = root["project"], root["tool"]["uv"]
    reading.python(project["requires-python"], project["requires-python"].text)
    chosen, listed = _chosen(root, takes)
    for value in listed:
        for entry in _with_sources(reading, root, value, chosen):
            reading.add(entry)
    for key, into in (("override", reading.listing.overrides), ("constraint", reading.listing.constraints)):
        for value in uv[f"{key}-dependencies"]:
            into += filter(None, [_plain(reading, value)])
    general = [each["url"] for each in uv["index"] if not each["explicit"].flag]
    for value in (*general, *uv["index-url"].one_or_more(), *uv["extra-index-url"].one_or_more()):
        reading.link(reading.at(value, value.text), value.text)
    for value in uv["find-links"].one_or_more():
        reading.link(reading.at(value, value.text), value.text, is_index=False)
    dynamic = root["tool"]["setuptools"]["dynamic"]
    extras = [each for name, each in dynamic["optional-dependencies"].items() if takes(name, False)]
    for table in (dynamic["dependencies"], *extras):
        for value in table["file"].one_or_more():
            requirements.include(reading, reading.at(value, value.text), root.path.parent, value.text)


def _chosen(root: Value, takes: Takes) -> tuple[set[str], list[Value]]:
    """The extras and groups that are read, also through each other, and the requirements of all that is read."""
    project, by_default = root["project"], default_groups(root)
    groups = [*root["dependency-groups"].items(), *root["tool"]["pdm"]["dev-dependencies"].items()]
    groups += [("dev", each) for each in [root["tool"]["uv"]["dev-dependencies"]] if each]
    lists = [*project["optional-dependencies"].items(), *groups]
    waiting = [name for name, _ in lists if takes(name, by_default(name))]
    chosen, found = set[str](), list[Value]()

    def take(values: Value) -> None:
        for value in values:
            if isinstance(value.data, dict):
                waiting.append(value["include-group"].text)
            elif (own := parsed(value.text)) and _same(own.name, project["name"].text):
                waiting.extend(sorted(own.extras))
            else:
                found.append(value)

    take(project["dependencies"])
    while waiting:
        if (wanted := canonicalize_name(waiting.pop(0))) not in chosen:
            chosen.add(wanted)
            for name, values in lists:
                if _same(name, wanted) and takes(name, True):
                    take(values)
    return chosen, found


def _same(one: str, other: str) -> bool:
    return canonicalize_name(one) == canonicalize_name(other)


def _plain(reading: Reading, value: Value) -> Entry | None:
    line = reading.at(value, value.text)
    return pip_line(line, value.text.removeprefix("-e "), reading.notes, value.path.parent)


def _with_sources(reading: Reading, root: Value, value: Value, chosen: set[str]) -> Iterator[Entry | None]:
    """One entry for each source that applies, and one from the usual index for where none does."""
    wanted, uv = parsed(value.text), root["tool"]["uv"]
    tables = [each for name, each in uv["sources"].items() if wanted and _same(name, wanted.name)]
    sources = [
        source
        for table in tables
        for source in table.one_or_more()
        if {canonicalize_name(each) for each in (*source["extra"].texts, *source["group"].texts)} <= chosen
    ]
    for source in sources:
        assert wanted, "it has a source"
        marker = all_of(str(wanted.marker or ""), source["marker"].text)
        named = source["index"].text
        index = next((each["url"].text for each in uv["index"] if named and each["name"].text == named), named)
        place = _place(reading, root, source, wanted.name)
        yield reading.requirement(
            value, wanted.name, str(wanted.specifier), sorted(wanted.extras), marker, place, index
        )
    if all(source["marker"] for source in sources):
        yield _plain(reading, value)


def _place(reading: Reading, root: Value, source: Value, name: str) -> str:
    if source["git"]:
        ref = source["rev"].text or source["tag"].text or source["branch"].text
        return git_address(source["git"].text, ref, source["subdirectory"].text)
    if source["workspace"].data:
        return _member(reading, root, name)
    return source["path"].text or source["url"].text


def _member(reading: Reading, root: Value, name: str) -> str:
    """The folder of a workspace's package. Where it is not there, the one that it would be likely to have."""
    folder, patterns = root.path.parent, root["tool"]["uv"]["workspace"]["members"].texts
    for pattern in filter(lambda each: not os.path.isabs(each), patterns):
        for path in sorted(folder.glob(f"{pattern.replace('**', '*').rstrip('/') or '.'}/pyproject.toml")):
            if _same(reading.document(path)["project"]["name"].text, name):
                return os.path.relpath(path.parent, folder)
    return str(Path(next(iter(patterns), "*").replace("*", name)))

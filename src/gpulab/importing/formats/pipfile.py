"""Pipenv's Pipfile and Pipfile.lock."""

from packaging.markers import default_environment

from gpulab.importing._markers import all_of
from gpulab.importing._places import git_address
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.reading import Reading

_NO_CATEGORY = ("_meta", "source", "requires", "scripts", "pipenv")


def read(reading: Reading, root: Value) -> None:
    head = root["_meta"] or root
    python = head["requires"]["python_version"] or head["requires"]["python_full_version"]
    reading.python(python, python.text)
    sources = list(head["sources"] or head["source"])
    indexes = {each["name"].text: each["url"].text for each in sources if each["name"].text}
    for first in sources[:1]:  # Pipenv takes from the others only the packages that name them.
        reading.link(reading.at(first, first["url"].text), first["url"].text)
    for category, table in root.items():
        name = "dev" if category in ("develop", "dev-packages") else category
        if category in ("packages", "default") or (category not in _NO_CATEGORY and reading.takes(name)):
            for package, value in table.items():
                _add(reading, package, value, indexes)


def _add(reading: Reading, name: str, value: Value, indexes: dict[str, str]) -> None:
    field, version = value.field, value.field("version").text
    place = field("path").text or field("file").text or (version if "/" in version else "")
    if field("git"):
        place = git_address(field("git").text, field("ref").text, field("subdirectory").text)
    conditions = (f"{key} {field(key).text}" for key in default_environment() if field(key))
    marker, index = all_of(field("markers").text, *conditions), field("index").text
    index = indexes.get(index, "" if index == "pypi" else index)
    entry = reading.requirement(
        value, name, version, field("extras").texts, marker, place, index, field("hashes").texts
    )
    reading.add(entry)

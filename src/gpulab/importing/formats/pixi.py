"""pixi.toml, and the same tables under [tool.pixi] in pyproject.toml."""

import re

from gpulab.importing._lines import conda_line
from gpulab.importing._places import git_address
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.pyproject import Takes
from gpulab.importing.formats.reading import Reading

_TARGETS = {"linux": ("unix", "linux", "linux-64"), "windows": ("win", "win-64")}


def read(reading: Reading, root: Value, takes: Takes) -> None:
    workspace = root["workspace"] or root["project"]
    reading.listing.name = workspace["name"].text or reading.listing.name
    features = _features(root, takes)
    conda: dict[str, Value] = {}
    pypi: dict[str, Value] = {}
    for table in (workspace, *features):
        for channel in table["channels"]:
            text = (channel["channel"] if isinstance(channel.data, dict) else channel).text
            reading.channel(reading.at(channel, text))
        _options(reading, table["pypi-options"])
    for feature in features:
        conda.clear()
        pypi.clear()
        for table in (feature, *(feature["target"][each] for each in _TARGETS[reading.os])):  # The last one decides.
            conda |= [*table["host-dependencies"].items(), *table["dependencies"].items()]
            pypi |= table["pypi-dependencies"].items()
        for name, value in conda.items():
            _conda(reading, name, value)
        for name, value in pypi.items():
            _pypi(reading, name, value)


def _features(root: Value, takes: Takes) -> list[Value]:
    """Those of the environments and features that were asked for, or else those of the default environment."""
    environments = dict(root["environments"].items())
    default = environments.pop("default", None)
    chosen = [each for name, each in environments.items() if takes(name, False)] or ([default] if default else [])
    tables = [each for each in chosen if isinstance(each.data, dict)]
    names = {name for each in chosen for name in (each["features"] if each in tables else each).texts}
    features = [each for name, each in root["feature"].items() if takes(name, name in names)]
    return features if tables and all(each["no-default-feature"].flag for each in tables) else [root, *features]


def _options(reading: Reading, options: Value) -> None:
    for value in (*options["index-url"].one_or_more(), *options["extra-index-urls"]):
        reading.link(reading.at(value, value.text), value.text)
    for value in options["find-links"]:
        place = (value["url"] or value["path"]).text
        reading.link(reading.at(value, place), place, is_index=False)
    for name, value in options["dependency-overrides"].items():
        reading.listing.overrides += filter(None, [reading.requirement(value, name, value.field("version").text)])


def _conda(reading: Reading, name: str, value: Value) -> None:
    channel, build = value.field("channel").text, value.field("build").text
    version = re.sub(r"\s*([,|<>=!~]+)\s*", r"\1", value.field("version").text) or "*"
    text = f"{channel}::" * bool(channel) + f"{name} {version} {build}".strip()
    line = reading.at(value, text)
    if any(value.field(key) for key in ("path", "git", "url")):
        reading.notes.lose(line, "gpulab takes conda's packages only from conda-forge.")
    else:
        reading.add(conda_line(line, text, reading.notes))


def _pypi(reading: Reading, name: str, value: Value) -> None:
    field = value.field
    place = field("path").text or field("url").text
    if field("git"):
        ref = field("rev").text or field("tag").text or field("branch").text
        place = git_address(field("git").text, ref, field("subdirectory").text)
    version, marker, index = field("version").text, field("env-markers").text, field("index").text
    reading.add(reading.requirement(value, name, version, field("extras").texts, marker, place, index))

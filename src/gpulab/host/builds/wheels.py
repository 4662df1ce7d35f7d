"""Where a wheel's files go, as the wheel specification has it."""

from __future__ import annotations

import base64
import configparser
import csv
import io
import posixpath
import re

from gpulab.host.builds.layout import Item, Layout, Written, command, linked, sha256_of
from gpulab.host.builds.prefix import Prefix
from gpulab.host.errors import StepError
from gpulab.host.steps import Package
from gpulab.host.store.entries import Entry

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")


def project(name: str) -> str:
    """Of a wheel, or of a folder of metadata."""
    return re.sub(r"[_.]+", "_", re.split(r"-|\.egg-info", name.rpartition("/")[2])[0]).lower()


def _script(entry: Entry, name: str, prefix: Prefix) -> Item:
    with open(linked(entry, name).source, "rb") as stream:
        is_python = stream.read(8) == b"#!python"
        if not is_python and entry.files[name].mode & 0o100:
            return linked(entry, name)
    content = entry.read(name)
    return Written(f"#!{prefix.python}\n".encode() + content.partition(b"\n")[2] if is_python else content, True)


def _commands(entry: Entry, info: str, prefix: Prefix) -> Layout:
    listed = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False, allow_no_value=True)
    listed.optionxform = str  # type: ignore[assignment, method-assign]
    if f"{info}/entry_points.txt" in entry.files:
        lines = entry.read(f"{info}/entry_points.txt").decode().splitlines()
        listed.read_file(line.strip() for line in lines)
    groups = (listed[each] for each in ("console_scripts", "gui_scripts") if each in listed)
    targets = {name: target for group in groups for name, target in group.items() if target}
    if project(info) == "pip" and "pip" in targets:  # Its wheel names the Python that it was made with.
        targets = dict.fromkeys(("pip", "pip3", f"pip{prefix.series}"), targets["pip"])
    return {path: item for name, target in targets.items() for path, item in command(prefix, name, target).items()}


def _record(found: Layout, info: str, site: str) -> Written:
    def row(name: str, item: Item) -> tuple[str, str, int]:
        digest = base64.urlsafe_b64encode(bytes.fromhex(sha256_of(item))).decode().rstrip("=")
        size = len(item.content) if isinstance(item, Written) else item.file.size  # type: ignore[union-attr]
        path = name[len(site) + 1 :] if name.startswith(site) else posixpath.relpath(f"/{name}", f"/{site}")
        return path, f"sha256={digest}", size

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [*(row(*each) for each in found.items()), (f"{info}/RECORD", "", "")]
    )
    return Written(text.getvalue().encode())


def layout(package: Package, entry: Entry, prefix: Prefix) -> Layout:
    info = next(filter(_METADATA.fullmatch, entry.files), "").partition("/")[0]
    if not info:
        raise StepError(f"{package['name'].rpartition('/')[2]} is no wheel: it has no metadata. Replace it.")
    site, data = prefix.site, f"{info[: -len('dist-info')]}data/".lower()
    headers = "Include" if prefix.windows else f"include/python{prefix.series}"
    places = {"purelib": f"{site}/", "platlib": f"{site}/", "headers": f"{headers}/{project(info)}/", "data": ""}
    found: Layout = {}
    for name in entry.files:
        if name[: len(data)].lower() != data:
            found[f"{site}/{name}"] = linked(entry, name)
            continue
        kind, _, rest = name[len(data) :].partition("/")
        if kind == "scripts":
            found[f"{prefix.scripts}/{rest}"] = _script(entry, name, prefix)
        elif kind in places:
            found[places[kind] + rest] = linked(entry, name)
    found.update(_commands(entry, info, prefix))
    found[f"{site}/{info}/INSTALLER"] = Written(b"gpulab\n")
    found.pop(f"{site}/{info}/RECORD", None)
    return {**found, f"{site}/{info}/RECORD": _record(found, info, site)}

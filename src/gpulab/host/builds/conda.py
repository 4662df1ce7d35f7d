"""Where a conda package's files go, as conda's own installer has it."""

from __future__ import annotations

import json
import os
import posixpath
import re
import shlex

from gpulab.host.builds.layout import Item, Layout, Symlink, Written, command, linked
from gpulab.host.builds.prefix import Prefix
from gpulab.host.commands import execute
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Package, Params
from gpulab.host.store.entries import Entry

_OLD_PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
_ZIP_END = b"PK\x05\x06"
_SMALL = 1 << 20


def _info(entry: Entry, name: str) -> Params:
    return dict(json.loads(entry.read(f"info/{name}"))) if f"info/{name}" in entry.files else {}


def _details(entry: Entry) -> dict[str, Params]:
    """By path. Packages from before 2017 list only the files that hold their prefix."""
    if "info/paths.json" in entry.files or "info/has_prefix" not in entry.files:
        return {each["_path"]: each for each in _info(entry, "paths.json").get("paths", [])}
    lines = (shlex.split(line, posix=False) for line in entry.read("info/has_prefix").decode().splitlines() if line)
    rows = ([word.strip("\"'") for word in [_OLD_PLACEHOLDER, "text", *words][-3:]] for words in lines)
    return {path.replace("\\", "/"): {"prefix_placeholder": old, "file_mode": mode} for old, mode, path in rows}


def _with_prefix(content: bytes, details: Params, prefix: Prefix) -> bytes:
    """The folder that the package was built in becomes the build's."""
    old, new = str(details["prefix_placeholder"]).encode(), prefix.folder.encode()
    if details.get("file_mode") != "binary":
        return content.replace(old, new.replace(b"\\", b"/"))
    if prefix.windows:  # Only a script's launcher is changed there.
        return content.replace(old, new) if _ZIP_END in content[-1024:] else content
    if len(new) > len(old):
        raise StepError(f"A conda package has no room for the path {prefix.folder}. Choose a shorter gpulab_root.")
    # Each string keeps its length, so that nothing in the program moves.
    strings = re.compile(re.escape(old) + rb"[^\0]*\0")
    return strings.sub(lambda found: found[0].replace(old, new).ljust(len(found[0]), b"\0"), content)


def _post_link(index: Params, prefix: Prefix) -> str:
    return f"{prefix.scripts}/.{index['name']}-post-link.{'bat' if prefix.windows else 'sh'}"


def _file(entry: Entry, name: str, details: Params, prefix: Prefix, has_script: bool) -> Item:
    file = entry.files[name]
    if "prefix_placeholder" in details and not (prefix.windows and name.endswith((".dll", ".pyd", ".lib"))):
        return Written(_with_prefix(entry.read(name), details, prefix), bool(file.mode & 0o100))
    # A script may write into its package's files. On Windows, a build is in use while its own python.exe is loaded.
    apart = details.get("no_link") or (has_script and file.size < _SMALL) or name in ("python.exe", "pythonw.exe")
    return linked(entry, name)._replace(apart=bool(apart))


def layout(package: Package, entry: Entry, prefix: Prefix) -> Layout:
    index, details = _info(entry, "index.json"), _details(entry)
    has_script = _post_link(index, prefix) in entry.files
    found: Layout = {
        name: _file(entry, name, details.get(name, {}), prefix, has_script)
        for name in entry.files
        if not name.startswith("info/")
    }
    for name, target in entry.links.items():
        if not prefix.windows:
            found[name] = Symlink(target)
        elif item := found.get(posixpath.normpath(posixpath.join(name, "..", target))):
            found[name] = item
    if index.get("noarch") == "python":
        moved = {"site-packages": prefix.site, "python-scripts": prefix.scripts}
        parts = ((name.partition("/"), item) for name, item in found.items())
        found = {moved.get(top, top) + slash + rest: item for (top, slash, rest), item in parts}
        for line in _info(entry, "link.json").get("noarch", {}).get("entry_points") or []:
            name, _, target = line.partition("=")
            found.update(command(prefix, name.strip(), target))
    name = package["name"].rpartition("/")[2]
    origin = {"channel": package["source"], "fn": name, "sha256": package["sha256"], "size": package["size"]}
    record = json.dumps({**index, **origin, "url": "", "files": sorted(found)})
    return {**found, f"conda-meta/{re.sub(r'[.](conda|tar.bz2)$', '', name)}.json": Written(record.encode())}


def history(packages: list[Package]) -> Layout:
    """conda knows an environment by this file."""
    return {"conda-meta/history": Written(b"")} if any(each["kind"] == "conda" for each in packages) else {}


def run_post_link(root: Root, build: str, entry: Entry, prefix: Prefix) -> None:
    index, folder = _info(entry, "index.json"), root.build(build)
    if (script := _post_link(index, prefix)) not in entry.files:
        return
    with root.scratch() as scratch:
        options = root.system.process_options(scratch, folder, root.lock)
        options["env"].update(PREFIX=str(folder), CONDA_PREFIX=str(folder), PKG_BUILDNUM=str(index["build_number"]))
        options["env"].update(PKG_NAME=index["name"], PKG_VERSION=index["version"])
        shell = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c"] if prefix.windows else ["bash"]
        execute(f"The script that sets up {index['name']}", [*shell, str(folder / script)], scratch, options)
    root.remove(folder / ".messages.txt")

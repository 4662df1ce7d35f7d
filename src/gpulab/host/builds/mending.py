"""Repairing complete builds where they are, so that a rollback and users' environments get the repair too."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gpulab.host import files, probe
from gpulab.host.builds import damage, manifest
from gpulab.host.builds.bytecode import of_hooks
from gpulab.host.builds.contents import Contents
from gpulab.host.builds.layout import Layout, Linked, Written, place
from gpulab.host.errors import StepError, shown
from gpulab.host.root import Root
from gpulab.host.steps import Package, Params, key_of, packages_of
from gpulab.host.store import entries

_MARK = "GPULAB-BYTECODE:"
# For the stack's own Python, which may be 3.5. Python writes bytecode whenever it can, so that has no hash. It trusts
# a file whose header is right.
_BROKEN_BYTECODE = f"""\
import importlib.util, json, marshal, os, sys
with open(sys.argv[1]) as stream:
    prefix = json.load(stream)
header, broken = 16 if sys.version_info >= (3, 7) else 12, []
for parent, _, names in os.walk(prefix):
    for name in names if os.path.basename(parent) == "__pycache__" else []:
        try:
            with open(os.path.join(parent, name), "rb") as stream:
                content = stream.read()
            if content.startswith(importlib.util.MAGIC_NUMBER) and len(content) >= header:
                marshal.loads(content[header:])
        except OSError:
            continue
        except Exception:
            broken.append(os.path.relpath(os.path.join(parent, name), prefix).replace(os.sep, "/"))
print({_MARK!r} + json.dumps(broken))
"""


def _broken_bytecode(root: Root, build: str, unprivileged: bool) -> list[str] | None:
    """None if the build's Python does not run."""
    texts = {"probe.py": _BROKEN_BYTECODE, "request.json": json.dumps(str(root.build(build)))}
    _, finished, said = probe.output_of(root, build, texts, unprivileged).rpartition(_MARK)
    return list(json.loads(said.splitlines()[0])) if finished else None


def _read_in_full(root: Root, build: str, unprivileged: bool) -> manifest.Inspection:
    recorded = {
        name: each for name, each in manifest.recorded_hashes(root, build).items() if not manifest.may_change(name)
    }
    names = sorted(name for name, each in manifest.hashes(root, build, recorded, {}).items() if each != recorded[name])
    if not names and build.startswith("env-"):
        if (broken := _broken_bytecode(root, build, unprivileged)) is None:
            return manifest.Inspection("its Python does not run")
        names = broken
    return manifest.Inspection(f"{shown(names[0])} was changed", names) if names else manifest.Inspection()


def audit(root: Root, params: Params) -> Params:
    """Reads every file of some builds, for damage that has left sizes and times as they were. It changes nothing."""
    found = {build: _read_in_full(root, build, params["unprivileged"]) for build in params["builds"]}
    return {"changed": False, **damage.report(root, found)}


def _restore_times(root: Root, build: str, names: list[str]) -> None:
    """Bytecode is valid only while its source has the time that it had."""
    recorded = manifest.listed(root, build)
    for name in names:
        time = int(recorded[name].split(" ")[1])
        os.utime(files.inside(root.build(build), name), (time, time))


def _restore_folders(root: Root, build: str) -> None:
    folder = root.build(build)
    for name in () if root.system.windows else root.system.listing(folder, True):
        if name.endswith("/"):
            os.chmod(folder / name, 0o755)


def _place_safely(root: Root, folder: Path, layout: Layout) -> None:
    """A package that was brought again replaces whole files too, so it has to be on the disk first."""
    root.system.flush(root.path, (item.source for item in layout.values() if isinstance(item, Linked)))
    place(root, folder, layout)


def _relink(root: Root, contents: Contents, extras: list[str]) -> None:
    build = contents.recipe["build"]
    folder, recorded = root.build(build), manifest.listed(root, build).keys() - set(extras)
    _restore_folders(root, build)
    whole = contents.layout()
    layout = {name: item for name, item in whole.items() if name in recorded or "__pycache__/" in name}
    _place_safely(root, folder, {name: item for name, item in layout.items() if not manifest.may_change(name)})
    if contents.recipe["python"]:
        # Python and pip have written bytecode that the layout lacks.
        broken = _broken_bytecode(root, build, unprivileged=False)
        written = (name for name in files.walk(folder) if name.endswith(".pyc") and "__pycache__/" in name)
        for name in set(written if broken is None else broken) - whole.keys():
            root.unlink(files.inside(folder, name))
    bytecode = contents.bytecode()
    _place_safely(root, folder, bytecode)
    _restore_times(
        root,
        build,
        [name for name in recorded if isinstance(layout.get(name), Written) and not manifest.may_change(name)],
    )
    root.system.flush(folder, [*layout, *bytecode])


def _copy_from_store(root: Root, build: str, names: list[str]) -> None:
    """For a build that has no recipe. It is mended only if the store has each of its damaged files."""
    recorded, stored = manifest.recorded_hashes(root, build), (entries.read(root, key) for key in entries.keys(root))
    sources = {
        file.sha256: files.inside(entry.folder, name) for entry in stored if entry for name, file in entry.files.items()
    }
    wanted = {name: sources.get(recorded.get(name, ""), "") for name in names}
    if all(source and files.sha256(source) == recorded[name] for name, source in wanted.items()):
        with root.scratch() as scratch:
            for name, source in wanted.items():
                (root.build(build) / name).parent.mkdir(parents=True, exist_ok=True)
                files.put_in_place(Path(shutil.copy(source, scratch / "draft")), root.build(build) / name)
        _restore_times(root, build, names)
        root.system.flush(root.build(build), names)


def _sharing_this_runs_packages(root: Root) -> list[str]:
    """When a package was brought or compiled again, the builds that were made before still link its damaged files."""

    @lru_cache(maxsize=None)
    def is_new(key: str) -> bool:
        entry = entries.read(root, key)
        return bool(entry and entry.run == root.run)

    found: list[str] = []
    for build in damage.in_order(manifest.complete_builds(root)):
        stored = manifest.recipe(root, build)
        if stored and (any(map(is_new, stored["entries"])) or set(stored["recipe"]["uses"]) & set(found)):
            found.append(build)
    return found


def _mend(root: Root, build: str, read: dict[str, entries.Entry]) -> tuple[list[Package], str]:
    """Returns the packages that the store lacks for it, or else the damage that is left."""
    stored, found = manifest.recipe(root, build), manifest.inspect(root, build)
    if found.changed is None:
        return [], found.damage
    if not stored:
        _copy_from_store(root, build, list(found.changed))
        return [], manifest.inspect(root, build).damage
    contents = Contents(root, stored["recipe"], read=read)
    if contents.lacking:
        return [each for each in packages_of(stored["recipe"]) if key_of(each) in contents.lacking], ""
    with suppress(FileNotFoundError):  # A toolkit that gpulab does not keep has lost a file.
        _relink(root, contents, stored["extras"])
    if left := manifest.inspect(root, build).damage:
        files.remove(manifest.record_path(root, build, "recipe"))  # So the next run makes a new build.
    return [], left


def mend(root: Root, params: Params) -> Params:
    """Returns, by build, the packages that have to be brought first, and the damage that is left."""
    read: dict[str, entries.Entry] = {}
    with root.step():
        found = {build: _mend(root, build, read) for build in damage.in_order(params["builds"])}
        others = _sharing_this_runs_packages(root) if params["others"] else []
        found.update({build: _mend(root, build, read) for build in others if build not in found})
    return {
        "changed": True,
        "lacking": {build: packages for build, (packages, _) in found.items() if packages},
        "left": {build: found[build][1] for build in params["builds"] if found[build][1]},
    }


def refresh(root: Root, params: Params) -> Params:
    """Updates an intact build's hooks, gives its files their times back, and completes its manifest."""
    build = params["build"]
    with root.step():
        found = manifest.inspect(root, build)
        if found.damage:
            raise StepError(f"{build} changed during this run: {found.damage}. Run again.")
        manifest.forget_origins(root, build)
        for name, text in params["files"].items():
            files.write_file(root.build(build) / name, text)
        _restore_times(root, build, list(found.touched))
        root.system.flush(root.build(build), of_hooks(root, build))
        if found.stale and manifest.inspect(root, build).stale:
            # The old hashes stay, so that damage which has not been seen yet does not become the record.
            listing, known = root.system.listing(root.build(build), True), manifest.recorded_hashes(root, build)
            manifest.seal(root, build, manifest.uses(root, build), listing, known)
    return {"changed": True}

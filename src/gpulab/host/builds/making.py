"""Making a build from its recipe."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from gpulab.host import files
from gpulab.host.builds import conda, manifest
from gpulab.host.builds.bytecode import of_hooks
from gpulab.host.builds.contents import Contents
from gpulab.host.builds.layout import Layout, Linked, Symlink, place, sha256_of
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Params, Recipe


def _begin(root: Root, contents: Contents) -> None:
    build = contents.recipe["build"]
    root.forget(f"unfinished/{build}")
    place(root, manifest.start(root, build), contents.conda_layout())
    for _, entry in contents.of_kind("conda"):
        conda.run_post_link(root, build, entry, contents.prefix)


def _remove_superseded(root: Root, folder: Path, names: set[str]) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            root.unlink(files.inside(folder, name))
    for name in {name.rpartition("/")[0] for name in names}:
        with suppress(OSError):  # It is not empty.
            os.removedirs(files.inside(folder, name))


def _require_expected(recipe: Recipe, folder: Path) -> None:
    patterns = recipe["overlay"]["expected"] if recipe["overlay"] else []
    if missing := [each for each in patterns if not any(path.exists() for path in folder.glob(each))]:
        raise StepError(f"The toolkit and cuDNN hold no {', '.join(missing)}. Are they the versions that are named?")


def _seal(root: Root, contents: Contents, layout: Layout, bytecode: Layout) -> None:
    build = contents.recipe["build"]
    listing = root.system.listing(root.build(build), True)
    known = {
        name: item.file.sha256
        for name, item in layout.items()
        if isinstance(item, Linked) and item.file and f"{listing.get(name)} ".startswith("%d %d " % item.file[1:3])  # noqa: UP031
    }
    hashes = manifest.hashes(root, build, listing, known)

    def is_from_layout(name: str) -> bool:
        item = layout.get(name)
        if isinstance(item, Symlink):
            return item.target == listing[name]
        return item is not None and sha256_of(item) == hashes.get(name)

    # What a package's script has written cannot be put back by itself.
    extras = [name for name in listing if not is_from_layout(name) and not name.endswith("/")]
    manifest.write_recipe(root, build, {"recipe": contents.recipe, "entries": contents.keys, "extras": extras})
    manifest.seal(root, build, contents.recipe["uses"], listing, hashes, [*bytecode, *of_hooks(root, build)])


def _finish(root: Root, contents: Contents, is_on_disk: bool) -> None:
    folder, before, layout = root.build(contents.recipe["build"]), contents.conda_layout(), contents.layout()
    _remove_superseded(root, folder, before.keys() - layout.keys())
    place(root, folder, {name: item for name, item in layout.items() if not (is_on_disk and item == before.get(name))})
    _require_expected(contents.recipe, folder)
    with ThreadPoolExecutor(1) as pool:
        flushed = pool.submit(root.system.flush, folder, [])  # The disk writes while the processors compile.
        bytecode = contents.bytecode()
        place(root, folder, bytecode)
        manifest.forget_origins(root, contents.recipe["build"])
        flushed.result()  # Linux reports a failed write only once.
        _seal(root, contents, layout, bytecode)


def build(root: Root, params: Params) -> Params:
    """An environment takes two steps, `python` and `wheels`. Any other build is `whole` in one.

    If the store lacks a package, or has it damaged, nothing is changed and the result names it.
    """
    recipe, step = params["recipe"], params["step"]
    name, unfinished = recipe["build"], f"unfinished/{recipe['build']}"
    with root.step():
        begun = root.read(unfinished).get("run") if root.build(name).exists() else None
        if step == "python" and begun:
            return {"changed": False, "lacking": []}
        if step == "wheels" and not begun:
            raise StepError(f"{name} has no Python yet. Run site.yml without --tags or --skip-tags.")
        manifest.require(root, [] if step == "python" else recipe["uses"])
        contents = Contents(root, recipe, only_conda=step == "python")
        if contents.lacking:
            return {"changed": False, "lacking": contents.lacking}
        if step != "wheels":
            _begin(root, contents)
        if step == "python":
            root.write(unfinished, {"run": root.run})
        else:
            # From here until the build is complete, an interruption makes the next run start from a new Python.
            root.forget(unfinished)
            # What an earlier run placed may have been lost in a power cut.
            _finish(root, contents, is_on_disk=step == "whole" or begun == root.run)
    return {"changed": True, "lacking": []}

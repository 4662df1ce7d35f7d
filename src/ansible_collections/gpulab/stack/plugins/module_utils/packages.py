"""Installing locked conda packages and wheels into a build, offline."""

from __future__ import annotations

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Callable

from ansible_collections.gpulab.stack.plugins.module_utils import ahead, manifest
from ansible_collections.gpulab.stack.plugins.module_utils.entry import Params
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError

LARGE = 4_000_000
MOST_WORKERS = 8  # Others may be training on this machine.


def extract(root: Root, archive: str, folder: Path, scratch: Path) -> None:
    try:
        ahead.place(root, os.path.basename(archive)).rename(folder)
    except OSError:
        root.execute("micromamba", [root.program("micromamba"), "package", "extract", archive, str(folder)], scratch)


def unpack_ahead(root: Root, archive: str) -> None:
    """A large conda package, for the role that installs it. That role also reports a package that does not unpack."""
    folder = ahead.place(root, os.path.basename(archive))
    if os.path.getsize(archive) > LARGE and not folder.exists():
        with suppress(StepError, OSError), root.scratch() as scratch:
            extract(root, archive, scratch / "package", scratch)
            folder.parent.mkdir(parents=True, exist_ok=True)
            (scratch / "package").rename(folder)


def _fill_package_cache(root: Root, archives: list[str], cache: Path, scratch: Path) -> None:
    """Unpack the large packages beforehand. micromamba would copy each archive and hash it twice, verified as it is."""

    def add(archive: str) -> None:
        name = os.path.basename(archive)
        info = cache / re.sub(r"\.(conda|tar\.bz2)$", "", name) / "info"
        extract(root, archive, info.parent, scratch)
        record = {**json.loads((info / "index.json").read_bytes()), "fn": name, "url": f"file://{archive}"}
        (info / "repodata_record.json").write_text(json.dumps(record))

    cache.mkdir(parents=True)
    large = sorted((each for each in archives if os.path.getsize(each) > LARGE), key=os.path.getsize, reverse=True)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS)) as pool:
        list(pool.map(add, large))


def _name_the_channel(prefix: Path) -> None:
    """`conda list` would otherwise show the cache folder that the files came through."""
    for path in prefix.glob("conda-meta/*.json"):
        path.write_text(json.dumps({**json.loads(path.read_bytes()), "channel": "conda-forge"}))


def make_prefix(root: Root, params: Params, wait: Callable[[], None]) -> Params:
    name = params["build"]
    if not params["complete"] and root.read(f"unfinished/{name}") and root.build(name).exists():
        return {"changed": False}
    root.forget(f"unfinished/{name}")
    with root.scratch() as scratch:
        prefix = manifest.start(root, name)
        listing = scratch / "packages.txt"
        listing.write_text("\n".join(["@EXPLICIT", *(f"file://{path}" for path in params["packages"]), ""]))
        # The package cache is thrown away, so that a repair never links to files that share the damage.
        _fill_package_cache(root, params["packages"], scratch / "mamba" / "pkgs", scratch)
        options = ["--yes", "--offline", "--no-rc", "--safety-checks=disabled", "--root-prefix", str(scratch / "mamba")]
        options += [] if params["complete"] else ["--no-pyc"]  # An environment is compiled once it has its wheels.
        command = [root.program("micromamba"), "create", *options, "--prefix", str(prefix), "--file", str(listing)]
        root.execute("micromamba", command, scratch)
    _name_the_channel(prefix)
    if params["complete"]:
        manifest.seal(root, name, params["files"] or {}, [])
    else:
        root.write(f"unfinished/{name}", {})
    return {"changed": True}


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").splitlines() if path.exists() else []


def name_cudnn_in_full(prefix: Path) -> None:
    """cuDNN first asks for its parts by their full version, a name that its wheels lack. For the start-up hook."""
    for metadata in prefix.glob("lib/python3.*/site-packages/nvidia_cudnn_cu*-*.dist-info"):
        major, *rest = metadata.stem.partition("-")[2].split(".")[:3]
        for part in metadata.parent.glob(f"nvidia/*/lib/libcudnn_*.so.{major}"):
            link = prefix / "lib" / ".".join([part.name, *rest])
            if not os.path.lexists(link):
                link.symlink_to(part.relative_to(link.parent))


def install_wheels(root: Root, params: Params, wait: Callable[[], None]) -> Params:
    name = params["build"]
    python = str(root.build(name) / "bin" / "python")
    wait()
    if not root.read(f"unfinished/{name}"):
        raise StepError(f"{name} has no Python yet. Run site.yml without --tags or --skip-tags.")
    # From here until the build is complete, an interruption makes the next run start from a new Python.
    root.forget(f"unfinished/{name}")
    request = {key: params.get(key) for key in ("build", "packages", "pip", "donors", "identities", "keep")}
    with root.scratch() as scratch:
        (scratch / "request.json").write_text(json.dumps({**request, "root": str(root.path), "uv": root.program("uv")}))
        ahead.take_wheels(root, name, scratch / "uv")
        (scratch / "finisher.py").write_text(params["finisher"])
        root.execute("Installing the packages", [python, "-I", "-B", "finisher.py"], scratch, NO_GCE_CHECK="true")
        lacking, hashes = (_lines(scratch / name) for name in ("lacking.txt", "hashes.txt"))
    if lacking:
        root.write(f"unfinished/{name}", {})
    else:
        name_cudnn_in_full(root.build(name))
        manifest.seal(root, name, params["files"], params["uses"], {line[:-65]: line[-64:] for line in hashes})
    return {"changed": not lacking, "lacking": lacking}

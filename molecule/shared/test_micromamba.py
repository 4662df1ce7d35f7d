"""A build of real conda packages is what micromamba makes of them."""

import hashlib
import os
import re
import shutil

import pytest

from gpulab.fetch.file import package_of
from gpulab.host.builds import making
from gpulab.host.linux.system import Linux
from gpulab.host.root import Root
from gpulab.host.store.unpack import unpack
from gpulab.lock import conda
from gpulab.lock.lab import Lab
from testlab.base import PROJECT, STATE, run, write
from testlab.conda_programs import program

LAB, FOLDER = Lab(PROJECT / "versions.yml"), STATE / "labs/micromamba"
SETS = {
    "conda": lambda: LAB.read_lock().tools["linux"].conda,
    "toolkit": lambda: LAB.read_lock().stacks["current"]["linux"].toolkit,
    "old": lambda: conda.as_files(conda.Solver(FOLDER / "solver").solve("linux", ["python=3.5"])),
    "with scripts": lambda: conda.as_files(conda.Solver(FOLDER / "solver").solve("linux", ["graphviz", "ffmpeg"])),
}


def contents(prefix):
    """Each installer writes its own records and scripts for entry points, and gpulab drops packages' origins."""
    found = {}
    for path in prefix.rglob("*"):
        name = path.relative_to(prefix).as_posix()
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_file() and not name.endswith((".pyc", "direct_url.json", ".messages.txt")):
            content = path.read_bytes()
            # micromamba runs the script that writes this before the SVG loader is there. gpulab runs scripts last.
            if name.endswith("loaders.cache"):
                content = re.sub(rb'"[^"\n]*_svg\.so"\n.*?\n\n', b"", content, flags=re.DOTALL)
            is_own = name.startswith("conda-meta/") or (name.startswith("bin/") and b"    sys.exit(" in content[-99:])
            found[name] = path.stat().st_mode & 0o100, is_own or hashlib.sha256(content).hexdigest()
    return found


@pytest.mark.parametrize("name", SETS)
def test_the_same_files_with_the_same_content(name):
    shutil.rmtree(FOLDER, ignore_errors=True)
    store, root = LAB.store(), Root(str(FOLDER / "root"), "run", Linux())
    files = store.fetch_all(SETS[name]())
    root.write("claim", {"run": "run"})
    for file in files:
        unpack(root, package_of(file), store.fetch(file))
    recipe = {"build": "conda-1", "packages": list(map(package_of, files)), "files": {}, "uses": []}
    recipe |= {"python": dict(file.package for file in files).get("python", ""), "launchers": None, "overlay": None}
    making.build(root, {"recipe": recipe, "step": "whole"})
    ours = contents(prefix := root.build("conda-1"))
    shutil.rmtree(root.path)
    write(FOLDER / "list.txt", "\n".join(["@EXPLICIT", *(store.fetch(file).as_uri() for file in files)]))
    options = ["--yes", "--offline", "--no-rc", "--no-pyc", "--root-prefix", FOLDER / "mamba", "--prefix", prefix]
    micromamba = program("micromamba", "micromamba")
    run(micromamba, "create", *options, "--file", FOLDER / "list.txt", env=os.environ | {"HOME": str(FOLDER)})
    theirs = contents(prefix)
    shutil.rmtree(FOLDER)
    assert len(ours) > 1000
    assert sorted({name for name, _ in ours.items() ^ theirs.items()}) == []

"""Completes a new environment, on Linux and on Windows. Its own Python runs this, in a scratch folder.

It reads request.json there. It leaves either lacking.txt, with the archives that it needs after all, having changed
nothing; or hashes.txt, with the files whose hashes it knows.
"""

import json
import os
import pathlib
import shutil
import subprocess
import sys
import zipfile

from . import finish, reuse
from .frameworks.flavours import name_the_flavour

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterable, List


def _write_lines(name: str, lines: "Iterable[str]") -> None:
    with open(name, "wb") as stream:
        stream.write("\n".join(lines).encode("utf-8", "surrogateescape"))


def _install(paths: "List[str]", request: "Dict[str, Any]") -> None:
    if not paths:
        return
    if request["pip"]:
        program = [sys.executable, "-I", os.path.join(request["pip"], "pip")]
        command = program + ["install", "--isolated", "--no-cache-dir", "--no-compile"]
    else:
        options = ["--no-config", "--cache-dir", os.path.abspath("uv"), "--offline", "--python", sys.executable]
        command = [request["uv"], "pip", "install"] + options
    # A Windows command line is too short for the paths.
    _write_lines("requirements.txt", (pathlib.Path(path).as_uri() for path in paths))
    command += ["--no-index", "--no-deps", "--no-build-isolation", "--requirement", "requirements.txt"]
    status = subprocess.call(command, env=dict(os.environ, PIP_CONFIG_FILE=os.devnull))
    if status:
        sys.exit(status)


def main() -> None:
    with open("request.json", encoding="utf-8") as stream:
        request = json.load(stream)
    root, packages, identities = request["root"], request["packages"], request["identities"] or {}
    prefix = os.path.normpath(os.path.join(root, "builds", request["build"]))
    wheels = [path for path in packages if path.endswith(".whl")]
    named = {path: identities[path] for path in wheels if path in identities}
    donors = [os.path.join(os.path.dirname(prefix), name) for name in request["donors"] or []]
    proven = reuse.prove(prefix, donors, set(named.values()))
    new = [path for path in wheels if named.get(path) not in proven]
    lacking = [path for path in new if not os.path.exists(path)]
    if lacking:
        _write_lines("lacking.txt", lacking)
        return
    for path in new:
        if not zipfile.is_zipfile(path):
            sys.exit("%s is no wheel, though it has the locked hash. Replace it." % os.path.basename(path))
    # The installer goes first, so that it cannot write through a link into another build.
    _install(new, request)
    # Deleted now, a file that is then replaced by a link to its twin is never written to the disk.
    shutil.rmtree("uv", ignore_errors=True)
    known = {}  # type: Dict[str, str]
    for identity in sorted(proven):
        known.update(reuse.take(prefix, proven[identity]))
    # Source archives are built with the setuptools that came with the wheels.
    _install([path for path in packages if path not in wheels], request)
    programs = os.path.dirname(request["uv"])
    archives = (request["keep"] or []) + [os.path.join(programs, name) for name in os.listdir(programs)]
    hashes = reuse.record(prefix, named, archives, known)
    name_the_flavour(finish.site_packages(prefix))
    finish.main(root, request["build"])
    _write_lines("hashes.txt", ("%s\t%s" % each for each in hashes.items()))

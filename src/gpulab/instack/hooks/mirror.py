"""What a virtual environment needs so that pip and uv install into it, and only what the stack lacks.

uv looks only into the environment's own site-packages. So each of the stack's packages gets an entry there, with its
name, version and requirements and no files.
"""

import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress

import _gpulab_names as names
import _gpulab_venv as venv
from _gpulab_startup import SITE, WINDOWS

MYPY = False
if MYPY:
    from typing import Dict, List, Tuple

# Packages ask for the second name, and the first answers that.
ALIASES = {"tensorflow-cpu": "tensorflow", "tensorflow-gpu": "tensorflow"}
_FIELDS = re.compile(r"(?m)^(?:Name|Version|Requires-Dist|Provides-Extra): .*")
_EXE = ".exe" * WINDOWS
REAL_UV = "uv-itself" + _EXE


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(folder: str) -> "Dict[str, Tuple[str, str]]":
    """By name: the version, and the path of the metadata. Mirrored entries do not count."""
    found = {}
    for entry in names.entries(folder):
        parts = re.fullmatch(r"([^-]+)-([^-]+).*\.(?:dist|egg)-info", entry)
        if parts and names.text_of(folder, entry, "INSTALLER") != venv.MIRRORED:
            # The folder's name may have the version in another spelling.
            stated = re.search(r"(?m)^Version: *(\S+)", names.text_of(folder, entry, "METADATA"))
            found[canonical(parts.group(1))] = (stated or parts).groups()[-1], os.path.join(folder, entry)
    return found


def aliases(packages: "Dict[str, Tuple[str, str]]") -> "Dict[str, Dict[str, str]]":
    """The entries for the other names of these packages, each with its files."""
    text = "Metadata-Version: 2.1\nName: {0}\nVersion: {1}\nRequires-Dist: {2}=={1}\n"
    return {
        "%s-%s.dist-info" % (alias, packages[name][0]): {"METADATA": text.format(alias, packages[name][0], name)}
        for name, alias in ALIASES.items()
        if name in packages and alias not in packages
    }


def write_entry(folder: str, entry: str, files: "Dict[str, str]") -> None:
    record = "".join("%s/%s,,\n" % (entry, name) for name in sorted(files) + ["RECORD"])
    draft = tempfile.mkdtemp(prefix=".gpulab-", dir=folder)
    try:
        for name, text in dict(files, RECORD=record).items():
            with open(os.path.join(draft, name), "wb") as stream:
                stream.write(os.fsencode(text))
        os.chmod(draft, os.stat(folder).st_mode)
        os.rename(draft, os.path.join(folder, entry))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _mirror(folder: str) -> None:
    own, stacks = installed(folder), installed(SITE)
    wanted = aliases(dict(stacks, **own))
    for name, (version, path) in stacks.items():
        text = names.text_of(path, "METADATA") or "Name: %s\nVersion: %s\n" % (name, version)
        fields = _FIELDS.findall(text.replace("\r", "").partition("\n\n")[0])
        files = {"METADATA": "\n".join(["Metadata-Version: 2.1"] + fields + [""])}
        # For pkg_resources and the like, from which the entries cannot be hidden.
        files.update((each, names.text_of(path, each)) for each in names.entries(path) if each == "entry_points.txt")
        if name not in own:
            wanted["%s-%s.dist-info" % (name.replace("-", "_"), version.replace("-", "_"))] = files
    for entry in names.entries(folder):
        if entry not in wanted and names.text_of(folder, entry, "INSTALLER") == venv.MIRRORED:
            shutil.rmtree(os.path.join(folder, entry), ignore_errors=True)
    for entry in set(wanted) - set(names.entries(folder)):
        with suppress(OSError):  # Another process was first.
            write_entry(folder, entry, dict(wanted[entry], INSTALLER=venv.MIRRORED))


def write_commands(folder: str, python: str, commands: "List[str]") -> None:
    """Each is NAME = MODULE:FUNCTION. pip's own library writes them, so they are what pip would install."""
    from pip._vendor.distlib.scripts import ScriptMaker

    maker = ScriptMaker(None, folder)
    maker.clobber, maker.variants, maker.set_mode = True, {""}, True
    maker.executable = '"%s"' % python if " " in python else python
    maker.make_multiple(commands)


def _is_own_command(path: str) -> bool:
    with open(path, "rb") as stream:
        return b"_gpulab_installers" in stream.read(1 << 20)


def _add_commands(prefix: str) -> None:
    """With no pip of its own, `pip` would be the stack's. gpulab-env's environments also get a `uv` before the real."""
    folder = os.path.join(prefix, venv.SCRIPTS)
    commands = dict.fromkeys(("pip", "pip3"), "pip._internal.cli.main:main")
    if "gpulab-stack" in names.configuration(prefix):
        commands["uv"] = "_gpulab_installers:run_uv"
        uv, real = (os.path.join(folder, each) for each in ("uv" + _EXE, REAL_UV))
        if os.path.exists(uv) and not _is_own_command(uv):
            os.replace(uv, real)
        elif os.path.exists(real) and "uv" not in installed(venv.site_of(prefix)):
            os.remove(real)
    missing = ["%s = %s" % each for each in commands.items() if each[0] + _EXE not in names.entries(folder)]
    if missing:
        write_commands(folder, os.path.join(folder, "python" + _EXE), missing)


def equip(prefix: str) -> None:
    folder = venv.site_of(prefix)
    with suppress(OSError, ImportError):  # It is read-only or full, or the stack has no pip. Python runs all the same.
        os.makedirs(folder, exist_ok=True)
        if sys.version_info >= (3, 8):
            _mirror(folder)
        _add_commands(prefix)
        with open(os.path.join(folder, venv.EQUIPPED), "w") as stream:
            stream.write(names.BUILD)

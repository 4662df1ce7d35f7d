"""A package's bytecode is compiled once for each Python, and is an entry of the store like the package itself."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Collection, NamedTuple

from gpulab.host import files
from gpulab.host.builds.layout import Layout, Linked, linked
from gpulab.host.builds.prefix import Prefix, python_of
from gpulab.host.commands import execute, worker_count
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.store import entries

# For the build's own Python, which may be 3.5. A file that does not compile, such as a template, fails only if it is
# imported. The answer has the hash and the size of each that does. The header is that of PEP 552.
_COMPILER = """\
import gc, hashlib, importlib.util, json, marshal, os, struct, sys
gc.disable()
start, done = importlib.util.MAGIC_NUMBER + bytes(4 if sys.version_info >= (3, 7) else 0), {}
def read(path):
    with open(path, "rb", 0) as stream:
        return stream.read()
def earlier_code(path, sha256):
    content = read(path) if os.path.isfile(path) else b""
    return content[len(start) + 8:] if hashlib.sha256(content).hexdigest() == sha256 else b""
with open(sys.argv[1]) as stream:
    jobs = json.load(stream)
for source, target, shown, time, size, earlier in jobs:
    code = earlier and earlier_code(*earlier)
    if not code:
        text = read(source)
        try:
            code = marshal.dumps(compile(text, shown, "exec", dont_inherit=True))
        except Exception:
            continue
    content = start + struct.pack("<II", time & 0xFFFFFFFF, size) + code
    with open(target, "wb") as stream:
        stream.write(content)
    os.utime(target, (time, time))
    done[target] = hashlib.sha256(content).hexdigest(), len(content), time, 0o644
with open(sys.argv[1], "w") as stream:
    stream.write(json.dumps(done))
"""
_FILES_FOR_A_WORKER = 40


class _Job(NamedTuple):
    source: str
    target: str
    shown: str  # The source's path in the build.
    time: int
    size: int
    earlier: tuple[str, str] | None  # The path and the hash of bytecode for the same text.


def key_of(package_key: str, python: str) -> str:
    return f"{package_key}-py{python}"


def _name_of(source: str, prefix: Prefix) -> str:
    folder, slash, base = source[: -len(".py")].rpartition("/")
    return f"{folder}{slash}__pycache__/{base}.cpython-{prefix.series.replace('.', '')}.pyc"


def _sources(layout: Layout, prefix: Prefix) -> dict[str, tuple[str, Linked]]:
    """By the path of their bytecode in site-packages. Tests are left out: they are many, and nothing imports them."""
    return {
        _name_of(name[len(prefix.site) + 1 :], prefix): (name, item)
        for name, item in layout.items()
        if name.endswith(".py") and name.startswith(prefix.site) and "/tests/" not in name and isinstance(item, Linked)
    }


def _of_other_releases(
    root: Root, prefix: Prefix, python: str, own: Collection[str], wanted: set[str]
) -> dict[tuple[str, str], tuple[str, str]]:
    """A new release leaves most of a wheel's files as they were. By the bytecode's name and its source's hash."""
    found, suffix = {}, key_of("", python)
    for key in (each for each in entries.keys(root) if each.endswith(suffix) and each not in own):
        compiled = entries.read(root, key)
        if (
            not compiled
            or wanted.isdisjoint(compiled.files)
            or not (package := entries.read(root, key[: -len(suffix)]))
        ):
            continue
        for source, file in package.files.items():
            if source.endswith(".py") and (name := _name_of(source, prefix)) in compiled.files:
                found[name, file.sha256] = files.inside(compiled.folder, name), compiled.files[name].sha256
    return found


def _compile(root: Root, prefix: Prefix, jobs: list[_Job], scratch: Path) -> dict[str, list[int]]:
    count = min(worker_count(), -(-len(jobs) // _FILES_FOR_A_WORKER))
    (scratch / "compiler.py").write_text(_COMPILER)

    def part(number: int) -> dict[str, list[int]]:
        path = scratch / f"{number}.json"
        path.write_text(json.dumps(jobs[number::count]))
        command = [prefix.python, "-I", "-B", "-S", "-W", "ignore", "compiler.py", path.name]
        execute("Compiling", command, scratch, root.system.process_options(scratch, Path(prefix.folder), root.lock))
        return dict(json.loads(path.read_text()))

    with ThreadPoolExecutor(count or 1) as pool:
        return {target: file for done in pool.map(part, range(count)) for target, file in done.items()}


def layout(
    root: Root, prefix: Prefix, python: str, packages: dict[str, Layout], have: dict[str, entries.Entry]
) -> Layout:
    """The bytecode of these packages. What `have` lacks is compiled, and added to it."""
    packages = {key_of(key, python): each for key, each in packages.items()}
    lacking = {key: _sources(each, prefix) for key, each in packages.items() if key not in have}
    wanted = {name for sources in lacking.values() for name in sources}
    earlier = _of_other_releases(root, prefix, python, packages, wanted) if len(wanted) > _FILES_FOR_A_WORKER else {}
    with root.scratch() as scratch:
        jobs = [
            _Job(
                item.source,
                files.inside(scratch / key, name),
                os.path.join(prefix.folder, shown.replace("/", os.sep)),
                item.file.time,
                item.file.size,
                earlier.get((name, item.file.sha256)),
            )
            for key, sources in lacking.items()
            for name, (shown, item) in sources.items()
            if item.file
        ]
        for folder in {os.path.dirname(job.target) for job in jobs}:
            os.makedirs(folder, exist_ok=True)
        done = _compile(root, prefix, jobs, scratch)
        for key, sources in lacking.items():
            targets = ((name, files.inside(scratch / key, name)) for name in sources)
            if listed := {name: entries.File(*done[target]) for name, target in targets if target in done}:  # type: ignore[arg-type]
                have[key] = entries.add(root, key, scratch / key, listed, {})
    whole = (have[key] for key in packages if key in have)
    return {f"{prefix.site}/{name}": linked(entry, name) for entry in whole for name in entry.files}


def of_hooks(root: Root, build: str) -> list[str]:
    """Users cannot write it, so every start of their Python would compile the hooks. Returns the files' names."""
    folder = root.build(build)
    site = "Lib/site-packages" if root.system.windows else "lib/python*/site-packages"
    if sources := [str(path) for path in folder.glob(f"{site}/_gpulab_*.py")]:
        with root.scratch() as scratch, suppress(StepError, OSError):  # They work without it.
            command = [python_of(root, build), "-I", "-B", "-S", "-m", "py_compile", *sources]
            execute("Compiling", command, scratch, root.system.process_options(scratch, folder, root.lock))
    return [path.relative_to(folder).as_posix() for path in folder.glob(f"{site}/__pycache__/_gpulab_*.pyc")]

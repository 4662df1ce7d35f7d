"""A package's bytecode is compiled once for each Python, and is an entry of the store like the package itself."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from gpulab.host import files
from gpulab.host.builds.layout import Layout, Linked, linked
from gpulab.host.builds.prefix import Prefix, python_of
from gpulab.host.commands import execute, worker_count
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.store import entries

# For the build's own Python, which may be 3.5. A file that does not compile, such as a template, fails only if it is
# imported. The answer has the hash and the size of each that does.
_COMPILER = """\
import gc, hashlib, importlib._bootstrap_external as loading, json, os, sys
gc.disable()
pack, done = getattr(loading, "_code_to_timestamp_pyc", None) or loading._code_to_bytecode, {}
with open(sys.argv[1]) as stream:
    jobs = json.load(stream)
for source, target, shown, time in jobs:
    with open(source, "rb") as stream:
        text = stream.read()
    try:
        content = pack(compile(text, shown, "exec", dont_inherit=True), time, len(text))
    except Exception:
        continue
    with open(target, "wb") as stream:
        stream.write(content)
    os.utime(target, (time, time))
    done[target] = hashlib.sha256(content).hexdigest(), len(content), time, 0o644
with open(sys.argv[1], "w") as stream:
    stream.write(json.dumps(done))
"""
_FILES_FOR_A_WORKER = 40


def key_of(package_key: str, python: str) -> str:
    return f"{package_key}-py{python}"


def _sources(layout: Layout, prefix: Prefix) -> dict[str, tuple[str, Linked]]:
    """By the path of their bytecode in site-packages. Tests are left out: they are many, and nothing imports them."""
    found, tag = {}, "cpython-" + prefix.series.replace(".", "")
    for name, item in layout.items():
        if name.endswith(".py") and name.startswith(prefix.site) and "/tests/" not in name and isinstance(item, Linked):
            folder, slash, base = name[len(prefix.site) + 1 : -len(".py")].rpartition("/")
            found[f"{folder}{slash}__pycache__/{base}.{tag}.pyc"] = name, item
    return found


def _compile(root: Root, prefix: Prefix, jobs: list[tuple[str, str, str, int]], scratch: Path) -> dict[str, list[int]]:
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


def layouts(
    root: Root, prefix: Prefix, packages: dict[str, Layout], have: dict[str, entries.Entry]
) -> dict[str, Layout]:
    """Each package's bytecode, by the key of that bytecode. What `have` lacks is compiled, and added to it."""
    lacking = {key: _sources(layout, prefix) for key, layout in packages.items() if key not in have}
    with root.scratch() as scratch:
        jobs = [
            (item.source, files.inside(scratch / key, name), str(Path(prefix.folder, shown)), item.file.time)
            for key, sources in lacking.items()
            for name, (shown, item) in sources.items()
            if item.file
        ]
        for folder in {os.path.dirname(job[1]) for job in jobs}:
            os.makedirs(folder, exist_ok=True)
        done = _compile(root, prefix, jobs, scratch)
        for key, sources in lacking.items():
            targets = ((name, files.inside(scratch / key, name)) for name in sources)
            if listed := {name: entries.File(*done[target]) for name, target in targets if target in done}:  # type: ignore[arg-type]
                have[key] = entries.add(root, key, scratch / key, listed, {})
    return {
        key: {f"{prefix.site}/{name}": linked(have[key], name) for name in have[key].files}
        for key in packages
        if key in have
    }


def of_hooks(root: Root, build: str) -> list[str]:
    """Users cannot write it, so every start of their Python would compile the hooks. Returns the files' names."""
    folder = root.build(build)
    site = "Lib/site-packages" if root.system.windows else "lib/python*/site-packages"
    if sources := [str(path) for path in folder.glob(f"{site}/_gpulab_*.py")]:
        with root.scratch() as scratch, suppress(StepError, OSError):  # They work without it.
            command = [python_of(root, build), "-I", "-B", "-S", "-m", "py_compile", *sources]
            execute("Compiling", command, scratch, root.system.process_options(scratch, folder, root.lock))
    return [path.relative_to(folder).as_posix() for path in folder.glob(f"{site}/__pycache__/_gpulab_*.pyc")]

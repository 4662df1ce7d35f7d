"""Source packages, locked and built by the real commands in the real sandbox."""

import json
import os
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from gpulab.delivery.wheels import Wheels, sources_of
from gpulab.lock.lab import Lab
from helpers import gpulab
from repositories import commit, git, package, write

TOOLS = ("setuptools", "wheel", "packaging")
BASE = 'tensorflow: "2.21", device: cpu, os: linux, python: "3.12"'
# It notes what it can reach, in the module that it installs. Its version has the same, since that is metadata.
SNOOP = """
import glob, os, socket
def reaches(step):
    try:
        return bool(step())
    except OSError:
        return False
found = {
    "file": reaches(lambda: open(%(file)r).read()),
    "variable": any(b"planted-value" in open(each, "rb").read() for each in glob.glob("/proc/*/environ") if reaches(lambda: open(each).read())),
    "server": reaches(lambda: socket.create_connection(("127.0.0.1", %(port)d), 2)),
    "root": os.getuid() == 0,
}
open("snoop.py", "w").write("FOUND = %%r" %% sorted(name for name in found if found[name]))
from setuptools import setup
setup(name="snoop", version="1.%%d" %% sum(found.values()), py_modules=["snoop"])
"""  # noqa: E501


def stack(*packages, more=""):
    return f"{BASE}, packages: {json.dumps(packages)}{more}"


def build(folder, status=0):
    result = gpulab("build", folder / "versions.yml")
    assert result.exit_code == status, result.output
    return result.output


def read(output, name):
    (wheel,) = (line for line in output.splitlines() if line.endswith(".whl") and f"/{name}-" in line)
    with zipfile.ZipFile(wheel) as opened:
        return opened.read(f"{name}.py").decode()


def test_a_setup_py_finds_no_file_variable_or_server_of_the_controller(run_lock, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-value")
    with socket.create_server(("127.0.0.1", 0)) as server:
        planted = {"file": str(write(tmp_path, {"planted": "text"}) / "planted"), "port": server.getsockname()[1]}
        write(tmp_path / "snoop", {"setup.py": SNOOP % planted, "snoop.py": ""})
        entry, _ = run_lock(stack("snoop @ ./snoop"))
        assert entry.packages["snoop"] == "1.0"
        assert read(build(tmp_path), "snoop") == "FOUND = []"
        # Outside the sandbox, the same script finds all of them.
        subprocess.run([sys.executable, "setup.py", "--version"], cwd=tmp_path / "snoop", capture_output=True)
    everything = sorted(["file", "server", "variable", *["root"] * (os.getuid() == 0)])
    assert (tmp_path / "snoop/snoop.py").read_text() == f"FOUND = {everything}"


def test_git_is_locked_to_a_commit_with_what_it_asks_for_and_is_built_once(run_lock, tmp_path):
    commit(tmp_path / "inner", {f"python/{name}": text for name, text in package("inner", requires=["docopt"]).items()})
    inner = f"inner @ git+{(tmp_path / 'inner').as_uri()}#subdirectory=python"
    first = commit(tmp_path / "outer", package("outer", requires=[inner]))
    outer = f"outer @ git+{(tmp_path / 'outer').as_uri()}@main"
    entry, _ = run_lock(stack(outer))
    assert [each.package for each in entry.sources] == ["docopt", "inner", "outer"]
    assert (entry.sources[2].commit, "tensorboard" in entry.packages) == (first, True)
    assert build(tmp_path).count("Built ") == 3

    second = commit(tmp_path / "outer", package("outer", "2.0", [inner]))
    entry, _ = run_lock(stack(outer, "tqdm"))
    assert (entry.sources[2].commit, "Built " in build(tmp_path)) == (first, False)
    entry, _ = run_lock(stack(outer, "tqdm"), "--upgrade-package", "outer")
    assert entry.sources[2].commit == second
    output = build(tmp_path)
    assert (output.count("Built "), read(output, "outer")) == (1, "VERSION = '2.0'\n")

    exported = gpulab("export", "a", tmp_path / "versions.yml", "--format", "requirements").output
    assert "./outer-2.0-cp312-none-linux_x86_64.whl --hash=sha256:" in exported
    git(tmp_path / "outer", "branch", "--move", "gone")
    assert "has no branch, tag or commit 'main'" in run_lock(stack(outer), "--upgrade", "a", status=1)[1]


def test_a_failed_build_shows_its_first_error_and_keeps_its_log(run_lock, tmp_path):
    table = '[project]\nname = "broken"\nversion = "1"\n'
    script = 'from setuptools import Extension, setup\nsetup(ext_modules=[Extension("broken", ["broken.c"])])'
    write(tmp_path / "broken", {"pyproject.toml": table, "setup.py": script, "broken.c": "#include <absent.h>\n"})
    run_lock(stack("broken @ ./broken"))
    output = build(tmp_path, status=1)
    assert "Building broken 1 failed:\nbroken.c:1:10: fatal error: absent.h" in output
    with open(output.rpartition("The whole log is ")[2].strip().rstrip(".")) as log:
        assert "running build_ext" in log.read()
    exported = gpulab("export", "a", tmp_path / "versions.yml", "--format", "requirements").output
    assert "The source packages broken. Run 'gpulab build'" in exported

    write(tmp_path / "broken", {"broken.c": "#include <Python.h>\n"})
    lab = Lab(tmp_path / "versions.yml")
    assert lab.stale_stacks(lab.read_lock()) == ["a"]
    assert "Built broken 1" in build(tmp_path)
    refusal = run_lock(stack("broken @ ./broken").replace("os: linux", "os: windows"), status=1)[1]
    assert "broken has compiled code" in refusal and "'wheels'" in refusal


@pytest.mark.parametrize(
    ("asked", "file"),
    [
        ("deepspeed<0.15", "deepspeed-0.14.5.tar.gz"),
        ("fairseq==0.12.2", "fairseq-0.12.2.tar.gz"),
        ("omegaconf<2.4", "antlr4-python3-runtime-4.9.3.tar.gz"),
    ],
    ids=["its last wheel is years old", "its wheels are for other Pythons", "its dependency has no wheel"],
)
def test_the_wanted_release_is_built_and_not_moved_to_one_with_a_wheel(run_lock, asked, file):
    entry, _ = run_lock(f'pytorch: "2.5", os: linux, python: "3.11", keras: none, packages: ["{asked}"]')
    assert file in [each.base_name for each in entry.wheels]


def test_an_older_locks_archives_are_built_from_an_older_mirror(run_lock, tmp_path):
    """That mirror has neither tools nor a sandbox, and its setuptools, of 2017, is no backend yet."""
    entry, _ = run_lock('tensorflow: "1.2", python: "3.5", device: cpu, os: linux, as_of: 2017-08-01')
    lab = Lab(tmp_path / "versions.yml")
    lock, store = lab.read_lock(), lab.store()
    lock.stacks["a"]["linux"] = replace(entry, sources=(), build_tools=())
    assert lab.stale_stacks(lock) == []
    source = next(each for each in sources_of(lock, ["linux"]) if each.archive.package[0] == "html5lib")
    store.fetch_all([source.archive, *entry.python, *(each for each in entry.wheels if each.package[0] in TOOLS)])
    sandbox = tuple(each for each in entry.build_tools if each.package[0] in ("bubblewrap", "libcap", "attr"))
    store.fetch_all(sandbox)  # In place of the one that the controller would have.
    lock.stacks["a"]["linux"] = replace(source.entry, python=entry.python + sandbox)
    store.mirror = "http://127.0.0.1:9/unused"
    (wheel,) = Wheels(lab, lock, store).provide([source.wheel])
    assert "html5lib/__init__.py" in zipfile.ZipFile(store.fetch(wheel)).namelist()


def test_a_build_that_imports_an_undeclared_package_of_the_stack_gets_it(run_lock, tmp_path):
    files = {"pyproject.toml": '[project]\nname = "shy"\nversion = "1"\n', "shy.py": "X = 1"}
    script = 'import setuptools\n__import__("tqdm")\nsetuptools.setup(py_modules=["shy"])'
    write(tmp_path / "shy", files | {"setup.py": script})
    run_lock('jax: "0.12", keras: none, device: cpu, os: linux, packages: [tqdm, "shy @ ./shy"]')
    output = build(tmp_path)
    assert "Its build imports tqdm" in output and read(output, "shy") == "X = 1"


def test_windows_takes_a_later_wheel_where_the_days_release_would_need_compiling(run_lock):
    entry, _ = run_lock('tensorflow: "1.2", python: "3.5", device: cpu, os: windows')
    assert [each.base_name for each in entry.wheels if each.package[0] == "scipy"] == [
        "scipy-1.0.1-cp35-none-win_amd64.whl"
    ]

"""Environments on one host share their identical files."""

import importlib.util
import os
from pathlib import Path

import pytest
from ansible_collections.gpulab.stack.plugins.module_utils import deletion, manifest
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, write_file

from gpulab.instack import finish

FILES = {"same.py": "a = 1\n", "other.py": "b = 1\n", "data.bin": "x" * 600_000, "template.py": "{% not Python"}


def make(root, build, files):
    folder = root.build(build) / "lib/site-packages"
    for name, text in files.items():
        write_file(folder / name, text)
    finish.main(str(root.path), build)
    manifest.seal(root, build, {}, [])
    return folder


def bytecode(path):
    return Path(importlib.util.cache_from_source(path))


@pytest.fixture
def root(tmp_path):
    return Root(str(tmp_path), "run")


def test_identical_files_and_their_bytecode_are_one_file_and_the_rest_is_compiled(root):
    old, new = make(root, "env-a-1", FILES), make(root, "env-b-1", FILES | {"other.py": "b = 2\n"})
    shared = {name for name in FILES if (old / name).samefile(new / name)}
    assert shared == {"same.py", "data.bin", "template.py"}
    assert bytecode(old / "same.py").samefile(bytecode(new / "same.py"))
    assert not bytecode(old / "other.py").samefile(bytecode(new / "other.py"))
    assert [manifest.damage(root, build) for build in ("env-a-1", "env-b-1")] == ["", ""]
    deletion.delete(root, "env-a-1", keep_python=False)
    assert manifest.damage(root, "env-b-1") == ""


def test_damage_does_not_come_along(root):
    old = make(root, "env-a-1", FILES)
    times = (old / "data.bin").stat()
    (old / "data.bin").write_text("x" * 599_999 + "y")
    os.utime(old / "data.bin", ns=(times.st_atime_ns, times.st_mtime_ns))
    (old / "other.py").chmod(0o666)
    bytecode(old / "same.py").write_bytes(bytecode(old / "same.py").read_bytes()[:20])
    os.utime(bytecode(old / "same.py"), (0, times.st_mtime + 3600))
    new = make(root, "env-a-2", FILES)
    assert (new / "data.bin").read_text() == FILES["data.bin"]
    assert (new / "other.py").stat().st_mode & 0o777 == 0o644
    assert bytecode(new / "same.py").stat().st_size > 20


def test_a_disk_without_hard_links_keeps_copies(root, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    make(root, "env-a-1", FILES)
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(finish, "main", lambda *arguments: finish.finish_part(*arguments, 0, 1))
    new = make(root, "env-b-1", FILES)
    assert (new / "same.py").stat().st_nlink == bytecode(new / "same.py").stat().st_nlink == 1

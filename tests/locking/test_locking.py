"""Locking against the real package sources."""

import copy
import shutil
import zipfile
from dataclasses import replace

import pytest

from gpulab.base.errors import GpulabError
from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.lock.lab import Lab
from gpulab.maintain.add_release import add_release
from helpers import CATALOG, gpulab


@pytest.fixture
def lock(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(cache))

    def lock(stacks, top="", catalog=None):
        (tmp_path / "versions.yml").write_text(f"{top}\nstacks: {{{stacks}}}")
        return Lab(tmp_path / "versions.yml", catalog=catalog).update_lock()[0].stacks

    return lock


def names(files):
    return " ".join(file.base_name.lower() for file in files)


def test_an_old_stack_gets_the_packages_of_its_day_the_same_each_time(lock, tmp_path):
    stack = "a: {tensorflow: 1.4.0, keras: 2.1.1, os: windows}"
    entry = lock(stack)["a"]["windows"]
    for expected in ("tensorflow_gpu-1.4.0-cp36-cp36m-win_amd64.whl", "numpy-1.13.", "html5lib-0.9999999.tar.gz"):
        assert expected in names(entry.wheels)
    assert " tensorflow-1" not in names(entry.wheels)
    assert entry.toolkit[0].md5
    assert "gets one at its first download" in entry.notes[0]
    first = (tmp_path / "versions.lock").read_bytes()
    assert gpulab("lock", tmp_path / "versions.yml", "--upgrade").exit_code == 0
    assert (tmp_path / "versions.lock").read_bytes() == first

    lab = Lab(tmp_path / "versions.yml")
    lab.record_hashes([File("nvidia", entry.cudnn[0].name, "a" * 64, first_use=True)])
    assert lock(stack.replace("}", ", packages: [six]}"))["a"]["windows"].cudnn[0].sha256 == "a" * 64


def test_a_conflict_names_both_sides_and_writes_no_lock(lock, tmp_path):
    with pytest.raises(GpulabError, match=r"tensorflow(-gpu)?==1\.14\.0 depends on tensorboard.*tensorboard==2\.1\.0"):
        lock("a: {tensorflow: 1.14, packages: [tensorboard==2.1.0]}")
    assert not (tmp_path / "versions.lock").exists()


def test_an_edit_moves_no_other_pin_and_a_users_pin_may_be_newer_than_the_day(lock, tmp_path):
    other = "b: {tensorflow: 2.10, device: cpu, os: linux}"
    lock(f"a: {{tensorflow: 2.10, device: cpu, os: linux}}, {other}")
    path = tmp_path / "versions.lock"
    # A pin that solving would never give shows that the entry is kept, and not merely solved alike.
    path.write_text(path.read_text().replace("six-1.17.0", "six-1.15.9"))
    stacks = lock(f"a: {{tensorflow: 2.10, device: cpu, os: linux, packages: ['tqdm>=4.66.2']}}, {other}")
    assert "six-1.15.9" in names(stacks["b"]["linux"].wheels)
    assert "six-1.17.0" in names(stacks["a"]["linux"].wheels)
    assert "tqdm-4." in names(stacks["a"]["linux"].wheels)


def test_an_index_without_upload_times_still_gives_packages_that_work(lock, monkeypatch):
    real = sources.project_files
    monkeypatch.setattr(sources, "project_files", lambda name: [_undated(each) for each in real(name)])
    entry = lock("a: {tensorflow: 2.10, device: cpu, os: linux}")["a"]["linux"]
    assert ("numpy-1.24" in names(entry.wheels), entry.notes) == (True, ())
    untested = copy.copy(CATALOG)
    untested.tested_packages = {}
    entry = lock("b: {tensorflow: 2.10, device: cpu, os: linux}", catalog=untested)["b"]["linux"]
    assert "numpy-1.26" in names(entry.wheels)
    assert "no upload times" in entry.notes[0]


def _undated(offer):
    return type(offer)(**vars(offer) | {"upload_time": None})


def test_an_ignored_keras_is_locked_against_the_wheels_wish(lock):
    entry = lock("a: {tensorflow: 2.10, keras: 2.11.0, ignore: keras, device: cpu, os: linux}")["a"]["linux"]
    assert entry.versions["keras"] == "2.11.0"


def test_an_own_wheel(lock, tmp_path):
    name = "tensorflow-2.21.0-cp312-cp312-linux_x86_64.whl"
    with zipfile.ZipFile(tmp_path / name, "w") as wheel:
        wheel.writestr("tensorflow-2.21.0.dist-info/RECORD", "")
        wheel.writestr("tensorflow-2.21.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: cp312-cp312-linux_x86_64\n")
        wheel.writestr(
            "tensorflow-2.21.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: tensorflow\nVersion: 2.21.0\nRequires-Dist: wrapt\n",
        )
        wheel.writestr(
            "tensorflow/python/platform/build_info.py", "[('cuda_version', '12.9.1'), ('cudnn_version', '9')]"
        )
    entry = lock(
        "a: {tensorflow: 2.21}", f"files: [{{product: tensorflow, version: 2.21.0, os: linux, path: {name}}}]"
    )["a"]["linux"]
    assert (entry.versions["cuda"], entry.versions["python"][:4], entry.wheels[-1].source) == ("12.9", "3.12", "files")
    assert "wrapt-" in names(entry.wheels)
    assert str(tmp_path) not in (tmp_path / "versions.lock").read_text()


def test_a_tensorflow_newer_than_the_catalog_is_read_from_its_wheel_and_can_be_added(lock, tmp_path, cache):
    folder = shutil.copytree(CATALOG.folder, tmp_path / "catalog")
    for table in folder.glob("tensorflow_*.csv"):
        header, *rows = table.read_text().splitlines(keepends=True)
        table.write_text("".join([header, *(row for row in rows if Version(row.split(",")[0]) < Version("2.18"))]))
    # That catalog ends with cuDNN 8.9, and the wheel asks for 9.
    entry = lock("a: {tensorflow: 2.22.0, python: 3.10}", catalog=Catalog(folder))["a"]["linux"]
    assert entry.versions["cudnn"].startswith("9.10.")
    assert "gpu_targets assumed as for 2.17" in add_release(Version("2.22.0"), folder, cache)[0]
    key = (Version("2.22"), "linux")
    assumed = {"gpu_targets": (), "ptx_only": None}  # A wheel's metadata does not name what it was compiled for.
    assert replace(Catalog(folder).builds[key], **assumed) == replace(CATALOG.builds[key], **assumed)
    assert Catalog(folder).releases[key[0]][0] == CATALOG.releases[key[0]][0]

"""`gpulab mirror`, and where hosts get their files. The lock's files are small ones of the test's own."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.files import hash_file
from gpulab.delivery import mirror
from gpulab.delivery.routes import Routes
from gpulab.fetch import encrypted, sources
from gpulab.fetch.file import File
from gpulab.fetch.own_files import lock_own_file
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock, LockedStack
from helpers import gpulab

VERSIONS = """\
stacks: {}
files:
  - {product: cuda, version: "8.0", os: linux, path: cuda.run}
  - {product: cuda, version: "9.0", os: linux, path: newer.run}
  - {product: driver, version: "472.12", os: windows, path: driver.exe}
"""
BOTH = ("linux", "windows")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.delenv("GPULAB_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    for name in ("cuda.run", "newer.run", "driver.exe"):
        (tmp_path / name).write_text(name)
    (tmp_path / "lab.yml").write_text(VERSIONS)
    return Lab(tmp_path / "lab.yml")


def lock_with(lab, index):
    return Lock({"a": {"linux": LockedStack("", toolkit=(lock_own_file(lab.file.files[index]),))}})


def held(folder, lab):
    """The lab's own files that the mirror has."""
    return [each.name for each in lab.file.files if (folder / encrypted.place_of(hash_file(each.path))).exists()]


def test_it_is_incremental_also_after_a_copy_and_prunes_only_its_own(lab, tmp_path):
    first, copy, lock = tmp_path / "first", tmp_path / "copy", lock_with(lab, 0)
    assert len(mirror.write(lab, lock, first, BOTH, False)[1]) == 2
    assert mirror.write(lab, lock, first, BOTH, False)[1] == []
    shutil.copytree(first, copy, copy_function=shutil.copyfile)
    shutil.rmtree(lab.cache)
    (tmp_path / "cuda.run").rename(tmp_path / "away")
    assert mirror.write(lab, lock, copy, ["linux"], False)[1] == []
    (tmp_path / "away").rename(tmp_path / "cuda.run")
    mirror.write(lab, lock_with(lab, 1), copy, ["linux"], False)
    assert held(copy, lab) == ["cuda.run", "newer.run", "driver.exe"]
    (copy / "encrypted/notes").touch()
    mirror.write(lab, lock_with(lab, 1), copy, ["linux"], True)
    assert (held(copy, lab), (copy / "encrypted/notes").exists()) == (["newer.run"], True)
    assert list(mirror.faults(copy, [])) == []


def as_released(folder, lab, index):
    """A mirror as gpulab 0.1.0 wrote it."""
    (file,) = lab.store(folder).fetch_all([lock_own_file(lab.file.files[index])])
    (folder / "SHA256SUMS").write_text(f"{file.sha256}  {file.place}\n")
    return file


@pytest.mark.parametrize("is_old", [False, True])
def test_a_mirror_shows_no_private_file_nor_its_name_or_key(lab, tmp_path, is_old):
    folder = tmp_path / "m"
    if is_old:
        assert list(mirror.faults(folder, [as_released(folder, lab, 1)])) == []
    mirror.write(lab, lock_with(lab, 0), folder, BOTH, False)
    served = b"".join(bytes(path) + (path.read_bytes() if path.is_file() else b"") for path in folder.rglob("*"))
    for each in lab.file.files:  # Each one's content is its name.
        assert each.name.encode() not in served and hash_file(each.path).encode() not in served
    assert ("newer.run" in held(folder, lab)) == is_old


def test_a_copy_of_a_mirror_serves_as_the_cache(lab, tmp_path):
    file = lock_own_file(lab.file.files[0])
    mirror.write(lab, lock_with(lab, 0), tmp_path / "m", BOTH, False)
    (tmp_path / "cuda.run").unlink()
    store = lab.store(tmp_path / "m")
    store.fetch(file).replace(tmp_path / "found")
    assert (tmp_path / "found").read_text() == "cuda.run"
    (tmp_path / "m" / encrypted.place_of(file.sha256)).write_bytes(bytes(32))
    with pytest.raises(GpulabError, match="is missing"):
        store.fetch(file)


def test_pruning_never_leaves_the_folder(lab, tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/SHA256SUMS").write_text(f"{'0' * 64}  ../newer.run\n{'0' * 64}  {tmp_path}/newer.run\n")
    mirror.write(lab, lock_with(lab, 0), tmp_path / "m", BOTH, True)
    assert (tmp_path / "newer.run").exists()


def test_verification_names_each_fault(lab, tmp_path):
    folder = tmp_path / "m"
    mirror.write(lab, lock_with(lab, 0), folder, BOTH, False)
    assert "no lock was compared" in gpulab("mirror", folder, "--verify").output
    cuda, _, driver = (encrypted.place_of(hash_file(each.path)) for each in lab.file.files)
    (folder / cuda).write_text("cuda.rum")
    (folder / driver).unlink()
    found = mirror.faults(folder, mirror.locked_files(lab, lock_with(lab, 1), BOTH))
    assert set(found) == {
        f"{cuda} is damaged",
        f"{driver} is missing",
        f"{lock_own_file(lab.file.files[1]).place} is in the lock but not in the mirror",
    }
    assert gpulab("mirror", folder, "--verify").exit_code == 1
    with pytest.raises(InputError, match="not a mirror"):
        list(mirror.faults(tmp_path, []))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The address of a web server for the folder m."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "m")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("auto", ["own", "indexed", "public", "new"]),
        ("direct", ["own", "indexed", "new"]),
        ("mirror", ["new"]),
    ],
)
def test_what_goes_through_the_controller(lab, tmp_path, served, mode, expected):
    mirror.write(lab, lock_with(lab, 0), tmp_path / "m", BOTH, False)
    files = {
        "own": lock_own_file(lab.file.files[0]),
        "indexed": File("index", "a/a-1.whl", "a" * 64),
        "public": File("conda-forge", "noarch/a.conda", "a" * 64),
        "new": File("nvidia", "b.run", first_use=True),
    }
    routes = Routes(lab.store(mirror=served * (mode == "mirror")), mode, tmp_path)
    assert routes.through_controller(files.values()) == [files[each] for each in expected]


@pytest.mark.parametrize("address", ["me:hunter2@m.example", "m.example/t/hunter2", "m.example/${TOKEN}"])
def test_no_host_gets_a_sources_password(lab, tmp_path, monkeypatch, address):
    monkeypatch.setenv("TOKEN", "hunter2")
    monkeypatch.setattr(sources, "channel_url", lambda: sources.with_variables(f"https://{address}/conda-forge/", ""))
    files, run = [File("conda-forge", "noarch/a.conda", "a" * 64)], tmp_path / "run"
    run.mkdir()
    assert Routes(lab.store(), "direct", run).through_controller(files) == files
    assert not any("hunter2" in path.read_text() for path in run.iterdir())


@pytest.mark.parametrize("mode", ["auto", "controller", "direct", "mirror", "old mirror"])
def test_a_private_file_travels_encrypted(lab, tmp_path, served, mode):
    file = as_released(tmp_path / "m", lab, 0)
    if mode == "mirror":
        mirror.write(lab, lock_with(lab, 0), tmp_path / "m", BOTH, False)
    routes = Routes(lab.store(mirror=served * ("mirror" in mode)), mode.split()[-1], tmp_path)
    (parcel,) = routes.parcels([file])
    sent = requests.get(parcel.origin).content if mode == "mirror" else parcel.origin.read_bytes()
    assert b"cuda.run" not in sent and file.sha256 not in f"{parcel.origin} {parcel.name}"
    command = ["openssl", "enc", "-d", "-aes-256-cbc", "-K", file.sha256, "-iv", "0" * 32]
    assert subprocess.check_output(command, input=sent) == b"cuda.run"


def test_a_mirrors_address_is_quoted(lab, tmp_path):
    routes = Routes(lab.store(mirror="http://m/x"), "mirror", tmp_path)
    (parcel,) = routes.parcels([File("pypi", "a/a-1+cpu.whl", "a" * 64)])
    assert parcel.origin == "http://m/x/pypi/a/a-1%2Bcpu.whl"

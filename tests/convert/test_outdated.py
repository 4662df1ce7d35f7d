"""`gpulab outdated` on the project's own lock, with a simulated index on loopback and a simulated solver."""

import json
import threading
from dataclasses import replace
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpulab.base.version import Version
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.lock.conda import Solver
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock
from gpulab.outdated import checker
from helpers import LOCK, gpulab
from simulated_fleet import new_lab

LOCKED = LOCK.stacks["native"]["windows"].packages
NEWER = {
    "protobuf": ["90.0"],
    "tornado": ["90.0", "91.0rc1"],
    "certifi": ["2090.1"],
    "numpy": ["9.0"],
    "tensorflow": ["2.10.7", "2.11.0"],
}
ADVISORIES = [
    {"id": "PYSEC-1", "aliases": ["CVE-1"], "fixed_in": ["90.0"], "summary": "Bad \x1b[2J", "withdrawn": None},
    {"id": "GHSA-1", "aliases": ["CVE-1"], "fixed_in": ["90.0"], "summary": None},
    {"id": "GHSA-2", "aliases": [], "fixed_in": [], "withdrawn": "2024-01-01T00:00:00Z"},
]


def project_files(name):
    wheels = {each: f"{name.replace('-', '_')}-{each}-py3-none-any.whl" for each in NEWER.get(name, [])}
    wheels["3000.0"] = f"{name.replace('-', '_')}-3000.0-cp399-cp399-win_amd64.whl"
    return [
        SimpleNamespace(filename=file, version=at, requires_python=None, is_yanked=False) for at, file in wheels.items()
    ]


def with_versions(entry, **versions):
    def moved(file):
        name, version = file.package
        return replace(file, name=file.name.replace(f"-{version}-", f"-{versions.get(name, version)}-"))

    return replace(entry, wheels=tuple(map(moved, entry.wheels)), python=tuple(map(moved, entry.python)))


def solved(self, spec, os, freed=()):
    moves = {"certifi": "2090.1", "python": "3.10.90"} | ({} if spec.as_of else {"tornado": "90.0"})
    return with_versions(self.lock.stacks[spec.name][os], **moves, **({"protobuf": "90.0"} if freed else {}))


def offered(self, os, name):
    return list(map(Version, {"python": ["3.10.1", "3.10.90", "3.90.0"], "openssl": ["90.1"]}.get(name, [])))


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """What the index says of each package. It answers 404 for the others."""
    found = {}

    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            _, first, name, version, last = self.path.split("/")
            name = name if name in found else f"{name} {version}"
            self.send_response(200 if name in found and (first, last) == ("pypi", "json") else 404)
            self.end_headers()
            self.wfile.write(found.get(name, "").encode())

        def log_message(self, *_):
            pass

    monkeypatch.chdir(new_lab(tmp_path))
    monkeypatch.setattr(sources, "project_files", project_files)
    monkeypatch.setattr(checker.Checker, "_solved", solved)
    monkeypatch.setattr(Solver, "offered", offered)
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 64)
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        monkeypatch.setattr(sources, "index_url", lambda: f"http://127.0.0.1:{server.server_port}/simple/")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield found
        server.shutdown()


def native():
    done = gpulab("outdated", "--json")
    assert done.exit_code == 0
    return json.loads(done.stdout)["stacks"]["native"]["windows"]


def test_it_says_what_holds_each_package_back_and_writes_nothing(answers, tmp_path):
    before = (tmp_path / "versions.lock").read_bytes()
    assert {each["name"]: (each["newest"], each["held_by"]) for each in native()["packages"]} == {
        "certifi": ("2090.1", "lock"),
        "tornado": ("90.0", "lock"),
        "protobuf": ("90.0", "tested"),
        "python": ("3.10.90", "lock"),
        "openssl": ("90.1", "other packages"),
        "numpy": ("9.0", "other packages"),
    }
    assert "Held by tested" in gpulab("outdated").stdout
    assert (tmp_path / "versions.lock").read_bytes() == before


def holders(lock=LOCK, **keys):
    lab = Lab(Path("versions.yml"))
    found = checker.Checker(lab, lock).stack(replace(lab.file.stacks["native"], **keys), "windows")
    return {each.name: each.held_by for each in found.packages}, found


def test_a_pin_or_a_day_is_named_as_the_holder(answers):
    found, _ = holders(packages=("NumPy<2",), conda_packages=("openssl<4",), as_of=date(2023, 1, 1))
    assert (found["numpy"], found["openssl"], found["tornado"]) == ("pin", "pin", "as_of")


def test_no_holder_is_named_for_a_stack_that_does_not_lock_today(answers, monkeypatch):
    monkeypatch.setattr(checker.Checker, "_solved", lambda *_: None)
    assert set(holders()[0].values()) == {"not known"}


def test_torch_from_its_own_index_and_condas_python_packages_are_checked(answers):
    answers["torch 2.5.1"] = answers["msgpack 1.0.0"] = json.dumps({"vulnerabilities": ADVISORIES})
    entry = LOCK.stacks["native"]["windows"]
    torch = File("pytorch", "cu121/torch-2.5.1+cu121-cp310-cp310-win_amd64.whl", "a" * 64)
    msgpack = File("conda-forge", "win-64/msgpack-python-1.0.0-py310h1_0.conda", "b" * 64)
    entry = replace(entry, wheels=(*entry.wheels, torch), python=(*entry.python, msgpack))
    found = holders(Lock({"native": {"windows": entry}}))[1]
    assert [each.package for each in found.vulnerabilities] == ["msgpack", "torch"]


def test_a_release_that_the_lab_cannot_run_is_not_offered(answers):
    found = native()["framework"]
    assert (found["patch"], found["newest"], "native Windows" in found["why_blocked"]) == ("2.10.7", "", True)


def test_advisories_are_listed_once_and_withdrawn_ones_never(answers):
    answers.update(tornado=json.dumps({"vulnerabilities": ADVISORIES}), six='{"vulnerabilities": []}')
    found, text = native(), gpulab("outdated").stdout
    assert [(each["package"], each["id"]) for each in found["vulnerabilities"]] == [("tornado", "PYSEC-1")]
    assert set(LOCKED) - set(found["not_checked"]) == {"tornado", "six"}
    assert {"python", "openssl", "cuda"} <= set(found["not_checked"]) and "1 in the 2 packages" in text
    assert "PYSEC-1" in text and "Not checked for vulnerabilities: absl-py" in text and "\x1b" not in text


def test_an_index_without_advisories_is_not_a_clean_result(answers):
    answers.update(tornado='{"info": {}}', six="<html>")
    assert native()["vulnerabilities"] is None
    assert "Vulnerabilities: not checked" in gpulab("outdated").stdout

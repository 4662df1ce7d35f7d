"""scripts/check-catalog, with a catalog of addresses on loopback."""

import hashlib
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from gpulab.fetch import connection
from gpulab.maintain import check_files
from helpers import PROJECT

CONTENT = bytes(range(256)) * 10_000
SHA256, MD5 = hashlib.sha256(CONTENT).hexdigest(), hashlib.md5(CONTENT).hexdigest()
HEADER = "product,version,os,for_cuda,url,sha256,md5,size,login\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:].partition("?")[0]
        self.server.asked.append(name)
        if name == "hang-up":
            return
        if name == "together":
            self.server.together.wait(10)
        self.send_response({"gone": 404, "moved": 302, "walled": 302}.get(name, 200))
        self.send_header("Location", "/form?token=secret" if name == "walled" else "/file")
        self.send_header("Content-Type", "text/html; charset=utf-8" if name == "form" else "application/octet-stream")
        if name != "unsized":
            self.send_header("Content-Length", str(0 if name == "empty" else len(CONTENT)))
        self.end_headers()
        self.wfile.write({"cut": CONTENT[:100], "empty": b""}.get(name, CONTENT))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(connection, "session", requests.Session)  # With no retries to wait for.
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.together = [], threading.Barrier(3)
        server.handle_error = lambda *arguments: None  # The client hangs up once it has the headers.
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def row(server):
    def row(name, sha256="", md5="", size="", login="", os="linux"):
        return f"cuda,8.0,{os},,http://127.0.0.1:{server.server_port}/{name},{sha256},{md5},{size},{login}\n"

    return row


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(table, *arguments):
        if table is not None:
            (tmp_path / "vendor_files.csv").write_text(table)
        monkeypatch.setattr(sys, "argv", ["check-catalog", "--catalog", str(tmp_path), *arguments])
        with pytest.raises(SystemExit) as ended:
            runpy.run_path(str(PROJECT / "scripts/check-catalog"))
        return ended.value.code, "".join(capsys.readouterr())

    return run


def test_without_hashes_only_the_headers_count(run, row, server):
    status, said = run(HEADER + row("moved", "a" * 64, size=len(CONTENT)) + row("cut") + row("gone", login="yes"))
    assert (status, said.splitlines()[-1]) == (0, "answers: 2, login: 1")
    assert "gone" not in server.asked


def test_hashes_are_compared_and_missing_ones_are_shown(run, row):
    status, said = run(HEADER + row("file", SHA256, MD5) + row("unsized", md5=MD5) + row("moved"), "--hashes")
    assert status == 0
    assert [(line.split()[0], SHA256 in line) for line in said.splitlines()[:3]] == [
        ("verified", False),
        ("verified", True),
        ("unhashed", True),
    ]


@pytest.mark.parametrize(
    ("name", "cells", "options", "complaint"),
    [
        ("gone", {}, [], "answered 404"),
        ("walled", {}, [], "leads to a web page"),
        ("hang-up", {}, [], "Connection aborted"),
        ("empty", {}, [], "it is empty"),
        ("file", {"size": 7}, [], "the catalog says 7"),
        ("unsized", {"size": 7}, ["--hashes"], "the catalog says 7"),
        ("cut", {}, ["--hashes"], "IncompleteRead"),
        ("file", {"sha256": "a" * 64}, ["--hashes"], f"its SHA-256 is {SHA256}"),
        ("file", {"sha256": SHA256, "md5": "a" * 32}, ["--hashes"], f"its MD5 is {MD5}"),
    ],
)
def test_a_failure_is_named_and_the_rest_are_still_checked(run, row, name, cells, options, complaint):
    status, said = run(HEADER + row(name, **cells) + row("file"), *options)
    first, second, _ = said.splitlines()
    assert (status, first.startswith("FAILED"), second.startswith("FAILED")) == (1, True, False)
    assert complaint in first
    assert "secret" not in said


def test_a_row_may_leave_out_its_last_cells(run, row):
    assert run(HEADER + row("file").rstrip(",\n"), "--hashes")[0] == 0


def test_files_are_asked_for_at_the_same_time(run, row):
    assert run(HEADER + row("together") * 3, "--jobs", "3")[0] == 0


def test_words_choose_rows(run, row, server):
    assert run(HEADER + row("gone") + row("file", os="windows"), "CUDA", "--hashes", "windows")[0] == 0
    assert server.asked == ["file"]


def test_an_interruption_ends_a_download(row, tmp_path):
    (tmp_path / "vendor_files.csv").write_text(HEADER + row("file", SHA256))
    stop = threading.Event()
    stop.set()
    assert check_files.check(check_files.select(tmp_path, [])[0], True, stop) == ("FAILED", "it was interrupted")


@pytest.mark.parametrize(
    ("table", "arguments", "complaint"),
    [
        (None, [], "Cannot read"),
        ("product\ncuda\n", [], "wrong column"),
        (HEADER + "cuda,eight,linux,,,,,,\n", [], "eight"),
        (HEADER + "cuda,8.0,macos,,,,,,\n", [], "wrong column"),
        (HEADER + "cuda\n", [], "wrong column"),
        (HEADER + "cuda,8.0,linux,,,,,,\n", ["cudnn"], "No row"),
        (HEADER, ["--jobs", "0"], "from 1 to 64"),
    ],
)
def test_bad_input(run, table, arguments, complaint):
    status, said = run(table, *arguments)
    assert status == 2
    assert complaint in said

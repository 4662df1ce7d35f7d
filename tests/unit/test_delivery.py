"""The controller's cache and its server, against servers on loopback."""

import hashlib
import http.client
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from gpulab.base.errors import GpulabError
from gpulab.base.secrets import hidden
from gpulab.delivery.server import ensure_server
from gpulab.fetch import encrypted
from gpulab.fetch import store as store_module
from gpulab.fetch.file import File
from gpulab.fetch.own_files import lock_own_file
from gpulab.fetch.store import Store
from gpulab.host.linux import system
from gpulab.host.program import call
from gpulab.host.store import download
from helpers import CATALOG, linux_root, parse
from testlab.pytorch_index import make_wheel, pytorch_index

CONTENT = bytes(range(256)) * 8192
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def upstream(monkeypatch):
    """Serves CONTENT, and cuts each transfer that starts at the first byte halfway."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    starts = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            starts.append(start)
            server.login = self.headers.get("Authorization")
            self.send_response(404 if "missing" in self.path else 206 if start else 200)
            self.send_header("Content-Length", str(len(CONTENT) - start))
            self.end_headers()
            self.wfile.write(CONTENT[start:] if start else CONTENT[: len(CONTENT) // 2])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.address, server.starts = f"127.0.0.1:{server.server_port}", starts
        yield server
        server.shutdown()


def own(upstream, folder, name="cuda.run", more=""):
    url = f"http://user:secret@{upstream.address}/{name}?token=secret"
    (entry,) = parse(f"stacks: {{}}\nfiles: [{{product: cuda, version: 8.0, os: linux, url: '{url}'{more}}}]").files
    said = []
    return Store(folder, CATALOG, [entry], said.append), lock_own_file(entry), said


def test_a_cut_download_resumes_with_progress_and_is_kept(upstream, tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "PROGRESS_SECONDS", 0)
    store, file, said = own(upstream, tmp_path, more=f", sha256: {SHA256}")
    assert store.fetch(file).read_bytes() == CONTENT
    store.fetch(file)
    assert upstream.starts == [0, len(CONTENT) // 2]
    assert said[-1] == "Downloading: 2 MB (cuda.run)"


def test_a_wrong_checksum_leaves_no_file(upstream, tmp_path):
    store, file, _ = own(upstream, tmp_path, more=f", sha256: {'a' * 64}")
    with pytest.raises(GpulabError, match="Wrong checksum"):
        store.fetch(file)
    assert [path.suffix for path in tmp_path.rglob("cuda.run*")] in ([], [".lock"])


def test_a_cached_file_that_was_changed_is_fetched_again(upstream, tmp_path):
    store, file, _ = own(upstream, tmp_path, more=f", sha256: {SHA256}")
    store.fetch(file).write_bytes(b"x")
    assert store.fetch(file).read_bytes() == CONTENT


def test_a_first_download_gives_the_hash_with_a_notice_and_keeps_the_identity(upstream, tmp_path):
    store, file, said = own(upstream, tmp_path)
    (learned,) = store.fetch_all([file])
    assert (learned.sha256, learned.identity) == (SHA256, file.identity)
    assert f"SHA-256 {SHA256} at its first download" in said[-1]


def test_a_published_md5_is_checked(upstream, tmp_path):
    store, file, _ = own(upstream, tmp_path)
    with pytest.raises(GpulabError, match="Wrong checksum"):
        store.fetch(File(file.source, file.name, md5="0" * 32, first_use=True))
    assert store.fetch(File(file.source, file.name, md5=hashlib.md5(CONTENT).hexdigest(), first_use=True)).exists()


def test_a_failure_shows_no_secret(upstream, tmp_path):
    store, file, _ = own(upstream, tmp_path, "missing.run")
    with pytest.raises(GpulabError, match="answered 404") as caught:
        store.fetch(file)
    assert "secret" not in str(caught.value) + repr(file)
    assert hidden("https://conda.example/t/secret/conda-forge/x") == "https://conda.example/conda-forge/x"


def test_a_file_behind_a_login_is_asked_for(tmp_path):
    listed = next(file for file in CATALOG.vendor_files if file.login and file.sha256)
    with pytest.raises(GpulabError, match="under 'files:'"):
        Store(tmp_path, CATALOG, [], print).fetch(File("nvidia", listed.name, listed.sha256))


def status_of(url, path, method="GET"):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=5)
    try:
        connection.request(method, path)
        return connection.getresponse().status
    except ConnectionError:
        return None
    finally:
        connection.close()


@pytest.fixture
def run(tmp_path):
    """A process that stands for ansible-playbook, and its server."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        (tmp_path / "content").write_bytes(CONTENT)
        server = ensure_server(tmp_path / "run-1", "127.0.0.1", 0, process.pid)
        server.offer(SHA256, tmp_path / "content")
        yield process, server
        process.kill()


def test_the_server_gives_the_offered_files_and_nothing_else(run):
    _, server = run
    assert status_of(server.origin, f"/{server.secret}/{SHA256}") == 200
    assert status_of(server.origin, f"/{server.secret}/{SHA256}", "PUT") == 405
    for path in (
        "/",
        f"/wrong/{SHA256}",
        f"/{server.secret}/",
        f"/{server.secret}/{'0' * 64}",
        f"/{server.secret}/..%2Fserver.lock",
    ):
        assert status_of(server.origin, path) == 404


def claim_host(root, name, alive_url):
    return call(linux_root(root, name), "claim", {"alive_url": alive_url, "holder": name, "system": False})


def fetch_to_host(root, server, sha256=SHA256, url="", file=(), alive_url="", **network):
    parcel = {
        "place": "pypi/a",
        "sha256": sha256,
        "outside": bool(url),
        "encrypted": False,
        "packages": [],
        **dict(file),
    }
    params = {"parcels": [parcel | {"origin": url or f"{server.origin}/{server.secret}/{sha256}"}], "ahead": False}
    params |= {"alive_url": alive_url, "network": {"proxy": "", "no_proxy": [], "ca": "", **network}}
    return call(linux_root(root, "run-1"), "stock", params)


def test_a_live_run_keeps_its_host_and_a_killed_one_blocks_nobody(run, tmp_path):
    process, server = run
    root = tmp_path / "host"
    assert claim_host(root, "run-1", server.alive_url)["changed"]
    assert "Another run is at work on this host: run-1" in claim_host(root, "run-2", server.alive_url)["msg"]
    process.kill()
    for _ in range(300):
        if status_of(server.origin, "/") is None:
            break
        time.sleep(0.1)
    assert claim_host(root, "run-2", server.alive_url)["changed"]
    assert "Another run has taken this host over" in fetch_to_host(root, server)["msg"]


def test_the_host_resumes_and_verifies(run, tmp_path, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda _: None)
    _, server = run
    root = tmp_path / "host"
    claim_host(root, "run-1", server.alive_url)
    (root / "cache/pypi").mkdir(parents=True)
    for start in (CONTENT[:1000], b"wrong", CONTENT + b"too long"):
        (root / "cache/pypi/a.part").write_bytes(start)
        assert fetch_to_host(root, server)["fetched"] == 1
        assert (root / "cache/pypi/a").read_bytes() == CONTENT
        os.remove(root / "cache/pypi/a")
    server.offer("1" * 64, tmp_path / "content")
    result = fetch_to_host(root, server, sha256="1" * 64)
    assert (result["damaged"], result["msg"][:14]) == ("1" * 64, "Wrong checksum")
    assert not (root / "cache/pypi/a").exists()


def test_the_host_decrypts_a_private_file_also_after_a_cut_and_refuses_a_damaged_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda _: None)
    server, root, sent = run[1], tmp_path / "host", tmp_path / "sent"
    claim_host(root, "run-1", server.alive_url)
    encrypted.encrypt(tmp_path / "content", SHA256, sent)
    server.offer("2" * 64, sent)
    private = {"sha256": "2" * 64, "file": {"place": "index/a", "sha256": SHA256, "encrypted": True}}
    (root / "cache/index").mkdir(parents=True)
    for start in (b"", sent.read_bytes()[:1001], sent.read_bytes(), b"wrong"):
        (root / "cache/index/a.part").write_bytes(start)
        assert fetch_to_host(root, server, **private)["fetched"] == 1
        assert [path.read_bytes() for path in (root / "cache/index").iterdir()] == [CONTENT]
        os.remove(root / "cache/index/a")
    sent.write_bytes(sent.read_bytes()[16:])
    assert fetch_to_host(root, server, **private)["damaged"] == SHA256
    assert list((root / "cache/index").iterdir()) == []
    monkeypatch.setitem(system._LIBRARIES, "crypto", ("openssl", "libmissing.so"))
    assert "apt install openssl" in fetch_to_host(root, server, **private)["msg"]


def test_a_failed_download_names_the_server_that_it_was_sent_on_to(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,127.0.0.2")
    with pytorch_index(tmp_path / "index") as index:
        monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
        index.add("cpu", wheel := make_wheel(tmp_path, "torch", "2.14.1+cpu"))
        wheel.unlink()
        with pytest.raises(GpulabError, match=rf"from {index.files_url}: .* download-r2\.pytorch\.org"):
            Store(tmp_path, CATALOG, [], print).fetch(File("pytorch", f"cpu/{wheel.name}", SHA256))


def test_a_hosts_own_download_resumes_after_a_cut_and_logs_in(upstream, tmp_path):
    claim_host(tmp_path, "run-1", "")
    assert fetch_to_host(tmp_path, None, url=f"http://user:p%40ss@{upstream.address}/a")["fetched"] == 1
    assert (upstream.starts, upstream.login) == ([0, len(CONTENT) // 2], "Basic dXNlcjpwQHNz")
    assert (tmp_path / "cache/pypi/a").read_bytes() == CONTENT


def test_a_file_that_a_source_lacks_is_asked_for_once_and_shows_no_secret(upstream, tmp_path):
    claim_host(tmp_path, "run-1", "")
    result = fetch_to_host(tmp_path, None, url=f"http://user:secret@{upstream.address}/t/secret/missing")
    assert f"cannot fetch a from http://{upstream.address}: HTTP Error 404" in result["msg"]
    assert ("secret" in str(result), result["no_route"], len(upstream.starts)) == (False, False, 1)


def test_a_host_uses_the_proxy_but_for_the_names_that_are_exempt(upstream, tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
    claim_host(tmp_path, "run-1", "")
    # The server answers as a proxy would, and nothing listens on port 9.
    through = {"url": "http://127.0.0.1:9/a", "proxy": f"http://{upstream.address}"}
    assert fetch_to_host(tmp_path, None, **through)["fetched"] == 1
    os.remove(tmp_path / "cache/pypi/a")
    around = {"url": f"http://{upstream.address}/a", "proxy": "http://127.0.0.1:9", "no_proxy": ["127.0.0.1"]}
    assert fetch_to_host(tmp_path, None, **around)["fetched"] == 1


def test_a_controller_that_cannot_be_reached_is_noticed_before_any_download(upstream, tmp_path):
    result = fetch_to_host(tmp_path, None, url="unused", alive_url=f"http://{upstream.address}/missing")
    assert result["no_route"]

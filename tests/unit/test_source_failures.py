"""The real uv and rattler, against a package source on loopback that fails."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.version import Version
from gpulab.fetch import simple_index, sources
from gpulab.lock import conda, pypi

CUDNN = {"name": "cudnn", "version": "9.1", "build": "0", "build_number": 0, "depends": []}


@pytest.fixture
def answer(monkeypatch):
    """Points both solvers at a server that gives every request one status, or no answer."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status = self.path.split("/")[1]
            if status == "never":
                ended.wait()
                return
            body = b""
            if status == "no-shards":
                body = json.dumps({"packages": {"cudnn-9.1-0.tar.bz2": CUDNN}}).encode()
                status = 403 if "repodata_shards" in self.path else 200 if self.path.endswith(".json") else 404
            self.send_response(int(status))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    def answer(status, port=None):
        url = f"http://user:secret@127.0.0.1:{port or server.server_port}/{status}/"
        monkeypatch.setattr(sources, "index_url", lambda: url)
        monkeypatch.setattr(sources, "channel_url", lambda: url)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield answer
        ended.set()
        server.shutdown()


def uv(folder):
    pypi.solve(pypi.Request("linux", Version("3.12"), ["six"]), folder)


def solve(folder):
    conda.Solver(folder).solve("linux", ["python"])


def offered(folder):
    conda.Solver(folder).offered("linux", "cudnn")


def failure(ask, folder):
    """The lock records what is not offered, so a source's failure must never pass for that."""
    with pytest.raises(GpulabError) as caught:
        ask(folder)
    assert not isinstance(caught.value, NotOfferedError)
    assert "secret" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("ask", [uv, solve, offered])
@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_login(answer, tmp_path, ask, status):
    answer(status)
    assert str(status) in failure(ask, tmp_path)


def test_a_package_that_the_index_lacks_is_not_offered(answer, tmp_path):
    answer(404)
    with pytest.raises(NotOfferedError, match="six was not found"):
        uv(tmp_path)


@pytest.mark.parametrize(("every_problem", "named"), [(True, 2), (False, 1)])
def test_a_lock_names_every_problem_and_a_trial_only_the_first(answer, tmp_path, every_problem, named):
    answer(404)
    with pytest.raises(pypi.PackagesError) as caught:
        pypi.solve(pypi.Request("linux", Version("3.12"), ["six", "idna"], every_problem=every_problem), tmp_path)
    assert len(caught.value.culprits) == named


@pytest.mark.parametrize("ask", [solve, offered])
@pytest.mark.parametrize("port", [None, "not-a-port"])
def test_a_wrong_conda_mirror(answer, tmp_path, ask, port):
    answer(404, port)
    assert ".condarc" in failure(ask, tmp_path)


def test_a_conda_mirror_that_refuses_only_the_sharded_index(answer, tmp_path):
    answer("no-shards")
    assert conda.Solver(tmp_path).offered("linux", "cudnn") == [Version("9.1")]


def test_a_conda_mirror_that_never_answers(answer, tmp_path, monkeypatch):
    monkeypatch.setattr(conda, "REQUEST_SECONDS", 1)
    answer("never")
    assert "did not answer" in failure(solve, tmp_path)


@pytest.mark.parametrize(
    "condarc",
    [
        "channels: [defaults, 'https://m.example/${TOKEN}/conda-forge']",
        "custom_multichannels: {conda-forge: ['https://m.example/${TOKEN}/conda-forge/']}",
        "custom_channels: {conda-forge: 'https://m.example/$TOKEN'}",
    ],
)
def test_each_way_to_name_a_conda_mirror(tmp_path, monkeypatch, condarc):
    (tmp_path / "rc").write_text(condarc)
    monkeypatch.setenv("CONDARC", str(tmp_path / "rc"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TOKEN", "abc")
    assert sources.channel_url.__wrapped__() == "https://m.example/abc/conda-forge/"


def test_an_indexs_login_goes_only_to_its_own_server():
    index = "https://me:pw@m.example/simple"
    assert simple_index.with_login("https://m.example/a.whl", index) == "https://me:pw@m.example/a.whl"
    for link in ("https://other.example/a.whl", "http://m.example/a.whl"):
        assert simple_index.with_login(link, index) == link

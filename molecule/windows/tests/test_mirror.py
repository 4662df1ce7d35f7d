"""A Windows host downloads for itself: behind the proxy and a private CA, several files at once, and after a cut."""

import hashlib
import json
import threading
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gpulab.fetch import encrypted
from gpulab.fetch.own_files import lock_own_file
from gpulab.lock.lab import Lab
from testlab.base import CONTROLLER, write
from testlab.campus import INTERNET, PROXY_PASSWORD, Campus
from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS

pytestmark = pytest.mark.slow


@pytest.fixture
def campus():
    server = Campus("windows-campus", 23).up()
    yield server
    server.down()


def deliver(files, **network):
    network = {"address": "", "proxy": "", "no_proxy": [], "ca_file": "", **network}
    return {"gpulab.stack.deliver": {"files": files, "network": network}}


def play(*tasks):
    claim = {"gpulab.stack.claim": {"system": True, "network": "{{ __gpulab_network }}"}}
    tasks = [claim, *tasks, {"gpulab.stack.release": None}]
    plays = [{"hosts": WINDOWS.name, "gather_facts": False, "roles": ["preflight"], "tasks": tasks}]
    write(LAB.folder / "mirror.yml", json.dumps(plays))
    return LAB.run("ansible-playbook", LAB.folder / "mirror.yml", "-v").succeeded().output


def test_the_host_trusts_the_ca_that_it_is_given_and_no_other(campus):
    own = next(file for file in Lab(LAB.versions_file).file.files if file.product == "driver")
    file = lock_own_file(own)
    encrypted.encrypt(own.path, file.sha256, campus.mirror / encrypted.place_of(file.sha256))

    def trusting(ca_file):
        return deliver([asdict(file)], delivery=f"{INTERNET}/mirror", proxy=campus.proxy, ca_file=str(ca_file))

    output = play(
        trusting(WINDOWS.certificate) | {"register": "other", "failed_when": "'cannot fetch' not in other.msg"},
        trusting(campus.ca_file) | {"register": "right", "failed_when": "right.fetched != 1"},
    )
    assert PROXY_PASSWORD not in output
    assert WINDOWS.address in campus.proxied()


def test_three_files_come_at_once_and_each_resumes_after_a_cut():
    content, together, resumed = bytes(range(256)) * 4096, threading.Barrier(3, timeout=20), []

    class CutsHalfway(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            if start:
                resumed.append(self.path)
            else:
                together.wait()
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start:] if start else content[: len(content) // 2])

    sha256 = hashlib.sha256(content).hexdigest()
    files = [{"source": "pypi", "name": f"own/{name}", "sha256": sha256} for name in "abc"]
    with ThreadingHTTPServer((CONTROLLER, 0), CutsHalfway) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        task = deliver(files, delivery=f"http://{CONTROLLER}:{server.server_port}")
        play(task | {"register": "all", "failed_when": "all.fetched != 3"})
        server.shutdown()
    assert resumed == [f"/pypi/own/{name}" for name in "abc"]

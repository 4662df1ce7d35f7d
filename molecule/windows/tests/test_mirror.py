"""A Windows host downloads for itself: behind the proxy and a private CA, several files at once, and after a cut."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gpulab.fetch import encrypted
from gpulab.fetch.own_files import lock_own_file
from gpulab.host import bundle
from gpulab.host.program import RESULT
from gpulab.lock.lab import Lab
from testlab.base import CONTROLLER
from testlab.campus import INTERNET, PROXY_PASSWORD, Campus
from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS

pytestmark = pytest.mark.slow


@pytest.fixture
def campus():
    server = Campus("windows-campus", 23).up()
    yield server
    server.down()


def on_host(operation, **params):
    WINDOWS.drive_c("standin/request.py").write_text(bundle.script(True, r"C:\gpulab", "test", operation, params))
    return json.loads(
        WINDOWS.cmd(r"C:\gpulab\share\gpulab-python\python -I C:\standin\request.py").partition(RESULT)[2]
    )


def download(origins, sha256, is_encrypted=False, **network):
    common = {"sha256": sha256, "outside": True, "encrypted": is_encrypted, "packages": []}
    parcels = [{"place": f"pypi/own/{number}", "origin": each, **common} for number, each in enumerate(origins)]
    on_host("claim", system=True)
    network = {"proxy": "", "no_proxy": [], "ca": "", **network}
    result = on_host("stock", parcels=parcels, alive_url="", ahead=False, network=network)
    on_host("release")
    return result


def test_the_host_trusts_the_ca_that_it_is_given_and_no_other(campus):
    own = next(file for file in Lab(LAB.versions_file).file.files if file.product == "driver")
    file = lock_own_file(own)
    encrypted.encrypt(own.path, file.sha256, campus.mirror / encrypted.place_of(file.sha256))
    origins = [f"{INTERNET}/mirror/{encrypted.place_of(file.sha256)}"]
    other, right = (
        download(origins, file.sha256, True, proxy=campus.proxy, ca=each.read_text())
        for each in (WINDOWS.certificate, campus.ca_file)
    )
    assert ("CERTIFICATE_VERIFY_FAILED" in other["msg"], PROXY_PASSWORD in other["msg"]) == (True, False)
    assert (right["fetched"], WINDOWS.address in campus.proxied()) == (1, True)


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

    with ThreadingHTTPServer((CONTROLLER, 0), CutsHalfway) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origins = [f"http://{CONTROLLER}:{server.server_port}/{name}" for name in "abc"]
        result = download(origins, hashlib.sha256(content).hexdigest())
        server.shutdown()
    assert (result["fetched"], sorted(resumed)) == (3, ["/a", "/b", "/c"])

"""The usual package index as it may be tomorrow: on loopback, with releases planted among the real ones."""

import hashlib
import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gpulab.fetch import simple_index, sources
from testlab.pytorch_index import make_wheel

BROKEN = "raise ImportError('a release of tomorrow')"
# A patch of the tested NumPy and its next major version, and others that TensorFlow or Keras import.
BREAKING = [("numpy", "2.5.99"), ("numpy", "9.0"), ("keras", "3.99"), ("optree", "9.0"), ("typing-extensions", "4.99")]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # uv asks for many pages at once.


def _entry(name, url, sha256, size, time, python=None, yanked=False):
    return {
        "filename": name,
        "url": url,
        "hashes": {"sha256": sha256},
        "size": size,
        "upload-time": time and time.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "requires-python": python,
        "yanked": yanked,
    }


def _page(project, real_index, wheels):
    real = simple_index.files_in(real_index, project, "The package index", "its address")
    files = [
        _entry(
            each.filename,
            each.url,
            each.digests["sha256"],
            each.size,
            each.upload_time,
            each.requires_python,
            each.is_yanked,
        )
        | {"core-metadata": bool(each.has_metadata)}
        for each in real
    ]
    for wheel in wheels:
        data = wheel.read_bytes()
        files.append(
            _entry(wheel.name, f"/files/{wheel.name}", hashlib.sha256(data).hexdigest(), len(data), datetime.now(UTC))
        )
    return json.dumps({"meta": {"api-version": "1.1"}, "name": project, "versions": [], "files": files}).encode()


@contextmanager
def future_index(folder, releases):
    """Yields its address. A release is a name, a version and, if it has any, its dependencies. None can be imported."""
    planted, real_index = {}, sources.index_url().rstrip("/")
    for name, version, *requires in releases:
        planted.setdefault(name, []).append(make_wheel(folder, name, version, requires, code=BROKEN))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, name = self.path.strip("/").split("/")
            if kind == "files":
                self.answer(200, {}, (folder / name).read_bytes())
            elif name in planted:
                page = _page(name, real_index, planted[name])
                self.answer(200, {"Content-Type": "application/vnd.pypi.simple.v1+json"}, page)
            else:
                self.answer(302, {"Location": f"{real_index}/{name}/"}, b"")

        do_HEAD = do_GET

        def answer(self, status, headers, body):
            self.send_response(status)
            for header in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/simple"
        finally:
            server.shutdown()

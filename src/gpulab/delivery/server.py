"""The file server of one run. Usage: python -m gpulab.delivery.server FOLDER ADDRESS PORT PARENT_PID

It serves the links in FOLDER/files, read-only and under a secret path, and ends with the run.
"""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from gpulab.base.errors import GpulabError
from gpulab.base.meter import Meter

_SLICE = 1 << 22  # The progress is noted after each.


@dataclass(frozen=True)
class Server:
    folder: Path
    origin: str
    secret: str = field(repr=False)

    @property
    def alive_url(self) -> str:
        """Answers for as long as the run lives. It holds no secret, so a host may record it."""
        return f"{self.origin}/alive/{self.folder.parent.name}"

    def offer(self, name: str, path: Path) -> None:
        try:
            (self.folder / "files" / name).symlink_to(path.absolute())
        except FileExistsError:
            return


def ensure_server(run_folder: Path, address: str, port: int, parent: int) -> Server:
    """The run's server on this address. Whichever worker comes first starts it."""
    folder = run_folder / "gpulab"
    (folder / "files").mkdir(parents=True, exist_ok=True)
    state = folder / f"server-{address}-{port}.json"
    with FileLock(folder / "server.lock"):
        if not state.exists():
            command = [sys.executable, "-m", __name__, str(folder), address, str(port), str(parent)]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            assert process.stdout
            with process.stdout:
                answer = json.loads(process.stdout.readline() or '{"error": "it ended at once"}')
            if "error" in answer:
                raise GpulabError(
                    f"The controller cannot serve files on {address}, port {port}: {answer['error']}.",
                    "Set gpulab_delivery_address to an address of this machine and a free port.",
                )
            state.write_text(json.dumps(answer))
        return Server(folder, **json.loads(state.read_text()))


def _lives(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except ProcessLookupError:
        return False
    except OSError:  # There is no /proc to tell a zombie by.
        return True


async def _serve(folder: Path, address: str, port: int, parent: int) -> None:
    from aiohttp import web

    secret = secrets.token_urlsafe(24)

    async def send(request: web.Request) -> web.StreamResponse:
        given, name = request.match_info["secret"], request.match_info["name"]
        if (given, name) == ("alive", folder.parent.name):
            return web.Response(text="alive")
        allowed = secrets.compare_digest(given.encode(), secret.encode()) and re.fullmatch("[0-9a-f]{64}", name)
        if not allowed or not (folder / "files" / name).is_file():
            raise web.HTTPNotFound
        return await stream_file(request, folder / "files" / name)

    async def stream_file(request: web.Request, path: Path) -> web.StreamResponse:
        size, meter = path.stat().st_size, Meter(folder.parent, request.query.get("meter", ""))
        try:
            start, stop, _ = request.http_range.indices(size)
        except ValueError:
            raise web.HTTPRequestRangeNotSatisfiable from None
        response = web.StreamResponse()
        if "Range" in request.headers:
            if start >= stop:
                raise web.HTTPRequestRangeNotSatisfiable
            response = web.StreamResponse(status=206, headers={"Content-Range": f"bytes {start}-{stop - 1}/{size}"})
        response.content_length = stop - start
        await response.prepare(request)
        with path.open("rb") as stream:
            for offset in range(start, stop, _SLICE):
                assert request.transport
                count = min(_SLICE, stop - offset)
                meter.add(await asyncio.get_running_loop().sendfile(request.transport, stream, offset, count))
        return response

    application = web.Application()
    application.router.add_get("/{secret}/{name}", send, allow_head=False)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, address, port).start()
    except OSError as error:
        print(json.dumps({"error": error.strerror}), flush=True)
        return
    host = f"[{address}]" if ":" in address else address
    print(json.dumps({"origin": f"http://{host}:{runner.addresses[0][1]}", "secret": secret}), flush=True)
    while folder.exists() and _lives(parent):
        await asyncio.sleep(0.2)
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))

"""Runs the host program's operations in the machine whose power is cut, and says when the chosen moment has come.

It takes one line of JSON for each request, and is started once for each boot: a new Python for each operation, as over
SSH, would take most of the time under emulation.
"""

import base64
import hashlib
import json
import marshal
import os
import re
import socket
import stat
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpulab.host import program
from gpulab.host.linux.system import Linux
from gpulab.host.look import root_facts
from gpulab.host.root import Root

PORT = 7000
_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.link", "os.chmod", "os.utime"}


def _kind(event, arguments):
    """Of an audited event. A move puts something where users or later runs find it."""
    if event == "os.rename" and re.search(r"/(builds|envs|cuda)/", str(arguments[1])):
        return "move"
    return "change" * (event in _CHANGES or (event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))))


def _would_crash_python(bytecode):
    try:
        return len(bytecode) >= 16 and any(bytecode[:4]) and not marshal.loads(bytecode[16:])
    except (EOFError, ValueError, TypeError):
        return True


def contents(folder):
    """What each file holds, read with none of gpulab's code. Bytecode is listed only if it is broken."""
    found = {}
    for path in Path(folder).rglob("*"):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.suffix == ".pyc":
            found |= {name: "broken"} if _would_crash_python(path.read_bytes()) else {}
        elif path.is_file():
            found[name] = f"{hashlib.sha256(path.read_bytes()).hexdigest()} {stat.filemode(path.stat().st_mode)}"
    return found


class _System(Linux):
    def workers(self, count):
        return ThreadPoolExecutor(1)  # So that all operations are counted in one place.


class Agent:
    def __init__(self, requests, answers):
        self.requests, self.answers = requests, answers
        self.done, self.moment, self.folder = Counter(), None, None
        sys.addaudithook(self._count)

    def _count(self, event, arguments):
        if kind := _kind(event, arguments):
            if self.moment and self.done[self.moment[0]] >= self.moment[1]:
                self.stop()
            self.done[kind] += 1

    def _say(self, **answer):
        print(json.dumps(answer), file=self.answers, flush=True)

    def stop(self):
        self.moment = None
        if self.folder:  # Any program's fsync commits the journal: all new names, but not the new files' data.
            with open(f"{self.folder}/other-program", "wb", 0) as stream:
                stream.write(b"x")
                os.fsync(stream.fileno())
        self._say(stopped=True)
        threading.Event().wait()

    def count(self, moment=None, commit_in=None):
        """Returns what was done since the last call, by kind. `moment` is a kind, and after how many of it to stop."""
        counted, self.done, self.moment, self.folder = self.done, Counter(), moment, commit_in
        return counted

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], check=True)

    def store(self, path, data):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(base64.b64decode(data))

    def read(self, path):
        return Path(path).read_text()

    def take_out_the_flush(self):
        _System.flush = lambda *_: None

    def call(self, root, run, operation, params):
        return program.call(Root(root, run, _System()), operation, params)

    def facts(self, root, run):
        return root_facts(Root(root, run, _System()))

    def state(self, root):
        """Where each name leads, and what is in each build that a name leads to or that counts as complete."""
        top = Path(root)
        links = (path for path in [*top.glob("envs/*"), *top.glob("cuda/*"), top / "conda"] if path.is_symlink())
        names = {str(path.relative_to(top)): path.resolve().name for path in links if not path.name.startswith(".")}
        builds = {*names.values(), *(path.stem for path in top.glob("records/builds/*.manifest"))}
        return {"names": names, "builds": {build: contents(top / "builds" / build) for build in builds}}

    def serve(self):
        for line in self.requests:
            request = json.loads(line)
            self._say(result=getattr(self, request.pop("do"))(**request))


if __name__ == "__main__":
    os.umask(0o022)
    connection = socket.create_server(("", PORT)).accept()[0]
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection.makefile("r") as requests, connection.makefile("w") as answers:
        Agent(requests, answers).serve()

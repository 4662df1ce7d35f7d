"""What a student's term needs on test hosts: a shared home, a real JupyterHub, and wheels to install."""

import asyncio
import json
import os
import re
import shutil
import sys
import uuid

import requests
from aiohttp import ClientSession

from testlab import small
from testlab.base import STATE, cached, run, wait_for, write
from testlab.conda_programs import micromamba_create
from testlab.linux import Ubuntu

HOME = STATE / "homes" / "term"
_STUDENT = 1001
_TOKEN = uuid.uuid4().hex
_HUB = """
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.services = [{{"name": "test", "api_token": "{token}"}}]
scopes = ["admin:users", "admin:servers", "access:servers"]
c.JupyterHub.load_roles = [{{"name": "test", "services": ["test"], "scopes": scopes}}]
c.Spawner.environment = {{"NO_GCE_CHECK": "true", "VIRTUAL_ENV": "/srv/hub"}}
c.Spawner.http_timeout = c.Spawner.start_timeout = 300
"""
# TensorFlow's C++ log reaches a notebook through a thread of the kernel, so it may come after what Python prints later.
_CPP_LOG = re.compile(r"^(WARNING: All log messages before absl|I0000 |To enable the following).*\n?", re.MULTILINE)
_PLATFORMS = {"linux": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"], "windows": ["win_amd64"]}


def wheels(name, system, *requirements):
    """Real wheels for Python 3.12 and 3.13, with none of their dependencies."""

    def download(folder):
        platforms = [f"--platform={each}" for each in _PLATFORMS[system]]
        for python in ("3.12", "3.13"):
            for requirement in requirements:
                options = ["--no-deps", "--only-binary=:all:", "--python-version", python, *platforms]
                run(sys.executable, "-m", "pip", "download", *options, "--dest", folder, requirement)

    return cached(f"wheels-{name}-{system}-{uuid.uuid5(uuid.NAMESPACE_OID, str(requirements)).hex[:6]}", download)


def decoy(folder, name, version):
    """A tiny wheel that an installer would take for a second framework, or for a NumPy that breaks everything."""
    small.wheel(folder, name, "raise RuntimeError('a decoy')", version)


def new_home():
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir(parents=True)
    os.chown(HOME, _STUDENT, _STUDENT)


def _hub(folder):
    packages = ["python=3.12", "jupyterhub-base", "jupyter_server", "configurable-http-proxy"]
    micromamba_create("--prefix", folder / "srv/hub", "--relocate-prefix", "/srv/hub", *packages)


class SharingAHome(Ubuntu):
    """The student's home is one folder on all such hosts, as with NFS."""

    def prepare(self):
        upper = super().prepare()
        (self.folder / "shared-home").symlink_to(HOME)
        return upper

    def up(self):
        return super().up(cached("jupyterhub", _hub))


class Hub:
    """It starts the student's server under the student's account, as a lab's hub does."""

    def __init__(self, host):
        self.url, self.session = f"http://{host.address}:8000", requests.Session()
        self.session.headers["Authorization"], self.session.trust_env = f"token {_TOKEN}", False
        write(host.path("/srv/jupyterhub_config.py"), _HUB.format(token=_TOKEN))
        host.sudo("cd /srv; PATH=/srv/hub/bin:/usr/bin setsid jupyterhub </dev/null &>/var/log/hub &")
        wait_for(lambda: "JupyterHub is now running" in host.path("/var/log/hub").read_text(), "the hub", 300)
        self.ask("post", "hub/api/users/student")
        self.ask("post", "hub/api/users/student/server")
        wait_for(lambda: self.ask("get", "hub/api/users/student")["server"], "the student's server", 300)

    def ask(self, method, path, **content):
        answer = self.session.request(method, f"{self.url}/{path}", json=content or None)
        answer.raise_for_status()
        return answer.json() if answer.content else None

    def notebook(self, kernel, *cells):
        """What each cell prints, in one new kernel."""
        path = "user/student/api/kernels/" + self.ask("post", "user/student/api/kernels", name=kernel)["id"]
        try:
            return asyncio.run(self._run(f"{self.url}/{path}/channels", cells))
        finally:
            self.ask("delete", path)

    async def _run(self, url, cells):
        async with ClientSession(headers={"Authorization": f"token {_TOKEN}"}) as http, http.ws_connect(url) as socket:
            return [await _execute(socket, cell) for cell in cells]


async def _execute(socket, code):
    header = {
        "msg_id": uuid.uuid4().hex,
        "msg_type": "execute_request",
        "session": "",
        "username": "",
        "version": "5.3",
    }
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    await socket.send_json(request | {"content": {"code": code, "silent": False}})
    printed = ""
    while True:
        message = json.loads((await socket.receive(600)).data)
        content = message["content"]
        if message["parent_header"].get("msg_id") != header["msg_id"] or message["channel"] != "iopub":
            continue
        if content.get("execution_state") == "idle":
            return _CPP_LOG.sub("", printed.replace("\r", "")).strip()
        printed += content.get("text", "") + (f"{content['ename']}: {content['evalue']}" if "ename" in content else "")

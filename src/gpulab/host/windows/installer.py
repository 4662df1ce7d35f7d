"""Running one of NVIDIA's installers in a process that outlives the connection, and reading its result."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from gpulab.host import bundle, files
from gpulab.host.errors import StepError, tail
from gpulab.host.root import Root, read_json
from gpulab.host.steps import Params
from gpulab.host.windows import api

_NO_WINDOW = 0x08000000


def _folder(root: Root, name: str) -> Path:
    return root.path / "jobs" / name


def _wait_for(seconds: int, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True


def job(root: Root, params: Params) -> Params:
    """The detached process. It holds running.lock until the result is written."""
    folder, record = _folder(root, params["job"]), read_json(root.records / "jobs" / f"{params['job']}.json")
    lock = api.open_alone(folder / "running.lock")
    if not lock or (folder / "result.txt").exists():
        return {}
    with lock:
        (folder / "started.txt").touch()
        variables = {**os.environ, **dict.fromkeys(("TEMP", "TMP"), str(folder / "tmp"))}
        try:
            status = subprocess.call(
                [str(folder / "installer.exe"), *params["arguments"]], env=variables, creationflags=_NO_WINDOW
            )
            outcome = str(status - (1 << 32) * (status >= 1 << 31))
        except OSError as error:
            outcome = str(error)
        for name, value in record["variables"].items():
            api.set_variable(name, value)
        files.write_file(folder / "result.txt", outcome)
    return {}


def _is_running(folder: Path) -> bool:
    if not (folder / "running.lock").exists():
        return False
    lock = api.open_alone(folder / "running.lock")
    if lock:
        lock.close()
    return not lock


def _start(root: Root, step: Params, boot_id: str) -> None:
    folder = _folder(root, step["job"])
    root.remove(folder)
    for name in ("log", "tmp"):
        files.make_folder(folder / name)
    try:  # The older installers are published without an extension.
        os.link(step["installer"], folder / "installer.exe")
    except OSError:
        shutil.copyfile(step["installer"], folder / "installer.exe")
    root.write(
        f"jobs/{step['job']}",
        {"variables": {name: api.variable(name) for name in step["keep_variables"]}, "boot_id": boot_id},
    )
    request = {"job": step["job"], "arguments": [*step["arguments"], f"-log:{folder / 'log'}", "-loglevel:6"]}
    api.start_detached(bundle.script(True, str(root.path), root.run, "installer_job", request), folder)
    if not _wait_for(120, (folder / "started.txt").exists):
        raise StepError(f"{step['title']} could not be started.")


def _complaint(step: Params, outcome: str) -> str:
    if not re.fullmatch(r"-?[0-9]+", outcome):
        return f"did not start: {outcome}"
    if int(outcome) not in (0, *step["restart_codes"]):
        meaning = step["meanings"].get(outcome, "NVIDIA documents no meaning for it")
        return f"failed with exit code {outcome} (0x{int(outcome) & 0xFFFFFFFF:08X}): {meaning}"
    return next((f"reported success, but installed no {each}" for each in step["creates"] if not glob.glob(each)), "")


def _log(folder: Path) -> str:
    logs = sorted((each for each in files.entries(folder / "log") if each.is_file()), key=os.path.getmtime)
    with suppress(IndexError, OSError):  # A helper of the installer may still hold its log open.
        return f"Its log ends with:\n{tail(logs[-1].read_text('utf-8', 'replace'))}"
    return "It wrote no log."


def _complete(root: Root, step: Params, folder: Path) -> None:
    outcome, name = (folder / "result.txt").read_text("utf-8"), f"jobs/{step['job']}"
    complaint, log = _complaint(step, outcome), _log(folder)
    if step["driver"] and not complaint:
        root.write(
            "driver", {"version": step["driver"], "boot_id": root.read(name).get("boot_id"), "restart": outcome != "0"}
        )
    files.remove(folder / "result.txt")
    with suppress(OSError):  # A helper of the installer may still be at work in it.
        root.remove(folder)
    root.forget(name)
    if complaint:
        raise StepError(f"{step['title']} {complaint}. The next run tries it again. {log}")


def wait(root: Root, params: Params) -> Params:
    """Starts the installer unless it has been started, and waits up to a minute for it."""
    step, folder = params["job"], _folder(root, params["job"]["job"])
    with root.step():
        if not _is_running(folder) and not (folder / "result.txt").exists():
            _start(root, step, params["boot_id"])
        if finished := _wait_for(60, lambda: not _is_running(folder)):
            if not (folder / "result.txt").exists():
                raise StepError(f"{step['title']} was ended before it finished. Run again.")
            _complete(root, step, folder)
    return {"changed": True, "finished": finished}

"""Running a package's own code, for its metadata or its wheel. It is done in a sandbox, here or on gpulab_builder."""

import json
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from gpulab import instack
from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.build import snapshot
from gpulab.build.project import Metadata, Project
from gpulab.fetch.file import File, Files, package_of
from gpulab.fetch.store import NOTES, Store
from gpulab.host import bundle
from gpulab.host.errors import tail
from gpulab.host.program import RESULT
from gpulab.host.steps import Params, key_of

_PROGRESS_SECONDS = (10, 60)  # At first, and after two minutes.
_GIGABYTES_PER_JOB = 3  # nvcc on PyTorch's headers.
_ELSEWHERE = "Name an Ubuntu host of the inventory in gpulab_builder, and run site.yml."


class Builder(Protocol):
    """A machine that runs the host program."""

    name: str
    folder: str  # Where it may make a folder of its own.

    def run(self, script: str) -> str:
        """Returns all that the Python script printed."""

    def send(self, path: Path) -> str:
        """Returns where the builder finds the file."""

    def receive(self, write: Callable[[str], object], target: Path) -> None:
        """`write` has the builder put a file at the path that it is given."""


@dataclass
class Controller:
    folder: str
    name: str = "the controller"

    def run(self, script: str) -> str:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise GpulabError("Source packages are built on Linux on x86-64, which this controller is not.", _ELSEWHERE)
        Path(self.folder).mkdir(parents=True, exist_ok=True)
        done = subprocess.run([sys.executable, "-I", "-S", "-"], input=script, capture_output=True, text=True)
        return done.stderr + done.stdout

    def send(self, path: Path) -> str:
        return str(path)

    def receive(self, write: Callable[[str], object], target: Path) -> None:
        write(str(target))


@dataclass(frozen=True)
class Job:
    title: str  # Such as "mmcv 2.2.0".
    archive: Path
    project: Project
    conda: Files
    wheels: Files
    subdirectory: str = ""
    version: str = ""  # For a package that would ask git.
    variables: Mapping[str, str] = field(default_factory=dict)
    architectures: tuple[str, ...] = ()
    gigabytes_per_job: float = 0


class BuildError(NotOfferedError):
    def __init__(self, cause: str, fix: str, log: str) -> None:
        super().__init__(cause, fix)
        self.missing_module = "".join(re.findall(r"(?m)^\w+Error: No module named '?([\w.]+)", log)[-1:])


@dataclass(frozen=True)
class Built:
    metadata: Metadata
    libraries: dict[str, list[str]]  # Each compiled file, with the GPU code that it holds, such as sm_86.


class Workshop:
    """Packages that several jobs need are unpacked once. All is deleted at the end of the `with` block."""

    def __init__(self, store: Store, builder: Builder | None = None) -> None:
        self.store = store
        self.builder = builder or Controller(str(store.folder / NOTES / "building"))
        self._folder = ""
        self._has: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._call("close")
            self._folder, self._has = "", set()

    def _call(self, operation: str, **params: object) -> Params:
        script = bundle.script(False, self._folder or self.builder.folder, "", f"workshop_{operation}", params)
        output = self.builder.run(script)
        _, finished, said = output.rpartition(RESULT)
        result: Params = json.loads(said.splitlines()[0]) if finished else {"failed": True, "msg": tail(output)}
        if result.get("failed"):
            fix = _ELSEWHERE if result.get("no_sandbox") and isinstance(self.builder, Controller) else ""
            raise GpulabError(f"Cannot build on {self.builder.name}: {result['msg']}", fix)
        return result

    def metadata(self, job: Job) -> Metadata:
        return Metadata.of(self._run(job, "metadata", f"Reading the metadata of {job.title}")["metadata"])

    def wheel(self, job: Job, target: Path) -> Built:
        result = self._run(job, "wheel", f"Building {job.title}")
        self.builder.receive(lambda path: self._call("take", to=path), target)
        return Built(Metadata.of(result["metadata"]), result["libraries"])

    def _run(self, job: Job, wanted: str, doing: str) -> Params:
        cards = f" for compute capability {', '.join(job.architectures)}" if job.architectures else ""
        self.store.say(f"{doing} on {self.builder.name}{cards * (wanted == 'wheel')}")
        self._folder = self._folder or self._call("open")["folder"]
        files = self.store.fetch_all(job.conda + job.wheels)
        request = {
            "wanted": wanted,
            "subdirectory": job.subdirectory,
            "backend": job.project.build_system["build-backend"],
            "backend_path": job.project.build_system.get("backend-path", []),
            "architectures": job.architectures,
        }
        pretended = {"SETUPTOOLS_SCM_PRETEND_VERSION": job.version} if job.version else {}
        jobs = self._call(
            "start",
            packages=list(map(package_of, files)),
            archives=self._sent(files),
            python=next(file.package[1] for file in job.conda if file.package[0] == "python"),
            source=self.builder.send(job.archive),
            program=Path(instack.__file__).with_name("wheel.py").read_text(),
            request=request,
            variables={"SOURCE_DATE_EPOCH": str(snapshot.TIME), **pretended, **job.variables},
            gigabytes_per_job=job.gigabytes_per_job or _GIGABYTES_PER_JOB,
        )["jobs"]
        started, minutes = time.monotonic(), 0
        while "status" not in (state := self._call("wait", seconds=_PROGRESS_SECONDS[minutes >= 2])):
            minutes, seconds = divmod(int(time.monotonic() - started), 60)
            step = f", at {state['step']}" if state["step"] else ""
            self.store.say(f"{doing}: {minutes}:{seconds:02} with {jobs} job{'s' * (jobs != '1')}{step}")
        log = self._keep(job.title, state["log"])
        if state["status"] or not state["result"]:
            raise _failure(doing, state["log"], log)
        return dict(state["result"])

    def _sent(self, files: list[File]) -> dict[str, str]:
        new = {key: file for file in files if (key := key_of(package_of(file))) not in self._has}
        self._has |= new.keys()
        return {key: self.builder.send(self.store.fetch(file)) for key, file in new.items()}

    def _keep(self, title: str, log: str) -> Path:
        path = self.store.folder / NOTES / "logs" / (re.sub(r"[^\w.+]+", "-", title) + ".log")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(log, encoding="utf-8")
        return path


def _failure(doing: str, log: str, kept: Path) -> BuildError:
    from gpulab.doctor.builds import explain_failed_build

    # A terminal must not take a package's output for commands.
    first, advice = explain_failed_build(re.sub(r"\x1b\[[0-9;]*[mK]|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", log))
    return BuildError(f"{doing} failed:\n{first}\n{advice}".strip(), f"The whole log is {kept}.", log)

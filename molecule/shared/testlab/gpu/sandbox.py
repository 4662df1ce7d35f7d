"""A throwaway stack: a virtual environment with gpulab's real hooks, on the packages of an existing Python."""

import json
import os
import re
import time
from pathlib import Path

from gpulab.base.errors import GpulabError, InputError
from gpulab.instack import frameworks, programs
from gpulab.plan.stacks import hooks, instack_files

MARK = "gpulab-test: "
PIECES = 16  # As in inside.py, which can be imported only beside its copy of gpulab.instack.
# A user's own choices win over a stack's, and would hide whether those work.
_USERS_CHOICES = re.compile(r"KERAS_|JAX_PLATFORM|XLA_(PYTHON_)?CLIENT_|TF_FORCE_GPU|PYTORCH_(CUDA_)?ALLOC_CONF|PYTHON")


class Sandbox:
    def __init__(self, python, folder, seconds, keep):
        """`keep` gets the name and the text of each output."""
        self.folder, self.keep, self.deadline = folder, keep, time.monotonic() + seconds
        files = instack_files.program("probe")["files"]
        files |= {f"{name}.py": instack_files.program(name)["source"] for name in ("probe", "benchmark")}
        files["inside.py"] = Path(__file__).with_name("inside.py").read_text()
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        (folder / "request.json").write_text("{}")
        done = programs.run([python, "-B", str(folder / "inside.py"), "describe", str(folder / "request.json")], 60)
        self.found = programs.read_answer(MARK, done)
        if "error" in self.found:
            raise InputError(f"{python} is no working Python 3: {done['output'][-300:].strip()}", "Give --python PATH.")
        if not self.found["frameworks"]:
            raise InputError(f"{python} has no TensorFlow, PyTorch or JAX.", "Give --python PATH of one that has.")
        done = programs.run([python, "-B", "-m", "venv", "--without-pip", str(folder / "stack")], 60)
        if done["status"] != 0:
            raise GpulabError(f"{python} cannot make a virtual environment: {done['output'][-300:].strip()}")
        self._link()

    def _link(self):
        (self.site,) = self.folder.glob("stack/lib/*/site-packages")
        (self.folder / "personal").mkdir()
        for name, source in hooks.HOOKS.items():
            (self.site / name).write_text(hooks.program(source))
        # The probe's Pythons are isolated, so PYTHONPATH and the user's own packages have to be named here.
        lines = [*self.found["path"], *(f"import site; site.addsitedir({each!a})" for each in self.found["sites"])]
        if not self.found["has_bytecode"]:  # Each process would compile the framework anew.
            cache = f"sys.pycache_prefix = {str(self.folder / 'bytecode')!a}"
            lines.append(f"import sys; {cache}; sys.dont_write_bytecode = sys.version_info < (3, 8)")
        lines.append("import _gpulab_startup; _gpulab_startup.start()")
        (self.site / "gpulab.pth").write_text("".join(f"{line}\n" for line in lines))

    def become(self, framework, gpu_memory="growth"):
        settings = {"ROOT": str(self.folder), "BUILD": str(self.folder / "stack"), "CUDA": "", "LIBRARIES": []}
        settings |= self.found["stack"] | {"GPU": True, "GPU_MEMORY": gpu_memory, "FRAMEWORK": framework}
        settings["ENV"] = {"KERAS_BACKEND": frameworks.ADAPTERS[framework].KERAS_BACKEND}
        text = "".join(f"{key} = {value!a}\n" for key, value in settings.items())
        (self.site / "_gpulab_settings.py").write_text(text)
        for stale in self.folder.rglob("_gpulab_settings.*.pyc"):  # It would pass for a text of the same second.
            stale.unlink()

    def run(self, label, request, program, *arguments, **variables):
        """Like programs.run, within the time that is left."""
        path = self.folder / "request.json"
        path.write_text(json.dumps(request))
        environment = {name: value for name, value in os.environ.items() if not _USERS_CHOICES.match(name)}
        environment |= {"HOME": str(self.folder), "TMPDIR": str(self.folder), "NO_GCE_CHECK": "true", **variables}
        environment.setdefault("OMP_WAIT_POLICY", "passive")  # Threads that spin crawl on a shared machine.
        command = [str(self.folder / "stack/bin/python"), "-B", f"{program}.py", *arguments, str(path)]
        done = programs.run(command, max(1, int(self.deadline - time.monotonic())), environment, str(self.folder))
        self.keep(label, json.dumps({"request": request, **done}, indent=1))
        if done["status"] == programs.TIMED_OUT and time.monotonic() > self.deadline - 2:
            raise GpulabError(f"the time was up during {label}.", "Allow more with --seconds.")
        return done

    def ask(self, label, request, function, visible="-1"):
        """What a function of inside.py notes."""
        variables = frameworks.ADAPTERS[request["framework"]].CPU_VARIABLES if visible == "-1" else {}
        done = self.run(label, request, "inside", function, CUDA_VISIBLE_DEVICES=visible, **variables)
        return programs.read_answer(MARK, done)

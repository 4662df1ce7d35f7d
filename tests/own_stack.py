"""A root whose stacks are real Pythons with real pip, gpulab's hooks and commands, and tiny packages."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from uv import find_uv_bin

from gpulab.host.files import write_file
from gpulab.plan.paths import Paths
from gpulab.plan.stacks import hooks, user_commands
from testlab import small

SERIES = "{}.{}".format(*sys.version_info)
SITE = f"lib/python{SERIES}/site-packages"
# As Keras does with pandas.
TENSORFLOW = """\
import numpy
__version__ = "{}"
try:
    import optional
except ImportError:
    optional = None
"""


class OwnRoot:
    def __init__(self, folder):
        self.folder, self.root, self.home, self.wheels = folder, folder / "root", folder / "my home", folder / "wheels"
        self.paths = Paths("linux", str(self.root))
        for each in (self.home, self.wheels, self.root / "personal", self.root / "envs", folder / "tools"):
            each.mkdir(parents=True)
        (folder / "tools/uv").symlink_to(find_uv_bin())
        (self.root / "builds/conda-1/bin").mkdir(parents=True)
        (self.root / "builds/conda-1/bin/python").symlink_to(os.path.realpath(sys.executable))
        for path, text in user_commands.files(self.paths, "conda-1", []).items():
            write_file(Path(path), text)
        self.variables = {
            "HOME": str(self.home),
            "PATH": f"{folder}/tools:/usr/bin:/bin:{self.root}/bin",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_FIND_LINKS": str(self.wheels),
            "UV_OFFLINE": "1",
            "UV_FIND_LINKS": str(self.wheels),
            "NO_GCE_CHECK": "true",
        }

    def offer(self, name, version="1.0", code="", **more):
        return self.wheels / small.wheel(self.wheels, name, f"__version__ = '{version}'\n{code}", version, **more)

    def build(self, number, name="main", tensorflow="2.0", numpy="1.0"):
        """Makes a build, and moves the name to it."""
        env = f"env-{number:012x}-1"
        build = self.root / "builds" / env
        (build / SITE).mkdir(parents=True)
        (build / "bin").mkdir()
        shutil.copy(os.path.realpath(sys.executable), build / "bin/python")
        for each in Path(sysconfig.get_path("stdlib")).iterdir():
            if each.name not in ("site-packages", "EXTERNALLY-MANAGED"):
                (build / SITE).with_name(each.name).symlink_to(each)
        pip = distribution("pip")
        for each in {path.parts[0] for path in pip.files} - {".."}:
            (build / SITE / each).symlink_to(pip.locate_file(each))
        for package, version, code in (("numpy", numpy, ""), ("tensorflow_cpu", tensorflow, "")):
            wheel = self.folder / small.wheel(self.folder, package, f"__version__ = '{version}'\n{code}", version)
            zipfile.ZipFile(wheel).extractall(build / SITE)
        settings = {"ROOT": str(self.root), "BUILD": str(build), "CUDA": "", "ENV": {}, "GPU_MEMORY": "all"}
        files = hooks.files(self.paths, env, "", SERIES) | {
            f"{SITE}/_gpulab_settings.py": f"globals().update({settings})",
            f"{SITE}/tensorflow.py": TENSORFLOW.format(tensorflow),
            f"{SITE}/tensorflow_cpu.py": "import tensorflow",
            "bin/pip": f"#!{build}/bin/python\nimport sys\nfrom pip._internal.cli.main import main\nsys.exit(main())\n",
            "bin/dot": "#!/bin/sh\necho the stack has dot\n",
        }
        for path, text in files.items():
            write_file(build / path, text)
        record = self.root / f"records/published/{name}.json"
        stack = {"name": name, "env": env, "cuda": "", "wanted": f"{tensorflow} {numpy}"}
        stack["versions"] = {"python": f"{SERIES}.0", "tensorflow": tensorflow}
        previous = json.loads(record.read_text())["stack"] if record.exists() else None
        write_file(record, json.dumps({"stack": stack, "previous": previous}, indent=1))
        (self.root / "envs" / name).unlink(missing_ok=True)
        (self.root / "envs" / name).symlink_to(build)
        write_file(self.root / f"bin/python-{name}", f'#!/bin/sh\nexec {self.root}/envs/{name}/bin/python "$@"\n')
        return build

    def run(self, script, status=0):
        """All that a shell script prints."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        done = subprocess.run(["sh", "-ec", script], cwd=self.home, env=self.variables, text=True, **streams)
        assert done.returncode == status, done.stdout
        assert "Traceback" not in done.stdout or "ModuleNotFoundError" in done.stdout, done.stdout
        return done.stdout.strip()

    def version(self, python, module):
        return self.run(f"{python} -c 'import {module}; print({module}.__version__)'")

"""The main path of a student's term under Wine, on PyTorch's real CPU wheel. The tests run in order.

Wine has no ACLs. So while the student works, the root is mounted read-only, but for the folder of notes.
"""

import json
import shutil

import pytest

from testlab import term, windows_files
from testlab.base import write
from testlab.scenario import Scenario
from testlab.windows import Windows

HOST = Windows("windows-term", 152, windows_files.folder, gpulab_driver="unmanaged")
# Wine lacks GetNumaNodeProcessorMaskEx, which PyTorch's OpenMP library calls to place its threads.
STACK = {"pytorch": "2.14", "python": "3.13", "device": "cpu", "os": ["windows"], "env": {"KMP_AFFINITY": "disabled"}}
LAB = Scenario("windows_term", [HOST], json.dumps({"stacks": {"main": STACK}}))
ROOT = "/wine/drive_c/gpulab"
REAL = ("torchinfo", "torchmetrics", "lightning-utilities", "toolz", "ujson", "msgpack", "pyjokes", "uv")
SETTINGS = [r"set PIP_FIND_LINKS=C:\wheels", "set PIP_NO_INDEX=1", r"set UV_FIND_LINKS=C:\wheels", "set UV_OFFLINE=1"]
NOTEBOOK = """
import json, sys
from jupyter_client.manager import start_new_kernel
kernel, *cells = json.load(open(r"C:\\standin\\cells.json"))
manager, client = start_new_kernel(kernel_name=kernel, startup_timeout=300)
printed = []
def keep(message):
    printed[-1] += message["content"].get("text", "") + message["content"].get("evalue", "")
for cell in cells:
    printed.append("")
    client.execute_interactive(cell, timeout=600, output_hook=keep)
manager.shutdown_kernel(now=True)
json.dump(printed, open(r"C:\\standin\\printed.json", "w"))
"""


def as_administrator(playbook, *arguments):
    assert HOST.mount("-o", "remount,bind,rw", ROOT)
    try:
        return LAB.site(*arguments) if playbook == "site" else LAB.play(playbook, *arguments)
    finally:
        assert HOST.mount("-o", "remount,bind,ro", ROOT)


def typed(*lines):
    return HOST.batch(*SETTINGS, *(f"call {line} || exit /b 1" for line in lines))


def notebook(kernel, *cells):
    write(HOST.drive_c("standin/cells.json"), json.dumps([kernel, *cells]))
    write(HOST.drive_c("standin/notebook.py"), NOTEBOOK)
    typed(r"python-main C:\standin\notebook.py")
    return json.loads(HOST.drive_c("standin/printed.json").read_text())


def environment(name):
    return rf"%USERPROFILE%\.gpulab\envs\{name}\Scripts"


def megabytes(name):
    (folder,) = HOST.drive_c("users").glob(f"*/.gpulab/envs/{name}")
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def provision():
    LAB.up()
    # Wine's own C library lacks crealf, which NumPy 2 calls. The stack brings Microsoft's.
    HOST.cmd(r"reg add HKCU\Software\Wine\AppDefaults\python.exe\DllOverrides /f /v ucrtbase /d native,builtin")
    LAB.site().succeeded("main verified")
    shutil.copytree(term.wheels("term", "windows", *REAL), HOST.drive_c("wheels"))
    for name in ("torch", "numpy"):
        term.decoy(HOST.drive_c("wheels"), name, "99")
    assert HOST.mount("--bind", ROOT, ROOT)
    assert HOST.mount("--bind", f"{ROOT}/personal", f"{ROOT}/personal")
    assert HOST.mount("-o", "remount,bind,ro", ROOT)


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    try:
        provision()
        yield
    finally:
        LAB.down()


def test_each_way_of_installing_in_the_stack():
    where, _, _, imported, newer, _, uv = notebook(
        "gpulab-main",
        "import shutil; print(shutil.which('pip'))",
        "%pip install toolz",
        "!pip install ujson pyjokes uv",
        "import toolz, ujson, shutil; print(toolz.__file__, shutil.which('pyjoke'))",
        "%pip install -U numpy",
        "import torch, numpy",
        "!uv pip install msgpack",
    )
    assert where.startswith(r"C:\gpulab\builds\env-")
    assert imported.count(r".gpulab\packages\main") == 2
    assert "the stack keeps its own numpy" in newer
    assert "gpulab-env create NAME --on" in uv
    typed("conda activate main", "pyjoke")


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_an_environment_with_a_pytorch_package_is_small(installer):
    name = installer.split()[0]
    typed(f"gpulab-env create {name} --on main pyjokes")
    uv = r'set "PATH=%PATH%;%USERPROFILE%\.gpulab\packages\main\Python313\Scripts"'
    typed(uv, rf"{environment(name)}\activate", f"{installer} install torchmetrics msgpack", "pyjoke")
    (printed,) = notebook(f"gpulab-env-{name}", "import torch, torchmetrics, msgpack; print(torch.__file__)")
    assert printed.startswith(r"C:\gpulab\builds\env-")
    print(f"torchmetrics by {installer}: {megabytes(name):.0f} MB")
    assert megabytes(name) < 50


def test_a_stack_is_not_cloned():
    assert "gpulab-env create copy --on main" in HOST.batch("call conda create -n copy --clone main", "exit /b 0")


def test_after_two_repins_and_a_prune_nothing_is_lost():
    for changes in ({"packages": ["tabulate"]}, {"packages": ["tabulate"], "python": "3.12"}):
        LAB.versions_file.write_text(json.dumps({"stacks": {"main": STACK | changes}}))
        as_administrator("site").succeeded("main verified")
    as_administrator("prune").succeeded("0 removed", r"\envs\pip'", r"\envs\uv'", "That takes")
    (old,) = notebook("gpulab-env-uv", "import torchmetrics, msgpack")
    assert old.strip().endswith("run: gpulab-env upgrade uv")
    assert "run: gpulab-env upgrade main" in notebook("gpulab-main", "import ujson")[0]


def test_upgrades_move_it_all_to_the_new_python():
    typed("gpulab-env upgrade main", 'python-main -c "import toolz, ujson, torch"')
    for name in ("pip", "uv"):
        typed(f"gpulab-env upgrade {name}", rf'"{environment(name)}\pyjoke"')
        code = "import sys, torchmetrics, msgpack._cmsgpack; print(sys.version[:4])"
        assert notebook(f"gpulab-env-{name}", code) == ["3.12\n"]
    as_administrator("prune").succeeded("1 removed")
    assert "pip: on main, Python 3.12, current" in typed("gpulab-env remove uv", "gpulab-env list")


def test_gpulab_gpus_knows_when_a_process_started():
    """Wine does not give out a process's command line, by which a kernel is known."""
    code = r"""
import os, sys, time
sys.path.insert(0, r"C:\gpulab\share")
from gpulab_doctor.doctor import processes
print(0 < time.time() - processes.times(os.getpid())["started"] < 3600, processes.times(999999))
"""
    assert notebook("gpulab-main", code) == ["True None\n"]

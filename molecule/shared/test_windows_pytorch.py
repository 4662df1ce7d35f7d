"""Keras on PyTorch's real CPU wheel for Windows, under Wine. The tests run in order."""

import pytest

from testlab import windows_files
from testlab.scenario import Scenario
from testlab.small import TRAIN
from testlab.windows import Windows

HOST = Windows("windows-pytorch", 113, windows_files.folder, gpulab_driver="unmanaged")
# Wine lacks GetNumaNodeProcessorMaskEx, which PyTorch's OpenMP library calls to place its threads.
STACK = '{pytorch: "2.14", device: cpu, os: [windows], env: {KMP_AFFINITY: disabled, A: a}}'
LAB = Scenario("windows_pytorch", [HOST], f"stacks: {{main: {STACK}}}")


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    try:
        LAB.up()
        # Wine's own C library lacks crealf, which NumPy 2 calls. The stack brings Microsoft's.
        HOST.cmd(r"reg add HKCU\Software\Wine\AppDefaults\python.exe\DllOverrides /f /v ucrtbase /d native,builtin")
        LAB.site().succeeded("main verified")
        yield
    finally:
        LAB.down()


def trains():
    HOST.drive_c("train.py").write_text(f"{TRAIN}print(keras.backend.backend())")
    return HOST.cmd(r"C:\gpulab\envs\main\python.exe C:\train.py 2>nul").endswith("torch")


def test_keras_trains_when_an_editor_runs_the_python_by_its_path():
    assert trains()


def test_a_current_jupyter_lists_the_kernel():
    version = HOST.cmd('python-main -c "import jupyter_core; print(*jupyter_core.version_info[:2])"')
    assert tuple(map(int, version.split())) >= (5, 8)
    assert r"C:\gpulab\share\jupyter\kernels\gpulab-main" in HOST.cmd(
        "python-main -m jupyter_client.kernelspecapp list"
    )


def test_a_changed_setting_sends_no_package_and_the_launchers_lead_to_the_new_build():
    (old,) = HOST.drive_c("gpulab/builds").glob("env-*")
    LAB.edit("A: a", "A: b")
    before = HOST.received()
    LAB.site().succeeded("change the variable A (the cpu build), 0 MB", "main verified")
    assert HOST.received() - before < 20e6  # WinRM carries the modules too.
    (new,) = set(HOST.drive_c("gpulab/builds").glob("env-*")) - {old}
    assert new.name in HOST.cmd(rf"C:\gpulab\builds\{new.name}\Scripts\pip.exe --version")
    assert trains()

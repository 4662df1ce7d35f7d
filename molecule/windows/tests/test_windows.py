"""The Windows host after a run. The tests run in order: the later ones damage it, repair it and re-pin it."""

import json
import shutil

import pytest

from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS, foreign_path

ONLY = ("--limit", WINDOWS.name)
TOOLKIT = "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v11.8"
LOADED = """
import ctypes, tensorflow as tf
name = ctypes.create_unicode_buffer(999)
ctypes.windll.kernel32.GetModuleFileNameW(ctypes.c_void_p(ctypes.CDLL("cudnn64_8.dll")._handle), name, 999)
print("gpus", len(tf.config.list_physical_devices("GPU")), name.value)
"""


def active():
    return json.loads(WINDOWS.drive_c("gpulab/records/published/native.json").read_text())["stack"]


def build(kind):
    return rf"C:\gpulab\builds\{active()[kind]}"


def test_the_testinfra_suite_on_both_systems_with_vault():
    LAB.suite().succeeded("6 passed, 4 skipped")


def test_the_installer_got_the_toolkit_alone():
    (call,) = (call for call in WINDOWS.installer_calls() if call.startswith("cuda"))
    assert "-s -n nvcc_11.8 cupti_11.8" in call
    assert "Display.Driver" not in call


def test_path_is_unchanged_but_for_our_entries():
    first, *foreign, own_bin, conda = WINDOWS.variable("Path").split(";")
    assert ";".join(foreign) == foreign_path()
    assert (first, own_bin) == (rf"{build('cuda')}\bin", r"C:\gpulab\bin")
    assert conda.endswith(r"\condabin")


def test_cudnn_is_merged_into_the_tree_that_cuda_path_names():
    assert WINDOWS.variable("CUDA_PATH") == build("cuda")
    for name in (
        "include/cudnn_version.h",
        "include/cublas.h",
        "lib/x64/cudnn.lib",
        "bin/zlibwapi.dll",
        "bin/cupti64_112.dll",
    ):
        assert WINDOWS.drive_c(f"gpulab/builds/{active()['cuda']}/{name}").exists()
    assert not list(WINDOWS.drive_c(TOOLKIT).rglob("cudnn*"))


def test_conda_activate_in_cmd():
    printed = WINDOWS.batch(
        "call conda activate native",
        'python -c "import sys; print(sys.prefix)"',
        "nvcc --version",
        r"dir /b C:\gpulab\personal",
        "call conda deactivate",
    )
    assert f"{active()['env']}.shell-" in printed
    assert build("env") in printed
    assert "release 11.8" in printed


def test_conda_activate_in_powershell_and_the_name_keeps_a_job_on_its_build():
    show = "-c 'import sys; print(sys.prefix, sys.executable)'"
    hook = "conda shell.powershell hook | Out-String | Invoke-Expression"
    printed = WINDOWS.powershell(
        rf"C:\gpulab\envs\native\python.exe {show}; {hook}; conda activate native; python {show}"
    )
    assert printed.count(rf"{build('env')} {build('env')}\python.exe") == 2


def test_jupyter_finds_the_kernel_through_jupyter_path():
    assert r"C:\gpulab\share\jupyter\kernels\gpulab-native" in WINDOWS.cmd(
        "python-native -m jupyter_client.kernelspecapp list"
    )


def test_the_kernel_finds_its_own_dlls_with_a_foreign_copy_in_system32():
    decoy = WINDOWS.drive_c("windows/system32/cudnn64_8.dll")
    shutil.copy(WINDOWS.drive_c(f"gpulab/builds/{active()['cuda']}/bin/cudnn64_8.dll"), decoy)
    WINDOWS.drive_c("standin/loaded.py").write_text(LOADED)
    try:
        kernel = json.loads(WINDOWS.drive_c("ProgramData/jupyter/kernels/gpulab-native/kernel.json").read_text())
        printed = WINDOWS.cmd(rf'set "PATH=C:\windows\system32" && {kernel["argv"][0]} C:\standin\loaded.py')
    finally:
        decoy.unlink()
    assert rf"gpus 1 {build('cuda')}\bin\cudnn64_8.dll" in printed


@pytest.mark.slow
def test_a_removed_dll_fails_verification_despite_a_foreign_copy_on_path_and_is_repaired():
    damaged = active()
    WINDOWS.drive_c("foreign").mkdir()
    WINDOWS.drive_c(f"gpulab/builds/{damaged['cuda']}/bin/cudnn64_8.dll").rename(
        WINDOWS.drive_c("foreign/cudnn64_8.dll")
    )
    LAB.play("verify", *ONLY).failed("cudnn64_8.dll is missing", r"C:\foreign\cudnn64_8.dll is loaded instead")
    LAB.suite(*ONLY, "-k", "cudnn_library").failed("cudnn64_8.dll is missing")
    calls = WINDOWS.installer_calls()
    LAB.site(*ONLY).succeeded("repair (bin/cudnn64_8.dll was deleted)", "native verified")
    assert active() == damaged
    assert WINDOWS.installer_calls() == calls

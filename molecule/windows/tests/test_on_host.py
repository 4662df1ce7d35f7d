"""gpu_memory, the benchmark and the doctor on Windows. They leave the host as they found it."""

import json
import re
import shutil

from testlab import gpu_memory
from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS


def test_gpu_memory_reaches_eager_execution_and_sessions():
    WINDOWS.drive_c("standin/memory.py").write_text(gpu_memory.PROGRAM)
    seen = gpu_memory.parse(WINDOWS.cmd(r'set "CUDA_VISIBLE_DEVICES=-1" && python-native C:\standin\memory.py'))
    assert seen == gpu_memory.expected("growth", "eager")


def test_the_benchmark_runs_on_the_cpu():
    outcome = LAB.play("benchmark", "--limit", WINDOWS.name, "-e", "benchmark_steps=3", "-e", "benchmark_runs=1")
    outcome.succeeded("3 steps on generated data", "GPU (Stand-in GPU): not measured")
    assert re.search(r"native GPU not measured, CPU \d+\.\d s", outcome.text)


def test_the_doctor_finds_a_shadow_a_stray_dll_and_who_holds_the_memory():
    planted = {
        "planted/keras.py": "",
        "planted/cudnn64_8.dll": "",
        "standin/free-memory": "6800",
        "standin/compute-apps": "GPU-0, 812, [N/A], C:\\Windows\\explorer.exe\nGPU-0, 4242, [N/A], C:\\x\\python.exe\n",
    }
    WINDOWS.drive_c("planted").mkdir()
    for path, text in planted.items():
        WINDOWS.drive_c(path).write_text(text)
    try:
        printed = WINDOWS.batch(
            r"cd /d C:\planted",
            r'set "PATH=%PATH%;C:\planted"',
            "call gpulab-doctor native --json",
            "echo status %ERRORLEVEL%",
            "call gpulab-gpus",
            "exit /b 0",
        )
    finally:
        for path in planted:
            WINDOWS.drive_c(path).unlink()
        shutil.rmtree(WINDOWS.drive_c("planted"))
    result, _ = json.JSONDecoder().raw_decode(printed[printed.index("{") :])
    messages = {finding["cause"]: finding["message"] for finding in result["findings"]}
    assert list(messages) == ["shadowed-package", "library-path", "gpu-memory"], result
    assert "status 1" in printed
    assert re.search(r"job +pid 4242", printed)
    assert (result["python"]["stack"], result["tensorflow"]["gpus"]) == ("native", 1)
    assert result["gpus"][0]["suggested_fraction"] == 0.8
    assert r"C:\x\python.exe (pid 4242" in messages["gpu-memory"]
    assert "Windows gives no per-process figure" in messages["gpu-memory"]
    assert "explorer" not in messages["gpu-memory"]

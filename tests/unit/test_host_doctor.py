import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gpulab import instack
from gpulab.instack.doctor import command, gpus, processes, python, report, shadows, variables
from gpulab.plan.paths import Paths
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import user_commands
from helpers import after, host, working

KNOWN = {"current": {"name": "current", "env": "env-1", "cuda": "cuda-1"}}
PYTHON_2 = 'File "in_python.py", line 19\n    def look() -> "Any":\n      ^\nSyntaxError: invalid syntax'
CARDS = "GPU-aa, 580.142, 8192, 6799, GeForce GTX 1070\nGPU-ab, 580.142, 16384, 100, Tesla T4\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return str(folder)


def cards(programs="", **holder):
    found = gpus.parse(CARDS, programs)
    for each in (each for gpu in found for each in gpu["processes"]):
        each.update({"user": "kim", "own": False, "kernel": ""} | holder)
    return found


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """What a healthy stack shows."""
    build = tmp_path / "root/builds/env-1"
    library = touch(build / "lib", "random.py", "turtle.py")
    packages = ("numpy", "pip", "tests", "google/protobuf", "six")
    site = touch(build / "lib/site-packages", *(f"{name}/__init__.py" for name in packages))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    return {
        "executable": "python",
        "version": "3.13.1",
        "prefix": str(build),
        "build": str(build),
        "visible": None,
        "path": [library, str(tmp_path / "local"), site, str(tmp_path / "user")],
        "user_site": str(tmp_path / "user"),
        "log": "",
        "cuda": touch(tmp_path / "root/cuda", "bin/cudnn64_8.dll"),
        "tensorflow": "2.22.0",
        "gpus": ["GPU:0"],
        "tensorflow_file": f"{site}/tensorflow",
        "modules": ["numpy", "six", "random"],
        "loaded": [],
    }


def causes(seen, complaint="", without=(), **changes):
    seen = {key: value for key, value in (seen | changes).items() if key not in without}
    found = command.diagnose("/root", KNOWN, seen, [] if complaint else cards()[:1], complaint)
    return [f"{each.severity} {each.cause}" for each in found]


def test_a_healthy_stack(seen):
    assert causes(seen) == []


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"gpus": []}, ["error gpu-not-seen"]),
        ({"gpus": [], "visible": "-1"}, ["error visible-devices"]),
        ({"gpus": [], "cuda": "", "visible": "-1", "complaint": "nvidia-smi is not installed"}, []),
        ({"gpus": [], "complaint": "nvidia-smi is not installed"}, ["error driver-missing"]),
        ({"gpus": [], "complaint": "Driver/library version mismatch"}, ["error driver-library-mismatch"]),
        ({"without": ["tensorflow"], "error": "No module named 'tensorflow'"}, ["error tensorflow-broken"]),
        ({"without": ["tensorflow"], "error": "No module named 'tensorflow'", "build": ""}, ["warning not-a-stack"]),
        ({"gpus": [], "build": ""}, ["error gpu-not-seen", "warning not-a-stack"]),
        ({"without": ["version", "build"], "error": "no encodings"}, ["error python-broken"]),
        ({"without": ["version", "build"], "log": PYTHON_2}, ["warning not-a-stack"]),
        ({"build": "/builds/env-0", "prefix": "/builds/env-0"}, ["warning old-build"]),
        ({"prefix": "/mine"}, []),
        ({"gpus": [], "log": "failed call to cuInit: CUDA_ERROR_SYSTEM_NOT_READY"}, ["error fabric-manager"]),
        ({"gpus": [], "error": "Error 802: system not yet initialized"}, ["error fabric-manager"]),
        ({"gpus": [], "log": "12:00:01.802 error 8021"}, ["error gpu-not-seen"]),
        ({"framework": "jax", "jax": "0.12.1", "without": ["tensorflow"]}, []),
        ({"framework": "pytorch", "error": "ImportError"}, ["error pytorch-broken"]),
        ({"damage": ["libcudnn.so.9 is missing."]}, ["error cuda-damaged"]),
        ({"prefix": "/mine", "tensorflow_file": "/mine/lib/tensorflow"}, ["warning own-tensorflow"]),
    ],
)
def test_findings(seen, changes, expected):
    assert causes(seen, **changes) == expected


def test_no_python_at_all(seen):
    assert causes({}) == ["warning not-a-stack"]


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ("local/numpy/__init__.py", "error"),
        ("local/six.cpython-313-x86_64-linux-gnu.so", "error"),
        ("local/google/protobuf/__init__.py", "error"),
        ("work/random.py", "error"),
        ("work/numpy.py", "error"),
        ("local/pip/__init__.py", "warning"),
        ("local/random.py", None),  # The standard library comes first.
        ("local/pandas/__init__.py", None),
        ("local/google/auth/__init__.py", None),
        ("work/numpy/data.npy", None),
        ("work/turtle.py", None),
        ("work/tests/__init__.py", None),
    ],
)
def test_what_shadows_the_stack(seen, tmp_path, planted, expected):
    touch(tmp_path, planted)
    assert causes(seen) == [f"{expected} shadowed-package"] * bool(expected)


def test_pythonpath_is_named_once_and_a_personal_environment_may_override(seen, tmp_path):
    extra, mine = touch(tmp_path / "extra", "six.py"), touch(tmp_path / "mine/lib", "numpy.py")
    seen |= {"path": [extra, mine, *seen["path"]], "prefix": str(tmp_path / "mine")}
    (finding,) = shadows.findings(seen, extra, extra)
    assert "unset PYTHONPATH" in finding.fix


def test_ld_library_path(seen, tmp_path):
    def severities(value, **changes):
        return [each.severity for each in variables.library_path_findings(value, seen | changes)]

    old, driver = touch(tmp_path / "old", "libcudnn.so.7"), touch(tmp_path / "nv", "libcuda.so.1", "libnvidia-ml.so.1")
    assert severities(f"{driver}::{seen['cuda']}/lib64") == []
    assert severities(f"{old}:{old}:/usr/local/cuda-9.0/lib64") == ["warning", "warning"]
    assert severities(old, loaded=[f"{old}/libcudnn.so.7"]) == ["error"]


def test_path_on_windows(seen, tmp_path):
    foreign, physx = touch(tmp_path / "foreign", "cudnn64_8.dll"), touch(tmp_path / "physx", "cudart64_65.dll")
    folders = [f"{seen['cuda']}/bin", physx, "", f'"{foreign}"', foreign]
    (finding,) = variables.dll_path_findings(folders, seen, str(tmp_path / "root"))
    assert foreign in finding.message


@pytest.mark.parametrize(
    ("value", "indexes", "severities"),
    [
        (None, [0, 1], []),
        ("1, 0", [1, 0], []),
        ("GPU-ab", [1], ["warning"]),
        ("0,-1,1", [0], ["warning"]),
        *((value, [], ["error"]) for value in ("", "-1", "2", "GPU-a", "all")),
    ],
)
def test_cuda_visible_devices(value, indexes, severities):
    assert [gpu["index"] for gpu in variables.visible_gpus(value, cards())] == indexes
    assert [each.severity for each in variables.visibility_findings(value, cards())] == severities


@pytest.mark.parametrize(
    ("free", "total", "fraction"), [(6799, 8192, 0.8), (8192, 8192, 0.9), (100, 8192, None), (None, None, None)]
)
def test_the_suggested_fraction(free, total, fraction):
    assert gpus.suggested_fraction(free, total) == fraction


def test_a_full_gpu_is_an_error_only_if_there_is_no_other():
    both = cards("GPU-ab, 7, 284, a\nGPU-ab, 8, 16000, b, c")
    (finding,) = gpus.memory_findings(both, needed=True)
    assert finding.severity == "warning"
    assert "held by b, c (pid 8, kim, 15.6 GiB), a (pid 7, kim, 0.3 GiB)" in finding.message
    assert "ask kim to run 'kill 8'" in finding.fix
    assert [each.severity for need in (True, False) for each in gpus.memory_findings(both[1:], need)] == [
        "error",
        "warning",
    ]


def test_your_own_kernel_and_memory_with_no_holder():
    mine, hidden = gpus.memory_findings(cards("GPU-aa, 7, 1300, x", own=True, kernel="a.ipynb"), needed=True)
    assert "the notebook kernel a.ipynb" in mine.message
    assert "you can shut that kernel down" in mine.fix
    assert "fraction of 0.8" in mine.fix
    assert "no process that you can see" in hidden.message


def test_windows_gives_no_figure_and_its_desktop_is_no_finding():
    desktop = "GPU-aa, 4, [N/A], C:\\Windows\\explorer.exe\nGPU-aa, 5, [N/A], C:\\chrome.exe\n"
    assert list(gpus.memory_findings(cards(desktop)[:1], True, windows=True)) == []
    (finding,) = gpus.memory_findings(cards(desktop + "GPU-aa, 6, [N/A], C:\\python.exe")[:1], True, windows=True)
    assert finding.message.endswith("C:\\chrome.exe (pid 5, kim). Windows gives no per-process figure.")
    assert "taskkill /pid 6" in finding.fix


def test_owners_on_windows():
    row = '"python.exe","%d","Console","1","1,024 K","Unknown","%s","0:00:01","N/A"\n'
    assert processes.owners_in(row % (6, "LAB\\kim") + row % (7, "N/A") + "ERROR") == {6: "LAB\\kim"}


def test_a_process_is_described_without_its_arguments(tmp_path):
    assert processes.from_proc(str(tmp_path)) == {}
    (tmp_path / "status").write_text("Name:\tx\nUid:\t54321\t0\n")
    (tmp_path / "cmdline").write_text("/bin/python\0/home/kim/train.py\0--token=secret\0")
    expected = {"user": "54321", "own": False, "name": "python train.py", "kernel": ""}
    assert processes.from_proc(str(tmp_path)) == expected


def test_a_kernel_goes_by_its_notebook_or_its_id():
    kernel = ["python", "-m", "ipykernel_launcher", "-f", "/run/kernel-12-ab.json"]
    assert processes.kernel_name(kernel, ["JPY_SESSION_NAME=/home/kim/a.ipynb"]) == "a.ipynb"
    assert processes.kernel_name(kernel, [""]) == "12-ab"


def test_control_characters_are_not_printed():
    finding = {"severity": "error", "message": "a\x1b[2J\n\x9b\u202e연구실", "fix": ""}
    result = {"python": None, "tensorflow": None, "gpus": [], "findings": [finding]}
    assert "a?[2J???연구실" in report.as_text(result, 80)
    assert json.loads(report.as_json(result))["findings"][0]["message"] == "a?[2J???연구실"


def test_a_tensorflow_that_crashes_still_leaves_the_look_at_python(tmp_path, monkeypatch):
    (tmp_path / "tensorflow.py").write_text("import os; print('Illegal instruction', flush=True); os._exit(132)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    seen = python.look(sys.executable)
    assert (seen["prefix"], seen["error"]) == (sys.prefix, "it ended with status 132. Illegal instruction")


def test_a_file_that_shadows_the_standard_library_still_leaves_the_look_at_python(tmp_path, monkeypatch):
    for name in ("random.py", "csv.py", "signal.py"):
        (tmp_path / name).write_text("1 / 0")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert str(tmp_path) in python.look(sys.executable)["path"]


def test_a_crash_on_the_gpu_is_not_taken_for_a_failed_import(tmp_path, monkeypatch):
    crash = "print('12:00: I chatter\\n12:01: F driver.cc] Check failed', flush=True); os._exit(6)"
    (tmp_path / "tensorflow.py").write_text(f"import os\n__version__ = '1.4'\ndef __getattr__(name): {crash}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (finding,) = python.framework_findings(python.look(sys.executable), 1, explained=False)
    assert finding.message.endswith("sees 0 of 1 GPUs. It says: it ended with status 6. F driver.cc] Check failed.")


def test_the_published_command_and_its_exit_status(tmp_path):
    for path, text in user_commands.files(Paths("linux", str(tmp_path)), "conda-1", []).items():
        touch(tmp_path, path)
        Path(path).write_text(text)
    (tmp_path / "builds/conda-1/bin").mkdir(parents=True)
    (tmp_path / "builds/conda-1/bin/python").symlink_to(os.path.realpath(sys.executable))

    def status(*arguments):
        line = ["/bin/sh", tmp_path / "bin/gpulab-doctor", *arguments]
        return subprocess.run(line, env={"PATH": str(tmp_path)}, capture_output=True).returncode

    assert [status(), status("/bin/false"), status("unknown"), status("--unknown")] == [0, 1, 2, 2]


@pytest.mark.parametrize(("os", "name"), [("linux", "bin/gpulab-doctor"), ("windows", "bin\\gpulab-doctor.cmd")])
def test_a_changed_doctor_is_published_and_builds_nothing(monkeypatch, os, name):
    before = host(os, **working("580.142"))
    plan = plan_site(before)
    assert any(path.endswith(name) for path in plan.switches[-1]["files"])
    monkeypatch.setattr(user_commands, "files", lambda paths, conda, ignored: {"doctor": "newer"})
    plan = plan_site(after(before, plan))
    assert ([switch["name"] for switch in plan.switches], plan.files, plan.verifications) == (["_shared"], [], [])


def test_the_programs_for_hosts_have_the_syntax_of_python_3_5():
    """gpulab-env runs only on conda's Python."""
    for path in (each for each in Path(instack.__file__).parent.rglob("*.py") if each.parent.name != "envs"):
        tree = ast.parse(path.read_text(encoding="ascii"), feature_version=(3, 5))
        assert not any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree)), path


def test_a_user_is_not_told_to_unset_what_the_stack_sets():
    (own,), (stacks,) = (variables.visibility_findings("-1", cards(), value) for value in (None, "-1"))
    assert ("unset" in own.fix, "unset" in stacks.fix) == (True, False)

"""Real imports of planted packages, and what is said of each."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gpulab.instack import imports, installed, programs, system_libraries
from gpulab.instack.imports import Outcome

CASES = {
    "fine": (
        "import sys, threading, time; assert not sys.argv[1:]; threading.Timer(99, print).start()",
        "imported",
        "",
    ),
    "too-old": ("from os import nothing", "failed", "(import too_old): ImportError: cannot import name 'nothing'"),
    "crash": (
        "import os; print('bad opcode', flush=True); os.kill(os.getpid(), 9)",
        "failed",
        "-9. It printed: bad op",
    ),
    "quits": ("import os; os._exit(0)", "failed", "ended with status 0"),
    "exits": ("raise SystemExit('no licence')", "failed", "SystemExit: no licence"),
    "window": ("import os; os.environ['DISPLAY']", "no-display", "KeyError: 'DISPLAY'"),
    "qt": ("import os; print('could not connect to display', flush=True); os._exit(134)", "no-display", "connect to"),
    "login": ("import os; open(os.path.expanduser('~/.token.json'))", "no-home", ".token.json"),
    "own-data": ("import sys; open(sys.prefix + '/data.bin')", "failed", "data.bin"),
    "mention": ("# it needs a $DISPLAY\nprint('no $DISPLAY, going on'); 1 / 0", "failed", "ZeroDivisionError"),
    "driver": ("raise ImportError('libcuda.so.1: cannot open shared object file')", "no-driver", "libcuda.so.1"),
    "wrapped": (
        "import ctypes\ntry: ctypes.CDLL('libnone.so.7')\nexcept OSError: raise ImportError('see the manual')",
        "no-library",
        "the host lacks libnone.so.7",
    ),
}


def plant(site, name, files):
    info = site / f"{name.replace('-', '_')}-1.0.dist-info"
    for path, text in {**files, f"{info.name}/RECORD": "".join(f"{path},,\n" for path in files)}.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)


def check(site, *names):
    environment = {"PYTHONPATH": str(site), "HOME": str(Path(sys.prefix).parent), "PATH": os.environ["PATH"]}
    return {each["package"]: each for each in imports.check([sys.executable], list(names), environment, str(site))}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for name, (code, _, _) in CASES.items():
        plant(site, name, {f"{name.replace('-', '_')}/__init__.py": code})
    plant(site, "model", {"model_data/weights.bin": ""})
    return check(site, *CASES, "model", "never-had")


@pytest.mark.parametrize("name", CASES)
def test_each_way_to_fail(results, name):
    assert results[name]["outcome"] == CASES[name][1]
    assert CASES[name][2] in results[name]["message"]


def test_data_and_what_is_not_installed(results):
    assert [Outcome(results[name]["outcome"]) for name in ("model", "never-had")] == [
        Outcome.NO_MODULES,
        Outcome.ABSENT,
    ]


def test_an_import_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(imports, "SECONDS", 1)
    plant(tmp_path, "slow", {"slow.py": "import time; time.sleep(99)"})
    assert "no answer in 1 seconds" in check(tmp_path, "slow")["slow"]["message"]


def test_what_a_program_leaves_running_is_ended(tmp_path):
    pid = programs.run(["sh", "-c", "sleep 99 & echo $!"], 30, None, str(tmp_path))["output"].strip()
    deadline = time.monotonic() + 30
    while subprocess.run(["grep", "-q", "State:.[RS]", f"/proc/{pid}/status"], capture_output=True).returncode == 0:
        assert time.monotonic() < deadline


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
def test_all_missing_libraries_are_named_at_once(tmp_path):
    def build(*arguments):
        subprocess.run(["gcc", "-shared", "-xc", "/dev/null", *arguments], cwd=tmp_path, check=True)

    plant(tmp_path, "vision", {"vision.so": ""})
    for name in ("liba.so.1", "libb.so.2"):
        build("-o", name, f"-Wl,-soname,{name}")
    build("-o", "vision.so", "-L.", "-Wl,--no-as-needed", "-l:liba.so.1", "-l:libb.so.2")
    result = check(tmp_path, "vision")["vision"]
    assert result["message"] == "vision does not import: the host lacks liba.so.1, libb.so.2."
    assert "apt-file search libb.so.2" in result["fix"]


@pytest.mark.parametrize(
    ("name", "files", "modules"),
    [
        ("opencv-python", "cv2/__init__.py cv2/cv2.abi3.so cv2/gapi/__init__.py opencv_python.libs/libQt.so", "cv2"),
        ("pyyaml", "_yaml/__init__.py yaml/__init__.py tests/__init__.py ../../bin/run.py", "yaml"),
        ("matplotlib", "matplotlib/__init__.py pylab.py mpl_toolkits/mplot3d/__init__.py", "matplotlib"),
        ("protobuf", "google/protobuf/__init__.py google/protobuf/any.py google/_upb/_message.so", "google.protobuf"),
        ("google-cloud-storage", "google/cloud/storage/__init__.py google/cloud/other.py", "google.cloud.storage"),
        ("backports-weakref", "backports/__init__.py backports/weakref.py", "backports.weakref"),
        ("ourlib", "ourlib/core.py ourlib/__main__.py ourlib/io/__init__.py ourlib/io/a.py", "ourlib.core ourlib.io"),
        ("ujson", "ujson.cp310-win_amd64.pyd", "ujson"),
        ("pyqt5", "PyQt5/__init__.py", "PyQt5"),
        ("nvidia-cudnn-cu12", "nvidia/cudnn/lib/libcudnn.so.9 nvidia/cudnn/lib/libnvvm.so", ""),
        ("types-six", "six-stubs/__init__.pyi", ""),
    ],
)
def test_import_names(name, files, modules):
    assert installed.modules_in(name, files.split()) == modules.split()


def test_conda_packages_and_old_source_packages(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    (tmp_path / "conda-meta").mkdir()
    for name, files, depends in (
        ("opencv", [], ["py-opencv 4.*", "numpy"]),
        ("py-opencv", ["Lib\\site-packages\\cv2\\__init__.py"], []),
        ("numpy", ["lib/python3.9/site-packages/numpy/__init__.py"], []),
        ("jq", ["bin/jq", "share/jq/tool.py"], ["numpy"]),
    ):
        (tmp_path / f"conda-meta/{name}-1.0-h0_0.json").write_text(json.dumps({"files": files, "depends": depends}))
    (tmp_path / "Old_Lib-1.0-py3.5.egg-info").mkdir()
    (tmp_path / "Old_Lib-1.0-py3.5.egg-info/top_level.txt").write_text("old\n")
    assert list(map(installed.modules_of, ("opencv", "jq", "old-lib", "py"))) == [["cv2"], [], ["old"], None]


@pytest.mark.parametrize(
    ("release", "glib"),
    [
        ('ID=ubuntu\nVERSION_ID="22.04"', "libglib2.0-0"),
        ('ID=ubuntu\nVERSION_ID="24.04"', "libglib2.0-0t64"),
        ('ID=linuxmint\nVERSION_ID="21.3"\nUBUNTU_CODENAME=jammy', "libglib2.0-0"),
    ],
)
def test_the_apt_names_follow_the_release(tmp_path, release, glib):
    (tmp_path / "os-release").write_text(release)
    libraries = ["libglib-2.0.so.0", "libgthread-2.0.so.0", "libsndfile.so"]
    advice = system_libraries.advice(libraries, str(tmp_path / "os-release"))
    assert advice == f"On the host, run: sudo apt install {glib} libsndfile1."


def test_an_extension_that_needs_its_framework_imported_first_passes(tmp_path):
    needing = "import sys\nif 'torch' not in sys.modules: raise OSError('libc10.so: cannot open shared object file')"
    plant(tmp_path, "ops", {"ops.py": needing})
    assert check(tmp_path, "ops")["ops"]["outcome"] == "no-library"
    plant(tmp_path, "torch", {"torch.py": ""})
    assert check(tmp_path, "ops")["ops"]["outcome"] == "imported"

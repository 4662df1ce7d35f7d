"""Each check, with what makes it fail."""

import base64
import hashlib
import json
import subprocess
import sys

import pytest

from gpulab.instack import cuda_wheels, probe
from gpulab.instack.probe import MARK
from gpulab.report.collect import Collector
from gpulab.report.summary import Summary
from gpulab.verify import verdict

CUDA = "/opt/gpulab/builds/cuda-1"
CUDNN = "libcudnn.so.9*"
VERSIONS = {"tensorflow": "2.22.0", "keras": "3.16.0", "python": "3.13.1", "cuda": "12.6", "cudnn": "9.10.2.21"}
STACK = {"env": "env-1", "cuda": "cuda-1", "libraries": [CUDNN], "nvcc": True, "ptxas": True, "versions": VERSIONS}
EXPECT = {"gpu": True, "gpu_count": 1, "compute": True, "driver_floors": {"env-1": "525.60.13"}}


def judge(changes=None, stack=STACK, **expect):
    seen = {
        "python": "3.13.1",
        "cuda": CUDA,
        "driver": {
            "status": 0,
            "output": "",
            "gpus": [{"driver": "580.142", "free_mib": 8000, "convolution": {"difference": "0.001", "log": ""}}],
        },
        "wheels": {"count": 20, "damage": []},
        "toolkit": {
            "nvcc": {"status": 0, "output": "Cuda compilation tools, release 12.6, V12.6.85"},
            "header": {"MAJOR": "9", "MINOR": "10", "PATCHLEVEL": "2"},
            "files": {CUDNN: {"libcudnn.so.9": 1}},
        },
        "libraries": {
            "gpus": ["GPU:0"],
            "loaded": {CUDNN: [f"{CUDA}/lib64/libcudnn.so.9.10.2"]},
            "cudnn": 91002,
            "ptxas": {"status": 0, "path": f"{CUDA}/bin/ptxas"},
            "libdevice": [f"{CUDA}/nvvm/libdevice/libdevice.10.bc"],
            "log": "",
        },
        "training": {"tensorflow": "2.22.0", "keras": "3.16.0", "losses": ["0.7", "0.5"], "log": ""},
    }
    for path, value in (changes or {}).items():
        *parents, last = path.split("/")
        place = seen
        for key in parents:
            place = place[int(key) if key.isdigit() else key]
        place[last] = value
    return verdict.judge(stack, EXPECT | expect, f"noise\n{MARK}{json.dumps(seen)}\nmore noise")


def test_all_is_well():
    assert judge().result == "verified"


@pytest.mark.parametrize(
    ("path", "value", "check", "said"),
    [
        ("driver/gpus", [], "driver", "no GPU answers"),
        ("driver/gpus/0/driver", "520.61.05", "driver", "too old"),
        ("toolkit/nvcc/output", "release 13.0, V13", "nvcc", "is of CUDA 13.0"),
        ("toolkit/nvcc/output", "No such file", "nvcc", "does not run"),
        ("toolkit/header/MINOR", "1", "cuDNN header", "has version 9.1.2"),
        ("toolkit/header", {}, "cuDNN header", "is missing"),
        (f"toolkit/files/{CUDNN}", {}, "CUDA libraries", "libcudnn.so.9 is missing"),
        (f"toolkit/files/{CUDNN}", {"libcudnn.so.9": 0}, "CUDA libraries", "is an empty file"),
        (f"libraries/loaded/{CUDNN}", [f"{CUDA}0/libcudnn.so.9"], "CUDA libraries", "not this stack's"),
        (f"libraries/loaded/{CUDNN}", [], "CUDA libraries", "does not load"),
        ("libraries/cudnn", 8907, "cuDNN version", "reports 8.9.7"),
        ("libraries/ptxas/path", "/usr/local/cuda/bin/ptxas", "ptxas", "/usr/local/cuda/bin/ptxas"),
        ("libraries/ptxas", None, "ptxas", "finds none"),
        ("libraries/libdevice", ["/usr/local/cuda/nvvm/libdevice/x.bc"], "libdevice", "no libdevice"),
        ("libraries/error", "ImportError: x", "TensorFlow", "ImportError"),
        ("libraries/gpus", [], "GPU list", "lists 0 of 1"),
        ("training/tensorflow", "2.21.0", "versions", "tensorflow is 2.21.0"),
        ("training/keras", "3.1.0", "versions", "keras is 3.1.0"),
        ("python", "3.12.0", "versions", "python is 3.12.0"),
        ("training/losses", ["0.7", "nan"], "training", "did not learn"),
        ("training/error", "Python ended with status -4", "training", "status -4"),
        ("driver/gpus/0/convolution/difference", "0.3", "GPU 0 computation", "differs"),
        ("driver/gpus/0/convolution/difference", "nan", "GPU 0 computation", "differs"),
        ("driver/gpus/0/convolution/error", "CUDA_ERROR_INVALID_PTX", "GPU 0 computation", "INVALID_PTX"),
    ],
)
def test_a_check_fails(path, value, check, said):
    (failure,) = judge({path: value}).failures
    assert failure.name == check
    assert said in failure.detail


NO_DRIVER = "Could not load dynamic library 'libcuda.so.1'\n"
OLD_CUDNN = "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0."


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"driver/gpus": [], "driver/output": "Driver/library version mismatch"}, "(driver-library-mismatch)"),
        ({"libraries/gpus": [], "libraries/log": NO_DRIVER + "\x01" * 500}, "Cause (driver-missing)"),
        ({"libraries/error": "ImportError: Could not find 'cudnn64_7.dll'"}, "Cause (cudnn-missing)"),
        ({"training/error": "Python ended with status -4", "training/log": NO_DRIVER}, "Probable cause (no-avx)"),
        ({"driver/gpus/0/convolution": {"error": "DNN library is not found", "log": OLD_CUDNN}}, "It loaded 9.1.0"),
    ],
)
def test_a_failure_is_explained(changes, said):
    assert said in judge(changes).advice


def test_a_stage_that_hides_the_gpu_does_not_blame_the_driver():
    assert judge({"training/error": "KeyError: 1", "training/log": NO_DRIVER}).advice.endswith("KeyError: 1")


def test_the_doctor_is_loaded_only_for_a_failure():
    code = "import sys, gpulab.verify.verdict; sys.exit('gpulab.doctor' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_one_gpu_of_two_is_missing():
    assert "sees 1 of 2" in judge(gpu_count=2).advice


def test_a_python_that_does_not_run():
    assert verdict.judge(STACK, EXPECT, "No such file").result == "FAILED"


@pytest.mark.parametrize("convolution", [None, {"error": "InternalError", "log": "CUDA_ERROR_OUT_OF_MEMORY"}])
def test_a_full_gpu_is_not_checked(convolution):
    found = judge({"driver/gpus/0/convolution": convolution, "driver/gpus/0/free_mib": 100})
    assert (found.busy, found.result) == (True, "verified; GPU 0 computation not checked")


@pytest.mark.parametrize(
    ("cards", "uncomputed"),
    [("a", ()), ("A", ("a",)), ("Aa", ()), ("AA", ("a",)), ("AaB", ("b",)), ("AB", ("a", "b"))],
)
def test_the_models_that_have_not_computed(cards, uncomputed):
    """A capital is a full card."""
    computed = {"free_mib": 8000, "convolution": {"difference": "0", "log": ""}}
    gpus = [
        {"driver": "580.142", "model": each.lower(), **({"free_mib": 10} if each.isupper() else computed)}
        for each in cards
    ]
    assert judge({"driver/gpus": gpus, "libraries/gpus": list(cards)}).uncomputed == uncomputed
    assert judge({"driver/gpus": gpus, "libraries/gpus": list(cards)}, compute=False).uncomputed == ()


def test_what_was_left_out_is_said():
    assert judge({"driver/gpus": []}, gpu=False).result == "verified; GPU not checked"
    assert judge(compute=False).result == "verified; GPU computation not checked"


LEARNED = {"losses": ["0.7", "0.1"], "log": ""}


@pytest.mark.parametrize(
    ("stage", "result", "said"),
    [
        (LEARNED, "verified", ""),
        ({"error": "No algorithm worked!", "log": ""}, "FAILED", "does not train on GPU 0: No algorithm worked!"),
        ({"losses": ["0.7", "nan"], "log": ""}, "FAILED", "0.70 to nan on GPU 0"),
        ({"error": "RESOURCE_EXHAUSTED", "log": ""}, "FAILED", "RESOURCE_EXHAUSTED"),
    ],
)
def test_training_on_a_gpu(stage, result, said):
    found = judge({"driver/gpus/0/training": stage})
    assert (found.result, said in found.advice) == (result, True)


@pytest.mark.parametrize(
    ("stage", "models", "result"),
    [
        ({"sums": ["3.0", "3.0"]}, "aa", "verified"),
        ({"sums": ["3.0", "2.0"]}, "aa", "FAILED"),
        ({"sums": ["1.0"]}, "aa", "FAILED"),
        ({"error": "NCCL error"}, "aa", "FAILED"),
        ({"error": "NCCL error"}, "ab", "verified; a warning for all-reduce"),
    ],
)
def test_the_all_reduce(stage, models, result):
    gpu = {"driver": "580.142", "free_mib": 8000, "convolution": {"difference": "0", "log": ""}, "training": LEARNED}
    gpus = [gpu | {"model": model} for model in models]
    assert judge({"driver/gpus": gpus, "libraries/gpus": [0, 1], "all_reduce": stage | {"log": ""}}).result == result


def test_the_probe_computes_on_each_free_gpu_and_then_on_all(monkeypatch):
    def stages(*free):
        ran, gpus = [], [{"uuid": str(index), "free_mib": mib} for index, mib in enumerate(free)]
        monkeypatch.setattr(probe, "run_stage", lambda name, visible: ran.append(f"{name} {visible}") or {})
        probe._compute({}, {"driver": {"gpus": gpus}})
        return ran

    assert stages(8000, None) == ["convolution 0", "model 0", "convolution 1", "model 1", "all_reduce 0,1"]
    assert stages(8000, 10) == stages(8000) == ["convolution 0", "model 0"]


@pytest.mark.parametrize(
    ("only", "options", "gpus"),
    [(["GPU-b"], ["-i", "GPU-b"], [("GPU-b", 50)]), (["MIG-x", "GPU-b"], ["-i", "GPU-b"], [("MIG-x", None)])],
)
def test_the_probe_asks_only_for_the_chosen_cards(monkeypatch, only, options, gpus):
    def run(command):
        assert command[3:] == options
        rows = [f"0x233010DE, 580.142, {uuid}, 50\n" for uuid in options[1:]]
        return {"status": 0, "output": "".join(rows)}

    monkeypatch.setattr(probe, "run", run)
    seen = probe.look_at_driver({"smi": "", "ignored": [], "only": only})
    assert [(gpu["uuid"], gpu["free_mib"]) for gpu in seen["gpus"]] == gpus


JAX = STACK | {"cuda": "", "versions": {"jax": "0.12.1", "python": "3.13.1", "cuda": "13.0", "cudnn": "9.10.2.21"}}
ON_JAX = {"training": {"jax": "0.12.1", **LEARNED}}


def test_a_stack_on_wheels_with_no_keras():
    assert judge(ON_JAX, JAX).result == "verified"
    assert verdict.probe_request(JAX, EXPECT | {"ignored": []}).items() >= {"keras": False, "cuda_wheels": True}.items()


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("libraries/gpus", [], "JAX lists 0 of 1 GPUs, and would use the CPU."),
        ("libraries/cuda_build", False, "this JAX has no CUDA support"),
        ("libraries/cuda_files", ["/usr/local/cuda/lib64/libcublas.so.13"], "libcublas.so.13 is loaded, which is not"),
        ("libraries/cudnn", 90100, "reports 9.1.0"),
        ("wheels/damage", ["libcufft.so.12 is missing."], "libcufft.so.12 is missing."),
        ("training", {"jax": "0.11.0", **LEARNED}, "jax is 0.11.0"),
        ("driver/gpus/0/driver", "520.61.05", "too old"),
    ],
)
def test_a_stack_on_wheels_fails(path, value, said):
    (failure,) = judge(ON_JAX | {path: value}, JAX).failures
    assert said in failure.detail


def test_the_damage_of_a_wheels_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    states = {"cublas": b"whole", "cudnn": b"", "cufft": b"wh0le", "nccl": None}
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"whole").digest()).decode().rstrip("=")
    (tmp_path / "x-1.dist-info").mkdir()
    (tmp_path / "x-1.dist-info/RECORD").write_text("".join(f"lib{name}.so.1,sha256={digest},5\n" for name in states))
    for name, content in states.items():
        if content is not None:
            (tmp_path / f"lib{name}.so.1").write_bytes(content)
    damage = ["libcudnn.so.1 is an empty file.", "libcufft.so.1 differs from its wheel.", "libnccl.so.1 is missing."]
    assert cuda_wheels.look(read=True) == (4, damage)


def test_a_cards_warning_goes_when_a_later_look_of_the_run_lacks_it():
    collector = Collector()
    for names in (["(gpu 0)", "(gpu 1)", "main"], ["(gpu 1)"]):
        rows = [{"stack": name, "result": "a result"} for name in names]
        collector.add("a", {"gpulab_host": {"os": "linux"}, "gpulab_rows": rows})
    assert list(collector.hosts["a"].rows) == ["main", "(gpu 1)"]


def test_the_summary_keeps_the_last_word_on_each_stack_and_the_first_on_a_failure():
    summary = Summary()
    summary.add(
        "b", [{"stack": "x", "result": "behind", "advice": "Run."}, {"stack": "x", "result": "verified", "advice": ""}]
    )
    summary.fail("a", "Too little disk.")
    summary.fail("a", "One or more items failed")
    assert summary.lines(80) == [
        "HOST  STACK  RESULT    NEXT",
        "a     -      FAILED    Too little disk.",
        "b     x      verified  -",
    ]

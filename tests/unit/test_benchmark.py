import base64
import json
import zipfile

import pytest

from gpulab.base.errors import GpulabError
from gpulab.instack import benchmark as program
from gpulab.plan.site import plan_site
from gpulab.plan.upkeep import checking
from gpulab.verify import benchmark
from helpers import after, host, working

STACK = {"name": "current", "cuda": "cuda-1", "versions": {"tensorflow": "2.22.0"}}
EXPECT = {"compute": True, "ignored": []}
ASKED = benchmark.request(STACK, EXPECT, 100, 2, "")
CPU = {"name": "i7", "runs": [[5, 3], [7, 5]], "accuracy": 0.9}
GPU = {"name": "840M", "runs": [[1, 1], [2, 1]], "accuracy": 0.9}


def read(*gpus, cpu=CPU, stack=STACK):
    return benchmark.read(stack, ASKED, f"noise\n{program.MARK}{json.dumps({'gpus': gpus, 'cpu': cpu})}\nnoise")


def test_the_means_and_the_speed_up():
    found = read(GPU)
    common = {"accuracy": 0.9, "skipped": ""}
    assert found.as_json() == {
        "stack": "current",
        "tensorflow": "2.22.0",
        "data": "generated",
        "steps": 100,
        "devices": [
            {"kind": "gpu", "name": "840M", "seconds": 2.5, "runs": [2, 3], "laps": [1.5, 1], **common},
            {"kind": "cpu", "name": "i7", "seconds": 10, "runs": [8, 12], "laps": [6, 4], **common},
        ],
    }
    assert (found.result, found.advice) == ("GPU 2.5 s (4.0x), CPU 10.0 s", "")
    assert "    each 50 steps: 6.00 4.00" in found.lines()


@pytest.mark.parametrize(
    ("gpus", "cuda", "reason"),
    [
        ([], "cuda-1", "no GPU answers"),
        ([], "", "this is a CPU stack"),
        ([{"name": "T4"}], "cuda-1", "gpulab_verify_compute"),
        ([{"name": "T4", "busy": "its load is 99%"}], "cuda-1", "busy: its load"),
        ([{"name": "T4", "error": "InternalError", "log": "", "cards": [{"free_mib": 10}]}], "cuda-1", "busy"),
    ],
)
def test_a_gpu_that_is_not_measured(gpus, cuda, reason):
    found = read(*gpus, stack=STACK | {"cuda": cuda})
    gpu, _ = found.devices
    assert (gpu.kind, gpu.seconds, gpu.accuracy, found.failures) == ("gpu", None, None, [])
    assert reason in gpu.skipped
    assert found.result == "GPU not measured, CPU 10.0 s"


def test_a_failure_on_one_device_keeps_the_others_times():
    found = read(GPU, {"name": "T4", "error": "InternalError: no kernel", "log": ""})
    assert (found.result, found.advice) == ("FAILED", "GPU 1 failed: InternalError: no kernel")
    assert [device.seconds for device in found.devices] == [2.5, None, 10]


def test_a_shared_processor_gives_no_speed_up():
    shared = CPU | {"others_percent": 50}
    assert read(GPU, cpu=shared).result == "GPU 2.5 s, CPU not measured"
    assert read(GPU, cpu=CPU | {"others_percent": 5}).result == "GPU 2.5 s (4.0x), CPU 10.0 s"
    assert read(cpu=shared).advice.endswith("while other programs had 50% of the processor.")


@pytest.mark.parametrize(("idle", "own_seconds", "percent"), [(0, 40, 0), (0, 20, 50), (2000, 20, 0), (3000, 0, 25)])
def test_the_benchmarks_own_work_is_not_others(monkeypatch, idle, own_seconds, percent):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    before = program.processor_ticks()
    later = [each + more for each, more in zip(before, (idle, 4000, own_seconds, 10), strict=True)]
    assert program.others_percent(before, later) == percent


def test_a_job_that_joins_the_run_spoils_the_time():
    assert read(GPU | {"cards": [{"held_mib": 9000}]}).result == "GPU not measured, CPU 10.0 s"


def test_a_python_that_does_not_run():
    with pytest.raises(GpulabError, match="did not run: Segmentation fault"):
        benchmark.read(STACK, ASKED, "Segmentation fault")


@pytest.mark.parametrize("value", [0, -1, "many", 1.5, True, None])
def test_counts_are_whole_and_positive(value):
    with pytest.raises(GpulabError, match="benchmark_steps"):
        benchmark.request(STACK, EXPECT, value, 3, "")
    with pytest.raises(GpulabError, match="benchmark_runs"):
        benchmark.request(STACK, EXPECT, "10", value, "")


def test_the_users_mnist_is_checked_on_the_controller(tmp_path, monkeypatch):
    path = tmp_path / "mnist.npz"

    def ask():
        return benchmark.request(STACK, EXPECT, 1, 1, str(path))

    def refused(why):
        with pytest.raises(GpulabError, match=why):
            ask()

    def add(*names):
        with zipfile.ZipFile(path, "a") as archive:
            for name in names:
                archive.writestr(f"{name}.npy", "")

    refused("cannot read")
    path.write_text("<html>")
    refused("not a zip")
    add("x_train", "y_train", "x_test")
    refused("lacks y_test")
    add("y_test")
    assert base64.b64decode(ask()["mnist"]) == path.read_bytes()
    monkeypatch.setattr(benchmark, "LARGEST_MNIST", 10)
    refused("more than MNIST")


@pytest.mark.parametrize(
    ("card", "holders", "compute", "outcome"),
    [
        ("15000, 3", "GPU-a, 250\nGPU-b, 9000", True, {"visible": "GPU-a"}),
        ("[N/A], [N/A]", "GPU-a, [N/A]", True, {"visible": "GPU-a"}),
        ("100, 0", "", True, {"busy": "only 100 MiB of its memory is free"}),
        ("15000, 0", "GPU-a, 300\nGPU-a, 300", True, {"busy": "other jobs hold 600 MiB of its memory"}),
        ("15000, 85", "", True, {"busy": "its load is 85%"}),
        ("15000, 0", "", False, {}),
    ],
)
def test_which_gpus_are_measured(monkeypatch, card, holders, compute, outcome):
    cards = f"GPU-a, 0x1EB810DE, {card.replace(',', ', 16000,')}, Tesla T4\nGPU-b, 0x128B10DE, 2000, 2000, 0, GT 710\n"
    monkeypatch.setattr(program, "run", lambda command, _: {"output": cards if "-gpu=" in command[1] else holders})
    monkeypatch.setattr(program, "measure", lambda request, device, visible: {"visible": visible})
    seen = program.measure_all(ASKED | {"smi": "", "ignored": ["128b"], "compute": compute})
    (gpu,) = seen["gpus"]
    assert {key: gpu[key] for key in ("visible", "busy") if key in gpu} == outcome
    assert seen["cpu"]["visible"] == "-1"


def test_a_crash_is_reported_by_its_last_line(monkeypatch):
    monkeypatch.setattr(program, "run", lambda *_: {"status": -6, "output": "chatter\nCheck failed\n"})
    assert program.measure(ASKED, "/gpu:0", "GPU-a")["error"] == "Python ended with status -6: Check failed"


def test_the_plan_measures_what_is_active_and_writes_nothing():
    bare = host(**working("580.142"))
    assert "Not installed" in checking.plan_benchmark(bare).missing
    plan = checking.plan_benchmark(after(bare, plan_site(bare)))
    assert (plan.summary()["benchmarks"], plan.verifications) == (["current"], [])
    assert (plan.group, plan.writes) == ("gpulab_work", False)

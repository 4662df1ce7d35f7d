"""From a host's cards, through the plan and the probe, to the verdict. nvidia-smi and the framework are simulated."""

import json
import shlex
import sys
from types import SimpleNamespace

import pytest

import simulated_smi
from gpulab import instack
from gpulab.host.linux import gpu_facts
from gpulab.instack import benchmark as timing
from gpulab.instack import cuda_wheels, frameworks, probe, programs
from gpulab.instack.doctor import command
from gpulab.plan.site import plan_site
from gpulab.verify import benchmark, verdict
from gpulab.verify.suite import checks, subjects
from helpers import host
from simulated_smi import address, uuid

IDLE, FULL, HALF, CROWDED = {}, {"used": 24300}, {"used": 12000}, {"used": 23300}
EXCLUSIVE = {"mode": "Exclusive_Process"}
ALLOC_FAILED = "cuDNN error: CUDNN_STATUS_ALLOC_FAILED"
ERROR_46 = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"
VERSIONS = {"pytorch": "2.16.0", "python": "{}.{}.{}".format(*sys.version_info), "cuda": "13.0", "cudnn": "9.10.2"}
STACK = {"name": "paper", "env": "env-1", "folder": "env-1", "cuda": "", "libraries": [], "versions": VERSIONS}


class Machine:
    def __init__(self, folder, monkeypatch, cards, ignore=(), **settings):
        self.cards, self.ignore, self.monkeypatch, self.folder = cards, ignore, monkeypatch, folder
        self.become = simulated_smi.install(folder, monkeypatch, cards)
        self.stages = []
        monkeypatch.setitem(sys.modules, "_gpulab_settings", SimpleNamespace(GPU=True, CUDA="", **settings))
        monkeypatch.setattr(cuda_wheels, "look", lambda read: (20, []))
        slots = [{"address": address(i), "driver": "vfio-pci" * card.get("vfio", 0)} for i, card in enumerate(cards)]
        facts = gpu_facts._ask_driver(len(cards)) | {"pci_slots": slots, "module_loaded": "580.142", "jobs": []}
        del facts["smi_path"]
        ids = [card.get("id", "2204") for card in cards]
        self.plan = plan_site(host(settings={"ignore_gpus": ignore}, pci_gpus=ids, module_built=True, **facts))
        self.expect = self.plan.verifications[0]["expect"] | {"driver_floors": {"env-1": "580"}}

    def verify(self, failing="", error="", then=None, smoke_test=None, stack=STACK, **results):
        """The stage `failing` ends with `error`, and the cards are as `then` from that moment on."""

        def run_stage(name, visible):
            self.stages.append((name, visible))
            visible = visible or programs.stack_variables().get("CUDA_VISIBLE_DEVICES")
            count = len(visible.split(",")) if visible else len(self.cards)
            found = {"cuda_build": True, "gpus": ["cuda"] * count, "sums": [count * (count + 1) / 2] * count}
            found |= {"losses": [0.7, 0.1], "difference": "0", "product": "6.0", "log": "", **results}
            if name != failing:
                return found
            self.become(then or self.cards)
            return found | {"error": error}

        self.monkeypatch.setattr(probe, "run_stage", run_stage)
        self.monkeypatch.setattr("tempfile.tempdir", str(self.folder))
        script = smoke_test and {"name": "smoke.py", "text": smoke_test}
        seen = probe.look(verdict.probe_request(stack, self.expect) | {"cuda": "", "smi": "", "smoke_test": script})
        return verdict.judge(stack, self.expect, probe.MARK + json.dumps(seen))

    def benchmark(self, error="", then=None):
        def measure(request, device, visible):
            self.stages.append((device, visible))
            if not error or visible == "-1":
                return {"runs": [[1]], "accuracy": 1}
            self.become(then or self.cards)
            return {"error": error, "log": ""}

        self.monkeypatch.setattr(timing, "measure", measure)
        asked = benchmark.request(STACK, self.expect, 50, 1, "")
        return benchmark.read(STACK, asked, timing.MARK + json.dumps(timing.measure_all(asked | {"smi": ""})))

    def doctor(self, listed):
        """The causes that it finds, when the framework lists so many GPUs."""
        seen = {"version": "3.13.1", "executable": "python", "prefix": "/env-1", "build": "/env-1", "cuda": "/env-1"}
        seen |= {"framework": "pytorch", "pytorch": "2.16.0", "gpus": ["cuda"] * listed, "log": "", "path": []}
        seen |= {"user_site": "", "visible": None, "gpu_memory": "growth", "keras_backend": "", "modules": []}
        self.monkeypatch.setattr(command.python, "look", lambda python: seen)
        self.monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
        return [each["cause"] for each in command.examine(str(self.folder), {"paper": STACK}, "python")["findings"]]

    def suite(self, listed):
        def run(script):
            output = simulated_smi.answer(self.cards, shlex.split(script.partition("nvidia-smi")[2]))[1]
            return SimpleNamespace(stdout=output, stderr="")

        settings = SimpleNamespace(ignore_gpus=self.ignore, require_gpu=True)
        subject = subjects.Subject(SimpleNamespace(run=run), SimpleNamespace(windows=False), settings, "a", False, None)
        request = SimpleNamespace(getfixturevalue=lambda name: {"gpus": listed, "printed": ""})
        try:
            checks.test_driver(subject)
            checks.test_gpu_is_visible(subject, SimpleNamespace(versions=VERSIONS), request)
        except (AssertionError, pytest.skip.Exception) as error:
            return str(error)
        return "passed"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return lambda *cards, **options: Machine(tmp_path, monkeypatch, list(cards), **options)


STAGES = ["libraries", "convolution", "model", "all_reduce"]


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(
    ("card", "error"), [(IDLE, ALLOC_FAILED), (HALF, ALLOC_FAILED), (HALF, ERROR_46), (EXCLUSIVE, ERROR_46)]
)
def test_a_card_with_room_has_failed_whatever_the_error_says(machine, stage, card, error):
    found = machine(card, card).verify(stage, error)
    assert (found.result, found.busy) == ("FAILED", False)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(
    ("then", "error"),
    [
        (FULL, ALLOC_FAILED),
        (FULL, "CUBLAS_STATUS_NOT_INITIALIZED"),
        (CROWDED, ALLOC_FAILED),
        (EXCLUSIVE | {"used": 300}, ERROR_46),
    ],
)
def test_a_job_that_starts_during_the_probe_makes_it_busy(machine, stage, then, error):
    found = machine(IDLE, IDLE).verify(stage, error, [then, then])
    assert (found.failures, found.busy) == ([], True)


@pytest.mark.parametrize("card", [FULL, EXCLUSIVE | {"used": 300}])
def test_a_taken_card_is_left_alone_and_excuses_no_other(machine, card):
    both = machine(card, IDLE)
    found = both.verify("convolution", ALLOC_FAILED)
    assert [each.name for each in found.failures] == ["GPU 1 computation"]
    assert [each.name for each in found.checks if each.busy] == ["GPU 0 computation"]
    assert ("convolution", uuid(0)) not in both.stages


def test_the_model_that_has_not_computed_is_named(machine):
    assert machine(FULL, FULL).verify().uncomputed == ("GeForce RTX 3090",)


@pytest.mark.parametrize(
    ("card", "error", "settings", "busy"),
    [
        (CROWDED, "CUDA_ERROR_INVALID_PTX", {}, False),
        ({"total": 1800}, ALLOC_FAILED, {}, False),
        (HALF, ALLOC_FAILED, {"GPU_MEMORY": 0.8}, True),
        (HALF, ALLOC_FAILED, {"GPU_MEMORY": 0.2}, False),
        (IDLE, ALLOC_FAILED, {"GPU_MEMORY": 0.99}, False),
    ],
)
def test_a_card_with_little_room(machine, card, error, settings, busy):
    found = machine(card, **settings).verify("convolution", error)
    assert (found.busy, bool(found.failures)) == (busy, not busy)


def test_a_stage_that_hangs_has_failed_even_if_it_keeps_the_memory(machine):
    assert machine(IDLE).verify("convolution", "Python was stopped", [FULL]).result == "FAILED"


@pytest.mark.parametrize(("card", "busy"), [(IDLE, False), (FULL, True), (EXCLUSIVE | {"used": 300}, True)])
def test_a_card_that_the_framework_does_not_list(machine, card, busy):
    found = machine(IDLE, card).verify(gpus=["cuda"], log="CUDA_ERROR_DEVICE_UNAVAILABLE")
    assert [each.busy for each in found.checks if each.name == "GPU list" and each.status != "passed"] == [busy]


NO_MEMORY = "raise SystemExit('CUDA out of memory')"
ON_THE_FIRST = f"import os\nif os.environ.get('CUDA_VISIBLE_DEVICES') != '{uuid(1)}': {NO_MEMORY}"


@pytest.mark.parametrize(
    ("cards", "script", "status"),
    [
        ([IDLE], NO_MEMORY, "failed"),
        ([HALF], NO_MEMORY, "failed"),
        ([FULL], NO_MEMORY, "not checked"),
        ([FULL], "1 / 0", "failed"),
        ([FULL, IDLE], NO_MEMORY, "failed"),
        ([FULL, IDLE], ON_THE_FIRST, "passed"),
        ([FULL, IDLE], f"{ON_THE_FIRST}\nraise SystemExit('two GPUs are needed')", "not checked"),
    ],
)
def test_the_smoke_test(machine, cards, script, status):
    assert machine(*cards).verify(smoke_test=script).checks[-1].status == status


@pytest.mark.parametrize(("then", "skipped"), [(IDLE, "failed"), (HALF, "failed"), (FULL, "busy")])
def test_the_benchmark_fails_on_a_card_with_room(machine, then, skipped):
    assert machine(IDLE).benchmark(ALLOC_FAILED, [then]).devices[0].skipped.startswith(skipped)


def test_the_benchmark_leaves_an_exclusive_card_to_its_job(machine):
    assert "exclusive mode" in machine(EXCLUSIVE | {"used": 300}).benchmark().devices[0].skipped


@pytest.mark.parametrize(
    ("cards", "listed", "said"),
    [
        ([IDLE, FULL], 1, "passed"),
        ([IDLE, HALF], 1, "lists 1 of 2"),
        ([IDLE, EXCLUSIVE], 1, "lists 1 of 2"),
        ([FULL, EXCLUSIVE | {"used": 300}], 0, "busy"),
        ([IDLE, {"lost": 1}], 1, "a GPU does not answer"),
    ],
)
def test_the_suite_asks_for_each_card_that_is_not_taken(machine, cards, listed, said):
    assert said in machine(*cards).suite(listed)


LEFT_OUT = [
    (IDLE, [address(1)]),
    (FULL, [uuid(1)]),
    ({"lost": 1}, [address(1)]),
    ({"vfio": 1}, []),
    ({"mig": 1}, []),
    ({"id": "128b"}, ["GT 710"]),
]


@pytest.mark.parametrize(("card", "ignore"), LEFT_OUT)
def test_only_that_card_is_left_out_of_the_probe_and_the_benchmark(machine, card, ignore):
    three = machine(IDLE, card, IDLE, ignore=ignore)
    both = f"{uuid(0)},{uuid(2)}"
    found = three.verify(smoke_test=f"import os; assert os.environ['CUDA_VISIBLE_DEVICES'] == '{both}'")
    assert (found.result, three.benchmark().advice) == ("verified", "")
    for stage in ("convolution", "/gpu:0"):
        assert [visible for name, visible in three.stages if name == stage] == [uuid(0), uuid(2)]
    assert ("all_reduce", both) in three.stages


@pytest.mark.parametrize(("card", "ignore"), LEFT_OUT)
def test_only_that_card_is_left_out_of_the_suite(machine, card, ignore):
    three = machine(IDLE, card, IDLE, ignore=ignore)
    assert (three.suite(2), "lists 1 of 2" in three.suite(1)) == ("passed", True)


def test_a_mig_instance_stands_in_for_the_whole_cards_that_are_not_there(machine):
    two = machine(IDLE, {"mig": 1}, ignore=[address(0)])
    assert (two.verify().result, two.suite(1)) == ("verified", "passed")
    assert ("convolution", "MIG-1") in two.stages


def test_a_lost_card_that_is_not_ignored_fails(machine):
    assert "sees 1 of 2" in machine(IDLE, {"lost": 1}).verify().advice


@pytest.mark.parametrize(
    ("env", "result"),
    [
        ({"CUDA_VISIBLE_DEVICES": "0"}, "verified"),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, "verified; a warning for env"),
        ({"KERAS_TORCH_DEVICE": "cpu"}, "verified; a warning for env"),
    ],
)
def test_the_stacks_env_takes_no_card_from_the_probe(machine, env, result):
    assert machine(IDLE, IDLE, ENV=env).verify().result == result


@pytest.mark.parametrize(
    ("name", "value", "on_cpu", "on_gpu"),
    [
        ("JAX_PLATFORMS", "cuda", "cpu", "cuda,cpu"),
        ("JAX_PLATFORMS", "cpu", "cpu", "cuda,cpu"),
        ("JAX_PLATFORMS", "cdua", "cpu", "cdua,cpu"),
        ("JAX_PLATFORM_NAME", "gpu", "cpu", "gpu"),
        ("JAX_CUDA_VISIBLE_DEVICES", "1", "all", "all"),
        ("KERAS_TORCH_DEVICE", "cuda:1", "cpu", "cuda"),
    ],
)
def test_the_stacks_env_takes_no_device_from_a_stage(monkeypatch, name, value, on_cpu, on_gpu):
    def in_child(visible, gpu_stack=True):
        monkeypatch.setitem(sys.modules, "_gpulab_settings", SimpleNamespace(GPU=gpu_stack, ENV={name: value}))
        return programs.child_environment(frameworks.jax, visible).get(name, value)  # The hook fills in the rest.

    assert (in_child("-1"), in_child(uuid(0))) == (on_cpu, on_gpu)
    assert in_child("-1", gpu_stack=False) == value  # There it would stop the users too.


@pytest.mark.parametrize(
    ("path", "damage", "result"),
    [
        ("lib/site-packages/torch/lib/libcudnn.so.8", [], "verified"),
        ("Lib\\site-packages\\torch\\lib\\cudnn64_8.dll", [], "verified"),
        ("Lib\\site-packages\\torch\\lib\\cudnn64_8.dll", ["cudnn64_8.dll differs from its wheel."], "FAILED"),
        ("lib/site-packages/nvidia/cudnn/lib/libcudnn.so.8", [], "FAILED"),
    ],
)
def test_a_cudnn_inside_pytorchs_wheel_needs_its_hash_and_no_version(machine, monkeypatch, path, damage, result):
    one = machine(IDLE)
    monkeypatch.setattr(cuda_wheels, "look", lambda read: (20, damage))
    stack = STACK | {"versions": VERSIONS | {"cudnn": "8.9.2.26"}}
    assert one.verify(stack=stack, cudnn=8801, cuda_files=[f"{sys.prefix}/{path}"]).result == result


@pytest.mark.parametrize(
    ("own", "status", "result", "said"),
    [
        (True, 0, "verified", ""),
        (True, 1, "FAILED", "Run site.yml"),
        (False, None, "verified; a warning for compiler", "gpulab lock --upgrade paper"),
    ],
)
def test_the_compiler(machine, own, status, result, said):
    tried = [{"language": "c", "program": "gcc", "own": own, "status": status, "output": ""}]
    found = machine(IDLE).verify(compilers=tried)
    assert (found.result, said in found.advice) == (result, True)


def test_a_product_that_needs_a_compiler_is_tried_on_one_card_of_each_model(machine):
    three = machine(IDLE, IDLE, {"id": "1eb8"})
    found = three.verify("product", "RuntimeError: Failed to find C compiler.")
    assert [each.name for each in found.failures] == ["GPU 1 matrix product", "GPU 2 matrix product"]
    assert three.verify(product="nan").result == "FAILED"


@pytest.mark.parametrize(("card", "ignore"), [each for each in LEFT_OUT if "mig" not in each[0]])
def test_only_that_card_is_left_out_of_the_doctor(machine, card, ignore):
    three = machine(IDLE, card, IDLE, ignore=ignore)
    (three.folder / instack.IGNORED_CARDS).parent.mkdir(parents=True)
    (three.folder / instack.IGNORED_CARDS).write_text(address(1) if ignore else "")
    assert (three.doctor(2), three.doctor(1)) == ([], ["gpu-not-seen"])


def test_beside_a_card_in_mig_mode_the_doctor_asks_for_one_gpu(machine):
    two = machine(IDLE, {"mig": 1})
    assert (two.doctor(1), two.doctor(0)) == ([], ["gpu-not-seen"])


def test_an_ignored_card_does_not_excuse_a_lost_one(machine):
    three = machine(IDLE, {"lost": 1}, IDLE, ignore=[address(2)])
    (three.folder / instack.IGNORED_CARDS).parent.mkdir(parents=True)
    (three.folder / instack.IGNORED_CARDS).write_text(address(2))
    assert (three.doctor(1), "does not answer" in three.suite(1)) == (["driver-missing"], True)

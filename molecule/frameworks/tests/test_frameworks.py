"""PyTorch and JAX cannot start the stand-in GPU. So they compute on the CPU here, with their CUDA libraries loaded."""

import json
import re
from contextlib import contextmanager

import pytest

from testlab import compiling, on_host
from testlab.scenarios.frameworks import HOST
from testlab.scenarios.frameworks import SCENARIO as LAB

BACKENDS = {"current": "tensorflow", "torch": "torch", "jax": "jax"}
FRAMEWORKS = {"torch": "pytorch", "jax": "jax"}
TRAIN = r"""
import ctypes, json, re, keras, numpy
from keras import layers
model = keras.Sequential([keras.Input((8, 8, 1)), layers.Conv2D(2, 3), layers.Flatten(), layers.Dense(1)])
model.compile("adam", "mse")
losses = model.fit(numpy.ones((64, 8, 8, 1)), numpy.full((64, 1), 5.0), epochs=5, verbose=0).history["loss"]
assert losses[-1] < losses[0]
ctypes.CDLL("libcudnn_graph.so.9")  # As cuDNN loads its parts once it runs on a GPU.
paths = {line.split()[-1] for line in open("/proc/self/maps")}
loaded = [path for path in paths if re.search(r"/lib(cu(?!da\.so|rl)|nccl|nvJit)[^/]*\.so", path)]
print(json.dumps([keras.backend.backend(), loaded]))
"""
LIMITS = """
import torch
calls = []
torch.cuda.device_count, torch.cuda.current_device = lambda: 2, lambda: 0
torch.cuda.set_per_process_memory_fraction = lambda *arguments: calls.append(arguments)
for call, _ in torch.cuda._queued_calls:
    if call.__module__ == "_gpulab_memory":
        call()
print(calls)
"""


def python(stack, program, variables=""):
    return HOST.output(f"{variables} python-{stack} - <<'END'\n{program}\nEND").splitlines()[-1]


def build(stack):
    return HOST.output(f"readlink /opt/gpulab/envs/{stack}")


@pytest.mark.parametrize("stack", BACKENDS)
def test_one_keras_script_trains_in_each_with_its_own_libraries(stack):
    folders = {
        name: HOST.output(f"echo {build(name)}/lib/python3.??/site-packages/nvidia/*/lib") for name in FRAMEWORKS
    }
    folders["current"] = HOST.output("readlink /opt/gpulab/cuda/current") + "/lib64"
    own = tuple(folders.pop(stack).split())
    hostile = ":".join(" ".join(folders.values()).split())
    backend, loaded = json.loads(python(stack, TRAIN, f"CUDA_VISIBLE_DEVICES=-1 LD_LIBRARY_PATH={hostile}"))
    assert backend == BACKENDS[stack]
    assert [path for path in loaded if not path.startswith((*own, build(stack)))] == []
    assert {"libcudart", "libcublas", "libcudnn"} <= {path.rpartition("/")[2].partition(".")[0] for path in loaded}


def test_a_stack_that_another_starts_keeps_its_own_backend():
    program = "import os; os.execvp('python-jax', ['python', '-c', 'import keras; print(keras.backend.backend())'])"
    assert python("torch", program) == "jax"


def test_pytorch_compiles_on_a_host_with_no_compiler():
    """The test hosts have too small a /tmp for its precompiled header."""
    assert python("torch", compiling.PROGRAM, "CUDA_VISIBLE_DEVICES=-1 TMPDIR=/var/tmp") == "compiled True"


def test_the_testinfra_suite():
    LAB.suite().succeeded("9 passed, 2 skipped", "lists a GPU only by computing on it")


@pytest.mark.parametrize("stack", FRAMEWORKS)
def test_the_probes_gpu_stages_compute_rightly(stack):
    for keras in (True, False):
        wrong_by, difference, losses = on_host.gpu_stages(HOST, stack, framework=FRAMEWORKS[stack], keras=keras)
        assert max(wrong_by, difference) < 1e-4
        assert losses[-1] < losses[0]


def test_jaxs_all_reduce_sums_across_three_devices():
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=3", "JAX_PLATFORMS": "cpu"}
    assert on_host.on_the_cpu(HOST, "jax", "seen = frameworks.jax.all_reduce('cpu')", **flags) == [6, 6, 6]


def test_a_fall_back_to_the_cpu_fails_both_proofs_and_the_doctor():
    options = ("-e", '{"gpulab_verify_compute": true, "gpulab_stacks": ["torch", "jax"]}')
    LAB.play("verify", *options).failed(
        "PyTorch lists 0 of 1 GPUs", "JAX lists 0 of 1 GPUs", "JAX has fallen back to the platform cpu"
    )
    LAB.suite(*options, "-k", "gpu_is_visible").failed("PyTorch lists 0 of 1 GPUs", "JAX lists 0 of 1 GPUs")
    for stack, framework in FRAMEWORKS.items():
        result = json.loads(HOST.login(f"gpulab-doctor --json {stack}").stdout)
        assert (result[framework]["gpus"], [each["cause"] for each in result["findings"]]) == (0, ["gpu-not-seen"])


def test_gpu_memory_reaches_both():
    assert python("torch", LIMITS) == "[(0.4, 0), (0.4, 1)]"
    program = "import jax; from jax._src.lib import xla_client as c; print(c.generate_pjrt_gpu_plugin_options())"
    assert "'preallocate': False" in python("jax", program)
    assert "'preallocate': True" in python("jax", program, "XLA_PYTHON_CLIENT_PREALLOCATE=true")


def test_the_benchmark_learns_in_both():
    options = ("-e", "benchmark_steps=60", "-e", "benchmark_runs=1", "-e", "gpulab_stacks=torch,jax")
    outcome = LAB.play("benchmark", *options).succeeded("torch, PyTorch 2.16", "jax, JAX 0.12.1")
    assert [float(found) > 0.5 for found in re.findall(r"accuracy (\d\.\d+)", outcome.text)] == [True, True]


@contextmanager
def damaged(stack, library, command):
    """The library is set aside and not changed, since another build may share the file."""
    path = HOST.output(f"ls {build(stack)}/lib/python3.??/site-packages/nvidia/*/lib/{library}")
    HOST.sudo(f"file={path}; mv $file /var/tmp/{stack}; cp -p /var/tmp/{stack} $file; {command}")
    try:
        yield
    finally:
        HOST.sudo(f"mv /var/tmp/{stack} {path}")


def test_both_proofs_name_a_damaged_library():
    """JAX would go on without cuDNN until its first convolution, and PyTorch loads the changed file with no error."""
    overwrite = "printf damage | dd of=$file bs=1 seek=9000000 conv=notrunc"
    with damaged("jax", "libcudnn.so.9", "rm $file"), damaged("torch", "libcublas.so.13", overwrite):
        only = ("-e", "gpulab_stacks=torch,jax")
        LAB.play("verify", *only).failed("libcudnn.so.9 is missing", "libcublas.so.13 differs from its wheel")
        LAB.suite(*only, "-k", "cuda_wheels").failed("libcudnn.so.9 is missing", "libcublas.so.13 is damaged")
        assert "libcudnn.so.9 is missing" in HOST.login("gpulab-doctor jax").stdout

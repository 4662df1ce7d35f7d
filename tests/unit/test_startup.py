"""The start-up hook in a real Python, with stand-ins for PyTorch and JAX. Scenario `frameworks` tries the real ones."""

import json
import shutil
import subprocess
import sys

import pytest

from gpulab.plan.stacks import hooks

TORCH_CUDA = """
queue, fractions, current = [], {}, [0]
_lazy_call, device_count, current_device = queue.append, lambda: 2, lambda: current[0]
def set_device(device): current[0] = device
def set_per_process_memory_fraction(fraction, device): fractions[device] = fraction; set_device(device)
"""
START_CUDA = "from torch import cuda; [call() for call in cuda.queue]; seen = [cuda.fractions, cuda.current]"


def run(site, program, environment=None, files=None, **settings):
    """`settings` are added to those that the first release wrote."""
    first = {"ROOT": str(site), "BUILD": sys.prefix, "CUDA": "", "LIBRARIES": [], "ENV": {}, "GPU_MEMORY": "growth"}
    files = {name: hooks.program(source) for name, source in hooks.HOOKS.items()} | (files or {})
    files["_gpulab_settings.py"] = "".join(f"{key} = {value!r}\n" for key, value in (first | settings).items())
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)
    code = f"import json, os, _gpulab_startup; _gpulab_startup.start()\n{program}\nprint(json.dumps(seen))"
    done = subprocess.run(
        [sys.executable, "-Bc", code], cwd=site, env=environment or {}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_first_releases_settings_still_give_tensorflow_its_cuda(tmp_path):
    program = "import sys, tensorflow; seen = [os.environ['XLA_FLAGS'], '_gpulab_memory' in sys.modules]"
    assert run(tmp_path, program, files={"tensorflow.py": ""}, CUDA="/c") == ["--xla_gpu_cuda_data_dir=/c", True]


def test_a_stack_does_not_hand_its_backend_to_another_but_the_user_can(tmp_path):
    def started(environment, backend):
        return run(tmp_path, "seen = dict(os.environ)", environment, ENV={"KERAS_BACKEND": backend} if backend else {})

    torch = started({}, "torch")
    assert torch["KERAS_BACKEND"] == "torch"
    assert started(torch, "jax")["KERAS_BACKEND"] == "jax"
    assert "KERAS_BACKEND" not in started(torch, None)
    assert started(torch | {"KERAS_BACKEND": "numpy"}, "jax")["KERAS_BACKEND"] == "numpy"


@pytest.mark.parametrize(
    ("setting", "environment", "fractions"),
    [
        (0.4, {}, {"0": 0.4, "1": 0.4}),
        (0.4, {"PYTORCH_CUDA_ALLOC_CONF": "per_process_memory_fraction:0.2"}, {}),
        ("growth", {}, {}),
    ],
)
def test_pytorchs_memory(tmp_path, setting, environment, fractions):
    files = {"torch/__init__.py": "", "torch/cuda.py": TORCH_CUDA}
    seen = run(tmp_path, START_CUDA, environment, files, FRAMEWORK="pytorch", GPU=True, GPU_MEMORY=setting)
    assert seen == [fractions, [0]]


@pytest.mark.parametrize(
    ("setting", "users", "options"),
    [
        ("growth", {}, {"preallocate": False}),
        ("growth", {"preallocate": True}, {"preallocate": True}),
        ("growth", {"memory_fraction": 0.2}, {"memory_fraction": 0.2}),
        (0.4, {"preallocate": False}, {"preallocate": False, "memory_fraction": 0.4}),
        (0.4, {"memory_fraction_policy": "0.75+"}, {"memory_fraction": 0.4}),
        ("all", {}, {}),
    ],
)
def test_jaxs_memory(tmp_path, setting, users, options):
    files = {"jax.py": "", "jaxlib/xla_client.py": f"def generate_pjrt_gpu_plugin_options(): return {users}"}
    program = "import jax; from jaxlib import xla_client; seen = xla_client.generate_pjrt_gpu_plugin_options()"
    assert run(tmp_path, program, {}, files, FRAMEWORK="jax", GPU=True, GPU_MEMORY=setting) == options


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
@pytest.mark.parametrize(("hooked", "winner"), [(True, "nvidia/cublas/lib"), (False, "hostile")])
def test_a_stacks_wheels_win_over_ld_library_path(tmp_path, hooked, winner):
    def build(folder, name, *options):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        command = ["gcc", "-shared", "-xc", "/dev/null", "-o", name, f"-Wl,-soname,{name}", *options]
        subprocess.run(command, cwd=tmp_path / folder, check=True)

    build("hostile", "libcublasLt.so.13")
    build("nvidia/cublas/lib", "libcublasLt.so.13")
    needs = ["-L.", "-Wl,--no-as-needed,--enable-new-dtags,-rpath,$ORIGIN", "-l:libcublasLt.so.13"]
    build("nvidia/cublas/lib", "libcublas.so.13", *needs)
    files = {"torch/__init__.py": "import ctypes; ctypes.CDLL('./nvidia/cublas/lib/libcublas.so.13')"}
    program = "import torch; seen = list({line.split()[-1] for line in open('/proc/self/maps') if 'cublasLt' in line})"
    seen = run(tmp_path, program, {"LD_LIBRARY_PATH": f"{tmp_path}/hostile"}, files, FRAMEWORK="pytorch", GPU=hooked)
    assert seen == [f"{tmp_path}/{winner}/libcublasLt.so.13"]


@pytest.mark.parametrize(("wheels", "claimed"), [("lib/python3.13/site-packages", True), ("personal", False)])
def test_cudnns_full_names_are_claimed_only_for_the_builds_own_wheels(tmp_path, wheels, claimed):
    for folder in ("lib/python3.13/site-packages/nvidia/cudnn/lib", "personal/nvidia/cudnn/lib", "hostile"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "libcudnn_ops.so.9").touch()
    (tmp_path / "lib/libcudnn_ops.so.9.10.2").symlink_to("python3.13/site-packages/nvidia/cudnn/lib/libcudnn_ops.so.9")
    program = "import ctypes; seen = []; ctypes.CDLL = seen.append; import jax"
    environment = {"LD_LIBRARY_PATH": f"{tmp_path}/hostile"}
    settings = {"ROOT": str(tmp_path), "BUILD": str(tmp_path), "FRAMEWORK": "jax", "GPU": True, "GPU_MEMORY": "all"}
    seen = run(tmp_path / wheels, program, environment, {"jax/__init__.py": ""}, **settings)
    assert seen == [f"{tmp_path}/{wheels}/nvidia/cudnn/lib/libcudnn_ops.so.9"] + ["libcudnn_ops.so.9.10.2"] * claimed

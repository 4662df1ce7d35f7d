import pytest

from testlab import on_host
from testlab.scenarios.legacy import HOST
from testlab.scenarios.legacy import SCENARIO as LAB

TRAIN = """
import keras, numpy
model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(1,))])
model.compile("sgd", "mse")
losses = model.fit(numpy.ones((8, 1)), numpy.full((8, 1), 5.0), epochs=5, verbose=0).history["loss"]
assert losses[-1] < losses[0]
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcudnn" in line or "libcudart" in line})
"""


def test_the_testinfra_suite():
    # TensorFlow 1.4 lists a GPU only by computing on it, which the stand-in cannot do.
    LAB.suite().succeeded("9 passed, 1 skipped")


@pytest.mark.parametrize(("stack", "cudart", "cudnn"), [("tf14", "8.0", "6"), ("tf114", "10.0", "7")])
def test_each_trains_with_its_own_libraries_whatever_the_loader_path_says(stack, cudart, cudnn):
    other = "/opt/gpulab/cuda/" + ("tf114" if stack == "tf14" else "tf14")
    loaded = HOST.output(f"CUDA_VISIBLE_DEVICES=-1 LD_LIBRARY_PATH={other}/lib64 python-{stack} - <<'END'{TRAIN}END")
    folder = HOST.output(f"readlink /opt/gpulab/cuda/{stack}")
    first, second = sorted(loaded.split())
    assert first.startswith(f"{folder}/lib64/libcudart.so.{cudart}")
    assert second.startswith(f"{folder}/lib64/libcudnn.so.{cudnn}")


def test_the_kernel_of_the_oldest_stack_starts():
    script = """from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="gpulab-tf14")
client.execute_interactive("import sys; print(sys.version)", timeout=60)
manager.shutdown_kernel(now=True)"""
    assert "3.6." in HOST.output(f"python-tf114 - <<'END'\n{script}\nEND")


def test_the_installers_left_the_system_alone():
    assert HOST.output("readlink /usr/local/cuda") == "/opt/gpulab/cuda/tf14"
    # Users' shells leave notes in personal/.
    assert HOST.output("find /opt/gpulab ! -user root ! -path '/opt/gpulab/personal/*'") == ""


def test_pascal_gets_the_proprietary_module_with_the_hosts_python_3_8():
    assert HOST.output("dpkg-query -W -f '${db:Status-Status}' nvidia-driver-580") == "installed"
    assert HOST.output("python3 -V").startswith("Python 3.8.")


@pytest.mark.parametrize("stack", ["tf14", "tf114"])
def test_the_probes_gpu_stages_compute_rightly_in_this_tensorflow(stack):
    wrong_by, _, losses = on_host.gpu_stages(HOST, stack)
    assert wrong_by < 1e-4
    assert losses[-1] < losses[0] / 2

"""Running gpulab.instack on a test host with the CPU in the GPU's place, since the stand-in runs no kernels."""

import json

from gpulab.plan.stacks import instack_files
from testlab.base import write


def on_the_cpu(host, stack, program, **variables):
    """Run a program that may use `probe` and `frameworks`, and return what it leaves in `seen`."""
    for path, text in instack_files.program("probe")["files"].items():
        write(host.path(f"/tmp/instack/{path}"), text)
    start = "import json; from gpulab_instack import frameworks, probe; seen = {}"
    write(host.path("/tmp/instack/run.py"), f"{start}\n{program}\nprint('seen: ' + json.dumps(seen))\n")
    settings = " ".join(f"{name}={value}" for name, value in {"CUDA_VISIBLE_DEVICES": "-1", **variables}.items())
    return json.loads(host.output(f"{settings} python-{stack} -B /tmp/instack/run.py").rpartition("seen: ")[2])


def gpu_stages(host, stack, **request):
    """The convolution's distance from a reference in plain NumPy, the probe's own figure, and the model's losses."""
    seen = on_the_cpu(host, stack, _GPU_STAGES.format(request={"framework": "tensorflow", "xla": False, **request}))
    return seen["wrong_by"], float(seen["difference"]), [float(loss) for loss in seen["losses"]]


_GPU_STAGES = """
import numpy
request = {request!r}
random = numpy.random.RandomState(1)
images, filters = random.randn(2, 6, 6, 4).astype("float32"), random.randn(3, 3, 4, 4).astype("float32")
padded = numpy.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], "constant")
expected = numpy.tanh(sum(padded[:, y:y + 6, x:x + 6].dot(filters[y, x]) for y in range(3) for x in range(3)) / 8)
results = frameworks.ADAPTERS[request["framework"]].convolve(images, filters, "cpu", request["xla"])
if request["framework"] == "pytorch":
    expected = expected.transpose(0, 3, 1, 2)
seen["wrong_by"] = max(float(abs(each - expected).max()) for each in results)
probe.stage_convolution(request, seen, "cpu")
probe.stage_model(request, seen, "cpu")
"""

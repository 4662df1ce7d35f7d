"""Trains an MNIST-shaped convolutional network on each GPU and on the CPU, and prints the times as JSON.

Its argument is the path of the request. Each device gets a process of its own, in which it is the only one.
The network has two 5x5 convolutions of 32 and 64 maps, each with pooling, then 1,024 units with dropout.
"""

import base64
import io
import json
import os
import sys
import time

from . import frameworks, programs, smi

MYPY = False
if MYPY:
    from typing import Any, Dict, List

    Json = Dict[str, Any]

MARK = "gpulab-benchmark: "
BATCH, LAP = 50, 50
EVALUATION_BATCH = 100  # All 10,000 test images at once would take about 1 GiB for the first layer alone.
WARM_UP = 3  # The first steps compile kernels and choose cuDNN's algorithms.
# A desktop stays below both.
BUSY_PERCENT, BUSY_MIB = 20, 512


def run(command: "List[str]", seconds: int, environment: "Any" = None) -> "Json":
    return programs.run(command, seconds, environment)


def list_gpus(request: "Json") -> "List[Json]":
    return smi.loads(lambda command: run(command, 120), request)


def why_busy(gpu: "Json") -> str:
    """A time means little on a card that others use, even if there is room."""
    if smi.why_taken(gpu):
        return smi.why_taken(gpu)
    if gpu["held_mib"] >= BUSY_MIB:
        return "other jobs hold %d MiB of its memory" % gpu["held_mib"]
    if (gpu["percent"] or 0) >= BUSY_PERCENT:
        return "its load is %d%%" % gpu["percent"]
    return ""


def processor_name() -> str:
    try:
        if sys.platform == "win32":
            import winreg

            key = winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"HARDWARE\DESCRIPTION\System\CentralProcessor\0")
            names = [winreg.QueryValueEx(key, "ProcessorNameString")[0]]
        else:
            with open("/proc/cpuinfo") as stream:
                names = [line.partition(":")[2] for line in stream if line.startswith("model name")]
    except OSError:
        names = []
    return " ".join("".join(names[:1]).split()) or "CPU"


def processor_ticks() -> "List[float]":
    """Those in which the machine was idle, all of them, this process's seconds on a core, and the clock's."""
    if sys.platform == "win32":
        import ctypes

        idle, kernel, user = times = [ctypes.c_ulonglong() for _ in range(3)]
        ctypes.windll.kernel32.GetSystemTimes(*map(ctypes.byref, times))
        ticks = [idle.value, kernel.value + user.value]  # The kernel's time includes the idle time.
    else:
        with open("/proc/stat") as stream:
            counts = [int(each) for each in stream.readline().split()[1:9]]
        ticks = [sum(counts[3:5]), sum(counts)]
    return [*ticks, time.process_time(), time.perf_counter()]


def others_percent(before: "List[float]", after: "List[float]") -> int:
    """How much of the processor other programs had in between."""
    idle, total, own, seconds = (late - early for early, late in zip(before, after))
    return max(0, round(100 * (1 - idle / total - own / seconds / (os.cpu_count() or 1)))) if total else 0


def generated_data() -> "List[Any]":
    """Ten blocky patterns under noise. They can be learned, so the accuracy shows that the training was real."""
    import numpy

    random = numpy.random.RandomState(0)
    patterns = (random.rand(10, 7, 7) < 0.3).repeat(4, axis=1).repeat(4, axis=2)
    arrays = []
    for count in (10000, 1000):
        labels = random.randint(10, size=count)
        arrays += [(patterns[labels] * 127 + random.randint(128, size=(count, 28, 28))).astype("uint8"), labels]
    return arrays


def supplied_data(encoded: str) -> "List[Any]":
    import numpy

    archive = numpy.load(io.BytesIO(base64.b64decode(encoded)), allow_pickle=False)
    arrays = [archive[name] for name in ("x_train", "y_train", "x_test", "y_test")]
    for images, labels in (arrays[:2], arrays[2:]):
        shaped = images.shape[1:] == (28, 28) and labels.shape == images.shape[:1] and len(labels)
        if not shaped or images.dtype != "uint8" or labels.min() < 0 or labels.max() > 9:
            raise ValueError("benchmark_mnist does not hold 28x28 images of bytes, each with a label from 0 to 9")
    return arrays


def _timed_laps(model: "Any", images: "Any", labels: "Any", steps: int) -> "List[float]":
    """From fresh weights. Returns the seconds of each lap; the last may have fewer steps."""
    model.reset()
    model.wait()
    laps = []
    for first in range(0, steps, LAP):
        started = time.perf_counter()
        for step in range(first, min(first + LAP, steps)):
            batch = [index % len(labels) for index in range(step * BATCH, (step + 1) * BATCH)]
            model.step(images[batch], labels[batch])
        model.wait()
        laps.append(time.perf_counter() - started)
    return laps


def _accuracy(model: "Any", images: "Any", labels: "Any") -> float:
    batches = (slice(first, first + EVALUATION_BATCH) for first in range(0, len(labels), EVALUATION_BATCH))
    return sum(int((model.predict(images[each]).argmax(axis=1) == labels[each]).sum()) for each in batches) / len(
        labels
    )


def _adapter(request: "Json") -> "Any":
    return frameworks.ADAPTERS[request.get("framework", frameworks.DEFAULT)]


def train_on(device: str, request: "Json") -> "Json":
    """`device` is /cpu:0 or /gpu:0."""
    data = supplied_data(request["mnist"]) if request["mnist"] else generated_data()
    model = _adapter(request).timed_model(device[1:4])
    _timed_laps(model, data[0], data[1], WARM_UP)
    before = processor_ticks()
    runs = [_timed_laps(model, data[0], data[1], request["steps"]) for _ in range(request["runs"])]
    others = others_percent(before, processor_ticks())
    return {"runs": runs, "others_percent": others, "accuracy": _accuracy(model, data[2], data[3])}


def measure(request: "Json", device: str, visible: str) -> "Json":
    environment = programs.child_environment(_adapter(request), visible)
    # A GPU that is newer than its framework spends many minutes compiling.
    seconds = 1500 + 2 * request["steps"] * request["runs"]
    command = programs.module_command([sys.executable, "-I"], "benchmark", *(sys.argv[1:2] + [device]))
    done = run(command, seconds, environment)
    seen = programs.read_answer(MARK, done)
    if seen.get("crashed"):
        seen["error"] += ": " + seen["log"].strip().rpartition("\n")[2]
    return seen


def measure_all(request: "Json") -> "Json":
    gpus = list_gpus(request) if request["gpu"] else []
    for gpu in gpus if request["compute"] else []:
        # Someone may have started a job while the card before was measured.
        now = next((each for each in list_gpus(request) if each["uuid"] == gpu["uuid"]), gpu)
        busy = why_busy(now)
        gpu.update({"busy": busy} if busy else measure(request, "/gpu:0", gpu["uuid"]))
        if not busy:
            gpu["cards"] = [each for each in list_gpus(request) if each["uuid"] == gpu["uuid"]]
    return {"gpus": gpus, "cpu": dict(measure(request, "/cpu:0", "-1"), name=processor_name())}


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as stream:
        request = json.load(stream)
    if len(sys.argv) == 2:
        sys.stdout.write("\n" + MARK + json.dumps(measure_all(request)) + "\n")
    else:
        programs.answer(MARK, lambda seen: seen.update(train_on(sys.argv[2], request)))

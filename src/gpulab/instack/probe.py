"""Looks at a stack from inside and prints what it saw as JSON. It judges nothing: the controller does.

Its argument is the path of the request. Each stage runs in a process of its own, because a framework may crash.
"""

import ctypes
import fnmatch
import glob
import json
import os
import re
import shutil
import sys
import tempfile

from . import compiler, cuda_wheels, extensions, frameworks, imports, programs, smi
from .benchmark import generated_data
from .programs import WINDOWS, loaded_files

MYPY = False
if MYPY:
    from typing import Any, Dict, List

    Json = Dict[str, Any]

MARK = "gpulab-probe: "
STAGE_SECONDS = 1500  # A GPU that is newer than its framework spends many minutes compiling.
SMOKE_TEST_SECONDS = 600
_PYTHON = [sys.executable, "-I"]


def run(command: "List[str]", environment: "Any" = None, seconds: int = 120) -> "Json":
    return programs.run(command, seconds, environment)


def _framework(request: "Json") -> str:
    return str(request.get("framework", frameworks.DEFAULT))


def _adapter(request: "Json") -> "Any":
    return frameworks.ADAPTERS[_framework(request)]


def program(request: "Json", name: str) -> str:
    return str(os.path.join(request["cuda"], "bin", name + (".exe" if WINDOWS else "")))


def library_folder(request: "Json") -> str:
    return str(os.path.join(request["cuda"], "bin" if WINDOWS else "lib64"))


def look_at_driver(request: "Json") -> "Json":
    fields = ["pci.device_id", "driver_version", "uuid", "memory.free"]
    seen = smi.cards(run, request, fields)
    seen["gpus"] = [
        {
            "driver": row["driver_version"],
            "uuid": row["uuid"],
            "model": row["pci.device_id"],
            "free_mib": smi.number(row["memory.free"]),
        }
        for row in seen.pop("rows")
    ]
    return seen


def look_at_toolkit(request: "Json") -> "Json":
    header = {}  # type: Json
    for name in ("cudnn.h", "cudnn_version.h"):
        path = os.path.join(request["cuda"], "include", name)
        if os.path.exists(path):
            with open(path, encoding="latin-1") as stream:
                header.update(re.findall(r"#\s*define\s+CUDNN_(MAJOR|MINOR|PATCHLEVEL)\s+(\d+)", stream.read()))
    sizes = {}
    for pattern in request["libraries"]:
        paths = glob.glob(os.path.join(library_folder(request), pattern))
        sizes[pattern] = {os.path.basename(path): os.path.getsize(path) for path in paths if os.path.exists(path)}
    return {"nvcc": run([program(request, "nvcc"), "--version"]), "header": header, "files": sizes}


def stage_libraries(request: "Json", seen: "Json") -> None:
    adapter = _adapter(request)
    try:
        adapter.load()
        seen["cuda_build"] = bool(request["cuda"]) or adapter.cuda_build()
        listed = adapter.gpus(request["gpu"] and request["compute"])
        seen["gpus"] = listed if request["gpu"] else None
    finally:
        paths = loaded_files()
        seen["cuda_files"] = [path for path in paths if cuda_wheels.LIBRARY.match(os.path.basename(path))]
        seen["loaded"] = {
            pattern: [path for path in paths if fnmatch.fnmatch(os.path.basename(path), pattern)]
            for pattern in request["libraries"]
        }
    cudnn = [path for path in seen["cuda_files"] if re.match("(lib)?cudnn[.6]", os.path.basename(path))]
    for path in cudnn[:1]:
        version = ctypes.CDLL(path).cudnnGetVersion
        version.restype = ctypes.c_size_t
        seen["cudnn"] = version()
    folder = re.search(r"--xla_gpu_cuda_data_dir=(\S+)", os.environ.get("XLA_FLAGS", ""))
    libdevice = glob.glob(os.path.join(folder.group(1), "nvvm", "libdevice", "libdevice*.bc")) if folder else []
    seen["libdevice"] = [os.path.realpath(path) for path in libdevice if os.path.getsize(path)]
    ptxas = shutil.which("ptxas")
    seen["ptxas"] = ptxas and dict(run([ptxas, "--version"]), path=os.path.realpath(ptxas))


def _fit(layers: "List[Any]", inputs: "Any", labels: "Any") -> "List[str]":
    """With Keras's defaults, which on a GPU include compiling with XLA."""
    import keras

    model = keras.models.Sequential(layers + [keras.layers.Dense(1, activation="sigmoid")])
    model.compile(optimizer="adam", loss="binary_crossentropy")
    return [repr(float(loss)) for loss in model.fit(inputs, labels, epochs=8, verbose=0).history["loss"]]


def _train_without_keras(adapter: "Any", kind: str) -> "List[str]":
    """The loss of the benchmark's network on one batch, before and after a few steps."""
    import numpy

    images, labels = (each[:50] for each in generated_data()[:2])
    model, losses = adapter.timed_model(kind), []
    for steps in (0, 8):
        model.reset()
        for _ in range(steps):
            model.step(images, labels)
        logits = model.predict(images).astype("float64")
        losses.append(repr(float(numpy.mean(numpy.logaddexp.reduce(logits, 1) - logits[range(50), labels]))))
    return losses


def stage_training(request: "Json", seen: "Json") -> None:
    adapter, name = _adapter(request), _framework(request)
    backend = os.environ.get("KERAS_BACKEND") or adapter.KERAS_BACKEND
    if backend == adapter.KERAS_BACKEND or not request.get("keras", True):
        seen[name] = str(adapter.load().__version__)
        seen["compilers"] = [compiler.look(*each) for each in sorted(adapter.compilers().items())]
    else:
        seen["other_backend"] = backend  # Two frameworks in one process can crash it, so only Keras's is imported.
    if not request.get("keras", True):
        seen["losses"] = _train_without_keras(adapter, "cpu")
        return
    import keras
    import numpy

    seen["keras"] = getattr(keras, "__version__", "")
    inputs = numpy.random.RandomState(0).randn(512, 8).astype("float32")
    layers = [keras.layers.Dense(16, activation="relu", input_shape=(8,))]
    seen["losses"] = _fit(layers, inputs, (inputs.sum(axis=1) > 0).astype("float32"))


def stage_convolution(request: "Json", seen: "Json", kind: str = "gpu") -> None:
    import numpy

    adapter, random = _adapter(request), numpy.random.RandomState(0)
    images, filters = random.randn(8, 32, 32, 8).astype("float32"), random.randn(3, 3, 8, 16).astype("float32")
    (expected,) = adapter.convolve(images, filters, "cpu", False)
    results = adapter.convolve(images, filters, kind, request["xla"])
    seen["difference"] = repr(float(numpy.max([numpy.abs(expected - each).max() for each in results])))


def stage_model(request: "Json", seen: "Json", kind: str = "gpu") -> None:
    """The process sees one GPU, on which the framework has just computed, so Keras trains there."""
    if not request.get("keras", True):
        seen["losses"] = _train_without_keras(_adapter(request), kind)
        return
    if not os.environ.get("KERAS_BACKEND"):
        _adapter(request).load()
    import keras
    import numpy

    labels = numpy.arange(256, dtype="float32") % 2
    images = numpy.random.RandomState(0).randn(256, 16, 16, 3).astype("float32") + labels.reshape(-1, 1, 1, 1)
    layers = [keras.layers.Conv2D(16, 3, activation="relu", input_shape=(16, 16, 3)), keras.layers.MaxPooling2D()]
    layers += [keras.layers.Conv2D(16, 3, activation="relu"), keras.layers.Flatten()]
    seen["losses"] = _fit(layers, images, labels)


def stage_product(request: "Json", seen: "Json", kind: str = "gpu") -> None:
    seen["product"] = repr(_adapter(request).compiled_product(kind))


def stage_all_reduce(request: "Json", seen: "Json") -> None:
    seen["sums"] = [repr(each) for each in _adapter(request).all_reduce("gpu")]


STAGES = {
    "libraries": stage_libraries,
    "training": stage_training,
    "convolution": stage_convolution,
    "model": stage_model,
    "product": stage_product,
    "all_reduce": stage_all_reduce,
}  # type: Dict[str, Any]


def _read_request() -> "Json":
    with open(sys.argv[1], encoding="utf-8") as stream:
        return dict(json.load(stream))


def run_stage(name: str, visible: "Any") -> "Json":
    command = programs.module_command(_PYTHON, "probe", sys.argv[1], name)
    return programs.read_answer(
        MARK, run(command, programs.child_environment(_adapter(_read_request()), visible), STAGE_SECONDS)
    )


def _cards_now(request: "Json", visible: "Any") -> "List[Json]":
    """A job may start at any time, so nvidia-smi is asked again after each failure."""
    found = [] if visible == "-1" else smi.loads(run, request)
    return [card for card in found if visible is None or card["uuid"] in visible.split(",")]


def _on_gpus(request: "Json", name: str, visible: "Any") -> "Json":
    stage = run_stage(name, visible)
    return dict(stage, cards=_cards_now(request, visible)) if "error" in stage else stage


def _as_a_user(request: "Json", visible: "Any") -> "Any":
    """The environment and the current folder. That and the home folder are empty."""
    home, folder = (tempfile.mkdtemp(prefix=prefix) for prefix in ("home-", "work-"))
    environment = programs.child_environment(_adapter(request), visible, as_users=True)
    return dict(environment, HOME=home, USERPROFILE=home), folder


def _smoke_test(request: "Json", visible: "Any") -> "Json":
    environment, folder = _as_a_user(request, visible)
    path = os.path.join(folder, "smoke_test.py")
    with open(path, "w", encoding="utf-8") as stream:
        stream.write(request["smoke_test"]["text"])
    done = programs.run(_PYTHON + ["-B", "-u", path], SMOKE_TEST_SECONDS, environment, folder)
    output = done["output"].replace(path, request["smoke_test"]["name"])
    cards = _cards_now(request, visible) if done["status"] else []
    return {"status": done["status"], "output": output[-4000:], "cards": cards}


def _look_at_users_code(request: "Json", visible: "Any") -> "Json":
    seen = {"imports": imports.check(_PYTHON, request.get("packages", []), *_as_a_user(request, visible))}  # type: Json
    if request.get("smoke_test"):
        done = seen["smoke_test"] = _smoke_test(request, visible)
        free = [card["uuid"] for card in done["cards"] if not smi.why_taken(card)]
        # Nothing tells which card the script used, and a taken one must not excuse a failure on another.
        if 0 < len(free) < len(done["cards"]):
            done["on_free_cards"] = _smoke_test(request, ",".join(free))
    return seen


def _compute(request: "Json", seen: "Json") -> None:
    gpus = seen["driver"]["gpus"]
    for gpu in gpus:
        if not smi.why_taken(gpu):
            gpu["convolution"] = _on_gpus(request, "convolution", gpu["uuid"])
            if "error" not in gpu["convolution"]:
                gpu["training"] = _on_gpus(request, "model", gpu["uuid"])
    working = [gpu for gpu in gpus if "training" in gpu]
    if hasattr(_adapter(request), "compiled_product"):
        for gpu in {gpu["model"]: gpu for gpu in working}.values():
            gpu["product"] = _on_gpus(request, "product", gpu["uuid"])
    if len(working) == len(gpus) > 1:
        seen["all_reduce"] = _on_gpus(request, "all_reduce", ",".join(gpu["uuid"] for gpu in gpus))


def _look_at_cuda(request: "Json", seen: "Json") -> "Any":
    """Returns the value of CUDA_VISIBLE_DEVICES for the user's code, or None for what users get."""
    seen["cuda"], seen["driver"] = os.path.realpath(request["cuda"] or sys.prefix), look_at_driver(request)
    if request["cuda"]:
        seen["toolkit"] = look_at_toolkit(request)
    else:
        seen["wheels"] = dict(zip(("count", "damage"), cuda_wheels.look(read=True)))
    gpus, own = seen["driver"]["gpus"], programs.stack_variables()
    if not (request["gpu"] and gpus):
        seen["libraries"] = run_stage("libraries", "-1")
        return "-1"
    loads = {card["uuid"]: card for card in _cards_now(request, None)}
    for gpu in gpus:
        gpu.update(loads.get(gpu["uuid"], {}))
    named, some_left_out = ",".join(gpu["uuid"] for gpu in gpus), request["ignored"] or request.get("only")
    visible = named if some_left_out or "CUDA_VISIBLE_DEVICES" in own else None
    stage = seen["libraries"] = run_stage("libraries", visible)
    if "error" in stage or len(gpus if stage["gpus"] is None else stage["gpus"]) < len(gpus):
        stage["cards"] = _cards_now(request, None)
    seen["hiding"] = _adapter(request).hides_gpus(own)
    if own.get("CUDA_VISIBLE_DEVICES", "0")[:1] in ("", "-"):
        seen["hiding"].append("CUDA_VISIBLE_DEVICES")
    if request["compute"]:
        _compute(request, seen)
    return named if some_left_out else None


def look(request: "Json") -> "Json":
    from concurrent.futures import ThreadPoolExecutor

    seen = {"python": "%d.%d.%d" % sys.version_info[:3]}  # type: Json
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(run_stage, "training", "-1")
        visible = _look_at_cuda(request, seen) if request["cuda"] or request.get("cuda_wheels") else "-1"
        seen["gpu_code"] = extensions.gpu_code()
        if request.get("nvcc_for"):
            seen["nvcc"] = extensions.try_nvcc(request["nvcc_for"])
        seen["training"] = training.result()
    seen.update(_look_at_users_code(request, visible))
    return seen


def main() -> None:
    request = _read_request()
    if len(sys.argv) == 2:
        sys.stdout.write("\n" + MARK + json.dumps(look(request)) + "\n")
    else:
        programs.answer(MARK, lambda seen: STAGES[sys.argv[2]](request, seen))

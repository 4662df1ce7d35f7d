"""Runs in the Python under test, which may be 3.5. Its arguments are a function's name, and the path of its request."""

import importlib.util
import json
import os
import platform
import site
import sys

from gpulab_instack import frameworks, probe, programs, smi

MARK = "gpulab-test: "
PIECES = 16  # In the stack's share of a card.


def describe(request, seen):
    """Where this Python finds its packages. It imports no framework."""
    specs = {name: importlib.util.find_spec(each.MODULE) for name, each in frameworks.ADAPTERS.items()}
    found = {name: spec for name, spec in specs.items() if spec and spec.origin and spec.cached}
    seen["frameworks"] = sorted(found)
    seen["has_bytecode"] = all(os.path.exists(spec.cached) for spec in found.values())
    seen["path"] = [os.path.abspath(each) for each in sys.path[1:] if each]
    sites = [*getattr(site, "getsitepackages", list)(), site.getusersitepackages()]
    seen["sites"] = [each for each in seen["path"] if each in sites]
    stack = sys.modules.get("_gpulab_settings")
    seen["stack"] = {name: getattr(stack, name) for name in ("BUILD", "CUDA", "LIBRARIES") if hasattr(stack, name)}


def versions(request, seen):
    adapter = frameworks.ADAPTERS[request["framework"]]
    seen["versions"] = {"python": platform.python_version(), request["framework"]: str(adapter.load().__version__)}
    try:
        import keras

        backend = keras.backend.backend()
    except Exception as error:
        seen["no_keras"] = "it does not import: " + " ".join(str(error).split())[:200]
        return
    if backend == adapter.KERAS_BACKEND:
        seen["versions"]["keras"] = getattr(keras, "__version__", "2")
    else:
        seen["no_keras"] = "this one runs only on " + backend


def stage_on_the_cpu(request, seen):
    probe.STAGES[request["stage"]](request, seen, "cpu")


def _tensorflow_ones(count, kind):
    tf = frameworks.tensorflow.load()
    if not tf.executing_eagerly():
        tf.enable_eager_execution()
    with tf.device("/" + kind + ":0"):
        return tf.fill([count], 1.0)


def _pytorch_ones(count, kind):
    return frameworks.pytorch.load().ones(count, device="cuda:0" if kind == "gpu" else "cpu")


def _jax_ones(count, kind):
    jax = frameworks.jax.load()
    jax.devices(kind)  # It fails if JAX has fallen back to the CPU.
    return jax.numpy.ones(count, "float32").block_until_ready()


def _tensorflow_setting():
    from tensorflow.python.eager import context

    options = getattr(context.context(), "config", context.context()._config).gpu_options
    return "growth" if options.allow_growth else round(options.per_process_gpu_memory_fraction, 3)


def _pytorch_setting():
    """CUDA does not start here, so what waits for its start is run on a card that is not there."""
    cuda, fractions = frameworks.pytorch.load().cuda, ["growth"]
    cuda.device_count, cuda.current_device = lambda: 1, lambda: 0
    cuda.set_per_process_memory_fraction = lambda fraction, device: fractions.append(fraction)
    for call, _ in cuda._queued_calls:
        if call.__module__ == "_gpulab_memory":
            call()
    return fractions[-1]


def _jax_setting():
    from jaxlib import xla_client

    options = xla_client.generate_pjrt_gpu_plugin_options()
    return "growth" if options.get("preallocate") is False else options.get("memory_fraction")


def memory(request, seen):
    """Takes one number, and then pieces of the share until it has half as much again or is refused."""
    name, kind = request["framework"], request["kind"]
    ones = globals()["_" + name + "_ones"]

    def free_mib():
        return smi.loads(probe.run, request)[0]["free_mib"] if kind == "gpu" else 0

    before = free_mib()
    held = [ones(1, kind)]
    seen["first_mib"], seen["pieces"] = before - free_mib(), 0
    if kind == "cpu":
        seen["handed_over"] = globals()["_" + name + "_setting"]()
    try:
        while seen["pieces"] < PIECES * 1.5:
            held.append(ones(int(request["share_mib"] * (1 << 20) / 4 / PIECES), kind))
            seen["pieces"] += 1
    except Exception as error:
        seen["refusal"] = type(error).__name__ + ": " + str(error)[:300]


if __name__ == "__main__":
    with open(sys.argv[2], encoding="utf-8") as stream:
        asked = json.load(stream)
    programs.answer(MARK, lambda seen: globals()[sys.argv[1]](asked, seen))

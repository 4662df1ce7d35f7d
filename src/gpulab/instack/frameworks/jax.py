"""JAX. It falls back to the CPU without an error, so each function here asks for the platform."""

MYPY = False
if MYPY:
    from typing import Any, Dict, List

TITLE, MODULE, KERAS_BACKEND = "JAX", "jax", "jax"
VARIABLES = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
CPU_VARIABLES = {"JAX_PLATFORMS": "cpu"}
MAY_HOLD_CUDNN = False
_DEFAULT_DEVICE = ("JAX_PLATFORM_NAME", "JAX_DEFAULT_DEVICE")


def for_device(variables: "Dict[str, str]", kind: str) -> "Dict[str, str]":
    """A GPU's result is compared with the CPU's, so that needs both. A misspelt platform stays, and fails."""
    wanted = dict.fromkeys(_DEFAULT_DEVICE, kind)
    others = [each for each in variables.get("JAX_PLATFORMS", "").split(",") if each not in ("", "cpu")]
    wanted["JAX_PLATFORMS"] = "cpu" if kind == "cpu" else ",".join((others or ["cuda"]) + ["cpu"])
    wanted["JAX_CUDA_VISIBLE_DEVICES"] = "all"
    return {name: value for name, value in wanted.items() if variables.get(name)}


def hides_gpus(variables: "Dict[str, str]") -> "List[str]":
    return [name for name in ("JAX_PLATFORMS",) + _DEFAULT_DEVICE if variables.get(name, "").startswith("cpu")]


def compilers() -> "Dict[str, str]":
    return {}


def load() -> "Any":
    import jax

    return jax


def _devices(kind: str) -> "Any":
    jax = load()
    if kind == "gpu" and jax.default_backend() != "gpu":
        raise RuntimeError("JAX has fallen back to the platform %s" % jax.default_backend())
    return jax.devices(kind)


def cuda_build() -> bool:
    import pkgutil

    try:
        import jax_plugins  # type: ignore[import-not-found]
    except ImportError:
        return False
    return any("cuda" in plugin[1] for plugin in pkgutil.iter_modules(jax_plugins.__path__))


def gpus(may_start: bool) -> "Any":
    jax = load()
    if not may_start:
        jax.config.update("jax_platforms", "cpu")
    devices = jax.devices()  # This loads the plugin and its libraries, whatever the platform.
    return [device.device_kind for device in devices if device.platform == "gpu"] if may_start else None


def _convolution(images: "Any", filters: "Any") -> "Any":
    return load().lax.conv_general_dilated(images, filters, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def convolve(images: "Any", filters: "Any", kind: str, compiled: bool) -> "List[Any]":
    jax = load()
    compute = jax.jit(lambda *arrays: jax.numpy.tanh(_convolution(*arrays) / 8))
    return [jax.device_get(compute(*jax.device_put((images, filters), _devices(kind)[0])))]


def all_reduce(kind: str) -> "List[float]":
    jax, devices = load(), _devices(kind)
    total = jax.pmap(lambda part: jax.lax.psum(part, "device"), axis_name="device")
    return [float(each) for each in jax.device_get(total(jax.numpy.arange(1.0, len(devices) + 1)))]


def _logits(weights: "Any", images: "Any", kept: "Any") -> "Any":
    jax = load()
    layer = images[..., None].astype("float32") / 255
    for filters, bias in weights[:2]:
        layer = jax.nn.relu(_convolution(layer, filters) + bias)
        layer = jax.lax.reduce_window(layer, -jax.numpy.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
    layer = jax.nn.relu(layer.reshape(len(images), -1).dot(weights[2][0]) + weights[2][1])
    return (layer * kept).dot(weights[3][0]) + weights[3][1]


def _adam_step(state: "Any", images: "Any", labels: "Any") -> "Any":
    """JAX has no optimizer of its own."""
    jax, (weights, means, squares, count) = load(), state
    kept = 2 * jax.random.bernoulli(jax.random.PRNGKey(count), 0.5, (len(images), 1024))

    def loss(weights: "Any") -> "Any":
        return -(jax.nn.log_softmax(_logits(weights, images, kept)) * jax.nn.one_hot(labels, 10)).sum(1).mean()

    slopes, each, count = jax.grad(loss)(weights), jax.tree_util.tree_map, count + 1
    means = each(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, slopes)
    squares = each(lambda square, slope: 0.999 * square + 0.001 * slope**2, squares, slopes)
    rate = 1e-4 * (1 - 0.999**count) ** 0.5 / (1 - 0.9**count)
    weights = each(lambda old, mean, square: old - rate * mean / (square**0.5 + 1e-8), weights, means, squares)
    return weights, means, squares, count


class _TimedModel:
    def __init__(self, device: "Any") -> None:
        self.jax, self.device = load(), device
        self.update = self.jax.jit(_adam_step)

    def reset(self) -> None:
        import numpy

        random = numpy.random.RandomState(0)
        weights = [
            ((0.1 * random.randn(*shape).clip(-2, 2)).astype("float32"), numpy.full(shape[-1], 0.1, "float32"))
            for shape in ((5, 5, 1, 32), (5, 5, 32, 64), (7 * 7 * 64, 1024), (1024, 10))
        ]
        zeros = self.jax.tree_util.tree_map(numpy.zeros_like, weights)
        self.state = self.jax.device_put((weights, zeros, zeros, numpy.int32(0)), self.device)

    def step(self, images: "Any", labels: "Any") -> None:
        self.state = self.update(self.state, images, labels)

    def wait(self) -> None:
        self.jax.block_until_ready(self.state)

    def predict(self, images: "Any") -> "Any":
        return self.jax.device_get(_logits(self.state[0], images, 1))


def timed_model(kind: str) -> "Any":
    return _TimedModel(_devices(kind)[0])

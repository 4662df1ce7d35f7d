"""TensorFlow, from 1.x on."""

import os

MYPY = False
if MYPY:
    from typing import Any, Dict, List

TITLE, MODULE, KERAS_BACKEND = "TensorFlow", "tensorflow", "tensorflow"
VARIABLES = {"TF_FORCE_GPU_ALLOW_GROWTH": "true", "TF_MIN_GPU_MULTIPROCESSOR_COUNT": "1"}
CPU_VARIABLES = {}  # type: Any
MAY_HOLD_CUDNN = False


def for_device(variables: "Dict[str, str]", kind: str) -> "Dict[str, str]":
    return {}


def hides_gpus(variables: "Dict[str, str]") -> "List[str]":
    return []


def compilers() -> "Dict[str, str]":
    return {}


def load() -> "Any":
    import tensorflow

    return tensorflow


def cuda_build() -> bool:
    return bool(load().test.is_built_with_cuda())


def _with_sessions() -> "Any":
    tf = load()
    return tf if tf.__version__.startswith("1.") else tf.compat.v1


def session_options(tf: "Any") -> "Any":
    options = tf.ConfigProto()
    options.gpu_options.allow_growth = True
    return options


def list_gpus(tf: "Any", may_start: bool) -> "Any":
    config = getattr(getattr(tf, "config", None), "experimental", None)  # type: Any
    if hasattr(config, "list_physical_devices"):
        return [device.name for device in config.list_physical_devices("GPU")]
    if not may_start:  # Before 1.14, TensorFlow lists a GPU only by starting it.
        return None
    with tf.Session(config=session_options(tf)):
        from tensorflow.python.client import device_lib

        return [device.name for device in device_lib.list_local_devices() if device.device_type == "GPU"]


def gpus(may_start: bool) -> "Any":
    return list_gpus(load(), may_start)


def convolve(images: "Any", filters: "Any", kind: str, compiled: bool) -> "List[Any]":
    tf = load()

    def compute() -> "Any":
        return tf.tanh(tf.nn.conv2d(tf.constant(images), tf.constant(filters), [1, 1, 1, 1], "SAME") / 8)

    with tf.device("/%s:0" % kind):
        if tf.__version__.startswith("1."):
            with tf.Session(config=session_options(tf)) as session:
                return [session.run(compute())]
        # Soft placement would quietly use the CPU if there were no GPU.
        soft = tf.config.get_soft_device_placement()
        tf.config.set_soft_device_placement(False)
        results = [compute().numpy()] + ([tf.function(compute, jit_compile=True)().numpy()] if compiled else [])
        tf.config.set_soft_device_placement(soft)
        return results


def all_reduce(kind: str) -> "List[float]":
    tf = load()
    if tf.__version__.startswith(("1.", "2.0.", "2.1.")):  # These have no Strategy.run.
        return _sum_by_copies(kind, len(gpus(True)) if kind == "gpu" else 1)
    # Windows has no NCCL, which is the default.
    method = tf.distribute.ReductionToOneDevice() if os.name == "nt" else None
    devices = [device.name for device in tf.config.list_logical_devices(kind.upper())]
    strategy = tf.distribute.MirroredStrategy(devices, method)

    def step() -> "Any":
        context = tf.distribute.get_replica_context()
        return context.all_reduce("sum", tf.cast(context.replica_id_in_sync_group + 1, "float32"))

    return [float(each) for each in strategy.experimental_local_results(tf.function(lambda: strategy.run(step))())]


def _sum_by_copies(kind: str, count: int) -> "List[float]":
    tf = _with_sessions()
    with tf.Graph().as_default(), tf.Session(config=session_options(tf)) as session:
        one, parts, sums = tf.placeholder("float32", []), [], []
        for index in range(count):
            with tf.device("/%s:%d" % (kind, index)):
                parts.append(one + index)
        for index in range(count):
            with tf.device("/%s:%d" % (kind, index)):
                sums.append(tf.add_n(parts))
        return [float(each) for each in session.run(sums, {one: 1.0})]


class TimedModel:
    """TensorFlow 1.x and 2.x run the same graph in a session, so that their times can be compared."""

    session = None  # type: Any

    def __init__(self, tf: "Any") -> None:
        def weights(*shape: int) -> "Any":
            return tf.Variable(tf.truncated_normal(shape, stddev=0.1))

        def bias(size: int) -> "Any":
            return tf.Variable(tf.constant(0.1, shape=[size]))

        tf.set_random_seed(0)
        self.images, self.labels = tf.placeholder("float32", [None, 28, 28]), tf.placeholder("int64", [None])
        self.kept = tf.placeholder("float32", [])
        layer = tf.reshape(self.images, [-1, 28, 28, 1]) / 255
        for before, after in ((1, 32), (32, 64)):
            layer = tf.nn.relu(tf.nn.conv2d(layer, weights(5, 5, before, after), [1, 1, 1, 1], "SAME") + bias(after))
            layer = tf.nn.max_pool(layer, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
        layer = tf.nn.relu(tf.matmul(tf.reshape(layer, [-1, 7 * 7 * 64]), weights(7 * 7 * 64, 1024)) + bias(1024))
        self.logits = tf.matmul(tf.nn.dropout(layer, self.kept), weights(1024, 10)) + bias(10)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=self.labels, logits=self.logits))
        self.update = tf.train.AdamOptimizer(1e-4).minimize(loss)
        self.initializer = tf.global_variables_initializer()

    def reset(self) -> None:
        self.session.run(self.initializer)

    def step(self, images: "Any", labels: "Any") -> None:
        self.session.run(self.update, {self.images: images, self.labels: labels, self.kept: 0.5})

    def wait(self) -> None:
        """A session returns only when its step is done."""

    def predict(self, images: "Any") -> "Any":
        return self.session.run(self.logits, {self.images: images, self.kept: 1.0})


def timed_model(kind: str) -> TimedModel:
    tf, device = _with_sessions(), "/%s:0" % kind
    options = session_options(tf)
    # Soft placement would quietly use the CPU if there were no GPU, so one product has to run without it.
    with tf.Graph().as_default(), tf.device(device), tf.Session(config=options) as session:
        matrix = tf.placeholder("float32", [1, 1])
        session.run(tf.matmul(matrix, matrix), {matrix: [[1.0]]})
    options.allow_soft_placement = True
    with tf.Graph().as_default(), tf.device(device):
        model = TimedModel(tf)
        model.session = tf.Session(config=options)
    return model

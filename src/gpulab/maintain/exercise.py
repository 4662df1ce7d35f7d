"""Runs in a stack's own Python, which may be 3.5: it trains, saves and loads a model, and starts a Jupyter kernel.

A dependency that is too new usually breaks recurrent layers, saving or TensorBoard before it breaks the import.
"""

import importlib
import importlib.util
import sys


def train() -> None:
    import keras
    import numpy

    labels = numpy.arange(128, dtype="float32") % 2
    images = numpy.random.RandomState(0).randn(128, 8, 8, 1).astype("float32") + labels.reshape(-1, 1, 1, 1)
    layers = [keras.layers.Conv2D(4, 3, activation="relu", input_shape=(8, 8, 1)), keras.layers.Reshape((6, 24))]
    model = keras.models.Sequential([*layers, keras.layers.LSTM(8), keras.layers.Dense(1, activation="sigmoid")])
    model.compile(optimizer="adam", loss="binary_crossentropy")
    losses = model.fit(images, labels, epochs=10, verbose=0).history["loss"]
    if not losses[-1] < losses[0]:
        sys.exit("The loss does not fall: " + str(losses))
    path = "model.keras" if getattr(keras, "__version__", "").startswith("3.") else "model.h5"
    model.save(path)
    if not numpy.allclose(keras.models.load_model(path).predict(images), model.predict(images), atol=1e-5):
        sys.exit("The loaded model differs from the saved one.")


def train_without_keras() -> None:
    """PyTorch before 2.1 has no Keras."""
    import numpy
    import torch

    inputs, model = torch.from_numpy(numpy.ones((8, 4), "float32")), torch.nn.Linear(4, 1)
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.01), []
    for _ in range(10):
        optimizer.zero_grad()
        loss = ((model(inputs) - 5) ** 2).mean()
        loss.backward()
        optimizer.step()
        losses.append(float(loss.detach().numpy()))
    if not losses[-1] < losses[0]:
        sys.exit("The loss does not fall: " + str(losses))


def start_a_kernel() -> None:
    manager, client = importlib.import_module("jupyter_client.manager").start_new_kernel(kernel_name="python3")
    try:
        client.execute("import numpy")
        status = client.get_shell_msg(timeout=120)["content"]["status"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    if status != "ok":
        sys.exit("The kernel answered: " + status)


if __name__ == "__main__":
    (train if importlib.util.find_spec("keras") else train_without_keras)()
    if importlib.util.find_spec("tensorboard") and importlib.util.find_spec("tensorboard.default"):
        importlib.import_module("tensorboard.default")  # Its plugins, which the program loads at its start.
    start_a_kernel()

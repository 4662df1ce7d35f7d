"""How the suite asks each framework. It shares no code with the probe's adapters."""

# For each framework: its title, and a program that sets `version` and `gpus`. The program may read `compute`.
PROGRAMS = {
    "tensorflow": (
        "TensorFlow",
        """
import tensorflow as tf
version, gpus = tf.__version__, None
config = getattr(getattr(tf, "config", None), "experimental", None)
if hasattr(config, "list_physical_devices"):
    gpus = len(config.list_physical_devices("GPU"))
elif compute:
    from tensorflow.python.client import device_lib
    gpus = sum(device.device_type == "GPU" for device in device_lib.list_local_devices())
""",
    ),
    "pytorch": (
        "PyTorch",
        """
import torch
version, gpus = str(torch.__version__), None
if compute:  # device_count() of 1.13 knows no UUIDs.
    gpus = int(torch.cuda.is_available() and (torch.cuda.device_count() or torch._C._cuda_getDeviceCount()))
""",
    ),
    "jax": (
        "JAX",
        """
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
if not compute:
    os.environ["JAX_PLATFORMS"] = "cpu"
elif os.environ.get("JAX_PLATFORMS", "").startswith("cpu"):
    del os.environ["JAX_PLATFORMS"]
import jax
version, gpus = jax.__version__, sum(device.platform == "gpu" for device in jax.devices()) if compute else None
""",
    ),
}

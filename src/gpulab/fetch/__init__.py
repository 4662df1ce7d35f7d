"""Package sources, downloads and their cache on the controller."""

PYTORCH_VARIABLE = "GPULAB_PYTORCH_INDEX"  # Names a mirror of PyTorch's own index.

"""A PyTorch extension as papers have them: it imports torch unasked, wants a GPU, and lists old cards."""

import os

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

if not torch.cuda.is_available():
    raise NotImplementedError("CUDA is not available")
os.environ["TORCH_CUDA_ARCH_LIST"] = "3.7+PTX;5.0"

setup(
    name="scaled",
    version="0.1",
    install_requires=["torch", "einops"],
    ext_modules=[CUDAExtension("scaled", ["scaled.cpp", "kernel.cu"], include_dirs=[os.path.abspath("headers")])],
    cmdclass={"build_ext": BuildExtension},
)

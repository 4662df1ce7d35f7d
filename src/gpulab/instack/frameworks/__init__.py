"""One adapter for each framework. Importing an adapter does not import its framework.

An adapter has:

    TITLE, MODULE, KERAS_BACKEND    its name for people, for `import`, and for Keras
    VARIABLES, CPU_VARIABLES        the environment for a guest on a shared GPU, and for work on the CPU alone
    MAY_HOLD_CUDNN                  whether its own wheel can have cuDNN inside, of a version that nothing declares
    for_device(variables, kind)     new values for those of the variables that would keep work off that device
    hides_gpus(variables)           the names of those that leave it no GPU
    compilers()                     for each language, the compiler that it calls as it runs
    load()                          the imported framework
    cuda_build()                    whether the build can use a GPU at all; only where CUDA comes as wheels
    gpus(may_start)                 the GPUs that it lists, or None if it lists them only by starting them
    convolve(images, filters, kind, compiled)    the results of one convolution on the "cpu" or the "gpu"
    compiled_product(kind)          only where compilers() has any: 2 times 3, by a kernel that may need them
    all_reduce(kind)                the sum that each device holds, after device N has given N + 1
    timed_model(kind)               the benchmark's network, with reset(), step(), wait() and predict()

gpu_memory is applied by memory.py, because that file is copied into each build.
"""

from . import jax, pytorch, tensorflow

MYPY = False
if MYPY:
    from typing import Any

ADAPTERS = {"tensorflow": tensorflow, "pytorch": pytorch, "jax": jax}  # type: Any
DEFAULT = "tensorflow"  # Of a stack from the time when there was no other.


def name_in(versions: "Any") -> str:
    """The framework among a stack's versions."""
    return next((name for name in sorted(ADAPTERS) if name in versions), DEFAULT)


def needs_gpu(stack: "Any") -> bool:
    """With an overlay, or with CUDA as wheels."""
    return bool(stack["cuda"]) or "cuda" in stack["versions"]

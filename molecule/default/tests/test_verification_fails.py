"""Both proofs fail, and name the cause, when a stack is broken."""

from contextlib import contextmanager

from testlab.scenarios.default import GPU
from testlab.scenarios.default import SCENARIO as LAB

LIBRARY = "$(readlink -f /usr/local/cuda/lib64/libcudnn.so.9)"
HEADER = "$(readlink -f /usr/local/cuda/include/cudnn_version.h)"


@contextmanager
def replaced(path, command=":"):
    """Set a file aside, run a command that may write a new "$file", and put the old one back afterwards."""
    path = GPU.sudo(f'file={path}; mv "$file" /var/tmp/original; {command}; echo "$file"')
    try:
        yield
    finally:
        GPU.sudo(f"mv /var/tmp/original {path}")


def both_fail(check, role_says, suite_says):
    LAB.play("verify", "--limit", GPU.name).failed(role_says, "FAILED")
    LAB.suite("--limit", GPU.name, "-k", check).failed(suite_says)


def test_libcudnn_is_deleted():
    with replaced(LIBRARY):
        both_fail("cudnn_library", "libcudnn.so.9 is missing", "libcudnn.so.9 is missing")


def test_libcudnn_is_empty():
    with replaced(LIBRARY, 'touch "$file"'):
        both_fail("cudnn_library", "libcudnn.so.9 is an empty file", "libcudnn.so.9 is an empty file")


def test_the_header_has_another_version():
    with replaced(HEADER, 'sed "s/CUDNN_MAJOR 9/CUDNN_MAJOR 8/" /var/tmp/original >"$file"'):
        both_fail("cudnn_header", "the cuDNN header has version 8.", "the cuDNN header has version 8.")


def test_the_gpu_disappears():
    GPU.plug([])
    try:
        both_fail("gpu_is_visible", "no GPU answers", "nvidia-smi sees no GPU")
        LAB.site("--limit", GPU.name).failed("A GPU has disappeared: Tesla T4")
    finally:
        GPU.plug(GPU.gpus)


def test_afterwards_all_is_well_and_verifying_changes_nothing():
    LAB.play("verify", "--limit", GPU.name).succeeded()  # This ends the recorded failure.
    before = GPU.listing()
    assert LAB.play("verify").succeeded("TensorFlow lists 1", "GPU computation not checked").changed == 0
    assert GPU.listing() == before

"""A program in which PyTorch compiles as it does for users."""

# Triton's part cannot start the stand-in GPU. What needs the compiler is its module for the driver, which is built.
PROGRAM = """
import os, shutil, tempfile, torch
assert not any(map(shutil.which, ("gcc", "g++", "cc", "clang"))), "the host has a compiler of its own"
def work(x): return (x.sin() * 2).sum()
x = torch.arange(1000.0)
assert torch.allclose(torch.compile(work, fullgraph=True)(x), work(x), atol=1e-3)
from triton.backends.nvidia import driver
from triton.runtime.build import _build
source = os.path.join(driver.dirname, "driver.c")
where = driver.library_dirs(), driver.include_dirs, driver.libraries
built = _build("cuda_utils", source, tempfile.mkdtemp(), *where, [])
print("compiled", os.path.getsize(built) > 0)
"""

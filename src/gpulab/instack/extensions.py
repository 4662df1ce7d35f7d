"""CUDA extensions: which cards the built ones have code for, and whether the stack's nvcc can build another."""

import glob
import json
import os
import re
import sys
import sysconfig
import tempfile

from . import programs

MYPY = False
if MYPY:
    from typing import Any, Dict, List

_KERNEL = """\
#include <cublas_v2.h>
#include <vector>
__global__ void twice(float *values) { values[threadIdx.x] *= 2; }
extern "C" int run(float *values) { twice<<<1, std::vector<int>(8).size()>>>(values); return cudaGetLastError(); }
"""


def runs_on(code: "List[str]", capability: str) -> bool:
    """Machine code (sm_) runs on later cards of its generation, and PTX (compute_) on all later ones.

    With an `a`, either is for that one card alone. With an `f`, it is for its generation.
    """
    card = int(capability.replace(".", ""))
    for kind, digits, letter in re.findall(r"(sm|compute)_(\d+)([a-z]?)", " ".join(code)):
        number = int(digits)
        last = number if letter == "a" else number // 10 * 10 + 9 if kind == "sm" or letter else card
        if number <= card <= last:
            return True
    return False


def gpu_code() -> "Dict[str, Any]":
    """By package and library, as wheel.py has noted it."""
    found = {}
    for path in glob.glob(os.path.join(glob.escape(sysconfig.get_path("purelib")), "*-info", "gpulab-gpu-code.json")):
        with open(path, encoding="utf-8") as stream:
            found[os.path.basename(os.path.dirname(path)).partition("-")[0]] = json.load(stream)
    return found


def try_nvcc(architectures: "List[str]") -> "Dict[str, Any]":
    """Compiles, links and loads a kernel for the oldest and the newest of them. That needs no GPU."""
    numbers = sorted({each.replace(".", "") for each in (architectures[0], architectures[-1])})
    with tempfile.TemporaryDirectory() as folder:
        source, library = os.path.join(folder, "kernel.cu"), os.path.join(folder, "kernel.so")
        with open(source, "w") as stream:
            stream.write(_KERNEL)
        command = [os.path.join(os.environ.get("CUDA_HOME", ""), "bin", "nvcc"), source, "-o", library]
        command += ["-shared", "-Xcompiler=-fPIC"]
        command += ["-gencode=arch=compute_{0},code=sm_{0}".format(n) for n in numbers]
        done = programs.run(command, 600)
        load = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run"
        return programs.run([sys.executable, "-I", "-c", load, library], 300) if done["status"] == 0 else done

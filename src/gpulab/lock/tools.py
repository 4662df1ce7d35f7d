"""Locking what a host needs beside its stacks."""

from pathlib import Path

from gpulab.base.systems import OS
from gpulab.base.version import Version
from gpulab.lock import conda, pypi
from gpulab.lock.model import Tools

# On Windows, the launchers come out of this Python's package. Hosts run none of the others, but the lock's formats
# require them.
PROGRAMS = {"linux": ("micromamba",), "windows": ("micromamba", "vc14_runtime", "python")}
_UV = "uv>=0.13,<0.14"


def lock_tools(os: OS, solver: conda.Solver, uv_cache: Path) -> Tools:
    records = solver.solve(os, ["micromamba>=2,<3", *(["python=3.10"] if os == "windows" else [])])
    programs = conda.as_files([record for record in records if record.name.normalized in PROGRAMS[os]])
    uv = pypi.solve(pypi.Request(os, Version("3.12"), [_UV]), uv_cache)["uv"].file
    assert uv
    return Tools((*programs, uv), conda.as_files(solver.solve(os, ["conda"])))

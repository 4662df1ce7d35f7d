"""Which compiler PyTorch finds in a stack. Scenario `frameworks` runs the real ones."""

import subprocess
import sys

import pytest

from gpulab.plan.stacks import hooks


@pytest.mark.parametrize(
    ("module", "brings", "users", "found"),
    [
        ("torch", True, "", "{own}"),
        ("torch", True, "clang", "clang"),
        ("torch", True, "{root}/builds/env-0/bin/gcc", "{own}"),
        ("torch", False, "", ""),
        ("json", True, "", ""),
    ],
)
def test_pytorch_gets_the_stacks_compiler_unless_the_user_chose(tmp_path, module, brings, users, found):
    own = tmp_path / "builds/env-1/bin/x86_64-conda-linux-gnu-gcc"
    for folder in (own.parent, tmp_path / "personal"):
        folder.mkdir(parents=True)
    if brings:
        own.touch()
    settings = {"ROOT": str(tmp_path), "BUILD": str(own.parents[1]), "CUDA": "", "ENV": {}, "FRAMEWORK": "pytorch"}
    (tmp_path / "_gpulab_settings.py").write_text(f"globals().update({settings})")
    for name, source in hooks.HOOKS.items():
        (tmp_path / name).write_text(hooks.program(source))
    (tmp_path / "torch.py").touch()
    program = f"import os, _gpulab_startup; _gpulab_startup.start(); import {module}; print(os.environ['CC'])"
    program += f"; assert {str(own.parent)!r} in os.get_exec_path()"
    variables = {"PATH": "/bin", "CC": users.format(root=tmp_path)}
    printed = subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=variables, text=True)
    assert printed.strip() == found.format(own=own)

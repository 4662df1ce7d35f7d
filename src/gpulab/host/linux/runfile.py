"""Installing a CUDA toolkit from NVIDIA's runfile into a new build."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from gpulab.host.builds import manifest
from gpulab.host.commands import execute
from gpulab.host.errors import StepError, tail
from gpulab.host.linux.commands import NOBODY, becoming
from gpulab.host.root import Root
from gpulab.host.steps import Params

# The installers of CUDA 10.1 and later crash if this is there and is another user's.
_LOG = Path("/tmp/cuda-installer.log")


def _give(folder: Path, owner: tuple[int, int]) -> None:
    os.chown(folder, *owner)
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            os.lchown(path, *owner)
            if not os.path.islink(path):
                os.chmod(path, 0o755 if os.stat(path).st_mode & 0o100 else 0o644)


def _take_log() -> str:
    text = ""
    with suppress(OSError):
        text = "" if _LOG.is_symlink() else _LOG.read_text(errors="replace")
        _LOG.unlink()
    return tail(text)


def act(root: Root, params: Params) -> Params:
    # As root, the installer would also take over /usr/local/cuda and the loader's settings. As nobody, it cannot.
    user = NOBODY if os.geteuid() == 0 else None
    shell = ["/bin/sh", params["installer"]]
    with root.step(), root.scratch() as scratch:
        folder = manifest.start(root, params["build"])
        if user:
            _give(folder, user)
            _give(scratch, user)
        _take_log()
        options = {**root.system.process_options(scratch, None, root.lock), "preexec_fn": user and becoming(user)}
        options["env"].update(LANG="C", PERL5LIB=str(scratch))
        try:
            if params["unpack_perl_module"]:
                execute("Unpacking the installer", [*shell, "--tar", "mxvf", "./InstallUtils.pm"], scratch, options)
            command = [*shell, *params["arguments"], f"--tmpdir={scratch}"]
            output = execute("NVIDIA's installer", command, scratch, options)
        except StepError as error:
            raise StepError(f"{error}\n{_take_log()}".strip()) from None
        log = _take_log()
        if not (folder / "bin" / "nvcc").exists():
            raise StepError(f"NVIDIA's installer reported success but installed no nvcc:\n{tail(output)}\n{log}")
        if user:
            _give(folder, (0, 0))
        manifest.seal(root, params["build"], [], root.system.listing(folder, True), {})
    return {"changed": True}

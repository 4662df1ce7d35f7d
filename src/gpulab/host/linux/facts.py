"""What a look tells of a Linux machine."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from gpulab.host import records
from gpulab.host.linux import gpu_facts
from gpulab.host.linux.commands import output_of
from gpulab.host.look import free_bytes
from gpulab.host.root import Root
from gpulab.host.steps import Params

_SYSTEM_CUDA = Path("/usr/local/cuda")
_COMMANDS = Path("/usr/bin")
_PERL_IS_WHOLE = 'exit !grep {-f "$_/File/Temp.pm"} @INC'


def _read(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _system() -> Params:
    release = dict(re.findall(r'^(\w+)="?([^"\n]*)', _read("/etc/os-release"), re.MULTILINE))
    library, version = platform.libc_ver()
    return {
        "os": "linux",
        "distribution": release.get("ID", "linux"),
        "release": release.get("VERSION_ID", ""),
        "machine": platform.machine(),
        "glibc": version if library == "glibc" else "",
        "kernel": platform.release(),
        "wsl": "microsoft" in platform.release().lower() or os.path.exists(gpu_facts.WSL_SMI),
        "avx": bool(re.search(r"^flags.* avx\b", _read("/proc/cpuinfo"), re.MULTILINE)),
        "privileged": os.geteuid() == 0,
        "boot_id": _read("/proc/sys/kernel/random/boot_id"),
        "system_free_bytes": free_bytes(Path("/usr")),
        "missing_for_runfiles": ["perl"] * (output_of("perl", "-e", _PERL_IS_WHOLE)[0] != 0)
        + ["libxml2"] * ("libxml2.so.2 " not in output_of("ldconfig", "-p")[1]),
    }


def _foreign_cuda(root: Root) -> Params:
    ours = _SYSTEM_CUDA.is_symlink() and os.readlink(_SYSTEM_CUDA).startswith(f"{root.path}/")
    # A link that gpulab took over on request still counts as someone else's.
    replaced = records.published(root, "_shared").get("replaced")
    foreign = [str(_SYSTEM_CUDA)] * bool(replaced or (os.path.lexists(_SYSTEM_CUDA) and not ours))
    foreign += ["/usr/bin/nvcc"] * os.path.exists("/usr/bin/nvcc")
    is_folder = _SYSTEM_CUDA.exists() and not _SYSTEM_CUDA.is_symlink()
    return {"foreign_cuda": next(iter(foreign), ""), "foreign_cuda_is_folder": is_folder}


def _owner(root: Root) -> str:
    if not root.path.exists():
        return ""
    return root.system.untrusted_owner(root.path) or "other users" * bool(root.path.stat().st_mode & 0o022)


def _foreign_commands(root: Root) -> list[str]:
    """A link into the bin folder of this root, or of another, is gpulab's."""

    def is_own(path: Path) -> bool:
        other = Path(os.readlink(path)).parent.parent if path.is_symlink() else None
        return other is not None and (other == root.path or (other / "records/serial.json").exists())

    paths = (path for pattern in ("python-*", "gpulab-*") for path in _COMMANDS.glob(pattern))
    return sorted(path.name for path in paths if not is_own(path))


def look(root: Root) -> Params:
    others = {"root_owner": _owner(root), "foreign_commands": _foreign_commands(root), **_foreign_cuda(root)}
    return {**_system(), **gpu_facts.look(), **others}

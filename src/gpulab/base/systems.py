"""The operating systems that hosts run."""

from typing import Final, Literal

from gpulab.base.version import Version

OS = Literal["linux", "windows"]
SYSTEMS: Final[tuple[OS, ...]] = ("linux", "windows")
TITLES: Final[dict[OS, str]] = {"linux": "Linux", "windows": "Windows"}
OLDEST_GLIBC: Final = Version("2.31")  # Ubuntu 20.04's. Every locked file runs on it.
FIRST_PYTHON_FOR_UV: Final = Version("3.8")  # uv installs into no older one, and nor does a current pip.
FRAMEWORKS = {"tensorflow": "TensorFlow", "pytorch": "PyTorch", "jax": "JAX"}  # By the versions file's keys.
# What a requirement's marker sees on each system.
MARKERS: Final[dict[OS, dict[str, str]]] = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
}


def markers(os: OS, python: Version) -> dict[str, str]:
    return {**MARKERS[os], "python_version": str(python.series), "python_full_version": str(python)}

"""Where a build has its Python, its packages and its programs."""

from __future__ import annotations

from typing import NamedTuple

from gpulab.host.root import Root


def python_of(root: Root, build: str) -> str:
    return str(root.build(build) / ("python.exe" if root.system.windows else "bin/python"))


class Prefix(NamedTuple):
    folder: str
    windows: bool
    python: str  # Its path.
    series: str  # Such as 3.13.
    launcher: bytes  # On Windows: the program that starts the script which is appended to it.

    @property
    def site(self) -> str:
        return "Lib/site-packages" if self.windows else f"lib/python{self.series}/site-packages"

    @property
    def scripts(self) -> str:
        return "Scripts" if self.windows else "bin"

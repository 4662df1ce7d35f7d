"""The package gpulab.instack as files, for the hosts that run it."""

from functools import cache
from pathlib import Path

from gpulab import instack

_PACKAGE = "gpulab_instack"
_SENT_APART = ("frameworks/memory.py", "startup.py", "wheel.py", "hooks/")
_FOR_USERS = ("doctor/", "envs/")


@cache
def sources() -> dict[str, str]:
    """By their paths inside the package."""
    folder = Path(instack.__file__).parent
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".csv"))
    names = (path.relative_to(folder).as_posix() for path in paths)
    return {name: (folder / name).read_text() for name in names if not name.startswith(_SENT_APART)}


def program(module: str) -> dict[str, object]:
    """The arguments with which a host's probe runs main() of one of the package's modules."""
    source = (
        "import os, sys\n"
        "sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))\n"
        f"from {_PACKAGE}.{module} import main\n"
        "main()\n"
    )
    files = {f"{_PACKAGE}/{path}": text for path, text in sources().items() if not path.startswith(_FOR_USERS)}
    return {"source": source, "files": files}

"""The package gpulab.instack as files, for the hosts that run it."""

from functools import cache
from pathlib import Path

from gpulab import instack

_PACKAGE = "gpulab_instack"
_BUILDERS = ("assemble.py", "finish.py", "reuse.py", "frameworks/flavours.py")
_INSTALLED_IN_BUILDS = (*_BUILDERS, "frameworks/memory.py", "startup.py")


@cache
def sources() -> dict[str, str]:
    """By their paths inside the package."""
    folder = Path(instack.__file__).parent
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".py", ".csv"))
    names = (path.relative_to(folder).as_posix() for path in paths)
    return {name: (folder / name).read_text() for name in names if name not in _INSTALLED_IN_BUILDS}


@cache
def finisher() -> str:
    """One script that writes the programs which complete an environment into the current folder, and runs them."""
    texts = {name: Path(instack.__file__).parent.joinpath(name).read_text() for name in ("__init__.py", *_BUILDERS)}
    return (
        "import os, pathlib, sys\n"
        f"os.makedirs('{_PACKAGE}/frameworks')\n"
        f"for name, text in {texts!a}.items():\n"
        f"    pathlib.Path({_PACKAGE!r}, name).write_bytes(text.encode())\n"
        "sys.path.insert(0, os.getcwd())\n"
        f"from {_PACKAGE}.assemble import main\n"
        "main()\n"
    )


def program(module: str) -> dict[str, object]:
    """The probe module's arguments that run main() of one of the package's modules."""
    source = (
        "import os, sys\n"
        "sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))\n"
        f"from {_PACKAGE}.{module} import main\n"
        "main()\n"
    )
    files = {f"{_PACKAGE}/{path}": text for path, text in sources().items() if not path.startswith("doctor/")}
    return {"source": source, "files": files}

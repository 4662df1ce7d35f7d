"""An environment that the survey found, as the listing that its own export would give."""

import re
from dataclasses import replace
from itertools import count

from packaging.utils import canonicalize_name

from gpulab.base.systems import OS
from gpulab.importing._core import framework_of
from gpulab.importing._entries import Line, Listing
from gpulab.importing._lines import conda_line, pip_line
from gpulab.survey._model import Environment


def listing(environment: Environment, os: OS) -> Listing:
    found = Listing(name=re.split(r"[/\\]", environment.path)[-1], os=os, exported=True)
    numbers, entries = count(1), []
    conda = {name: "=".join(pin) for name, pin in environment.conda_packages.items()}
    if environment.python:
        conda.setdefault("python", environment.python)
    # A Python package's own metadata has its name on PyPI, and tells of what pip put over conda's version.
    for text in (f"{name}={pin}" for name, pin in conda.items() if canonicalize_name(name) not in environment.packages):
        entries.append(conda_line(Line("", next(numbers), text), text, found.notes))
    for name, version in environment.packages.items():
        text = f"{name}=={version}" if version else name
        line = Line("", next(numbers), text)
        if name in environment.own_packages and not framework_of(name):
            why = "It was installed from a folder or an address, so the index's package of that name may be another."
            found.notes.lose(line, f"{why} Add its folder, its address or its name to 'packages'.")
        elif (entry := pip_line(line, text, found.notes)) and name == "torch" and environment.torch_cuda:
            entries.append(replace(entry, build=f"cuda{environment.torch_cuda}"))
        else:
            entries.append(entry)
    found.entries = [entry for entry in entries if entry]
    return found

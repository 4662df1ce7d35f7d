"""Which of the system's libraries an import lacks, and the apt packages that have them."""

import csv
import os
import re

from . import programs

MYPY = False
if MYPY:
    from typing import Dict, List

DRIVER = ("libcuda.so", "libnvidia-ml.so", "nvcuda.dll")
_BEFORE_T64 = {"focal", "jammy", "bullseye", "bookworm", "20.04", "22.04"}


def missing(error: str, extension: str) -> "List[str]":
    """Call it in the process that failed. The loader names only the first library, so ldd is asked for the rest."""
    found = re.findall(r"([\w.+-]+\.so[\d.]*): cannot open shared object file", error)
    if found and os.path.isfile(extension):
        lacking = re.findall(r"(\S+) => not found", programs.run(["ldd", extension], 60)["output"])
        # A package may load a library of its own first, from a folder that ldd does not search.
        loaded = [os.path.basename(path) for path in programs.loaded_files()]
        found += [name for name in lacking if not any(each.startswith(name) for each in loaded)]
    return sorted(set(found), key=str.lower)


def _has_t64_names(os_release: str) -> bool:
    """Ubuntu 24.04 and Debian 13 renamed the packages whose interface holds a time."""
    if not os.path.exists(os_release):
        return False
    with open(os_release, encoding="utf-8", errors="replace") as stream:
        releases = re.findall(r'(?m)^(?:VERSION_ID|\w+_CODENAME)="?([\w.]+)', stream.read())
    return not _BEFORE_T64.intersection(releases)


def apt_packages(libraries: "List[str]", os_release: str = "/etc/os-release") -> "Dict[str, str]":
    """The package for each library that the table knows."""
    t64 = _has_t64_names(os_release)
    with open(os.path.splitext(__file__)[0] + ".csv", encoding="ascii", newline="") as stream:
        table = {row["library"]: (t64 and row["t64_package"]) or row["package"] for row in csv.DictReader(stream)}
    # A package that asks for libsndfile.so has first looked for any version of it.
    table.update({re.sub(r"[\d.]+$", "", library): package for library, package in sorted(table.items())})
    return {library: table[library] for library in libraries if library in table}


def advice(libraries: "List[str]", os_release: str = "/etc/os-release") -> str:
    known = apt_packages(libraries, os_release)
    steps = ["sudo apt install " + " ".join(sorted(set(known.values())))] if known else []
    steps += ["apt-file search " + library for library in libraries if library not in known]
    return "On the host, run: %s." % "; ".join(steps)

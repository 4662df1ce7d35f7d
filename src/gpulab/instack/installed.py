"""What a package has installed, from the metadata of pip and conda. Python 3.5 has no importlib.metadata."""

import csv
import glob
import json
import os
import re
import sys

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Tuple

_MODULE_FILE = re.compile(r"(\w+)(\.py|(\.[\w-]+)?\.(so|pyd))$")
# Careless packages install these beside their own code.
_NOT_CODE = {"test", "tests", "testing", "doc", "docs", "example", "examples", "benchmarks", "scripts", "setup", "bin"}
_MOST_MODULES = 20


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def metadata_folders() -> "Iterator[Tuple[str, str]]":
    """Each installed package's name and metadata, in the order in which Python searches."""
    for folder in filter(os.path.isdir, sys.path):
        for path in sorted(glob.glob(os.path.join(glob.escape(folder), "*-info"))):
            name, kind = os.path.splitext(os.path.basename(path))
            if kind in (".dist-info", ".egg-info"):
                yield canonical(name.partition("-")[0]), path


def table(path: str) -> "List[List[str]]":
    """The rows of a metadata file, or none if the package has no such file."""
    if not os.path.isfile(path):
        return []
    with open(path, encoding="utf-8", errors="replace", newline="") as stream:
        return list(filter(None, csv.reader(stream)))


def _pip_files(name: str) -> "Optional[List[str]]":
    for folder in (path for found, path in metadata_folders() if found == name):
        files = [row[0].replace("\\", "/") for row in table(os.path.join(folder, "RECORD"))]
        # A package that was built from source by an old pip has only this list.
        return files or [row[0] + "/__init__.py" for row in table(os.path.join(folder, "top_level.txt"))]
    return None


def _conda_record(name: str) -> "Optional[Dict[str, Any]]":
    for path in glob.glob(os.path.join(glob.escape(sys.base_prefix), "conda-meta", "*.json")):
        if canonical(os.path.basename(path).rsplit("-", 2)[0]) == name:
            with open(path, encoding="utf-8") as stream:
                return dict(json.load(stream))
    return None


def _conda_files(name: str) -> "Optional[List[str]]":
    record = _conda_record(name)
    if record is None:
        return None
    # Some are empty, and depend on the real package: matplotlib on matplotlib-base, and opencv on libopencv.
    parts = {canonical(each.split()[0]) for each in record.get("depends", [])}
    records = [record] + [_conda_record(part) or {} for part in sorted(parts) if name in part and not record["files"]]
    paths = (path.replace("\\", "/") for each in records for path in each.get("files", []))
    return [path.partition("site-packages/")[2] for path in paths if "site-packages/" in path]


def modules_in(name: str, files: "List[str]") -> "List[str]":
    """What users import of a package: the module that has its name, or else its outermost public modules."""
    found = set()
    for path in files:
        *folders, last = path.split("/")
        module = _MODULE_FILE.match(last)
        if module and all(part.isidentifier() for part in folders + [module.group(1)]):
            found.add(".".join(folders + [module.group(1)] * (module.group(1) != "__init__")))
    named = [each for each in found if canonical(each) == name]
    if named:
        return sorted(named)[:1]
    outermost = [each for each in found if not any(each[: dot.start()] in found for dot in re.finditer(r"\.", each))]
    # A plain library in a folder, such as libcudart.so, looks like an extension module and is none.
    libraries = {path[: -len(".so")].replace("/", ".") for path in files if re.search(r"(^|/)lib\w+\.so$", path)}
    public = [
        each
        for each in sorted(set(outermost) - libraries)
        if not any(part.startswith("_") or part in _NOT_CODE or "__mypyc" in part for part in each.split("."))
    ]
    return ([each for each in public if "." not in each] or public)[:_MOST_MODULES]


def modules_of(name: str) -> "Optional[List[str]]":
    """None if the package is not installed, and no modules if it holds only data or programs."""
    files = _pip_files(name) or _conda_files(name)
    if files is None:
        return [] if any(found == name for found, _ in metadata_folders()) else None
    return modules_in(name, files)

"""Stand-ins for NVIDIA's installers and archives. They carry real libraries wherever a package source has them."""

import re
import shutil
import tempfile
import zipfile
from os import environ
from pathlib import Path

from gpulab.base.version import Version
from gpulab.catalog import default_catalog
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.fetch.store import Store
from gpulab.lock import pypi
from testlab.base import SHARED, STATE, run, write

MINGW = "x86_64-w64-mingw32-gcc"
LIBRARIES = ("cublas", "cufft", "curand", "cusolver", "cusparse")


def store():
    return Store(Path(environ.get("GPULAB_CACHE_DIR", STATE / "downloads")), default_catalog(), (), print)


def wheel(project, version, os, python="3.10"):
    offers = {each.filename: each for each in sources.project_files(project) if each.version == version}
    name = pypi.best_wheel(offers, os, Version(python))
    return store().fetch(File("pypi", f"{project}/{name}", offers[name].digests["sha256"]))


def unzip(archive, pattern, folder):
    """The members whose names match, side by side in one folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive) as members:
        for name in filter(re.compile(pattern).search, members.namelist()):
            with members.open(name) as source, (folder / name.rsplit("/", 1)[-1]).open("wb") as target:
                shutil.copyfileobj(source, target, 1 << 20)


def windows_program(path, program):
    path.parent.mkdir(parents=True, exist_ok=True)
    run(MINGW, "-s", f'-DPROGRAM="{program}"', "-o", path, SHARED / "windows/launcher.c")


def hollow_library(path, functions, cudnn=None, source=""):
    """A library whose functions only fail, for the CUDA versions that no package source has."""
    path.parent.mkdir(parents=True, exist_ok=True)
    windows = path.suffix == ".dll"
    results = dict.fromkeys((name for name in functions if f" {name}(" not in source), 38)
    if cudnn:
        major, minor, patch = Version(cudnn).parts
        results["cudnnGetVersion"] = major * 1000 + minor * 100 + patch
    export = "__declspec(dllexport) " * windows
    source += "".join(f"{export}long long {name}() {{ return {result}; }}\n" for name, result in results.items())
    compiler = [MINGW] if windows else ["gcc", "-fPIC", f"-Wl,-soname,{path.name}"]
    run(*compiler, "-shared", "-xc", "-", "-o", path, input=source)


def cudnn_header(version):
    names = ("MAJOR", "MINOR", "PATCHLEVEL")
    return "".join(f"#define CUDNN_{name} {number}\n" for name, number in zip(names, version.split("."), strict=True))


def linked_functions(wheels, os):
    """What TensorFlow's binaries need of NVIDIA's libraries at load time."""
    names = set()
    for archive in wheels:
        with tempfile.TemporaryDirectory() as folder:
            unzip(archive, r"(_pywrap_tensorflow\w*\.(so|pyd)|libtensorflow_framework\.so)$", Path(folder))
            for binary in Path(folder).iterdir():
                if os == "linux":
                    listing = run("nm", "-D", "-u", binary)
                else:
                    listing = run("x86_64-w64-mingw32-objdump", "-p", binary).partition("There is an export table")[0]
                names |= set(re.findall(r"\b(?:__)?cu(?:da|blas|fft|rand|solver|sparse|dnn|pti)?[A-Z]\w+", listing))
    return sorted(names)


def functions_of(stem, functions):
    prefix = {"cudart": "(__)?cuda", "cuda": "cu"}.get(stem, stem)
    return [name for name in functions if re.match(f"{prefix}[A-Z]", name)]


def pack_zip(folder, path):
    """Uncompressed, since the real libraries take minutes to compress."""
    with zipfile.ZipFile(path, "w") as archive:
        for each in sorted(folder.rglob("*")):
            archive.write(each, each.relative_to(folder.parent))
    shutil.rmtree(folder)


def windows_toolkit(folder, series, subpackages):
    """Writes the installer, and returns the folder whose sub-packages it installs."""
    windows_program(folder / f"files/cuda_{series}_win10.exe", f"cuda_installer {series}")
    payload = folder / f"layer/opt/payload/cuda-{series}"
    for name in [*subpackages, "cudart", *(f"{stem}{kind}" for stem in (*LIBRARIES, "nvrtc") for kind in ("", "_dev"))]:
        write(payload / name / "include" / f"{name}.h", "")
    windows_program(payload / subpackages[0] / "bin/nvcc.exe", f"nvcc {series}")
    return payload


def windows_driver(folder, versions, functions=()):
    for version in versions:
        windows_program(folder / f"files/driver-{version}.exe", f"driver_installer {version}")
    payload = folder / "layer/opt/payload/driver"
    windows_program(payload / "nvidia-smi.exe", "nvidia_smi")
    hollow_library(payload / "nvcuda.dll", functions, source=(SHARED / "windows/nvcuda.c").read_text())

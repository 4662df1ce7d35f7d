"""Runs in the sandbox, alone: has a package's build backend give its metadata or its wheel, and finishes the wheel."""

import base64
import glob
import hashlib
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
import zipfile

MYPY = False
if MYPY:
    from typing import Any, Dict, List

WORK, ENV = os.getcwd(), sys.prefix
SITE = os.path.join(ENV, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")
GPU_CODE = "gpulab-gpu-code.json"  # In the wheel's dist-info folder, for verification.
_LISTINGS = {"sm_": "--list-elf", "compute_": "--list-ptx"}
_TRIPLE = os.path.join(ENV, "bin", "x86_64-conda-linux-gnu-")


def _unpack(archive: str) -> str:
    """Returns its top folder."""
    folder = os.path.join(WORK, "source")
    with zipfile.ZipFile(archive) if zipfile.is_zipfile(archive) else tarfile.open(archive) as members:
        if hasattr(tarfile, "fully_trusted_filter"):  # The sandbox is the guard.
            tarfile.TarFile.extraction_filter = staticmethod(tarfile.fully_trusted_filter)
        members.extractall(folder)
    return str(next(each for each in sorted(glob.glob(folder + "/*")) if os.path.isdir(each)))


def _choose_compilers() -> None:
    """Python remembers the options of its own build, some of which lead to the system's libraries."""
    os.mkdir(os.path.join(WORK, "bin"))
    names = {path[len(_TRIPLE) :]: path for path in glob.glob(_TRIPLE + "*")}
    for name, path in names.items():
        os.symlink(path, os.path.join(WORK, "bin", name))
    c, cxx = names.get("gcc", "/bin/false"), names.get("g++", "/bin/false")
    variables = {"CC": c, "CXX": cxx, "LDSHARED": c + " -shared", "LDCXXSHARED": cxx + " -shared"}
    variables.update(CPATH=ENV + "/include", LIBRARY_PATH=ENV + "/lib", CMAKE_PREFIX_PATH=ENV)
    home = os.path.join(ENV, "cuda")
    if os.path.isdir(home):
        variables.update(CUDA_HOME=home, CUDA_PATH=home, CUDACXX=home + "/bin/nvcc")
        variables["LIBRARY_PATH"] = "{0}/lib64:{0}/lib64/stubs:{1}/lib".format(home, ENV)
    for name, value in variables.items():
        os.environ.setdefault(name, value)


def _show_a_card(architectures: "List[str]") -> None:
    """Many a setup.py leaves its CUDA code out unless PyTorch sees a GPU, or compiles for that one GPU alone."""
    if not (architectures and os.path.isdir(os.path.join(SITE, "torch"))):
        return
    import torch.utils.cpp_extension

    listed, flags = os.environ["TORCH_CUDA_ARCH_LIST"], torch.utils.cpp_extension._get_cuda_arch_flags

    def capability(*device: "Any", **named: "Any") -> "Any":
        os.environ["NVCC_APPEND_FLAGS"] = " ".join(labs_flags())
        return tuple(map(int, architectures[0].split(".")))

    def labs_flags(*given: "Any") -> "Any":
        """A setup.py may have put in its own list, with cards that this nvcc no longer knows."""
        os.environ["TORCH_CUDA_ARCH_LIST"] = listed
        return flags(*given)

    torch.cuda.is_available, torch.cuda.current_device = lambda: True, lambda: 0
    torch.cuda.get_device_capability, torch.utils.cpp_extension._get_cuda_arch_flags = capability, labs_flags


def _version_of(module: str) -> "List[int]":
    return list(map(int, re.findall(r"\d+", importlib.import_module(module).__version__)))


class _OldSetuptools:
    """For a stack's own setuptools from before 40.8."""

    @staticmethod
    def build_wheel(folder: str) -> str:
        start = "import runpy, setuptools; runpy.run_path('setup.py', run_name='__main__')"
        subprocess.check_call([sys.executable, "-c", start, "bdist_wheel", "--dist-dir", folder])
        return os.listdir(folder)[0]


def _backend(request: "Dict[str, Any]") -> "Any":
    sys.path[:] = list(map(os.path.abspath, request["backend_path"])) + list(filter(None, sys.path))
    module, _, inner = request["backend"].partition(":")
    if inner == "__legacy__" and _version_of("setuptools") < [40, 8]:
        return _OldSetuptools
    found = importlib.import_module(module)
    for name in filter(None, inner.split(".")):
        found = getattr(found, name)
    return found


def _output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.decode("latin-1")


def _relocate(path: str, installed: str) -> None:
    """The library is to find the stack's libraries from wherever the stack is."""
    folders = _output("patchelf", "--print-rpath", path).strip().split(":")
    kept = [each for each in folders if each.startswith("$ORIGIN")]
    for name in _output("patchelf", "--print-needed", path).split():
        places = ("torch/lib", "tensorflow", "tensorflow_core", "nvidia/*/lib", "../..")
        found = [each for place in places for each in glob.glob(os.path.join(SITE, place, name))]
        kept += ["$ORIGIN/" + os.path.relpath(os.path.dirname(each), os.path.dirname(installed)) for each in found[:1]]
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", ":".join(sorted(set(kept), key=kept.index)), path])


def _gpu_code(path: str) -> "List[str]":
    if not shutil.which("cuobjdump"):
        return []
    listings = [(kind, _output("cuobjdump", option, path)) for kind, option in _LISTINGS.items()]
    return sorted({kind + each for kind, text in listings for each in re.findall(r"\.sm_(\d+[a-z]?)\.", text)})


def _finish(wheel: str) -> "Dict[str, Any]":
    """Writes it again, in a fixed order and with fixed times."""
    files, libraries, scratch = {}, {}, os.path.join(WORK, "library")
    with zipfile.ZipFile(wheel) as opened:
        for member in (each for each in opened.infolist() if not each.filename.endswith("/")):
            name, content = member.filename, opened.read(member)
            if content.startswith(b"\x7fELF") and re.search(r"\.so(\.|$)", name):
                with open(scratch, "w+b") as stream:
                    stream.write(content)
                libraries[name] = _gpu_code(scratch)
                if shutil.which("patchelf"):
                    _relocate(scratch, os.path.join(SITE, re.sub(r"^[^/]+\.data/p\w+lib/", "", name)))
                with open(scratch, "rb") as stream:
                    content = stream.read()
            files[name] = content, 0o755 if member.external_attr >> 16 & 0o100 else 0o644
    info = next(name for name in files if re.match(r"[^/]+\.dist-info/METADATA$", name)).partition("/")[0]
    if any(libraries.values()):
        files[info + "/" + GPU_CODE] = json.dumps(libraries, sort_keys=True).encode(), 0o644
    files.pop(info + "/RECORD", None)
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(each[0]).digest()) for name, each in files.items()}
    rows = ['"%s",sha256=%s,%d\n' % (name, digests[name].decode().rstrip("="), len(files[name][0])) for name in files]
    files[info + "/RECORD"] = ("".join(sorted(rows)) + info + "/RECORD,,\n").encode(), 0o644
    with zipfile.ZipFile(os.path.join(WORK, "result.whl"), "w") as result:
        for name, (content, mode) in sorted(files.items()):
            member = zipfile.ZipInfo(name, time.gmtime(int(os.environ["SOURCE_DATE_EPOCH"]))[:6])
            member.external_attr = (0o100000 | mode) << 16
            result.writestr(member, content, zipfile.ZIP_DEFLATED)
    return {"metadata": files[info + "/METADATA"][0].decode("utf-8", "replace"), "libraries": libraries}


def main() -> None:
    with open("/build/in/request.json") as stream:
        request = json.load(stream)
    os.chdir(os.path.join(_unpack("/build/in/source"), request["subdirectory"]))
    _choose_compilers()
    backend, made = _backend(request), os.path.join(WORK, "made")
    _show_a_card(request["architectures"])
    os.mkdir(made)
    if request["wanted"] == "metadata" and hasattr(backend, "prepare_metadata_for_build_wheel"):
        with open(os.path.join(made, backend.prepare_metadata_for_build_wheel(made), "METADATA"), "rb") as found:
            result = {"metadata": found.read().decode("utf-8", "replace")}
    else:
        result = _finish(os.path.join(made, backend.build_wheel(made)))
    with open(os.path.join(WORK, "result.json"), "w") as stream:
        json.dump(result, stream)


if __name__ == "__main__":
    main()

"""A CUDA_HOME for an environment with conda-forge's nvcc: NVIDIA's layout, with the framework's own libraries."""

from __future__ import annotations

import posixpath
import re

from gpulab.host.builds.layout import Layout, Symlink, Written
from gpulab.host.builds.prefix import Prefix

FOLDER = "cuda"
_TARGET = "targets/x86_64-linux"
_TOOLS = ("nvcc", "ptxas", "nvlink", "fatbinary", "cuobjdump", "nvdisasm")


def additions(layout: Layout, prefix: Prefix) -> Layout:
    if "bin/nvcc" not in layout or "bin/x86_64-conda-linux-gnu-g++" not in layout:
        return {}
    wheels = re.escape(f"{prefix.site}/nvidia/") + "[^/]+"
    links = {"nvvm": "nvvm", **{f"bin/{name}": f"bin/{name}" for name in _TOOLS if f"bin/{name}" in layout}}
    found: Layout = {}
    # nvcc's own headers go with it. The libraries are those that the framework loads.
    for pattern in (f"{wheels}/(include)/(?!__)([^/]+)", f"{_TARGET}/(include|lib)/([^/]+)", f"{wheels}/(lib)/(lib.+)"):
        for each in filter(None, map(re.compile(pattern).match, layout)):
            folder, name = each[1].replace("lib", "lib64"), each[2]
            links[f"{folder}/{name}"] = each[0]
            if ".so." in name and each[0].startswith(prefix.site):
                links[f"{folder}/{name.partition('.so.')[0]}.so"] = each[0]
                if f"lib/{name}" in layout:
                    found[f"lib/{name}"] = Symlink(each[0][len("lib/") :])
    links.update({f"compiler/{name}": f"bin/x86_64-conda-linux-gnu-{name}" for name in ("gcc", "g++")})
    for name, target in links.items():
        found[f"{FOLDER}/{name}"] = Symlink(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{FOLDER}/{name}")))
    # nvcc asks the first gcc on PATH for its properties, whichever compiler it is told to use.
    home = f"{prefix.folder}/{FOLDER}"
    options = f"-I{home}/include -L{home}/lib64 -Xlinker -rpath,{home}/lib64"
    script = f'#!/bin/sh\nPATH={home}/compiler:$PATH exec {prefix.folder}/bin/nvcc.real "$@" {options}\n'
    return {**found, "bin/nvcc.real": layout["bin/nvcc"], "bin/nvcc": Written(script.encode(), True)}

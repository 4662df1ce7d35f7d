"""What the frameworks' packages need beyond their own files."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from gpulab.host.builds.layout import Layout, Linked, Symlink, Written
from gpulab.host.builds.prefix import Prefix

_ASKS_FOR_TENSORFLOW = re.compile(rb"^Requires-Dist: tensorflow(?![\w.-])(?!.*extra ==)", re.MULTILINE)


def _asks_for_tensorflow(item: object) -> bool:
    if not isinstance(item, Linked):
        return False
    with open(item.source, "rb") as stream:
        return bool(_ASKS_FOR_TENSORFLOW.search(stream.read()))


def _flavour(layout: Layout, metadata: list[str], site: str) -> Layout:
    """Packages ask for `tensorflow`. pip has to know that tensorflow-cpu or tensorflow-gpu answers that."""
    for name in metadata:
        if found := re.fullmatch(rf"{re.escape(site)}/tensorflow_([cg]pu)-(.+)\.dist-info/METADATA", name):
            flavour, version = found.groups()
            alias = f"{site}/tensorflow-{version}.dist-info"
            if f"{alias}/METADATA" not in layout and any(_asks_for_tensorflow(layout[each]) for each in metadata):
                text = f"Name: tensorflow\nVersion: {version}\nRequires-Dist: tensorflow-{flavour}=={version}\n"
                return {
                    f"{alias}/METADATA": Written(f"Metadata-Version: 2.1\n{text}".encode()),
                    f"{alias}/RECORD": Written(b""),
                }
    return {}


def _cudnn_in_full(layout: Layout, metadata: list[str], site: str) -> Layout:
    """cuDNN first asks for its parts by their full version, a name that its wheels lack. For the start-up hook."""
    found: Layout = {}
    for name in (each for each in metadata if each.startswith(f"{site}/nvidia_cudnn_cu")):
        major, *rest = name[len(site) :].split("-")[1].split(".")[:3]
        for part in (each for each in layout if "libcudnn_" in each):
            link = "lib/" + ".".join([posixpath.basename(part), *rest])
            if fnmatchcase(part, f"{site}/nvidia/*/lib/libcudnn_*.so.{major}") and link not in layout:
                found[link] = Symlink(part[len("lib/") :])
    return found


def additions(layout: Layout, prefix: Prefix) -> Layout:
    found = (name for name in layout if name.endswith(".dist-info/METADATA"))
    metadata = [name for name in found if name.rsplit("/", 2)[0] == prefix.site]
    return {**_flavour(layout, metadata, prefix.site), **_cudnn_in_full(layout, metadata, prefix.site)}

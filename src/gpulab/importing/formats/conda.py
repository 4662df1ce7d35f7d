"""conda's environment.yml."""

import re
from collections.abc import Iterator
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.text import Decoded
from gpulab.importing._lines import conda_line
from gpulab.importing.formats import requirements
from gpulab.importing.formats.reading import Reading
from gpulab.versions_file import tree, values


def read(reading: Reading, path: Path) -> None:
    try:
        # Only names and versions are read, so a misread letter in the prefix does no harm.
        _environment(reading, path, tree.parse(Decoded(reading.text(path), guessed=False)))
    except InputError as error:
        raise InputError(f"{path}:{error.line}: {error.cause}" if error.line else error.cause, error.fix) from None


def _environment(reading: Reading, path: Path, root: tree.Node) -> None:
    listing, top = reading.listing, values.pairs(root, "A conda file")
    if "dependencies" not in top:
        raise InputError(f"{path} has no 'dependencies'.", "Give a file such as `conda env export` writes.")

    def texts(node: tree.Node) -> Iterator[tuple[int, str]]:
        for item in values.items(node):
            if isinstance(item.value, str):
                yield item.line, " ".join(item.value.split())
            elif item.value is not None:
                listing.notes.lose(reading.line(path, item.line, "..."), "It is not one line of text.")

    for name, (key, node) in top.items():
        if name == "name" and isinstance(node.value, str):
            listing.name = node.value
        elif name == "prefix" and isinstance(node.value, str):
            listing.os, listing.exported = "windows" if re.match(r"\w:", node.value) else None, True
        elif name == "channels":
            for number, text in texts(node):
                reading.channel(reading.line(path, number, text))
        elif name == "variables":
            listing.notes.drop(reading.line(path, key.line, "variables:"), "Copy those that you need to 'env'.")
    for node in values.items(top["dependencies"][1]):
        sections = values.pairs(node, "A dependency") if isinstance(node.value, tuple) else {}
        for name, (key, section) in sections.items():
            if name != "pip":
                listing.notes.lose(reading.line(path, key.line, f"{name}:"), "Only the section 'pip' is read.")
            for number, text in texts(section) if name == "pip" else ():
                requirements.pip_row(reading, path, number, text, listing.entries)
        for number, text in () if sections else texts(node):
            reading.add(conda_line(reading.line(path, number, text), text, listing.notes))

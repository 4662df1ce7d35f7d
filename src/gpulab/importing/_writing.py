"""Adding a stack to a versions file. The text is inserted, so every other line and comment stays as it is."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from gpulab.base.errors import InputError
from gpulab.base.files import write_atomically
from gpulab.base.text import Decoded, read_text
from gpulab.importing._trial import Keys
from gpulab.versions_file import reader
from gpulab.versions_file.model import VersionsFile


def as_comments(lines: Sequence[str], indent: str = "") -> str:
    return "".join(f"{indent}# {line if line.isprintable() else ascii(line)[1:-1]}".rstrip() + "\n" for line in lines)


def as_yaml(name: str, stack: Keys, indent: str = "  ", step: str = "  ", comments: Sequence[str] = ()) -> str:
    def word(text: str) -> str:
        is_plain = re.fullmatch(r"[A-Za-z][\w.=-]*", text) and isinstance(yaml.safe_load(text), str)
        return text if is_plain else json.dumps(text)

    lines = [f"{word(name)}:", *as_comments(comments, step).splitlines()]
    for key, value in stack.items():
        if isinstance(value, str):
            lines.append(f"{step}{key}: {word(value)}")
        elif isinstance(value, bool):
            lines.append(f"{step}{key}: {json.dumps(value)}")
        elif isinstance(value, dict):
            lines += [f"{step}{key}:", *(f"{step}{step}{word(each)}: {word(url)}" for each, url in value.items())]
        elif key == "os":
            lines.append(f"{step}{key}: [{', '.join(value)}]")
        else:
            lines += [f"{step}{key}:", *(f"{step}{step}- {word(each)}" for each in value)]
    return "".join(f"{indent}{line}\n" for line in lines)


def check_name(name: str) -> None:
    reader.parse(Decoded(json.dumps({"stacks": {name: {"tensorflow": "2.0"}}}), guessed=False), Path("versions.yml"))


def existing(path: Path, name: str) -> VersionsFile | None:
    """The file as it is, if the stack can be added to it."""
    if not path.exists():
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}.", "Make it, or name another versions file.")
        return None
    source = read_text(path, reader.MAX_BYTES)
    if source.guessed:
        raise InputError(f"{path} is not in Unicode, so its comments could be garbled.", "Save it as UTF-8.")
    try:
        file = reader.parse(source, path)
    except InputError as error:
        raise InputError(f"{path}:{error.line or 1}: {error.cause}", error.fix) from None
    if file.find(name):
        raise InputError(f"{path} has a stack '{name}' already.", "Give another with --name.")
    return file


def _inserted(text: str, file: VersionsFile, name: str, stack: Keys, comments: Sequence[str]) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    assert isinstance(root, yaml.MappingNode), "the file has been read as one"
    keys = {key.value.strip().lower(): (key, value) for key, value in root.value}
    key, stacks = keys["stacks"]
    if not isinstance(stacks, yaml.MappingNode):  # It is empty.
        at, end = stacks.start_mark.index, stacks.end_mark.index
        rest, _, after = text[end:].partition("\n")
        return f"{text[:at]}{rest}\n{as_yaml(name, stack, ' ' * (key.start_mark.column + 2), comments=comments)}{after}"
    if stacks.flow_style:
        at = text.index("{", stacks.start_mark.index) + 1
        above = f"\n{as_comments(comments, '  ')}  " if comments else ""
        new = f"{above}{json.dumps(name)}: {json.dumps(stack)}{', ' * bool(stacks.value)}"
    else:
        column = stacks.value[0][0].start_mark.column
        # After the last line that is indented, since comments below it belong to the next key.
        at = max(line.end() for line in re.finditer(r"(?m)^ +\S.*\n", text[: stacks.end_mark.index]))
        new = as_yaml(name, stack, " " * column, " " * (column - key.start_mark.column), comments)
    text = text[:at] + new + text[at:]
    # A file's only stack is its default. With a second one, it has to be named.
    if "default" not in keys and len(file.stacks) == 1:
        at, only = key.start_mark.index, json.dumps(next(iter(file.stacks)))
        new = f'"default": {only}, ' if root.flow_style else f"default: {only}\n{' ' * key.start_mark.column}"
        text = text[:at] + new + text[at:]
    return text


def add(path: Path, name: str, stack: Keys, comments: Sequence[str] = ()) -> VersionsFile:
    old = existing(path, name)
    if old is None:
        write_atomically(path, f"stacks:\n{as_yaml(name, stack, comments=comments)}")
        return reader.load(path)
    by_hand = "Paste the printed stack under 'stacks'."
    try:
        text = _inserted(read_text(path, reader.MAX_BYTES).text.removesuffix("\n") + "\n", old, name, stack, comments)
        new = reader.parse(Decoded(text, guessed=False), path)
    except (yaml.YAMLError, KeyError, ValueError):
        raise InputError(f"{path} is laid out in a way that gpulab cannot add to.", by_hand) from None
    except InputError as error:
        raise InputError(f"The stack cannot be added to {path}: {error.cause}", error.fix) from None
    others = {key: spec for key, spec in new.stacks.items() if key != name}
    if name not in new.stacks or others != old.stacks or (old.stacks and new.default != old.default):
        raise InputError(f"Adding the stack would change the meaning of {path}.", by_hand)
    if len(text.encode()) > reader.MAX_BYTES:
        raise InputError(f"With the stack, {path} would pass the limit of {reader.MAX_BYTES // 1024} KB.", "Split it.")
    real = path.resolve()
    status, ending = real.stat(), "\r\n" if b"\r\n" in real.read_bytes() else "\n"
    write_atomically(real, text.replace("\n", ending))
    real.chmod(status.st_mode)
    return new

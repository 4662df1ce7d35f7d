"""The versions file's keys."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion

from gpulab.base.errors import InputError
from gpulab.base.systems import OS, SYSTEMS
from gpulab.base.text import Decoded, listed, read_text, suggest
from gpulab.base.version import Version
from gpulab.versions_file import addresses, packages, tree, values
from gpulab.versions_file.conflicts import refuse_conflict
from gpulab.versions_file.model import COMPONENTS, FRAMEWORKS, DriverPolicy, NamedGpu, OwnFile, StackSpec, VersionsFile
from gpulab.versions_file.tree import Node

MAX_BYTES = 256 * 1024
MAX_STACKS = 100
_MAX_GPUS = 200
FILE_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+!=() -]{0,199}")
_STACK_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,30}[A-Za-z0-9])?")
# conda's own environments, the words of gpulab_system_cuda, and Windows' device names.
_RESERVED = re.compile(r"base|root|auto|none|(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)
_TOP_KEYS = ("accept_licenses", "driver", "default", "stacks", "files", "gpus")
_EXAMPLES = {"tensorflow": "2.21", "pytorch": "2.14", "jax": "0.12"}
_FILE_KEYS = ("product", "version", "os", "cuda", "path", "url", "sha256", "package")


def load(path: Path) -> VersionsFile:
    return parse(read_text(path, MAX_BYTES), path)


def parse(source: Decoded, path: Path) -> VersionsFile:
    refuse_conflict(source.text, path.name)
    top = values.fields(tree.parse(source), "the versions file", _TOP_KEYS)
    if "stacks" not in top:
        raise InputError("The file has no 'stacks'.", "Add one, such as: stacks: {main: {tensorflow: '2.21'}}", 1)
    entries = values.pairs(top["stacks"], "'stacks'").values()
    if len(entries) > MAX_STACKS:
        raise InputError(f"There are more than {MAX_STACKS} stacks.", "Split the file.", top["stacks"].line)
    stacks = {spec.name: spec for spec in (_stack(key, body, path.parent) for key, body in entries)}
    licenses = values.items(top.get("accept_licenses"))
    file = VersionsFile(
        path,
        stacks,
        accept_licenses=tuple(values.choice(node, "An accepted licence", ["nvidia"]) for node in licenses),
        driver=driver_policies(top["driver"]) if "driver" in top else {},
        files=tuple(_own_file(node, path.parent) for node in values.items(top.get("files"))),
        gpus=_gpus(top.get("gpus")),
    )
    if "default" in top:
        default = values.per_system(top["default"], "'default'", lambda node: _stack_names(node, file))
        return replace(file, default=default, default_per_os=isinstance(top["default"].value, tuple))
    return replace(file, default=dict.fromkeys(SYSTEMS, tuple(stacks)) if len(stacks) == 1 else {})


def _gpus(node: Node | None) -> tuple[NamedGpu, ...]:
    gpus = tuple(NamedGpu(values.text(item, "An entry of 'gpus'"), item.line) for item in values.items(node))
    if len(gpus) > _MAX_GPUS:
        raise InputError(f"'gpus' has more than {_MAX_GPUS} entries.", "List each model once.", gpus[0].line)
    for gpu in gpus:
        if len(gpu.text) > 100:
            raise InputError("This entry of 'gpus' is too long for a GPU's name.", "Write one a line.", gpu.line)
    return gpus


def driver_policies(node: Node) -> dict[OS, DriverPolicy]:
    return values.per_system(node, "'driver'", _driver)


def _driver(node: Node) -> DriverPolicy:
    text = values.word(node, "'driver' (quote a value that starts with >)")
    if text in ("auto", "unmanaged"):
        return DriverPolicy("auto" if text == "auto" else "unmanaged", line=node.line)
    found = re.fullmatch(r"(>= ?)?[vr]?([0-9]{3}(\.[0-9]{1,3}){0,2})", text)
    if not found:
        raise InputError(
            f"'driver' cannot be '{node.value}'.",
            'Use auto, unmanaged, a branch ("580"), a minimum (">=580") or a full version.',
            node.line,
        )
    return DriverPolicy("minimum" if found[1] else "exact" if found[3] else "branch", Version(found[2]), node.line)


def _stack_names(node: Node, file: VersionsFile) -> tuple[str, ...]:
    names = []
    for item in values.items(node):
        name = values.text(item, "A default stack")
        if not (spec := file.find(name)):
            raise InputError(f"'default' names the unknown stack '{name}'.", suggest(name, file.stacks), item.line)
        names.append(spec.name)
    return tuple(dict.fromkeys(names))


def _each(read: Callable[[Node, str], object]) -> Callable[[Node, str], object]:
    return lambda node, what: tuple(dict.fromkeys(read(item, f"An entry of {what}") for item in values.items(node)))


def _gpu_memory(node: Node, what: str) -> str | float:
    text = values.word(node, what)
    if text in ("growth", "all"):
        return text
    if found := re.fullmatch(r"([0-9]*[.,]?[0-9]+) ?(%?)", text):
        fraction = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if 0 < fraction <= 1:
            return fraction
    raise InputError(f"{what} cannot be '{node.value}'.", "Use growth, all, or a fraction such as 0.8.", node.line)


class _Variable(NamedTuple):
    value: str
    public: bool
    line: int


def _env(node: Node, what: str) -> dict[str, _Variable]:
    variables = {}
    for name, (key, value) in values.pairs(node, what, fold=str).items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            shown = re.sub(r"(?s)([=:]).+", r"\1...", name)  # As in NAME=VALUE, whose value may be a secret.
            raise InputError(f"{shown!r} is not a variable's name.", "Use letters, digits and '_'.", key.line)
        public = False
        if isinstance(value.value, tuple):
            found = values.pairs(value, f"The value of {name}")
            if found.keys() != {"public"}:
                fix = "Quote it. A value that every user may read is marked as {public: VALUE}."
                raise InputError(f"The value of {name} is a mapping.", fix, key.line)
            value, public = found["public"][1], True
        text = "" if value.value is None else values.raw_text(value, f"The value of {name}")
        if re.search("[\0\ud800-\udfff]", text) or len(text) > 8000:
            raise InputError(f"{name} does not fit in an environment.", "Keep to 8000 characters of text.", key.line)
        variables[name] = _Variable(text, public, key.line)
    return variables


def _package_name(node: Node, what: str) -> str:
    return canonicalize_name(Requirement(packages.pypi_entry(values.text(node, what), node.line)).name)


def _indexes(node: Node, what: str) -> dict[str, str]:
    found = {}
    for key, value in values.pairs(node, what, canonicalize_name).values():
        url = values.text(value, "An index's address")
        if not _is_web_address(url) or not url.isprintable():
            fix = 'Write it like {ourlib: "https://pypi.lab.example/simple"}.'
            raise InputError("This index is not an http or https address.", fix, value.line)
        found[_package_name(key, f"A key of {what}")] = url
    return found


def _build_env(node: Node, what: str) -> dict[str, dict[str, str]]:
    return {
        _package_name(key, f"A key of {what}"): {name: each.value for name, each in _env(value, what).items()}
        for key, value in values.pairs(node, what, canonicalize_name).values()
    }


def _packages(node: Node, what: str) -> tuple[str, ...]:
    texts = ((values.text(item, f"An entry of {what}"), item.line) for item in values.items(node))
    return packages.pypi_entries((addresses.split(text)[0], line) for text, line in texts)


def _addresses(node: Node, folder: Path) -> dict[str, addresses.Address]:
    found: dict[str, addresses.Address] = {}
    for item in values.items(node):
        entry, text = addresses.split(values.text(item, "An entry of 'packages'"))
        if text:
            name, address = canonicalize_name(Requirement(entry).name), addresses.parse(text, folder, item.line)
            if found.setdefault(name, address) != address:
                raise InputError(f"'packages' gives two addresses for {name}.", "Keep one.", item.line)
    return found


def _own_wheel(node: Node, folder: Path) -> OwnFile:
    path = _existing_file(node, folder, "The wheel")
    try:
        parse_wheel_filename(path.name)
    except (InvalidWheelFilename, InvalidVersion):
        raise InputError(
            f"{path.name} is not a wheel's name.", "Keep the name that its build gave it.", node.line
        ) from None
    if not FILE_NAME.fullmatch(path.name):
        raise InputError(f"{path.name!r} is not a plain file name.", "Build it with an ASCII name.", node.line)
    # `package` keeps two wheels of one name apart in the lock. A wheel's own tags say which OS it is for.
    written = values.text(node, "A path").replace("\\", "/")
    return OwnFile("wheel", Version("0"), "linux", path=path, package=written, line=node.line)


_STACK_KEYS: dict[str, Callable[[Node, str], object]] = {
    **dict.fromkeys((*FRAMEWORKS, "python", "cuda", "cudnn"), values.version),
    "keras": lambda node, what: None if values.word(node, what) == "none" else values.version(node, what),
    "cuda_source": lambda node, what: values.choice(node, what, ["nvidia", "conda-forge", "wheels"]),
    "device": lambda node, what: values.choice(node, what, ["gpu", "cpu"]),
    "os": _each(values.system),
    "optional": values.boolean,
    "packages": _packages,
    "overrides": _each(lambda node, what: packages.pypi_entry(values.text(node, what), node.line)),
    "system_packages": _each(lambda node, what: packages.apt_entry(values.word(node, what), node.line)),
    "build_env": _build_env,
    "nvcc": values.boolean,
    "conda_packages": _each(lambda node, what: packages.conda_entry(values.text(node, what), node.line)),
    "source_packages": _each(_package_name),
    "requirements": values.text,
    "as_of": values.day,
    "gpu_memory": _gpu_memory,
    "env": _env,
    "ignore": _each(lambda node, what: values.choice(node, what, COMPONENTS)),
    "wheels": lambda node, what: values.items(node),
    "indexes": _indexes,
    "smoke_test": values.text,
    "skip_imports": _each(_package_name),
}


def _stack(key: Node, body: Node, folder: Path) -> StackSpec:
    name = values.text(key, "A stack's name")
    if name.lower() in _STACK_KEYS and not isinstance(body.value, tuple):
        raise InputError(f"'{name}' is not inside a stack.", "Indent it under the stack's name.", key.line)
    if not _STACK_NAME.fullmatch(name) or _RESERVED.fullmatch(name):
        raise InputError(
            f"{name[:60]!r} cannot be a stack's name, which becomes a folder and a conda environment.",
            "Use up to 32 letters and digits, with '-', '_' or '.' between them, and no reserved word such as 'base'.",
            key.line,
        )
    found = values.fields(body, f"stack '{name}'", _STACK_KEYS)
    framework = _framework(name, found, key.line)
    settings: dict[str, Any] = {field: _STACK_KEYS[field](node, f"'{field}'") for field, node in found.items()}
    lines = {field: node.line for field, node in found.items()}
    if len(settings[framework].parts) < 2:
        raise InputError(f"'{framework}' needs a series.", f'Write it like "{_EXAMPLES[framework]}".', lines[framework])
    settings["without_keras"] = "keras" in settings and settings["keras"] is None
    if "packages" in found:
        settings["addresses"] = _addresses(found["packages"], folder)
    if "requirements" in settings:
        listed = packages.requirements_file(_path(found["requirements"], folder), lines["requirements"])
        settings["packages"] = tuple(dict.fromkeys([*settings.get("packages", ()), *listed]))
        settings["hashes"] = {entry: digests for entry, digests in listed.items() if digests}
        lines.setdefault("packages", lines["requirements"])
        del settings["requirements"]
    variables: dict[str, _Variable] = settings.get("env", {})
    settings["env"] = {name: each.value for name, each in variables.items()}
    settings["public_env"] = tuple(name for name, each in variables.items() if each.public)
    lines |= {f"env.{name}": each.line for name, each in variables.items()}
    if "wheels" in settings:
        settings["wheels"] = tuple(_own_wheel(node, folder) for node in settings["wheels"])
    if "smoke_test" in settings:
        settings["smoke_test"] = _existing_file(found["smoke_test"], folder, "The smoke test")
    if "keras" not in settings and (keras := _keras_pin(settings.get("packages", ()))):
        settings["keras"], lines["keras"] = keras, lines["packages"]
    return StackSpec(name, **settings, lines=lines)


def _framework(name: str, found: dict[str, Node], line: int) -> str:
    keys = [key for key in found if key in FRAMEWORKS]
    if not keys:
        raise InputError(
            f"Stack '{name}' has no 'tensorflow', 'pytorch' or 'jax'.", 'Add one, such as: tensorflow: "2.21"', line
        )
    if len(keys) > 1:
        raise InputError(
            f"Stack '{name}' has {listed(map(repr, keys))}, but a stack has one framework.",
            "Make a stack for each.",
            found[keys[1]].line,
        )
    return keys[0]


def _keras_pin(entries: tuple[str, ...]) -> Version | None:
    """A frozen requirements file pins Keras too. That is judged like the `keras` key."""
    pins = (re.fullmatch(r"keras==([0-9]{1,9}(\.[0-9]{1,9}){0,2})(\.\*)?", entry.lower()) for entry in entries)
    return next((Version(pin[1]) for pin in pins if pin), None)


def _path(node: Node, folder: Path) -> Path:
    text = values.text(node, "A path").replace("\\", "/")
    if not text.isprintable():
        raise InputError("This path holds a control character.", "Use single quotes, or '/'.", node.line)
    return Path.home() / text[2:] if text.startswith("~/") else folder / text


def _existing_file(node: Node, folder: Path, what: str) -> Path:
    path = _path(node, folder)
    if not os.path.isfile(path):
        raise InputError(
            f"{what} {str(path)[:300]} is not a file.", "Give its path, relative to the versions file.", node.line
        )
    return path


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _url(node: Node) -> str:
    if _is_web_address(url := values.text(node, "'url'")):
        return url
    raise InputError("'url' is not an http or https address.", "For a file on this machine, use 'path'.", node.line)


def _own_file(node: Node, folder: Path) -> OwnFile:
    found = values.fields(node, "an entry of 'files'", _FILE_KEYS)
    for key in ("product", "version", "os"):
        if key not in found:
            raise InputError(f"This entry of 'files' has no '{key}'.", "Add it.", node.line)
    if ("path" in found) == ("url" in found):
        raise InputError("An entry of 'files' has a 'path' or a 'url'.", "Give exactly one of them.", node.line)
    kinds = ["desktop", "notebook", "quadro"]
    file = OwnFile(
        values.choice(found["product"], "'product'", ["driver", "cuda", "cudnn", "tensorflow"]),
        values.version(found["version"], "'version'"),
        values.system(found["os"], "'os'"),
        cuda=values.version(found["cuda"], "'cuda'") if "cuda" in found else None,
        path=_path(found["path"], folder) if "path" in found else None,
        url=_url(found["url"]) if "url" in found else "",
        sha256=values.word(found["sha256"], "'sha256'").removeprefix("sha256:") if "sha256" in found else "",
        package=values.choice(found["package"], "'package'", kinds) if "package" in found else "",
        line=node.line,
    )
    if "sha256" in found and not re.fullmatch(r"[0-9a-f]{64}", file.sha256):
        raise InputError("'sha256' is not 64 hexadecimal digits.", "Copy it from sha256sum.", found["sha256"].line)
    if not FILE_NAME.fullmatch(file.name):
        raise InputError(f"{file.name!r} is not a plain file name.", "Rename it with ASCII letters.", node.line)
    if file.product != "driver" and len(file.version.parts) < 2:
        raise InputError("'version' needs its minor number.", 'Write it like "6.0".', found["version"].line)
    if file.product in FRAMEWORKS and not file.name.endswith(".whl"):
        raise InputError(f"{file.name} is not a wheel.", "Give the .whl file, under its own name.", node.line)
    if (file.product, file.os) == ("driver", "linux"):
        raise InputError(
            "On Linux the driver comes from Ubuntu's packages, not from a file.",
            "Offer your packages through apt, or install the driver yourself and set 'driver: unmanaged'.",
            node.line,
        )
    return file

"""A locked stack in the formats of other tools. Each begins with how to use it, and with what it cannot carry."""

import re
import shlex
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
import yaml
from rattler import Channel

from gpulab.base.errors import InputError
from gpulab.base.secrets import shareable
from gpulab.base.systems import FIRST_PYTHON_FOR_UV, OS, TITLES
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.fetch.file import File, Files
from gpulab.fetch.settings import CHANNEL
from gpulab.lock.model import LockedStack
from gpulab.versions_file.model import StackSpec

BASE_IMAGE = "condaforge/miniforge3:25.3.1-0"
_PREFIX, _CUDA = "/opt/stack", "/opt/cuda"
_XLA_OPTION = "--xla_gpu_cuda_data_dir="
# Miniforge's image has every interactive shell activate its base environment, whose Python would then come first.
_NO_BASE_ENVIRONMENT = "sed -i '/conda activate base/d' /etc/skel/.bashrc /root/.bashrc"
_BACKENDS = {"pytorch": "torch", "jax": "jax"}
_OF_CUDA = re.compile(r"cuda.*|libcu(?!rl|ps).*|cudnn|libnvjitlink|nccl")


@dataclass(frozen=True)
class Subject:
    spec: StackSpec
    os: OS
    entry: LockedStack
    origin: Callable[[File], Path | str]
    cache: Path = Path()
    left_out: tuple[str, ...] = ()  # Source packages that have not been built.
    is_cuda_replaced: bool = False  # The entry's toolkit and cuDNN are not the locked ones.

    @property
    def python(self) -> Version:
        return Version(self.entry.versions["python"])

    @property
    def cuda_packages(self) -> Files:
        """The toolkit and cuDNN, if they are conda's."""
        return tuple(each for each in self.entry.toolkit + self.entry.cudnn if each.source == CHANNEL)

    @property
    def variables(self) -> dict[str, str]:
        versions = self.entry.versions
        backend = next((backend for name, backend in _BACKENDS.items() if name in versions), None)
        return ({"KERAS_BACKEND": backend} if backend and "keras" in versions else {}) | self.spec.env

    def address(self, file: File) -> str | None:
        """Where it can be downloaded, with no login. None for a file of the lab's own, or one behind a token."""
        origin = None if file.source in ("files", "built") else self.origin(file)
        address = shareable(origin.partition("#")[0]) if isinstance(origin, str) else None
        return address or (Channel(CHANNEL).base_url + file.name if file.source == CHANNEL else None)

    def without_address(self, by_name: bool = True) -> list[str]:
        """The files that have to be handed over. With `by_name`, the installer finds those of PyPI by itself."""
        files = (each for each in self.entry.wheels if not (by_name and each.source == "pypi"))
        return [each.base_name for each in files if not self.address(each)]

    @property
    def ptxas(self) -> Files:
        """NVIDIA's wheel with ptxas and libdevice, for a toolkit that lacks them."""
        return tuple(each for each in self.entry.toolkit if each.source == "pypi")

    def requirements(self, folder: str = ".", with_ptxas: bool = False) -> Iterator[str]:
        for file in self.entry.wheels + self.ptxas * with_ptxas:
            name, version = file.package
            if file.source == "pypi":
                yield f"{name}=={version} --hash=sha256:{file.sha256}"
            elif address := self.address(file):
                yield f"{name} @ {address} --hash=sha256:{file.sha256}"
            else:
                yield f"{folder}/{file.base_name} --hash=sha256:{file.sha256}"


def _header(subject: Subject, use: list[str], lacks: list[str], by_name: bool = True) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in subject.entry.versions.items())
    if own := subject.without_address(by_name):
        lacks.append(f"The lab's own files. Put them beside this file: {', '.join(own)}.")
    if built := [subject.cache / each.place for each in subject.entry.wheels if each.source == "built"]:
        lacks.append(f"The wheels that gpulab built. They are among those files, and lie at: {listed(built)}.")
    if subject.left_out:
        lacks.append(f"The source packages {listed(subject.left_out)}. Run 'gpulab build', and export again.")
    if subject.spec.system_packages:
        lacks.append(f"The apt packages {listed(subject.spec.system_packages)}.")
    if subject.entry.nvcc:
        lacks.append("The CUDA_HOME that 'nvcc' gives to the stack's users.")
    if "cuda" in subject.entry.versions:
        lacks.append("The NVIDIA driver, and gpulab's sharing of GPU memory.")
    lines = [f"The stack {subject.spec.name} for {TITLES[subject.os]} on x86-64: {versions}.", "", "To use it:"]
    lines += [f"  {command}" for command in use]
    lines += ["", "This file does not carry:"] * bool(lacks)
    for text in lacks:
        lines += textwrap.wrap(
            text, 110, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
        )
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _lacking_cuda(subject: Subject) -> list[str]:
    versions = subject.entry.versions
    if "cudnn" not in versions or not subject.entry.toolkit or subject.entry.cuda_source == "wheels":
        return []
    return [f"CUDA {versions['cuda']} and cuDNN {versions['cudnn']}. Without them, it computes on the CPU."]


def _lacking_for_pip(subject: Subject) -> list[str]:
    lacks = [f"Python {subject.python}. Any Python {subject.python.series} will do.", *_lacking_cuda(subject)]
    if subject.spec.conda_packages:
        lacks.append(f"The conda packages {listed(subject.spec.conda_packages)}.")
    return lacks + [f"The environment variables {listed(subject.variables)}."] * bool(subject.variables)


def _requirements(subject: Subject) -> str:
    # The list is complete. Some packages ask for "tensorflow" by that name, where a stack has tensorflow-cpu.
    use = ["python -m pip install --no-deps -r requirements.txt"]
    if subject.python < FIRST_PYTHON_FOR_UV:
        use.insert(0, "python -m pip install --upgrade 'pip>=20.3,<21'")
    return _header(subject, use, _lacking_for_pip(subject)) + "".join(f"{line}\n" for line in subject.requirements())


def _pylock(subject: Subject) -> str:
    packages = []
    for file in subject.entry.wheels:
        name, version = file.package
        address = subject.address(file)
        place = {"name": file.base_name, **({"url": address} if address else {"path": file.base_name})}
        found = place | {"hashes": {"sha256": file.sha256}}
        kind = {"wheels": [found]} if file.base_name.endswith(".whl") else {"sdist": found}
        packages.append({"name": name, "version": version, **kind})
    platform = "win32" if subject.os == "windows" else "linux"
    content = {
        "lock-version": "1.0",
        "environments": [f"sys_platform == '{platform}'"],
        "requires-python": f"=={subject.python.series}.*",
        "created-by": "gpulab",
        "packages": packages,
    }
    lacks = _lacking_for_pip(subject)
    if subject.python < FIRST_PYTHON_FOR_UV:
        lacks.append("An installer: uv does not support this Python. The format 'requirements' works with its pip.")
    return _header(subject, ["uv pip install -r pylock.toml"], lacks, by_name=False) + tomli_w.dumps(content)


def _conda_pin(file: File) -> str:
    return "=".join(re.sub(r"\.(conda|tar\.bz2)$", "", file.base_name).rsplit("-", 2))


def _environment(subject: Subject) -> str:
    # The toolkit was solved apart from Python, so the libraries that both need are pinned as Python has them.
    cuda = [pin for pin in map(_conda_pin, subject.cuda_packages) if _OF_CUDA.fullmatch(pin.partition("=")[0])]
    pins = list(dict.fromkeys([*map(_conda_pin, subject.entry.python), *cuda]))
    pins += ["pip"] * (not any(pin.startswith("pip=") for pin in pins))
    content: dict[str, Any] = {
        "name": subject.spec.name,
        "channels": [CHANNEL],
        "dependencies": [*pins, {"pip": list(subject.requirements(with_ptxas=True))}],
        **({"variables": subject.variables} if subject.variables else {}),
    }
    lacks = ["Hashes of the conda packages, which are pinned by version and build."]
    if not cuda:
        lacks += _lacking_cuda(subject)
    elif subject.os == "linux":
        lacks.append("CUDA's place on the library path. If no GPU is found, add $CONDA_PREFIX/lib to LD_LIBRARY_PATH.")
    if subject.ptxas:
        folder = "the environment's site-packages/nvidia/cuda_nvcc"
        lacks.append(f"The place of ptxas and libdevice. Set XLA_FLAGS to {_XLA_OPTION}FOLDER, with {folder}.")
    create = "conda env create -f environment.yml"
    use = ["set PIP_NO_DEPS=1", create] if subject.os == "windows" else [f"PIP_NO_DEPS=1 {create}"]
    return _header(subject, use, lacks) + yaml.safe_dump(content, sort_keys=False, width=1000)


@dataclass(frozen=True)
class _Image:
    commands: list[str]
    paths: dict[str, str]  # Each is put in front of the variable's value.
    variables: dict[str, str]
    lacks: list[str]


def _write_lines(lines: list[str], path: str) -> str:
    return " \\\n    ".join(["printf '%s\\n'", *map(shlex.quote, lines), f"> {path}"])


def _xla_files(subject: Subject) -> list[str]:
    """conda-forge's CUDA before 12 has no ptxas, and has libdevice where XLA does not look."""
    cuda = subject.entry.version("cuda")
    if not (subject.cuda_packages and cuda and cuda.major < 12):
        return []
    wheel = f"{_PREFIX}/lib/python{subject.python.series}/site-packages/nvidia/cuda_nvcc"
    steps = [f"mkdir -p {_CUDA}/bin {_CUDA}/nvvm/libdevice"]
    if subject.ptxas:
        steps.append(f"install -m 755 {wheel}/bin/ptxas {_CUDA}/bin/")
    folder = f"{wheel}/nvvm/libdevice" if subject.ptxas else f"{_CUDA}/lib"
    return [" \\\n    && ".join([*steps, f"cp {folder}/libdevice* {_CUDA}/nvvm/libdevice/"])]


def _image(subject: Subject) -> _Image:
    if subject.os != "linux":
        raise InputError("A container holds the Linux side of a stack.", "Use --os linux, or --format environment.")

    def conda(prefix: str, files: Files) -> str:
        lines = ["@EXPLICIT", *dict.fromkeys(f"{subject.address(each)}#{each.sha256}" for each in files)]
        create = f"conda create --yes --quiet --prefix {prefix} --file /opt/conda.txt && conda clean --all --yes"
        return f"{_write_lines(lines, '/opt/conda.txt')} \\\n    && {create}"

    requirements = list(subject.requirements("/opt/files", with_ptxas=True))
    install = f"{_PREFIX}/bin/python -m pip install --no-cache-dir --no-deps --requirement /opt/requirements.txt"
    commands = [conda(_CUDA, subject.cuda_packages)] if subject.cuda_packages else []
    commands.append(conda(_PREFIX, subject.entry.python))
    if subject.python < FIRST_PYTHON_FOR_UV:  # Its own pip does not know today's wheels.
        first = _write_lines([each for each in requirements if each.startswith("pip==")], "/opt/requirements.txt")
        commands.append(f"{first} \\\n    && {_PREFIX}/bin/python -m ensurepip && {install}")
    commands.append(f"{_write_lines(requirements, '/opt/requirements.txt')} \\\n    && {install}")
    commands += [*_xla_files(subject), _NO_BASE_ENVIRONMENT]
    paths = {"PATH": f"{_PREFIX}/bin" + f":{_CUDA}/bin" * bool(subject.cuda_packages)}
    # Apptainer mounts the user's home, and what pip has put in ~/.local would come before the image's packages.
    variables = {"PYTHONNOUSERSITE": "1"}
    # On a host, `env` never replaces a variable that is set, as PATH always is.
    variables |= {name: value for name, value in subject.variables.items() if value.isprintable() and name != "PATH"}
    lacks = ["System libraries that some packages load, such as libGL for OpenCV."]
    if unwritable := subject.variables.keys() - variables.keys() - {"PATH"}:
        lacks.append(f"The variables {listed(sorted(unwritable))}, which hold line breaks or control characters.")
    if not subject.cuda_packages:
        lacks += _lacking_cuda(subject)
    elif subject.entry.cuda_source != "wheels":
        libraries, flags = variables.get("LD_LIBRARY_PATH", ""), variables.get("XLA_FLAGS", "")
        variables["LD_LIBRARY_PATH"] = f"{_CUDA}/lib:{libraries}".removesuffix(":")
        variables["XLA_FLAGS"] = flags if _XLA_OPTION in flags else f"{_XLA_OPTION}{_CUDA} {flags}".strip()
        if subject.is_cuda_replaced:
            lacks.append(
                "NVIDIA's own CUDA installer, which the lab's hosts have. Here its libraries are conda-forge's."
            )
    return _Image(commands, paths, variables, lacks)


def _dockerfile(subject: Subject) -> str:
    image, tag = _image(subject), re.sub(r"[^a-z0-9]+", "-", subject.spec.name.lower())
    gpus = " --gpus all" * ("cuda" in subject.entry.versions)
    lines = [f"ARG BASE={BASE_IMAGE}", "FROM ${BASE}"]
    lines += [f'COPY ["{name}", "/opt/files/"]' for name in subject.without_address()]
    lines += [f"RUN {command}" for command in image.commands]
    lines += [f'ENV {name}="{value}:${name}"' for name, value in image.paths.items()]
    escaped = {name: re.sub(r'[\\"$]', r"\\\g<0>", value) for name, value in image.variables.items()}
    lines += [*(f'ENV {name}="{value}"' for name, value in escaped.items()), 'CMD ["python"]']
    use = [f"docker build -t {tag} .", f"docker run --rm -it{gpus} {tag}"]
    return _header(subject, use, image.lacks) + "\n".join(lines) + "\n"


def _apptainer(subject: Subject) -> str:
    image, name = _image(subject), subject.spec.name
    # Apptainer takes {{ NAME }} for a build argument. The shell joins the pieces again.
    quoted = {key: shlex.quote(value).replace("{", "{''") for key, value in image.variables.items()}
    sections = {
        "files": [f'"{each}" /opt/files/' for each in subject.without_address()],
        "post": ["set -e", "export PATH=/opt/conda/bin:$PATH", *image.commands],
        # --nv puts the driver's libraries on LD_LIBRARY_PATH, so its value has to stay.
        "environment": [
            *(f'export {key}="{value}:${key}"' for key, value in image.paths.items()),
            *(
                f"export {key}={value}" + ':"$LD_LIBRARY_PATH"' * (key == "LD_LIBRARY_PATH")
                for key, value in quoted.items()
            ),
        ],
        "runscript": ['exec python "$@"'],
    }
    body = "".join(
        f"\n%{title}\n" + textwrap.indent("\n".join(lines), "    ") + "\n" for title, lines in sections.items() if lines
    )
    gpus = " --nv" * ("cuda" in subject.entry.versions)
    use = [f"apptainer build {name}.sif {name}.def", f"apptainer run{gpus} {name}.sif train.py"]
    return f"{_header(subject, use, image.lacks)}Bootstrap: docker\nFrom: {BASE_IMAGE}\n{body}"


FORMATS: dict[str, Callable[[Subject], str]] = {
    "requirements": _requirements,
    "environment": _environment,
    "pylock": _pylock,
    "dockerfile": _dockerfile,
    "apptainer": _apptainer,
}

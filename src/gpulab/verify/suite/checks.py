"""The checks. Those of CUDA, versions and GPUs share no code with the probe, so one mistake cannot pass both."""

import base64
import json
import re
from typing import Any

import pytest

from gpulab.base.version import Version
from gpulab.lock.model import LockedStack
from gpulab.verify.suite.frameworks import PROGRAMS
from gpulab.verify.suite.subjects import Subject

_ASK = """
import json, os, platform
compute = {compute!r}
os.environ["CUDA_VISIBLE_DEVICES"] = {visible!r}
{program}
found = {{"python": platform.python_version(), {framework!r}: version, "gpus": gpus}}
if {keras!r}:
    import keras
    found["keras"] = keras.__version__
print("answer: " + json.dumps(found))
"""
_ASK_WHEELS = r"""
import base64, csv, glob, hashlib, json, os, re, sysconfig
site, hashes = sysconfig.get_path("purelib"), {}
for record in glob.glob(os.path.join(site, "*.dist-info", "RECORD")):
    for path, digest, _ in filter(None, csv.reader(open(record, encoding="utf-8"))):
        if re.match(r"(nvidia|torch/lib)/(.*/)?(lib)?(cu|nv|nccl)[^/]*\.(so[.0-9]*|dll)$", path):
            hashes.setdefault(path, []).append(digest)
def intact(path):
    digest = hashlib.sha256()
    with open(os.path.join(site, path), "rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=") in hashes[path]
missing = [path for path in hashes if not os.path.exists(os.path.join(site, path))]
damaged = [path for path in hashes if path not in missing and not intact(path)]
print("answer: " + json.dumps({"count": len(hashes), "missing": missing, "damaged": damaged}))
"""


def _framework(locked: LockedStack) -> str:
    return next(name for name in PROGRAMS if name in locked.versions)


def _in_empty_home(subject: Subject, command: str) -> str:
    """Keras and other packages write their settings into the home folder."""
    return subject.shell(
        f'export HOME=$(mktemp -d); {command}; rm -rf "$HOME"', f"{command} 2>&1 | Out-String -Width 4000"
    )


def _ask(subject: Subject, program: str, failure: str) -> dict[str, Any]:
    encoded = base64.b64encode(program.encode()).decode()
    printed = _in_empty_home(subject, f"python -c \"import base64; exec(base64.b64decode('{encoded}'))\"")
    found = re.search(r"^answer: (.*)", printed, re.MULTILINE)
    assert found, f"{failure}: {printed[-1500:]}"
    return {**json.loads(found[1]), "printed": printed}


@pytest.fixture(scope="module")
def locked(subject: Subject) -> LockedStack:
    if subject.optional and not subject.installed:
        pytest.skip("the stack is optional, and is not installed")
    if not subject.installed or not subject.locked or subject.locked.unavailable:
        pytest.fail(f"{subject.name} is not installed on this host: run site.yml")
    return subject.locked


@pytest.fixture
def cudnn(locked: LockedStack) -> Version:
    return locked.version("cudnn") or pytest.skip("a CPU stack has no CUDA")


@pytest.fixture(scope="module")
def answer(subject: Subject, locked: LockedStack) -> dict[str, Any]:
    framework, keras = _framework(locked), "keras" in locked.versions
    title, program = PROGRAMS[framework]
    free = subject.cards.free if "cuda" in locked.versions else []
    compute, visible = subject.settings.verify_compute and bool(free), ",".join(free) or "-1"
    text = _ASK.format(compute=compute, visible=visible, program=program, framework=framework, keras=keras)
    return _ask(subject, text, f"{title} and Keras do not import" if keras else f"{title} does not import")


def test_driver(subject: Subject) -> None:
    printed = subject.nvidia_smi(f"'--query-gpu=driver_version' '--format=csv,noheader'{subject.cards.selection}")
    found = re.search(r"^\d+(\.\d+)+(?=\s*$)", printed, re.MULTILINE)
    if not found and not (subject.settings.require_gpu and _has_nvidia_card(subject)):
        pytest.skip("the host has no NVIDIA card, or gpulab_require_gpu is false")
    assert found, f"nvidia-smi sees no GPU: {printed.strip()}"
    if subject.driver and (pin := subject.driver.version):
        version = Version(found[0])
        fits = version >= pin if subject.driver.kind == "minimum" else pin.covers(version)
        assert fits, f"the driver is {version}, but {subject.driver} is asked for"


def _has_nvidia_card(subject: Subject) -> bool:
    windows = (
        "(Get-CimInstance -ClassName Win32_PnPEntity -Filter \"PNPDeviceID LIKE 'PCI\\\\VEN[_]10DE%'\").PNPDeviceID"
    )
    printed = subject.host.run(windows if subject.paths.windows else "cat /sys/bus/pci/devices/*/vendor").stdout
    return "10de" in printed.lower()


def test_nvcc(subject: Subject, locked: LockedStack, cudnn: Version) -> None:
    cuda = Version(locked.versions["cuda"])
    if locked.cuda_source == "conda-forge" and cuda.major < 12:
        pytest.skip(f"conda-forge's CUDA {cuda} has no nvcc")
    printed = subject.shell("nvcc --version", "nvcc --version")
    assert f"release {cuda.series}," in printed, f"nvcc is not of CUDA {cuda.series}: {printed}"


def test_cudnn_header(subject: Subject, cudnn: Version) -> None:
    name = "cudnn_version.h" if cudnn.major >= 8 else "cudnn.h"
    printed = subject.shell(
        f'grep "define CUDNN_" "$CUDA_HOME/include/{name}"',
        f'(Get-Content "$env:CUDA_PATH\\include\\{name}") -match "define CUDNN_"',
    )
    numbers = re.findall(r"define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)\s+(\d+)", printed)
    assert len(numbers) == 3, f"the cuDNN header {name} is missing or has no version: {printed[-300:]}"
    header = Version(".".join(numbers))
    assert header.overlaps(cudnn), f"the cuDNN header has version {header}, but {cudnn} is locked"


def test_cudnn_library(subject: Subject, cudnn: Version) -> None:
    name = f"cudnn64_{cudnn.major}.dll" if subject.paths.windows else f"libcudnn.so.{cudnn.major}"
    printed = subject.shell(
        f'stat --dereference --format "size %s" "$CUDA_HOME/lib64/{name}"',
        f'$path = "$env:CUDA_PATH\\bin\\{name}"; if (Test-Path $path) {{ "size " + (Get-Item $path).Length }}',
    )
    size = re.search(r"^size (\d+)", printed, re.MULTILINE)
    assert size, f"{name} is missing"
    assert int(size[1]), f"{name} is an empty file"


def test_cuda_wheels(subject: Subject, locked: LockedStack) -> None:
    if "cuda" not in locked.versions:
        pytest.skip("a CPU stack has no CUDA")
    found = _ask(subject, _ASK_WHEELS, "Python does not run")
    assert found["count"], "the stack has no CUDA library"
    faults = [f"{path} is {state}" for state in ("missing", "damaged") for path in found[state]]
    assert not faults, "; ".join(faults)


def test_packages_import(subject: Subject, locked: LockedStack) -> None:
    """As a user would find out."""
    doctor = subject.paths.under_root("bin/gpulab-doctor" + ".cmd" * subject.paths.windows)
    printed = _in_empty_home(subject, f"{doctor} --json {subject.name}")
    assert "{" in printed, f"gpulab-doctor does not run: {printed[-1500:]}"
    result, _ = json.JSONDecoder().raw_decode(printed, printed.index("{"))
    errors = [each for each in result["findings"] if each["severity"] == "error"]
    faults = [each for each in errors if each["cause"] in ("package-broken", "system-library-missing")]
    assert not faults, " ".join(f"{each['message']} {each['fix']}" for each in faults)
    if not result.get("packages"):
        pytest.skip("the host has no package to import: all are in skip_imports, or site.yml has to run first")


def test_versions(locked: LockedStack, answer: dict[str, Any]) -> None:
    for name in filter(locked.versions.get, ("python", _framework(locked), "keras")):
        found = Version(re.split(r"[^0-9.]", answer[name])[0].rstrip("."))
        assert found.overlaps(Version(locked.versions[name].partition("+")[0])), (
            f"{name} is {found}, but {locked.versions[name]} is locked"
        )


def test_gpu_is_visible(subject: Subject, locked: LockedStack, request: pytest.FixtureRequest) -> None:
    if "cuda" not in locked.versions:
        pytest.skip("a CPU stack has no CUDA")
    cards, title = subject.cards, PROGRAMS[_framework(locked)][0]
    if not cards.wanted and not subject.settings.require_gpu:
        pytest.skip("the host has no working GPU, and gpulab_require_gpu is false")
    assert cards.wanted, f"nvidia-smi sees no GPU: {cards.listing.strip()}"
    assert not cards.lost, f"a GPU does not answer: {cards.listing.strip()}"
    if not cards.free:
        pytest.skip("busy: other jobs have taken every GPU")
    answer = request.getfixturevalue("answer")
    if answer["gpus"] is None:
        pytest.skip(f"this {title} lists a GPU only by computing on it, and gpulab_verify_compute is false")
    count = len(cards.free)
    assert answer["gpus"] >= count, f"{title} lists {answer['gpus']} of {count} GPUs: {answer['printed'][-1500:]}"

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpulab.base.errors import InputError
from gpulab.base.version import Version
from gpulab.catalog import Gpu
from gpulab.catalog.gpus import by_name, by_pci_id
from gpulab.frameworks.model import Target, has_errors
from gpulab.resolve import vendor
from gpulab.resolve.judge import evaluate, judge, remedies
from gpulab.versions_file.model import DriverPolicy, StackSpec
from helpers import CATALOG, check_json, gpulab, parse


def verdict(tmp_path, stack, *options, top=""):
    status, report = check_json(tmp_path, f"{top}\nstacks:\n  main: {{{stack}}}\n", *options)
    return status, report, " ".join(f"{each['message']} {each['fix']}" for each in report["problems"])


def test_a_bare_stack_is_filled_in(tmp_path):
    _, report, _ = verdict(tmp_path, "tensorflow: 2.10")
    filled = {"tensorflow": "2.10.1", "keras": "2.10", "python": "3.10", "cuda": "11.2", "cudnn": "8.1"}
    assert report == {"ok": True, "stacks": {"main": {"linux": filled, "windows": filled}}, "problems": []}


def test_a_refusal_gives_the_line_the_cause_and_both_ways_out(tmp_path):
    _, report = check_json(tmp_path, "stacks:\n  a:\n    tensorflow: 1.4.0\n    cuda: 9.0\n", "--os", "windows")
    (problem,) = report["problems"]
    assert (problem["line"], problem["components"][0]) == (4, "cuda")
    assert "built for CUDA 8.0, but the stack pins CUDA 9.0" in problem["message"]
    assert problem["fix"] == 'Set cuda: "8.0"; or set tensorflow: "1.5".'


@pytest.mark.parametrize(
    ("stack", "options", "said"),
    [
        ("tensorflow: 1.15, python: 2.7", [], "Python 2.7 is not supported"),
        ("tensorflow: 1.4, python: 3.4", [], "3.5 or later"),
        ("tensorflow: 2.6.5, python: 3.6", [], "wheels for Python 3.7"),
        ("tensorflow: 2.10, cuda: 11.0", [], "cuSOLVER"),
        ("tensorflow: 2.14, cuda: 12.0", [], "only CUDA 11.x"),
        ("tensorflow: 2.20, cuda: 13.0", [], "only CUDA 12.x"),
        ("tensorflow: 2.20, cuda: 12.7", [], "no CUDA 12.7"),
        ("tensorflow: 2.3, cuda: 10.2", [], "exact version"),
        ("tensorflow: 2.17, cudnn: 9.1", [], "cuDNN 8.9 or a later 8.x"),
        ("tensorflow: 1.7, cudnn: 7.1", [], "needs cuDNN 7.0, but"),
        ("tensorflow: 2.15, keras: 3", [], "Keras from 2.15"),
        ("tensorflow: 2.16, keras: 2.15", [], "Keras from 3"),
        ("tensorflow: 2.0, keras: 2.2.4", [], "Keras from 2.3"),
        ("tensorflow: 1.13, packages: ['Keras==2.4.3']", [], "pins Keras 2.4.3"),
        ("tensorflow: 0.12", [], "There is no TensorFlow 0.12"),
        ("tensorflow: 1.15, cudnn: 7.5", [], "its wheel demands 7.6 or later, and the stack pins cuDNN 7.5"),
        ("tensorflow: 1.11, cudnn: 7.0.5, os: [linux]", [], "its wheel demands 7.2"),
        ("tensorflow: 1.12, cudnn: 7.0, os: [linux]", [], "its wheel demands 7.1"),
        ("tensorflow: 1.15.1", [], "has no wheel"),
        ("tensorflow: 1.4.1", ["--os", "windows"], "no wheel for Windows"),
        ("tensorflow: 2.21, os: [windows]", [], "WSL2"),
        ("tensorflow: 1.4, cuda_source: conda-forge", [], "conda-forge has no CUDA 8.0"),
        ("tensorflow: 2.21, cudnn: 9.11", ["--gpu", "GTX 1070"], "dropped Maxwell and Pascal"),
        ("tensorflow: 1.14", ["--gpu", "GT 730"], "none that the oldest GeForce GT 730 (compute capability 2.1)"),
        ("tensorflow: 2.17", ["--gpu", "GTX 980"], "none that GeForce GTX 980"),
        ("tensorflow: 2.15", ["--gpu", "Tesla K80"], "driver branch 470 is the last"),
        ("tensorflow: 2.21, cuda: 12.8", ["--gpu", "RTX 5090"], "an abort in XLA"),
        ("tensorflow: 2.18, cuda: 12.9", ["--gpu", "RTX 5090"], "CUDA_ERROR_INVALID_PTX"),
        ("tensorflow: 2.22, cudnn: 9.11", ["--gpu", "TITAN V"], "dropped Volta"),
        ("tensorflow: 2.22", ["--gpu", "RTX 5090"], 'Set cuda: "12.8"'),
    ],
)
def test_refused(tmp_path, stack, options, said):
    status, _, text = verdict(tmp_path, stack, *options)
    assert status == 1
    assert said in text


@pytest.mark.parametrize(
    ("stack", "options", "said"),
    [
        ("tensorflow: 2.10, cuda: 11.8", [], "11.8 is untested"),
        ("tensorflow: 2.10, cudnn: 8.9", [], "8.9 is untested"),
        ("tensorflow: 1.15, cudnn: 7.4", [], "its wheel demands 7.6"),
        ("tensorflow: 2.23", [], "newer than the catalog"),
        ("tensorflow: 3.0, cuda: 13.0, python: 3.15", [], "newer than the catalog"),
        ("tensorflow: 2.6, keras: 2.7, ignore: [keras]", [], "let through by 'ignore'"),
        ("tensorflow: 1.1, python: 3.6", [], "Left out"),
        ("tensorflow: 2.10, device: cpu, cuda: 9.0", [], "do nothing"),
        ("tensorflow: 2.22, cuda: 12.8", ["--gpu", "RTX 5090"], "unconfirmed"),
        ("tensorflow: 2.4", ["--gpu", "RTX 3090"], "warnings from ptxas"),
        ("tensorflow: 1.12, os: [windows]", [], "without a login"),
    ],
)
def test_plausible_but_untested_is_a_warning(tmp_path, stack, options, said):
    status, _, text = verdict(tmp_path, stack, *options)
    assert status == 0
    assert said in text


@pytest.mark.parametrize(
    ("driver", "tensorflow", "options", "status"),
    [
        ("450.80.02", "2.10", ["--os", "linux"], 0),
        ("450.80.01", "2.10", ["--os", "linux"], 1),
        ("452.39", "2.10", ["--os", "windows"], 0),
        ("451.82", "2.10", ["--os", "windows"], 1),
        ("525", "2.21", [], 0),
        ("470", "2.21", [], 1),
        ("'>=470'", "2.21", [], 0),
        ("384", "1.5", ["--os", "linux"], 0),
        ("582.28", "2.10", ["--os", "windows", "--gpu", "GTX 1070"], 0),
        ("590", "2.21", ["--gpu", "GTX 1070"], 1),
        ("'>=590'", "2.21", ["--gpu", "GTX 1070"], 1),
        ("470", "2.10", ["--gpu", "RTX 4090"], 1),
    ],
)
def test_driver_pins(tmp_path, driver, tensorflow, options, status):
    assert verdict(tmp_path, f"tensorflow: {tensorflow}", *options, top=f"driver: {driver}")[0] == status


def test_which_systems_a_stack_is_for(tmp_path):
    assert list(verdict(tmp_path, "tensorflow: 2.21")[1]["stacks"]["main"]) == ["linux"]
    assert list(verdict(tmp_path, "tensorflow: 2.21, device: cpu")[1]["stacks"]["main"]) == ["linux", "windows"]
    assert verdict(tmp_path, "tensorflow: 2.21", top="default: {windows: [main]}")[0] == 1
    assert verdict(tmp_path, "tensorflow: 2.21, os: [linux]", "--os", "windows")[1]["stacks"] == {}


def test_the_newest_tensorflow_for_a_card(tmp_path):
    (tmp_path / "versions.yml").write_text("stacks: {a: {tensorflow: 2.10}}")
    printed = gpulab("check", tmp_path / "versions.yml", "--gpu", "GeForce 840M").output
    assert "on Linux: TensorFlow 2.16.2" in printed
    assert "5.0) on Windows: TensorFlow 2.10.1" in printed


def test_a_fix_is_named_once(tmp_path):
    _, report, _ = verdict(tmp_path, "tensorflow: 2.22", "--gpu", "RTX 5090")
    (fix,) = [each["fix"] for each in report["problems"] if each["severity"] == "error"]
    assert fix.startswith('Set cuda: "12.8". Keras on PyTorch')


@pytest.mark.parametrize(("own", "chosen"), [("7.0.5", "7.2.1.38"), ("7.1.4", "7.1.4")])
def test_an_own_cudnn_that_is_too_old_for_the_wheel_is_passed_over(tmp_path, own, chosen):
    entry = f"{{product: cudnn, version: {own}, os: linux, url: 'https://lab.example/cudnn.tgz'}}"
    file = parse(f"stacks: {{a: {{tensorflow: 1.12}}}}\nfiles: [{entry}]")
    target = Target(CATALOG, "linux", file.files)
    stack, findings = judge(file.stacks["a"], target)
    assert (findings, str(vendor.cudnn_file(stack, target).version)) == ([], chosen)


def test_a_cpu_without_avx():
    _, findings = judge(StackSpec("a", Version("2.10")), Target(CATALOG, "linux", avx=False))
    assert "AVX" in findings[0].message
    assert findings[0].fix == 'Set tensorflow: "1.5".'


@pytest.mark.parametrize(
    ("tensorflow", "device", "package"),
    [
        ("1.14", "gpu", "tensorflow-gpu"),
        ("2.0", "gpu", "tensorflow-gpu"),
        ("2.1", "gpu", "tensorflow"),
        ("1.14", "cpu", "tensorflow"),
    ],
)
def test_the_package_name(tensorflow, device, package):
    assert evaluate(StackSpec("a", Version(tensorflow), device=device), Target(CATALOG, "linux"))[0].package == package


def test_an_own_wheel_is_described_by_its_metadata(tmp_path):
    name = "tensorflow-2.21.0-cp312-cp312-linux_x86_64.whl"
    with zipfile.ZipFile(tmp_path / name, "w") as wheel:
        wheel.writestr(
            "tensorflow-2.21.0.dist-info/METADATA", "Requires-Dist: nvidia-cudnn-cu12<10.0,>=9.8.0.87; extra\n"
        )
        wheel.writestr(
            "tensorflow/python/platform/build_info.py",
            "[('cuda_compute_capabilities', ['sm_120']), ('cuda_version', '12.8.1')]",
        )
    top = f"files: [{{product: tensorflow, version: 2.21.0, os: linux, path: {name}}}]"
    status, report, text = verdict(tmp_path, "tensorflow: 2.21", "--gpu", "RTX 5090", top=top)
    assert (status, len(report["problems"])) == (0, 1)
    assert "your own wheel" in text
    assert report["stacks"]["main"]["linux"].items() >= {"python": "3.12", "cuda": "12.8", "cudnn": "9.8"}.items()


@pytest.mark.parametrize(("series", "os"), list(CATALOG.builds), ids=str)
def test_every_build_has_nvidias_files(series, os):
    target = Target(CATALOG, os)
    stack, _ = evaluate(StackSpec("a", series, cuda_source="nvidia"), target)
    assert vendor.cuda_file(stack, target).version.series == stack.cuda
    assert vendor.cudnn_file(stack, target).version.major == stack.cudnn.major


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("GTX 1070", "6.1"),
        ("nvidia geforce gtx1080ti", "6.1"),
        ("Tesla V100-SXM2-16GB", "7.0"),
        ("NVIDIA H100 80GB HBM3", "9.0"),
        ("NVIDIA A100-SXM4-40GB", "8.0"),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", "8.9"),
        ("T4", "7.5"),
        ("TITAN V", "7.0"),
        ("10de:1b81", "6.1"),
    ],
)
def test_gpu_names(name, capability):
    assert by_name(CATALOG, name).capability == Version(capability)


@pytest.mark.parametrize("name", ["Radeon 580X", "GTX 9999", "", "GeForce"])
def test_unknown_gpu_names(name):
    with pytest.raises(InputError, match="compute-capability"):
        by_name(CATALOG, name)


def test_an_unknown_pci_id():
    assert by_pci_id(CATALOG, "1b8f").capability == Version("6.1")
    assert by_pci_id(CATALOG, "7777").capability is None


def _maybe(*texts):
    return st.none() | st.sampled_from([Version(text) for text in texts])


SERIES = st.sampled_from(sorted(CATALOG.releases))
SPECS = st.builds(
    StackSpec,
    st.just("a"),
    SERIES,
    keras=_maybe("2.0.8", "2.2", "2.4.3", "2.10", "3", "3.12"),
    python=_maybe("2.7", "3.5", "3.6", "3.8", "3.10", "3.13"),
    cuda=_maybe("8.0", "9.0", "10", "10.1", "11.0", "11.8", "12.2", "12.9", "13.0"),
    cudnn=_maybe("5.1", "6", "7.0", "7.6", "8.1", "8.9", "9.3", "9.12"),
    cuda_source=st.sampled_from([None, "nvidia", "conda-forge"]),
    device=st.sampled_from(["gpu", "gpu", "cpu"]),
)
TARGETS = st.builds(
    Target,
    st.just(CATALOG),
    st.sampled_from(["linux", "windows"]),
    driver=st.sampled_from(
        [DriverPolicy(), *(DriverPolicy("branch", Version(each)) for each in ("390", "470", "595"))]
    ),
    gpus=st.lists(
        st.builds(Gpu, st.just("card"), _maybe("2.1", "3.0", "3.7", "5.0", "6.1", "8.6", "12.0")), max_size=2
    ).map(tuple),
    avx=st.sampled_from([True, True, False]),
)


@given(SPECS, TARGETS)
def test_what_is_filled_in_passes_when_it_is_pinned(spec, target):
    stack, findings = evaluate(spec, target)
    if not has_errors(findings):
        pinned = {name: Version(text) for name, text in stack.versions().items()}
        again, findings = evaluate(StackSpec("a", **pinned, device=spec.device, cuda_source=spec.cuda_source), target)
        assert not has_errors(findings)
        assert again.versions() == stack.versions()


@given(SERIES, st.sampled_from(["gpu", "cpu"]))
def test_a_stack_with_no_pins_has_nothing_against_it(series, device):
    assert evaluate(StackSpec("a", series, device=device), Target(CATALOG, "linux"))[1] == []


@given(SPECS, TARGETS)
def test_every_suggested_fix_passes(spec, target):
    if has_errors(evaluate(spec, target)[1]):
        found = remedies(spec, target)
        assert found or not target.avx or target.gpus
        for remedy in found:
            assert not has_errors(evaluate(*remedy.apply(spec, target))[1]), str(remedy)

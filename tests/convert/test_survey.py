"""The survey's Linux module on planted files, its verdicts, and what the report and `import --host` make of them."""

import json
import os
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from gpulab.base.errors import GpulabError
from gpulab.host.linux import survey as module
from gpulab.importing import _nearest
from gpulab.report import _surveys
from gpulab.survey import _reading
from gpulab.survey._model import Verdict
from helpers import CATALOG, GTX_1070, RTX_5090, T4, gpulab, host, working
from simulated_fleet import CHROMIUM, chromium, mixed_fleet, new_lab, report
from testlab import planted
from testlab.base import write

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


@pytest.fixture
def take(tmp_path, monkeypatch):
    """Surveys a host whose only files are these."""
    top = tmp_path / "host"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "USUAL", (str(top),))
    monkeypatch.setattr(module, "_SYSTEM_LIBRARIES", ())
    monkeypatch.setattr(module, "_library_paths", list)
    monkeypatch.setattr(module, "homes", lambda: [str(top / "home/student")])
    monkeypatch.setattr(module, "_SYSTEM_NVCC", str(top / "none"))

    def take(files, driver="580.142", gpu=T4, seconds=60, name="gpu-01"):
        for path, text in files.items():
            write(top / path, text)
        found = module.act(SimpleNamespace(path=top / "opt/gpulab"), {"paths": [], "seconds": seconds})["found"]
        facts = host(**(working(driver, gpu) if driver else {}), pci_gpus=[gpu]).facts
        survey = _reading.read(name, datetime.now(UTC), facts, json.loads(json.dumps(found)), CATALOG)
        _surveys.write(tmp_path / ".gpulab/results", survey)
        return survey

    take.top = top
    return take


def venv(*packages, **more):
    return planted.environment("home/student/env", "3.9", packages, **more)


CUDA_11 = {"usr/local/cuda-11.2/version.json": '{"cuda": {"name": "CUDA SDK", "version": "11.2.2"}}'}
CUDNN_8 = {"usr/local/cuda-11.2/lib64/libcudnn.so.8.1.0": ""}
TF_210, WHEELS = venv("tensorflow-2.10.1"), ["nvidia_cuda_runtime_cu12-12.3.101", "nvidia_cudnn_cu12-8.9.7.29"]


@pytest.mark.parametrize(
    ("files", "machine", "verdict", "words"),
    [
        (TF_210 | CUDA_11 | CUDNN_8, {}, "fits", "library path"),
        (TF_210 | CUDA_11, {}, "cannot", "it needs cuDNN 8.1, and the host has none."),
        (TF_210 | CUDA_11 | CUDNN_8, {"driver": "440.33"}, "cannot", "the host has 440.33"),
        (TF_210 | CUDA_11 | CUDNN_8, {"driver": ""}, "cannot", "no NVIDIA driver"),
        (TF_210 | CUDA_11 | CUDNN_8, {"gpu": RTX_5090}, "cannot", "RTX 5090"),
        (venv("tensorflow-2.16.1", *WHEELS), {}, "fits", "CUDA 12.3"),
        (venv("tensorflow-2.10.1", *WHEELS), {}, "cannot", "and the environment 12.3"),
        (venv("tensorflow-2.10.1", conda=["cudatoolkit-11.3.1-h0_0", "cudnn-8.2.1-h0_0"]), {}, "fits", "11.3"),
        (venv("tensorflow-2.4.1", conda=["tensorflow-base-2.4.1-gpu_py39", "cudatoolkit-10.1.243-0"]), {}, "fits", ""),
        (venv("tensorflow-2.4.1", conda=["tensorflow-base-2.4.1-mkl_py39"]), {}, "cpu", ""),
        (venv("tensorflow-1.14.0"), {}, "cpu", ""),
        (venv("tensorflow_cpu-2.15.0"), {}, "cpu", ""),
        (venv("tensorflow-9.1.0"), {}, "unknown", ""),
        (venv("torch-2.5.1", torch_cuda="None"), {}, "cpu", ""),
        (venv("torch-2.9.0+cu130", torch_cuda="'13.0'"), {"driver": "570.1"}, "cannot", "CUDA 13.0 needs driver"),
        (venv("torch-2.9.0+cu130", torch_cuda="'13.0'"), {"gpu": GTX_1070}, "cannot", "GTX 1070"),
        (venv("torch-2.9.0", torch_cuda="'12.8'"), {}, "fits", ""),
        (venv("jax-0.6.2", "jaxlib-0.6.2"), {}, "cpu", ""),
        (venv("jax-0.6.2", "jax_cuda12_plugin-0.6.2") | CUDA_11, {}, "cannot", "needs CUDA 12, and the host has 11.2"),
    ],
)
def test_verdicts(take, files, machine, verdict, words):
    ((found,),) = (each.frameworks for each in take(files, **machine).environments)
    assert (found.verdict, words in found.why) == (verdict, True), found.why


def test_it_finds_what_conda_lists_elsewhere_and_leaves_out_gpulabs_own(take, tmp_path):
    files = planted.environment("../far/away", "3.9", ["six-1.0"], ["conda-24.1.0-py39_0"])
    files |= planted.environment("opt/gpulab/builds/env-1", "3.9", ["six-1.0"], [])
    files["home/student/.conda/environments.txt"] = f"{tmp_path}/far/away\n/gone\n{take.top}/opt/gpulab/builds/env-1\n"
    files["home/student/.local/lib/python3.10/site-packages/Keras-2.2.4-py3.10.egg-info"] = ""
    survey = take(files)
    assert [(each.kind, each.python, each.packages) for each in survey.environments] == [
        ("conda", "3.9", {"six": "1.0"}),
        ("plain", "3.10", {"keras": "2.2.4"}),
    ]
    assert [each.version for each in survey.condas] == ["24.1.0"]


def test_pipes_loops_and_names_that_are_no_text_do_not_stop_it(take):
    take(venv("torch-2.5.1") | planted.environment(os.fsdecode(b"home/caf\xe9"), "3.9", ["six-1.0"]))
    write(take.top / "home/student/env/lib/python3.9/site-packages/torch/x", "")
    os.mkfifo(take.top / "home/student/env/lib/python3.9/site-packages/torch/version.py")
    (take.top / "home/loop").symlink_to(take.top)
    survey = take({})
    assert [(each.path.rpartition("/")[2], each.verdict) for each in survey.environments] == [
        ("env", Verdict.UNKNOWN),
        ("caf\\xe9", Verdict.NO_FRAMEWORK),
    ]


def test_a_search_that_runs_out_of_time_says_so(take):
    assert take(TF_210, seconds=0).environments == ()
    assert "cut short" in report().stdout


def test_the_report_needs_no_versions_file_and_its_gpus_line_can_be_pasted(take, tmp_path):
    take(planted.linux(), name="a")
    take({}, gpu=GTX_1070, name="b")
    done = report()
    text = " ".join(done.stdout.split())
    assert (done.exit_code, done.stderr) == (0, "")
    assert "TensorFlow 2.4 here cannot use the GPU: it needs CUDA 11.0, and the host has 10.1." in text
    assert "cuDNN 7.6.5 in" in text and "2 environments, 1 cannot use the GPU" in text
    assert list(json.loads(report("--json").stdout)["surveys"]) == ["a", "b"]
    write(tmp_path / "versions.yml", done.stdout.splitlines()[-1] + "\nstacks: {a: {tensorflow: 1.4, os: linux}}")
    checked = gpulab("check")
    assert checked.exit_code == 1 and "T4" in checked.stdout


@pytest.mark.parametrize(("content", "words"), [("{", "playbooks/survey.yml"), ('{"format": 2}', "Upgrade gpulab")])
def test_an_unreadable_survey_hides_no_other(take, tmp_path, content, words):
    take(TF_210)
    write(tmp_path / ".gpulab/results/survey/x.json", content)
    done = report()
    assert (done.exit_code, "Survey of gpu-01" in done.stdout, words in done.stderr) == (2, True, True)


@pytest.mark.skipif(not CHROMIUM, reason="It needs Chromium.")
@pytest.mark.parametrize("with_results", [False, True])
def test_hostile_names_stay_text_on_the_page(take, tmp_path, with_results):
    if with_results:
        mixed_fleet(new_lab(tmp_path))
    take(planted.linux() | planted.environment(f"home/{HOSTILE}", "3.9", [f"tensorflow-2.4{HOSTILE}"]), name=HOSTILE)
    report("--html")
    assert "\x1b" not in report().stdout
    with chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "report.html").as_uri())
        text = page.inner_text("#survey")
        assert (page.locator("img").count(), errors) == (0, [])
        assert text.count("<img src=x onerror=alert(1)>\\x1b[2J") == 3 and planted.ODD_NAME in text
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_import_from_a_host(take, monkeypatch):
    def offline(*_):
        raise GpulabError("No network.")

    monkeypatch.setattr(_nearest, "python_packages", offline)
    conda = ["numpy-1.26.4-py39h0_0", "pytables-3.7.0-py39h0_0", "libblas-3.9-0", "cudatoolkit-11.2.2-h0_0"]
    files = venv("tensorflow-2.10.1", "numpy-1.23.5", "tables-3.7.0", "ourlib-1.0", conda=conda)
    take(files | {"home/student/env/lib/python3.9/site-packages/ourlib-1.0.dist-info/direct_url.json": "{}"})
    found = json.loads(gpulab("import", "--host", "gpu-01", "--env", f"{take.top}/home/student/env/", "--json").stdout)
    assert {key: found["stack"][key] for key in ("tensorflow", "python", "cuda", "packages")} == {
        "tensorflow": "2.10.1",
        "python": "3.9",
        "cuda": "11.2",
        "packages": ["numpy==1.23.5", "tables==3.7.0"],
    }
    assert "ourlib==1.0" in [note["text"] for note in found["notes"] if note["action"] == "dropped"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "gpu-1", "--env", "/x"], "Did you mean 'gpu-01'"),
        (["--host", "gpu-01", "--env", "/x"], "home/student/env"),
        (["--host", "gpu-01"], "both --host and --env"),
        (["a.txt", "--env", "/x"], "both --host and --env"),
    ],
)
def test_import_from_a_host_that_is_wrongly_named(take, arguments, words):
    take(TF_210)
    done = gpulab("import", *arguments)
    assert (done.exit_code, words in done.stderr) == (2, True)

"""PyTorch and JAX stacks, a lab's cards, and what a stack's packages say about its framework."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.version import Version
from gpulab.catalog import Gpu
from gpulab.frameworks.model import Target, has_errors
from gpulab.frameworks.registry import BY_KEY
from gpulab.lock.model import Lock, LockedStack
from gpulab.plan.choose import choose
from gpulab.resolve.judge import evaluate, machine_findings, remedies
from gpulab.versions_file.model import DriverPolicy, StackSpec
from helpers import CATALOG, LOCK, check_json, host, parse

MIXED = "gpus: [GTX 1080 Ti, RTX 5090]"


def verdict(tmp_path, stack, *options, top=""):
    status, report = check_json(tmp_path, f"{top}\nstacks:\n  main: {{{stack}}}\n", *options)
    return status, report, " ".join(f"{each['message']} {each['fix']}" for each in report["problems"])


@pytest.mark.parametrize(
    ("stack", "top", "status", "said"),
    [
        ("pytorch: 2.16", MIXED, 1, 'Set pytorch: "2.14"'),
        ("pytorch: 2.4", MIXED, 1, 'Set pytorch: "2.14"'),
        ("pytorch: 2.14, cuda: 13.0", MIXED, 1, "Remove 'cuda'"),
        ("pytorch: 2.16, optional: true", MIXED, 0, "hosts with that card skip it"),
        ("pytorch: 2.14, cuda: 11.8", "", 1, "with CUDA 12.6, 13.0 and 13.2"),
        ("pytorch: 2.14, cudnn: 8.9", "", 1, "brings its own cuDNN"),
        ("pytorch: 2.14, cuda_source: nvidia", "", 1, "Remove 'cuda_source'"),
        ("pytorch: 2.14, python: 3.9", "", 1, "wheels for Python 3.10"),
        ("pytorch: 2.14, keras: 2.15", "", 1, "began with Keras 3"),
        ("pytorch: 2.5, keras: 3.16", "", 1, "needs PyTorch 2.6"),
        ("pytorch: 2.14, packages: [torchvision==0.20.1]", "", 1, "goes with torchvision 0.29"),
        ("pytorch: 2.2, packages: ['numpy>=2']", "", 1, "built for NumPy 1"),
        ("pytorch: 1.13", "", 0, "Keras is left out"),
        ("pytorch: 2.16, os: windows", "", 0, "is inferred"),
        ("pytorch: 2.30, cuda: 14.0", "", 0, "newer than the catalog"),
        ("jax: 0.12.2, os: linux", "", 1, "no CUDA plugin"),
        ("jax: 0.10, cudnn: 9.12", MIXED, 1, "dropped Maxwell and Pascal"),
        ("jax: 0.4.13", "", 0, "cannot be locked"),
        ("tensorflow: 2.21, keras: none", "", 1, "needs Keras"),
        ("tensorflow: 2.21, cuda_source: wheels", "", 1, "not from wheels"),
        ("tensorflow: 2.16, packages: [tensorflow==2.10.0]", "", 1, "ask for tensorflow==2.10.0"),
        ("tensorflow: 2.10.1, packages: [numpy==2.0.2]", "", 1, "built for NumPy 1"),
        ("tensorflow: 2.5, keras: 2.5, packages: [Keras==2.4.3]", "", 1, "keras==2.4.3"),
        ("tensorflow: 2.22, cuda: 12.8", "", 0, "remove the pin"),
        ("tensorflow: 2.22, packages: [torch]", "gpus: GTX 1080 Ti", 0, "will not work on GeForce GTX 1080 Ti"),
        ("tensorflow: 2.22, packages: [torch]", "", 0, "Make two stacks"),
        ("tensorflow: 2.20", "gpus: [H100]\ndriver: 550", 1, "needs 555"),
        ("tensorflow: 2.18", "gpus: ['9.0']\ndriver: 535", 1, "needs 545"),
        ("tensorflow: 2.20", "gpus: ['10de:1eb8']\ndriver: 535", 0, ""),
        ("tensorflow: 2.20", "gpus: [Voodoo 2]", 2, "no GPU named"),
        ("tensorflow: 2.20, jax: 0.10", "", 2, "one framework"),
    ],
)
def test_verdict(tmp_path, stack, top, status, said):
    found, _, text = verdict(tmp_path, stack, top=top)
    assert (found, said in text) == (status, True), text


@pytest.mark.parametrize(
    ("stack", "top", "variants"),
    [
        ("pytorch: 2.14", "", ["cu130"]),
        ("pytorch: 2.14", MIXED, ["cu130", "cu126"]),
        ("pytorch: 2.14", "gpus: [GTX 1080 Ti, T4]", ["cu126"]),
        ("pytorch: 2.14", "driver: 535", ["cu126"]),
        ("pytorch: 2.5, packages: [torch==2.5.1+cu118]", "", ["cu118"]),
        ("jax: 0.12", MIXED, ["cuda12"]),
        ("jax: 0.12, cuda: 13", "", ["cuda13"]),
    ],
)
def test_the_fewest_variants(tmp_path, stack, top, variants):
    status, report, _ = verdict(tmp_path, stack, top=top)
    assert (status, list(report["variants"]["main"]["linux"])) == (0, variants)


def test_a_cudnn_that_is_reported_to_work_gets_no_word_of_the_fault(tmp_path):
    assert "autotuner" not in verdict(tmp_path, "tensorflow: 2.21, cudnn: 9.24")[2]


@pytest.mark.parametrize(
    "options",
    [
        ["--gpu", "RTX 5090", "--gpu", "GTX 1080 Ti"],
        ["--compute-capability", "12.0", "--compute-capability", "6.1"],
        ["--gpu", "RTX 5090", "--compute-capability", "6.1"],
    ],
)
def test_every_card_is_judged(tmp_path, options):
    status, report, text = verdict(tmp_path, "tensorflow: 2.20", *options)
    assert (status, "12.0" in text) == (1, True)
    assert report["newest_by_framework"]["pytorch"]["windows"]["pytorch"] == "2.14.1"


@pytest.mark.parametrize(("os", "card"), [("windows", "T4"), ("linux", "RTX 5090"), ("windows", "GTX 1080 Ti")])
def test_the_stack_that_a_refusal_gives_can_be_pasted(tmp_path, os, card):
    fix = verdict(tmp_path, f"tensorflow: 2.21, os: {os}", "--gpu", card)[1]["problems"][0]["fix"]
    status, report = check_json(tmp_path, "stacks:\n  " + fix.partition("'stacks': ")[2], "--gpu", card)
    assert (status, report["stacks"]["keras-torch"][os]["keras"]) == (0, "3")


def test_a_host_whose_card_no_variant_supports_gets_the_line_to_add():
    entry = LockedStack("", versions={"pytorch": "2.14.1", "python": "3.13.1", "cuda": "13.0"}, variant="cu130")
    lock = Lock({"a": {"linux": entry}}, LOCK.tools)
    with pytest.raises(GpulabError, match=r'gpus: \["T4", "GeForce GTX 1080 Ti"\]'):
        choose(host(versions="gpus: T4\nstacks: {a: {pytorch: 2.14}}", lock=lock, pci_gpus=["1b06"]))


def test_every_wrong_line_of_a_requirements_file_is_named_with_the_command_to_import_it(tmp_path):
    (tmp_path / "r.txt").write_text("-e .\nsix\n./here\n")
    with pytest.raises(InputError, match=r"Lines 1 and 3 .* gpulab import"):
        parse("stacks: {a: {jax: 0.10, requirements: r.txt}}", tmp_path)


def _maybe(*texts):
    return st.none() | st.sampled_from([Version(text) for text in texts])


RELEASES = [{key: series} for key in ("pytorch", "jax") for series in BY_KEY[key].releases(CATALOG)]
SPECS = st.builds(
    lambda release, **pins: StackSpec("a", **release, **pins),
    st.sampled_from(RELEASES),
    keras=_maybe("2.15", "3", "3.16"),
    python=_maybe("3.8", "3.12"),
    cuda=st.none() | _maybe("11.8", "12", "12.6", "13.0"),
    cudnn=st.none() | _maybe("8", "9.12"),
)
CARDS = st.builds(Gpu, st.just("card"), st.sampled_from(["3.7", "6.1", "7.0", "8.6", "9.0", "12.0"]).map(Version))
LABS = st.builds(
    Target,
    st.just(CATALOG),
    st.sampled_from(["linux", "windows"]),
    driver=st.sampled_from([DriverPolicy(), DriverPolicy("branch", Version("535"))]),
    gpus=st.lists(CARDS, max_size=3).map(tuple),
    whole_lab=st.just(True),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(SPECS, LABS)
def test_every_suggested_fix_passes(spec, lab):
    for remedy in remedies(spec, lab) if has_errors(evaluate(spec, lab)[1]) else []:
        assert not has_errors(evaluate(*remedy.apply(spec, lab))[1]), str(remedy)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(RELEASES), LABS)
def test_each_card_has_a_variant_and_no_variant_is_spare(release, lab):
    stack, findings = evaluate(StackSpec("a", **release), lab)
    if any(each.rules_out for each in findings):
        return
    works = [
        [not any(each.rules_out for each in machine_findings(build, replace(lab, gpus=(gpu,)))) for gpu in lab.gpus]
        for build in stack.all_variants
    ]
    columns = list(zip(*works, strict=True))
    assert all(map(any, columns))
    assert len(works) == 1 or all(any(c[row] and sum(c) == 1 for c in columns) for row in range(len(works)))

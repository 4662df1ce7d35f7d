"""Locking from PyTorch's index, a lab's own wheels and indexes, and moving single packages. PyPI is the real one."""

import json
import re

import pytest

from gpulab.fetch import indexes, simple_index
from gpulab.lock.lab import Lab
from gpulab.plan.choose import choose, entry_for
from helpers import RTX_5090, host
from testlab.pytorch_index import make_wheel, pytorch_index

GTX_1080_TI = "1b06"
SMALL = "jax: 0.10.2, keras: none, device: cpu, os: linux"


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,127.0.0.2")
    with pytorch_index(tmp_path / "index") as served:
        monkeypatch.setenv("GPULAB_PYTORCH_INDEX", served.url)
        yield served
    simple_index.files_in.cache_clear()


@pytest.fixture
def lock(index, run_lock):
    return run_lock


def test_two_cards_get_two_variants_of_one_stack(lock, index, tmp_path):
    index.add("cu126", make_wheel(tmp_path, "torch", "2.14.1+cu126", ["nvidia-cudnn-cu12==9.10.2.21"]), False)
    index.add("cu126", make_wheel(tmp_path, "torchvision", "0.29.1+cu126", ["torch==2.14.1"]))
    make_wheel(tmp_path, "ourlib", "1.0", ["torchvision"])
    stack = "pytorch: 2.14, keras: none, os: linux, wheels: ourlib-1.0-py3-none-any.whl"
    alone, _ = lock(stack, top="gpus: [RTX 5090]")
    entry, said = lock(stack, top="gpus: [GTX 1080 Ti, RTX 5090]")
    assert entry.files == alone.files
    assert "Changes to a on Linux (cu126)" in said and "Changes to a on Linux (cu130)" not in said
    (old,) = entry.variants
    assert (old.packages["torch"], old.packages["torchvision"]) == ("2.14.1+cu126", "0.29.1+cu126")
    assert (old.versions["cuda"], old.versions["cudnn"], old.cuda_source) == ("12.6", "9.10.2.21", "wheels")
    assert "127.0.0" not in (tmp_path / "versions.lock").read_text()

    lab = Lab(tmp_path / "versions.yml")
    for card, variant in ((GTX_1080_TI, "cu126"), (RTX_5090, "cu130")):
        machine = host(versions="stacks: {a: {pytorch: 2.14}}", lock=lab.read_lock(), pci_gpus=[card])
        assert choose(machine).stacks[0].entry.variant == entry_for(machine, "a").variant == variant
    lab.record_hashes(lab.store().fetch_all(file for file in old.wheels if file.source == "pytorch"))
    assert all(file.sha256 for file in lab.read_lock().stacks["a"]["linux"].variants[0].wheels)
    assert lab.stale_stacks(lab.read_lock()) == []


def test_a_cpu_stack_has_no_cuda_where_the_cpu_build_is_offered(lock, index, tmp_path):
    stack = "pytorch: 2.14, keras: none, device: cpu, os: linux"
    entry, said = lock(stack)
    assert "PyPI's larger build" in said and "cuda" not in entry.versions
    index.add("cpu", make_wheel(tmp_path, "torch", "2.14.1+cpu"))
    entry, said = lock(stack, "--upgrade")
    assert (entry.variant, [name for name in entry.packages if "nvidia" in name]) == ("cpu", [])
    assert re.search(r"TO\n +torch +2.14.1 +2.14.1\+cpu\n(?s:.*)nvidia-\S+ +\S+ +-\n", said)


def test_without_a_way_to_pytorchs_index_windows_is_left_out(lock, monkeypatch):
    monkeypatch.delenv("GPULAB_PYTORCH_INDEX")
    monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", "http://127.0.0.1:no-port")
    assert "Left out until it can be locked. PyTorch's own index" in lock("pytorch: 2.14, keras: none")[1]
    assert "GPULAB_PYTORCH_INDEX" in lock("pytorch: 2.14, keras: none, os: windows", status=1)[1]


def test_jax_keeps_a_cudnn_for_older_cards(lock):
    entry, _ = lock("jax: 0.10", top="gpus: [GTX 1080 Ti, RTX 5090]")
    assert (entry.variant, entry.variants, entry.versions["cudnn"]) == ("cuda12", (), "9.10.2.21")


def test_a_package_comes_only_from_its_index_and_a_rebuilt_wheel_is_stale(lock, index, tmp_path, monkeypatch):
    index.add("own", make_wheel(tmp_path / "built", "six", "0.1"))  # PyPI has a newer package of that name.
    make_wheel(tmp_path, "ourlib", "1.0", ["tqdm"])
    monkeypatch.setenv("TOKEN", "s3cret")
    url = index.url.replace("//", "//lab:${TOKEN}@")
    stack = f"{SMALL}, wheels: ourlib-1.0-py3-none-any.whl, indexes: {{Six: '{url}/own'}}"
    entry, said = lock(stack.replace("Six", "absent"), status=1)
    assert "absent" in said and "s3cret" not in said
    index.add("own", make_wheel(tmp_path / "built", "six", "1.9"))
    entry, said = lock(stack)
    assert (entry.packages["six"], entry.packages["ourlib"], "tqdm" in entry.packages) == ("1.9", "1.0", True)
    assert "s3cret" not in said + (tmp_path / "versions.lock").read_text()
    own = [file for file in entry.wheels if file.source in ("index", "files")]
    assert len(Lab(tmp_path / "versions.yml").store().fetch_all(own)) == 2
    make_wheel(tmp_path, "ourlib", "1.0", ["tqdm"], code="fixed = True")
    lock(stack, "--check", status=1)
    assert re.search(r"ourlib +1.0 +1.0 \(another build\)", lock(stack)[1])


def test_one_package_is_moved_past_the_day_and_stays_there(lock, tmp_path):
    stack = "tensorflow: 2.16, device: cpu, os: linux, as_of: 2024-04-23, packages: ['tensorflow[and-cuda]==2.16.1']"
    first, _ = lock(stack)
    assert first.versions["tensorflow"] == "2.16.1"
    assert json.loads((tmp_path / "versions.lock").read_text())["format"] == 1
    assert "as_of" in lock(stack, "--upgrade")[1]
    entry, said = lock(stack, "--upgrade-package", "Tornado", "--dry-run")
    assert entry == first and re.search(r"tornado +6.4 +\d", said)
    entry, _ = lock(stack, "--upgrade-package", "tornado")
    assert [name for name in first.packages if first.packages[name] != entry.packages[name]] == ["tornado"]
    assert lock(stack.replace("[", "[tqdm, ", 1))[0].packages["tornado"] == entry.packages["tornado"]
    assert "Did you mean 'tornado'" in lock(stack, "--upgrade-package", "tornad", status=2)[1]


def test_the_python_is_one_that_the_pins_allow(lock):
    entry, said = lock("tensorflow: 2.10, device: cpu, os: linux, packages: [pandas==1.2.5]")
    assert entry.versions["python"].startswith("3.9.") and "do not fit Python 3.10" in said


def test_all_that_is_wrong_is_said_at_once(lock):
    _, said = lock(f"{SMALL}, python: 3.12, packages: [docopt==0.6.99, wget==3.99, jaxlib==0.4.30]", status=1)
    assert "docopt==0.6.99" in said and "wget==3.99" in said and "jaxlib==0.4.30" in said


def test_a_cpu_stack_satisfies_a_package_that_needs_tensorflow_by_name(lock):
    entry, _ = lock("tensorflow: 2.21, device: cpu, os: linux, packages: [tf-keras]")
    assert "tensorflow" in entry.packages and "tensorflow-cpu" not in entry.packages


def test_a_second_framework_locks_with_warnings(lock):
    entry, said = lock("tensorflow: 2.22, packages: [torchvision]", top="gpus: [GTX 1080 Ti]")
    assert "torch" in entry.packages
    assert "a second cuDNN" in said and "will not work on GeForce GTX 1080 Ti" in said

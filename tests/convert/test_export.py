"""`gpulab export` of the project's own lock. molecule/shared/test_exports.py installs exports for real."""

import re
import subprocess
import tomllib
from dataclasses import replace

import pytest
import yaml
from packaging.pylock import Pylock

from gpulab.fetch.file import File
from gpulab.fetch.sources import with_variables
from gpulab.fetch.store import Store
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock, LockedStack
from helpers import LOCK, gpulab
from simulated_fleet import new_lab

CURRENT = LOCK.stacks["current"]["linux"]
ODD = "a 'b' \"c\" $(touch x) `touch x` {{ d }} \\"


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(new_lab(tmp_path))
    monkeypatch.setattr(
        Store, "origin", lambda self, file: f"https://me:hunter2@mirror.invalid/{file.name}?key=hunter2"
    )
    content = yaml.safe_load((tmp_path / "versions.yml").read_text())
    content["stacks"]["current"]["env"] = {"ODD": ODD, "LINES": "a\n%post\nRUN b"}
    (tmp_path / "versions.yml").write_text(yaml.safe_dump(content))
    return lambda kind, stack="current", *options: gpulab("export", stack, "--format", kind, *options)


@pytest.mark.parametrize("kind", ["requirements", "environment", "pylock", "dockerfile", "apptainer"])
def test_every_format_has_every_hash_and_no_password(export, kind):
    text = export(kind).stdout
    files = CURRENT.wheels + (CURRENT.python + CURRENT.toolkit + CURRENT.cudnn) * (kind in ("dockerfile", "apptainer"))
    assert [file.name for file in files if file.sha256 not in text] == []
    assert "hunter2" not in text and "The NVIDIA driver" in text
    assert ("CUDA 12.6 and cuDNN" in text) == (kind in ("requirements", "pylock"))


def test_pylock_follows_its_standard(export):
    found = Pylock.from_dict(tomllib.loads(export("pylock").stdout))
    assert {each.name: str(each.version) for each in found.packages} == CURRENT.packages


def test_a_conda_file_has_cuda_only_if_it_is_condas(export):
    linux, windows = export("environment").stdout, export("environment", "native").stdout
    content = yaml.safe_load(linux)
    names = [each.split("=")[0] for each in content["dependencies"][:-1]]
    assert {"python", "cudnn", "libcublas"} <= set(names) and len(names) == len(set(names))
    assert content["variables"]["ODD"] == ODD
    assert "CUDA 11.2.2 and cuDNN 8.1.0.77. Without them" in windows and "set PIP_NO_DEPS=1" in windows


def test_a_container_keeps_other_pythons_packages_out(export, tmp_path):
    assert 'ENV PYTHONNOUSERSITE="1"' in export("dockerfile").stdout
    assert "export PYTHONNOUSERSITE=1" in export("apptainer").stdout
    (tmp_path / "bashrc").write_text("alias l=ls\n. /opt/conda/etc/profile.d/conda.sh && conda activate base\n")
    (command,) = re.findall(r"^RUN (.*) /etc/skel/.bashrc /root/.bashrc$", export("dockerfile").stdout, re.MULTILINE)
    subprocess.run(f"{command} bashrc", shell=True, check=True)
    assert (tmp_path / "bashrc").read_text() == "alias l=ls\n"


def test_a_container_has_ptxas_and_libdevice_where_xla_looks(export, tmp_path, monkeypatch):
    wheel = File("pypi", "nvidia-cuda-nvcc-cu11/nvidia_cuda_nvcc_cu11-11.8.89-py3-none-manylinux1_x86_64.whl", "a" * 64)
    entry = replace(CURRENT, versions=CURRENT.versions | {"cuda": "11.8"}, toolkit=(*CURRENT.toolkit, wheel))
    monkeypatch.setattr(Lab, "read_lock", lambda self: Lock({"current": {"linux": entry}}))
    monkeypatch.setattr(Lab, "stale_stacks", lambda self, lock: [])
    path = tmp_path / "versions.yml"
    path.write_text(path.read_text().replace("ODD:", "XLA_FLAGS: --xla_dump_to=x\n      ODD:"))
    for kind in ("environment", "apptainer", "dockerfile"):
        assert f"nvidia-cuda-nvcc-cu11==11.8.89 --hash=sha256:{wheel.sha256}" in (text := export(kind).stdout)
    assert "bin/ptxas /opt/cuda/bin/" in text and "libdevice* /opt/cuda/nvvm/libdevice/" in text
    assert 'ENV XLA_FLAGS="--xla_gpu_cuda_data_dir=/opt/cuda --xla_dump_to=x"' in text


@pytest.mark.parametrize("kind", ["pylock", "dockerfile", "apptainer"])
def test_an_address_with_a_token_is_not_exported(export, kind, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter/2")
    monkeypatch.setattr(
        Store, "origin", lambda self, file: with_variables("https://m.invalid/${TOKEN}/", "") + file.name
    )
    text = export(kind).stdout
    assert "hunter" not in text and "m.invalid" not in text
    assert all(file.base_name in text for file in (CURRENT.wheels if kind == "pylock" else CURRENT.python))


def test_a_variable_stays_text_in_a_container(export, tmp_path):
    definition, dockerfile = export("apptainer").stdout, export("dockerfile").stdout
    assert "{{" not in definition and definition.count("%post") == 1 and "RUN b" not in dockerfile
    assert "The variables LINES" in dockerfile
    # Docker reads a value in double quotes as a shell does, but runs no command.
    scripts = [re.search(r"%environment\n(.*?)\n%", definition, re.DOTALL)[1]]
    scripts.append(re.search(r"^ENV (ODD=.*)", dockerfile, re.MULTILINE)[1].replace("`", "\\`"))
    for script in scripts:
        assert subprocess.check_output(["sh", "-c", f'{script}\nprintf %s "$ODD"'], text=True) == ODD
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["pylock", "curent"], 2, "Did you mean 'current'"),
        (["pylock", "current", "--os", "windows"], 1, "Use --os linux"),
        (["dockerfile", "native"], 2, "--format environment"),
    ],
)
def test_refusals(export, arguments, status, words):
    done = export(*arguments)
    assert (done.exit_code, done.stdout, words in done.stderr) == (status, "", True)


def test_only_a_stale_stack_is_refused(export, tmp_path):
    path = tmp_path / "versions.yml"
    path.write_text(path.read_text().replace("'2.22'", "'2.21'"))
    assert "gpulab lock" in export("requirements").stderr
    assert export("requirements", "native").exit_code == 0


def test_one_of_several_variants_has_to_be_named(export, monkeypatch):
    wheel = File("pytorch", "cu130/torch-2.14.1+cu130-cp313-cp313-manylinux_2_28_x86_64.whl", "a" * 64)
    versions = {"pytorch": "2.14.1", "keras": "3.16.0", "python": "3.13.16", "cuda": "13.0"}
    second = LockedStack("", "", versions, "wheels", python=CURRENT.python, wheels=(wheel,), variant="cu130")
    entry = replace(second, wheels=(), variant="cu126", variants=(second,))
    monkeypatch.setattr(Lab, "read_lock", lambda self: Lock({"current": {"linux": entry}}))
    monkeypatch.setattr(Lab, "stale_stacks", lambda self, lock: [])
    assert "--variant cu126 or cu130" in export("environment").stderr
    content = yaml.safe_load(export("environment", "current", "--variant", "cu130").stdout)
    assert content["dependencies"][-1]["pip"] == [
        f"torch @ https://mirror.invalid/{wheel.name} --hash=sha256:{'a' * 64}"
    ]
    assert content["variables"]["KERAS_BACKEND"] == "torch"

"""Every stack that the project shows is locked afresh as it is written, built on this machine, and trained."""

import json
import shutil

import pytest

from gpulab.cuda import Provider
from gpulab.lock.lab import Lab
from gpulab.maintain import exercise, training
from testlab import shown
from testlab.base import STATE, write
from testlab.scenario import Scenario

FOLDER = STATE / "shown"
LAB = Scenario("shown", [], "").with_(folder=FOLDER, HOME=str(FOLDER), CUDA_VISIBLE_DEVICES="-1")
# The paper's stack has a made-up address. The scenario paper builds it, with a repository of its own in that place.
STACKS = [(name, stack) for name, stack in shown.stacks() if not name.startswith("paper-")]


@pytest.fixture(autouse=True)
def folder():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    yield
    shutil.rmtree(FOLDER)


def lock_afresh(stack):
    (FOLDER / "versions.lock").unlink(missing_ok=True)
    write(FOLDER / "versions.yml", json.dumps({"accept_licenses": ["nvidia"], "stacks": {"shown": stack}}))
    return Lab(FOLDER / "versions.yml").update_lock()[0].stacks["shown"]


@pytest.mark.parametrize("stack", [stack for _, stack in STACKS], ids=[name for name, _ in STACKS])
def test_it_trains(stack):
    LAB.gpulab("init").succeeded()
    if "smoke_test" in stack:
        write(FOLDER / stack["smoke_test"], "import keras\n")
    entry = lock_afresh(stack).get("linux")
    # The scenarios legacy, middle and windows_classic have stand-ins for Windows and for NVIDIA's installers.
    if not entry or entry.cuda_source == Provider.NVIDIA:
        for_cpu = {key: value for key, value in stack.items() if not key.startswith(("cuda", "cudnn"))}
        lock_afresh(for_cpu | {"device": "cpu", "os": ["linux"]})
    LAB.command("ansible-playbook", "site.yml").succeeded("training: passed", "localhost shown verified")
    LAB.command(FOLDER / ".gpulab/envs/shown/bin/python", "-I", exercise.__file__).succeeded()


def test_a_stack_that_cannot_train_is_found_out():
    lock_afresh({"tensorflow": "2.21", "device": "cpu", "os": ["linux"], "packages": ["numpy==2.6.0"]})
    lab = Lab(FOLDER / "versions.yml")
    lock = lab.read_lock()
    with pytest.raises(training.TrainingError, match="_tf_api_names"):
        training.train(lock.stacks["shown"]["linux"], lab, FOLDER)

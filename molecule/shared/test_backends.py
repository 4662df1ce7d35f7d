"""Keras on PyTorch and on JAX, on the CPU, and a re-pin of JAX under a job. The tests run in order."""

import subprocess

import pytest

from testlab.linux import Ubuntu
from testlab.scenario import Scenario
from testlab.small import TRAIN

HOST = Ubuntu("backends", 134, gpus=())
VERSIONS = """\
default: [torch, jax]
stacks:
  torch: {pytorch: "2.16", device: cpu, os: [linux]}
  jax: {jax: "0.10.2", device: cpu, os: [linux]}
"""
LAB = Scenario("backends", [HOST], VERSIONS)
VERSION = "from importlib.metadata import version; print(version('jax'), flush=True)"


@pytest.fixture(scope="module", autouse=True)
def _provisioned(lab_is_up):
    LAB.site().succeeded("jax verified", "torch verified")


def python(stack, program):
    return HOST.output(f"python-{stack} - <<'END'\n{program}\nEND").splitlines()[-1]


@pytest.mark.parametrize("stack", ["torch", "jax"])
def test_a_student_trains(stack):
    assert python(stack, f"{TRAIN}print(keras.backend.backend())") == stack


def test_a_repin_moves_one_name_and_leaves_a_job_on_its_build():
    torch = HOST.output("readlink /opt/gpulab/envs/torch")
    command = HOST.ssh_command(f'python-jax -c "print(flush=True); input(); {VERSION}"')
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        job.stdout.readline()
        LAB.edit('"0.10.2"', '"0.12.1"')
        LAB.site().succeeded("jax 0.10.2 -> 0.12.1", "jax verified")
        assert job.communicate("\n")[0] == "0.10.2\n"
    assert (python("jax", VERSION), HOST.output("readlink /opt/gpulab/envs/torch")) == ("0.12.1", torch)


def test_a_rollback_holds():
    LAB.play("rollback", "-e", "gpulab_rollback=jax").succeeded("rolled back")
    assert (LAB.site().succeeded("rolled back").changed, python("jax", VERSION)) == (0, "0.10.2")

"""The tests run in order."""

import hashlib
import json
import re

import pytest
import yaml

from testlab.base import STATE, wait_for, write
from testlab.released import under_test
from testlab.scenario import Outcome
from testlab.scenarios.own_plays import GPU, OTHER, SCENARIO

LAB = under_test(SCENARIO)
ONLY = ("--limit", GPU.name)
LOOK = """import pkgutil
print("Python runs, and TensorFlow is", "there" if pkgutil.find_loader("tensorflow") else "absent")"""
LOOK_TASKS = [
    {"command": {"argv": ["{{ gpulab_plan.environments.tf14.python }}", "-B", "-c", LOOK]}, "register": "seen"},
    {"debug": {"var": "seen.stdout"}},
]


def kinds():
    return sorted(path.name.split("-")[0] for path in GPU.path("/opt/gpulab/records/builds").glob("*.manifest"))


def versions(**changes):
    content = yaml.safe_load(LAB.versions_file.read_text())
    content["stacks"]["tf14"] |= changes
    return content


def with_variable(**changes):
    lock = str(LAB.versions_file.with_suffix(".lock"))
    return {"gpulab_versions": versions(**changes), "gpulab_lock_file": lock}


def test_a_host_that_is_lost_in_the_reboot_play_does_not_end_the_run():
    with LAB.start("ansible-playbook", "site.yml", "-e", "gpulab_reboot=always", "-v", "-t", "nvidia_driver") as run:
        next(line for line in run.stdout if line.startswith("PLAY [Change the drivers"))
        OTHER.set_link(False)
        rest = run.stdout.read()
    OTHER.set_link(True)
    wait_for(OTHER.answers, "the link")
    Outcome(run.returncode, rest).failed("stopped answering", "PLAY [Build, verify and activate")
    assert re.search(rf"{GPU.name} +: ok=\d+ +changed=[1-9]\d* +unreachable=0 +failed=0", rest)


def test_the_driver_role_alone():
    LAB.own_play("--limit", OTHER.name, roles=["nvidia_driver"]).succeeded("(driver) 580")
    assert "580" in OTHER.output("nvidia-smi --query-gpu=driver_version --format=csv")


def test_the_preflight_role_alone_changes_nothing():
    assert LAB.own_play(*ONLY, roles=["preflight"]).succeeded("tf14 behind").changed == 0
    assert kinds() == []


def test_a_role_takes_the_names_of_stacks():
    LAB.own_play(*ONLY, roles=[{"role": "cuda_toolkit", "cuda_toolkit_from_runfiles": []}]).succeeded()
    LAB.own_play(*ONLY, "-e", "cudnn_overlays=tf41", roles=["cudnn"]).failed("unknown stack", "Did you mean 'tf14'")
    assert kinds() == []


@pytest.mark.parametrize(
    ("role", "built"),
    [
        ("cuda_toolkit", ["toolkit"]),
        ("cudnn", ["cuda", "toolkit"]),
        ("conda_env", ["conda", "cuda", "toolkit"]),
        ("tensorflow", ["conda", "cuda", "env", "toolkit"]),
    ],
)
def test_each_building_role_alone_does_its_own_work_and_no_more(role, built):
    LAB.own_play(*ONLY, "--diff", roles=[role]).succeeded(f"+ {'env' if role == 'tensorflow' else built[0]}-")
    assert kinds() == built
    held = [any(GPU.path("/opt/gpulab/store").glob(f"*/{each}")) for each in ("cudnn.h", "bin/conda", "tensorflow*")]
    assert held == [kind in built for kind in ("cuda", "conda", "env")]
    assert not GPU.path("/opt/gpulab/envs").exists()


def test_verify_and_activate_alone():
    LAB.own_play(*ONLY, roles=["activate"]).failed("has not passed verification")
    LAB.own_play(*ONLY, roles=["verify"]).succeeded("training: passed", "built, not switched to")
    LAB.own_play(*ONLY, roles=["activate"]).succeeded("tf14 verified")
    assert LAB.site(*ONLY).succeeded("tf14 verified").changed == 0


def test_a_play_with_no_versions_file_and_a_task_between_two_roles():
    first = [{"import_role": {"name": name}} for name in ("cuda_toolkit", "cudnn", "conda_env")]
    last = [{"include_role": {"name": name}} for name in ("tensorflow", "verify", "activate", "prune")]
    play = {"vars": with_variable(env={"A": "b"}), "tasks": [*first, *LOOK_TASKS, *last]}
    outcome = LAB.own_play(*ONLY, "-e", "gpulab_versions_file=/no/such/file", **play)
    outcome.succeeded("Python runs, and TensorFlow is absent", "tf14 verified", "0 removed")
    assert GPU.output("python-tf14 -c 'import os; print(os.environ[\"A\"])'") == "b"
    LAB.gpulab("report", LAB.folder).succeeded("tf14")


def test_an_unquoted_version_in_the_variable():
    LAB.own_play(*ONLY, vars=with_variable(tensorflow=2.10), roles=["preflight"]).failed("In gpulab_versions", "Quote")


def test_a_users_task_file_runs_also_on_a_host_with_nothing_to_do():
    write(LAB.folder / "after.yml", json.dumps(LOOK_TASKS))
    options = (*ONLY, "-e", json.dumps(with_variable(env={"A": "b"})))
    LAB.site(*options, "-e", f"conda_env_after={LAB.folder}/after.yml").succeeded("TensorFlow is there")
    before = LAB.site(*options, "-e", f"cudnn_before={LAB.folder}/after.yml").succeeded()
    assert before.output.count("seen.stdout: Python runs") == 1
    LAB.site(*options, "-e", "verify_before=missing.yml").failed("There is no task file", "missing.yml")


def test_a_broken_wheel_fails_under_its_own_role_after_the_users_task():
    name, content = "broken/broken-1.0-py3-none-any.whl", b"This is no zip archive."
    write(STATE / "downloads/pypi" / name, content)
    path = LAB.versions_file.with_suffix(".lock")
    lock = json.loads(path.read_text())
    entry = {"source": "pypi", "name": name, "sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
    lock["stacks"]["tf14"]["linux"]["wheels"].append(entry)
    path.write_text(json.dumps(lock))
    outcome = LAB.site(*ONLY, "-e", f"conda_env_after={LAB.folder}/after.yml")
    outcome.failed("Python runs, and TensorFlow is absent", "broken-1.0-py3-none-any.whl is no wheel")
    assert re.findall(r"TASK \[(\w+) :", outcome.output.partition("fatal: [")[0])[-1] == "tensorflow"

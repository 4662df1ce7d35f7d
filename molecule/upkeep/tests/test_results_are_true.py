import json

import pytest

from testlab import small
from testlab.base import write
from testlab.scenarios.upkeep import HOST, SCENARIO, add_stack, builds, live, states

SITE = "/opt/gpulab/envs/main/lib/python3.5/site-packages"


def changed(path, command):
    """A command that alters "new", a copy of the file which then takes its place and has its time."""
    return (
        f'file=$(readlink -f {path}); cp -p "$file" /opt/new; cd /opt; {command}; touch -r "$file" new; mv new "$file"'
    )


DAMAGE = {
    "a program's mode": changed("/opt/gpulab/envs/main/bin/python", "chmod a-x new"),
    "a folder's mode": f"chmod o-rx {SITE}/numpy",
    "bytecode": changed(f"{SITE}/numpy/__pycache__/__init__.cpython-35.pyc", "truncate --size 100 new"),
    "the standard library's bytecode": changed(f"{SITE}/../__pycache__/os.cpython-35.pyc", "truncate --size 99 new"),
    "a library": changed(f"{SITE}/numpy/core/multiarray.*.so", "dd if=/dev/zero of=new count=9 conv=notrunc"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_what_a_verification_has_failed_is_repaired(lab, damage):
    HOST.sudo(DAMAGE[damage])
    lab.play("verify").failed("main FAILED")
    assert states(lab) == ["failed"]
    lab.site().succeeded("main: repair (", "main verified")
    assert (small.trains(HOST), states(lab)) == (True, ["ok"])


@pytest.fixture
def smoke_test():
    """It passes while the host has a data set."""
    write(SCENARIO.folder / "smoke.py", "open('/srv/digits.csv')")
    write(HOST.path("/srv/digits.csv"), "")
    yield {"smoke_test": "smoke.py"}
    HOST.path("/srv/digits.csv").unlink(missing_ok=True)


def test_a_broken_live_stack_stays_and_fails_each_run_while_the_others_go_on(lab, smoke_test):
    add_stack("course", **smoke_test)
    lab.site().succeeded("course verified")
    HOST.path("/srv/digits.csv").unlink()
    lab.play("verify").failed("course FAILED", "main verified")
    for playbook in ("verify", "site"):
        lab.play(playbook, "-e", "gpulab_stacks=main").succeeded("main verified")
        assert states(lab) == ["failed"]
    add_stack("third")
    before = builds()
    lab.site().failed("course live, but smoke test failed", "third verified")
    lab.site("--tags", "verify").failed("live, but smoke test failed")
    assert (HOST.output("ls /opt/gpulab/envs").split(), builds()) == (["course", "main", "third"], before)
    write(HOST.path("/srv/digits.csv"), "")
    lab.site().succeeded("course verified")
    assert states(lab) == ["ok"]


@pytest.mark.parametrize("is_live", [False, True], ids=["a new name", "a promotion"])
def test_a_name_gets_no_build_on_another_names_pass(lab, smoke_test, is_live):
    if is_live:
        add_stack("production", env={"PIN": "previous"})
        lab.site().succeeded("production verified")
    before = HOST.login("readlink /opt/gpulab/envs/production").stdout
    HOST.path("/srv/digits.csv").unlink()
    add_stack("production", **smoke_test)
    lab.site().failed("production FAILED")
    lab.site("--tags", "activate").failed("has not passed verification")
    assert HOST.login("readlink /opt/gpulab/envs/production").stdout == before


def test_a_wheel_of_the_labs_own_is_imported(lab):
    name = small.wheel(SCENARIO.folder, "ourlib", "raise ImportError('it needs its licence server')")
    add_stack("course", wheels=[name])
    lab.site().failed("ourlib does not import", "licence server")


def test_a_rollback_that_stopped_between_its_record_and_its_link(lab):
    target = HOST.output("readlink /opt/gpulab/envs/main")
    lab.play("rollback").succeeded()
    HOST.sudo(f"ln -sfn {target} /opt/gpulab/envs/main")
    assert "rolled back" not in lab.play("verify").succeeded().text
    lab.play("rollback").succeeded("rolled back")
    assert live() == "previous"


def test_the_verify_role_alone_probes(lab):
    lab.own_play(roles=["verify"]).succeeded("training: passed")
    # Its size and its time stay, so only a probe can tell.
    HOST.sudo("cd /opt/gpulab/envs/main/bin; cp -p python3.5 new; chmod a-x new; mv new python3.5")
    assert "main verified" not in lab.own_play(roles=["verify"]).failed("Python does not run").text


def test_the_benchmark_role_alone_measures(lab):
    outcome = lab.own_play("-e", "benchmark_steps=5 benchmark_runs=1", roles=["benchmark"]).succeeded("CPU")
    assert "main verified" not in outcome.text


def test_a_rolled_back_host_is_behind_also_after_a_verification(lab):
    lab.play("rollback").succeeded()
    lab.site("--tags", "verify").succeeded("verified; rolled back")
    assert states(lab) == ["behind"]


def test_a_copy_without_file_times_is_no_damage_and_the_rollback_holds(lab):
    before = builds()
    lab.play("rollback").succeeded()
    HOST.sudo("cd /opt; cp -r --preserve=mode gpulab copy; rm -r gpulab; mv copy gpulab")
    assert lab.site().succeeded("rolled back").changed == 0
    assert (builds(), live()) == (before, "previous")
    HOST.sudo("cd /opt/gpulab/envs/main/lib/python3.5; tr a b <this.py >new; mv new this.py")
    lab.site().succeeded("this.py was changed", "rolled back")
    assert (builds(), live()) == (before, "previous")


def test_a_pruned_stack_leaves_the_report(lab):
    lab.site().succeeded("main verified")
    lab.play("prune", "-e", json.dumps({"gpulab_stacks": []})).succeeded("main removed")
    assert "verified" not in lab.gpulab("report", lab.versions_file, "--json").text


def test_a_misspelt_variable_and_a_root_that_is_a_number(lab):
    lab.site("-e", "gpulab_stack=x gpulab_rooot=/x").succeeded(
        "no variable gpulab_stack,", "Did you mean 'gpulab_stacks'?", "Did you mean 'gpulab_root'?"
    )
    lab.site("-e", json.dumps({"gpulab_root": 5})).failed("gpulab_root cannot be '5'")

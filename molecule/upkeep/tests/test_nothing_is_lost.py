import shutil
import subprocess

import pytest

from testlab import small
from testlab.base import write
from testlab.scenarios.upkeep import HOST, SCENARIO, add_stack, builds, live, pin

FOREIGN = ("tmp/work", "cache/pip/a", "builds/thesis/data", "bin/tool", "share/data", "envs/mine/python")


def plant(root):
    for name in FOREIGN:
        write(HOST.path(f"{root}/{name}"), "someone's work")
    return lambda: all(HOST.path(f"{root}/{name}").exists() for name in FOREIGN)


def test_a_root_with_someone_elses_files_is_refused_before_any_change(lab):
    plant("/srv/data")
    before, option = HOST.output("find /srv/data"), ("-e", "gpulab_root=/srv/data")
    lab.site("--check", *option).failed("which gpulab did not make", "/srv/data/gpulab")
    lab.site(*option).failed("/srv/data/gpulab")
    lab.play("remove", *option).failed("/srv/data/gpulab")
    assert HOST.output("find /srv/data") == before


def test_someone_elses_files_in_gpulabs_own_root_outlast_prune_and_removal(lab):
    are_there = plant("/opt/gpulab")
    lab.play("prune").succeeded("0 removed")
    lab.play("remove").succeeded("3 removed", "left in place: /opt/gpulab/bin/tool")
    assert are_there()


def test_the_prune_role_alone_on_a_host_with_pending_work(lab):
    before = builds()
    pin("next")
    lab.own_play(roles=["prune"]).succeeded("0 removed")
    assert (builds(), live()) == (before, "live")


def test_an_unreadable_record_stops_prune_and_is_repaired_with_its_rollback_target(lab):
    before = builds()
    HOST.path("/opt/gpulab/records/published/main.json").write_text("")
    lab.play("prune").failed("published/main.json cannot be read", "Run site.yml")
    lab.site().succeeded("repair the unreadable record published/main")
    lab.play("prune").succeeded("0 removed")
    lab.play("rollback").succeeded("rolled back")
    assert (builds(), live()) == (before, "previous")


@pytest.mark.parametrize(("playbook", "variable"), [("prune", "stacks"), ("rollback", "rollback"), ("remove", "root")])
def test_an_empty_string_is_not_taken_for_a_choice(lab, playbook, variable):
    lab.play(playbook, "--check", "-e", f"gpulab_{variable}=").failed(f"gpulab_{variable}")


def test_an_idle_shell_keeps_its_build_through_two_upgrades(lab):
    show = "python -c 'import os; print(os.environ[\"PIN\"])'"
    command = HOST.ssh_command(f"conda activate main; echo ready; read; {show}")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        assert shell.stdout.readline() == "ready\n"
        for value in ("previous", "next"):
            pin(value)
            lab.site().succeeded()
        lab.play("prune").succeeded("0 removed", "is kept for a shell in which it is activated")
        assert shell.communicate("\n")[0] == "live\n"
    lab.play("prune").succeeded("1 removed")
    assert HOST.output("ls /opt/gpulab/personal") == ""


def test_a_name_in_another_letter_case_keeps_its_kernel_and_its_rollback_target(lab):
    before = builds()
    for path in (SCENARIO.versions_file, SCENARIO.versions_file.with_suffix(".lock")):
        path.write_text(path.read_text().replace('"main"', '"Main"'))
    lab.site().succeeded("Main verified")
    lab.play("prune").succeeded()
    assert "/envs/Main/" in HOST.path("/usr/local/share/jupyter/kernels/gpulab-main/kernel.json").read_text()
    assert (builds(), HOST.output("ls /opt/gpulab/envs")) == (before, "Main")


def test_a_new_hook_reaches_both_builds_and_rebuilds_nothing(lab, tmp_path):
    before = builds()
    shutil.copytree(lab.working_folder / "src/gpulab", tmp_path / "gpulab")
    with (tmp_path / "gpulab/instack/startup.py").open("a") as hook:
        hook.write("os.environ['HOOK'] = 'new'\n")
    newer = lab.with_(PYTHONPATH=f"{tmp_path}:{lab.working_folder}/src")
    newer.site().succeeded("training: passed")
    assert builds() == before
    newer.play("rollback").succeeded("rolled back")
    assert (live(), HOST.output("python-main -c 'import os; print(os.environ[\"HOOK\"])'")) == ("previous", "new")


def repin_twice(lab, *options):
    for value in ("previous", "next"):
        pin(value)
        lab.site(*options).succeeded()


SHOW = "-c 'import os, tensorflow; print(os.environ[\"PIN\"])'"
ON_THE_STACK = "-m venv --without-pip --system-site-packages"


def test_a_plain_venv_outlasts_its_build(lab):
    HOST.output("python-main -m venv ~/work/plain")
    repin_twice(lab)
    lab.play("prune").succeeded("1 removed")
    assert "pip" in HOST.output("~/work/plain/bin/python -c 'import ssl, sqlite3, ctypes' && ~/work/plain/bin/pip -V")
    lab.play("remove").failed("/home/student/work/plain")


@pytest.mark.parametrize("afterwards", ["true", "~/work/a/bin/python -c pass; mkdir ~/work/b; mv ~/work/a ~/work/b/c"])
def test_a_venv_that_never_ran_or_was_moved_keeps_its_packages(lab, afterwards):
    HOST.output(f"python-main {ON_THE_STACK} ~/work/a; {afterwards}")
    repin_twice(lab)
    lab.play("prune").succeeded("0 removed", "is kept for the environment '/home/student/work/")
    assert HOST.output(f"$(find ~/work -name python) {SHOW}") == "live"


def test_another_accounts_venv_in_a_root_that_needs_no_rights(lab):
    options = ("-e", "gpulab_system=false gpulab_root=/opt/gpulab")
    HOST.sudo("rm -r /opt/gpulab; install -d -o deploy /opt/gpulab; install -d -o student -m 700 ~student/work")
    lab.site(*options).succeeded()
    HOST.output(f"/opt/gpulab/bin/python-main {ON_THE_STACK} ~/work/mine")
    repin_twice(lab, *options)
    lab.play("prune", *options).succeeded("0 removed")
    assert HOST.output(f"~/work/mine/bin/python {SHOW}") == "live"


def test_a_users_data_inside_a_stack(lab):
    data = HOST.sudo(
        "cd -P /opt/gpulab/envs/main; mkdir -p nltk_data/corpora; touch nltk_data/corpora/a; echo $PWD/nltk_data"
    )
    lab.site().succeeded()
    lab.play("prune").succeeded(f"left in place: {data}")
    lab.play("remove").succeeded(f"left in place: {data}")
    assert HOST.output("find /opt/gpulab ! -type d") == f"{data}/corpora/a"


def test_a_stale_checkout_undoes_nothing(lab, tmp_path):
    for path in SCENARIO.folder.glob("versions.*"):
        shutil.copy(path, tmp_path)
    stale = ("-e", f"gpulab_versions_file={tmp_path}/versions.yml")
    assert lab.site(*stale).succeeded().changed == 0
    pin("next")
    add_stack("course")
    lab.site().succeeded()
    for playbook in ("site", "prune"):
        lab.play(playbook, *stale).failed("was last set on", f"from {SCENARIO.folder}", "gpulab_overrule=true")
    assert (live(), HOST.output("ls /opt/gpulab/envs").split()) == ("next", ["course", "main"])
    lab.site(*stale, "-e", "gpulab_overrule=true").succeeded()
    assert live() == "live"


def test_a_misspelt_name_withdraws_nothing(lab):
    SCENARIO.edit('"main"', '"mian"')
    lab.play("prune", "--check").failed("would withdraw main, while mian is not installed")


def test_a_withdrawn_stack_comes_back_with_no_download(lab, tmp_path):
    for _ in range(2):
        lab.play("prune", "-e", '{"gpulab_stacks": []}').succeeded("its build stays until")
    lab.with_(GPULAB_CACHE_DIR=str(tmp_path)).site().succeeded("main verified")
    assert (live(), list(tmp_path.iterdir())) == ("live", [])


@pytest.mark.parametrize(("playbook", "variable"), [("rollback", "gpulab_rolback"), ("remove", "gpulab_stacks")])
def test_a_variable_that_is_not_understood_stops_a_playbook_that_destroys(lab, playbook, variable):
    lab.play(playbook, "-e", f"{variable}=main").failed("Nothing was changed", variable)
    assert live() == "live"


def test_one_stack_is_removed(lab):
    before = builds()
    add_stack("course", env={"PIN": "course"})
    lab.site().succeeded()
    lab.play("remove", "-e", "gpulab_remove=course").succeeded("course removed", "1 removed")
    assert (builds(), HOST.output("ls /opt/gpulab/envs"), small.trains(HOST)) == (before, "main", True)
    report = lab.gpulab("report", SCENARIO.versions_file).succeeded("main")
    assert "course" not in report.text

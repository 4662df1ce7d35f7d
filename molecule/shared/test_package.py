"""gpulab as a stranger installs it: from the wheel, on the oldest ansible-core and Python that it supports."""

import json
import os
import shutil
import sys

import pytest

from testlab import shown, small
from testlab.base import PROJECT, STATE, run, write
from testlab.campus import Campus
from testlab.linux import Ubuntu
from testlab.scenario import Scenario

FOLDER = STATE / "package"
BIN = FOLDER / "venv/bin"
OWN_PLAYBOOK = "- {hosts: all, gather_facts: false, roles: [gpulab.stack.verify]}\n"
CAMPUS = Campus("pull-campus", 7)
HOST = Ubuntu("pull", 8, gpus=())
PULL = Scenario("pull", [HOST], small.versions(), servers=[CAMPUS])


@pytest.fixture(scope="module")
def lab():
    """GPULAB_INSTALL_FROM=git installs the last commit instead."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "lab").mkdir(parents=True)
    run(sys.executable, PROJECT / "scripts/fetch_python.py", FOLDER / "python", FOLDER / "cache", "3.11")
    run("uv", "venv", "--python", FOLDER / "python/bin/python", BIN.parent)
    source = f"git+file://{PROJECT}"
    if os.environ.get("GPULAB_INSTALL_FROM") != "git":
        run("uv", "build", "--wheel", "--out-dir", FOLDER, PROJECT)
        (source,) = FOLDER.glob("*.whl")
    run("uv", "pip", "install", "--python", BIN / "python", "--link-mode=copy", source, "ansible-runner")
    yield PULL.with_(folder=FOLDER / "lab", PATH=f"{BIN}:/usr/bin:/bin", PYTHONPATH="")
    shutil.rmtree(FOLDER)


def test_a_new_lab_folder_works_as_it_stands(lab):
    lab.command("ansible", "--version").succeeded("[core 2.19.")
    lab.gpulab("--version").succeeded("gpulab, version")
    lab.gpulab("init").succeeded("wrote versions.yml")
    lab.command("ansible-playbook", "site.yml").succeeded("nvcc: passed", "localhost current verified")
    lab.gpulab("report").succeeded("localhost", "current")
    lab.command(FOLDER / "lab/.gpulab/envs/current/bin/python", "-c", small.TRAIN).succeeded()


def test_the_playbook_by_its_name_in_the_collection(lab):
    assert lab.command("ansible-playbook", "gpulab.stack.site").succeeded("current verified").changed == 0


def test_one_role_in_a_playbook_of_ones_own(lab):
    write(FOLDER / "lab/own.yml", OWN_PLAYBOOK)
    lab.command("ansible-playbook", "own.yml").succeeded("training: passed")
    python = (FOLDER / "lab/.gpulab/envs/current/bin/python").resolve()
    aside = python.rename(python.with_name("aside"))
    try:
        lab.command("ansible-playbook", "own.yml").failed("current")
    finally:
        aside.rename(python)


def test_ansible_runner(lab):
    options = ["--project-dir", ".", "--inventory", FOLDER / "lab/inventories/local", "--ident", "1"]
    lab.command("ansible-runner", "run", FOLDER / "runner", "-p", "playbooks/remove.yml", *options).succeeded()
    assert (FOLDER / "runner/artifacts/1/status").read_text() == "successful"
    assert not (FOLDER / "lab/.gpulab/builds").exists()


@pytest.mark.parametrize("line", shown.readme_alternatives())
def test_the_readmes_other_frameworks_in_an_empty_folder(lab, line):
    folder = FOLDER / "other"
    folder.mkdir()
    other = lab.with_(folder=folder)
    try:
        other.gpulab("init").succeeded()
        write(folder / "versions.yml", shown.readme_with(line))
        other.command("ansible-playbook", "site.yml").succeeded("localhost current verified")
        other.command(folder / ".gpulab/envs/current/bin/python", "-c", small.TRAIN).succeeded()
    finally:
        shutil.rmtree(folder)


def test_ansible_pull_on_a_host_with_a_mirror(lab):
    """As docs/offline.md sets it up."""
    PULL.up()
    try:
        small.lock_without_extras(PULL.versions_file)
        CAMPUS.publish(PULL.versions_file)
        inside, repository = HOST.path(str(FOLDER)), HOST.path("/srv/lab")
        inside.mkdir(parents=True)
        run("cp", "-a", FOLDER / "python", BIN.parent, inside)
        lab.gpulab("init", repository).succeeded()
        for name in ("versions.yml", "versions.lock"):
            shutil.copy(PULL.folder / name, repository)
        settings = {"ansible_connection": "local", "gpulab_locked": True, "gpulab_delivery": CAMPUS.mirror_url}
        write(repository / "inventories/pull.yml", json.dumps({"all": {"hosts": {HOST.name: settings}}}))
        HOST.sudo(
            "cd /srv/lab; git init -q; git add .; git -c user.name=lab -c user.email=lab@lab.example commit -m lab"
        )
        pull = f"PATH={BIN}:$PATH ansible-pull -U file:///srv/lab -d /var/lib/lab -i inventories/pull.yml site.yml"
        assert "main   verified" in HOST.sudo(pull)
        assert small.trains(HOST)
    finally:
        PULL.down()

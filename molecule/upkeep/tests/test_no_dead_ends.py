import json
import os
import re

import pytest
import yaml

from testlab import places, small
from testlab.base import write
from testlab.scenarios.upkeep import HOST, SCENARIO, builds, live, pin


def test_every_place_that_users_work_in(lab):
    assert places.without_tensorflow(HOST, "main") == {}


def test_pip_freeze_prints_versions(lab):
    lines = HOST.output("python-main -m pip freeze").splitlines()
    assert "tensorflow==1.2.1" in lines
    assert [line for line in lines if "==" not in line] == []


@pytest.mark.parametrize("reserve", [True, False], ids=["with the reserve", "without it"])
def test_a_full_disk(lab, reserve):
    """The host's temporary folders are on that disk too."""

    def fill():
        HOST.sudo("true" if reserve else "rm -f /opt/gpulab/records/reserve")
        disk = os.statvfs(HOST.path("/opt"))
        assert HOST.resize("/opt", (disk.f_blocks - disk.f_bfree) * disk.f_frsize)

    HOST.sudo("cat /dev/zero >/tmp/filler || true; mv /var/tmp /var/tmp.real; ln -s /tmp /var/tmp")
    try:
        fill()
        if reserve:
            lab.play("rollback").succeeded("rolled back")
        else:
            lab.play("prune", "-e", json.dumps({"gpulab_stacks": []})).succeeded("1 removed")
            fill()
            lab.play("remove", "-e", "gpulab_remove=main").succeeded("1 removed")
        fill()
        lab.play("remove").succeeded()
        assert not HOST.path("/opt/gpulab").exists()
    finally:
        HOST.resize("/opt", "12g")
        HOST.sudo("rm /tmp/filler /var/tmp; mv /var/tmp.real /var/tmp")


def test_a_personal_environment_whose_project_was_deleted(lab):
    HOST.output("python-main -m venv --without-pip --system-site-packages ~/project/venv")
    HOST.output("~/project/venv/bin/python -c pass && rm -r ~/project")
    note = HOST.output("echo /opt/gpulab/personal/*")
    unmounted = f"{note[:-8]}00000000"
    HOST.output(f"printf /mnt/share/venv >{unmounted}")
    outcome = lab.play("remove").failed("'/mnt/share/venv'", f"if it is gone, delete {unmounted}")
    assert "project" not in outcome.text
    HOST.output(f"rm {unmounted}")
    lab.play("remove").succeeded()


def test_two_names_for_one_host(lab):
    write(SCENARIO.folder / "alias.yml", yaml.safe_dump({"all": {"hosts": {"alias": HOST.variables}}}))
    before = builds()
    pin("next")
    lab.site("-i", SCENARIO.folder / "alias.yml").succeeded("are one machine", "main verified", "main skipped")
    assert (len(builds() - before), live()) == (1, "next")


def test_a_deep_folder_among_the_notes_does_not_stop_removal(lab):
    HOST.output("cd /opt/gpulab/personal; mkdir -p $(printf 'a/%.0s' $(seq 1500))")
    lab.play("remove").succeeded("left in place: /opt/gpulab/personal/a")
    assert HOST.output("ls /opt/gpulab") == "personal"


def test_a_record_of_a_newer_format(lab):
    HOST.path("/opt/gpulab/records/published/main.json").write_text(json.dumps({"format": 2}))
    lab.site().failed("written by a newer gpulab")


def test_a_sudo_that_wants_a_password(lab):
    lab.site("-e", "ansible_user=student").failed("--ask-become-pass")


def test_a_host_whose_pythons_are_deleted_is_repaired_and_can_be_removed(lab):
    before, delete = builds(), "rm /opt/gpulab/builds/*/bin/python3*"
    HOST.sudo(delete)
    lab.site().succeeded("was deleted", "main verified")
    assert (builds(), small.trains(HOST), HOST.output("conda --version")[:5]) == (before, True, "conda")
    HOST.sudo(delete)
    lab.play("remove").succeeded()
    assert not HOST.path("/opt/gpulab").exists()


def test_removal_takes_all_of_it_away(lab):
    assert small.trains(HOST)
    lab.play("remove").succeeded()
    bare = set((SCENARIO.folder / "bare.txt").read_text().splitlines())
    differing = {line.split()[0] for line in HOST.listing() ^ bare}
    of_the_tests = r"/home/|/srv/data|/opt/(snapshot|outside)|/etc/(profile|bash.bashrc|zsh/.*)$|/var/(lib|spool)/"
    assert [path for path in differing if not re.match(of_the_tests, path)] == []
    assert "gpulab" not in HOST.output("cat /etc/bash.bashrc /etc/zsh/zshenv")

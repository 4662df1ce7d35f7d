"""A run whose output nobody reads any more, as after '| head' or a pager that was quit."""

import os
import subprocess
import sys

import pytest

PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - raw: "true"
    - raw: touch {{ (playbook_dir + '/done') | quote }}
"""


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("errors", [subprocess.STDOUT, subprocess.PIPE], ids=["both", "stdout"])
def test_the_run_goes_on_to_its_end(tmp_path, errors, unbuffered):
    (tmp_path / "play.yml").write_text(PLAY)
    (tmp_path / "ansible.cfg").write_text("[defaults]\ncallbacks_enabled = gpulab.stack.summary\n")
    # With -vvv the workers print, as they do for gpulab's plan and checks.
    command = [sys.executable, "-m", "ansible", "playbook", "-vvv", "-i", "here,", "-c", "local", "play.yml"]
    settings = {"ANSIBLE_CONFIG": str(tmp_path / "ansible.cfg"), "PYTHONUNBUFFERED": unbuffered}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings, **streams) as run:
        try:
            next(line for line in run.stdout if line.startswith("PLAY ["))
            run.stdout.close()
            assert run.wait(60) == 0
        finally:
            run.kill()
        assert not (run.stderr and run.stderr.read())
    assert (tmp_path / "done").exists()

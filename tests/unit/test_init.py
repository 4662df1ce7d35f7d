import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from gpulab.lock.lab import Lab
from gpulab.plan.settings import checked_root
from helpers import PROJECT, gpulab


def settings(folder):
    """Without the lines that say where gpulab's own files are."""
    paths = [folder / "ansible.cfg", folder / "versions.yml", *folder.glob("inventories/**/*.yml")]
    return {
        str(path.relative_to(folder)): [
            line
            for line in path.read_text().splitlines()
            if not line.startswith(("roles_path", "collections_path", "# yaml-language-server"))
        ]
        for path in paths
    }


def test_a_new_lab_folder_has_the_checkouts_own_settings(tmp_path):
    gpulab("init", tmp_path)
    assert settings(tmp_path) == settings(PROJECT)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "versions.yml").write_text("mine")
    (tmp_path / "site.yml").symlink_to("nowhere")
    first = gpulab("init", tmp_path).output
    assert {"kept  versions.yml", "kept  site.yml", "wrote playbooks/prune.yml"} <= set(first.splitlines())
    assert ((tmp_path / "versions.yml").read_text(), (tmp_path / "nowhere").exists()) == ("mine", False)
    assert "wrote" not in gpulab("init", tmp_path).output


def test_a_folder_with_a_space_or_an_umlaut_gets_a_root_elsewhere(tmp_path):
    gpulab("init", folder := tmp_path / "Müller's 100% lab")
    root = yaml.safe_load((folder / "inventories/local/hosts.yml").read_text())["all"]["hosts"]["localhost"][
        "gpulab_root"
    ]
    assert checked_root(root, "linux") == root
    line = (folder / "alerts/crontab").read_text().splitlines()[-1]
    assert shlex.split(line.replace("\\%", "%"))[5:7] == ["cd", str(folder)] and "0% " not in line


def test_a_lab_pins_its_gpulab_and_leads_to_that_manual(tmp_path):
    gpulab("init", tmp_path)
    assert "`gpulab manual`" in (tmp_path / "README.md").read_text()
    assert Path(gpulab("manual").output.strip()).read_text().startswith("# gpulab")
    pin = tmp_path / ".gpulab-version"
    pin.write_text(f"v{pin.read_text().strip()}\r\n", encoding="utf-16")
    assert Lab(tmp_path / "versions.yml").file.stacks
    pin.write_text("0.1.0")
    result = gpulab("lock", tmp_path / "versions.yml")
    assert (result.exit_code, "This lab uses gpulab '0.1.0'" in result.output) == (2, True)


def test_a_file_in_the_way(tmp_path):
    (tmp_path / "inventories").touch()
    result = gpulab("init", tmp_path)
    assert (result.exit_code, "Cannot write" in result.output) == (2, True)


def test_a_folder_from_a_checkout_finds_the_roles(tmp_path):
    gpulab("init", tmp_path / "new lab")
    assert gpulab("check", tmp_path / "new lab/versions.yml").exit_code == 0
    command = [sys.executable, "-m", "ansible", "playbook", "site.yml", "--list-tasks"]
    done = subprocess.run(command, cwd=tmp_path / "new lab", stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert "cudnn : Merge cuDNN" in done.stdout, done.stderr

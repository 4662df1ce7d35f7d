"""Environment files, imported and then locked against the real package sources."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from packaging.version import Version

from gpulab.lock import model
from helpers import DATA, gpulab

CASES = yaml.safe_load((DATA / "environments.yml").read_text())
SETUP = "from setuptools import setup\nsetup(name={name!r}, version='1.2', install_requires={needs})\n"


def imported(path, versions, *options):
    """Its exit status and its JSON."""

    def processor():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [Path(sys.executable).with_name("gpulab"), "import", path, "--name", "it", "--json", "--write"]
    started, used = time.monotonic(), processor()
    done = subprocess.run([*command, "--versions-file", versions, *options], capture_output=True, text=True)
    print(f"The import took {time.monotonic() - started:.0f} s, and {processor() - used:.0f} s of processor time.")
    print(done.stdout, done.stderr)
    return done.returncode, json.loads(done.stdout)


def locked(versions, os="linux"):
    assert gpulab("lock", versions).exit_code == 0
    return model.load(versions.with_suffix(".lock")).stacks["it"][os]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_public_file(case, tmp_path):
    versions, options = tmp_path / "versions.yml", [] if case.get("whole") else ["--partial"]
    status, found = imported(DATA / "environments" / case["file"], versions, "--os", case["os"], *options)
    assert found["stack"][case["framework"]].startswith(case["version"])
    assert found["stack"].get("python") == case.get("python", found["stack"].get("python"))
    assert found["whole"] == case.get("whole", found["whole"])
    texts = [*(note["text"] for note in found["notes"]), *found["stack"].get("packages", [])]
    assert [text for text in case["report"] if not any(text in each for each in texts)] == []
    assert versions.exists() == (status == 0)
    if case.get("locks", True):
        assert status == 0
        packages, pins = locked(versions, case["os"]).packages, case.get("pins", {})
        assert set(case["keep"]) <= set(packages)
        assert {name: Version(packages[name]) for name in pins} == {name: Version(pins[name]) for name in pins}


def test_a_release_of_the_framework_that_has_no_wheel(tmp_path):
    (tmp_path / "in.txt").write_text("jax==0.4.13\njaxlib==0.4.13\n")
    assert imported(tmp_path / "in.txt", tmp_path / "versions.yml")[0] == 0
    assert locked(tmp_path / "versions.yml").packages.items() >= {"jax": "0.4.13", "jaxlib": "0.4.13"}.items()


@pytest.fixture
def repository(tmp_path):
    """Its package is not called as the repository is."""
    folder = tmp_path / "their-code"
    folder.mkdir()
    (folder / "setup.py").write_text(SETUP.format(name="theirlib", needs=["toolz"]))
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@lab.invalid", *words], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


def test_a_repository_with_a_folder_and_a_git_address(tmp_path, repository):
    paper, versions = tmp_path / "paper", tmp_path / "lab/versions.yml"
    (paper / "third party/ops").mkdir(parents=True)
    versions.parent.mkdir()
    (paper / "third party/ops/setup.py").write_text(SETUP.format(name="paper_ops", needs=["torch==2.5.1"]))
    (paper / "requirements.txt").write_text(f"-e third party/ops\n{repository}@main\n{repository}-gone\n")
    status, found = imported(paper, versions)
    assert (status, found["stack"]["pytorch"], versions.exists()) == (1, "2.5.1", False)
    assert found["stack"]["packages"] == ["paper-ops @ ../paper/third party/ops"]
    status, found = imported(paper, versions, "--fetch", "--partial")
    assert (status, [note["line"] for note in found["notes"] if note["lost"]]) == (0, [3])
    assert f"theirlib @ {repository}@main" in found["stack"]["packages"]
    assert "their-code-gone" in versions.read_text()
    assert {"paper-ops", "theirlib", "toolz"} <= locked(versions).packages.keys()


def test_without_fetch_no_repository_is_contacted_that_only_a_build_names(tmp_path, repository):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops/setup.py").write_text(SETUP.format(name="ops", needs=f"list(['theirlib @ {repository}'])"))
    (tmp_path / "in.txt").write_text("torch==2.5.1\n./ops\n")
    status, found = imported(tmp_path / "in.txt", tmp_path / "versions.yml")
    assert (status, "--fetch" in found["notes"][0]["why"]) == (1, True)
    assert imported(tmp_path / "in.txt", tmp_path / "versions.yml", "--fetch")[0] == 0

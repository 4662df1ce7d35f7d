"""What users type in a stack itself, with real pip and uv."""

import json

import pytest

from gpulab.host.files import write_file
from own_stack import SERIES, SITE, OwnRoot

CHILD = "python-main -c 'import os, sys; sys.exit(os.system(sys.argv[1]) > 0)' "
OWN = ".gpulab/packages/main"


@pytest.fixture
def lab(tmp_path):
    lab = OwnRoot(tmp_path)
    lab.main = lab.build(1)
    return lab


def test_children_find_the_stacks_programs_first(lab):
    found = lab.run(CHILD + "'dot; command -v python; command -v pip'")
    assert found.splitlines() == ["the stack has dot", f"{lab.main}/bin/python", f"{lab.main}/bin/pip"]


def test_a_package_imports_at_once_in_this_stack_alone_and_follows_it(lab):
    lab.build(2, "other")
    lab.offer("tool", code="def main(): import numpy; print(numpy.__version__)", needs=["tensorflow"], command=True)
    lab.offer("tensorflow", "2.0")
    before = set(lab.main.rglob("*.py"))
    assert lab.run("python-main -c 'import os; os.system(\"pip install -q tool\"); import tool; tool.main()'") == "1.0"
    assert {each.name for each in (lab.home / OWN / SITE).glob("*.py")} == {"tool.py"}
    assert set(lab.main.rglob("*.py")) == before
    assert "No module named 'tool'" in lab.run("python-other -c 'import tool'", 1)
    lab.build(3, numpy="1.5")
    assert lab.run(CHILD + "tool") == "1.5"
    assert "Added to the stack main with pip: tool==1.0" in lab.run("gpulab-env list")


@pytest.mark.parametrize(("words", "status"), [("-U numpy", 0), ("numpy==2.0", 1), ("-r list.txt", 1), ("greedy", 1)])
def test_the_stacks_packages_keep_their_versions(lab, words, status):
    lab.offer("numpy", "2.0")
    lab.offer("greedy", needs=["numpy>=2"])
    (lab.home / "list.txt").write_text("numpy>1.0  # newer\n")
    said = lab.run(f"python-main -m pip install {words}", status)
    assert "gpulab-env create NAME --on main" in said
    assert ("keeps its own numpy 1.0" in said) == (words != "greedy")
    assert not list(lab.home.rglob("numpy*"))


def test_pip_removes_only_the_users_own_copy_even_where_it_could_write(lab):
    write_file(lab.home / ".local" / SITE / "old.py", "")
    assert "the stack's own numpy stays" in lab.run("python-main -m pip uninstall -y numpy")
    assert lab.version("python-main", "numpy") == "1.0"


@pytest.mark.parametrize("command", ["uv pip install --system tool", "python -s -m pip install tool"])
def test_what_would_write_into_the_stack_says_what_to_type(lab, command):
    lab.offer("tool")
    assert "gpulab-env create NAME --on STACK" in lab.run(f"{CHILD}'{command}'", 1)


def test_a_target_folder_takes_any_version(lab):
    lab.offer("numpy", "2.0")
    lab.run("python-main -m pip install --target there numpy==2.0; test -e there/numpy.py")


def test_what_is_in_local_works_and_does_no_harm(lab):
    write_file(lab.main / SITE / "google/protobuf.py", "__version__ = 'the stack'")
    local = {"numpy.py": "1 / 0", "optional.py": "1 / 0", "google/__init__.py": "", "mine.py": "__version__ = 'mine'"}
    for name, text in (local | {"more.pth": f"{lab.home}/project", "../../../../project/tensorflow.py": "1/0"}).items():
        write_file(lab.home / ".local" / SITE / name, text)
    assert lab.version("python-main", "mine") == "mine"
    assert lab.version("python-main", "google.protobuf") == "the stack"
    told, version = lab.version("python-main", "tensorflow").splitlines()
    assert ("optional.py does not work with this stack" in told, version) == (True, "2.0")
    (finding,) = json.loads(lab.run("gpulab-doctor --json main"))["findings"]
    assert (finding["cause"], "numpy" in finding["message"]) == ("unused-package", True)


def test_after_a_change_of_python_the_user_is_told_and_upgrade_moves_the_packages(lab):
    lab.offer("tool").rename(lab.home / "tool-1.0-py3-none-any.whl")
    lab.offer("fast", tag=f"cp{SERIES.replace('.', '')}-none-any")
    lab.run(f"python-main -m pip install fast ./tool*.whl; rm tool*.whl; cd {OWN}/lib; mv python{SERIES} python3.7")
    assert "run: gpulab-env upgrade main" in lab.run("python-main -c 'import tool'", 1)
    assert "You installed fast, tool for another Python" in " ".join(lab.run("gpulab-doctor main").split())
    assert "--without" in lab.run("PIP_FIND_LINKS=. gpulab-env upgrade main", 1)
    assert "fast tool; run: gpulab-env upgrade main" in lab.run("gpulab-env list")
    lab.run("gpulab-env upgrade main")
    assert lab.run("python-main -c 'import tool, fast'") == ""
    assert "No problem found" in lab.run("gpulab-doctor main")

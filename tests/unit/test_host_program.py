"""The host program as a host gets it, and those of its rules that no plan reaches."""

import ast
import json
import subprocess
import sys

import pytest

import tiny_windows
from gpulab.base.version import Version
from gpulab.host import bundle, program, switch
from gpulab.host.builds import manifest
from gpulab.host.errors import StepError
from gpulab.host.files import write_file
from gpulab.host.linux import published
from gpulab.host.windows import api, own_python
from gpulab.plan import installers
from helpers import BLANK, PROJECT, linux_root, sealed
from tiny_host import TinyHost, lab


@pytest.fixture
def root(tmp_path):
    root = linux_root(tmp_path / "root")
    root.write("claim", {"run": "run"})
    sealed(root, "toolkit", {"lib64/libcudart.so": "runtime", "include/cudnn.h": "stale"})
    return root


def test_the_script_runs_with_nothing_but_the_standard_library(tmp_path):
    script = bundle.script(False, str(tmp_path / "root"), "run", "claim", {"system": False, "holder": "'\"\\ é"})
    done = subprocess.run([sys.executable, "-I", "-S", "-"], input=script, text=True, capture_output=True, cwd=tmp_path)
    assert json.loads(done.stdout.removeprefix(program.RESULT)) == {"changed": True, "serial": ""}
    assert json.loads((tmp_path / "root/records/claim.json").read_text())["holder"] == "'\"\\ é"


def test_drift(root):
    def damage():
        return manifest.inspect(root, "toolkit").damage

    folder = root.build("toolkit")
    write_file(folder / "__pycache__/a.pyc", "")
    assert damage() == ""
    write_file(folder / "more.py", "")
    assert damage() == "more.py was added"
    (folder / "lib64/libcudart.so").write_text("")
    assert damage() == "lib64/libcudart.so was changed, and 1 more files differ"
    (folder / "include/cudnn.h").unlink()
    assert damage().startswith("include/cudnn.h was deleted")


def test_someone_elses_link_comes_back_and_their_folder_is_never_replaced(root, tmp_path):
    (tmp_path / "cuda").symlink_to("/elsewhere")
    links, files = {str(tmp_path / "cuda"): f"{root.path}/x"}, {str(tmp_path / "etc/new/file"): "text"}
    published.publish(root, "a", BLANK, links, files, {})
    assert published.is_intact(root.read("published/a"))
    (tmp_path / "etc/new/file").write_text("edited")
    assert not published.is_intact(root.read("published/a"))
    switch.withdraw(root, "a")
    assert (str((tmp_path / "cuda").readlink()), (tmp_path / "etc").exists()) == ("/elsewhere", False)
    with pytest.raises(StepError, match="in the way"):
        published.publish(root, "a", BLANK, {str(root.records): "x"}, {}, {})


def test_windows_variables_keep_what_is_foreign_and_come_back(in_memory):
    tiny, view = TinyHost(in_memory, "windows"), lab(os="windows", system_cuda="current")
    with tiny.machine():
        api.set_variable("CUDA_PATH", "theirs")
    before = tiny_windows.variables(in_memory)
    tiny.run("site", view)
    now = tiny_windows.variables(in_memory)
    assert now["Path"].startswith(f"{now['CUDA_PATH']}/bin;{before['Path']};{tiny.path}/bin;")
    with tiny.machine():
        api.set_variable("Path", before["Path"])
    assert tiny.plan("site", view).changes == ["conda and PATH for the host's users, with nvcc of current"]
    tiny.run("remove", view)
    assert (tiny_windows.variables(in_memory), tiny.path.exists()) == (before, False)
    assert list((in_memory / "ProgramData").iterdir()) == []


def test_gpulabs_own_python_takes_a_part_of_condas_and_knows_when_it_is_damaged(root, tmp_path, monkeypatch):
    wanted = ["python.exe", "python314.dll", "DLLs/_ssl.pyd", "Lib/json/tool.py", "Library/bin/libssl-3-x64.dll"]
    for name in (*wanted, "Lib/site-packages/conda/a.py", "Lib/test/a.py", "Library/bin/libmamba.dll", "python.pdb"):
        write_file(tmp_path / "conda" / name, "text")
    own_python.copy(tmp_path / "conda", own := tmp_path / "own")
    found = {path.relative_to(own).as_posix() for path in own.rglob("*.*")}
    assert found == {*wanted[:-1], "libssl-3-x64.dll", own_python.SIZES}
    monkeypatch.setattr(sys, "prefix", str(own))
    own_python.require_whole(root)
    (own / "Lib/json/tool.py").write_text("")
    with pytest.raises(SystemExit, match="is damaged"):
        own_python.require_whole(root)


@pytest.mark.parametrize(
    ("cuda", "has", "lacks"),
    [
        ("8.0", "compiler_8.0", "nvcc_8.0"),
        ("9.0", "compiler_9.0", "cupti_9.0"),
        ("11.2.2", "nvcc_11.2", "thrust_11.2"),
        ("11.8", "thrust_11.8", "Display.Driver"),
    ],
)
def test_windows_subpackages(cuda, has, lacks):
    names = installers.windows_subpackages(Version(cuda))
    assert has in names
    assert lacks not in names


@pytest.mark.parametrize(("pattern", "python"), [("instack/*.py", (3, 5)), ("host/**/*.py", (3, 8))])
def test_code_for_hosts_has_the_syntax_of_their_oldest_python(pattern, python):
    paths = list((PROJECT / "src/gpulab").glob(pattern))
    assert paths
    for path in paths:
        tree = ast.parse(path.read_text(), feature_version=python)
        assert python >= (3, 6) or not any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree))

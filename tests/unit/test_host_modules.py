"""The Linux modules' work, in a temporary folder."""

import ast
import hashlib
import io
import tarfile
import zipfile

import pytest
from ansible_collections.gpulab.stack.plugins.module_utils import manifest, published
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError, write_file

from ansible_collections.gpulab.stack.plugins.modules import overlay, switch
from gpulab.base.version import Version
from gpulab.plan import installers
from gpulab.plan.stacks import cuda_layout
from helpers import PROJECT


@pytest.fixture
def root(tmp_path):
    root = Root(str(tmp_path / "root"), "run")
    root.write("claim", {"run": "run"})
    manifest.seal(root, "toolkit", {"lib64/libcudart.so": "runtime", "include/cudnn.h": "stale"}, [])
    return root


def merge(root, archive):
    links = [{"pattern": "*", "folder": "", "name": ""}]
    params = {"build": "cuda", "uses": ["toolkit"], "toolkit": str(root.build("toolkit")), "links": links, "files": {}}
    overlay.act(
        root,
        params
        | {
            "archives": [str(archive)],
            "picks": cuda_layout.archive_picks("linux"),
            "expected": ["lib64/libcudnn.so.*"],
        },
    )
    return root.build("cuda")


@pytest.mark.parametrize(
    ("name", "top", "libraries"),
    [
        ("a.tgz", "cuda", "lib64"),
        ("a.tar.xz", "cudnn-linux-x86_64-8.9.7.29_cuda11-archive", "lib"),
        ("a.tgz", "../../out", "lib"),
    ],
)
def test_cudnn_is_merged_from_each_layout_and_the_toolkit_stays_whole(root, tmp_path, name, top, libraries):
    with tarfile.open(tmp_path / name, "w:xz" if name.endswith("xz") else "w:gz") as archive:
        for path in ("include/cudnn.h", f"{libraries}/libcudnn.so.8.9", f"{libraries}/libcudnn_static.a"):
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = 3
            archive.addfile(member, io.BytesIO(b"new"))
        link = tarfile.TarInfo(f"{top}/{libraries}/libcudnn.so.8")
        link.type, link.linkname = tarfile.SYMTYPE, "libcudnn.so.8.9"
        archive.addfile(link)
    folder = merge(root, tmp_path / name)
    assert sorted(path.name for path in folder.glob("lib64/*")) == ["libcudart.so", "libcudnn.so.8", "libcudnn.so.8.9"]
    assert (folder / "include/cudnn.h").read_text() == (folder / "lib64/libcudnn.so.8").read_text() == "new"
    assert (folder / "lib64/libcudart.so").stat().st_nlink == 2
    assert manifest.damage(root, "toolkit") == ""
    names = ("include/cudnn.h", "lib64/libcudart.so", "lib64/libcudnn.so.8.9")
    hashes = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
    assert manifest.recorded_hashes(root, "cuda") == hashes


def test_a_wrong_archive_is_named_and_completes_nothing(root, tmp_path):
    (tmp_path / "page.tgz").write_text("<html>Log in</html>")
    with pytest.raises(StepError, match="is no archive"):
        merge(root, tmp_path / "page.tgz")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    with pytest.raises(StepError, match="hold no lib64/libcudnn"):
        merge(root, tmp_path / "empty.zip")
    assert manifest.complete_builds(root) == ["toolkit"]


def test_drift(root):
    folder = root.build("toolkit")
    write_file(folder / "__pycache__/a.pyc", "")
    assert manifest.damage(root, "toolkit") == ""
    write_file(folder / "more.py", "")
    assert manifest.damage(root, "toolkit") == "more.py was added"
    (folder / "lib64/libcudart.so").write_text("")
    assert manifest.damage(root, "toolkit") == "lib64/libcudart.so was changed, and 1 more files differ"
    (folder / "include/cudnn.h").unlink()
    assert manifest.damage(root, "toolkit").startswith("include/cudnn.h was deleted")


def test_no_switch_without_a_pass(root):
    link = root.path / "envs/a"
    params = {
        "name": "a",
        "passes": ["toolkit"],
        "record": {"builds": ["toolkit"]},
        "links": {str(link): "x"},
        "files": {},
    }
    with pytest.raises(StepError, match="has not passed"):
        switch.act(root, params)
    assert not link.is_symlink()


def test_someone_elses_link_comes_back_and_their_folder_is_never_replaced(root, tmp_path):
    (tmp_path / "cuda").symlink_to("/elsewhere")
    published.publish(
        root, "a", {}, {str(tmp_path / "cuda"): f"{root.path}/x"}, {str(tmp_path / "etc/new/file"): "text"}
    )
    assert published.is_intact(root.read("published/a"))
    (tmp_path / "etc/new/file").write_text("edited")
    assert not published.is_intact(root.read("published/a"))
    published.withdraw(root, "a")
    assert (str((tmp_path / "cuda").readlink()), (tmp_path / "etc").exists()) == ("/elsewhere", False)
    with pytest.raises(StepError, match="in the way"):
        published.publish(root, "a", {}, {str(root.records): "x"}, {})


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


@pytest.mark.parametrize(
    ("pattern", "python"), [("src/gpulab/instack/*.py", (3, 5)), ("src/**/plugins/module*/*.py", (3, 8))]
)
def test_code_for_hosts_has_the_syntax_of_their_oldest_python(pattern, python):
    paths = list(PROJECT.glob(pattern))
    assert paths
    for path in paths:
        tree = ast.parse(path.read_text(), feature_version=python)
        assert python >= (3, 6) or not any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree))

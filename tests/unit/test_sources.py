"""Source packages, with no network and no sandbox: addresses, archives, metadata, and what hosts make of them."""

import io
import os
import tarfile
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpulab.base.errors import GpulabError, InputError
from gpulab.build import project, snapshot, variables
from gpulab.fetch.file import File
from gpulab.host.builds import nvcc
from gpulab.host.builds.layout import Linked
from gpulab.host.builds.prefix import Prefix
from gpulab.host.errors import StepError
from gpulab.host.linux import workshop
from gpulab.instack.extensions import runs_on
from gpulab.lock import model
from gpulab.lock.built import wheel_of
from gpulab.lock.model import Lock, SourceBuild
from gpulab.plan.site import plan_site
from gpulab.resolve.check import check
from gpulab.verify import extensions
from gpulab.versions_file import addresses
from helpers import CATALOG, GTX_1070, LOCK, host, linux_root, parse, working
from repositories import commit, git, package, write

ARCHIVE = File("pypi", "ops/ops-1.0.tar.gz", "a" * 64, 1)


def spec_with(entry, folder):
    return parse(f"stacks: {{a: {{pytorch: '2.5', packages: [{entry!r}]}}}}", folder).stacks["a"]


@pytest.mark.parametrize(
    ("entry", "plain", "address"),
    [
        ("clip @ git+https://example.org/clip.git", "clip", ("https://example.org/clip.git", "", "")),
        ("Clip[all]@git+https://u:p@example.org/c@v1/x", "Clip[all]", ("https://u:p@example.org/c", "v1/x", "")),
        ("c @ git+ssh://git@example.org/c#egg=c&subdirectory=py/", "c", ("ssh://git@example.org/c", "", "py")),
        ("c @ git+file:///srv/c@abc ; os_name == 'posix'", 'c; os_name == "posix"', ("file:///srv/c", "abc", "")),
    ],
)
def test_a_git_entry(entry, plain, address, tmp_path):
    spec = spec_with(entry, tmp_path)
    assert (spec.packages, *spec.addresses.values()) == ((plain,), addresses.Address(*address))
    assert "u:p" not in repr(spec) + next(iter(spec.addresses.values())).public


@pytest.mark.parametrize("written", ["./my ops", "my ops/", "file:my%20ops", ".\\my ops"])
def test_a_folder_entry(written, tmp_path):
    write(tmp_path / "my ops", {"setup.py": ""})
    text = f"stacks:\n  a:\n    jax: '0.12'\n    packages:\n      - ops @ {written}\n"
    assert parse(text, tmp_path).stacks["a"].addresses["ops"].folder.samefile(tmp_path / "my ops")


@pytest.mark.parametrize(
    "address",
    [
        "git+ext::sh -c id",
        "git+ssh://-oProxyCommand=id/x",
        "git+https://example.org/x@--upload-pack=id",
        "git+https://example.org/x#subdirectory=../..",
        "https://example.org/x.zip",
        "./absent",
    ],
)
def test_an_address_cannot_become_anything_else(address, tmp_path):
    with pytest.raises(InputError, match=r"is not (the address of|a folder with)"):
        spec_with(f"a @ {address}", tmp_path)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"@#/:.-[ ;\\é", "git+", "https://", "file:", "a", "subdirectory=", "%00"])))
def test_any_address_is_read_or_refused_plainly(tmp_path_factory, parts):
    with suppress(InputError):
        found = addresses.parse("".join(parts), tmp_path_factory.getbasetemp(), 1)
        assert found.folder or (addresses.git(found.public).ref == found.ref and not found.ref.startswith("-"))


def names_in(folder, tmp_path):
    snapshot.of_folder(folder, tmp_path / "made.tar")
    with tarfile.open(tmp_path / "made.tar") as archive:
        return {each.name.removeprefix("source/"): each.linkname for each in archive}


def test_a_folders_archive_has_its_sources_and_nothing_of_the_lab_or_outside(tmp_path):
    others = [
        "versions.yml",
        "versions.lock",
        "inventories/lab/hosts.yml",
        ".env",
        "build/x.o",
        "data/big",
        "e/pyvenv.cfg",
    ]
    folder = tmp_path / "ops"
    commit(folder, {"setup.py": "", "ops/build/__init__.py": "", ".gitignore": "data\n"})
    write(folder, dict.fromkeys([*others, "new.py"], ""))
    (folder / "link").symlink_to(tmp_path)
    expected = dict.fromkeys([".gitignore", "new.py", "ops/build/__init__.py", "setup.py"], "")
    assert names_in(folder, tmp_path) == expected | {"link": str(tmp_path)}
    before, content = (tmp_path / "made.tar").read_bytes(), snapshot.content_of(folder)
    os.utime(folder / "setup.py", (1, 1))
    (folder / "setup.py").chmod(0o600)
    write(folder, dict.fromkeys(others, "other"))
    names_in(folder, tmp_path)
    assert ((tmp_path / "made.tar").read_bytes(), snapshot.content_of(folder)) == (before, content)
    write(folder, {"new.py": "x"})
    assert snapshot.content_of(folder) != content


def test_a_folder_that_its_surrounding_repository_ignores_is_whole(tmp_path):
    commit(tmp_path / "lab", {".gitignore": "third_party\n"})
    assert names_in(write(tmp_path / "lab/third_party/ops", {"setup.py": ""}), tmp_path) == {"setup.py": ""}


def test_a_folder_past_the_limit_is_refused(tmp_path):
    with (write(tmp_path, {"setup.py": ""}) / "weights.pt").open("wb") as stream:
        stream.truncate(snapshot.MAX_BYTES + 1)
    with pytest.raises(GpulabError, match="limit for a package's source"):
        snapshot.content_of(tmp_path)


def test_a_commit_is_found_by_its_tag_or_its_start_and_has_the_tags_version(tmp_path):
    first = commit(tmp_path / "r", package("ops"))
    git(tmp_path / "r", "tag", "v1.2")
    second = commit(tmp_path / "r", {"more": ""})
    for ref, expected in {"v1.2": (first, "1.2"), first[:8]: (first, "1.2"), "": (second, "1.2.post1")}.items():
        assert snapshot.of_repository(addresses.Address((tmp_path / "r").as_uri(), ref), "", tmp_path / "a") == expected


def read(tmp_path, files):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"a-1/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return project.read(tmp_path / "a.tar.gz", "a 1")


INFO = {"PKG-INFO": "Name: A\nVersion: 1\n", "setup.py": ""}
EGG = "src/a.egg-info/"


@pytest.mark.parametrize(
    ("files", "requires"),
    [
        (INFO, None),
        (INFO | {f"{EGG}PKG-INFO": ""}, []),
        (INFO | {"PKG-INFO": "Name: a\nVersion: 1\nRequires-Dist: six>=1.1.*\n"}, ["six>=1.1"]),
        (
            INFO | {f"{EGG}PKG-INFO": "", f"{EGG}requires.txt": "six\n\n[x:os_name=='nt']\ntqdm\n"},
            ["six", 'tqdm; os_name == "nt" and extra == "x"'],
        ),
        ({"pyproject.toml": "\ufeff[project]\r\nname='a'\r\nversion='1'\r\ndependencies=['six']"}, ["six"]),
        ({"pyproject.toml": "[project]\nname='a'\nversion='1'\ndynamic=['dependencies']"}, None),
    ],
)
def test_metadata_is_read_where_the_files_have_it(tmp_path, files, requires):
    found = read(tmp_path, files).metadata
    assert (found and list(map(str, project.requirements(found.requires)))) == requires


@pytest.mark.parametrize("files", [{"README": ""}, {"pyproject.toml": "["}, {"pyproject.toml": "project = 1"}])
def test_an_archive_that_is_no_package_is_refused(tmp_path, files):
    with pytest.raises(GpulabError, match="The source of a 1 "):
        read(tmp_path, files)


def test_what_a_build_needs_is_read_from_its_setup_py(tmp_path):
    script = (
        "import os, numpy as np\ntry:\n    from torch.utils import x\nsetup(setup_requires=['psutil'], CUDAExtension)"
    )
    found = read(tmp_path, {"setup.py": script, "a.cu": ""})
    assert (found.imports, found.has_cuda) == ({"numpy", "torch"}, True)
    assert {each.name for each in found.build_requires} == {"psutil", "setuptools", "wheel"}
    assert not read(tmp_path, {"setup.py": "setup()", "kernels/at_run_time.cu": ""}).compiles


@pytest.mark.parametrize(
    ("top", "expected"),
    [("gpus: [RTX 3090, GTX 1080 Ti, RTX 3080]", "6.1 8.6"), ("", "5.0 6.0 7.0 7.5 8.0 8.6 9.0")],
)
def test_the_architectures_are_the_labs_or_else_the_variants(top, expected):
    report = check(parse(f"{top}\nstacks: {{a: {{pytorch: '2.5', os: linux}}}}"), CATALOG)
    assert report.stacks["a"]["linux"].architectures == tuple(expected.split())


def test_the_users_variables_win_over_the_catalogs():
    found = variables.for_build(CATALOG.build_recipes["flash-attn"], ["8.0", "8.6", "9.0"], {"FORCE_CUDA": "0"})
    assert (found["FLASH_ATTN_CUDA_ARCHS"], found["TORCH_CUDA_ARCH_LIST"]) == ("80;90", "8.0;8.6;9.0+PTX")
    assert (found["FLASH_ATTENTION_FORCE_BUILD"], found["FORCE_CUDA"]) == ("TRUE", "0")


@pytest.mark.parametrize(
    ("code", "cards"),
    [("sm_61", "6.1 6.2"), ("sm_80 compute_86", "8.0 8.6 9.0 12.0"), ("sm_90a compute_90a", "9.0"), ("", "")],
)
def test_which_cards_run_some_code(code, cards):
    known = ("6.0", "6.1", "6.2", "7.5", "8.0", "8.6", "9.0", "12.0")
    assert [each for each in known if runs_on(code.split(), each)] == cards.split()


def test_verification_fails_for_a_card_without_code_and_for_a_broken_nvcc():
    seen = {"gpu_code": {"ops": {"a.so": ["sm_80"], "b.so": []}}, "nvcc": {"status": 1, "output": "no cc1plus"}}
    code, compiler = extensions.checks(seen, ["7.5", "8.6"])
    assert "failed" in str(code) and "none for compute capability 7.5" in code.detail
    assert "failed" in str(compiler) and "no cc1plus" in compiler.detail
    assert "passed" in str(next(extensions.checks(seen, ["8.6"])))


def with_source(against, *more):
    entry = LOCK.stacks["current"]["linux"]
    build = SourceBuild("ops", against)
    entry = replace(entry, wheels=(*entry.wheels, ARCHIVE, *more), sources=(build,), build_tools=entry.python)
    return Lock({**LOCK.stacks, "current": {"linux": entry}}, LOCK.tools)


def test_a_host_gets_a_wheel_that_is_named_after_its_inputs():
    lock, other = (with_source({"architectures": each}) for each in ("7.5", "6.1 7.5"))
    assert model.loads(text := model.dumps(lock)) == lock and '"format": 3' in text
    plan, changed = (plan_site(host(lock=each, **working("580.126.09"))) for each in (lock, other))
    assert ARCHIVE not in plan.files and wheel_of(lock.stacks["current"]["linux"], "linux", ARCHIVE) in plan.files
    assert "with ops built from source" in " ".join(plan.changes)
    assert plan.environments != changed.environments
    with pytest.raises(GpulabError, match=r"ops is built for compute capability 7\.5, not for .*1070.* gpus: "):
        plan_site(host(lock=lock, pci_gpus=[GTX_1070], **working("580.126.09", GTX_1070)))


def test_an_older_locks_wheel_is_not_shared_with_another_stack():
    one, other = (
        with_source({}, *more).stacks["current"]["linux"] for more in ((), (replace(ARCHIVE, sha256="b" * 64),))
    )
    assert wheel_of(one, "linux", ARCHIVE) == wheel_of(other, "linux", ARCHIVE)
    assert len({wheel_of(replace(each, sources=()), "linux", ARCHIVE) for each in (one, other)}) == 2


def test_what_a_package_needs_of_the_system_is_planned_once_or_asked_for():
    lock = with_source({}, File("pypi", "pydot/pydot-4.0-py3-none-any.whl", "c" * 64, 1))
    facts = {"has_apt": True, **working("580.126.09")}
    assert plan_site(host(lock=lock, **facts)).system_packages == []
    plan = plan_site(host(lock=lock, lacks=["dot", "ffmpeg"], **facts))
    assert plan.system_packages == ["graphviz"] and "current: install graphviz (for pydot) with apt" in plan.changes
    plan = plan_site(host(settings={"system": False}, lock=lock, lacks=["dot"], **facts))
    assert plan.system_packages == [] and "Add to its conda_packages: graphviz." in " ".join(plan.notices)


def test_cuda_home_has_nvccs_headers_and_the_frameworks_libraries():
    prefix = Prefix("/b", False, "/b/bin/python", "3.12", b"")
    wheel, target = f"{prefix.site}/nvidia/cuda_runtime", "targets/x86_64-linux"
    names = ["bin/nvcc", "bin/x86_64-conda-linux-gnu-g++", "lib/libcudart.so.12"]
    names += [f"{top}/{name}" for top in (wheel, target) for name in ("include/cuda.h", "lib/libcudart.so.12")]
    found = nvcc.additions({name: Linked(name, None) for name in names}, prefix)
    assert found["cuda/include/cuda.h"].target == f"../../{target}/include/cuda.h"
    assert found["cuda/lib64/libcudart.so"].target == f"../../{wheel}/lib/libcudart.so.12"
    assert f"lib/{found['lib/libcudart.so.12'].target}" == f"{wheel}/lib/libcudart.so.12"
    assert nvcc.additions({"bin/python": Linked("", None)}, prefix) == {}


def test_a_link_that_a_build_leaves_as_its_wheel_is_not_followed(tmp_path):
    write(tmp_path, {"private": "text", "work/other": ""})
    (tmp_path / "work/result.whl").symlink_to(tmp_path / "private")
    with pytest.raises(StepError, match="left no wheel"):
        workshop.take(linux_root(tmp_path), {"to": str(tmp_path / "taken")})

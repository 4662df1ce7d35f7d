import json

import pytest

from gpulab.base.errors import InputError
from gpulab.base.version import Version
from gpulab.lock import model
from gpulab.lock.lab import Lab
from gpulab.lock.pypi import best_wheel
from helpers import CATALOG, LOCK, PROJECT, gpulab

TEXT = (PROJECT / "versions.lock").read_text()


def test_the_committed_lock_is_current_and_names_no_server():
    assert gpulab("lock", PROJECT / "versions.yml", "--check").exit_code == 0
    assert model.dumps(LOCK) == TEXT
    assert "://" not in TEXT


def test_a_lock_that_git_or_an_editor_saved_again(tmp_path):
    (tmp_path / "a.lock").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert model.load(tmp_path / "a.lock") == LOCK


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TEXT[:500], "damaged"),
        ("[]", "damaged"),
        (TEXT.replace('"name": "six/', '"name": "../'), "not a file of a known source"),
        (TEXT.replace('"sha256": "', '"sha256": "x', 1), "no SHA-256"),
        (TEXT.replace('"tensorflow": "2.22.0"', '"tensorflow": "$(id)"'), "damaged"),
        (json.dumps({"format": 4}), "Upgrade gpulab"),
    ],
    ids=range(6),
)
def test_a_damaged_lock_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        model.loads(text)


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ('"2.22"', '"2.21"', ["current"]),
        ('"2.22"', '"2.22"\n    packages: [six]', ["current"]),
        ("    os: [windows]\n", "", ["native"]),
        ('"2.22"', "2.22\n    env: {A: b}\n    optional: true", []),
        ("driver: auto", 'driver: "580"', []),
    ],
)
def test_only_an_edited_stack_is_stale(tmp_path, old, new, stale):
    (tmp_path / "versions.yml").write_text((PROJECT / "versions.yml").read_text().replace(old, new))
    assert Lab(tmp_path / "versions.yml").stale_stacks(LOCK) == stale
    (tmp_path / "versions.lock").write_text(TEXT)
    assert gpulab("lock", tmp_path / "versions.yml", "--check").exit_code == len(stale)


def test_the_wheel_that_the_host_would_take():
    tags = ["py3-none-any", "cp36-cp36m-manylinux1_x86_64", "cp36-cp36m-win_amd64", "cp36-cp36m-manylinux_2_34_x86_64"]
    names = [f"a-1-{tag}.whl" for tag in tags]
    assert [best_wheel(names, os, Version("3.6.15")) for os in ("linux", "windows")] == names[1:3]
    assert best_wheel(names[1:], "linux", Version("3.7")) is None


def test_every_catalog_row_has_a_source_and_every_vendor_file_is_nvidias():
    for table in CATALOG.folder.glob("*.csv"):
        assert all(row["source"] for row in CATALOG._rows(table.stem)), table
    assert all(file.url.split("/")[2].endswith(".nvidia.com") for file in CATALOG.vendor_files)
    assert len({file.name for file in CATALOG.vendor_files}) == len(CATALOG.vendor_files)


@pytest.mark.parametrize("example", sorted(PROJECT.glob("examples/*.yml")), ids=lambda path: path.name)
def test_the_examples_pass_on_both_systems(example):
    assert [gpulab("check", example, "--os", os).exit_code for os in ("linux", "windows")] == [0, 0]


@pytest.mark.parametrize(
    "path",
    [
        *(f"stacks/current/linux/{key}" for key in ("wheels", "python", "toolkit", "cudnn", "versions", "cuda_source")),
        "stacks/current/linux/versions/cuda",
        "tools/linux/programs",
        "tools/windows/conda",
    ],
)
def test_an_incomplete_lock_is_refused(path):
    data = part = json.loads(TEXT)
    *parents, last = path.split("/")
    for key in parents:
        part = part[key]
    del part[last]
    with pytest.raises(InputError, match="damaged"):
        model.loads(json.dumps(data))


@pytest.mark.parametrize("name", ["versions.yml", "versions.lock", "r.txt"])
def test_an_unfinished_merge_is_called_a_conflict(tmp_path, name):
    (tmp_path / "versions.yml").write_text("stacks: {a: {tensorflow: 2.21, requirements: r.txt}}\n")
    (tmp_path / "r.txt").touch()
    (tmp_path / name).write_bytes(b"\r\n<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> other\r\n")
    result = gpulab("lock", tmp_path / "versions.yml", "--check")
    assert result.exit_code == 2
    assert f"{name} has an unresolved merge conflict at line 2" in result.output

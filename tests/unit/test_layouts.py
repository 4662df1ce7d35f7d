"""Where the files of wheels, conda packages and cuDNN's archives go."""

import base64
import csv
import hashlib
import io
import json
import os
import subprocess
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiny_packages
from gpulab.base.errors import GpulabError
from gpulab.host.linux.system import Linux
from gpulab.host.store.zstd import Reader
from tiny_host import SITES, TinyHost, lab
from tiny_packages import PLACEHOLDER, Link, archive, conda, tarred, wheel, zipped, zstd

SITE = SITES["linux"]


@pytest.fixture
def built(in_memory):
    def build(os="linux", kind="env", **packages):
        view, entry = lab(os=os), tiny_packages.ENTRIES[os]
        more = {key: getattr(entry, key) * (key != "cudnn") + tuple(files) for key, files in packages.items()}
        tiny = TinyHost(in_memory, os)
        tiny.run("site", replace(view, lock=replace(view.lock, stacks={"current": {os: replace(entry, **more)}})))
        return next(tiny.path.glob(f"builds/{kind}-*"))

    return build


def test_every_part_of_a_wheel_has_its_place_and_its_row(built):
    parts = {"scripts/run": "#!python\nprint(1)", "scripts/sh": "#!/bin/sh", "headers/a.h": "", "data/share/a": "b"}
    parts |= {"purelib/pure.py": "def main(): print('ran')", "platlib/plat.py": ""}
    files = {f"Some_Tool-1.0.data/{name}": text for name, text in parts.items()}
    points = "[console_scripts]\n  Tool = pure:main [extra]\n../out = pure:main\n[other]\nno = pure:main\n"
    build = built(
        wheels=[wheel("Some_Tool", files | {"tests/test_a.py": "", "bad.py": "{% if %}"}, entry_points=points)]
    )
    assert (build / "bin/run").read_text() == f"#!{build}/bin/python\nprint(1)"
    assert sorted(path.name for path in build.glob("bin/*")) == ["Tool", "python", "run", "sh"]
    ran = subprocess.run(
        [build / "bin/python", build / "bin/Tool"], env={"PYTHONPATH": build / SITE}, capture_output=True
    )
    assert (ran.stdout, (build / "bin/Tool").stat().st_mode & 0o777) == (b"ran\n", 0o755)
    compiled = sorted(path.name.split(".")[0] for path in build.rglob("*.pyc"))
    assert (compiled[-3:], "_gpulab_startup" in compiled) == (["package", "plat", "pure"], True)
    assert all(name.startswith("_gpulab_") for name in compiled[:-3])
    rows = list(csv.reader((build / SITE / "Some_Tool-1.0.dist-info/RECORD").read_text().splitlines()))
    assert {"../../../share/a", "../../../include/python3.13/some_tool/a.h", "plat.py"} < {row[0] for row in rows}
    for name, digest, size in rows[:-1]:
        content = (build / SITE / name).read_bytes()
        encoded = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        assert (digest, int(size), (build / SITE / name).stat().st_mode & 0o044) == (
            f"sha256={encoded}",
            len(content),
            0o044,
        )


def test_large_files_are_unpacked_beside_the_small_ones(built, monkeypatch):
    monkeypatch.setattr("gpulab.host.store.unpack._LARGE", 500)
    files = {f"a/{number}": str(number) * number for number in range(100, 300)}
    build = built(wheels=[wheel("a", files)])
    assert {f"a/{path.name}": path.read_text() for path in (build / SITE / "a").iterdir()} == files


def test_pips_command_is_named_for_the_stacks_python(built):
    build = built(wheels=[wheel("pip", {}, entry_points="[console_scripts]\npip = a:b\npip3.8 = a:b")])
    assert sorted(path.name for path in build.glob("bin/pip*")) == ["pip", "pip3", "pip3.13"]


def test_a_command_for_windows_is_a_launcher_with_its_script(built):
    build = built("windows", wheels=[wheel("tool", {}, entry_points="[console_scripts]\ntool = a.b:c.d")])
    content = (build / "Scripts/tool.exe").read_bytes()
    assert content.startswith(f"t64#!{build}/python.exe\nPK".encode())
    assert b"from a.b import c\n" in zipfile.ZipFile(io.BytesIO(content)).read("__main__.py")
    assert ((build / "gpulab-launcher.exe").read_text(), (build / "python.exe").stat().st_nlink) == ("launcher", 1)


def test_a_wheel_takes_the_place_of_condas_package_of_that_project(built):
    theirs = {"site-packages/tools/old/a.py": "", "site-packages/tools-2.0-py3.egg-info/PKG-INFO": ""}
    build = built(python=[conda("tools", theirs, noarch="python")], wheels=[wheel("tools", {"tools/new.py": ""})])
    assert sorted(path.name for path in (build / SITE).glob("tools*")) == ["tools", "tools-1.0.dist-info"]
    assert sorted(path.name for path in (build / SITE / "tools").iterdir()) == ["__pycache__", "new.py"]


def test_wheels_that_overwrite_each_other_spoil_no_entry(built, in_memory):
    build = built(wheels=[wheel(name, {"both.py": name}) for name in ("first", "second")])
    assert (build / SITE / "both.py").read_text() == "second"
    assert sorted(path.read_text() for path in in_memory.glob("root/store/*/both.py")) == ["first", "second"]


@pytest.mark.parametrize(("needs", "named"), [("tensorflow<2.23,>=2.22", True), ("tensorflow-text", False)])
def test_pip_learns_that_a_flavour_is_tensorflow_where_a_package_asks_for_it(built, needs, named):
    build = built(wheels=[wheel("tensorflow_cpu", {}, "2.22.0"), wheel("b", {}, metadata=f"Requires-Dist: {needs}\n")])
    assert (build / SITE / "tensorflow-2.22.0.dist-info/METADATA").exists() == named


def test_cudnns_parts_get_their_full_names(built):
    build = built(wheels=[wheel("nvidia_cudnn_cu12", {"nvidia/cudnn/lib/libcudnn_ops.so.9": "ops"}, "9.10.2.21")])
    assert (build / "lib/libcudnn_ops.so.9.10.2").read_text() == "ops"


def test_a_conda_package_gets_the_builds_path_its_links_and_its_record(built):
    program = f"a\0{PLACEHOLDER}/lib:{PLACEHOLDER}/x\0rest".encode()
    files = {"lib/text": f"{PLACEHOLDER}/a", "lib/program": program, "lib64": Link("lib"), "lib/b": Link("text")}
    modes = {"lib/text": "text", "lib/program": "binary"}
    rows = [{"_path": name, "prefix_placeholder": PLACEHOLDER, "file_mode": mode} for name, mode in modes.items()]
    build = built(python=[conda("a", files, paths=rows), conda("b", {"lib64/through/a/link": "c"})])
    assert ((build / "lib/b").read_text(), (build / "lib/through/a/link").read_text()) == (f"{build}/a", "c")
    expected = f"a\0{build}/lib:{build}/x".encode().ljust(len(program) - 4, b"\0") + b"rest"
    assert (build / "lib/program").read_bytes() == expected
    record = json.loads((build / "conda-meta/a-1.0-0.json").read_text())
    assert (record["name"], record["channel"], record["files"]) == ("a", "conda-forge", sorted(files))
    assert not (build / "info").exists()


def test_a_package_from_before_2017(built):
    files = {"info/index.json": '{"name": "old"}', "a": "/opt/anaconda1anaconda2anaconda3", "b c": "/old"}
    content = tarred(files | {"info/has_prefix": 'a\n/old text "b c"\n'}, "bz2")
    build = built(python=[replace(archive("a", content), source="conda-forge", name="linux-64/old-1-0.tar.bz2")])
    assert (build / "a").read_text() == (build / "b c").read_text() == str(build)


def test_a_root_that_is_too_long_for_a_program_is_refused(built):
    row = {"_path": "a", "prefix_placeholder": "/short", "file_mode": "binary"}
    with pytest.raises(GpulabError, match="Choose a shorter gpulab_root"):
        built(python=[conda("a", {"a": "/short\0"}, paths=[row])])


@pytest.mark.parametrize(
    ("name", "top", "libraries"),
    [
        ("a.tgz", "cuda", "lib64"),
        ("a.tar.xz", "cudnn-linux-x86_64-8.9.7_cuda11-archive", "lib"),
        ("a.tgz", "../../out", "lib"),
    ],
)
def test_cudnn_is_merged_from_each_layout_and_the_store_keeps_no_more_of_it(built, in_memory, name, top, libraries):
    files = {"include/cudnn.h": "new", f"{libraries}/libcudnn.so.9.1": "new", f"{libraries}/libcudnn_static.a": ""}
    files |= {f"{libraries}/libcudnn_{part}.so.9": Link("libcudnn.so.9.1") for part in ("graph", "ops", "cnn", "adv")}
    content = tarred({f"{top}/{path}": each for path, each in files.items()}, "xz" if name.endswith("xz") else "gz")
    folder = built(kind="cuda", cudnn=[archive(name, content)])
    assert (folder / "include/cudnn.h").read_text() == (folder / "lib64/libcudnn_ops.so.9").read_text() == "new"
    assert ((folder / "lib64/libcudart.so.1").stat().st_nlink, list(in_memory.rglob("*.a"))) == (3, [])


@pytest.mark.parametrize(
    ("part", "file", "said"),
    [
        ("cudnn", archive("page.tgz", b"<html>Log in</html>"), "page.tgz is no archive"),
        ("cudnn", archive("empty.zip", zipped({})), "hold no include/cudnn.h"),
        ("wheels", replace(archive("a", b"text"), name="a-1-py3-none-any.whl"), "a-1-py3-none-any.whl is no wheel"),
        ("wheels", replace(archive("a", zipped({"a": ""})), name="a-1-py3-none-any.whl"), "it has no metadata"),
        ("wheels", wheel("a", {"../../../out": ""}), "would lie outside it"),
        ("python", conda("a", {"/out": ""}), "would lie outside it"),
        ("python", conda("a", {"bin/.a-post-link.sh": "echo no luck; exit 3"}), "sets up a failed .* 3:\nno luck"),
    ],
)
def test_a_wrong_archive_is_named_and_completes_nothing(built, in_memory, part, file, said):
    with pytest.raises(GpulabError, match=said):
        built(**{part: [file]})
    assert list(in_memory.glob("root/records/builds/env-*")) + list(in_memory.rglob("out")) == []


@given(st.binary(max_size=300), st.integers(1, 3000), st.integers(0, 10**6))
def test_zstandard_is_read_whole_from_any_place(piece, times, place):
    data = piece * times
    stream = io.BufferedReader(Reader(io.BytesIO(zstd(data)), Linux().library("zstd")))
    assert (stream.seek(min(place, len(data))), stream.read()) == (min(place, len(data)), data[place:])


def test_zstandard_that_is_damaged():
    with pytest.raises(EOFError, match="no Zstandard"):
        Reader(io.BytesIO(os.urandom(100)), Linux().library("zstd")).read()

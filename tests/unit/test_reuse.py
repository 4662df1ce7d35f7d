"""A new environment takes wheels from earlier ones. The Python and the installer are real, and the wheels are tiny."""

import json
import os
import platform
import subprocess
import venv
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import uv
from ansible_collections.gpulab.stack.plugins.module_utils import ahead, deletion, manifest, ownership, packages
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, StepError

from gpulab.base.text import size
from gpulab.instack import finish
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import instack_files
from helpers import after, host, working
from testlab.contents import contents, wheel

FIRST, SECOND, THIRD = (f"env-{digit * 12}-1" for digit in "abc")
SITE = finish.site_packages("")
WHEELS = {
    "big": {"big/__init__.py": "def main(): print('ran')\n", "big/data.bin": "x" * 9000, "big/tests/test_it.py": ""},
    "small": {"small.py": "value = 1\n"},
    "rival": {"big/data.bin": "y"},
}


@pytest.fixture
def root(tmp_path):
    root = Root(str(tmp_path / "a root"), "run")
    Path(root.program("")).mkdir(parents=True)
    Path(root.program("uv")).write_text(f'#!/bin/sh\nexec {uv.find_uv_bin()} "$@"\n')
    Path(root.program("uv")).chmod(0o755)
    return root


def build(root, name, wanted, sent, donors=(), meanwhile=lambda paths: None):
    paths = {each: root.path / f"cache/{each}-1.0-py3-none-any.whl" for each in wanted}
    for each, path in paths.items():
        path.unlink(missing_ok=True)
        if each in sent:
            wheel(path, WHEELS[each], {"big": "big:main"} if each == "big" else {})
    meanwhile(list(map(str, paths.values())))
    if not root.read(f"unfinished/{name}"):
        venv.create(root.build(name), symlinks=True)
        root.write(f"unfinished/{name}", {})
    step = {"build": name, "packages": list(map(str, paths.values())), "pip": "", "files": {}, "uses": []}
    reuse = {"donors": list(donors), "identities": {str(path): each for each, path in paths.items()}}
    result = packages.install_wheels(root, step | reuse | {"finisher": instack_files.finisher()}, lambda: None)
    return [Path(path).name.split("-")[0] for path in result["lacking"]]


def test_a_build_from_an_earlier_one_equals_one_from_nothing(root):
    build(root, FIRST, ["big"], ["big"])
    assert build(root, SECOND, ["big", "small"], ["small"], [FIRST]) == []
    assert (root.build(FIRST) / SITE / "big/data.bin").samefile(root.build(SECOND) / SITE / "big/data.bin")
    assert manifest.damage(root, FIRST) == ""
    deletion.delete(root, FIRST, keep_python=False)
    assert subprocess.check_output([root.build(SECOND) / "bin/big"]) == b"ran\n"
    taken = contents(root.build(SECOND))
    recorded = json.loads((root.records / f"builds/{SECOND}.hashes").read_text())
    assert recorded == {name: finish.sha256(str(root.build(SECOND) / name)) for name in recorded}
    deletion.delete(root, SECOND, keep_python=False)
    build(root, SECOND, ["big", "small"], ["big", "small"])
    assert taken == contents(root.build(SECOND))
    assert not list(root.build(SECOND).glob(f"{SITE}/big/tests/__pycache__"))


def _rot(path):
    """Damage that keeps the size and the time, so that only a hash shows it."""
    times, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: _rot(old / SITE / "big/data.bin"),
        lambda old: _rot(old / "bin/big"),
        lambda old: (old / SITE / "big/data.bin").chmod(0o666),
        lambda old: (old / SITE / "big/data.bin").unlink(),
    ],
)
def test_a_damaged_wheel_is_asked_for_and_its_damage_stays_behind(root, damage):
    build(root, FIRST, ["big", "small"], ["big", "small"])
    damage(root.build(FIRST))
    assert build(root, SECOND, ["big", "small"], [], [FIRST]) == ["big"]
    assert manifest.complete_builds(root) == [FIRST]
    assert build(root, SECOND, ["big", "small"], ["big"], [FIRST]) == []
    data = root.build(SECOND) / SITE / "big/data.bin"
    assert (data.read_text(), data.stat().st_mode & 0o022) == (WHEELS["big"]["big/data.bin"], 0)
    assert subprocess.check_output([root.build(SECOND) / "bin/big"]) == b"ran\n"


def test_bytecode_comes_along_unless_it_is_damaged(root):
    def bytecode(name):
        return next(root.build(name).glob(f"{SITE}/__pycache__/small.*.pyc"))

    build(root, FIRST, ["small"], ["small"])
    build(root, SECOND, ["small"], [], [FIRST])
    assert bytecode(FIRST).samefile(bytecode(SECOND))
    _rot(bytecode(FIRST))
    build(root, THIRD, ["small"], [], [FIRST])
    assert not bytecode(FIRST).samefile(bytecode(THIRD))


@pytest.mark.parametrize("note", ["", "[]", '{"small": 5}', '{"small": {}}', '{"small": {"small.py": ""}}'])
def test_a_damaged_note_offers_nothing(root, note):
    build(root, FIRST, ["small"], ["small"])
    (root.build(FIRST) / SITE / "small.py").unlink()
    (root.build(FIRST) / finish.NOTES / "wheels.json").write_text(note)
    assert build(root, SECOND, ["small"], [], [FIRST]) == ["small"]


def test_wheels_that_overwrite_each_other_are_not_handed_on_and_spoil_no_earlier_build(root):
    build(root, FIRST, ["big"], ["big"])
    build(root, SECOND, ["big", "rival"], ["rival"], [FIRST])
    assert (root.build(FIRST) / SITE / "big/data.bin").read_text() == WHEELS["big"]["big/data.bin"]
    assert build(root, THIRD, ["big"], [], [SECOND]) == ["big"]


@pytest.mark.parametrize(("text", "asked_for"), [("value = 2\n", ["small"]), ("value = 22\n", [])])
def test_a_wheel_with_a_wrong_record_installs_and_is_never_taken_on_its_word(root, text, asked_for):
    def alter(paths):
        with zipfile.ZipFile(paths[0]) as archive:
            members = {name: archive.read(name) for name in archive.namelist()} | {"small.py": text}
        with zipfile.ZipFile(paths[0], "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    build(root, FIRST, ["small"], ["small"], meanwhile=alter)
    assert ((root.build(FIRST) / SITE / "small.py").read_text(), manifest.damage(root, FIRST)) == (text, "")
    assert build(root, SECOND, ["small"], [], [FIRST]) == asked_for


def test_a_file_that_is_no_wheel_is_named(root, monkeypatch):
    monkeypatch.setitem(globals(), "wheel", lambda path, *_: path.write_text("<html>"))
    with pytest.raises(StepError, match=r"small-1\.0-py3-none-any\.whl is no wheel"):
        build(root, FIRST, ["small"], ["small"])


@pytest.mark.parametrize(("run", "used"), [("run", True), ("an earlier run", False)])
def test_wheels_that_this_run_unpacked_ahead_are_not_unpacked_again(root, run, used):
    unpacker = Root(str(root.path), run)

    def unpack(paths):
        ahead.start_wheels(unpacker, FIRST, platform.python_version(), paths)
        subprocess.run(["flock", ahead.place(unpacker, FIRST) / "lock", "true"], check=True)
        os.link(ahead.place(unpacker, FIRST) / "unused/big/data.bin", root.path / "witness")

    build(root, FIRST, ["big"], ["big"], meanwhile=unpack)
    assert (root.build(FIRST) / SITE / "big/data.bin").samefile(root.path / "witness") == used
    assert subprocess.check_output([root.build(FIRST) / "bin/big"]) == b"ran\n"
    made = contents(root.build(FIRST))
    deletion.delete(root, FIRST, keep_python=False)
    build(root, FIRST, ["big"], ["big"])
    assert made == contents(root.build(FIRST))


def test_a_build_does_what_failed_in_the_background(root):
    build(root, FIRST, ["small"], ["small"], meanwhile=lambda paths: ahead.start_wheels(root, FIRST, "none", paths))
    assert (root.build(FIRST) / SITE / "small.py").exists()


def test_tidying_waits_for_the_background_and_leaves_nothing(root):
    Path(root.program("uv")).write_text(f'#!/bin/sh\nsleep 0.3; mkdir -p "$HOME/late"; touch "{root.path}/ended"\n')
    ahead.start_wheels(root, FIRST, "3.13", [])
    ahead.clear(root, but=root.run)
    assert ahead.place(root, FIRST).exists()
    ownership.remove_downloads(root)
    assert [path.name for path in root.path.iterdir()] == ["ended"]


def _plan_with_offer(damage="", python=None, text=None):
    """A host whose one environment has all that the lock names, and is another stack's."""
    before = host(**working("580.142"))
    entry = before.lock.stacks["current"]["linux"]
    offer = {
        "python": python or entry.versions["python"].rpartition(".")[0],
        "wheels": {file.identity: file.package[0] == "six" for file in entry.wheels},
        "archives": [file.base_name for file in entry.python],
    }
    facts = after(before, plan_site(before)).facts
    builds = {name: "" for name in facts.builds if not name.startswith("env-")} | {FIRST: damage}
    facts = replace(facts, builds=builds, published={}, names={}, offers={FIRST: text or json.dumps(offer)})
    return plan_site(replace(before, facts=facts)), entry


def test_the_plan_sends_only_what_no_intact_build_offers():
    plan, entry = _plan_with_offer()
    assert (plan.reused, ", 0 MB, " in plan.changes[0]) == (list(entry.wheels), True)
    assert plan.unpack == []
    assert [file.package[0] for file in _plan_with_offer(python="3.9")[0].reused] == ["six"]
    for plan, _ in (_plan_with_offer(damage="a was changed"), _plan_with_offer(text="{")):
        assert (plan.reused, plan.download_after(0)) == (
            [],
            size(sum(file.size for file in entry.wheels + entry.python)),
        )
        assert [step["wheels"] for step in plan.unpack] == [step["packages"] for step in plan.wheels]

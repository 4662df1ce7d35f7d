"""Rules of upkeep that the scenarios do not reach."""

import errno
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from gpulab.base.errors import GpulabError
from gpulab.base.files import write_atomically
from gpulab.fetch.file import SOURCES
from gpulab.host import files, ownership, switch
from gpulab.host.claim import claim
from gpulab.host.linux import places, published
from gpulab.host.linux.system import Linux
from gpulab.host.look import root_facts
from gpulab.host.prune import prune
from gpulab.plan import variables
from gpulab.plan.settings import names
from gpulab.plan.site import plan_site
from gpulab.versions_file import variable
from helpers import BLANK, PROJECT, after, host, linux_root, sealed, working
from tiny_host import PACKAGE, TinyHost, lab

ENV, CUDA = "env-0123456789ab-1", "cuda-0123456789ab-1"
DRIVER = working("580.142")
CLAIM = {"system": False, "alive_url": "", "holder": ""}


@pytest.fixture(autouse=True)
def nobodys_folders(monkeypatch):
    monkeypatch.setattr(places, "of_users", list)


@pytest.fixture
def root(tmp_path):
    root = linux_root(tmp_path / "root")
    claim(root, CLAIM)
    return root


@pytest.fixture
def disk_events(monkeypatch):
    """What is flushed and what is renamed, in order."""
    events, fsync, rename, flush = [], os.fsync, os.replace, Linux.flush
    name_of = lambda descriptor: Path(os.readlink(f"/proc/self/fd/{descriptor}")).name  # noqa: E731
    monkeypatch.setattr(os, "fsync", lambda each: (events.append(f"flush {name_of(each)}"), fsync(each)))
    monkeypatch.setattr(os, "replace", lambda old, new: (events.append(f"name {Path(new).name}"), rename(old, new)))
    monkeypatch.setattr(Linux, "flush", lambda *each: (events.append("flush all"), flush(*each)))
    return events


def test_all_that_a_switch_depends_on_is_on_the_disk_before_it(root, disk_events):
    sealed(root, ENV, {"python": ""})
    published.publish(root, "a", BLANK, {str(root.path / "envs/a"): str(root.build(ENV))}, {}, {})
    order = ["flush all", f"flush .{ENV}.manifest.gpulab", f"name {ENV}.manifest", "flush builds"]
    order += ["flush .a.json.gpulab", "name a.json", "flush published", "name a", "flush envs"]
    remaining = iter(disk_events)
    assert [event for event in order if event not in remaining] == []


def test_a_repair_replaces_no_file_before_the_new_one_is_on_the_disk(tmp_path, disk_events):
    tiny = TinyHost(tmp_path)
    tiny.run("site", lab())
    shutil.rmtree(tiny.path / "store")
    (tiny.path / "envs/current" / PACKAGE).write_text("damage")
    disk_events.clear()
    tiny.run("site", lab())
    assert disk_events.index("flush all") < disk_events.index("name content")


def test_the_lock_is_on_the_disk_before_it_has_its_name(tmp_path, disk_events):
    write_atomically(tmp_path / "versions.lock", "{}")
    assert disk_events == [f"flush .versions.lock.{os.getpid()}", "name versions.lock", f"flush {tmp_path.name}"]


def test_a_link_keeps_its_build_and_that_builds_parts_when_no_record_names_them(root):
    for build, uses in ((CUDA, []), (ENV, [CUDA]), ("env-0123456789ab-2", [])):
        sealed(root, build, {"file": ""}, uses)
    (root.path / "envs").mkdir()
    (root.path / "envs/main").symlink_to(root.build(ENV))
    nothing = {"withdraw": [], "keep": [], "everything": False, "force": False}
    assert prune(root, nothing)["removed"] == ["env-0123456789ab-2"]
    (root.records / f"builds/{ENV}.manifest").unlink()
    assert prune(root, nothing)["removed"] == []
    assert root_facts(root)["builds"][ENV] == f"the manifest of {ENV} is gone"


def test_an_empty_folder_that_was_there_before_is_used_and_stays(tmp_path):
    (tmp_path / "tmp").mkdir()
    root = linux_root(tmp_path)
    assert ownership.foreign_entries(root) == []
    claim(root, CLAIM)
    prune(root, {"withdraw": [], "keep": [], "everything": True, "force": False})
    assert list(tmp_path.iterdir()) == [tmp_path / "tmp"]


def test_a_claim_on_a_full_disk_ends_when_another_run_takes_over(root, monkeypatch):
    def full(path, text):
        raise OSError(errno.ENOSPC, "No space left on device")

    first, second = (linux_root(root.path, run) for run in ("first", "second"))
    monkeypatch.setattr(files, "write_file", full)
    claim(first, CLAIM)
    assert first.is_claimed
    claim(second, CLAIM)
    assert (first.is_claimed, second.is_claimed) == (False, True)


def test_a_line_in_a_systems_file_comes_and_goes_and_the_rest_stays(root, tmp_path):
    path = tmp_path / "bashrc"
    path.write_bytes(b"caf\xe9\n")
    path.chmod(0o640)
    published.publish(root, "a", BLANK, {}, {}, {str(path): "ours", str(tmp_path / "zshenv"): "ours"})
    assert (path.read_bytes(), (tmp_path / "zshenv").exists()) == (b"caf\xe9\nours\n", False)
    (tmp_path / "zshenv").touch()
    assert not published.is_intact(root.read("published/a"))
    path.write_bytes(path.read_bytes() + b"later\n")
    switch.withdraw(root, "a")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"caf\xe9\nlater\n", 0o640)


def test_someone_elses_command_keeps_its_name():
    plan = plan_site(host(foreign_commands=["python-current"], **DRIVER))
    assert "/usr/bin/python-current" not in plan.switches[0]["links"]
    assert "someone else's program" in plan.notices[0]
    assert "/usr/bin/python-current" in plan_site(host(**DRIVER)).switches[0]["links"]


def test_smart_app_control_stops_a_build_and_not_a_finished_host():
    with pytest.raises(GpulabError, match="Smart App Control is on"):
        plan_site(host("windows", smart_app_control=True, **DRIVER))
    before = host("windows", **DRIVER)
    assert plan_site(after(before, plan_site(before), smart_app_control=True)).group == "gpulab_idle"


def test_a_changed_hook_is_written_and_verified_and_builds_nothing():
    before = host(**DRIVER)
    done = after(before, plan_site(before))
    plan = plan_site(replace(done, facts=replace(done.facts, hooks={done.active("current")["env"]: {}})))
    assert (plan.files, plan.recipes, len(plan.refreshes), len(plan.verifications)) == ([], [], 1, 1)


@pytest.mark.parametrize("value", ["", " ", ",", [""], "''", ["", " "]])
def test_an_empty_string_is_never_an_empty_list(value):
    with pytest.raises(GpulabError, match="gpulab_stacks is an empty string"):
        names(value, "gpulab_stacks")
    assert names([], "") == names("[]", "") == ()


def test_hosts_know_every_folder_of_downloads(root):
    for source in SOURCES:
        (root.path / "cache" / source).mkdir(parents=True)
    assert {path.name for path in ownership.downloads(root)} == set(SOURCES)


def test_the_known_variables_are_those_of_the_argument_specs():
    specs = (yaml.safe_load(path.read_text()) for path in PROJECT.glob("roles/*/meta/argument_specs.yml"))
    options = {name for spec in specs for name in spec["argument_specs"]["main"]["options"]}
    assert {name for name in options if name.startswith("gpulab_")} == variables.KNOWN
    assert list(variables.misspelt(dict.fromkeys([*options, "gpulab_plan", "other"]))) == []
    assert "Did you mean 'gpulab_root'?" in next(variables.misspelt({"GPULAB_ROOT": 1}))


def test_the_versions_variable_gives_what_the_file_does():
    text, lock = (PROJECT / "versions.yml").read_text(), Path("/lab/other.json")
    for value in (yaml.safe_load(text), text):
        found = variable.parse(value, lock)
        assert (found.stacks, found.lock_path) == (host().file.stacks, lock)
    with pytest.raises(GpulabError, match=r"In gpulab_versions: 'python' is an unquoted number"):
        variable.parse({"stacks": {"a": {"tensorflow": "2.10", "gpu_memory": 0.5, "python": 3.10}}}, lock)


def test_every_build_with_other_file_times_gets_a_new_manifest():
    before = host(**DRIVER)
    done = after(before, plan_site(before))
    plan = plan_site(replace(done, facts=replace(done.facts, stale_manifests=list(done.facts.builds))))
    assert {step["build"] for step in plan.refreshes} == set(done.facts.builds)
    assert any(build.startswith("conda-") for build in done.facts.builds)

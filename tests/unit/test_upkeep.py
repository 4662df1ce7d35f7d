"""Rules of upkeep that the scenarios do not reach."""

import errno
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.gpulab.stack.plugins.module_utils import manifest, ownership, places, published
from ansible_collections.gpulab.stack.plugins.module_utils import root as root_module
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, write_file
from ansible_collections.gpulab.stack.plugins.module_utils.root_facts import root_facts
from gpulab.instack.frameworks.flavours import name_the_flavour

from ansible_collections.gpulab.stack.plugins.modules import claim, prune
from gpulab.base.errors import GpulabError
from gpulab.base.files import write_atomically
from gpulab.fetch.file import SOURCES
from gpulab.plan import variables
from gpulab.plan.settings import names
from gpulab.plan.site import plan_site
from gpulab.versions_file import variable
from helpers import PROJECT, after, host, working

ENV, CUDA = "env-0123456789ab-1", "cuda-0123456789ab-1"
DRIVER = working("580.142")
CLAIM = {"system": False, "alive_url": "", "holder": ""}


@pytest.fixture(autouse=True)
def nobodys_folders(monkeypatch):
    monkeypatch.setattr(places, "of_users", list)


@pytest.fixture
def root(tmp_path):
    root = Root(str(tmp_path / "root"), "run")
    claim.act(root, CLAIM)
    return root


@pytest.fixture
def disk_events(monkeypatch):
    """What is flushed and what is renamed, in order."""
    events, fsync, rename, flush = [], os.fsync, os.replace, manifest._flush_disk
    name_of = lambda descriptor: Path(os.readlink(f"/proc/self/fd/{descriptor}")).name  # noqa: E731
    monkeypatch.setattr(os, "fsync", lambda each: (events.append(f"flush {name_of(each)}"), fsync(each)))
    monkeypatch.setattr(os, "replace", lambda old, new: (events.append(f"name {Path(new).name}"), rename(old, new)))
    monkeypatch.setattr(manifest, "_flush_disk", lambda each: (events.append("flush all"), flush(each)))
    return events


def test_all_that_a_switch_depends_on_is_on_the_disk_before_it(root, disk_events):
    write_file(root.build(ENV) / "python", "")
    manifest.seal(root, ENV, {}, [])
    published.publish(root, "a", {}, {str(root.path / "envs/a"): str(root.build(ENV))}, {})
    order = ["flush all", f"flush .{ENV}.manifest.gpulab", f"name {ENV}.manifest", "flush builds"]
    order += ["flush .a.json.gpulab", "name a.json", "flush published", "name a", "flush envs"]
    remaining = iter(disk_events)
    assert [event for event in order if event not in remaining] == []


def test_the_lock_is_on_the_disk_before_it_has_its_name(tmp_path, disk_events):
    write_atomically(tmp_path / "versions.lock", "{}")
    assert disk_events == [f"flush .versions.lock.{os.getpid()}", "name versions.lock", f"flush {tmp_path.name}"]


def test_a_link_keeps_its_build_and_that_builds_parts_when_no_record_names_them(root):
    for build, uses in ((CUDA, []), (ENV, [CUDA]), ("env-0123456789ab-2", [])):
        manifest.seal(root, build, {"file": ""}, uses)
    (root.path / "envs").mkdir()
    (root.path / "envs/main").symlink_to(root.build(ENV))
    nothing = {"withdraw": [], "keep": [], "everything": False, "force": False}
    assert prune.act(root, nothing)["removed"] == ["env-0123456789ab-2"]
    (root.records / f"builds/{ENV}.manifest").unlink()
    assert prune.act(root, nothing)["removed"] == []
    assert root_facts(root)["builds"][ENV] == f"the manifest of {ENV} is gone"


def test_an_empty_folder_that_was_there_before_is_used_and_stays(tmp_path):
    (tmp_path / "tmp").mkdir()
    root = Root(str(tmp_path), "run")
    assert ownership.foreign_entries(root) == []
    claim.act(root, CLAIM)
    prune.act(root, {"withdraw": [], "keep": [], "everything": True, "force": False})
    assert list(tmp_path.iterdir()) == [tmp_path / "tmp"]


def test_a_claim_on_a_full_disk_ends_when_another_run_takes_over(root, monkeypatch):
    def full(path, text):
        raise OSError(errno.ENOSPC, "No space left on device")

    first, second = (Root(str(root.path), run) for run in ("first", "second"))
    monkeypatch.setattr(root_module, "write_file", full)
    claim.act(first, CLAIM)
    assert first.is_claimed
    claim.act(second, CLAIM)
    assert (first.is_claimed, second.is_claimed) == (False, True)


def test_a_line_in_a_systems_file_comes_and_goes_and_the_rest_stays(root, tmp_path):
    path = tmp_path / "bashrc"
    path.write_bytes(b"caf\xe9\n")
    path.chmod(0o640)
    published.publish(root, "a", {}, {}, {}, {str(path): "ours", str(tmp_path / "zshenv"): "ours"})
    assert (path.read_bytes(), (tmp_path / "zshenv").exists()) == (b"caf\xe9\nours\n", False)
    (tmp_path / "zshenv").touch()
    assert not published.is_intact(root.read("published/a"))
    path.write_bytes(path.read_bytes() + b"later\n")
    published.withdraw(root, "a")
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
    assert (plan.files, plan.wheels, len(plan.refreshes), len(plan.verifications)) == ([], [], 1, 1)


@pytest.mark.parametrize("value", ["", " ", ",", [""], "''", ["", " "]])
def test_an_empty_string_is_never_an_empty_list(value):
    with pytest.raises(GpulabError, match="gpulab_stacks is an empty string"):
        names(value, "gpulab_stacks")
    assert names([], "") == names("[]", "") == ()


def test_hosts_know_every_folder_of_downloads():
    windows = next(PROJECT.glob("src/**/Ownership.psm1")).read_text()
    listed = re.findall(r"'([\w-]+)'", re.search(r"Downloads = .*", windows)[0])
    assert {*SOURCES, "programs"} <= set(root_module.DOWNLOAD_FOLDERS) == set(listed)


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


@pytest.mark.parametrize(("needs", "named"), [("tensorflow<2.23,>=2.22", True), ("tensorflow-text", False)])
def test_pip_learns_that_a_flavour_is_tensorflow_where_a_package_asks_for_it(tmp_path, needs, named):
    site = tmp_path / "lib/python{}.{}/site-packages".format(*sys.version_info)
    write_file(site / "tensorflow_cpu-2.22.0.dist-info/METADATA", "Name: tensorflow_cpu\n")
    write_file(site / "tf_keras-2.22.0.dist-info/METADATA", f"Name: tf_keras\nRequires-Dist: {needs}\n")
    name_the_flavour(str(site))
    assert (site / "tensorflow-2.22.0.dist-info/METADATA").exists() == named


def test_every_build_with_other_file_times_gets_a_new_manifest():
    before = host(**DRIVER)
    done = after(before, plan_site(before))
    plan = plan_site(replace(done, facts=replace(done.facts, stale_manifests=list(done.facts.builds))))
    assert {step["build"] for step in plan.refreshes} == set(done.facts.builds)
    assert any(build.startswith("conda-") for build in done.facts.builds)

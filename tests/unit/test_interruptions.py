"""A tiny host, through random upkeep, damage, users' work and kills.

A kill is real: each run is a process of its own, which ends itself just before one of its file operations.
GPULAB_INTERRUPTIONS=1000 runs on until there have been that many on each system.
"""

import json
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import tiny_windows
from gpulab.base.errors import GpulabError
from gpulab.host import records
from gpulab.host.builds import manifest
from gpulab.host.files import write_file
from tiny_host import SITES, HostFailedError, TinyHost, corrupt, lab

FOREIGN = (
    "notes.txt",
    "bin/tool",
    "builds/thesis/data",
    "cache/pip/a",
    "envs/mine/b",
    "personal/c",
    "tmp/work/d",
    "store/e",
)
CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.link", "os.chmod", "os.utime"}
KILLED, COUNTS = 137, Counter()
KILL = st.none() | st.integers(1, 40) | st.integers(1, 250) | st.integers(1, 600)


def die_before(number):
    counter = count(1)

    def watch(event, arguments):
        writes = event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and next(counter) == number:
            os._exit(KILLED)

    sys.addaudithook(watch)


def in_a_process(work, kill):
    """What `work` returns, or None if it was killed."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            die_before(kill)
            os.write(writing, json.dumps(work()).encode())
        except BaseException:
            os.write(writing, traceback.format_exc().encode())
            os._exit(1)
        os._exit(0)
    os.close(writing)
    with open(reading) as stream:
        said = stream.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, KILLED), said
    return None if status else json.loads(said)


class Upkeep(RuleBasedStateMachine):
    os = "linux"

    def __init__(self):
        super().__init__()
        self.host = TinyHost(Path(tempfile.mkdtemp(dir="/dev/shm")), self.os)
        self.lab = partial(lab, os=self.os)
        self.path, self.live, self.builds = self.host.path, self.host.live, self.host.builds
        self.pin, self.may_be_absent = 0, True
        self.planted, self.inside = set(), set()  # Users' files in the root, and in builds.
        self.venvs = {}  # The files that each needs.
        self.damaged = set()  # So that a look shows it.
        self.corrupted = set()  # So that only reading the files does.
        self.half_lost = set()  # One of its two lists of files is damaged.
        self.failed = None  # The live build, after a verification has failed it.
        self.lost_both = False  # A record and its copy. Nothing then proves whose the files are that they listed.
        self.stale_pin = None  # What a second checkout has, while the host's records prove that it is behind.

    def teardown(self):
        shutil.rmtree(self.host.folder)

    def live_pin(self):
        folder = self.path / "builds" / str(self.live())
        texts = (path.read_text() for path in folder.glob(f"{SITES[self.os]}/_gpulab_settings.py"))
        return next((int(text.partition("'PIN': '")[2][0]) for text in texts), None)

    def sharing(self, path):
        contents = {build: self.host.content(build) for build in self.builds()}
        return {build for build, each in contents.items() if each.exists() and each.samefile(path)}

    def is_damaged(self, build):
        return bool(manifest.inspect(self.host.root(), build).damage)

    def run(self, purpose, kill, checkout=None):
        """The table by stack, or None after a kill or a refusal."""
        try:
            plan = self.host.plan(purpose, checkout or self.lab(self.pin))
        except GpulabError as error:
            self.refused(purpose, error)
            return None
        self.may_be_absent |= purpose == "remove"
        table = in_a_process(lambda: self.carry_out(purpose, plan), kill)
        COUNTS["interruptions" if table is None else "whole runs"] += 1
        return table or None

    def carry_out(self, purpose, plan):
        try:
            return self.host.carry_out(purpose, plan)
        except HostFailedError as error:
            assert purpose == "remove"
            assert "in use by the environment" in str(error)
            assert self.venvs
            return {}

    def refused(self, purpose, error):
        COUNTS["refusals"] += 1
        if "did not make" not in error.cause:
            assert purpose != "site"
            assert "cannot be read" in error.cause or "is damaged" in error.cause
            return
        assert self.planted or self.inside or self.lost_both
        shutil.rmtree(self.path)
        self.planted, self.inside = set(), set()

    @initialize(pins=st.lists(st.integers(0, 2), max_size=3))
    def start(self, pins):
        for pin in pins:
            self.repin(pin, None)

    @rule(pin=st.integers(0, 2), kill=KILL)
    def repin(self, pin, kill):
        self.pin, before = pin, self.live()
        if (table := self.run("site", kill)) is None:
            return
        result = table["current"]["result"]
        if table["current"]["state"] == "failed":
            COUNTS["failed runs"] += 1
            assert self.host.lacks_a_library or self.corrupted
            assert self.live() == before or result == "live, but import of cv failed"
            return
        self.may_be_absent = False
        assert not self.is_damaged(self.live())
        if self.failed:
            assert not self.host.lacks_a_library or self.live() != self.failed
            assert self.host.works(self.live()) or self.live() != self.failed
        if result in ("rolled back", "verified; rolled back"):
            assert self.live() == before
        else:
            assert (result, self.live_pin()) == ("verified", pin)
        self.failed = None
        assert self.host.plan("site", self.lab(pin)).group == "gpulab_idle"

    @rule(kill=KILL, cause=st.sampled_from(["content", "library"]))
    def fail_a_verification(self, kill, cause):
        if not (build := self.live()) or build in self.half_lost:
            return
        if cause == "library":
            self.host.lacks_a_library = True
        else:
            if not self.host.content(build).exists():
                return
            corrupt(self.host.content(build))
            self.corrupted |= self.sharing(self.host.content(build))
        table = self.run("verify", kill)
        if table and table["current"]["result"] != "not installed":
            COUNTS["failed verifications"] += 1
            assert table["current"]["state"] == "failed"
            self.failed = build

    @rule()
    def install_the_library(self):
        self.host.lacks_a_library = False

    @rule(step=st.integers(1, 2), kills=st.tuples(KILL, KILL))
    def run_from_a_second_checkout(self, step, kills):
        """A colleague's copy has the host's state at first, and is then left behind."""
        if self.stale_pin is None and self.live_pin() == self.pin and not self.is_held():
            table = self.run("site", kills[0], self.lab(self.pin, checkout=f"copy {next(self.host.runs)}"))
            if table and table["current"]["result"] == "verified":
                self.stale_pin = self.pin
                self.repin((self.pin + step) % 3, kills[1])
        if self.stale_pin is not None and self.live_pin() not in (None, self.stale_pin) and not self.is_held():
            COUNTS["stale runs"] += 1
            with pytest.raises(GpulabError, match="by the first checkout"):
                self.host.plan("site", self.lab(self.stale_pin, checkout="second"))
            self.stale_pin = None

    @rule(kill=KILL)
    def roll_back(self, kill):
        """After a kill, the administrator runs it again."""
        before = self.live()
        was_held = self.is_held()
        table = self.run("rollback", kill) or self.run("rollback", None)
        if table and table["current"]["result"] == "rolled back":
            assert (self.live() == before) == was_held or before is None
        elif not (table and table["current"]["state"] == "failed"):
            assert self.live() == before

    def is_held(self):
        return bool(self.host.seen(self.lab()).facts.published.get("current", {}).get("held"))

    @rule(kill=KILL)
    def kill_a_rollback(self, kill):
        self.run("rollback", kill)

    @rule(kill=KILL)
    def prune(self, kill):
        before, live, target = self.builds(), self.live(), self.rollback_target()
        table = self.run("prune", kill)
        assert (self.live(), self.rollback_target()) == (live, target)
        if table:
            assert table["(builds)"]["result"].startswith(f"{len(before - self.builds())} removed")
            named = table["(builds)"]["advice"]
            assert [
                each for each in self.inside if each.parts[-3] not in self.builds() and str(each.parent) not in named
            ] == []
            root = self.host.root()
            used = {key for build in self.builds() for key in manifest.recipe(root, build).get("entries", [])}
            assert {path.name.removesuffix(".json") for path in self.path.glob("store/*")} - {"e"} <= used

    def rollback_target(self):
        try:
            switches = self.host.plan("rollback", self.lab(self.pin)).switches
        except GpulabError:
            return None
        return next((step["record"]["builds"] for step in switches if step["name"] == "current"), None)

    @rule(kill=KILL, users_agree=st.booleans())
    def remove(self, kill, users_agree):
        if users_agree:
            shutil.rmtree(self.host.folder / "home", ignore_errors=True)
            self.venvs = {}
        self.stale_pin = self.failed = None
        if table := self.run("remove", kill):
            assert not self.venvs
            left = {path for path in self.path.rglob("*") if not path.is_dir() or path.is_symlink()}
            assert left == self.planted | self.inside or self.lost_both
            remains = any(self.path.glob("*")) if self.lost_both else bool(left)  # Also folders that are empty.
            assert self.lost_both or tiny_windows.variables(self.host.folder) == tiny_windows.FOREIGN
            assert ("left in place" in table["(builds)"]["advice"]) == remains

    @rule(choice=st.integers(0, 50), text=st.sampled_from(["", "{", "[]", "{}", '{"format": 1}', "\0\0", None]))
    def damage_a_record(self, choice, text):
        if paths := sorted(self.path.glob("records/**/*.json")) + sorted(self.path.glob("records/builds/*")):
            path = paths[choice % len(paths)]
            if path.parent.name == "builds":
                if path.stem in self.half_lost | self.corrupted or path.suffix == ".pruned":
                    return  # With no list of its files left, nothing tells whose they are, or what they held.
                self.half_lost |= set() if path.suffix == ".recipe" else {path.stem}
                self.damaged |= {path.stem} if path.suffix == ".manifest" else set()
            if text is not None:
                path.write_text(text)
            elif path.name != "serial.json":
                path.unlink()
            if path.parent.name in ("published", "copies"):
                self.lost_both |= not records.published(self.host.root(), path.stem)
            if path.name == "origins.json" or self.lost_both:
                self.stale_pin = None

    def complete_build(self, choice):
        builds = manifest.complete_builds(self.host.root())
        return self.path / "builds" / builds[choice % len(builds)] if builds else None

    @rule(choice=st.integers(0, 50), how=st.sampled_from(["content", "mode", "deletion", "a user's file"]))
    def change_a_build(self, choice, how):
        build = self.complete_build(choice)
        if (
            not build
            or not (content := self.host.content(build.name)).exists()
            or (how, self.os) == ("mode", "windows")
        ):
            return
        COUNTS[f"changes of a build: {how}"] += 1
        self.damaged |= self.sharing(content) if how in ("content", "mode") else {build.name}
        if how == "content":
            content.write_text("x" * content.stat().st_size)
            os.utime(content, (0, next(self.host.runs)))
        elif how == "mode":
            content.chmod(0o640)
        elif how == "deletion":
            content.unlink()
        else:
            self.inside.add(build / "nltk_data/corpus")
            write_file(build / "nltk_data/corpus", "someone's work")

    @rule(choice=st.integers(0, 200), how=st.sampled_from(["deleted", "emptied", "all of it"]))
    def damage_the_store(self, choice, how):
        """As a power cut may, or an administrator who frees the disk. The builds' own links stay."""
        if paths := sorted(
            path for path in self.path.glob("store/**/*") if path.is_file() and path not in self.planted
        ):
            COUNTS["damages of the store"] += 1
            for path in paths if how == "all of it" else [paths[choice % len(paths)]]:
                path.unlink()
                if how == "emptied":
                    path.touch()

    @rule(with_packages=st.booleans())
    def make_a_venv(self, with_packages):
        """It is never run, so it leaves no note."""
        if self.live():
            COUNTS["venvs"] += 1
            folder = self.host.venv(f"venv-{next(self.host.runs)}", with_packages)
            self.venvs[folder] = [folder / "python"] + [
                self.path / "builds" / self.live() / SITES[self.os] / "package.py"
            ] * with_packages

    @rule()
    def plant_files(self):
        if (self.path / "records/serial.json").exists():
            self.planted = {self.path / name for name in FOREIGN}
            for path in self.planted:
                write_file(path, "someone's work")

    @invariant()
    def every_name_leads_to_a_whole_build(self):
        for builds in (self.damaged, self.corrupted):
            builds &= self.builds()
        # A repair ends the excuse.
        self.corrupted = {build for build in self.corrupted if not self.host.works(build)}
        self.damaged = {build for build in self.damaged if self.is_damaged(build) or not self.host.works(build)}
        assert self.live() or self.may_be_absent
        root = self.host.root()
        waiting = list(root.system.names(root).values())
        while waiting:
            build = waiting.pop()
            assert root.build(build).exists()
            if build not in self.damaged:
                assert self.host.works(build) or build in self.corrupted
                assert not self.is_damaged(build)
                waiting += manifest.uses(root, build)

    @invariant()
    def users_work_is_intact(self):
        assert {path.read_text() for path in self.planted | self.inside} <= {"someone's work"}
        assert [path for paths in self.venvs.values() for path in paths if not path.exists()] == []


class UpkeepOfWindows(Upkeep):
    os = "windows"


@pytest.mark.parametrize("machine", [Upkeep, UpkeepOfWindows])
def test_upkeep_under_kills_and_damage(machine):
    COUNTS.clear()
    options = settings(
        max_examples=8,
        stateful_step_count=20,
        derandomize=False,
        phases=[Phase.generate],  # Shrinking a failure takes minutes.
        suppress_health_check=list(HealthCheck),
    )
    for number in count():
        run_state_machine_as_test(seed(number)(machine), settings=options)
        if COUNTS["interruptions"] >= int(os.environ.get("GPULAB_INTERRUPTIONS", "20")):
            break
    print(dict(COUNTS))


def test_prune_refuses_beforehand_what_the_host_would_refuse_halfway(tmp_path):
    host = TinyHost(tmp_path)
    host.run("site", lab())
    for path in [*host.path.glob("records/builds/cuda-*.manifest"), host.path / "profile.sh"]:
        path.unlink()
    with pytest.raises(GpulabError, match=r"Nothing was changed, because a record of \S+ cannot be read"):
        host.plan("prune", lab())
    host.run("site", lab())
    assert host.run("prune", lab())

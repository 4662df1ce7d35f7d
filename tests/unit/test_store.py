"""A host gets each package once, builds share it, and its damage is repaired in every build that has it."""

import errno
import json
import marshal
import os
import py_compile
import shutil
from functools import partial
from pathlib import Path

import pytest

import tiny_host
from gpulab.base.errors import GpulabError
from gpulab.host.builds import manifest
from gpulab.host.commands import execute
from gpulab.host.errors import StepError
from gpulab.host.store import entries
from tiny_host import SITES, TinyHost, corrupt
from tiny_packages import conda, wheel

TIMESTAMP = py_compile.PycInvalidationMode.TIMESTAMP
EXTRA, OTHER = wheel("extra", {"extra.py": "A = 1"}), wheel("other", {"other.py": ""})


@pytest.fixture(params=["linux", "windows"])
def tiny(in_memory, request):
    tiny = TinyHost(in_memory, request.param)
    tiny.lab = partial(tiny_host.lab, os=request.param)
    tiny.run("site", tiny.lab())
    return tiny


def site(tiny, build=None):
    return tiny.path / "builds" / (build or tiny.live()) / SITES[tiny.os]


def state(table):
    return table["current"]["result"]


def is_idle(tiny, view):
    return tiny.plan("site", view).group == "gpulab_idle"


def test_only_what_the_host_lacks_is_sent_and_the_rest_is_shared_with_its_bytecode(tiny):
    first = site(tiny)
    tiny.run("site", tiny.lab(wheels=(EXTRA,)))
    assert tiny.sent == ["extra"]
    (bytecode,) = first.glob("__pycache__/package.*.pyc")
    for path in (first / "package.py", bytecode):
        assert path.samefile(site(tiny) / path.relative_to(first))
    tiny.run("site", tiny.lab(1, wheels=(EXTRA,)))
    assert (tiny.sent, (site(tiny) / "extra.py").read_text()) == ([], "A = 1")
    assert not (tiny.path / "cache").exists()


def append(path):
    with path.open("a") as stream:
        stream.write("more")


@pytest.mark.parametrize(("damage", "sent"), [(append, ["package"]), (os.remove, [])])
def test_one_package_mends_the_live_build_and_the_rollback_target(tiny, damage, sent):
    old = tiny.live()
    tiny.run("site", tiny.lab(1))
    builds = tiny.builds()
    for build in (old, tiny.live()):
        damage(tiny.content(build))
    with pytest.raises(GpulabError, match=r"previous build of current is damaged.*Run site\.yml"):
        tiny.plan("rollback", tiny.lab(1))
    assert f"repair {old} (" in str(tiny.plan("site", tiny.lab(1)).changes)
    assert (state(tiny.run("site", tiny.lab(1))), tiny.sent, tiny.builds()) == ("verified", sent, builds)
    assert (tiny.content(old).samefile(tiny.content(tiny.live())), is_idle(tiny, tiny.lab(1))) == (True, True)
    assert (state(tiny.run("rollback", tiny.lab(1))), tiny.live()) == ("rolled back", old)
    assert tiny.works(old)


def test_a_toolkits_file_is_mended_in_the_cuda_folder_too(tiny):
    builds = tiny.builds()
    (toolkit,), (overlay,) = ([each for each in builds if each.startswith(kind)] for kind in ("toolkit", "cuda"))
    append(tiny.content(overlay))
    assert (state(tiny.run("site", tiny.lab())), tiny.sent, tiny.builds()) == ("verified", ["toolkit"], builds)
    assert tiny.content(overlay).samefile(tiny.content(toolkit))


def test_a_stacks_python_and_a_file_with_its_path_come_back_with_no_download(tiny):
    build = tiny.path / "builds" / tiny.live()
    venv = tiny.venv("mine")
    (venv / "python").resolve().unlink()
    (build / "lib/prefix").write_text("")
    assert (state(tiny.run("site", tiny.lab())), tiny.sent) == ("verified", [])
    assert ((venv / "python").exists(), (build / "lib/prefix").read_text()) == (True, str(build))
    assert is_idle(tiny, tiny.lab())


def test_a_repair_leaves_a_rollback_in_place(tiny):
    old = tiny.live()
    tiny.run("site", tiny.lab(1))
    tiny.run("rollback", tiny.lab(1))
    append(tiny.content(old))
    assert (state(tiny.run("site", tiny.lab(1))), tiny.live()) == ("verified; rolled back", old)


def test_damage_that_only_a_hash_shows_is_not_inherited_and_is_mended_where_it_is(tiny):
    old = tiny.live()
    corrupt(tiny.content(old))
    assert (state(tiny.run("site", tiny.lab(1))), tiny.sent) == ("verified", ["package"])
    assert (tiny.warnings, bool(tiny.works(old))) == (["its copy of package is damaged, so that is sent again."], True)


def test_a_file_that_nothing_has_touched_is_not_read_again(in_memory, monkeypatch):
    tiny, read = TinyHost(in_memory), []
    tiny.run("site", tiny_host.lab())
    for path in tiny.path.glob("records/builds/*.recipe"):  # The clock is too coarse for so quick a build.
        os.utime(path, (0, path.stat().st_mtime + 1))
    monkeypatch.setattr(entries, "_restore", lambda path, file: read.append(path) or True)
    tiny.run("site", tiny_host.lab(1))
    assert read == []


def test_broken_bytecode_is_compiled_again_for_every_build(tiny):
    (bytecode,) = site(tiny).glob("__pycache__/package.*.pyc")
    for pin in (1, 2):  # So it is neither the live build's nor the previous one's.
        tiny.run("site", tiny.lab(pin))
    good = bytecode.read_bytes()
    bytecode.write_bytes(good[:-20])
    tiny.lacks_a_library = True
    tiny.run("verify", tiny.lab(2))
    tiny.lacks_a_library = False
    assert ".pyc was changed" in tiny.plan("site", tiny.lab(2)).changes[0]
    tiny.run("site", tiny.lab(2))
    assert (marshal.loads(bytecode.read_bytes()[16:]).co_name, tiny.sent) == ("<module>", [])


def test_a_new_release_compiles_only_the_files_that_have_changed(tiny):
    same = {f"many/same{number}.py": f"A = {number}" for number in range(50)}
    tiny.run("site", tiny.lab(wheels=(wheel("many", same | {"many/changed.py": "A = 'old'"}),)))
    old = tiny.live()
    (damaged,) = site(tiny).glob("many/__pycache__/same1.*.pyc")
    damaged.write_bytes(damaged.read_bytes()[:-1])
    tiny.run("site", tiny.lab(wheels=(wheel("many", same | {"many/changed.py": "A = 'new'"}, "2.0"),)))
    for name, value, build in (("same0", 0, old), ("same1", 1, tiny.live()), ("changed", "new", tiny.live())):
        (compiled,) = site(tiny).glob(f"many/__pycache__/{name}.*.pyc")
        content, source = compiled.read_bytes(), site(tiny) / f"many/{name}.py"
        own = Path(py_compile.compile(source, tiny.folder / "own.pyc", invalidation_mode=TIMESTAMP)).read_bytes()
        code = marshal.loads(content[16:])
        exec(code, found := {})
        assert (content[:16], found["A"], build in code.co_filename) == (own[:16], value, True)


def test_a_package_that_only_an_old_build_has_is_fetched_and_its_loss_stops_nothing(tiny):
    tiny.run("site", tiny.lab(wheels=(EXTRA,)))
    path = site(tiny) / "extra.py"
    tiny.run("site", tiny.lab(1))
    append(path)
    tiny.unavailable = {"extra"}
    assert state(tiny.run("site", tiny.lab(1))) == "verified"
    assert "stays damaged. extra-1.0-py3-none-any.whl is no longer offered" in tiny.warnings[0]
    tiny.unavailable = set()
    tiny.run("site", tiny.lab(1))
    assert (path.read_text(), tiny.sent) == ("A = 1", ["extra"])


def test_a_build_that_someone_has_added_to_is_replaced_from_the_store(tiny):
    old = site(tiny)
    (old / "theirs.py").touch()
    assert (state(tiny.run("site", tiny.lab())), tiny.sent) == ("verified", [])
    assert (site(tiny) != old, (old / "theirs.py").exists()) == (True, True)


def test_builds_from_before_the_store_are_mended_by_the_new_builds_packages(tiny):
    old = tiny.live()
    tiny.run("site", tiny.lab(1))
    shutil.rmtree(tiny.path / "store")
    for path in tiny.path.glob("records/builds/*.recipe"):
        path.unlink()
    assert is_idle(tiny, tiny.lab(1))
    append(tiny.content(old))
    tiny.run("site", tiny.lab(1))
    assert (state(tiny.run("rollback", tiny.lab(1))), tiny.live()) == ("rolled back", old)
    assert tiny.works(old)


def test_a_rollback_target_that_cannot_be_mended_is_not_dropped_in_silence(tiny):
    old = site(tiny)
    tiny.run("site", tiny.lab(1))
    for folder in (old, site(tiny)):
        (folder / "theirs.py").touch()
    tiny.run("site", tiny.lab(1))
    with pytest.raises(GpulabError, match=r"previous build of current is damaged: .*theirs\.py was added"):
        tiny.plan("rollback", tiny.lab(1))


@pytest.mark.parametrize("record", ["", "{}", '{"files": {"a": 1}, "links": {}, "run": ""}', None])
def test_an_entry_without_a_whole_record_is_sent_again(tiny, record):
    path = tiny.path / "store" / f"{tiny.lab().lock.stacks['current'][tiny.os].wheels[0].sha256[:32]}.json"
    path.unlink() if record is None else path.write_text(record)
    assert (state(tiny.run("site", tiny.lab(1))), tiny.sent) == ("verified", ["package"])


def test_files_get_their_times_back_after_a_restore_so_that_their_bytecode_holds(tiny):
    path = site(tiny) / "package.py"
    before = path.stat().st_mtime
    for each in (*tiny.path.glob("builds/**/*"), *tiny.path.glob("store/**/*")):
        os.utime(each, follow_symlinks=False)
    assert tiny.plan("site", tiny.lab()).changes == []
    tiny.run("site", tiny.lab())
    assert (path.stat().st_mtime, is_idle(tiny, tiny.lab())) == (before, True)


def test_prune_leaves_no_entry_that_nothing_uses_and_no_file_that_is_not_its_own(tiny):
    (tiny.path / "store/theirs").touch()
    tiny.run("site", tiny.lab(wheels=(EXTRA,)))
    for pin in (1, 2):
        tiny.run("site", tiny.lab(pin, wheels=(OTHER,)))
    tiny.run("prune", tiny.lab(2, wheels=(OTHER,)))
    names = {path.name[:32] for path in tiny.path.glob("store/*")}
    assert (EXTRA.sha256[:32] in names, OTHER.sha256[:32] in names, "theirs" in names) == (False, True, True)
    used = {key for build in tiny.builds() for key in manifest.recipe(tiny.root(), build)["entries"]}
    assert set(entries.keys(tiny.root())) <= used
    assert state(tiny.run("site", tiny.lab(3, wheels=(OTHER,)))) == "verified"
    assert tiny.sent == []


def test_a_large_package_is_linked_whole_and_mended(tiny):
    view = tiny.lab(wheels=(wheel("large", {f"large/{each % 7}/{each}.h": str(each) for each in range(2100)}),))
    tiny.run("site", view)
    (site(tiny) / "large/3/2096.h").unlink()
    assert (state(tiny.run("site", view)), tiny.sent) == ("verified", [])
    found = {int(path.read_text()): path.stat().st_nlink for path in site(tiny).glob("large/*/*.h")}
    assert found == dict.fromkeys(range(2100), 2)


def test_a_disk_without_hard_links_gets_copies(tiny, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    assert state(tiny.run("site", tiny.lab(1))) == "verified"
    assert (tiny.content(tiny.live()).stat().st_nlink, is_idle(tiny, tiny.lab(1))) == (1, True)


def test_a_write_error_that_the_disk_reports_once_leaves_the_build_incomplete(tiny, monkeypatch):
    live, complete = tiny.live(), manifest.complete_builds(tiny.current)
    errors = [OSError(errno.EIO, "Input/output error")]

    def flush(self, folder, names):
        if errors:
            raise errors.pop()

    monkeypatch.setattr(type(tiny.current.system), "flush", flush)
    with pytest.raises(GpulabError, match="Input/output error"):
        tiny.run("site", tiny.lab(1))
    assert (tiny.live(), manifest.complete_builds(tiny.current)) == (live, complete)


def test_what_a_script_has_written_is_never_mended_away(in_memory):
    script = '#!/bin/bash\necho "$PKG_NAME" >"$PREFIX/lib/cache"; echo hello >"$PREFIX/.messages.txt"'
    view = tiny_host.lab(conda=(conda("fonts", {"bin/.fonts-post-link.sh": script, "lib/cache": "empty"}),))
    tiny = TinyHost(in_memory)
    tiny.run("site", view)
    build = tiny.path / "builds" / tiny.live()
    append(tiny.content(build.name))
    tiny.run("site", view)
    assert (tiny.live(), tiny.sent, (build / "lib/cache").read_text()) == (build.name, ["package"], "fonts\n")
    assert not (build / ".messages.txt").exists()
    (build / "lib/cache").unlink()
    tiny.run("site", view)
    assert (tiny.live() != build.name, tiny.sent) == (True, [])


def test_a_role_that_is_given_one_stack_builds_and_switches_that_alone(in_memory):
    plan = TinyHost(in_memory).plan("site", tiny_host.lab(names=("current", "second")))
    plan.stacks = list(plan.builds)
    assert plan.chosen(["Second"]) == ["second"]
    with pytest.raises(GpulabError, match="Did you mean 'second'"):
        plan.chosen(["secnd"])
    assert [step["name"] for step in plan.switches_for(["second"], [])] == ["second"]
    assert [step["name"] for step in plan.switches_for(plan.stacks, [])] == ["current", "second", "_shared"]
    assert plan.switches_for(plan.stacks, [plan.builds["current"][-1]]) == []
    assert [file.package[0] for file in plan.downloads(["cudnn"])] == ["cudnn"]


def test_a_program_that_fails_on_a_full_disk_says_so(tmp_path):
    table = "echo 'OSError: [Errno 28] No space left on device'; seq 50; exit 1"
    with pytest.raises(StepError, match=r"Building failed, because the disk of \S+ is full. Free some space"):
        execute("Building", ["sh", "-c", table], tmp_path, {})
    with pytest.raises(StepError, match="failed with exit status 1"):
        execute("Building", ["false"], tmp_path, {})


def test_a_recipe_holds_no_address(tiny):
    assert "://" not in json.dumps(manifest.recipe(tiny.root(), tiny.live())["recipe"]["packages"])

"""prune.yml, rollback.yml and remove.yml do only what they were clearly asked to, and spare users' work."""

import os
import struct
from dataclasses import replace
from datetime import timedelta

import pytest

import tiny_packages
from gpulab.base.errors import GpulabError
from gpulab.host.files import write_file
from gpulab.plan import variables
from gpulab.plan.rows import before_prune
from gpulab.plan.upkeep import removal
from tiny_host import PACKAGE, TinyHost, lab


@pytest.fixture
def tiny(in_memory):
    tiny = TinyHost(in_memory)
    tiny.run("site", lab())
    return tiny


def repin_twice_and_prune(tiny):
    for pin in (1, 2):
        tiny.run("site", lab(pin))
    return tiny.run("prune", lab(2))["(builds)"]


def remove(tiny, view, *names):
    return tiny.carry_out("remove", removal.plan_remove(tiny.seen(view), names))


def test_a_venv_that_nobody_knows_of_keeps_its_python_and_the_packages_go(tiny, in_memory):
    build = tiny.path / "builds" / tiny.live()
    venv = tiny.venv("plain").rename(in_memory / "on another disk")
    assert repin_twice_and_prune(tiny)["result"].startswith("1 removed")
    assert ((venv / "python").exists(), (build / PACKAGE).exists()) == (True, False)
    assert tiny.run("prune", lab(2))["(builds)"]["result"].startswith("0 removed")
    tiny.run("site", lab(0))
    assert tiny.live() != build.name
    tiny.run("remove", lab(0))
    assert not tiny.path.exists()


def test_a_venv_on_the_stacks_packages_is_found_though_it_never_ran(tiny):
    build, venv = tiny.path / "builds" / tiny.live(), tiny.venv("projects/thesis/.venv", with_packages=True)
    assert f"is kept for the environment '{venv}'" in repin_twice_and_prune(tiny)["advice"]
    assert (build / PACKAGE).exists()


def test_a_note_does_not_keep_the_build_that_a_venv_had_before_it_was_made_anew(tiny):
    note = tiny.path / "personal" / f"{tiny.live()}.00000000"
    tiny.run("site", lab(1))
    note.write_text(str(tiny.venv("mine", with_packages=True)))
    assert repin_twice_and_prune(tiny)["result"].startswith("1 removed")


def test_a_plain_venv_stops_removal(tiny):
    venv = tiny.venv("plain")
    repin_twice_and_prune(tiny)
    with pytest.raises(GpulabError, match=f"in use by the environment '{venv}'"):
        tiny.run("remove", lab(2))


@pytest.mark.parametrize("place", ["nltk_data", "lib/python3.13/site-packages/mine", "envs"])
def test_a_users_files_inside_a_stack_are_kept_and_named(tiny, place):
    folder = tiny.path / "builds" / tiny.live() / place
    write_file(folder / "corpora/words", "someone's work")
    write_file(folder.parent / "__pycache__/a.cpython-313.pyc", "")
    assert repin_twice_and_prune(tiny)["advice"].endswith(f"left in place: {folder}.")
    assert tiny.run("remove", lab(2))["(builds)"]["advice"].endswith(f"left in place: {folder}.")
    assert [path for path in tiny.path.rglob("*") if path.is_file()] == [folder / "corpora/words"]


@pytest.mark.parametrize("optional", [False, True])
def test_no_stack_is_withdrawn_while_its_successor_is_not_installed(tiny, optional):
    typo = lab(names=("curent",))
    typo = replace(
        typo, file=replace(typo.file, stacks={"curent": replace(typo.file.stacks["curent"], optional=optional)})
    )
    with pytest.raises(GpulabError, match="would withdraw current, while curent is not installed"):
        tiny.plan("prune", typo)


def test_an_optional_stack_that_does_not_fit_holds_no_prune_up(tiny):
    other = lab(names=("other",))
    spec = replace(other.file.stacks["other"], optional=True, os=("windows",))
    assert tiny.plan("prune", replace(other, file=replace(other.file, stacks={"other": spec}))).withdrawals


def test_a_withdrawn_stack_can_be_had_back_for_two_weeks_with_no_download(tiny):
    def later(days):
        view = lab(names=())
        return replace(view, checkout=replace(view.checkout, now=view.checkout.now + timedelta(days=days)))

    build = tiny.live()
    assert "its build stays until" in tiny.plan("prune", later(0)).notices[0]
    for days in (0, 13):
        tiny.run("prune", later(days))
    assert (tiny.live(), tiny.plan("site", lab()).files) == (None, [])
    tiny.run("prune", later(15))
    assert build not in tiny.builds()


@pytest.mark.parametrize("withdrawn", [False, True])
def test_one_stack_is_removed_and_nothing_else(tiny, withdrawn):
    for pin in (1, 2):
        tiny.run("site", lab(pin))
    others = tiny.builds()
    tiny.run("site", lab(3, ("course",)))
    if withdrawn:
        tiny.run("prune", lab(2))
        others &= tiny.builds()
    remove(tiny, lab(2), "Course")
    assert (tiny.live("course"), tiny.builds()) == (None, others)
    assert remove(tiny, lab(2), "course")["course"]["result"] == "not installed"
    assert tiny.plan("site", lab(2)).group == "gpulab_idle"


@pytest.mark.parametrize(("names", "said"), [(["curent"], "Did you mean 'current'"), ([], "names no stack")])
def test_an_unclear_choice_removes_nothing(tiny, names, said):
    with pytest.raises(GpulabError, match=said):
        remove(tiny, lab(), *names)


@pytest.mark.parametrize(
    ("purpose", "extra", "said"),
    [
        ("rollback", {"gpulab_rolback": "course"}, "Did you mean 'gpulab_rollback'"),
        ("prune", {"GPULAB_STACKS": "course"}, "Did you mean 'gpulab_stacks'"),
        ("remove", {"gpulab_stacks": "course"}, "does not read gpulab_stacks. Leave it out. gpulab_remove names"),
        ("remove", {"gpulab_rollback": ["course"]}, "does not read gpulab_rollback"),
        ("rollback", {"gpulab_remove": "course"}, "does not read gpulab_remove"),
        ("prune", {"gpulab_remove": "course"}, "does not read gpulab_remove"),
        ("rollback", {"gpulb_rollback": "corse"}, "does not read gpulb_rollback"),
        ("remove", {"only": "main,Course"}, "does not read only"),
        ("remove", {"_raw_params": "course"}, "does not read _raw_params"),
    ],
)
def test_a_variable_that_is_not_understood_stops_a_playbook_that_destroys(purpose, extra, said):
    with pytest.raises(GpulabError, match=said):
        variables.require_clear(purpose, extra, extra, ["main", "course"])
    variables.require_clear("site", extra, extra, ["main", "course"])


@pytest.mark.parametrize(
    ("purpose", "inventory", "extra"),
    [
        ("remove", {"gpulab_stacks": ["main"]}, {"gpulab_remove_in_use": True, "gpulab_root": "/srv/x", "ticket": 7}),
        ("remove", {}, {"awx_project_scm_branch": "main"}),
        ("rollback", {"gpulab_rollback": "{{ which }}"}, {"which": "course"}),
        ("rollback", {}, {"gpulab_stacks": "course"}),
        ("prune", {}, {"gpulab_stacks": []}),
    ],
)
def test_variables_that_are_understood(purpose, inventory, extra):
    assert variables.require_clear(purpose, inventory | extra, extra, ["main", "course"]) is None


@pytest.mark.parametrize("exists", [False, True])
def test_a_default_acl_above_the_root_opens_nothing(tmp_path, exists):
    everyone = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", tag, 7, 2**32 - 1) for tag in (0x01, 0x04, 0x20))
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", everyone)
    except OSError:
        pytest.skip("This file system has no ACLs.")
    tiny = TinyHost(tmp_path / "new")
    if exists:
        tiny.folder.mkdir(0o755)
        tiny.path.mkdir(0o755)
    tiny.run("site", lab())
    open_to_all = [path for path in tmp_path.rglob("*") if not path.is_symlink() and path.stat().st_mode & 0o022]
    assert open_to_all == [tiny.path / "personal"]


def test_check_mode_tells_whose_environments_keep_a_build_and_what_that_takes(tiny):
    extra = tiny_packages.wheel("extra", {"extra/data": "x" * 3_000_000})
    tiny.run("site", lab(5, wheels=(extra,)))
    build, venvs = tiny.live(), [tiny.venv(name, with_packages=True) for name in ("first", "second")]
    (tiny.path / "personal" / f"{build}.00000000").write_text(str(venvs[0]))
    for pin in (6, 7):
        tiny.run("site", lab(pin))
    (kept,) = tiny.seen(lab(7)).facts.kept
    assert (kept["build"], kept["path"], kept["bytes"] // 10**6) == (build, str(venvs[0]), 3)
    before, keep = tiny.builds(), tiny.plan("prune", lab(7)).keep_builds
    going, row = before_prune(tiny.on_host("prune_preview", keep=keep, everything=False, force=False))
    assert (row["result"], tiny.builds()) == ("1 would be removed, 0 MB", before)
    assert going["advice"].startswith("A build of current, Python 3.13")
    for text in (f"{build} is kept for", *(f"'{venv}' of " for venv in venvs), "That takes 3 MB."):
        assert text in row["advice"]


def test_a_build_that_only_an_environment_keeps_gets_the_current_hook(tiny):
    hook = tiny.path / "builds" / tiny.live() / PACKAGE.replace("package.py", "_gpulab_startup.py")
    (tiny.path / "personal" / f"{tiny.live()}.00000000").write_text(str(tiny.venv("mine", with_packages=True)))
    for pin in (1, 2):
        tiny.run("site", lab(pin))
    current = hook.read_text()
    hook.write_text("of an earlier release")
    tiny.run("site", lab(2))
    assert hook.read_text() == current

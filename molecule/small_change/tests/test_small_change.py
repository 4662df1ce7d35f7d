"""The tests run in order."""

import os
import re

from testlab import small
from testlab.base import write
from testlab.contents import contents
from testlab.scenarios.small_change import HOST
from testlab.scenarios.small_change import SCENARIO as LAB

ANSIBLES_OWN = 3e6  # Its modules go over the same link.


def change(**env):
    """The run, and the bytes that went to the host."""
    LAB.versions_file.write_text(small.versions(env=env))
    before = HOST.received()
    return LAB.site().succeeded("main verified"), HOST.received() - before


def live():
    return HOST.path(HOST.output("readlink -f /opt/gpulab/envs/main"))


def test_a_first_run_on_a_slow_link_shows_its_progress_and_no_task_that_went_well():
    small.lock_without_extras(LAB.versions_file)
    with HOST.limited("200mbit"):
        run = LAB.site().succeeded("small-change will change:", "PLAY RECAP", "main verified")
    assert re.search(r"small-change: Bring the files .*, \d+ MB of \d+ MB, about \d+ s left\)", run.output), run
    assert not re.search(r"TASK \[|PLAY \[|Validating|Deprecat|\x1b", run.output), run
    assert "TASK [preflight : Look at the host" in LAB.site("-v").succeeded().output
    assert "TASK [preflight : Look" in LAB.with_(ANSIBLE_STDOUT_CALLBACK="default").site().succeeded().output


def test_a_users_own_task_is_shown():
    write(LAB.folder / "hook.yml", "- {name: Mine, debug: {msg: hello}}")
    LAB.site("-e", f"verify_after={LAB.folder}/hook.yml").succeeded("TASK [verify : Mine]", "msg: hello")


def test_a_failure_is_told_without_gpulabs_own_data():
    write(LAB.folder / "check.py", "raise SystemExit('no data')")
    LAB.versions_file.write_text(small.versions(smoke_test="check.py"))
    run = LAB.play("verify").failed("TASK [verify : ", "no data")
    assert "gpulab_rows" not in run.output, run
    LAB.play("verify", "-v").failed("gpulab_rows")


def test_a_changed_setting_sends_no_package():
    old = live()
    run, sent = change(PIN="second")
    assert ("the variable PIN, 0 MB" in run.text, sent < ANSIBLES_OWN) == (True, True), (sent, run)
    assert live() != old
    assert small.trains(HOST)


def test_damage_that_only_a_hash_shows_is_not_inherited():
    path = live() / "lib/python3.5/site-packages/six.py"
    good, times = path.read_bytes(), path.stat()
    path.write_bytes(good.replace(b"PY3", b"PY4"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    run, sent = change(PIN="third")
    assert ("its copy of six is damaged, so that is sent again" in run.text, sent < ANSIBLES_OWN) == (True, True), (
        sent,
        run,
    )
    assert (live() / "lib/python3.5/site-packages/six.py").read_bytes() == good


def test_one_package_repairs_the_live_build_the_rollback_target_and_a_users_environment():
    HOST.output("python-main -m venv --without-pip --system-site-packages ~/mine")
    change(PIN="repaired")
    builds = HOST.builds()
    HOST.sudo("echo 'raise SystemExit(1)' >>/opt/gpulab/envs/main/lib/python3.5/site-packages/six.py")
    assert HOST.login("~/mine/bin/python -c 'import six'").returncode == 1
    LAB.play("rollback").failed("previous build of main is damaged", "Run site.yml, which repairs it")
    run, sent = change(PIN="repaired")
    assert ("six.py was changed), 0 MB" in run.text, sent < ANSIBLES_OWN, HOST.builds()) == (True, True, builds), run
    HOST.output("~/mine/bin/python -c 'import six' && rm -r ~/mine")
    LAB.play("rollback").succeeded("rolled back")
    assert small.trains(HOST)


def test_it_outlives_the_builds_that_it_came_from_and_equals_one_from_nothing():
    change(PIN="fourth")
    LAB.play("prune").succeeded("3 removed")
    assert small.trains(HOST)
    assert "usage" in HOST.output("/opt/gpulab/envs/main/bin/saved_model_cli --help")
    taken = contents(live())
    HOST.up()
    assert change(PIN="fourth")[1] > 100e6
    assert contents(live()) == taken

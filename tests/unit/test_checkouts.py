"""Several checkouts of one lab. None takes a host back by accident, and each can on purpose."""

import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from gpulab.base.errors import GpulabError
from gpulab.plan.checkout import Checkout
from gpulab.plan.site import plan_site
from helpers import after, host, parse, working
from tiny_host import TinyHost, lab

BEHIND = r"was last set on \d{4}-\d\d-\d\d at \d\d:\d\d UTC by the first checkout"


@pytest.fixture
def tiny(in_memory):
    """The second checkout has had the host's first state, and not its present one."""
    tiny = TinyHost(in_memory)
    tiny.run("site", lab(0, checkout="second"))
    tiny.run("site", lab(1, ("current", "course")))
    return tiny


def with_packages(machine, *packages):
    stacks = {name: replace(spec, packages=packages) for name, spec in machine.file.stacks.items()}
    return replace(machine, file=replace(machine.file, stacks=stacks))


def test_a_stale_checkout_can_neither_take_a_stack_back_nor_prune_a_newer_one(tiny):
    with pytest.raises(GpulabError, match=f"current {BEHIND}.*take the variable PIN back.*gpulab_overrule"):
        tiny.plan("site", lab(0, checkout="second"))
    with pytest.raises(GpulabError, match=f"course {BEHIND}.*withdraw it"):
        tiny.plan("prune", lab(0, checkout="second"))


def test_it_may_overrule_and_then_the_other_is_the_one_behind(tiny):
    tiny.run("site", lab(0, checkout="second", overrule=True))
    with pytest.raises(GpulabError, match="by the second checkout"):
        tiny.plan("site", lab(1))


def test_a_checkout_that_has_had_the_hosts_state_may_leave_it(tiny):
    assert tiny.plan("site", lab(0)).switches
    assert tiny.plan("site", lab(1, checkout="second")).changes == []
    tiny.run("site", lab(1, checkout="second"))
    assert tiny.plan("site", lab(1, checkout="second")).group == "gpulab_idle"
    assert tiny.plan("site", lab(0, checkout="second")).switches


def test_any_checkout_may_move_on(tiny):
    assert tiny.plan("site", lab(2, checkout="new")).switches


def test_a_stale_checkout_with_an_edit_of_its_own_does_not_drop_a_colleagues_package(in_memory):
    tiny = TinyHost(in_memory)
    tiny.run("site", with_packages(lab(), "h5py"))
    with pytest.raises(GpulabError, match="would remove h5py"):
        tiny.plan("site", with_packages(lab(1, checkout="second"), "six"))


def test_an_older_version_that_this_host_never_had_is_a_step_back(tiny):
    older = lab(1, checkout="second")
    entry = older.lock.stacks["current"]["linux"]
    entry = replace(entry, versions=entry.versions | {"keras": "3.13.0"}, wheels=entry.wheels[1:])
    with pytest.raises(GpulabError, match="take keras back"):
        tiny.plan("site", replace(older, lock=replace(older.lock, stacks={"current": {"linux": entry}})))


def test_a_change_that_failed_keeps_nobody_out(tiny):
    tiny.run("site", lab(1, checkout="second"))
    tiny.lacks_a_library = True
    tiny.run("site", lab(2))
    assert tiny.plan("site", lab(0, checkout="second")).switches


def test_a_stale_checkout_ends_no_rollback_and_its_own_rollback_holds(tiny):
    tiny.run("rollback", lab(0, checkout="second"))
    assert tiny.run("site", lab(1))["current"]["result"] == "rolled back"
    with pytest.raises(GpulabError, match=BEHIND):
        tiny.plan("site", lab(0, checkout="second"))


def test_a_stale_checkout_does_not_bring_a_withdrawn_stack_back(tiny):
    tiny.run("site", lab(1, ("current", "course"), "second"))
    tiny.run("prune", lab(1))
    with pytest.raises(GpulabError, match=f"course {BEHIND}.*bring it back"):
        tiny.plan("site", lab(1, ("current", "course"), "second"))


def test_a_stale_checkout_does_not_put_an_older_driver_back():
    def pinned(machine, driver, checkout):
        settings = replace(machine.settings, driver=driver, reboot="always")
        return replace(machine, settings=settings, checkout=Checkout(checkout, f"the {checkout} checkout"))

    first = pinned(host(**working("580.142")), "580", "first")
    done = after(first, plan_site(first))
    assert plan_site(pinned(done, "535", "first")).driver_action == "install"
    with pytest.raises(GpulabError, match=rf"\(driver\) {BEHIND}"):
        plan_site(pinned(done, "535", "second"))


def test_damaged_origins_stop_nothing(tiny):
    tiny.root().write("origins", {"text": "[1"})
    assert tiny.plan("prune", lab(1)).withdrawals == ["course"]


class Clone:
    def __init__(self, folder, *arguments):
        self.folder = folder
        subprocess.run(["git", *map(str, arguments), folder], check=True, capture_output=True)

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@lab.example"]
        subprocess.run(["git", *who, *arguments], cwd=self.folder, check=True, capture_output=True)

    def pin(self, pin):
        (self.folder / "versions.yml").write_text(str(pin))

    def publish(self):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "A change")
        self.git("push", "-u", "origin", "HEAD")

    def lab(self, **changes):
        checkout = Checkout.of(parse('stacks: {a: {tensorflow: "2.22"}}', self.folder))
        return replace(lab(int((self.folder / "versions.yml").read_text())), checkout=replace(checkout, **changes))


@pytest.fixture
def clones(in_memory):
    origin = Clone(in_memory / "origin", "init", "--bare")
    first, tiny = Clone(in_memory / "first", "clone", origin.folder), TinyHost(in_memory)
    first.pin(0)
    first.publish()
    tiny.run("site", first.lab())
    return tiny, first, Clone(in_memory / "second", "clone", origin.folder)


@pytest.mark.parametrize("runs_first", [True, False], ids=["run, then commit", "commit, then run"])
def test_a_colleagues_git_revert_needs_no_ceremony(clones, runs_first):
    tiny, first, second = clones
    first.pin(1)
    for step in [first.publish, lambda: tiny.run("site", first.lab())][:: -1 if runs_first else 1]:
        step()
    second.git("commit", "--allow-empty", "-m", "Something else")
    with pytest.raises(GpulabError, match=f"from {first.folder}"):
        tiny.plan("site", second.lab())
    second.git("pull", "--rebase")
    second.git("revert", "--no-edit", "@{upstream}")
    assert tiny.plan("site", second.lab()).switches


def test_an_edit_that_was_never_committed_is_not_undone_by_later_commits(clones):
    tiny, first, second = clones
    first.pin(1)
    tiny.run("site", first.lab())
    second.publish()
    with pytest.raises(GpulabError, match="has never had that change"):
        tiny.plan("site", second.lab())


@pytest.mark.parametrize(("hours", "allowed"), [(-1, True), (1, False)])
def test_a_shallow_clone_goes_by_its_commits_date(clones, in_memory, hours, allowed):
    tiny, first, _ = clones
    first.pin(1)
    first.publish()
    tiny.run("site", first.lab(now=Checkout().now + timedelta(hours=hours)))
    first.pin(0)
    first.publish()
    shallow = Clone(in_memory / "shallow", "clone", "--depth=1", f"file://{in_memory}/origin")
    if allowed:
        assert tiny.plan("site", shallow.lab()).switches
    else:
        with pytest.raises(GpulabError, match="has never had that change"):
            tiny.plan("site", shallow.lab())

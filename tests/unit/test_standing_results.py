"""A stack is called verified only while its own checks have passed, and nothing has failed since."""

import marshal
import py_compile
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpulab.base.errors import GpulabError
from gpulab.host.builds import manifest
from gpulab.host.files import write_file
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import suspects
from gpulab.plan.stacks.verification import named_packages
from gpulab.plan.upkeep import checking
from gpulab.verify.result import Check, busy
from gpulab.verify.rows import row_after
from helpers import after, host, judged, parse, working
from tiny_host import PACKAGE, TinyHost, corrupt, lab

IMPORT = Check("import of cv", "failed", "no library.", spares_live=True)
TRAINING = Check("training", "failed", "a crash.")


@pytest.fixture
def tiny(in_memory):
    tiny = TinyHost(in_memory)
    tiny.run("site", lab())
    return tiny


def result(table, name="current"):
    return table[name]["state"], table[name]["result"]


def audited(tiny):
    return tiny.audit([tiny.live()])["builds"][tiny.live()]


def with_spec(machine, name, **changes):
    stacks = machine.file.stacks | {name: replace(machine.file.stacks[name], **changes)}
    return replace(machine, file=replace(machine.file, stacks=stacks))


@pytest.mark.parametrize("part", ["env", "cuda", "toolkit"])
def test_damage_that_keeps_size_and_time_is_repaired_after_a_failed_verification(tiny, part):
    corrupt(next(tiny.content(build) for build in tiny.builds() if build.startswith(part)))
    assert result(tiny.run("verify", lab())) == ("failed", "FAILED")
    assert "/content was changed)" in tiny.plan("site", lab()).changes[0]
    assert result(tiny.run("site", lab())) == ("ok", "verified")
    assert result(tiny.run("verify", lab())) == ("ok", "verified")


def test_a_failure_stands_until_a_probe_passes_and_builds_nothing_in_vain(tiny):
    builds, tiny.lacks_a_library = tiny.builds(), True
    tiny.run("verify", lab())
    assert tiny.plan("site", lab()).rows[-1]["state"] == "failed"  # As check mode shows it.
    for _ in range(2):
        assert result(tiny.run("site", lab())) == ("failed", "live, but import of cv failed")
    assert suspects.suspects(tiny.seen(lab()), tiny.plan("site", lab())) == []
    tiny.lacks_a_library = False
    assert result(tiny.run("verify", lab())) == ("ok", "verified")
    assert (tiny.plan("site", lab()).group, tiny.builds()) == ("gpulab_idle", builds)


def test_a_rollback_does_not_return_to_a_build_with_the_same_damage(tiny):
    tiny.run("site", lab(1))
    live = tiny.live()
    corrupt(tiny.content(live))
    tiny.run("verify", lab(1))
    assert (result(tiny.run("rollback", lab(1))), tiny.live()) == (("failed", "FAILED"), live)
    tiny.run("site", lab(1))
    assert result(tiny.run("site", lab(0))) == ("ok", "verified")
    assert tiny.works(tiny.live())


@pytest.mark.parametrize(
    ("name", "mode", "said"),
    [
        ("bin/python", 0o644, "bin/python has another mode"),
        (PACKAGE, 0o600, f"{PACKAGE} has another mode"),
        (PACKAGE, 0o666, f"{PACKAGE} has another mode"),
        ("lib", 0o750, "lib/ has another mode"),
        (".", 0o700, "./ has another mode"),
    ],
)
def test_another_mode_is_repaired(tiny, name, mode, said):
    (tiny.path / "builds" / tiny.live() / name).chmod(mode)
    assert f"repair ({said})" in tiny.plan("site", lab()).changes[0]
    builds = tiny.builds()
    tiny.run("site", lab())
    assert (tiny.plan("site", lab()).group, tiny.builds(), tiny.sent) == ("gpulab_idle", builds, [])


def test_a_manifest_without_modes_gets_them_and_keeps_its_hashes(tiny):
    root, build = tiny.root(), tiny.live()
    path = manifest.record_path(root, build)
    path.write_text(path.read_text().replace(', "modes": true', "").replace(' 555"', '"'))
    assert manifest.inspect(root, build)[::4] == ("", True)
    corrupt(tiny.content(build))
    tiny.claim()
    tiny.on_host("refresh", build=build, files={})
    assert manifest.inspect(root, build)[::4] == ("", False)
    assert audited(tiny).endswith("content was changed")


def test_bytecode_that_python_would_trust_and_cannot_load_is_damage(tiny):
    source = tiny.path / "builds" / tiny.live() / "lib/module.py"
    write_file(source, "value = 'a long enough text'")
    bytecode = Path(py_compile.compile(source))
    assert audited(tiny) == ""
    bytecode.write_bytes(bytecode.read_bytes()[:-20])
    assert subprocess.run([sys.executable, "-Bc", "import module"], cwd=source.parent, capture_output=True).returncode
    assert audited(tiny) == f"lib/__pycache__/{bytecode.name} was changed"
    bytecode.write_bytes(b"\0" * 16 + marshal.dumps("of another Python")[:5])
    assert audited(tiny) == ""


def test_a_python_that_does_not_run_is_damage(tiny):
    (tiny.path / "builds" / tiny.live() / "bin/python").chmod(0o644)
    assert audited(tiny) == "its Python does not run"


def test_each_name_of_a_build_passes_its_own_checks(tiny, in_memory):
    (in_memory / "smoke.py").write_text("raise SystemExit(1)")
    both = with_spec(lab(names=("current", "second")), "second", smoke_test=in_memory / "smoke.py")
    (step,) = tiny.plan("site", both).verifications
    found = judged(step, Check("smoke test", "failed", "it fails.", spares_live=True))
    assert (step["name"], found.stops, found.record["barred"]) == ("second", True, True)
    tiny.run("site", both)
    assert tiny.plan("site", both).group == "gpulab_idle"


@pytest.mark.parametrize("record", [{}, {"barred": True, "seen": {}}, {"seen": {"asked": "older checks"}}])
def test_the_host_switches_only_on_the_names_own_current_pass(tiny, record):
    root, step = tiny.root(), tiny.plan("site", lab(names=("current", "second"))).switches[0]
    tiny.claim()
    if record:
        root.write(f"passes/{step['passes'][0]}", record)
    with pytest.raises(GpulabError, match="has not passed verification"):
        tiny.on_host("switch", **step)


def test_a_pass_that_names_no_stack_is_proved_again(tiny):
    (path,) = tiny.path.glob("records/passes/*")
    path.rename(path.with_name(f"{tiny.live()}.json"))
    plan = tiny.plan("site", lab())
    assert (len(plan.verifications), plan.files) == (1, [])


def steps():
    """A verification for each role that a build can have."""
    bare = host(**working("580.142"))
    done = after(bare, plan_site(bare))
    damaged = replace(done, facts=replace(done.facts, builds=done.facts.builds | {done.active("current")["env"]: "x"}))
    return {
        "first": plan_site(bare).verifications[0],
        "live": plan_site(done, verify_again=True).verifications[0],
        "replacement": plan_site(damaged).verifications[0],
        "successor": plan_site(with_spec(done, "current", env={"A": "b"})).verifications[0],
        "verify.yml": checking.plan_verify(done).verifications[0],
    }


@pytest.mark.parametrize(
    ("role", "check", "stops", "barred"),
    [
        ("first", IMPORT, True, True),
        ("successor", IMPORT, True, True),
        ("live", IMPORT, False, False),
        ("live", TRAINING, False, False),
        ("replacement", IMPORT, False, False),
        ("replacement", TRAINING, True, True),
        ("verify.yml", IMPORT, True, False),
    ],
)
def test_every_failure_fails_the_run_and_takes_no_stack_away(role, check, stops, barred):
    found = judged(steps()[role], check)
    assert (found.stops, found.fails_later, found.record["barred"]) == (stops, not stops, barred)
    assert row_after("current", found, True, None)["state"] == "failed"


@pytest.mark.parametrize(("check", "models"), [("GPU 0 computation", ("T4",)), ("smoke test", ())])
@pytest.mark.parametrize(("role", "waits"), [("successor", True), ("first", False), ("replacement", False)])
def test_with_every_gpu_busy_a_live_name_waits_and_nothing_is_called_verified(role, waits, check, models):
    found = judged(steps()[role], busy(check), uncomputed=models)
    assert (found.waits, found.record["barred"], found.record["again"], found.stops) == (waits, waits, True, False)
    assert "verified" not in found.record["result"] + row_after("current", found, False, None)["result"]


def test_one_busy_card_of_a_model_that_has_computed_keeps_no_name_waiting():
    found = judged(steps()["successor"], busy("GPU 1 computation"))
    assert (found.waits, found.result) == (False, "verified; GPU 1 computation not checked")


def test_a_busy_gpu_does_not_end_a_failure_nor_a_failure_the_memory_of_a_card():
    step = steps()["verify.yml"]
    (asked,) = step["asked"].values()
    step["expect"]["seen"]["gpus"] = []
    asked["before"] = judged(step, Check("GPU 0 training", "failed", "it diverges.")).record
    assert asked["before"]["seen"]["gpus"]
    assert judged(step, busy("GPU 0 computation")).result == "FAILED"
    assert judged(step, busy("GPU 1 computation")).record["failed"] == []


def test_private_packages_are_imported_like_any_other(in_memory):
    (in_memory / "Our_Lib-1.0-py3-none-any.whl").touch()
    keys = 'wheels: [Our_Lib-1.0-py3-none-any.whl], indexes: {theirs: "https://pypi.lab.example/simple"}'
    spec = parse(f'stacks: {{a: {{tensorflow: "2.10", {keys}}}}}', in_memory).stacks["a"]
    assert named_packages(spec, "linux", "3.10.4") == ["our-lib", "theirs"]

"""What the versions file asks verification to prove, and what follows when that fails."""

from dataclasses import replace

import pytest

from gpulab.instack.doctor import packages
from gpulab.plan.site import plan_site
from gpulab.plan.stacks.verification import named_packages
from gpulab.plan.upkeep import checking, rollback
from gpulab.verify import users_code
from gpulab.verify.result import Verdict
from helpers import after, host, parse, working

BROKEN = {"package": "cv", "outcome": "failed", "message": "cv does not import: X.", "fix": ""}


def with_spec(machine, **changes):
    stacks = machine.file.stacks | {"current": replace(machine.file.stacks["current"], **changes)}
    return replace(machine, file=replace(machine.file, stacks=stacks))


def converged(machine):
    return after(machine, plan_site(machine))


def asked(plan):
    (step,) = plan.verifications
    return step["asked"][step["candidates"][0]["env"]]


def verdict(*imports, gpu=(False, False), **seen):
    return Verdict(list(users_code.checks({"imports": imports, **seen}, *gpu)))


def test_extras_markers_conda_and_skip_imports():
    spec = parse(
        """stacks:
  a:
    tensorflow: "2.10"
    packages: ["Pandas[excel]<3", "pywin32; sys_platform == 'win32'", "old; python_version < '3.9'", Our_Lib]
    conda_packages: ["gdal>=3", "jq 1.*"]
    skip_imports: [our.lib]
"""
    ).stacks["a"]
    assert named_packages(spec, "linux", "3.10.4") == ["gdal", "jq", "pandas"]
    assert named_packages(spec, "windows", "3.8.1") == ["gdal", "jq", "old", "pandas", "pywin32"]


def test_a_plugin_that_only_the_framework_may_import_is_left_out():
    spec = parse('stacks: {a: {tensorflow: "2.10", packages: [tensorflow_io_gcs_filesystem==0.37.1, h5py]}}').stacks[
        "a"
    ]
    assert named_packages(spec, "linux", "3.10.4") == ["h5py"]


def test_a_changed_smoke_test_or_skip_imports_verifies_again_and_builds_nothing(tmp_path):
    script = tmp_path / "smoke.py"
    script.write_text("pass")
    machine = converged(with_spec(host(**working("580.142")), packages=("pandas",), smoke_test=script))
    assert plan_site(machine).verifications == []
    assert asked(plan_site(with_spec(machine, skip_imports=("pandas",))))["packages"] == []
    script.write_bytes("#!python\r\n# coding: cp1252\r\nprint('é')".encode("utf-16"))
    plan = plan_site(machine)
    assert asked(plan)["smoke_test"]["text"] == "#!python\n# coding: utf-8\nprint('é')"
    assert (asked(plan)["role"], plan.files, plan.switches) == ("live", [], [])


def test_a_pass_from_before_imports_were_checked_holds_only_if_nothing_is_asked():
    machine = converged(host(**working("580.142")))
    assert all("asked" not in record["seen"] for record in machine.facts.passes.values())
    assert asked(plan_site(with_spec(machine, packages=("pandas",))))["packages"] == ["pandas"]


def test_a_rolled_back_build_does_not_get_the_newer_smoke_test(tmp_path):
    (tmp_path / "smoke.py").write_text("import new")
    second = with_spec(converged(host(**working("580.142"))), env={"A": "b"}, smoke_test=tmp_path / "smoke.py")
    assert (asked(plan_site(second))["role"], bool(asked(plan_site(second))["smoke_test"])) == ("successor", True)
    second = converged(second)
    back = after(second, rollback.plan_rollback(second, []))
    assert plan_site(back).verifications == []
    assert asked(checking.plan_verify(back))["smoke_test"] is None
    assert verdict({"package": "new", "outcome": "absent"}).result == "verified"


@pytest.mark.parametrize(
    ("kind", "gpu", "result"),
    [
        ("no-display", (False, False), "verified; a warning for import of cv"),
        ("no-home", (False, False), "verified; a warning for import of cv"),
        ("no-driver", (True, False), "verified; import of cv not checked"),
        ("no-driver", (False, False), "FAILED"),
        ("no-library", (True, False), "FAILED"),
        ("failed", (True, True), "FAILED"),
    ],
)
def test_which_imports_fail_a_stack(kind, gpu, result):
    assert verdict(BROKEN | {"outcome": kind}, gpu=gpu).result == result


def test_the_doctor_names_a_backend_that_is_not_there():
    seen = {"imports": [BROKEN, BROKEN | {"package": "keras"}], "keras_backend": "jax", "framework": "pytorch"}
    first, second = packages.findings(seen)
    assert (first.cause, second.cause) == ("package-broken", "keras-backend")
    assert "KERAS_BACKEND=torch" in second.fix

from dataclasses import replace

import pytest

from gpulab.base.errors import GpulabError
from gpulab.lock.model import Lock
from gpulab.plan.facts import HostFacts
from gpulab.plan.settings import Settings, checked_root
from gpulab.plan.site import plan_site
from gpulab.plan.stacks import publish
from gpulab.plan.upkeep import checking, removal, rollback
from helpers import GT_710, GTX_1070, LOCK, T4, after, host, recipes, working

DRIVER = working("580.142")
CURRENT = 'accept_licenses: [nvidia]\nstacks: {current: {tensorflow: "2.22"%s}}'


def converged(os="linux", **options):
    before = host(os, **DRIVER | options)
    return after(before, plan_site(before))


def edited(before, extra):
    return replace(before, file=host(versions=CURRENT % extra).file)


def with_facts(before, **facts):
    return replace(before, facts=replace(before.facts, **facts))


@pytest.mark.parametrize("os", ["linux", "windows"])
def test_a_converged_host_is_idle(os):
    plan = plan_site(converged(os))
    assert (plan.group, plan.changes, plan.files) == ("gpulab_idle", [], [])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"machine": "aarch64"}, "x86-64 machines only"),
        ({"glibc": "2.27", "release": "18.04"}, "glibc 2.31 or later"),
        ({"avx": False}, "AVX"),
        ({"privileged": False}, "not an administrator"),
        ({"root_owner": "student"}, "can be changed by student"),
        ({"free_bytes": 5 * 10**9}, "Too little disk"),
        ({"pci_gpus": [], "smi_status": None}, "No NVIDIA GPU"),
        ({"pci_gpus": [T4, GT_710]}, "gpulab_ignore_gpus"),
        ({"settings": {"stacks": ["nativ"]}}, "Did you mean 'native'"),
        ({"settings": {"stacks": ["native"]}}, "not for Linux"),
        ({"settings": {"system_cuda": "other"}}, "no GPU stack of this host"),
        ({"settings": {"system_cuda": "current"}, "foreign_cuda_is_folder": True}, "someone else installed"),
        ({"settings": {"driver": 580.10}}, "Quote it"),
        ({"settings": {"driver": "470"}}, "needs driver 525.60.13"),
        ({"versions": 'stacks: {current: {tensorflow: "2.22"}}'}, r"accept_licenses: \[nvidia\]"),
        ({"versions": "stacks: {a: {tensorflow: 2.22}, b: {tensorflow: 2.21}}"}, "No stack is chosen"),
        ({"versions": CURRENT % ", optional: true", "pci_gpus": [GT_710]}, "No stack is left"),
        ({"os": "windows", "release": "6.3.9600"}, "needs Windows 10"),
        ({"os": "windows", "powershell": "5.0"}, "PowerShell 5.1"),
        ({"os": "windows", "root_owner": "S-1-5-21-1-2-3-1001"}, "can be changed by S-1-5-21"),
        ({"os": "windows", "settings": {"stacks": ["current"]}}, "WSL2"),
        ({"os": "windows", "settings": {"system": False}}, "needs an administrator"),
    ],
)
def test_a_host_is_stopped_with_the_cause(options, said):
    with pytest.raises(GpulabError, match=said):
        plan_site(host(**DRIVER | options))


@pytest.mark.parametrize("name", ["GT 710", "10de:128b", "128B", "geforce gt710"])
def test_an_old_display_card_can_be_left_out(name):
    plan = plan_site(host(pci_gpus=[T4, GT_710], settings={"ignore_gpus": [name]}, **DRIVER))
    assert plan.verifications[0]["expect"].items() >= {"gpu_count": 1, "ignored": [GT_710]}.items()


def test_the_locked_cudnn_is_judged_against_the_real_card():
    entry = LOCK.stacks["current"]["linux"]
    lock = Lock({"current": {"linux": replace(entry, versions=entry.versions | {"cudnn": "9.12.0"})}}, LOCK.tools)
    with pytest.raises(GpulabError, match="dropped Maxwell and Pascal"):
        plan_site(host(lock=lock, pci_gpus=[GTX_1070], **DRIVER))


def test_an_optional_stack_that_does_not_fit_is_skipped():
    versions = "accept_licenses: nvidia\ndefault: [current, native]\nstacks:\n"
    versions += "  current: {tensorflow: 2.22}\n  native: {tensorflow: 2.10, os: windows, optional: true}"
    rows = plan_site(host(versions=versions, **DRIVER)).rows
    assert {"stack": "native", "result": "skipped", "advice": "It is not for Linux.", "state": "skipped"} in rows


def test_without_system_rights_nothing_is_written_outside_the_root():
    plan = plan_site(host(settings={"system": False, "require_gpu": False}))
    paths = [path for switch in plan.switches for path in [*switch["files"], *switch["links"]]]
    assert paths
    assert all(path.startswith("/opt/gpulab/") for path in paths)
    assert plan.driver_action == "none"


@pytest.mark.parametrize(
    ("setting", "foreign", "ours"),
    [("auto", "", True), ("auto", "/usr/bin/nvcc", False), ("none", "", False), ("Current", "/usr/local/cuda", True)],
)
def test_who_owns_the_system_cuda(setting, foreign, ours):
    plan = plan_site(host(settings={"system_cuda": setting}, foreign_cuda=foreign, **DRIVER))
    assert ("/usr/local/cuda" in plan.switches[-1]["links"]) == ours


def test_a_new_setting_builds_only_the_environment():
    plan = plan_site(edited(converged(), ", env: {A: b}"))
    assert (len(recipes(plan, "env")), len(plan.recipes)) == (1, 1)


def test_a_damaged_build_is_replaced_by_its_next_generation_and_is_no_rollback_target():
    before = converged()
    toolkit, overlay, _ = before.active("current")["builds"]
    plan = plan_site(with_facts(before, builds=before.facts.builds | {overlay: "lib64/x was deleted"}))
    assert (recipes(plan, "toolkit"), recipes(plan, "cuda")[0]["uses"]) == ([], [toolkit])
    assert recipes(plan, "cuda")[0]["build"] == overlay.removesuffix("1") + "2"
    assert "repair (lib64/x was deleted)" in plan.changes[0]
    assert plan.switches[0]["record"]["previous"] is None


def test_the_active_build_is_not_built_over_when_its_manifest_is_lost():
    before = converged()
    plan = plan_site(with_facts(before, builds={}))
    assert recipes(plan, "env")[0]["build"] != before.active("current")["env"]


def test_a_driver_that_something_else_replaced_is_noticed_and_verified_again():
    plan = plan_site(with_facts(converged("windows"), **working("591.86")))
    assert "replaced driver 580.142 with 591.86" in plan.notices[0]
    assert (len(plan.verifications), plan.switches) == (1, [])


def test_a_busy_gpu_is_checked_again():
    before = converged()
    passes = {build: record | {"again": True} for build, record in before.facts.passes.items()}
    assert len(plan_site(with_facts(before, passes=passes)).verifications) == 1


def test_one_of_two_cards_has_gone():
    before = with_facts(converged(pci_gpus=[T4, T4]), pci_gpus=[T4])
    with pytest.raises(GpulabError, match="A GPU has disappeared"):
        plan_site(before)
    assert plan_site(replace(before, settings=Settings(accept_missing_gpus=True))).verifications


def test_a_pending_reboot_blocks_the_switch_but_not_the_build():
    record = {"version": "580.142", "boot_id": "first", "restart": True}
    plan = plan_site(host(driver_record=record))
    assert recipes(plan, "env")
    assert (plan.verifications, [switch["name"] for switch in plan.switches]) == ([], ["_shared"])
    assert "reboot pending" in plan.unfinished


def test_a_rollback_holds_until_the_stack_changes():
    first = converged()
    second = edited(first, ", env: {A: b}")
    second = after(second, plan_site(second))
    back = after(second, rollback.plan_rollback(second, []))
    assert back.active("current") == first.active("current")
    assert rollback.plan_rollback(replace(second, lock=Lock()), []) == rollback.plan_rollback(second, [])
    assert plan_site(back).group == "gpulab_idle"
    assert rollback.plan_rollback(back, []).switches == []
    assert plan_site(edited(back, ", env: {A: c}")).recipes


def test_a_rollback_refuses_a_damaged_build_and_an_unknown_name():
    first = converged()
    second = edited(first, ", env: {A: b}")
    second = after(second, plan_site(second))
    with pytest.raises(GpulabError, match="previous build of current is damaged"):
        rollback.plan_rollback(
            with_facts(second, builds=second.facts.builds | {first.active("current")["env"]: "x"}), []
        )
    with pytest.raises(GpulabError, match="Did you mean 'current'"):
        rollback.plan_rollback(second, ["curent"])


def test_a_dropped_stack_stays_until_it_is_pruned():
    dropped = replace(converged(), settings=Settings(stacks=()))
    assert plan_site(dropped).group == "gpulab_idle"
    plan = removal.plan_prune(dropped)
    assert plan.withdrawals == ["current"]
    assert plan.keep_builds == sorted(dropped.facts.builds)


def test_verifying_a_stack_that_is_not_installed():
    assert "Not installed on this host: current" in checking.plan_verify(host(**DRIVER)).missing


def test_a_windows_toolkit_that_is_there_is_only_read():
    names = [
        "nvcc.exe",
        *(f"{stem}64_11.dll" for stem in ("cudart", "cublas", "cufft", "curand", "cusparse", "cusolver", "cupti")),
    ]
    assert plan_site(host("windows", toolkits={"11.2": names}, **DRIVER)).installer_toolkits == []
    assert len(plan_site(host("windows", toolkits={"11.2": names[:-1]}, **DRIVER)).installer_toolkits) == 1


@pytest.mark.parametrize("root", ["/", "opt/x", "/opt/my lab", "/opt/../etc", "/opt/$(id)", "/home/연구실/x"])
def test_a_root_that_would_need_quoting_is_refused(root):
    with pytest.raises(GpulabError, match="absolute path"):
        checked_root(root, "linux")
    with pytest.raises(GpulabError, match="absolute path"):
        checked_root(f"C:{root}", "windows")


def test_records_of_a_newer_release_are_refused():
    with pytest.raises(GpulabError, match="newer gpulab"):
        HostFacts.from_module({"os": "linux", "root": "/x", "published": {"a": {"format": 2}}})


def test_a_stack_whose_cuda_is_wheels_is_not_the_systems_cuda():
    machine = converged()
    toolkit = machine.active("current")
    assert publish.system_cuda(machine, [toolkit | {"name": "torch", "cuda": ""}, toolkit]) == toolkit


def test_a_program_that_nvcc_builds_finds_the_stacks_libraries_after_a_prune():
    (overlay,) = recipes(plan_site(host(**DRIVER)), "cuda")
    assert (
        f"-rpath,/opt/gpulab/builds/{overlay['build']}/lib64:/opt/gpulab/cuda/current/lib64 "
        in overlay["files"]["bin/nvcc"]
    )

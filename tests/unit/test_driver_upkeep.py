"""What keeps an installed Ubuntu driver working, and what replaces or completes one."""

import json
import re

import pytest

from gpulab.base.errors import GpulabError
from gpulab.host.linux import apt, gpu_facts, processes
from gpulab.plan.choose import choose
from gpulab.plan.driver import setup as driver_setup
from gpulab.plan.driver import updates
from gpulab.plan.driver.ubuntu import choose_packages
from gpulab.plan.site import driver_needs, plan_site
from gpulab.plan.upkeep.checking import plan_verify
from gpulab.plan.upkeep.removal import plan_remove
from helpers import GTX_1070, RTX_5090, T4, host, working

V = "580.142-0ubuntu0.24.04.1"
KERNEL = "6.8.0-1-generic"
DKMS, SIGNED = "nvidia-dkms-580-open", "linux-modules-nvidia-580-open-generic"
UTILS, NEXT, UNKNOWN = "nvidia-utils-580", "6.8.0-2-generic", "3fff"
FIRST_PIN = "# Written by gpulab.\nPackage: /nvidia/\nPin: version {}\nPin-Priority: 1001\n"


def machine(*names, version=V, gpu=T4, settings=None, **facts):
    packages = {name: {"version": version, "held": False} for name in names}
    kernel = {"linux-image-generic": "6.8.0-1.1", "linux-headers-generic": "6.8.0-1.1"}
    loaded = working(version.partition("-")[0], gpu) if names else {}
    seen = {"driver_packages": packages, "kernel_packages": kernel, "pci_gpus": [gpu], **loaded, **facts}
    return host(settings={"stacks": (), **(settings or {})}, **seen)


def offered(name, version=V, depends="", **more):
    return {"name": name, "version": version, "depends": depends, "origin": "Ubuntu", **more}


def chosen(host, *offers, rebuild=False):
    packages = [offered(f"linux-headers-{KERNEL}"), *offers]
    return choose_packages(driver_needs(host, choose(host)), packages, rebuild)


def set_up(*names, held=(), waiting=None, ready=None, settings=None, **facts):
    """A host after a run, on which the administrator has held some packages."""
    files = plan_site(machine(*names, settings=settings, **facts)).driver_setup["files"]
    state = {"held": list(held), "waiting": waiting or {}, "ready": ready or {}}
    return holding(machine(*names, driver_settings=files, driver_updates=state, settings=settings, **facts), *held)


def holding(host, *names):
    for name in names:
        host.facts.driver_packages[name]["held"] = True
    return host


@pytest.mark.parametrize("module", [DKMS, SIGNED])
@pytest.mark.parametrize("driver", ["auto", "580", "580.142"])
def test_no_rule_of_gpulabs_names_the_kernel_or_its_signed_module(module, driver):
    files = plan_site(machine(UTILS, module, settings={"driver": driver}, secure_boot=True)).driver_setup["files"]
    patterns = re.findall('Blacklist:: "(.*)"', files[driver_setup.UNATTENDED])
    names = ("libnvidia-compute-580", "linux-image-generic", SIGNED, "nvidia-container-toolkit")
    assert [name for name in names if any(re.match(each, name) for each in patterns)] == ["libnvidia-compute-580"]
    assert "linux-" not in files[apt.PIN]


def test_the_look_at_a_host_reads_every_file_that_is_written():
    services = {"persistence_off": True, "display_manager": False, "persistence_overridden": False}
    files = plan_site(machine(DKMS, services=services | {"fabric_disabled": True})).driver_setup["files"]
    assert sorted(files) == sorted(gpu_facts._SETTINGS)


def test_a_host_that_is_set_up_is_left_alone_with_its_administrators_holds():
    plan = plan_site(set_up(UTILS, SIGNED, held=[UTILS]))
    assert (plan.changes, plan.driver_setup, plan.rows[0]["state"]) == ([], {}, "ok")


def test_a_hold_that_apt_has_not_seen_yet_decides_about_kernels_anew():
    assert plan_site(holding(set_up(UTILS, SIGNED), UTILS)).changes == ["driver: see which kernels can have its module"]


@pytest.mark.parametrize(
    ("facts", "released"),
    [
        ({}, []),
        ({"driver_record": {"version": "580.142"}}, []),
        ({"driver_settings": {apt.PIN: FIRST_PIN.format("580.95.05-1")}}, []),
        ({"driver_settings": {apt.PIN: FIRST_PIN.format(V)}}, [UTILS]),
    ],
)
def test_only_a_hold_that_gpulab_provably_set_is_released(facts, released):
    assert plan_site(holding(machine(UTILS, DKMS, **facts), UTILS)).driver_setup["release"] == released


@pytest.mark.parametrize("reboot", ["never", "always"])
def test_an_administrators_hold_stops_a_change_of_driver(reboot):
    with pytest.raises(GpulabError, match=f"pinned to 595.*sudo apt-mark unhold {UTILS}"):
        plan_site(holding(machine(UTILS, DKMS, settings={"driver": "595", "reboot": reboot}), UTILS))


def test_a_held_driver_is_repaired_and_never_replaced():
    gone = {"smi_status": 9, "module_loaded": "", "module_built": False, "version": "580.95.05-0ubuntu0.24.04.2"}
    offer = offered("nvidia-driver-580-open")
    assert chosen(holding(machine(DKMS, **gone), DKMS), offer, rebuild=True)["version"] == "580.95.05"
    with pytest.raises(GpulabError, match="apt-mark unhold"):
        chosen(holding(machine(UTILS, SIGNED, **gone), UTILS), offer, rebuild=True)


@pytest.mark.parametrize("plan_for", [plan_site, plan_verify])
def test_a_kernel_that_is_held_back_is_not_ok(plan_for):
    host = set_up(UTILS, SIGNED, waiting={NEXT: f"its module needs driver 580.159, and {UTILS} is held"})
    last = [each for each in plan_for(host).rows if each["stack"] == "(driver)"][-1]
    assert (last["state"], NEXT in last["advice"], "apt-mark unhold" in last["advice"]) == ("behind", True, True)


@pytest.mark.parametrize(
    ("failed", "words"), [("580.159", f"did not build for kernel {NEXT}"), ("580.150", "installs")]
)
def test_only_the_security_update_that_did_not_build_is_said_to_have_failed(failed, words):
    host = set_up(UTILS, DKMS, ready={"security": {"driver": "580.159"}})
    host.facts.driver_updates["unbuilt"] = {failed: NEXT}
    assert words in driver_setup.notice(host)


def test_rules_that_stop_kernel_updates_are_reported_and_replaced_also_where_no_stack_needs_the_driver():
    old = {driver_setup.UNATTENDED: 'Unattended-Upgrade::Package-Blacklist:: "linux-(image|headers)";\n'}
    assert plan_verify(machine(UTILS, SIGNED, driver_settings=old)).rows[-1]["state"] == "behind"
    host = machine(UTILS, SIGNED, driver_settings=old, pci_gpus=[], smi_status=6, smi_output="")
    assert "linux-" not in plan_site(host).driver_setup["files"][driver_setup.UNATTENDED]


def test_the_rules_go_with_gpulab_with_unmanaged_and_with_the_driver():
    rules = {"driver_settings": set_up(UTILS, SIGNED).facts.driver_settings}
    plans = (
        plan_remove(machine(UTILS, SIGNED, **rules)),
        plan_site(machine(UTILS, SIGNED, settings={"driver": "unmanaged"}, **rules)),
        plan_site(machine(runfile_driver=True, **working("580.142"), **rules)),
    )
    for plan in plans:
        assert plan.writes
        assert {apt.PIN, driver_setup.UNATTENDED} <= set(plan.driver_setup["leave"]["files"])
    assert not plan_remove(machine(UTILS, SIGNED, settings={"system": False}, **rules)).driver_setup


@pytest.mark.parametrize(("driver", "action"), [("auto", "keep"), ("580.142", "deferred")])
def test_the_driver_that_the_next_boot_installs_has_to_serve(driver, action):
    host = set_up(UTILS, SIGNED, ready={NEXT: {"driver": "580.159"}}, next_kernel=NEXT, settings={"driver": driver})
    plan = plan_site(host)
    assert (plan.driver_action, "580.159" in plan.rows[0]["advice"]) == (action, True)


def test_under_secure_boot_no_pin_takes_the_next_boots_driver_away():
    seen = {"next_kernel": NEXT, "secure_boot": True, "settings": {"driver": "580.142"}}
    with pytest.raises(GpulabError, match=r"pinned to 580\.142.*remove that kernel"):
        plan_site(set_up(UTILS, SIGNED, ready={NEXT: {"driver": "580.159"}}, **seen))


@pytest.mark.parametrize("module", ["nouveau", "nova_core"])
def test_either_of_the_kernels_own_drivers_is_seen(module, monkeypatch):
    monkeypatch.setattr(gpu_facts.os.path, "exists", f"/sys/module/{module}".__eq__)
    assert gpu_facts.nouveau_loaded()


def test_a_blacklist_of_nouveau_alone_is_not_enough(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_facts, "BLACKLIST", tmp_path / "own.conf")
    gpu_facts.BLACKLIST.write_text("blacklist nouveau\n")
    assert not gpu_facts.nouveau_blocked()


def test_nvidias_packages_without_a_branch_all_stay(monkeypatch):
    ours = ["nvidia-driver-open", "libnvidia-compute", "nvidia-fabricmanager", "libnvsdm", "nvidia-dkms-open"]
    others = {"nvidia-container-toolkit": "1.17.8-1", "nvidia-settings": "510.47.03-0ubuntu4", "nvidia-prime": "0.8.17"}
    versions = dict.fromkeys(ours, "590.48.01-0ubuntu1") | others
    monkeypatch.setattr(apt, "output_of", lambda *_: (0, "".join(f"ii \t{n}\t{v}\n" for n, v in versions.items())))
    pin = plan_site(machine(*apt.driver_packages(), version="590.48.01-0ubuntu1")).driver_setup["files"][apt.PIN]
    assert re.findall(r"Package: (\S+)\nPin: version 590", pin) == sorted(ours)


@pytest.mark.parametrize("branch", [390, 470, 535, 580, 595])
def test_a_branch_pin_excludes_exactly_the_later_branches(branch):
    pattern = driver_setup._numbers_above(branch)
    assert [each for each in range(100, 1000) if re.fullmatch(pattern, str(each))] == list(range(branch + 1, 1000))


@pytest.mark.parametrize(
    ("display", "overridden", "on"), [(False, False, True), (True, False, False), (False, True, False)]
)
def test_persistence_mode_is_for_hosts_without_a_display(display, overridden, on):
    services = {"persistence_off": True, "display_manager": display, "persistence_overridden": overridden}
    services |= {"fabric_active": False, "fabric_disabled": False}
    assert plan_site(machine(DKMS, services=services)).driver_setup["persistence"] == on


@pytest.mark.parametrize(("gpu", "wrong", "right"), [(RTX_5090, "580", "580-open"), (GTX_1070, "580-open", "580")])
def test_the_wrong_kind_of_module_is_replaced(gpu, wrong, right):
    seen = {"smi_status": 6, "smi_output": "No devices were found", "settings": {"reboot": "always"}}
    broken = machine(f"nvidia-dkms-{wrong}", gpu=gpu, **seen)
    assert plan_site(broken).driver_action == "install"
    choice = chosen(broken, offered("nvidia-driver-580"), offered("nvidia-driver-580-open"))
    assert (choice["packages"][-1], choice["restart"]) == (f"nvidia-driver-{right}={V}", True)


def test_a_server_driver_stays_one():
    offers = [offered(f"nvidia-driver-595{flavour}", "595.58.03-1") for flavour in ("-open", "-server-open")]
    before = machine("nvidia-utils-580-server", settings={"driver": "595"})
    assert chosen(before, *offers)["packages"][-1] == "nvidia-driver-595-server-open=595.58.03-1"


def test_an_nvswitch_under_a_desktop_driver_waits_for_consent_to_reboot():
    older = "580.126.20-0ubuntu0.24.04.2"
    offers = [offered("nvidia-driver-580-server-open", older), offered("nvidia-fabricmanager-580", older)]
    with pytest.raises(GpulabError, match=r"no fabric manager for driver 580\.142.*gpulab_reboot"):
        chosen(machine(DKMS, nvswitch=True), *offers, rebuild=True)
    packages = chosen(machine(DKMS, nvswitch=True, settings={"reboot": "always"}), *offers, rebuild=True)["packages"]
    assert packages[1:] == [f"nvidia-fabricmanager-580={older}", f"nvidia-driver-580-server-open={older}"]
    with pytest.raises(GpulabError, match="multiverse"):
        chosen(machine(nvswitch=True), offers[0], offered("nvidia-fabricmanager-580"))


def test_a_missing_module_is_built_from_the_newest_of_its_branch():
    gone = {"smi_status": 9, "module_loaded": "", "module_built": False}
    offer = offered("nvidia-driver-580-open")
    assert chosen(machine(DKMS, **gone), offer, rebuild=True)["packages"] == [f"linux-headers-{KERNEL}"]
    old = machine(DKMS, version="580.95.05-0ubuntu0.24.04.2", **gone)
    assert chosen(old, offer, rebuild=True)["version"] == "580.142"


def test_the_first_days_package_of_an_ended_branch_is_not_taken():
    offers = offered("nvidia-driver-550", "550.163.01-1", "nvidia-driver-580"), offered("nvidia-driver-550", "550.67-1")
    with pytest.raises(GpulabError, match="nvidia-driver-550 would install nvidia-driver-580"):
        chosen(machine(settings={"driver": "550"}), *offers)


def test_without_secure_boot_dkms_stands_in_for_a_missing_signed_module():
    before = machine("nvidia-utils-580", SIGNED, settings={"driver": "595"})
    choice = chosen(before, offered("nvidia-driver-595-open", "595.58.03-1"), offered("nvidia-prime", ""))
    assert choice["dkms"]
    assert choice["packages"][:-1] == [f"linux-headers-{KERNEL}", "nvidia-prime", f"{SIGNED}-"]


@pytest.mark.parametrize(("cards", "version"), [("", "595.58.03"), (UNKNOWN, "580.142")])
def test_an_unknown_card_gets_a_driver_that_lists_it_or_else_the_newest(cards, version):
    offers = offered("nvidia-driver-580-open", cards=cards), offered("nvidia-driver-595-open", "595.58.03-1")
    assert chosen(machine(gpu=UNKNOWN), *offers)["version"] == version


SIGNED_OFFERS = [offered(name) for name in ("nvidia-driver-580-open", SIGNED, f"{SIGNED[:-7]}{KERNEL}")]
REFUSED = {"secure_boot": True, "module_refused": True, "module_loaded": "", "smi_status": 9, "smi_output": ""}


@pytest.mark.parametrize("nouveau", [False, True])
def test_a_dkms_module_that_secure_boot_refuses_gives_way_to_the_signed_one(nouveau):
    refused = machine(UTILS, DKMS, nouveau=nouveau, **REFUSED)
    assert "Secure Boot refuses" in plan_site(refused).driver_state
    choice = chosen(refused, *SIGNED_OFFERS, rebuild=True)
    assert ({SIGNED, f"{DKMS}-"} <= set(choice["packages"]), choice["dkms"]) == (True, False)


def test_a_refused_module_from_nvidias_repository_is_left_to_the_administrator():
    with pytest.raises(GpulabError, match="Secure Boot refuses the module: at the console"):
        plan_site(machine(UTILS, DKMS, version="580.178.04-0ubuntu1", **REFUSED))


def test_a_module_is_tried_out_only_where_dkms_would_replace_a_loaded_one():
    old = {"version": "535.288.01-0ubuntu0.24.04.2", "settings": {"driver": "580"}}
    assert chosen(machine("nvidia-dkms-535", **old), *SIGNED_OFFERS)["try_out"] == [
        f"nvidia-kernel-source-580-open={V}",
        f"{DKMS}={V}",
    ]
    assert chosen(machine("nvidia-dkms-535", secure_boot=True, **old), *SIGNED_OFFERS)["try_out"] == []
    assert chosen(machine(), *SIGNED_OFFERS)["try_out"] == []


def test_only_an_inhibitor_that_blocks_a_shutdown_counts(monkeypatch):
    rows = [
        ["shutdown", "Unattended Upgrades Shutdown", "Stop ongoing upgrades", "delay", 0, 226],
        ["handle-power-key:sleep", "student", "GNOME handling keypresses", "block", 1000, 900],
        ["shutdown:sleep", "backup", "Copying\x1b[2J", "block", 0, 700],
    ]
    monkeypatch.setattr(processes, "output_of", lambda *_, seconds: (0, json.dumps({"data": [rows]})))
    assert processes.inhibitors() == [r"backup (Copying\x1b[2J)"]
    monkeypatch.setattr(processes, "output_of", lambda *_, seconds: (1, "Failed to connect to bus"))
    assert processes.inhibitors() == []


ENTRY = f"gnulinux-{KERNEL}-advanced-1a"
MENU = f"""set default="0"\nsubmenu 'Advanced' --id 'gnulinux-advanced-1a' {{\nmenuentry 'Ubuntu' --id '{ENTRY}' {{"""


@pytest.mark.parametrize(
    ("menu", "kernel", "now", "own", "written"),
    [
        (MENU, KERNEL, "", "", [f"gnulinux-advanced-1a>{ENTRY}"]),
        (MENU.replace("gnulinux-advanced", "other"), KERNEL, "", "", [ENTRY]),
        (MENU, KERNEL, "Windows", "", []),
        (MENU.replace('"0"', '"Windows"'), KERNEL, "", "", []),
        (MENU, None, "earlier", "earlier", [""]),
        (MENU, None, "Windows", "earlier", []),
    ],
)
def test_grubs_next_entry_is_set_only_where_the_administrator_has_chosen_none(
    menu, kernel, now, own, written, tmp_path, monkeypatch
):
    commands = []
    monkeypatch.setattr(updates, "_GRUB", tmp_path / "grub.cfg")
    monkeypatch.setattr(updates, "_run", lambda *command: commands.append(command) or f"next_entry={now}\n")
    (tmp_path / "grub.cfg").write_text(menu)
    assert updates._start_next(kernel, own) == "".join(written)
    assert [each[-1].removeprefix("next_entry=") for each in commands if "set" in each] == written

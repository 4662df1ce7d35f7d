import pytest

from gpulab.base.errors import GpulabError
from gpulab.plan import smi
from gpulab.plan.choose import choose
from gpulab.plan.driver.ubuntu import choose_packages
from gpulab.plan.site import driver_needs, plan_site
from helpers import GTX_1070, K80, RTX_5090, T4, host, working

ALWAYS = {"reboot": "always"}
JOB = {"pid": 7, "name": "python", "user": "student"}


def offer(flavour, version, depends="", origin="Ubuntu"):
    return {"name": f"nvidia-driver-{flavour}", "version": f"{version}-0ubuntu1", "depends": depends, "origin": origin}


OFFERS = [
    offer("470", "470.256.02", "nvidia-driver-535"),
    offer("470-server", "470.256.02"),
    *(
        offer(f"{version[:3]}{kind}", version)
        for version in ("535.288.01", "580.142", "595.58.03")
        for kind in ("", "-open", "-server")
    ),
    offer("580", "580.178.04", origin="NVIDIA"),
    {"name": "linux-headers-6.8.0-1-generic", "version": "1", "depends": "", "origin": "Ubuntu"},
]


def packages(offers=OFFERS, settings=None, **facts):
    machine = host(settings={"stacks": (), **(settings or {})}, **facts)
    return choose_packages(driver_needs(machine, choose(machine)), offers, rebuild=False)["packages"]


@pytest.mark.parametrize(
    ("facts", "settings", "action", "may_reboot"),
    [
        (working("535.288.01"), {}, "keep", False),
        (working("595.58.03"), {"driver": ">=580", **ALWAYS}, "keep", False),
        (working("580.65.06"), {"driver": "580", **ALWAYS}, "keep", False),
        (
            working("580.142") | {"driver_packages": {"nvidia-utils-580": {"version": "580.142-1", "held": False}}},
            {},
            "hold",
            False,
        ),
        ({}, {}, "install", False),
        (working("470.256.02"), {}, "deferred", False),
        (working("470.256.02"), ALWAYS, "install", True),
        (working("470.256.02") | {"jobs": [JOB]}, ALWAYS, "install", True),
        (working("470.256.02") | {"jobs": [JOB]}, {"reboot": "when_idle"}, "deferred", False),
        (working("470.256.02") | {"users": ["student"]}, {"reboot": "when_idle"}, "deferred", False),
        (working("470.256.02") | {"inhibitors": ["backup (Copying)"]}, {"reboot": "when_idle"}, "deferred", False),
        (working("470.256.02"), {"is_controller": True, **ALWAYS}, "deferred", False),
        ({"module_loaded": "470.57.02"}, {}, "deferred", False),
        (working("580.142") | {"distribution": "rocky"}, {"driver": "unmanaged"}, "keep", False),
        (working("581.80") | {"wsl": True, "pci_gpus": []}, {"driver": "595", **ALWAYS}, "keep", False),
    ],
)
def test_what_is_done(facts, settings, action, may_reboot):
    plan = plan_site(host(settings=settings, **facts))
    assert (plan.driver_action, plan.may_reboot) == (action, may_reboot)


def test_the_controller_is_told_to_reboot_itself():
    plan = plan_site(
        host(settings={"is_controller": True, **ALWAYS}, driver_record={"boot_id": "first", "restart": True})
    )
    assert (plan.driver_action, plan.may_reboot) == ("restart", False)
    assert "Reboot, and run again. This is the controller" in plan.unfinished


def test_a_deferred_change_blocks_the_stacks_that_the_old_driver_cannot_serve():
    plan = plan_site(host(**working("470.256.02")))
    assert plan.verifications == []
    assert "needs driver 525.60.13" in plan.unfinished


@pytest.mark.parametrize(
    ("facts", "settings", "said"),
    [
        ({"distribution": "rocky"}, {}, "set driver: unmanaged"),
        ({}, {"driver": "unmanaged"}, "yours to install"),
        (working("516.94") | {"wsl": True, "pci_gpus": []}, ALWAYS, "never in Linux"),
        ({"runfile_driver": True}, {}, "nvidia-uninstall"),
        ({"pci_gpus": [K80, RTX_5090]}, {"stacks": ()}, "No driver serves"),
        (
            {
                "secure_boot": True,
                "module_built": True,
                "module_refused": True,
                "smi_status": 9,
                "driver_packages": {"nvidia-driver-580": {"version": "580.142-1", "held": True}},
            },
            {},
            "at the console",
        ),
    ],
)
def test_what_stops_a_host(facts, settings, said):
    with pytest.raises(GpulabError, match=said):
        plan_site(host(settings=settings, **facts))


@pytest.mark.parametrize(
    ("gpus", "driver", "package"),
    [
        ([T4], None, "580-open=580.142"),
        ([T4, GTX_1070], None, "580=580.142"),
        ([RTX_5090], None, "580-open=580.142"),
        ([K80], None, "470-server=470.256.02"),
        ([T4], "535", "535=535.288.01"),
        ([T4], ">=590", "595-open=595.58.03"),
    ],
)
def test_ubuntus_package(gpus, driver, package):
    assert packages(pci_gpus=gpus, settings={"driver": driver})[-1] == f"nvidia-driver-{package}-0ubuntu1"


def test_ubuntu_26_04_has_nothing_for_pascal():
    only_595 = [each for each in OFFERS if "595" in each["name"] or "headers" in each["name"]]
    assert "595-open" in packages(only_595, release="26.04")[-1]
    with pytest.raises(GpulabError, match=r"26\.04 offers this host no driver for GeForce GTX 1070"):
        packages(only_595, release="26.04", pci_gpus=[GTX_1070])


def test_an_exact_version_that_is_not_offered():
    with pytest.raises(GpulabError, match=r"It offers: 470\.256\.02, 535"):
        packages(settings={"driver": "580.178.04"})


def test_the_windows_package_goes_by_the_machine():
    assert plan_site(host("windows", pci_gpus=[GTX_1070])).driver_files[0].name.startswith("582.28-desktop-")
    with pytest.raises(GpulabError, match="No notebook driver package"):
        plan_site(host("windows", pci_gpus=[GTX_1070], laptop=True))
    with pytest.raises(GpulabError, match="package: quadro"):
        plan_site(host("windows", pci_gpus=["1bbb"]))


def test_on_windows_581_and_582_are_of_branch_580():
    assert plan_site(host("windows", settings={"driver": "580"}, **working("582.28"))).driver_action == "keep"


def test_nvidia_smi_with_and_without_the_capability():
    new = smi.parse(0, "0x2C0510DE, 580.95.05, NVIDIA GeForce RTX 5070 Ti, 12.0\r\n")
    old = smi.parse(0, "0x102D10DE, 470.256.02, Tesla K80\n")
    assert [(str(each.driver), str(each.gpus[0])) for each in (new, old)] == [
        ("580.95.05", "NVIDIA GeForce RTX 5070 Ti (compute capability 12.0)"),
        ("470.256.02", "Tesla K80"),
    ]
    assert smi.parse(18, "Failed to initialize NVML: Driver/library version mismatch\n").driver is None


@pytest.mark.parametrize(("seconds", "action"), [(0, "restart"), (-2, "restart"), (2, "restart"), (600, "keep")])
def test_a_corrected_clock_is_no_reboot_on_windows(seconds, action):
    booted = 639_000_000_000_000_000
    record = {"boot_id": str(booted), "restart": True, "version": "581.57"}
    machine = host("windows", boot_id=str(booted + seconds * 10**7), driver_record=record, **working("581.57"))
    assert plan_site(machine).driver_action == action


@pytest.mark.parametrize("gpus", [["2684"], [RTX_5090], [GTX_1070, "2684"]])
def test_a_security_update_for_old_cards_is_not_given_to_new_ones(gpus):
    plan = plan_site(host("windows", settings={"stacks": ()}, pci_gpus=gpus))
    assert plan.driver_files[0].name.startswith("581.80-desktop-")


def test_windows_server_2016_gets_no_dch_driver():
    old = {"release": "10.0.14393", "pci_gpus": [GTX_1070]}
    assert "-dch-" not in plan_site(host("windows", settings={"stacks": ()}, **old)).driver_files[0].name
    with pytest.raises(GpulabError, match=r"on Windows 10\.0\.14393.*under 'files:'"):
        plan_site(host("windows", settings={"stacks": (), "driver": "580"}, **old))

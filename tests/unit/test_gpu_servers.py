"""Hosts with many cards: from nvidia-smi's output to the cards in use, the warnings, and who counts as at work."""

import json
import os
import random
import subprocess
from types import SimpleNamespace

import pytest
from ansible.plugins.loader import become_loader

from ansible_collections.gpulab.stack.plugins.plugin_utils.sudo import require_working_sudo
from gpulab.base.errors import GpulabError
from gpulab.host.linux import gpu_facts, processes
from gpulab.plan import cards, health, smi
from gpulab.plan.site import plan_site
from helpers import DATA, host

FIELDS = list(gpu_facts._FIELDS)
ECC, MIG, LANES = "ecc.errors.uncorrected.volatile.total", "mig.mode.current", "pcie.link.width.current"
REAL = json.loads((DATA / "h100.json").read_text())["idle"]["facts"]["smi_output"].strip()
MIG_LIST = "GPU 0: H100 (UUID: GPU-00000000-a)\n  MIG 1g.10gb: (UUID: MIG-1)\nGPU 1: H100 (UUID: GPU-00000001-a)\n"


def uuid(index):
    return f"GPU-{index:08}-a"


def server(count=8, readings=None, silent=(), vfio=(), ignore=(), **facts):
    """The first columns are a real H100's. `readings` gives a card more than its UUID and address."""
    rows = []
    for index in sorted(set(range(count)) - {*silent, *vfio}):
        own = {
            "uuid": uuid(index),
            "pci.bus_id": f"00000000:{0x1A + index:02X}:00.0",
            **(readings or {}).get(index, {}),
        }
        rows.append(", ".join([REAL, *(own.get(name, "[N/A]") for name in FIELDS[6:])]))
    slots = [{"address": f"0000:{0x1A + i:02x}:00.0", "driver": "vfio-pci" * (i in vfio)} for i in range(count)]
    seen = {"smi_status": 0, "smi_output": "\n".join(rows), "smi_fields": FIELDS, "pci_slots": slots} | facts
    return host(settings={"stacks": (), "ignore_gpus": ignore}, pci_gpus=["2330"] * count, **seen)


def warnings(machine):
    return {each["stack"]: each["result"] for each in plan_site(machine).rows if each["stack"].startswith("(gpu")}


@pytest.mark.parametrize(
    "text", ["0000:1c:00.0", "00000000:1C:00.0", "1c:00.0", "PCI:0000:1c:00", uuid(2), "gpu-00000002"]
)
def test_one_card_of_eight_is_ignored(text):
    machine = server(ignore=(text,))
    assert len(machine.gpus) == 7
    assert cards.for_probe(machine) == [uuid(index) for index in range(8) if index != 2]


def test_windows_learns_addresses_from_the_driver():
    assert len(server(2, ignore=("1b:00.0",), pci_slots=[]).gpus) == 1


def test_a_healthy_server_has_no_warning_and_no_selection():
    idle = {ECC: "0", MIG: "Disabled", LANES: "16", "pcie.link.width.max": "16"}
    machine = server(readings={0: idle}, smi_remaps="00000000:1A:00.0, 0, 0\n00000000:1B:00.0, [N/A], [N/A]\n")
    assert (warnings(machine), cards.for_probe(machine)) == ({}, None)


def test_a_vfio_card_is_left_out_and_a_silent_one_is_a_warning():
    machine = server(3, vfio=[0], silent=[1])
    assert (warnings(machine), cards.for_probe(machine)) == ({"(gpu 0000:1b:00.0)": "does not answer"}, [uuid(2)])


def test_a_mig_instance_is_used_when_there_is_no_whole_card():
    enabled = {MIG: "Enabled"}
    assert cards.for_probe(server(2, {0: enabled}, smi_list=MIG_LIST)) == [uuid(1)]
    machine = server(2, {0: enabled, 1: enabled}, smi_list=MIG_LIST)
    assert (cards.for_probe(machine), warnings(machine)) == (
        ["MIG-1", uuid(0)],
        {"(gpu 0000:1b:00.0)": "no MIG instance"},
    )


@pytest.mark.parametrize(
    ("readings", "facts", "result"),
    [
        ({ECC: "2"}, {}, "ECC errors"),
        ({"clocks_throttle_reasons.hw_slowdown": "Active"}, {}, "hardware slowdown"),
        ({"clocks_throttle_reasons.sw_thermal_slowdown": "Active"}, {}, "thermal slowdown"),
        ({"clocks_throttle_reasons.hw_slowdown": "Not Active"}, {}, None),
        ({LANES: "8", "pcie.link.width.max": "16"}, {}, "PCIe x8 of x16"),
        ({}, {"smi_remaps": "00000000:1A:00.0, 1, 0\n"}, "row remap failed"),
        ({}, {"smi_remaps": "00000000:1A:00.0, No, Yes\n"}, "row remap pending"),
        ({}, {"xid_lines": [f"NVRM: Xid (PCI:0000:1a:00): {xid}" for xid in (13, 79, 48)]}, "Xid 48 and 79"),
        ({}, {"xid_lines": ["NVRM: Xid (PCI:0000:1a:00): 31"]}, None),
    ],
)
def test_each_warning(readings, facts, result):
    assert warnings(server(2, {0: readings}, **facts)) == ({"(gpu 0000:1a:00.0)": result} if result else {})


def test_a_missing_fabric_manager_that_is_not_gpulabs_to_install():
    machine = server(nvswitch=True, services={"fabric_active": False}, runfile_driver=True)
    assert "error 802" in health.rows(machine)[0]["advice"]


def test_an_nvidia_smi_that_hangs_is_asked_once_and_leaves_the_driver_alone(tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\nexec sleep 30\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(gpu_facts, "SMI_SECONDS", 0.1)
    seen = gpu_facts._ask_driver(0)
    machine = server(smi_status=seen["smi_status"], smi_output=seen["smi_output"], module_loaded="580.142")
    assert (plan_site(machine).driver_action, warnings(machine)) == ("keep", {"(gpus)": "nvidia-smi hangs"})


def test_damaged_output_never_raises():
    chance, text = random.Random(1), server().facts.smi_output
    for _ in range(300):
        start = chance.randrange(len(text))
        damaged = text[:start] + chance.choice(["", ", ", "\n", "9" * 30]) + text[start + chance.randrange(40) :]
        assert 6 <= len(smi.parse(0, damaged, FIELDS).gpus) <= 8


@pytest.mark.parametrize(
    ("name", "person", "listed", "counts"),
    [
        ("python", True, "no", True),
        ("exporter", False, "no", False),
        ("python", False, "yes", True),
        ("python", False, "no answer", True),
        ("nv-hostengine", False, "no answer", False),
        ("nv-hostengine", False, "yes", False),
    ],
)
def test_a_monitor_is_no_job(name, person, listed, counts, tmp_path, monkeypatch):
    (tmp_path / name).symlink_to("/bin/cat")
    with subprocess.Popen([tmp_path / name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"x")
        assert process.stdout.read(1) == b"x"  # Popen can return before the kernel has given the process its name.
        monkeypatch.setattr(
            processes, "_open_files", lambda each: ["/dev/nvidia-uvm"] * (each.name == str(process.pid))
        )
        monkeypatch.setattr(processes, "_is_person", lambda uid: person)
        jobs = processes.compute_jobs({"yes": {process.pid}, "no": set(), "no answer": None}[listed])
    assert [job["name"] for job in jobs] == [name] * counts


@pytest.mark.parametrize(
    ("password", "sudo", "stops"),
    [("x", "sudo-rs 0.2.8", True), ("x", "Sudo version 1.9.17", False), (None, "sudo-rs", False)],
)
def test_sudo_rs_with_a_password(password, sudo, stops, monkeypatch):
    become = become_loader.get("sudo")
    become.set_options(direct={"become_pass": password})
    # Before 2.21.6 the plugin had only its base class's check.
    monkeypatch.setattr(type(become), "check_password_prompt", type(become).__mro__[1].check_password_prompt)
    action = SimpleNamespace(
        _connection=SimpleNamespace(become=become), _low_level_execute_command=lambda *_, **__: {"stdout": sudo}
    )
    if stops:
        with pytest.raises(GpulabError, match=r"ansible_become_exe: sudo\.ws"):
            require_working_sudo(action)
    else:
        assert require_working_sudo(action) is None

"""What gpulab's programs saw on a real H200 and H100 under Ubuntu 24.04: idle, and with memory taken by a job."""

import json
from dataclasses import replace

import pytest

from gpulab.instack import benchmark, probe, smi
from gpulab.instack.doctor import gpus
from gpulab.plan import overview
from gpulab.plan.facts import HostFacts
from gpulab.plan.site import plan_site
from gpulab.verify import verdict
from helpers import DATA, host

SEEN = json.loads((DATA / "h200.json").read_text())
H100 = json.loads((DATA / "h100.json").read_text())


def real_host(state, **settings):
    return replace(host(settings=settings), facts=HostFacts.from_module(SEEN[state]["facts"]))


def test_its_driver_and_its_own_cuda_are_kept():
    machine = real_host("idle")
    plan = plan_site(machine)
    assert [str(gpu) for gpu in machine.gpus] == ["H200 SXM 141GB (compute capability 9.0)"]
    assert (plan.driver_action, plan.notices) == ("keep", [])
    assert "/usr/local/cuda" not in plan.switches[-1]["links"]


def test_its_job_defers_a_driver_change():
    settings = {"driver": "595", "reboot": "when_idle"}
    assert plan_site(real_host("idle", **settings)).may_reboot
    assert "It waits for python3 (pid 620, root)" in plan_site(real_host("full", **settings)).rows[0]["advice"]


@pytest.mark.parametrize(("state", "has_room"), [("idle", True), ("full", False)])
def test_the_probe_tells_a_full_gpu(state, has_room, monkeypatch):
    monkeypatch.setattr(probe, "run", lambda command: {"status": 0, "output": SEEN[state]["driver"]["output"]})
    (gpu,) = probe.look_at_driver({"smi": "", "ignored": []})["gpus"]
    assert (gpu["free_mib"] >= smi.NEEDED_MIB) == has_room
    assert probe.look_at_driver({"smi": "", "ignored": ["2335"]})["gpus"] == []


def test_cudnns_own_number_agrees_with_its_header():
    assert str(verdict.cudnn_version(SEEN["cudnn"])) == ".".join(SEEN["toolkit"]["header"].values()) == "9.19.0"


def test_the_report_gets_the_memory_and_its_holder():
    seen = overview.describe(host(**H100["part"]["facts"]))
    assert seen["gpus"] == [{"name": "NVIDIA H100 80GB HBM3", "used_mib": 12611, "total_mib": 81559}]
    assert seen["jobs"] == [{"pid": 621, "name": "python3", "user": "root", "mib": 12602}]


@pytest.mark.parametrize(
    ("state", "fraction", "pids"), [("idle", 0.9, []), ("part", 0.8, [621]), ("full", None, [649])]
)
def test_the_doctor_finds_the_holder_and_the_benchmark_waits_for_it(state, fraction, pids):
    (gpu,) = gpus.parse(H100[state]["doctor"]["--query-gpu"], H100[state]["doctor"]["--query-compute-apps"])
    assert (gpu["suggested_fraction"], [each["pid"] for each in gpu["processes"]]) == (fraction, pids)
    assert bool(benchmark.why_busy(H100[state]["benchmark"][0])) == bool(pids)

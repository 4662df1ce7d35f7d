"""gpulab-gpus, on simulated cards."""

import json
import os
import subprocess
import sys

import pytest

import simulated_smi
from gpulab.host.files import write_file
from gpulab.instack import IGNORED_CARDS
from gpulab.instack.doctor import gpus, processes, sharing


@pytest.mark.parametrize(
    ("cards", "picked", "status"),
    [
        ([{"used": 9000}, {"used": 2000}, {"used": 24000}], "1", 0),
        ([{"used": 9000}, {"mig": 1}, {}], "0", 0),
        ([{"used": 300, "mode": "Exclusive_Process"}, {"used": 9000}], "1", 0),
        ([{"used": 24000}], "0", 1),
        ([], "", 1),
    ],
)
def test_pick_passes_over_full_split_and_ignored_cards(tmp_path, monkeypatch, capsys, cards, picked, status):
    simulated_smi.install(tmp_path, monkeypatch, cards)
    write_file(tmp_path / IGNORED_CARDS, simulated_smi.address(2))
    assert sharing.main(str(tmp_path), ["--pick"]) == status
    printed = capsys.readouterr()
    assert (printed.out.strip(), bool(printed.err)) == (picked, bool(status))


def test_between_models_pick_gives_the_uuid(capsys):
    cards = gpus.parse("GPU-aa, 580, 8192, 6799, GTX 1070\nGPU-ab, 580, 16384, 16000, T4\n", "")
    sharing._pick([card | {"ignored": False, "mig": False, "percent": 0, "taken": ""} for card in cards])
    assert capsys.readouterr().out == "GPU-ab\n"


def test_it_lists_each_card_with_its_users(tmp_path, monkeypatch, capsys):
    simulated_smi.install(tmp_path, monkeypatch, [{"used": 2048}, {}])
    assert sharing.main(str(tmp_path), []) == 0
    first, job, _, nobody = capsys.readouterr().out.splitlines()
    assert first == "GPU 0: GeForce RTX 3090, 22.0 GiB of 24.0 GiB free, 0% busy"
    assert (job.split()[1:7], nobody) == (["2.0", "GiB", "job", "pid", "1", "since"], "  Nobody is using it.")
    sharing.main(str(tmp_path), ["--json"])
    assert json.loads(capsys.readouterr().out)["gpus"][0]["processes"][0]["state"] == "job"


@pytest.mark.parametrize(("seconds", "state"), [(0.0, "idle kernel"), (0.9, "kernel")])
def test_a_kernel_that_uses_no_processor_is_idle(monkeypatch, seconds, state):
    readings = iter([{"started": 5, "processor": 3}, {"started": 5, "processor": 3 + seconds}])
    monkeypatch.setattr(processes, "times", lambda pid: next(readings))
    monkeypatch.setattr(sharing.time, "sleep", lambda seconds: None)
    holder = {"pid": 7, "kernel": "a.ipynb"}
    sharing.add_activity([{"processes": [holder]}])
    assert holder["state"] == state


def test_the_start_of_a_real_process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        assert processes.times(child.pid)["started"] > processes.times(os.getpid())["started"]
        child.communicate(b"\n")
    assert processes.times(child.pid) is None


def test_leftovers_have_the_card_open_and_belong_to_no_listed_job(tmp_path):
    def process(pid, parent, name, *devices):
        write_file(tmp_path / f"{pid}/stat", f"{pid} ({name}) S {parent} 0")
        write_file(tmp_path / f"{pid}/comm", name)
        (tmp_path / f"{pid}/fd").mkdir()
        for number, device in enumerate(devices):
            (tmp_path / f"{pid}/fd/{number}").symlink_to(f"/dev/nvidia{device}")

    process(10, 1, "python", 3, "-uvm")
    process(11, 10, "pt_data_worker", 3, "-uvm")
    process(20, 1, "pt_data_worker", 3, "-uvm")
    process(21, 1, "python", 0, "-uvm")
    process(30, 1, "Xorg", 3)
    process(31, 1, "nv-hostengine", 3, "-uvm")
    write_file(tmp_path / "driver/nvidia/gpus/0000:1a:00.0/information", "Model: X\nDevice Minor: \t 3\n")
    assert processes.holding(processes.device_of("0000:1a:00.0", 0, str(tmp_path)), {10}, str(tmp_path)) == [20]

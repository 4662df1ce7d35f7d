"""gpulab-doctor, run by an unprivileged user, with each fault planted."""

import json
import re
import subprocess
from contextlib import contextmanager

from testlab.scenarios.default import CPU, GPU

ACTIVATE = "conda activate current"
KERNEL = "-m ipykernel_launcher -f /tmp/kernel-5e1f.json"


def doctor(before, arguments="", host=GPU):
    done = host.login(f"{before}; gpulab-doctor --json {arguments}")
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["ok"] else 1)
    assert all(finding["fix"] for finding in result["findings"])
    return result


def found(result):
    return [(finding["severity"], finding["cause"]) for finding in result["findings"]]


def said(result):
    return " ".join(f"{finding['message']} {finding['fix']}" for finding in result["findings"])


@contextmanager
def holding(mib, command):
    """Another user's process, which the stand-in GPU reports as holding memory."""
    table = GPU.path("/var/lib/standin/gpu-processes")
    with subprocess.Popen(GPU.ssh_command(f"echo $$; {command}"), stdout=subprocess.PIPE, text=True) as process:
        pid = int(process.stdout.readline())
        table.write_text(f"{table.read_text() if table.exists() else ''}0 {pid} {mib}\n")
        try:
            yield pid
        finally:
            GPU.output(f"kill -9 {pid}", "deploy")
            table.unlink(missing_ok=True)


def test_a_clean_stack():
    printed = GPU.output(f"{ACTIVATE}; gpulab-doctor")
    for phrase in ("the stack current", "sees 1 GPU, gpu_memory: growth", "a fraction of 0.9", "No problem found."):
        assert phrase in printed


def test_a_personal_environment_on_a_cpu_stack_needs_no_driver():
    make = "python-teaching -m venv --without-pip --system-site-packages /tmp/mine; . /tmp/mine/bin/activate"
    try:
        result = doctor(make, host=CPU)
    finally:
        CPU.output("rm -r /tmp/mine /opt/gpulab/personal/*")
    assert (result["python"]["stack"], result["python"]["personal"], found(result)) == ("teaching", True, [])


def test_a_python_that_is_no_stack_and_a_name_that_is_none():
    result = doctor("true")
    assert found(result) == [("warning", "not-a-stack")]
    assert "/usr/bin/python3 is no gpulab stack" in said(result)
    assert GPU.login("gpulab-doctor curent").returncode == 2


def test_packages_that_shadow_the_stack():
    plant = (
        f"{ACTIVATE}; site=$(python -m site --user-site); mkdir -p $site/numpy ~/planted/lib; cd ~/planted"
        "; echo 'raise ImportError(1)' >$site/numpy/__init__.py; touch lib/h5py.py"
        """; echo 'open("ran", "w")' >keras.py; export PYTHONPATH=~/planted/lib"""
    )
    try:
        result = doctor(plant)
        assert GPU.output("ls ~/planted").split() == ["keras.py", "lib"]
    finally:
        GPU.output("rm -r ~/planted ~/.local/lib")
    assert found(result) == [("error", "shadowed-package")] * 2 + [("warning", "unused-package")]
    folder, path, local = (finding["message"] for finding in result["findings"])
    assert folder == "The current folder, /home/student/planted, shadows the stack's keras."
    assert path == "/home/student/planted/lib, on PYTHONPATH, shadows the stack's h5py."
    assert local.startswith("/home/student/.local/lib/")
    assert local.endswith("has your own numpy, and Python uses the stack's.")


def test_stray_variables():
    plant = "mkdir /tmp/old; touch /tmp/old/libcudnn.so.7; export LD_LIBRARY_PATH=/tmp/old CUDA_VISIBLE_DEVICES="
    try:
        result = doctor(plant, "current")
    finally:
        GPU.output("rm -r /tmp/old")
    assert found(result) == [("error", "visible-devices"), ("warning", "library-path")]
    assert "/tmp/old, which holds another CUDA's libcudnn.so.7" in said(result)
    assert result["tensorflow"]["gpus"] == 0


def test_who_holds_the_memory():
    with (
        holding(15000, f"exec python-current {KERNEL} >/dev/null 2>&1") as kernel,
        holding(1024, r"exec -a $'train\e[2J' sleep 600") as job,
    ):
        result = doctor(ACTIVATE)
        cards = GPU.output("gpulab-gpus")
        assert GPU.login("gpulab-gpus --pick").returncode == 1
    assert re.search(rf"deploy +14.6 GiB +idle kernel +pid {kernel} +since .* 5e1f\n", cards)
    assert GPU.output("gpulab-gpus --pick") == "0"
    assert found(result) == [("error", "gpu-memory")]
    assert f"the notebook kernel 5e1f (pid {kernel}, deploy, 14.6 GiB)" in said(result)
    assert f"train?[2J (pid {job}, deploy, 1.0 GiB)" in said(result)
    assert "ask deploy to shut that kernel down" in said(result)


def test_a_leftover_that_nvidia_smi_does_not_list():
    planted = [GPU.path(each) for each in ("/var/lib/standin/gpu-full", "/dev/nvidia0", "/dev/nvidia-uvm")]
    planted = [path for path in planted if not path.exists()]
    for path in planted:
        path.touch()
    pid = GPU.output("sleep 600 3</dev/nvidia0 4</dev/nvidia-uvm </dev/null &>/dev/null & echo $!")
    try:
        assert re.search(rf"student +leftover +pid {pid} ", GPU.output("gpulab-gpus"))
        assert "'sudo gpulab-gpus' shows" in GPU.output("gpulab-gpus", "deploy")
        assert f"kill {pid}" in GPU.sudo("gpulab-gpus")
        assert f"run 'kill {pid}'" in said(doctor("true"))
    finally:
        GPU.output(f"kill {pid}")
        for path in planted:
            path.unlink()


def test_a_driver_that_does_not_answer():
    loaded = GPU.path("/sys/module/nvidia/version")
    version = loaded.read_text()
    loaded.write_text("535.288.01\n")
    try:
        result = doctor("true")
    finally:
        loaded.write_text(version)
    assert found(result)[0] == ("error", "driver-library-mismatch")


def test_tensorflow_sees_no_gpu():
    library = GPU.sudo("readlink -f /usr/local/cuda/lib64/libcudnn.so.9")
    GPU.sudo(f"mv {library} /var/tmp/original")
    try:
        result = doctor(ACTIVATE)
    finally:
        GPU.sudo(f"mv /var/tmp/original {library}")
    assert found(result) == [("error", "gpu-not-seen")]
    assert "libcudnn.so.9" in said(result)

"""The manual's guides, in the order of a term. Their commands run as they stand, and this does their edits."""

import re
import shutil
import sys

import pytest
import yaml

from testlab import debs
from testlab.base import PROJECT, cached, run, write
from testlab.linux import Ubuntu
from testlab.scenario import Scenario

HOSTS = {"gpu-01": Ubuntu("guides-1", 170, gpus=()), "gpu-02": Ubuntu("guides-2", 171, gpus=())}
FIRST, SECOND = HOSTS.values()
SCENARIO = Scenario("guides", HOSTS.values(), "")
HOME = SCENARIO.folder
OURS, THEIRS = HOME / "lab", HOME / "colleague/lab"
GIT = f"""
[user]
name = test
email = test@example.org
[url "{HOME}/server/"]
insteadOf = git@git.lab.example:
"""
IDLE_KERNELS = """
from jupyter_server.serverapp import ServerApp
app = ServerApp()
app.initialize([], new_httpserver=False)
print(app.kernel_manager.cull_idle_timeout, app.kernel_manager.cull_connected)
"""


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / f"docs/{page}.md").read_text(), re.S)


def shell(script, *phrases, folder=OURS, prefix=None):
    lab = SCENARIO.with_(prefix, folder, GIT_CONFIG_GLOBAL=str(HOME / "gitconfig"))
    outcome = lab.command("bash", "-ec", script)
    print(script, outcome.output)
    return outcome.succeeded(*phrases)


def student(script):
    return FIRST.output(f"set -e\n{script}")


def edit(old, new, folder=OURS):
    text = (folder / "versions.yml").read_text()
    assert old in text
    write(folder / "versions.yml", text.replace(old, new))


def series():
    """Of the course's JAX, on each host."""
    script = "python-course -c 'import importlib.metadata as m; print(m.version(\"jax\"))'"
    return [host.output(script).rpartition(".")[0] for host in HOSTS.values()]


def students_wheels(folder):
    """Test hosts reach no index."""
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder / "srv/wheels", "einops", "tabulate")
    write(folder / "etc/pip.conf", "[global]\nno-index = true\nfind-links = /srv/wheels\n")


@pytest.fixture(scope="module", autouse=True)
def lab():
    try:
        SCENARIO.up(cached("guides-wheels", students_wheels))
        write(HOME / "gitconfig", GIT)
        SCENARIO.gpulab("init", OURS).succeeded()
        ubuntu = {"hosts": {name: host.variables for name, host in HOSTS.items()}}
        write(OURS / "inventories/lab/hosts.yml", yaml.safe_dump({"all": {"children": {"ubuntu": ubuntu}}}))
        yield
    finally:
        SCENARIO.down()


def test_a_course():
    install, own_package, environment = blocks("course")
    (versions,), (exercise,) = blocks("course", "yaml"), blocks("course", "python")
    write(OURS / "versions.yml", f"{versions}    device: cpu\n    os: [linux]\n")
    write(OURS / "checks/course.py", exercise)
    shell(install, "gpu-01 course verified", "gpu-02 course verified")
    student(own_package + environment)


def test_a_trial_and_a_rollout():
    start, plan, trial, drop, roll_out, tonight, roll_back, revert = blocks("rollout")
    shell(start)
    edit('"0.11"', '"0.12"')
    shell(plan, "course: jax 0.11.", "the same packages as on gpu-")
    shell(trial)
    shell(blocks("alerts")[0])
    assert series() == ["0.12", "0.11"]
    shell(drop)
    edit('"0.11"', '"0.12"')
    shell(tonight, "not switched to")
    assert series() == ["0.11", "0.11"]
    shell(roll_out)
    assert series() == ["0.12", "0.12"]
    student("python-course -c 'import keras, einops'; ~/.gpulab/envs/project/bin/python -c 'import keras, tabulate'")
    shell(roll_back)
    assert series() == ["0.11", "0.11"]
    assert "rolled back" not in shell(revert, "gpu-02 course verified").text


def test_two_administrators():
    push, clone, change, lock_again = blocks("team")
    run("git", "init", "--bare", HOME / "server/lab.git")
    THEIRS.parent.mkdir()
    shell(push)
    shell(clone, "README.md", folder=THEIRS.parent)
    edit("matplotlib]", "matplotlib, toolz]", THEIRS)
    shell(change, "course: add toolz", folder=THEIRS)
    edit("matplotlib]", "matplotlib, tqdm]")
    shell("gpulab lock; git commit -am 'Add tqdm'")
    shell("! ansible-playbook -i inventories/lab site.yml --limit gpu-02", "would remove toolz")
    shell("! git pull --no-rebase", "Merge conflict in versions.lock")
    shell("git checkout --ours versions.yml")
    edit("tqdm]", "toolz, tqdm]")
    assert "toolz -" not in shell(lock_again, "tqdm -").text
    shell("git commit -am Merge; git push")


def test_alerts():
    scheduled, prometheus, monitor = blocks("alerts")
    assert shell(scheduled).output == ""
    SECOND.output("python-course -c 'import toolz, tqdm'")
    folder, promtool = "/var/lib/prometheus/node-exporter", debs.program("prometheus", "promtool")
    own_folder = f"mount -t tmpfs none /var/lib; mkdir -p {folder}; PATH=$PATH:{promtool.parent}\n"
    private = ["unshare", "--mount", "--propagation", "private"]
    shell(f"{own_folder}{prometheus}cat {folder}/*", "4 rules found", 'host="gpu-02"', prefix=private)
    shell(monitor, "2 hosts: 2 ok")


def test_jupyterhub():
    """The scenario `term` has a real hub."""
    (kernels,), (settings,) = blocks("jupyterhub"), blocks("jupyterhub", "python")
    assert {"gpulab-course", "gpulab-env-project"} <= set(student(f"conda activate course\n{kernels}").split())
    write(FIRST.path("/etc/jupyter/jupyter_server_config.py"), settings)
    assert student(f"python-course - <<'END'{IDLE_KERNELS}END") == "3600 True"


def test_slurm():
    job, driver = blocks("slurm")
    write(FIRST.path("/home/student/job.sh"), job)
    shutil.copy(OURS / "checks/course.py", FIRST.path("/home/student/train.py"))
    assert "loss" in student("env -i HOME=$HOME PATH=/usr/bin:/bin bash job.sh")
    shell(re.sub("sudo scontrol .*", "", driver), "gpu-01 course verified")


def test_containers():
    container, _engines, laptop = blocks("export")
    shell(container + laptop)
    assert "docker build -t course ." in (OURS / "Dockerfile").read_text()
    assert "apptainer build course.sif course.def" in (OURS / "course.def").read_text()
    shell("git clean --force")


def test_the_end_of_term():
    record, catch_up, roll_out, prune, remove = blocks("end-of-term")
    shell(record + catch_up)
    edit("default: [course]", "default: [next]")
    edit("stacks:\n", 'stacks:\n  next: {jax: "0.12", device: cpu, os: [linux]}\n')
    shell(roll_out, "gpu-02 next verified")
    shell(prune, "of student")
    assert SECOND.login("python-course -V").returncode
    before = SECOND.builds()
    shell(remove)
    assert SECOND.builds() < before
    student("~/.gpulab/envs/project/bin/python -c 'import keras, tabulate'")

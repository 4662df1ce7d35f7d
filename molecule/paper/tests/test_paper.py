"""In order: each test starts from the lab that the one before it left. The extensions run on the CPU."""

import re
import shutil
import sys

from gpulab.delivery.wheels import sources_of
from gpulab.lock import model
from testlab.base import PROJECT, STATE
from testlab.conda_programs import program
from testlab.scenarios.paper import CAMPUS, GTX_1080_TI, NEW, OLD, SCENARIO

sys.path.append(str(PROJECT / "tests"))
import repositories

LAB, CACHE, PAPER = SCENARIO, STATE / "downloads", SCENARIO.folder / "paper"
BOTH = ("-e", "gpulab_stacks=paper,classic")
RUN = """
import scaled, torch, torch_scatter
assert scaled.scale(torch.ones(2)).tolist() == [3, 3]
assert torch_scatter.scatter_max(torch.tensor([1.0, 5.0, 2.0]), torch.tensor([0, 0, 1]))[0].tolist() == [5, 2]
"""
COMPILE = """
import os, torch.utils.cpp_extension as tools
open("add.cu", "w").write("__global__ void add(float *x) { x[threadIdx.x] += 1; }")
tools.load("add", ["add.cu"], is_python_module=False)
print(os.environ["TORCH_EXTENSIONS_DIR"] + "/add/add.so")
"""


def python(host, stack, program):
    return host.output(f"python-{stack} - <<'END'\n{program}\nEND")


def sources():
    return {each.archive.package[0]: each for each in sources_of(model.load(LAB.folder / "versions.lock"), ["linux"])}


def gpu_code(path):
    listed = LAB.command(program("cuda-cuobjdump", "cuobjdump"), "--list-elf", path).succeeded().output
    return set(re.findall(r"sm_\d+", listed))


def test_the_builder_builds_what_the_controller_cannot(tmp_path):
    """The controller here is not allowed to make namespaces, as on Ubuntu 24.04."""
    confined = ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"]
    lab = LAB.with_(prefix=confined, GPULAB_CACHE_DIR=str(tmp_path))
    lab.site().failed("Cannot build on the controller: It has no sandbox", "gpulab_builder")
    assert not NEW.path("/opt/gpulab").exists()
    # A test host's root may make no namespace either. A user may, once the host has a /proc with nothing hidden.
    OLD.sudo("mkdir /root/proc")
    assert OLD.mount("-t", "proc", "proc", "/root/proc")
    outcome = lab.site("-e", "gpulab_builder=paper-old").succeeded("paper-new classic verified", "paper-old classic")
    assert outcome.text.count("Building docopt 0.6.2 on paper-old") == 1
    assert not list(OLD.path("/var/tmp").glob("gpulab-workshop-*"))
    for host in (NEW, OLD):
        assert python(host, "classic", "import docopt; print(docopt.docopt('Usage: x <a>', ['1']))") == "{'<a>': '1'}"
        assert host.login("command -v gcc").returncode


def test_the_guide():
    address = repositories.extension(LAB.folder / "repositories")
    needs = f"torch==2.5.1\ntorch-scatter==2.1.2\nscaled @ {address}\n"
    repositories.commit(PAPER, {"requirements.txt": needs, "train.py": RUN})
    LAB.gpulab("init", own := LAB.folder / "lab").succeeded()
    for name in ("versions.yml", "versions.lock"):
        (own / name).unlink(missing_ok=True)
        shutil.copy(LAB.folder / name, own)
    for old in CACHE.glob("built/*/scaled-*"):  # torch-scatter takes a quarter of an hour, so the cache may keep it.
        old.unlink()
    (commands,) = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/paper.md").read_text(), re.S)
    inventory = LAB.folder / "own-inventory.yml"
    inventory.write_text(LAB.inventory.read_text().replace(str(LAB.versions_file), str(own / "versions.yml")))
    outcome = LAB.with_(folder=own, ANSIBLE_INVENTORY=str(inventory)).command("bash", "-ec", commands)
    outcome.succeeded(
        "paper-new paper verified", "paper-old paper verified", "GPU code of scaled: passed", " jobs, at "
    )
    assert outcome.text.count("Built scaled ") == 1 >= outcome.text.count("Built torch-scatter ")
    for name in ("versions.yml", "versions.lock"):
        shutil.copy(own / name, LAB.folder)
    for host in (NEW, OLD):
        python(host, "paper", RUN)


def test_the_extensions_have_the_labs_architectures_and_suit_the_oldest_ubuntu():
    site = NEW.output("python-paper -c 'import os, scaled; print(os.path.dirname(scaled.__file__))'")
    for pattern in ("scaled.*.so", "torch_scatter/_scatter_cuda.so"):
        (library,) = NEW.path(site).glob(pattern)
        assert gpu_code(library) == {"sm_61", "sm_86"}
        headers = LAB.command("objdump", "-p", library).output
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 31
        assert all(each.startswith("$ORIGIN/") for each in re.search(r"RPATH +(\S+)", headers)[1].split(":"))
    loaded = python(NEW, "paper", RUN + "print(open('/proc/self/maps').read())")
    assert all(path.startswith("/opt/gpulab/") for path in re.findall(r"\S*libstdc\+\+\S*", loaded))


def test_a_second_run_and_a_second_controller_change_nothing(tmp_path):
    LAB.site(*BOTH).succeeded("paper-new paper verified")  # The hosts learn of this checkout.
    before = (LAB.folder / "versions.lock").read_text()
    assert LAB.site(*BOTH).succeeded("paper-old paper verified").changed == 0
    other = shutil.copytree(LAB.folder / "lab", LAB.folder / "other", ignore=shutil.ignore_patterns(".gpulab"))
    colleague = LAB.with_(GPULAB_CACHE_DIR=str(tmp_path))
    outcome = colleague.site(*BOTH, "-e", f"gpulab_versions_file={other}/versions.yml").succeeded()
    assert (outcome.changed, list(tmp_path.glob("built/*")), (other / "versions.lock").read_text()) == (0, [], before)


def test_with_nvcc_users_compile_as_they_run_and_nothing_is_built_again():
    if "nvcc: true" not in LAB.versions_file.read_text():
        LAB.edit("  paper:\n", "  paper:\n    nvcc: true\n")
    LAB.edit("  paper:\n", "  paper:\n    env: {RUN: second}\n")
    assert "Building" not in LAB.site(*BOTH, "--limit", NEW.name).succeeded("nvcc: passed").text
    compiled = python(NEW, "paper", COMPILE).splitlines()[-1]
    assert "/torch_extensions/env-" in compiled
    assert gpu_code(NEW.path(compiled)) == {"sm_61", "sm_86"}


def test_a_card_that_the_extensions_lack_is_refused_and_a_new_card_is_a_new_build():
    OLD.plug(["13c0"])  # A GTX 980, which PyTorch itself supports.
    outcome = LAB.site(*BOTH, "--limit", OLD.name, "--check")
    outcome.failed("scaled is built for compute capability 6.1 and 8.6, not for", "gpus: [")
    OLD.plug([GTX_1080_TI])
    before, kept = sources(), (LAB.folder / "versions.lock").read_text()
    LAB.edit("RTX 3090]", "RTX 3090, GTX 980]")
    LAB.gpulab("lock", LAB.versions_file).succeeded()
    assert {name for name, each in sources().items() if each.wheel != before[name].wheel} == {"scaled", "torch-scatter"}
    LAB.edit(", GTX 980]", "]")
    (LAB.folder / "versions.lock").write_text(kept)


def test_an_offline_lab_installs_them_from_a_mirror(tmp_path):
    OLD.down()
    NEW.up()
    assert "Building scaled" not in CAMPUS.publish(LAB.versions_file, "--os", "linux")
    shutil.rmtree(LAB.folder / "repositories")
    cut_off = LAB.with_(prefix=CAMPUS.cut_off(), GPULAB_CACHE_DIR=str(tmp_path))
    options = ("--limit", NEW.name, "-e", f"gpulab_delivery={CAMPUS.mirror_url}", "-e", "gpulab_locked=true")
    assert "Building" not in cut_off.site(*BOTH, *options).succeeded("paper verified", "classic verified").text
    python(NEW, "paper", RUN)
    python(NEW, "classic", "import docopt")

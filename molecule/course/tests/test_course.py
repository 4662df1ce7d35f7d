"""In order: each test starts from the host that the one before it left."""

import json

from testlab import debs, places
from testlab.released import under_test
from testlab.scenarios.course import HOST, SCENARIO

LAB = under_test(SCENARIO)
PICTURES = """
import cv2, keras, pydot
pydot.graph_from_dot_data("digraph { a -> b }")[0].write_png("graph.png")
assert cv2.imread("graph.png").std() > 0
model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(keras.ops.ones((2, 1)), keras.ops.ones((2, 1)), callbacks=[keras.callbacks.TensorBoard("logs")])
"""
SMOKE_TEST = """\
# -*- coding: cp1252 -*-
import os, cv2, numpy
assert len("é") == 1 and os.getuid() == 65534 and not os.access(os.path.dirname(cv2.__file__), os.W_OK)
assert cv2.resize(numpy.zeros((4, 4)), (2, 2)).shape == (%d, 2), "the picture has the wrong size"
"""


def write_smoke_test(rows):
    (LAB.folder / "smoke.py").write_bytes((SMOKE_TEST % rows).replace("\n", "\r\n").encode("cp1252"))


def builds():
    return HOST.output("ls /opt/gpulab/builds")


def doctor():
    return json.loads(HOST.login("gpulab-doctor --json course").stdout)


def test_without_root_the_host_is_refused_with_the_apt_packages_named():
    alone = ("-e", "gpulab_system=false", "-e", "gpulab_root=/home/deploy/gpulab")
    LAB.site(*alone).failed("graphviz (for pydot)", "sudo apt install libgl1 libglib2.0-0 libxcb1 graphviz tree.")
    assert not HOST.path("/home/deploy/gpulab").exists()


def test_a_package_that_apt_lacks_is_named():
    LAB.site().failed("apt has no package libgl1, ", "graphviz, tree.")


def test_the_systems_packages_are_installed_and_a_failing_smoke_test_stops_the_switch():
    debs.offer(HOST, ["graphviz", "libgl1", "libglib2.0-0", "libxcb1", "tree"])
    write_smoke_test(rows=3)
    LAB.edit("    os: [linux]\n", "    os: [linux]\n    smoke_test: smoke.py\n")
    outcome = LAB.site().failed("the smoke test fails", 'File "smoke.py", line 4', "the picture has the wrong size")
    assert "matplotlib, opencv-python, pandas" in outcome.text
    assert "course: install libgl1 (for opencv-python), " in outcome.text
    assert not HOST.path("/opt/gpulab/envs/course").is_symlink()


def test_it_is_verified_with_no_new_build():
    before = builds()
    write_smoke_test(rows=2)
    LAB.site().succeeded("smoke test: passed", "course course verified")
    assert builds() == before
    HOST.output(f"python-course - <<'END'{PICTURES}END")
    assert "events.out.tfevents" in HOST.output("tree logs")
    assert "packages: passed" not in LAB.site().succeeded("course course verified").text


def test_a_student_imports_it_in_every_place_that_users_work_in():
    assert places.without_tensorflow(HOST, "course") == {}


def test_pip_sees_versions_and_no_conflict():
    assert [line for line in HOST.output("python-course -m pip freeze").splitlines() if "==" not in line] == []
    assert HOST.output("python-course -m pip check") == "No broken requirements found."


def test_a_live_stack_that_an_earlier_release_passed_is_reported_and_kept():
    HOST.sudo("rm /usr/lib/x86_64-linux-gnu/libGL.so.1* /opt/gpulab/bin/python-course")  # apt takes it for installed.
    (record,) = HOST.path("/opt/gpulab/records/passes").iterdir()
    record = record.rename(record.with_name(record.name.replace(".course", "")))
    record.write_text(json.dumps({"format": 1, "seen": {}, "again": False, "result": "verified", "advice": ""}))
    LAB.site().failed("live, but import of opencv-python and smoke test failed", "sudo apt install libgl1.")
    assert HOST.login("python-course -c 'import pandas'").returncode == 0  # Its name has been restored.


def test_the_doctor_and_the_suite_find_the_same():
    findings = doctor()["findings"]
    assert [each["cause"] for each in findings] == ["system-library-missing", "smoke-test"]
    assert "sudo apt install libgl1." in findings[0]["fix"]
    LAB.suite("-k", "packages").failed("the host lacks libGL.so.1")


def test_skip_imports_is_the_way_out():
    before = builds()
    LAB.edit("smoke_test: smoke.py", "skip_imports: [OpenCV_Python]")
    LAB.site().succeeded("course course verified")
    assert builds() == before


def test_a_backend_that_is_not_there_leaves_the_host_on_its_old_build():
    before = HOST.output("readlink /opt/gpulab/envs/course")
    LAB.edit("    os: [linux]\n", "    os: [linux]\n    env: {KERAS_BACKEND: jax}\n")
    LAB.site().failed("KERAS_BACKEND=jax, which the stack's env sets", "No module named 'jax'")
    assert HOST.output("readlink /opt/gpulab/envs/course") == before


def test_the_suite_does_not_pass_with_no_check_run():
    LAB.suite("-e", '{"gpulab_stacks": []}').failed("has no NVIDIA card", "No check could run")
    HOST.plug(["1eb8"])
    LAB.suite("-e", '{"gpulab_stacks": []}').failed("nvidia-smi sees no GPU")

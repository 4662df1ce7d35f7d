"""Real stacks that are quick to build, for tests that are about something else than the stack."""

import json
import zipfile
from dataclasses import replace

from gpulab.lock import model
from gpulab.lock.lab import Lab
from testlab.base import write

_NEEDED = "tensorflow keras numpy scipy six protobuf pyyaml pip setuptools wheel backports-weakref werkzeug"
TRAIN = """
import keras, numpy
model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(1,))])
model.compile("sgd", "mse")
losses = model.fit(numpy.ones((8, 1)), numpy.full((8, 1), 5.0), epochs=5, verbose=0).history["loss"]
assert losses[-1] < losses[0]
"""


def versions(tensorflow="1.2", os="linux", **more):
    stack = {"tensorflow": tensorflow, "keras": "2.0.8", "python": "3.5", "device": "cpu", "os": [os], **more}
    return json.dumps({"accept_licenses": ["nvidia"], "stacks": {"main": stack}})


def is_needed(name):
    """Jupyter and TensorBoard would double the time of each build."""
    return name.split("/")[0] in _NEEDED.split()


def lock_without_extras(versions_file):
    lab = Lab(versions_file)
    lock, _ = lab.update_lock()
    for os, entry in lock.stacks["main"].items():
        needed = tuple(file for file in entry.wheels if file.is_private or is_needed(file.name))
        lock.stacks["main"][os] = replace(entry, wheels=needed)
    write(lab.file.lock_path, model.dumps(lock))


def trains(host, root="/opt/gpulab"):
    return host.login(f"{root}/envs/main/bin/python - <<'END'{TRAIN}END").returncode == 0


def wheel(folder, name, code, version="1.0", needs=(), tag="py3-none-any", command=False):
    """Writes a wheel of one module, and gives its file's name."""
    info, path = f"{name}-{version}.dist-info", folder / f"{name}-{version}-{tag}.whl"
    requirements = "".join(f"Requires-Dist: {each}\n" for each in needs)
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requirements}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    if command:
        files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
    files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(path, "w") as archive:
        for each, text in files.items():
            archive.writestr(each, text)
    return path.name

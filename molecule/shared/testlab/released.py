"""Earlier releases, from the project's own history, to run on the same hosts."""

import json
import os
import subprocess

from testlab import small
from testlab.base import PROJECT, cached, run

FIRST, LAST = "eded0ae", "55d61e5"


def release(lab, commit=LAST):
    """The same lab, run by that release."""

    def export(folder):
        archive = subprocess.run(["git", "archive", commit], cwd=PROJECT, capture_output=True, check=True).stdout
        (folder / "release.tar").write_bytes(archive)
        run("tar", "-xf", "release.tar", cwd=folder)

    folder = cached(f"release-{commit}", export)
    return lab.with_(folder=folder, PYTHONPATH=str(folder / "src"))


def lock_without_extras(old):
    """The release writes the lock itself, since it may not read today's."""
    path = old.versions_file.with_suffix(".lock")
    path.unlink()
    old.gpulab("lock", old.versions_file).succeeded()
    lock = json.loads(path.read_text())
    for entry in lock["stacks"]["main"].values():
        entry["wheels"] = [each for each in entry["wheels"] if small.is_needed(each["name"])]
    path.write_text(json.dumps(lock, indent=1))


def under_test(lab):
    """GPULAB_TEST_RELEASE=true shows which of a scenario's tests the last release fails."""
    return release(lab) if os.environ.get("GPULAB_TEST_RELEASE") else lab

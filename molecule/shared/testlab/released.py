"""Earlier releases, from the project's own history, to run on the same hosts."""

import os
import subprocess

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


def under_test(lab):
    """GPULAB_TEST_RELEASE=true shows which of a scenario's tests the last release fails."""
    return release(lab) if os.environ.get("GPULAB_TEST_RELEASE") else lab

"""Each test starts from the same host: `main` has a live build and a previous one, and the run is up to date."""

import shutil

import pytest

from testlab import small
from testlab.released import under_test
from testlab.scenarios.upkeep import HOST, SCENARIO, pin

OUTSIDE = (
    "etc/{bash.bashrc,zsh,fish,conda,profile.d,lmod,environment-modules} usr/local/share usr/bin/{python,gpulab}-*"
)


@pytest.fixture(scope="session")
def snapshot():
    small.lock_without_extras(SCENARIO.versions_file)
    shutil.copy(SCENARIO.versions_file.with_suffix(".lock"), SCENARIO.folder / "first.lock")
    (SCENARIO.folder / "bare.txt").write_text("\n".join(HOST.listing()))
    for value in ("previous", "live"):
        pin(value)
        under_test(SCENARIO).site().succeeded("main verified")
    HOST.sudo(f"mv /opt/gpulab /opt/snapshot; cd /; tar --ignore-failed-read -cf /opt/outside.tar {OUTSIDE}")


@pytest.fixture
def lab(snapshot):
    """The builds' files are hard links into the snapshot, so a test replaces one and never writes to it."""
    pin("live")
    shutil.rmtree(SCENARIO.folder / ".gpulab/results", ignore_errors=True)
    shutil.copy(SCENARIO.folder / "first.lock", SCENARIO.versions_file.with_suffix(".lock"))
    HOST.sudo(
        "cd /opt; rm -rf gpulab /usr/bin/python-{Main,course,third,production} ~student/work; "
        "mkdir -p gpulab snapshot/store; cp -al snapshot/{builds,store} gpulab; "
        "tar -C snapshot --exclude=./builds --exclude=./store -c . | tar -C gpulab -x; tar -C / -xf outside.tar"
    )
    return under_test(SCENARIO)

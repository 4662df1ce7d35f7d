import shutil

import pytest

from gpulab.lock.lab import Lab
from helpers import gpulab


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def run_lock(tmp_path, cache, monkeypatch):
    """Runs `gpulab lock` on a file with one stack. Gives its Linux entry, or its only one, and what was printed."""
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1,127.0.0.2")
    path = tmp_path / "versions.yml"

    def run_lock(stack, *options, top="", status=0):
        path.write_text(f"{top}\nstacks: {{a: {{{stack}}}}}")
        result = gpulab("lock", path, *options)
        assert result.exit_code == status, result.output
        entries = Lab(path).read_lock().stacks.get("a", {})
        return entries.get("linux") or entries.get("windows"), result.output

    return run_lock

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_secret_of_another_test(monkeypatch):
    monkeypatch.setattr("gpulab.base.secrets._stand_ins", {})


@pytest.fixture
def in_memory():
    """A folder for a host's modules, which would otherwise wait for the disk at every step."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)

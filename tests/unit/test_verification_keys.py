"""The stack keys that steer verification and leave the lock alone."""

import pytest

from gpulab import catalog
from gpulab.base.errors import InputError
from gpulab.frameworks.model import Target
from gpulab.lock.staleness import inputs
from gpulab.resolve.check import check
from gpulab.versions_file import reader


def load(folder, keys):
    (folder / "versions.yml").write_text(f"stacks:\n  a:\n    tensorflow: '2.21'\n    {keys}\n")
    return reader.load(folder / "versions.yml")


def test_the_smoke_test_is_found_beside_the_versions_file(tmp_path):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/a.py").touch()
    assert load(tmp_path, r"smoke_test: checks\a.py").stacks["a"].smoke_test == tmp_path / "checks/a.py"


@pytest.mark.parametrize("name", ["gone.py", ".", "x" * 5000], ids=["missing", "folder", "long"])
def test_a_smoke_test_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"smoke test .* is not a file") as caught:
        load(tmp_path, f"smoke_test: {name}")
    assert caught.value.line == 4


def test_skipped_imports_have_canonical_names(tmp_path):
    spec = load(tmp_path, "skip_imports: [OpenCV_Python, 'pandas<3']").stacks["a"]
    assert spec.skip_imports == ("opencv-python", "pandas")


def test_neither_key_makes_a_lock_stale(tmp_path):
    def fingerprint(keys):
        file = load(tmp_path, keys)
        return inputs(
            check(file, catalog.default_catalog()).stacks["a"]["linux"], Target(catalog.default_catalog(), "linux")
        )

    (tmp_path / "a.py").touch()
    assert fingerprint("") == fingerprint("smoke_test: a.py") == fingerprint("skip_imports: pandas")

"""What scripts/train-series writes to the catalog. The scenario `shown` runs its training for real."""

import shutil
from datetime import date

import pytest

from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.maintain import tested_packages, training
from helpers import CATALOG


@pytest.fixture
def folder(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(cache))
    return shutil.copytree(CATALOG.folder, tmp_path / "catalog")


def fails_unless(works):
    def train(entry, *_):
        if not works(entry.packages):
            raise training.TrainingError(f"Not with Keras {entry.packages['keras']}.")

    return train


def test_the_row_has_what_trained_and_takes_the_earlier_rows_place(folder, monkeypatch):
    monkeypatch.setattr(training, "train", fails_unless(lambda packages: packages["keras"].startswith("3.14.")))
    entry = tested_packages.record("jax", "0.9", folder)
    (row,) = (each for each in Catalog(folder).tested_packages["jax"] if each.version.series == Version("0.9"))
    assert row.packages.items() <= entry.packages.items()
    assert (row.packages["keras"][:5], "scipy" in row.packages, "ipykernel" in row.packages) == ("3.14.", True, False)
    assert f"scripts/train-series on {date.today()}" in (folder / "tested_packages.csv").read_text()


def test_nothing_is_written_when_nothing_trains(folder, monkeypatch):
    monkeypatch.setattr(training, "train", fails_unless(lambda _: False))
    with pytest.raises(training.TrainingError, match="Not with Keras"):
        tested_packages.record("jax", "0.9", folder)
    assert Catalog(folder).tested_packages == CATALOG.tested_packages


def test_the_newest_release_is_the_indexs_own():
    assert Version(tested_packages.newest("jax")) >= list(CATALOG.jax_releases.values())[-1][-1].version

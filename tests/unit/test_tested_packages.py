"""The catalog's tested and broken packages, and what a lock makes of them. Nothing here needs a network."""

import random
from dataclasses import replace

import pytest
from packaging.requirements import Requirement
from packaging.version import Version as PackageVersion

from gpulab.base.version import Version
from gpulab.fetch.file import File
from gpulab.frameworks.registry import BY_KEY
from gpulab.lock import bounds, model, pypi, tested
from gpulab.lock.lab import Lab
from helpers import CATALOG, DATA, LOCK, PROJECT


def test_the_series_that_labs_use_were_all_trained():
    trained = {key: {row.version.series for row in rows} for key, rows in CATALOG.tested_packages.items()}
    assert {each for each in CATALOG.releases if each >= Version("2.10")} <= trained["tensorflow"]
    for key in ("pytorch", "jax"):
        assert set(list(BY_KEY[key].releases(CATALOG))[-4:]) <= trained[key]


def test_no_row_holds_what_is_always_current_or_known_to_break():
    for key, rows in CATALOG.tested_packages.items():
        assert len({row.version.series for row in rows}) == len(rows)
        for row in rows:
            assert "numpy" in row.packages and not row.packages.keys() & tested.ALWAYS_CURRENT
            for each in CATALOG.broken_packages:
                if each.framework == key and each.first <= row.version < each.below:
                    assert PackageVersion(row.packages.get(each.name, "0")).release < each.from_version.parts


@pytest.mark.parametrize("folder", [PROJECT, DATA / "format-1"])
def test_a_released_lock_stays_current(folder):
    lab = Lab(folder / "versions.yml")
    assert lab.stale_stacks(lab.read_lock()) == []


def test_a_lock_with_a_numpy_that_tensorflow_cannot_import_is_stale():
    entry = LOCK.stacks["current"]["linux"]
    numpy = File("pypi", "numpy/numpy-2.6.0-cp313-cp313-manylinux_2_28_x86_64.whl", "0" * 64)
    entry = replace(entry, wheels=tuple(numpy if each.package[0] == "numpy" else each for each in entry.wheels))
    lock = model.Lock(LOCK.stacks | {"current": {"linux": entry}}, LOCK.tools)
    assert Lab(PROJECT / "versions.yml").stale_stacks(lock) == ["current"]


@pytest.mark.parametrize("seed", range(50))
def test_a_bound_gives_way_only_as_far_as_it_must(seed, monkeypatch):
    chance, names, offered = random.Random(seed), "abcd", [f"1.{minor}" for minor in range(12)]
    floors, limits = ({name: chance.choice(offered) for name in names} for _ in range(2))

    def newest_that_fits(request):
        found = {}
        for name in names:
            clauses = [
                each for each in map(Requirement, request.requirements + request.constraints) if each.name == name
            ]
            if not (fitting := [each for each in offered if all(each in clause.specifier for clause in clauses)]):
                raise pypi.PackagesError(name)
            found[name] = pypi.Pinned(
                fitting[-1], File("pypi", f"{name}/{name}-{fitting[-1]}-py3-none-any.whl", "0" * 64)
            )
        return found

    files = [type("Offer", (), {"version": each, "is_yanked": False}) for each in offered]
    monkeypatch.setattr(bounds.sources, "project_files", lambda _: files)
    request = pypi.Request("linux", Version("3.13"), [f"{name}>={floor}" for name, floor in floors.items()])
    solved = bounds.solve(request, limits, chance.sample(names, 2), newest_that_fits)
    expected = {name: max(floors[name], limits[name], key=PackageVersion) for name in names}
    assert {name: each.version for name, each in solved.items()} == expected

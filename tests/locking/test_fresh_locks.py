"""What a fresh lock holds back, and what it does not. PyPI and conda-forge are the real ones."""

import shutil
from contextlib import contextmanager
from datetime import date

import pytest
from packaging.version import Version

from gpulab.catalog import Catalog
from gpulab.fetch import sources
from gpulab.lock.lab import Lab
from helpers import CATALOG
from testlab.future_index import BREAKING, future_index

NEWEST = "tensorflow: 2.22, device: cpu, os: linux"
OLD = "tensorflow: 2.10, device: cpu"
JAX = "jax: 0.12, device: cpu, os: linux"


def uploaded(entry, name):
    (file,) = (each for each in entry.wheels if each.package[0] == name)
    return next(each.upload_time.date() for each in sources.project_files(name) if each.filename == file.base_name)


def trained_with(framework, series):
    return next(row.packages for row in CATALOG.tested_packages[framework] if str(row.version.series) == series)


@pytest.fixture
def tomorrow(tmp_path, monkeypatch):
    @contextmanager
    def tomorrow(releases):
        with future_index(tmp_path / "future", releases) as url, monkeypatch.context() as patch:
            patch.setenv("UV_DEFAULT_INDEX", url)
            sources.index_url.cache_clear()
            yield
        sources.index_url.cache_clear()

    yield tomorrow
    sources.index_url.cache_clear()


def test_the_newest_tensorflow_gets_a_numpy_that_it_can_import(run_lock):
    entry, said = run_lock(NEWEST)
    assert Version(entry.packages["numpy"]) < Version("2.6")
    assert trained_with("tensorflow", "2.22").items() <= entry.packages.items()
    assert "Note" not in said


@pytest.mark.parametrize("stack", [NEWEST, f"{NEWEST}, python: 3.12", NEWEST.replace("linux", "windows"), JAX])
def test_tomorrows_releases_reach_only_what_cannot_break_the_framework(run_lock, tomorrow, stack):
    with tomorrow([*BREAKING, ("certifi", "2099.1")]):
        entry, _ = run_lock(f"{stack}, packages: [requests]")
    assert [each for each in BREAKING if each in entry.packages.items() and (stack, each[1]) != (JAX, "2.5.99")] == []
    assert entry.packages["certifi"] == "2099.1"


def test_keras_on_jax_gets_scipy(run_lock):
    assert "scipy" in run_lock(JAX)[0].packages
    assert "keras" not in run_lock(f"{JAX}, keras: none")[0].packages


@pytest.mark.parametrize("os", ["linux", "windows"])
def test_an_old_framework_gets_current_packages_around_it(run_lock, os):
    entry, _ = run_lock(f"{OLD}, os: {os}, packages: [requests, jupyterlab, pillow, pandas, tensorflow-probability]")
    assert min(uploaded(entry, name) for name in ("requests", "jupyterlab", "pillow", "certifi")) > date(2026, 1, 1)
    assert max(uploaded(entry, name) for name in ("numpy", "protobuf", "h5py", "wrapt")) < date(2023, 1, 1)
    assert entry.packages["tensorflow-probability"].startswith("0.19."), "later ones need a later TensorFlow"


def test_a_written_day_holds_everything_until_it_is_removed(run_lock):
    entry, _ = run_lock(f"{OLD}, os: linux, as_of: 2022-12-31, packages: [pillow]")
    assert (entry.packages["pillow"], entry.packages["certifi"]) == ("9.3.0", "2022.12.7")
    entry, _ = run_lock(f"{OLD}, os: linux, packages: [pillow]")
    assert uploaded(entry, "pillow") > date(2026, 1, 1)


def test_a_release_that_the_catalog_lacks_gets_the_dependencies_of_its_own_day(tmp_path, run_lock):
    folder = shutil.copytree(CATALOG.folder, tmp_path / "catalog")
    for table in folder.glob("*.csv"):
        rows = table.read_text().splitlines(keepends=True)
        table.write_text("".join(row for row in rows if not row.startswith(("0.12.", "0.11.", "jax,0.1"))))
    (tmp_path / "versions.yml").write_text("stacks: {a: {jax: 0.11.0, device: cpu, os: linux}}")
    entry = Lab(tmp_path / "versions.yml", catalog=Catalog(folder)).update_lock()[0].stacks["a"]["linux"]
    own = ("numpy", "scipy", "keras", "ml-dtypes", "jaxlib", "optree", "h5py", "rich")
    assert max(uploaded(entry, name) for name in own) <= date(2026, 7, 16) < uploaded(entry, "ipython")


def test_a_pin_moves_a_dependency_no_further_than_it_must_and_the_lock_says_so(run_lock):
    stack = "tensorflow: 2.10, device: cpu, os: linux"
    tested = trained_with("tensorflow", "2.10")["h5py"]
    entry, said = run_lock(f"{stack}, packages: ['h5py>=3.9']")
    assert entry.packages["h5py"] == "3.9.0"
    assert f"h5py 3.9.0 in place of {tested}" in said
    entry, said = run_lock(stack)
    assert (entry.packages["h5py"], entry.notes) == (tested, ())


def test_a_shared_dependency_gives_way_to_a_current_package(run_lock, tomorrow):
    with tomorrow([("tabulate", "99.0", "six>=1.98"), ("six", "1.98"), ("six", "1.99")]):
        entry, said = run_lock(f"{NEWEST}, packages: [tabulate]")
    assert (entry.packages["tabulate"], entry.packages["six"]) == ("99.0", "1.98")
    assert "six 1.98 in place of" in said


def test_an_edit_moves_no_other_package_until_an_upgrade(run_lock, tomorrow):
    first, _ = run_lock(f"{JAX}, packages: [certifi]")
    with tomorrow([("certifi", "2099.1")]):
        entry, _ = run_lock(f"{JAX}, packages: [certifi, tabulate]")
        assert dict(entry.packages.items() - first.packages.items()).keys() == {"tabulate"}
        assert run_lock(f"{JAX}, packages: [certifi, tabulate]", "--upgrade")[0].packages["certifi"] == "2099.1"


def test_a_newer_catalog_moves_no_pin(run_lock, tmp_path):
    first, _ = run_lock(NEWEST)
    table = shutil.copytree(CATALOG.folder, tmp_path / "catalog") / "tested_packages.csv"
    table.write_text(table.read_text().replace(f"numpy=={first.packages['numpy']}", "numpy==2.4.0"))
    path = tmp_path / "versions.yml"
    assert not Lab(path, catalog=Catalog(table.parent)).update_lock()[1]
    path.write_text(path.read_text().replace("os: linux", "os: linux, packages: [tabulate]"))
    entry = Lab(path, catalog=Catalog(table.parent)).update_lock()[0].stacks["a"]["linux"]
    assert (first.packages.items() <= entry.packages.items(), entry.notes) == (True, ())


def test_a_tested_dependency_can_be_upgraded_but_not_to_one_that_is_known_to_break(run_lock):
    stack = f"{OLD}, os: linux"
    first, _ = run_lock(stack)
    entry, said = run_lock(stack, "--upgrade-package", "numpy")
    assert entry.packages["numpy"] == "1.26.4" and f"in place of {first.packages['numpy']}" in said
    assert run_lock(f"{stack}, packages: [tabulate]")[0].packages["numpy"] == "1.26.4"
    run_lock(NEWEST)
    assert run_lock(NEWEST, "--upgrade-package", "numpy")[0].packages["numpy"].startswith("2.5.")


def test_an_upgraded_package_takes_a_tested_one_along_no_further_than_it_must(run_lock, tomorrow):
    stack = f"{JAX}, packages: [tabulate]"
    run_lock(stack)
    with tomorrow([("tabulate", "99.0", "optree>=8"), ("optree", "8.0"), ("optree", "9.0")]):
        for options in (("--upgrade-package", "tabulate"), ("--upgrade",)):
            entry, said = run_lock(stack, *options)
            assert (entry.packages["tabulate"], entry.packages["optree"]) == ("99.0", "8.0")
            assert "optree 8.0 in place of" in said


@pytest.mark.parametrize(
    ("stack", "wheel", "instead", "reason"),
    [
        (NEWEST, "numpy/numpy-2.5.5", "numpy/numpy-2.6.0", "cannot be imported with numpy 2.6.0"),
        (JAX, "scipy/scipy-", "other/other-", "without scipy"),
    ],
)
def test_a_lock_that_could_never_have_worked_is_made_anew(run_lock, tmp_path, stack, wheel, instead, reason):
    first, _ = run_lock(stack)
    path = tmp_path / "versions.lock"
    path.write_text(path.read_text().replace(wheel, instead))
    run_lock(stack, "--check", status=1)
    entry, said = run_lock(stack)
    assert entry.wheels == first.wheels and reason in said
    run_lock(stack, "--check")


def test_a_broken_version_that_the_user_pins_is_named_and_not_locked_again_and_again(run_lock):
    stack = f"{NEWEST}, packages: [numpy==2.6.0]"
    assert "cannot be imported with numpy 2.6.0" in run_lock(stack)[1]
    run_lock(stack, "--check")


@pytest.mark.parametrize("more", ["", ", as_of: 2026-01-01"])
def test_a_jax_for_cudnn_8_never_gets_cudnn_9(run_lock, more):
    entry, _ = run_lock(f"jax: 0.4.25, keras: none, os: linux{more}")
    assert entry.versions["cudnn"].startswith("8.9.")


def test_pytorch_gets_a_compiler_on_linux(run_lock):
    assert "gxx_impl_linux-64" in dict(each.package for each in run_lock("pytorch: 2.16, os: linux")[0].python)
    assert not [each for each in run_lock(JAX)[0].python if "gxx" in each.name]


def test_a_release_whose_dependencies_were_mended_after_its_day_gets_those(run_lock):
    entry, _ = run_lock('tensorflow: "1.5.0", device: cpu, os: [linux]')
    assert entry.packages["tensorflow-tensorboard"] == "1.5.1"

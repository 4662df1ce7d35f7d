"""A name that two sources have: conda-forge and PyPI, or PyPI and the lab's own."""

import pytest

from gpulab.fetch import simple_index
from gpulab.lock.lab import Lab
from testlab.pytorch_index import make_wheel, pytorch_index

SMALL = "jax: 0.10.2, keras: none, device: cpu, os: linux"
OLD = "tensorflow: 1.14, device: cpu, os: linux"


@pytest.fixture
def index(tmp_path):
    with pytorch_index(tmp_path / "index") as served:
        yield served
    simple_index.files_in.cache_clear()


def in_both(entry, *names):
    conda = dict(each.package for each in entry.python)
    return [(conda[name], entry.packages[name]) for name in names]


def test_a_conda_pin_holds_for_the_wheel_too(run_lock):
    entry, _ = run_lock(f"{OLD}, conda_packages: [six=1.15]")
    assert in_both(entry, "six") == [("1.15.0", "1.15.0")]


def test_what_a_conda_package_brings_has_the_wheels_version_also_after_an_upgrade(run_lock):
    stack = "tensorflow: 2.22, device: cpu, os: linux, conda_packages: [numexpr]"
    for options in ((), ("--upgrade-package", "numpy")):
        ((conda, wheel),) = in_both(run_lock(stack, *options)[0], "numpy")
        assert conda == wheel and wheel.startswith("2.5.")


def test_two_pins_that_differ_are_refused(run_lock):
    _, said = run_lock(f"{SMALL}, python: 3.12, packages: [six==1.17.0], conda_packages: [six=1.16]", status=1)
    assert "'conda_packages' bring six 1.16.0" in said


def test_a_program_with_the_name_of_a_wheel_is_another_thing(run_lock):
    entry, _ = run_lock(f"{SMALL}, packages: [jq==1.10.0], conda_packages: [jq=1.7]")
    assert in_both(entry, "jq") == [("1.7.1", "1.10.0")]


@pytest.mark.parametrize("as_file", [False, True])
def test_a_private_dependency_is_not_taken_from_pypi(run_lock, index, tmp_path, as_file):
    library = make_wheel(tmp_path / "library", "ourlib", "1.0", ["tabulate"])
    for wheel in (library, *(make_wheel(tmp_path / "built", name, "0.1") for name in ("tabulate", "ourdata"))):
        index.add("own", wheel)
    url = f"'{index.url}/own'"
    own = f"wheels: library/{library.name}, indexes: {{ourdata: {url}" if as_file else f"indexes: {{ourlib: {url}"
    _, said = run_lock(f"{SMALL}, {own}}}", status=1)
    assert "Add tabulate to 'indexes'" in said
    assert run_lock(f"{SMALL}, {own}, tabulate: {url}}}")[0].packages["tabulate"] == "0.1"


def test_an_index_that_also_passes_on_pypis_files_is_no_reason_to_refuse(run_lock, index, tmp_path):
    entry, _ = run_lock(f"{SMALL}, packages: [tabulate]")
    (public,) = (each for each in entry.wheels if each.package[0] == "tabulate")
    index.add("own", Lab(tmp_path / "versions.yml").store().fetch(public))
    index.add("own", make_wheel(tmp_path / "built", "ourlib", "1.0", ["tabulate"]))
    assert public in run_lock(f"{SMALL}, indexes: {{ourlib: '{index.url}/own'}}")[0].wheels


def test_a_wheel_that_was_left_out_of_the_list_is_not_taken_from_pypi(run_lock, tmp_path):
    library, needed = make_wheel(tmp_path, "ourlib", "1.0", ["tabulate"]), make_wheel(tmp_path, "tabulate", "0.1")
    assert f"Add {needed.name} to 'wheels'" in run_lock(f"{SMALL}, wheels: [{library.name}]", status=1)[1]
    assert run_lock(f"{SMALL}, wheels: [{library.name}, {needed.name}]")[0].packages["tabulate"] == "0.1"


def test_an_extra_that_does_not_exist_is_warned_of(run_lock):
    assert "has no extra 'sokcs'" in run_lock(f"{SMALL}, packages: ['requests[sokcs]']")[1]
    entry, said = run_lock(f"{SMALL}, packages: ['requests[socks]']")
    assert "pysocks" in entry.packages and "no extra" not in said

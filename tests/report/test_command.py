"""`gpulab report`: the terminal, JSON, CSV, and what it makes of bad input."""

import csv
import io
import json
import shutil

import pytest

from gpulab.plan.stacks.builds import wanted_id
from gpulab.versions_file import reader
from helpers import LOCK
from simulated_fleet import Run, benchmark, job, mixed_fleet, new_lab, report, row


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(new_lab(tmp_path))
    with Run(tmp_path) as run:
        run.look("a", row())
    return tmp_path


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return mixed_fleet(new_lab(tmp_path_factory.mktemp("fleet")), 16)


def as_json(*arguments):
    return json.loads(report(*arguments, "--json").stdout)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_terminal_puts_grouped_problems_first(fleet):
    done = report(fleet)
    text = " ".join(done.stdout.split())
    assert done.exit_code == 1
    expected = [
        "16 hosts: 2 failed, 2 unreachable, 2 reboot pending, 2 drift, 8 ok",
        "[failed] Stack current: failed Hosts gpu03, gpu11 Next No GPU answers.",
        "gpu04 (since 20",
        "numpy/version.py was changed",
        "gpu04 unreachable 9 days ago ok 2.22.0",
        "gpu01 Ubuntu 24.04 580.142 NVIDIA RTX A4000 6.0 of 16.0 GiB 3 h ago",
        "gpu02 student2 18.8 GiB 8810 ipykernel_launcher",
        "Windows gives no per-process figure.",
        "11.4x CPU Intel Core i7-9700 61.8 s ############## GPU NVIDIA RTX A4000 5.4 s # ",
        "not measured: busy with student2's job",
    ]
    places = [text.index(each) for each in expected]
    assert places == sorted(places)


def test_json(fleet):
    found = as_json(fleet)
    assert (found["ok"], found["counts"]["ok"], found["problems"][0]["hosts"]) == (False, 8, ["gpu03", "gpu11"])
    host = found["hosts"]["gpu01"]
    assert host["stacks"]["current"]["versions"]["tensorflow"] == "2.22.0"
    assert host["details"]["jobs"] == [job()]
    assert host["age_seconds"] >= 3 * 3600
    assert [device["speedup"] for device in host["benchmarks"][0]["devices"]] == [None, 11.44]


def test_csv(fleet):
    lines = {(each["host"], each["stack"]): each for each in csv.DictReader(io.StringIO(report(fleet, "--csv").stdout))}
    assert [lines["gpu01", "current"][key] for key in ("state", "used_mib", "speedup")] == ["ok", "6120", "11.44"]
    assert lines["gpu02", "current"]["benchmark_note"] == "GPU not measured: busy with student2's job"
    assert lines["gpu05", "(driver)"]["state"] == "reboot"


@pytest.mark.parametrize("name", ["=cmd()", "+cmd()", "-cmd()", "@cmd()", "\t=cmd()", "x;=cmd()"])
def test_a_formula_stays_text_in_the_csv(lab, name):
    with Run(lab) as run:
        run.look(name, row(name, "failed", name, name), jobs=[job(name, name)], driver=name)
    text = report("--csv").stdout
    assert text.count("cmd()") == 7
    for delimiter in ",;":
        cells = [cell.strip() for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("options", [[], ["--csv"], ["--json"], ["--html", "-"]])
def test_escape_codes_are_never_printed(lab, options):
    name = "\x1b]0;title\x07\x9b2J\u202e\udcff"
    with Run(lab) as run:
        run.look(name, row(name, "failed", name, name, versions={name: name}), jobs=[job(name, name)], system=name)
    (lab / ".gpulab/results/\x1b]0;x\x07.json").touch()
    output = report(*options).output
    assert "x1b]0;title" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_a_passing_fleet_is_status_0_also_with_a_host_switched_off(lab):
    with Run(lab) as run:
        run.switched_off("b")
    done = report()
    assert (done.exit_code, done.stderr) == (0, "")
    assert "b unreachable never" in " ".join(done.stdout.split())
    assert "\nb,unreachable," in report("--csv").stdout


def test_many_stacks_share_one_column(lab):
    with Run(lab) as run:
        run.look("a", *(row(f"s{number}", "skipped") for number in range(9)))
    assert "s0: skipped, s1: skipped" in report().stdout


def test_a_benchmark_without_a_gpu_says_so(lab):
    with Run(lab, "benchmark") as run:
        result = benchmark(50, None)
        run.measure("a", result | {"devices": result["devices"][:1]})
    assert "not measured: no GPU was found" in report().stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("versions.yml", '"2.22"', '"2.21"', "versions.yml changed after this result."),
        ("versions.lock", row()["locked"], "0" * 12, "The lock changed after this result."),
        ("versions.lock", '"tensorflow": "2.22.0"', '"tensorflow": "2.22.1"', "has tensorflow 2.22.1, not 2.22.0."),
    ],
)
def test_an_edit_after_the_result_puts_the_host_behind(lab, name, old, new, advice):
    with Run(lab) as run:
        run.look("w", row("native", os="windows"), os="windows")
    assert as_json()["problems"] == []
    edit(lab / name, old, new)
    (problem,) = as_json()["problems"]
    assert (problem["state"], problem["hosts"]) == ("behind", ["a"])
    assert advice in problem["fix"]


def test_an_upgrade_that_moves_only_a_dependency_puts_the_host_behind(lab):
    entry = LOCK.stacks["current"]["linux"]
    with Run(lab) as run:
        run.look("a", row(wanted=wanted_id(entry, reader.load(lab / "versions.yml").stacks["current"])))
    assert as_json()["counts"] == {"ok": 1}
    edit(lab / "versions.lock", entry.wheels[0].sha256, "0" * 64)
    assert as_json()["counts"] == {"behind": 1}


def test_a_rollback_is_not_behind_and_a_dropped_stack_is_a_notice(lab):
    with Run(lab) as run:
        run.look("a", row(state="notice", result="rolled back", versions={"tensorflow": "2.21.0"}), row("gone"))
    assert [(each["state"], each["result"]) for each in as_json()["problems"]] == [
        ("notice", "rolled back"),
        ("notice", "no longer in versions.yml"),
    ]


def test_each_host_is_compared_with_its_own_versions_file(lab):
    shutil.copy(lab / "versions.yml", lab / "other.yml")
    with Run(lab, versions_file=str(lab / "other.yml")) as run:
        run.look("b", row())
    edit(lab / "other.yml", '"2.22"', '"2.21"')
    assert {name: host["status"] for name, host in as_json()["hosts"].items()} == {"a": "ok", "b": "behind"}


@pytest.mark.parametrize("name", ["versions.yml", "versions.lock"])
def test_a_broken_lab_file_does_not_hide_the_results(lab, name):
    (lab / name).write_text("{")
    done = report()
    assert (done.exit_code, "1 host: 1 ok" in done.stdout) == (2, True)
    assert "not compared with the lock" in done.stderr and name in done.stderr


@pytest.mark.parametrize("place", [".", "versions.yml", ".gpulab/results"])
def test_every_way_to_name_the_lab(lab, place, monkeypatch):
    edit(lab / "versions.yml", '"2.22"', '"2.21"')
    monkeypatch.chdir("/")
    assert as_json(lab / place)["counts"] == {"behind": 1}


def test_a_copy_of_the_results_is_shown_without_a_lock(lab):
    done = report(shutil.copytree(lab / ".gpulab/results", lab / "copy"))
    assert (done.exit_code, "not compared" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is damaged"),
        (b"[]", "no format number"),
        (b"[" * 100_000, "is damaged"),
        (b"\xff\xfe\0", "is damaged"),
        (b'{"format": 1, "host": "x", "rows": [{"stack": "s"}]}', "rows.0.at"),
        (b'{"format": 2}', "Upgrade gpulab"),
    ],
    ids=range(6),
)
def test_an_unreadable_result_is_named_and_hides_no_other(lab, content, words):
    (lab / ".gpulab/results/x.json").write_bytes(content)
    done = report()
    assert (done.exit_code, "1 host: 1 ok" in done.stdout) == (2, True)
    assert "x.json" in done.stderr and words in done.stderr
    assert "x.json" in report("--html", "-").stdout


def _leaves(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield from _leaves(value) if isinstance(value, dict | list) else [(data, key)]


@pytest.mark.parametrize(
    "value",
    ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "x" * 5000, 5e-324, 10**400, "1e999"],
    ids=range(6),
)
def test_no_extreme_value_in_a_result_gives_a_traceback(tmp_path, value):
    with Run(tmp_path, "benchmark") as run:
        run.measure("a", benchmark(50, 5))
    with Run(tmp_path) as run:
        run.look("a", row(), jobs=[job()])
    path = tmp_path / ".gpulab/results/a.json"
    data = json.loads(path.read_text())
    for holder, key in _leaves(data):
        before, holder[key] = holder[key], value
        path.write_text(json.dumps(data))
        for options in [[], ["--csv"], ["--json"]] + [["--html", "-"]] * (key in ("at", "seconds", "steps")):
            assert "Infinity" not in report(tmp_path, *options).stdout
        holder[key] = before


@pytest.mark.parametrize("options", [[], ["--html", "-"]])
def test_each_framework_is_shown_with_its_variant(lab, options):
    with Run(lab) as run:
        run.look(
            "a",
            row("course", "failed", versions={"pytorch": "2.14.1"}, variant="cu126"),
            row("paper", "failed", versions={"jax": "0.10.2"}),
        )
        run.measure("a", {key.replace("tensorflow", "jax"): value for key, value in benchmark(9, 3).items()})
    text = report(*options).stdout
    assert "PyTorch 2.14.1 cu126" in text and "JAX 0.10.2" in text
    course, paper, measured = csv.DictReader(io.StringIO(report("--csv").stdout))
    assert (course["pytorch"], course["variant"], paper["jax"], measured["speedup"]) == (
        "2.14.1",
        "cu126",
        "0.10.2",
        "3.0",
    )


def test_no_results_yet(tmp_path):
    done = report(new_lab(tmp_path))
    assert (done.exit_code, done.stdout) == (2, "")
    assert "no results in" in done.stderr and "site.yml" in done.stderr


def test_files_are_written(lab):
    done = report("--csv", "fleet.csv", "--json", "--html")
    assert json.loads(done.stdout)["ok"]
    assert (lab / "fleet.csv").read_text().startswith("host,")
    assert (lab / "report.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "There is no nowhere"),
        (["--html", "versions.yml"], "put it before --html"),
        (["--csv", ".gpulab"], "put it before --csv"),
        (["--html", "versions.yml/a.html"], "no folder"),
        (["--html", "x" * 300], "--html"),
        (["--json", "--csv"], "Only one"),
        (["--csv", "a", "--html", "a"], "the same file"),
    ],
)
def test_wrong_usage(lab, arguments, words):
    done = report(*arguments)
    assert (done.exit_code, words in done.stderr) == (2, True)
    assert (lab / "versions.yml").read_text().startswith("# What")


def test_every_view_but_the_csv_shows_who_keeps_old_builds(lab):
    kept = [{"build": "env-1", "path": f"/home/{user}/<b>", "user": user, "bytes": 2_100_000_000} for user in "xy"]
    with Run(lab, "prune") as run:
        run.look("a", kept=kept[:1])
        run.event("on_ok", "a", gpulab_host={"kept": kept})
    assert "a env-1 2.1 GB x /home/x/<b> y /home/y/<b>" in " ".join(report().stdout.split())
    assert as_json()["hosts"]["a"]["details"]["kept"] == kept
    report("--html")
    assert "/home/y/&lt;b&gt;" in (lab / "report.html").read_text()
    with Run(lab, "prune") as run:
        run.look("a", kept=kept)
        run.event("on_ok", "a", gpulab_host={"kept": []})
    assert "OLD BUILD" not in report().stdout

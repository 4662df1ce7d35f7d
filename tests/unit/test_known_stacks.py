"""Real stacks from public reports, and TensorFlow's own table of tested builds."""

import csv

import pytest
import yaml

from helpers import DATA, check_json

CASES = yaml.safe_load((DATA / "stacks.yml").read_text())
TESTED = list(csv.DictReader((DATA / "tested_builds.csv").read_text().splitlines()))


@pytest.mark.parametrize("by_name", [False, True], ids=["by-capability", "by-name"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reported_stack(case, by_name, tmp_path):
    stack = dict(case["stack"])
    text = yaml.safe_dump({"driver": stack.pop("driver", "auto"), "stacks": {"main": stack}})
    gpu = ["--gpu", case["gpu"]] if "gpu" in case else []
    if "compute_capability" in case and not (gpu and by_name):
        gpu += ["--compute-capability", case["compute_capability"]]
    status, report = check_json(tmp_path, text, "--os", case["os"], *gpu)
    errors = [problem for problem in report["problems"] if problem["severity"] == "error"]
    if case["kind"] == "accept":
        assert (status, report["ok"], errors) == (0, True, [])
    elif "warning_says" in case:
        found = [each for each in report["problems"] if set(each["components"]) & set(case["culprit"])]
        assert any(case["warning_says"] in problem["message"] for problem in found)
    else:
        assert (status, report["ok"]) == (1, False)
        assert any(set(error["components"]) & set(case["culprit"]) for error in errors)
        assert all(error["line"] and error["fix"] for error in errors)


@pytest.mark.parametrize("row", TESTED, ids=lambda row: f"{row['version']}-{row['os']}")
def test_tested_build_is_accepted(row, tmp_path):
    oldest = "3.5" if row["python_min"] == "3.3" else row["python_min"]
    for python in (oldest, row["python_max"]):
        stack = {"tensorflow": row["version"], "python": python, "cuda": row["cuda"], "cudnn": row["cudnn"]}
        status, report = check_json(tmp_path, yaml.safe_dump({"stacks": {"main": stack}}), "--os", row["os"])
        assert status == 0, report

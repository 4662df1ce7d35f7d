"""--fail-on, the metrics, and what the schedule tells."""

import pytest

from gpulab.report import alerts, inventories, news
from gpulab.report.load import load
from simulated_fleet import Run, new_lab, report, row

XID = row("(gpu 0000:01:00.0)", "notice", "Xid 48", "Reboot.")
CASES = {
    "failed": row(state="failed", result="FAILED"),
    "drift": row(state="drift", result="drift"),
    "reboot": row("(driver)", "reboot", "reboot pending"),
    "health": XID,
    "kernel": row("(driver)", "behind", "kernel held back"),
}


@pytest.fixture
def lab(tmp_path):
    return new_lab(tmp_path)


def look(lab, *rows, hours_ago=0, host="gpu1"):
    with Run(lab, hours_ago=hours_ago) as run:
        run.look(host, row(), *rows)


@pytest.mark.parametrize("condition", CASES)
def test_each_condition_fails_only_when_it_is_named(lab, condition):
    look(lab)
    assert report(lab, "--fail-on", "any").exit_code == 0
    look(lab, CASES[condition])
    others = ",".join(CASES.keys() - {condition})
    assert [report(lab, "--fail-on", each).exit_code for each in (f" {condition.upper()}", "any", others)] == [1, 1, 0]
    assert f'condition{{condition="{condition}",host="gpu1"}} 1.0' in report(lab, "--prometheus").output


@pytest.mark.parametrize("hours_ago", [49, -5])
def test_an_old_result_and_one_from_the_future_are_no_sign_of_life(lab, hours_ago):
    look(lab, hours_ago=hours_ago)
    assert [report(lab, "--fail-on", each).exit_code for each in ("silent", "stale")] == [1, 1]
    assert ("in the future" in report(lab).output) == (hours_ago < 0)
    assert report(lab, "--fail-on", "silent,stale", "--max-age", 50).exit_code == (hours_ago < 0)


def test_a_misspelt_state_is_refused(lab):
    look(lab)
    result = report(lab, "--fail-on", "failed,helth")
    assert (result.exit_code, "health" in result.output) == (2, True)


def test_a_hosts_name_stays_a_label(lab):
    look(lab, host='a"} 1\\')
    assert 'host="a\\"} 1\\\\"}' in report(lab, "--prometheus").output


def test_the_inventories_add_and_retire_hosts(lab):
    look(lab)
    results = lab / ".gpulab/results"
    inventories.save(results, [str(lab / "inventories/lab")], ["gpu1", "gpu2"])
    inventories.save(results, [str(lab / "inventories/local")], ["localhost"])
    assert {each.host: each.status for each in load(lab).hosts} == {
        "gpu1": "ok",
        "gpu2": "unknown",
        "localhost": "unknown",
    }
    inventories.save(results, [str(lab / "inventories/lab")], ["gpu2"])
    assert [each.host for each in load(lab).hosts] == ["gpu2", "localhost"]


def test_only_what_is_worse_is_news(lab):
    def told(*rows, hours_ago=0):
        look(lab, *rows, hours_ago=hours_ago)
        return [each.subject for each in news.fresh(alerts.of(load(lab)), lab / "memory")]

    worse = XID | {"result": "Xid 48, ECC errors"}
    steps = [told(XID), told(XID), told(worse), told(XID), told(), told(XID)]
    assert [[each.partition(") ")[2] for each in step] for step in steps] == [
        ["Xid 48"],
        [],
        ["ECC errors"],
        [],
        [],
        ["Xid 48"],
    ]


def test_a_host_that_stays_off_is_told_of_once(lab):
    look(lab, hours_ago=100)
    look(lab, host="gpu2")
    with Run(lab, hours_ago=99) as run:
        run.switched_off("gpu1")
    assert [each.condition for each in news.fresh(alerts.of(load(lab)), lab / "memory")] == ["unreachable"]


def test_the_page_does_not_fold_a_dying_card_away(lab):
    look(lab, XID, row("(trial)", "notice", "left as it is"))
    shown, folded = report(lab, "--html", "-").output.split("<summary>1 notice</summary>")
    assert "Xid 48" in shown and "Trial: left" in folded

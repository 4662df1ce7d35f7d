"""Each wording of the doctor is one that a program really prints."""

import io

import pytest
import yaml

from gpulab.doctor.diagnosis import diagnose
from gpulab.doctor.phrases import Phrase
from gpulab.doctor.reader import windows
from gpulab.doctor.rules import default_rules
from helpers import DATA

RULES = default_rules()
FILES = ("logs.yml", "logs-2.yml", "logs-builds.yml")
CASES = [case for name in FILES for case in yaml.safe_load((DATA / name).read_text(encoding="utf-8"))]
LATER = [case for name in ("logs-3.yml", "logs-builds-2.yml") for case in yaml.safe_load((DATA / name).read_bytes())]
WORDINGS = ("logs-wordings.yml", "logs-build-wordings.yml")
GROUPS = [group for name in WORDINGS for group in yaml.safe_load((DATA / name).read_text(encoding="utf-8"))]
LINES = [
    (line.replace(" \\n ", "\n"), key)
    for group in GROUPS
    for key in group
    if key != "source"
    for line in group[key].splitlines()
]


def without_a_real_line(phrases):
    logs = [case["log"] for case in CASES + LATER] + [line for line, _ in LINES]
    texts = [window.squeezed for log in logs for window in windows(io.BytesIO(log.encode()))]
    # A wording that is not ASCII has a phrase for each code page. The files hold it in UTF-8.
    matched = {phrase.text for phrase in phrases if any(map(phrase.pattern.search, texts))}
    return sorted({phrase.text for phrase in phrases} - matched)


def test_every_wording_matches_a_real_line():
    wordings = [phrase for rule in RULES.by_name.values() for phrase in rule.phrases]
    wordings += [phrase for kind in RULES.not_found for phrase in kind.phrases]
    invented = Phrase("the GPU is feeling unwell", {}, "utf-8")
    assert without_a_real_line([*wordings, *RULES.load_failures, *RULES.signs, invented]) == [invented.text]


def test_every_real_line_has_a_source():
    assert [each for each in CASES + LATER + GROUPS if not each.get("source")] == []


@pytest.mark.parametrize("case", [case for case in LATER if case.get("unsolved")], ids=lambda case: case["source"])
def test_a_log_that_hides_its_cause_is_not_clean(case):
    assert diagnose(io.BytesIO(case["log"].encode())).status != "clean"


@pytest.mark.parametrize(
    ("log", "key"),
    LINES + [(case["log"], case["cause"]) for case in LATER if not case.get("unsolved")],
    ids=lambda value: value[:50],
)
def test_a_real_log_gives_its_cause(log, key):
    found = diagnose(io.BytesIO(log.encode()))
    status = {"unknown": "unknown", "clue": "clean", "harmless": "clean"}.get(key, "fault")
    first = [finding.cause for finding in found.findings[:1]]
    assert (found.status, first) == (status, [] if key in ("unknown", "clue") else [key])


def test_every_cause_has_a_real_line():
    assert {case["cause"] for case in CASES} | {key for _, key in LINES} == {*RULES.causes, "unknown", "clue"}

"""The doctor's answer does not depend on how a log was saved, or on its size."""

import gc
import io
import re
import textwrap
import tracemalloc
from itertools import chain, repeat
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from gpulab import cli
from gpulab.doctor import reader
from gpulab.doctor.diagnosis import diagnose
from gpulab.doctor.scan import MOST_LINES
from helpers import DATA

FILES = ("logs.yml", "logs-2.yml", "logs-builds.yml")
CASES = [case for name in FILES for case in yaml.safe_load((DATA / name).read_text(encoding="utf-8"))]
EACH_CASE = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
ORDINARY = [
    "Epoch {0}/5000",
    "\r 1/938 [....] - ETA: 9s\b\b\b\b\r938/938 [==============================] - 3s 3ms/step - loss: 0.{0}",
    "\x1b[1m938/938\x1b[0m \x1b[32m━━━━━━━━━━━━━━━━━━━━\x1b[0m \x1b[1m2s\x1b[0m - accuracy: 0.9{0} - val_loss: 0.1",
    "2024-03-01 10:00:00.{0}: I shuffle_dataset_op.cc:228] Shuffle buffer filled.",
    "step {0}, Validation Error: 0.8%, mean_squared_error: 0.02, saved to cudnn_lstm/model.ckpt",
    "Test Error: ",
    "top-1 error: 23.{0}, errors: 0, failed: 0, 12 passed, 0 failed, val_error: nan, on /device:CPU:0, exit code 0",
]
TRAINING = "".join(f"{ORDINARY[step % len(ORDINARY)].format(step)}\n" for step in range(5000))
POWERSHELL = """
At line:1 char:1
+ python train.py > train.log 2>&1
+ ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
    + CategoryInfo          : NotSpecified: (2020-01-01 10:0...l not found:String) [], RemoteException
    + FullyQualifiedErrorId : NativeCommandError

"""
FAULT = "Failed to initialize NVML: Driver/library version mismatch\n"


def folded(text, width):
    return re.sub(rf"(.{{{width}}})(?=.)", "\\1\n", text)


def powershell(text):
    wrapped = "".join(textwrap.fill(line, 119) + " \n" for line in f"python : {text}".splitlines())
    return wrapped.replace("\n", POWERSHELL, 1).replace("\n", "\r\n").encode("utf-16")


FORMS = {
    **{name: lambda text, name=name: text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    **{
        name: lambda text, name=name: f"학습을 시작합니다 {text}".encode(name, "replace")
        for name in ("utf-16-le", "utf-16-be", "cp949")
    },
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "appended by PowerShell": lambda text: b"step 1 " * 200 + text.encode("utf-16"),
    "after a progress bar": lambda text: f" 1/9 [=>..]\b\b\b\r 2/9 [==>.]\r{text}".encode(),
    "colours": lambda text: re.sub(r"(\w+)", "\x1b[1;31m\\1\x1b[0m", text).encode(),
    "curly quotes": lambda text: text.replace("'", "\u2019").replace(" ", "\u00a0").encode(),
}
WRAPPINGS = {
    "80 columns": lambda text: folded(text, 80).encode(),
    "7 columns": lambda text: folded(text, 7).replace("\n", "\r\n").encode(),
    "PowerShell": powershell,
}


def read(data):
    return diagnose(io.BytesIO(data))


def conclusions(found):
    return found.status, [(finding.cause, finding.message) for finding in found.findings]


@EACH_CASE
def test_buried_in_training_output(case):
    alone, buried = read(case["log"].encode()), read((TRAINING + case["log"] + TRAINING).encode())
    assert conclusions(buried) == conclusions(alone)
    assert buried.findings[0].lines == {5000 + line for line in alone.findings[0].lines}


@EACH_CASE
def test_however_it_was_saved(case):
    plain = read(case["log"].encode())
    for name, form in FORMS.items():
        assert read(form(case["log"])).as_json() == plain.as_json(), name
    for name, form in WRAPPINGS.items():
        assert conclusions(read(form(case["log"]))) == conclusions(plain), name


def test_a_clean_training_log():
    assert read(TRAINING.encode() * 2).as_json() == {"findings": [], "status": "clean", "unexplained_lines": []}


@pytest.mark.parametrize("encoding", ["cp949", "utf-8", "utf-16"])
def test_windows_in_korean(encoding):
    log = "ImportError: DLL load failed: 지정된 모듈을 찾을 수 없습니다.\n"
    assert read(folded(log, 32).encode(encoding)).findings[0].cause == "msvc-runtime-missing"


def test_a_wrapped_message_has_the_lines_of_the_file():
    log = f"one\npython : Driver/library ver{POWERSHELL}sion mismatch\n"
    assert {min(lines := read(log.encode()).findings[0].lines), max(lines)} == {2, 9}


@settings(max_examples=50)
@given(st.sampled_from(CASES), st.integers(0, 700), st.integers(20, 130), st.sampled_from(["utf-8", "utf-16"]))
def test_wherever_a_block_ends(case, before, width, encoding):
    log = FORMS["colours"](folded(case["log"], width)).decode()
    data = ("step 1\n" * 1500 + "." * before + "\n" + log + "step 2\n" * 500).encode(encoding)
    whole = read(data).as_json()
    with mock.patch.multiple(reader, BLOCK=301, OVERLAP=1200):
        assert read(data).as_json() == whole
    assert whole["findings"][0]["cause"] == case["cause"]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("12 passed, 0 failed, val_error: high", "clean"),
        ("E0000 00:00:1.5 68 cuda_dnn.cc:8310] Unable to register cuDNN factory", "clean"),
        ("Segmentation fault", "unknown"),
    ],
)
def test_wherever_a_window_cuts_one_long_line(message, status):
    with mock.patch.multiple(reader, BLOCK=2000, OVERLAP=600):
        for before in range(1400 - len(message), 1402):
            assert read(f"{'.' * before} {message} {'.' * 900}".encode()).status == status, before


@settings(max_examples=50)
@given(st.sampled_from(CASES), st.integers(0, 300), st.binary(max_size=30))
def test_no_bytes_crash_it_or_reach_the_terminal(case, place, noise):
    log = case["log"].encode()
    data = log[:place] + noise + b"\x1b]0;title\x07\x9b" + log[place:]
    result = CliRunner().invoke(cli.main, ["doctor"], input=data, catch_exceptions=False, color=True)
    assert result.output.isascii() and result.output.replace("\n", "").isprintable()


def peak(piece, blocks):
    block = piece.encode() * (16_000 // len(piece))
    stream = chain(repeat(block, blocks), [FAULT.encode()])
    gc.collect()  # This empties Python's free lists, which a long log fills again, with up to 80 KB.
    tracemalloc.start()
    try:
        found = diagnose(SimpleNamespace(read=lambda _: next(stream, b"")))
        assert found.findings[0].cause == "driver-library-mismatch"
        assert len(found.as_json()["findings"][0]["lines"]) <= MOST_LINES
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("piece", ["loss: 0.25\n", "one enormous line ", FAULT, "KeyError: 'label'\n", "\x1b[1"])
def test_memory_does_not_grow_with_the_log(piece):
    peak(piece, 1)  # Rules and patterns are loaded once.
    assert peak(piece, 200) < peak(piece, 3) + 300_000  # The longer log has 3.2 MB.

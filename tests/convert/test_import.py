"""`gpulab import`, with a simulated index and solver. molecule/shared/test_import_cases.py uses the real ones."""

import json
import socket
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.importing import _loosen, _nearest, _offers, _trial
from gpulab.importing._entries import Entry, Line
from gpulab.versions_file import reader
from helpers import DATA, gpulab, parse

CASES = yaml.safe_load((DATA / "environments.yml").read_text())
# What the real index has of the packages that decide a case. Every other package has a wheel in every version.
FILES = {
    "opencv-python": [
        "opencv_python-4.1.1.26-cp37-cp37m-manylinux1_x86_64.whl",
        "opencv_python-4.1.2.30-cp37-cp37m-manylinux1_x86_64.whl",
        "opencv_python-4.5.1.48-cp35-abi3-manylinux1_x86_64.whl",
    ],
    "pydot": ["pydot-1.2.4.tar.gz", "pydot-1.3.0-py2.py3-none-any.whl", "pydot-1.4.2-py2.py3-none-any.whl"],
    "pydot-ng": ["pydot_ng-1.0.0.zip", "pydot_ng-2.0.0-py2.py3-none-any.whl"],
    "wikipedia": ["wikipedia-1.4.0.tar.gz"],
    "only-mac": ["only_mac-1.0-py3-none-macosx_11_0_arm64.whl"],
}
CONFLICTS = {
    ("2.6.0", "numpy==1.21.5"),
    ("2.6.0", "numpy==1.21.*"),
    ("2.10.1", "numpy==2.0.2"),
    ("2.10.1", "numpy==2.0.*"),
}
SEEDED = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


def project_files(name):
    if name == "ourlib":
        raise NotOfferedError("There is none.")
    files = ((each, each.removesuffix(".tar.gz").removesuffix(".zip").split("-")[1]) for each in FILES.get(name, []))
    return [SimpleNamespace(filename=each, version=at, requires_python=None, is_yanked=False) for each, at in files]


def lock(self, stack):
    parse(json.dumps({"stacks": {"it": stack}}))
    for entry in stack.get("packages", []):
        if (stack.get("tensorflow"), entry) in CONFLICTS or entry.startswith("hopeless"):
            raise NotOfferedError(f"{entry} does not fit.")
    return {"numpy": "1.19.5"}


@pytest.fixture(autouse=True)
def simulated(monkeypatch, tmp_path):
    has = _offers.Offers.has
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(_offers.sources, "project_files", project_files)
    monkeypatch.setattr(
        _offers.Offers, "has", lambda self, entry, py: entry.name not in {*FILES, "ourlib"} or has(self, entry, py)
    )
    monkeypatch.setattr(_nearest, "python_packages", lambda *_: {"ffmpeg": False, "libtiff": False})
    monkeypatch.setattr(_trial.Trials, "lock", lock)


@pytest.fixture
def run(tmp_path):
    def run(content, *options, name="in.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = gpulab("import", name, "--json", *options)
        found = json.loads(done.stdout or "{}")
        notes = {each["text"]: each for each in found.get("notes", [])}
        return SimpleNamespace(status=done.exit_code, stack=found.get("stack"), notes=notes, output=done.output)

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_public_file(run, case):
    found = run((DATA / "environments" / case["file"]).read_bytes(), "--os", case["os"], name=case["file"])
    assert found.stack[case["framework"]].startswith(case["version"])
    assert found.stack.get("python") == case.get("python", found.stack.get("python"))
    assert [text for text in case["report"] if not any(text in each for each in found.notes)] == []
    if case.get("locks", True):
        names = {Requirement(each).name for each in found.stack.get("packages", [])}
        assert (found.status, set(case["keep"]) - names - {"keras"}) == (0, set())


def test_the_printed_text_is_a_versions_file_with_the_notes_as_comments(tmp_path):
    (tmp_path / "in.txt").write_text("tensorflow==2.10.1\nnumpy==2.0.2\n\x1b[2J: [\npandas>=1,<3\n")
    text = gpulab("import", "in.txt", "--name", "2.10").stdout
    assert parse(text).stacks["2.10"].packages == ("numpy", "pandas<3,>=1")
    assert "# in.txt:2: changed: numpy==2.0.2\n#     It becomes numpy, and the lock takes 1.19.5." in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tensorflow==2.3", {"tensorflow": "2.3.0"}),
        ("tensorflow==2.3.*", {"tensorflow": "2.3"}),
        ("tensorflow~=2.3.1", {"tensorflow": "2.3"}),
        ("tensorflow<2.3.2", {"tensorflow": "2.3.1"}),
        ("tensorflow==2.5.0rc1", {"tensorflow": "2.5"}),
        ("TensorFlow_GPU>=1.3,<2", {"tensorflow": "1.15"}),
        ("keras==2.2.4", {"tensorflow": "1.15", "keras": "2.2.4"}),
        ("torch>=2.5,<2.7\ntorchvision", {"pytorch": "2.6", "packages": ["torchvision"]}),
        ("torch==2.7.1+cu126\njax", {"pytorch": "2.7.1", "cuda": "12.6"}),
        ("dependencies: [pytorch=2.5.1, pytorch-cuda=12.1, python=3.11]", {"pytorch": "2.5.1", "cuda": "12.1"}),
        ("jax[cuda12]==0.6.2\ntensorflow-cpu", {"jax": "0.6.2", "cuda": "12", "device": None}),
        ("tensorflow-cpu==2.15.0", {"device": "cpu"}),
        ("jax==0.4.30\ntensorflow==2.15.0", {"tensorflow": "2.15.0", "packages": ["jax==0.4.30"]}),
        ("tensorflow==2.14.0; os_name=='nt'\ntensorflow==2.15.0; os_name=='posix'", {"tensorflow": "2.15.0"}),
        ("tensorflow==2.9.0\na==1; python_version<'3.8'\na==2; python_version>='3.8'", {"packages": ["a==2"]}),
        ("tensorflow==2.9.0\na>=1\nA[x]<3", {"packages": ["a[x]<3,>=1"]}),
        ("tensorflow==2.9.0 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11\na==1 # why", {"packages": ["a==1"]}),
        ("Package Version\n------- ---\ntensorflow   2.9.1\nsix  1.16.0", {"packages": ["six==1.16.0"]}),
        ("tensorflow==2.16.1\nnvidia-cuda-runtime-cu12==12.3.101\nnvidia-nccl-cu12==2.19.3", {"cuda": "12.3"}),
        (
            "https://x.invalid/tensorflow_gpu-1.14.0-cp36-cp36m-linux_x86_64.whl",
            {"tensorflow": "1.14.0", "python": "3.6"},
        ),
        ("@EXPLICIT\nhttps://x.invalid/linux-64/tensorflow-2.4.1-gpu_py38h8a7_0.conda#00", {"python": "3.8"}),
        ("dependencies: [python<3.8, tensorflow=2.3]", {"python": "3.7"}),
        ("dependencies: [python=3.12, tensorflow=2.3]", {"tensorflow": "2.3", "python": "3.8"}),
        (
            "dependencies: [tensorflow=2.3, ffmpeg>=4, graphviz, python-graphviz, pytables=3.6,"
            " matplotlib-base, librosa]",
            {
                "packages": ["librosa", "matplotlib", "tables==3.6.*", "graphviz"],
                "conda_packages": ["ffmpeg>=4", "graphviz"],
            },
        ),
    ],
)
def test_forms(run, text, expected):
    found = run(text)
    stack = {key: sorted(value) if isinstance(value, list) else value for key, value in found.stack.items()}
    wanted = {key: sorted(value) if isinstance(value, list) else value for key, value in expected.items()}
    assert (found.status, {key: stack.get(key) for key in expected}) == (0, wanted)


def test_every_lost_line_is_reported_in_one_run(run):
    lost = [
        "-e .",
        "-i https://x.invalid",
        "./lib",
        "a b c",
        "wikipedia",
        "ourlib",
        "only-mac",
        "appnope",
        "hopeless==1",
    ]
    lost += ["-r https://x.invalid/r.txt", "x @ git+https://x.invalid/x", "pywin32==306", "y; os_name == 'nt'"]
    found = run("\n".join(["tensorflow==2.9.0", *lost, "pydot==1.2.4", "six"]))
    assert [(each["line"], text) for text, each in found.notes.items() if each["action"] == "dropped"] == list(
        enumerate(lost, 2)
    )
    assert found.stack["packages"] == ["pydot==1.3.0", "six"]
    assert "To have it built" in found.notes["wikipedia"]["why"]


def test_a_release_without_a_windows_gpu_build_becomes_a_cpu_stack_and_a_range_stays_on_the_gpu(run):
    found = run("tensorflow==2.14.0", "--os", "windows")
    assert found.stack["device"] == "cpu" and "WSL2" in found.notes["tensorflow==2.14.0"]["why"]
    assert run("tensorflow>=2.8", "--os", "windows").stack == {
        "tensorflow": "2.10",
        "python": "3.10",
        "os": ["windows"],
    }


def test_a_conda_file_from_windows_is_for_windows_unless_told(run):
    text = "dependencies: [tensorflow=2.6]\nprefix: C:\\Users\\학생\\env\n".encode("cp949")
    assert [run(text, *options).stack["os"] for options in ([], ["--os", "linux"])] == [["windows"], ["linux"]]


def test_includes_and_constraints_are_followed_once(run, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.txt").write_text("six\n-r ../in.txt\n-e .\n--constraint=c.txt")
    (tmp_path / "sub/c.txt").write_text("six==1.15.0\nunlisted==1")
    found = run("tensorflow==2.9.0\n-r sub\\a.txt")
    assert found.stack["packages"] == ["six==1.15.0"]
    assert (found.notes["-e ."]["file"], found.notes["-e ."]["line"]) == ("sub/a.txt", 3)


def test_no_password_is_repeated(run):
    found = run("tensorflow==2.9.0\n-i https://me:hunter2@x.invalid\nx @ https://x.invalid/x.zip?token=hunter2")
    assert len(found.notes) == 2 and "hunter2" not in found.output


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_file_from_powershell(run, encoding):
    text = "tensorflow==2.9.0\npandas==1.5.0\n"
    assert run(text.replace("\n", "\r\n").encode(encoding)).stack == run(text).stack


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("pandas", [], "names no TensorFlow"),
        ("a\n" * 3000, [], "limit of 2000 lines"),
        ("#" * 300_000, [], "limit of 256 KB"),
        (b"PK\3\4\0\0x", [], "not a text file"),
        ("dependencies:\n - a\n- b: [", [], "in.txt:3"),
        ("tensorflow", ["--name", "base"], "cannot be a stack's name"),
        ("tensorflow", ["--write", "--versions-file", "no/versions.yml"], "There is no folder"),
    ],
    ids=range(7),
)
def test_bad_input(run, content, options, words):
    found = run(content, *options)
    assert (found.status, found.stack, words in found.output) == (2, None, True)


def test_a_network_failure_costs_no_package_and_writes_nothing(run, monkeypatch, tmp_path):
    def down(self, stack):
        if "packages" in stack:
            raise GpulabError("uv failed.", "Check the network.")
        return {}

    monkeypatch.setattr(_trial.Trials, "lock", down)
    found = run("tensorflow==2.9.0\npandas==1.5.0", "--write")
    assert (found.status, found.stack["packages"], found.notes) == (1, ["pandas==1.5.0"], {})
    assert "Check the network" in found.output and not (tmp_path / "versions.yml").exists()


@pytest.mark.parametrize(
    "before",
    [
        "# Our lab\nstacks:\n  old:  # since 2020\n    tensorflow: 2.10\n\n# The driver\ndriver: auto\n",
        "Stacks:\r\n    old:\r\n        tensorflow: '2.10'\r\n        env:\r\n            A: |\r\n             x\r\n#",
        'stacks: {old: {tensorflow: "2.10"}}  # one line\n',
        '{"stacks": {"old": {"tensorflow": "2.10"}}}',
        "default: old\nstacks:\n  old: &a\n    tensorflow: 2.10\n  other: *a\n",
        "stacks:  # none yet\ndriver: auto\n",
    ],
    ids=range(6),
)
def test_write_keeps_the_file_and_its_default(run, tmp_path, before):
    path = tmp_path / "versions.yml"
    path.write_bytes(before.encode())
    path.chmod(0o600)
    old = reader.load(path)
    assert run("tensorflow==2.9.0\npandas>=1", "--write", "--name", "new").status == 0
    new, after = reader.load(path), path.read_bytes().decode()
    assert new.stacks.pop("new").packages == ("pandas>=1",)
    assert new.stacks == old.stacks and (new.default == old.default or not old.stacks)
    letters = iter(after)
    assert all(letter in letters for letter in before)
    assert path.stat().st_mode & 0o777 == 0o600
    again = run("tensorflow", "--write", "--name", "NEW")
    assert (again.status, "--name" in again.output, path.read_bytes().decode()) == (2, True, after)


PIECES = [
    "tensorflow",
    "numpy",
    "python",
    "keras",
    "cudnn",
    "torch",
    "jax",
    "==",
    "=",
    ">=",
    "~=",
    "===",
    "2.10",
    "1",
    ".*",
]
PIECES += [
    "+cu118",
    "rc1",
    "[",
    "]",
    " ",
    "\n",
    "\n",
    ";",
    "os_name",
    "'",
    "@",
    "file:///",
    ".whl",
    "-r",
    "\\",
    "#",
    "9" * 12,
]
PIECES += ["=py39_0", "=pypi_0", "|", ",", "!", "::", "\u00e9", "$"]


@SEEDED
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=6), st.booleans())
def test_any_text_gives_a_stack_that_can_be_read_or_a_message(run, lines, as_conda):
    lines = ["tensorflow==2.10.1", *lines]
    found = run(yaml.safe_dump({"dependencies": [*lines, {"pip": lines}]}) if as_conda else "\n".join(lines))
    assert found.status in (0, 1, 2)
    if found.status == 0:
        assert parse(json.dumps({"stacks": {"it": found.stack}})).stacks


@SEEDED
@given(st.integers(1, 20), st.sets(st.frozensets(st.integers(0, 19), min_size=1, max_size=2), max_size=6))
def test_no_loosened_pin_could_have_been_kept(count, clashes):
    entries = [Entry(Line("", number, ""), f"p{number}", SpecifierSet("==1")) for number in range(count)]

    def clash(group):
        return any(each <= {entry.line.number for entry in group if entry.pin} for each in clashes)

    def try_lock(group):
        if clash(group):
            raise NotOfferedError("No.")
        return {}

    fitted = _loosen.fit(entries, {}, try_lock)
    assert len(fitted.kept) == count and not clash(fitted.kept)
    assert all(clash([*fitted.kept, entries[each.line.number]]) for each, _ in fitted.loosened)

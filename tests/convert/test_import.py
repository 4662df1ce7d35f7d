"""`gpulab import`, with a simulated index and solver. molecule/shared/test_import_cases.py uses the real ones."""

import json
import socket
import tomllib
from contextlib import suppress
from types import SimpleNamespace

import pytest
import tomli_w
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpulab.base.errors import GpulabError, InputError, NotOfferedError
from gpulab.importing import _indexes, _loosen, _nearest, _offers, _trial
from gpulab.importing._entries import Entry, Line
from gpulab.importing.formats import detect
from gpulab.versions_file import reader
from helpers import DATA, gpulab, parse

CASES = yaml.safe_load((DATA / "environments.yml").read_text())
# What the real index has of the packages that decide a case. Every other package has a wheel in every version.
FILES = {
    "opencv-python": [
        "opencv_python-4.1.1.26-cp37-cp37m-manylinux1_x86_64.whl",
        "opencv_python-4.1.2.30-cp37-cp37m-manylinux1_x86_64.whl",
        "opencv_python-4.10.0.84-cp37-abi3-manylinux2014_x86_64.whl",
        "opencv_python-4.5.1.48-cp35-abi3-manylinux1_x86_64.whl",
    ],
    "pydot": ["pydot-1.2.4.tar.gz", "pydot-1.3.0-py2.py3-none-any.whl", "pydot-1.4.2-py2.py3-none-any.whl"],
    "pydot-ng": ["pydot_ng-1.0.0.zip", "pydot_ng-2.0.0-py2.py3-none-any.whl"],
    "wikipedia": ["wikipedia-1.4.0.tar.gz"],
    "deepspeed": ["deepspeed-0.3.1.dev5-py3-none-any.whl", "deepspeed-0.14.5.tar.gz"],
    "namesake": ["namesake-0.1-py3-none-any.whl", "namesake-0.2.1-py3-none-any.whl"],
    "only-mac": ["only_mac-1.0-py3-none-macosx_11_0_arm64.whl"],
}
ABSENT = ("ourlib", "theirs", "json")
CONFLICTS = {
    ("2.6.0", "numpy==1.21.5"),
    ("2.6.0", "numpy==1.21.*"),
    ("2.10.1", "numpy==2.0.2"),
    ("2.10.1", "numpy==2.0.*"),
}
UNREACHABLE = ("11.1", "11.3", "11.6")
SEEDED = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


def project_files(name):
    if name in ABSENT:
        raise NotOfferedError("There is none.")
    files = ((each, each.removesuffix(".tar.gz").removesuffix(".zip").split("-")[1]) for each in FILES.get(name, []))
    usual = {"requires_python": None, "is_yanked": False, "digests": {"sha256": "aa"}}
    return [SimpleNamespace(filename=each, version=at, **usual) for each, at in files]


def lock(self, stack):
    self.check(stack)
    if stack.get("cuda") in UNREACHABLE and "pytorch" in stack:
        raise NotOfferedError("PyTorch's own index cannot be reached.")
    for entry in stack.get("packages", []):
        if (stack.get("tensorflow"), entry) in CONFLICTS or entry.startswith("hopeless"):
            raise NotOfferedError(f"{entry} does not fit.")
    pins = (each.partition("==") for each in stack.get("packages", []))
    return {"numpy": "1.19.5", "six": "1.17.0"} | {name: pin.replace("*", "0") for name, _, pin in pins if pin}


def solve(self, framework, entries, overrides, python):
    return _trial.Solved({"torch": "2.0.1"} if "torchdata==0.6.1" in map(str, entries) else {}, 0)


def with_wheel(self, entry, python, real=_offers.Offers.with_wheel):
    return real(self, entry, python) if entry.name in FILES else iter([Version("1")] * (entry.name not in ABSENT))


@pytest.fixture(autouse=True)
def simulated(monkeypatch, tmp_path):
    has = _offers.Offers.has
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(_offers.sources, "project_files", project_files)
    monkeypatch.setattr(
        _offers.Offers, "has", lambda self, entry, py: entry.name not in {*FILES, *ABSENT} or has(self, entry, py)
    )
    monkeypatch.setattr(_nearest, "python_packages", lambda *_: {"ffmpeg": False, "libtiff": False, "theirs": True})
    monkeypatch.setattr(_trial.Trials, "lock", lock)
    monkeypatch.setattr(_trial.Trials, "solve", solve)
    monkeypatch.setattr(_offers.Offers, "with_wheel", with_wheel)


@pytest.fixture
def run(tmp_path):
    def run(content, *options, name="in.txt"):
        for path, text in content.items() if isinstance(content, dict) else [(name, content)]:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        done = gpulab("import", name, "--json", *options)
        found = json.loads(done.stdout or "{}")
        notes = {each["text"]: each for each in found.get("notes", [])}
        lost = [text for text, each in notes.items() if each["lost"]]
        return SimpleNamespace(
            status=done.exit_code, stack=found.get("stack"), notes=notes, lost=lost, output=done.output
        )

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_public_file(run, case):
    content = (DATA / "environments" / case["file"]).read_bytes()
    found = run(content, "--os", case["os"], "--partial", name=case["file"])
    assert found.stack[case["framework"]].startswith(case["version"])
    assert found.stack.get("python") == case.get("python", found.stack.get("python"))
    texts = [*found.notes, *found.stack.get("packages", [])]
    assert [text for text in case["report"] if not any(text in each for each in texts)] == []
    assert "whole" not in case or f'"whole": {json.dumps(case["whole"])}' in found.output
    if case.get("locks", True):
        names = {Requirement(each).name for each in found.stack.get("packages", [])}
        assert (found.status, set(case["keep"]) - names - {"keras"}) == (0, set())


def test_the_printed_text_is_a_versions_file_with_the_notes_as_comments(tmp_path):
    (tmp_path / "in.txt").write_text("tensorflow==2.10.1\nnumpy==2.0.2\n\x1b[2J: [\npandas>=1,<3\n")
    text = gpulab("import", "in.txt", "--name", "2.10").stdout
    assert parse(text).stacks["2.10"].packages == ("numpy", "pandas<3,>=1")
    assert text.startswith("# This stack is not whole.")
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
        ("jax[cuda12-pip]==0.4.25 -f https://jax.invalid/jax-releases/x.html", {"jax": "0.4.25", "cuda": "12"}),
        ("jax==0.4.13", {"jax": "0.4.13", "device": "cpu"}),
        ("torch\na>=1.20.*\nb=>1<2\nc~=3", {"packages": ["a>=1.20", "b<2,>=1", "c==3.*"]}),
        ("--index-url https://pytorch.invalid/whl/cu118\ntorch==2.1.0", {"cuda": "11.8"}),
        ("torch==2.1.0 --extra-index-url=https://pytorch.invalid/whl/cpu/", {"device": "cpu"}),
        ("torch==2.1.0\ntorchvision==0.16.0+cu118", {"cuda": "11.8", "packages": ["torchvision==0.16.0"]}),
        ("pip install -U torch==2.1.0 'a>=1' b", {"pytorch": "2.1.0", "packages": ["a>=1", "b"]}),
        ("torch>=2\ntorch<2.5\nsklearn\njson\npkg-resources==0.0.0", {"pytorch": "2.4", "packages": ["scikit-learn"]}),
        ("torch\nwikipedia\ndeepspeed==0.14.5", {"packages": ["wikipedia", "deepspeed==0.14.5"], "nvcc": True}),
        ("tensorflow==2.9.0\npydot==1.2.4\nninja", {"packages": ["pydot==1.2.4", "ninja"], "nvcc": None}),
        ("dependencies: [pytorch=2.5, cuda-nvcc, ffmpeg=6.1]", {"conda_packages": ["ffmpeg=6.1"], "nvcc": True}),
        ("dependencies: [pytorch=2.1, cpuonly, theirs=1.2]", {"device": "cpu", "conda_packages": ["theirs=1.2"]}),
        (
            "dependencies: [pytorch=2.1.0, a=1.2.3, pip: [torch>=1.7, a>=1]]",
            {"pytorch": "2.1.0", "packages": ["a==1.2.3"]},
        ),
        (
            "dependencies: ['pytorch>=2.2,<2.3', 'a<1', pip: [torch>=1.7, a>=1]]",
            {"pytorch": "2.2", "packages": ["a>=1"]},
        ),
        ("dependencies: [pytorch=2.4.1, pytorch-cuda=12.3]", {"cuda": "12.4"}),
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
    lost = ["-e .", "./lib", "a b c", "ourlib", "only-mac", "hopeless==1", "namesake==9.9", "-r absent.txt"]
    lost += ["-r https://x.invalid/r.txt", "x @ git+https://x.invalid/x", "https://x.invalid/z-1-py3-none-any.whl"]
    unneeded = ["--pre", "appnope", "pywin32==306", "y; os_name == 'nt'"]
    found = run("\n".join(["tensorflow==2.9.0", *lost, *unneeded, "six"]))
    assert [(each["line"], text) for text, each in found.notes.items()] == list(enumerate([*lost, *unneeded], 2))
    assert (found.status, found.lost, found.stack["packages"]) == (1, lost, ["six"])


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("tensorflow==2.9.0\nnamesake==0.2.0", []),
        ("tensorflow==2.10.1\nnumpy==2.0.2", ["numpy==2.0.2"]),
        ("tensorflow==2.5.0\nkeras==2.4.3", ["keras==2.4.3"]),
        ("tensorflow>=9", ["tensorflow>=9"]),
        ("jax[cuda12]==0.4.13", ["jax[cuda12]==0.4.13"]),
        ("jax @ git+https://x.invalid/jax", ["jax @ git+https://x.invalid/jax"]),
        ("dependencies: [pytorch=2.5, bioconda::namesake]", ["bioconda::namesake"]),
    ],
)
def test_a_move_out_of_the_series_is_a_loss(run, text, lost):
    found = run(text)
    assert (found.lost, found.status) == (lost, len(lost))


@pytest.mark.parametrize("before", [None, "stacks:\n  old: {jax: '0.6'}\n", '{"stacks": {"old": {"jax": "0.6"}}}'])
def test_a_stack_that_is_not_whole_is_written_only_on_request_and_with_its_losses(run, tmp_path, before):
    path, text = tmp_path / "versions.yml", "torch==2.5.1\nourlib==1"
    if before:
        path.write_text(before)
    assert run(text, "--write").status == 1 and (path.read_text() if path.exists() else None) == before
    assert run(text, "--write", "--partial").status == 0
    assert "# in.txt:2: dropped: ourlib==1\n" in path.read_text() and "imported" in reader.load(path).stacks


def test_a_cuda_that_supports_fewer_cards_is_a_loss(run):
    found = run("dependencies: [pytorch=1.11.0, cudatoolkit=11.3]")
    assert found.lost == ["cudatoolkit=11.3"] and "cuda" not in found.stack
    assert "CUDA 10.2 instead, which does not support cards from Ampere on" in found.notes[found.lost[0]]["why"]


@pytest.fixture
def asked(monkeypatch):
    """A private index with its own `namesake`, and a copy of the usual index's pydot."""
    names = []

    def files_in(url, name, *_):
        names.append(name)
        digest = {"namesake": "bb", "pydot": "aa"}.get(name)
        return [SimpleNamespace(version="0.2.0", digests={"sha256": digest})] if digest else []

    monkeypatch.setattr(_indexes, "files_in", files_in)
    return names


@pytest.mark.parametrize("wanted", ["namesake", "namesake==0.2.0"])
def test_a_private_package_does_not_become_pypis(run, asked, wanted):
    text = f"--extra-index-url https://lab.invalid/simple\ntorch==2.5.1\n{wanted}\npydot"
    found = run(text)
    assert (found.status, asked, "namesake==0.2.1" in found.stack["packages"]) == (1, [], False)
    found = run(text, "--fetch")
    assert (found.status, found.stack["indexes"]) == (0, {"namesake": "https://lab.invalid/simple"})
    found = run(text.replace("//", "//me:hunter2@"), "--fetch")
    assert (found.lost, found.stack["packages"], "hunter2" in found.output) == ([wanted], ["pydot"], False)


def test_no_variable_is_sent_to_an_address_of_the_file(run, asked):
    found = run("-i https://x.invalid/${HOME}\ntorch==2.5.1\npydot\nx @ git+https://x.invalid/${HOME}", "--fetch")
    assert (len(found.lost), asked) == (2, [])


def test_a_hash_shows_that_an_unknown_index_is_a_mirror(run):
    assert run("-i https://lab.invalid/simple\ntorch==2.5.1\npydot==1.3.0 --hash=sha256:aa").status == 0


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("git+https://x.invalid/a/My_Lib.git@v1", "my-lib @ git+https://x.invalid/a/My_Lib.git@v1"),
        ("-e git+https://x.invalid/a#egg=b[c]&subdirectory=d", "b[c] @ git+https://x.invalid/a#subdirectory=d"),
        ("-e git+git@x.invalid:a/b.git#egg=b", "b @ git+ssh://git@x.invalid/a/b.git"),
        ("b @ git+https://me:hunter2@x.invalid/b@main", "b @ git+https://x.invalid/b@main"),
        ("b @ https://github.com/a/b/archive/refs/tags/v1.zip", "b @ git+https://github.com/a/b@v1"),
    ],
)
def test_git_addresses(run, line, entry):
    assert run(f"torch==2.5.1\n{line}").status == 1
    found = run(f"torch==2.5.1\n{line}", "--fetch")
    assert (found.status, found.stack["packages"], "hunter2" in found.output) == (0, [entry], False)


def test_a_wheel_beside_the_file(run):
    found = run({"in.txt": "torch==2.5.1\nw/ourlib-1-py3-none-any.whl", "w/ourlib-1-py3-none-any.whl": ""})
    assert (found.status, found.stack["wheels"]) == (0, ["./w/ourlib-1-py3-none-any.whl"])


def test_a_constraint_holds_for_a_dependency_too(run):
    found = run({"in.txt": "torch==2.5.1\n-c c.txt", "c.txt": "six==1.15.0\nnumpy<2\nabsent==1"})
    assert (found.status, found.stack["packages"]) == (0, ["six==1.15.0"])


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
        ("#" * 17_000_000, [], "limit of 16384 KB"),
        (b"PK\3\4\0\0x", [], "not a text file"),
        ("dependencies:\n - a\n- b: [", [], "in.txt:3"),
        ("tensorflow", ["--extra", "gpu"], "has no extra or group 'gpu'"),
        ("tensorflow", ["--name", "base"], "cannot be a stack's name"),
        ("tensorflow", ["--write", "--versions-file", "no/versions.yml"], "There is no folder"),
    ],
    ids=range(8),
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
            raise NotOfferedError(f"p{count // 2} and p3 do not fit.")
        return {}

    fitted = _loosen.fit(entries, {}, try_lock)
    assert len(fitted.kept) == count and not clash(fitted.kept)
    assert all(clash([*fitted.kept, entries[each.line.number]]) for each, _, _ in fitted.loosened)


FORMATS = DATA / "environments/formats"
SAMPLES = {path.relative_to(FORMATS).as_posix(): path.read_text() for path in FORMATS.rglob("*") if path.is_file()}
SAMPLES["setup.py"] = """
import pathlib, setuptools
pathlib.Path("ran").touch()
NEEDS = ["torch==2.1.0"]
setuptools.setup(name="paper", install_requires=NEEDS + ["a"], extras_require={"more": ["b"]})
"""
MEMBER = {"packages/one/pyproject.toml": '[project]\nname = "lib"\nversion = "1"'}
LIB, GIT = "lib @ ./packages/one", "d @ git+https://x.invalid/d"


@pytest.mark.parametrize(
    ("name", "extras", "keys", "packages"),
    [
        ("pyproject.toml", "", {"python": "3.11", "cuda": None, "overrides": ["ml-dtypes==0.4.1"]}, ["a>=1", LIB]),
        ("pyproject.toml", "all,Plots", {"cuda": "12.1"}, ["a>=1", LIB, "b", "c", "d", "e"]),
        (
            "poetry/pyproject.toml",
            "more",
            {"pytorch": "2.2", "python": "3.10", "cuda": "11.8"},
            ["a<0.4.0,>=0.3.1", "b[x]==2.*", "c", f"{GIT}@v1#subdirectory=py", "e>=1"],
        ),
        ("uv.lock", "", {"device": None, "overrides": ["a==2"]}, ["a==2", f"{GIT}@0123abc#subdirectory=py"]),
        ("uv.lock", "cpu,dev", {"device": "cpu"}, ["a==2", f"{GIT}@0123abc#subdirectory=py", "mac==1"]),
        ("poetry.lock", "", {"tensorflow": "2.15.0", "python": "3.10"}, ["a==1.0", f"{GIT}@0123abc"]),
        ("poetry.lock", "more,dev", {}, ["a==1.0", "b==2.0", "pytest==8.0", f"{GIT}@0123abc"]),
        ("pylock.toml", "", {"jax": "0.5.3", "python": "3.11", "indexes": None}, ["pydot==1.3.0", f"{GIT}@0123abc"]),
        ("pylock.toml", "more", {}, ["pydot==1.3.0", "b==2", f"{GIT}@0123abc"]),
        ("Pipfile", "", {"tensorflow": "2.10.1", "python": "3.9"}, ["a", "b[x]>=1", f"{GIT}@v1"]),
        ("Pipfile.lock", "dev", {"tensorflow": "2.10.1", "python": "3.9"}, ["a==1", "pytest==8"]),
        ("pixi.toml", "", {"pytorch": "2.5", "nvcc": True, "conda_packages": ["ffmpeg>=6"]}, ["a==2.*", "b[x]>=1"]),
        ("pixi.toml", "laptop", {"pytorch": "2.4", "device": "cpu", "python": "3.11"}, ["a==2.*", "b[x]>=1"]),
        ("setup.cfg", "more", {"pytorch": "2.1.0", "python": "3.10"}, ["a>=1", "b", "c>=2"]),
        ("setup.py", "more", {"pytorch": "2.1.0"}, ["a", "b"]),
    ],
)
def test_each_format_alone_and_then_in_its_folder_as_windows_saves_it(run, tmp_path, name, extras, keys, packages):
    options, text = ["--fetch", *["--extra", extras] * bool(extras)], SAMPLES[name]
    found = run({name: text, **MEMBER}, *options, name=name)
    assert (found.status, {key: found.stack.get(key) for key in keys}) == (0, keys)
    assert sorted(found.stack["packages"]) == sorted(packages)
    saved = text.replace("\n", "\r\n").encode("utf-16")
    assert run({name: saved}, *options, name=str((tmp_path / name).parent)).stack == found.stack
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "start"), [("pyproject.toml", '"lib",'), ("uv.lock", "[[package]]"), ("Pipfile", "d")]
)
def test_notes_give_the_line_in_a_table(run, name, start):
    found = run(SAMPLES[name], name=name)
    assert SAMPLES[name].split("\n")[found.notes[found.lost[0]]["line"] - 1].split()[0] == start


def test_a_poetry_lock_without_groups_takes_them_from_its_project(run):
    project = "[tool.poetry]\ndependencies.tensorflow = '*'\ngroup.docs.dependencies.z = '*'"
    lock = '[[package]]\nname = "z"\nversion = "1"\n' + SAMPLES["poetry.lock"]
    files = {"poetry.lock": lock, "pyproject.toml": project}
    found = [run(files, *options, name="poetry.lock").stack["packages"] for options in ([], ["--extra", "docs"])]
    assert found == [["a==1.0"], ["z==1", "a==1.0"]]


def test_a_lock_of_real_size(run):
    found = run(SAMPLES["uv.lock"] + f"# {'0' * 200}\n" * 10_000, "--fetch", name="uv.lock")
    assert (found.status, found.stack["pytorch"]) == (0, "2.5.1")


def test_a_folders_lists_are_joined_and_a_project_with_compiled_code_is_built(run):
    files = {
        "paper/environment.yml": "dependencies: [python=3.10, pytorch=2.1.0]",
        "paper/requirements.txt": "torch\na\nops/",
        "paper/requirements-dev.txt": "pytest",
        "paper/ops/setup.py": "from setuptools import setup\nsetup(name='Their_Ops', install_requires=['b'])",
        "paper/setup.py": "setup(name='paper', install_requires=read(), ext_modules=[])",
    }
    found = run(files, name="paper")
    assert (found.status, found.stack["pytorch"], "requirements-dev.txt" in found.notes) == (0, "2.1.0", True)
    assert sorted(found.stack["packages"]) == ["a", "b", "paper @ ./paper", "their-ops @ ./paper/ops"]


def test_a_project_does_not_bring_pypis_namesake_of_a_lost_dependency(run):
    found = run({"pyproject.toml": SAMPLES["pyproject.toml"] + "[build-system]", "src/paper/__init__.py": ""}, name=".")
    assert (found.stack["packages"], sorted(found.lost)) == (["a>=1"], ["lib @ packages/lib", "paper @ ."])


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"README.md": ""}, "has no file that lists packages"),
        ({"requirements/a.txt": "torch", "requirements/b.txt": "jax"}, "several environments"),
        ({"pyproject.toml": "[project]\ndependencies = ['a']\noptional-dependencies.gpu = ['jax']"}, "Not read: gpu"),
        ({"pyproject.toml": "[project]\ndependencies = 3"}, "toml:2: 'project.dependencies' has to be a list"),
        ({"pyproject.toml": "[project\n"}, "is not valid TOML"),
        ({"uv.lock": "<<<<<<< ours\n"}, "unresolved merge conflict at line 1"),
        ({"setup.cfg": "torch"}, "setup.cfg:1"),
    ],
)
def test_a_folder_that_cannot_be_read(run, files, words):
    found = run(files, name=".")
    assert (found.status, words in found.output) == (2, True)


def leaves(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from leaves(value)


TEXTS = st.lists(st.sampled_from([*PIECES, "*", "^", "/", "..", "\0", "git+", "://", "("]), max_size=4).map("".join)


@settings(SEEDED, max_examples=150)
@given(
    st.sampled_from(sorted(set(SAMPLES) - {"setup.cfg", "setup.py"})),
    st.integers(0, 99),
    TEXTS | st.sampled_from([1, True, [], {}, [1], [{}], {"a": 1}]),
)
def test_any_value_in_a_table_gives_a_listing_or_a_message(tmp_path, name, place, value):
    parser, writer = (json, json) if name == "Pipfile.lock" else (tomllib, tomli_w)
    tables = parser.loads(SAMPLES[name])
    holder, key = (places := list(leaves(tables)))[place % len(places)]
    holder[key] = value
    path = tmp_path / name.rpartition("/")[2]
    path.write_text(writer.dumps(tables))
    with suppress(InputError):
        detect.read(path, "linux")
    path.unlink()


@SEEDED
@given(st.sampled_from(["setup.cfg", "setup.py"]), st.integers(0, 200), TEXTS)
def test_any_damage_to_a_setup_file_gives_a_listing_or_a_message(tmp_path, name, at, text):
    (tmp_path / name).write_text(SAMPLES[name][:at] + text + SAMPLES[name][at + 3 :])
    with suppress(InputError):
        detect.read(tmp_path / name, "linux")
    (tmp_path / name).unlink()


@SEEDED
@given(st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["", "==1.2", ">=1", "<3,>=2", "~=1.4.2"]), min_size=1))
def test_every_format_gives_the_same_entries(tmp_path, wanted):
    texts, table = [name + spec for name, spec in wanted.items()], {name: spec or "*" for name, spec in wanted.items()}
    files = {
        "pip/requirements.txt": "\n".join(texts),
        "cfg/setup.cfg": "[options]\ninstall_requires =\n " + "\n ".join(texts),
        "pep/pyproject.toml": tomli_w.dumps({"project": {"dependencies": texts}}),
        "poetry/pyproject.toml": tomli_w.dumps({"tool": {"poetry": {"dependencies": table}}}),
        "pipenv/Pipfile": tomli_w.dumps({"packages": table}),
        "pixi/pixi.toml": tomli_w.dumps({"pypi-dependencies": table}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        assert list(map(str, detect.read(tmp_path / name, "linux").entries)) == texts

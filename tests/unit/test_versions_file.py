import contextlib
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpulab.base.errors import InputError
from gpulab.base.version import Version
from helpers import check_json, gpulab, parse

CLEAN = """\
# 연구실의 설정
accept_licenses: [nvidia]
driver: ">=580"
stacks:
  main:
    tensorflow: "2.10"  # 마지막 버전
    cuda: "11.2"
    os: [windows]
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace('"2.10"', "2.10").replace('"11.2"', "v11.2"),
        CLEAN.replace('"2.10"', "\u201c2.10\u201d").replace('"11.2"', "11.2.x"),
        CLEAN.replace("tensorflow", "TensorFlow").replace("windows", "Windows").replace("nvidia", "NVIDIA"),
        CLEAN.replace("accept_licenses: [nvidia]", "accept-licenses: nvidia").replace("[windows]", "windows"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\t\r"),
        CLEAN.replace("    ", "\xa0" * 4),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp949")),
        CLEAN.replace("연구실의 설정", "café").replace("마지막 버전", "é").encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it(saved):
    file = parse(saved)
    assert file == parse(CLEAN)
    assert file.stacks["main"].tensorflow.text == "2.10"


def test_every_key(tmp_path):
    (tmp_path / "paper").mkdir()
    listed = f"# 주석\nscipy==1.0.0 \\\n  --hash=sha256:{'0' * 64}\n\npillow  # images\n"
    (tmp_path / "paper/r.txt").write_text(listed, "utf-16")
    file = parse(
        r"""
driver: {linux: "580", windows: 581.80}
default: {ubuntu: [Old], windows: []}
stacks:
  base-like: &shared {tensorflow: 1.4.0, optional: yes}
  old:
    <<: *shared
    packages: ["pandas < 3"]
    conda_packages: [graphviz>=9]
    source_packages: [My_Package]
    requirements: paper\r.txt
    as_of: 2017-12-01
    gpu_memory: 80%
    env: {Level: 010, EMPTY: }
    ignore: [keras]
files:
  - {product: cudnn, version: 6.0, cuda: 8.0, os: windows, url: "https://user:secret@files.example/a/c.zip?key=1"}
""",
        tmp_path,
    )
    old = file.stacks["old"]
    assert [str(policy) for policy in file.driver.values()] == ["580", "581.80"]
    assert file.default == {"linux": ("old",), "windows": ()}
    assert (old.tensorflow, old.optional, old.as_of, old.gpu_memory) == (Version("1.4.0"), True, date(2017, 12, 1), 0.8)
    assert (old.packages, old.source_packages) == (("pandas<3", "scipy==1.0.0", "pillow"), ("my-package",))
    assert old.env == {"Level": "010", "EMPTY": ""}
    assert file.files[0].name == "c.zip"
    assert "secret" not in repr(file)


def stack(line):
    return f"stacks:\n  main:\n    tensorflow: 2.10\n    {line}\n"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (stack("cudn: 8.1"), 4, "Did you mean 'cudnn'?"),
        (stack("TENSORFLOW: 2.9"), 4, "repeated: line 3"),
        (stack("cuda: latest"), 4, "not a version"),
        (stack("cuda:"), 4, "empty"),
        (stack("cuda: 11,2"), 4, "not a version"),
        (stack("as_of: 01/02/2024"), 4, "not a date"),
        (stack("gpu_memory: 80"), 4, "fraction"),
        (stack("os: [macos]"), 4, "Choose from"),
        (stack("requirements: nowhere.txt"), 4, "Cannot read"),
        (stack("env: {A=B: c}"), 4, "not a variable's name"),
        (stack('env: {A: "\\0"}'), 4, "does not fit"),
        (stack("env: {A: 값}").encode("cp949"), 4, "Save it as UTF-8"),
        (stack("cuda: !!python/name:os.system x"), 4, "tag"),
        ("stacks:\n\tmain: {}", 2, "tab"),
        ("stacks:\n  tensorflow: 2.10", 2, "not inside a stack"),
        ("stacks: {a: {keras: 2.10}}", 1, "no 'tensorflow'"),
        ("stacks: {a: {tensorflow: 2}}", 1, "needs a series"),
        ("stacks: {a: {tensorflow: 2.1}, A: {tensorflow: 2.1}}", 1, "repeated"),
        ("stack: {}", 1, "Did you mean 'stacks'?"),
        ("", 1, "no 'stacks'"),
        ("stacks: {}\n---\nstacks: {}", 3, "second YAML document"),
        ("driver: >=580\nstacks: {}", 1, "starts with >"),
        ("driver: newest\nstacks: {}", 1, "Use auto"),
        ("default: [mian]\n" + stack(""), 1, "Did you mean 'main'?"),
        ("stacks: {}\nfiles: [{product: cuda, version: 8.0, os: linux}]", 2, "exactly one"),
        ("stacks: {}\nfiles: [{product: cuda, version: 8.0, os: linux, url: 'file:///etc/passwd'}]", 2, "http"),
        ("stacks: {}\nfiles: [{product: cuda, version: 8.0, os: linux, path: a, sha256: 12}]", 2, "64 hex"),
        ("stacks: " + "[" * 5000, 1, "12 levels"),
        (
            "a: &a [x,x,x,x,x,x,x,x,x,x]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 10}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            5,
            "20000 values",
        ),
        ("stacks: &a {b: *a}", 1, "no earlier anchor"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, said):
    with pytest.raises(InputError) as caught:
        parse(text)
    assert said in str(caught.value)
    assert caught.value.line == line


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "-rf", "a b", "{{ x }}", "$(id)", "base", "NUL", "con.x", "a.", "x" * 33, "_shared"]
)
def test_a_stack_name_cannot_become_anything_else(name):
    with pytest.raises(InputError, match="cannot be a stack's name"):
        parse(f"stacks: {{'{name}': {{tensorflow: 2.10}}}}")


@pytest.mark.parametrize("key", ["packages", "conda_packages"])
@pytest.mark.parametrize(
    "entry",
    [
        "--index-url=x",
        "-e .",
        "./pkg",
        "a.whl",
        "a @ https://x.example/a",
        "a; rm x",
        "{{ x }}",
        "a\\n-r b",
        "defaults::a",
        "a===$(id)",
    ],
)
def test_a_package_cannot_become_anything_else(key, entry):
    with pytest.raises(InputError, match=r"package name|address of a git"):
        parse(stack(f'{key}: ["{entry}"]'))


def test_a_requirements_file_with_options_is_refused_without_repeating_them(tmp_path):
    (tmp_path / "r.txt").write_text("six\n--index-url https://user:secret@index.example\n")
    with pytest.raises(InputError, match=r"Line 2 of r\.txt") as caught:
        parse(stack("requirements: r.txt"), tmp_path)
    assert "secret" not in str(caught.value)


def test_unreadable_input_ends_with_status_2(tmp_path):
    status, report = check_json(tmp_path, "#" * 300_000)
    assert (status, report["ok"]) == (2, False)
    assert "limit of 256 KB" in report["problems"][0]["message"]
    for command in ("check", "lock"):
        assert gpulab(command, tmp_path / "missing.yml").exit_code == 2
        assert gpulab(command, tmp_path).exit_code == 2


@given(st.binary(max_size=200))
def test_any_bytes_give_a_result_or_an_input_error(data):
    with pytest.raises(InputError):
        parse(data)


@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.text("{}[]:,-&*!|>'\"%@` \n\t\\#.01a", max_size=4))
def test_a_damaged_file_never_crashes_and_never_moves_an_untouched_version(start, length, inserted):
    text = CLEAN[:start] + inserted + CLEAN[start + length :]
    with contextlib.suppress(InputError):
        stacks = parse(text).stacks.values()
        assert '    tensorflow: "2.10"  #' not in text or all(each.tensorflow.text == "2.10" for each in stacks)


@given(st.lists(st.integers(0, 300), min_size=2, max_size=4), st.sampled_from(["{}", '"{}"', "v{}", "'=={}'"]))
def test_a_version_is_read_as_it_was_written(parts, form):
    written = form.format(".".join(map(str, parts)))
    assert parse(stack(f"cuda: {written}")).stacks["main"].cuda.parts == tuple(parts)

"""What a lock does where a source did not answer, gave no size, or has a file that a hash rules out.

PyPI and conda-forge are the real ones.
"""

import json

import pytest

from gpulab.base.files import hash_file
from gpulab.fetch import indexes, simple_index, sources
from gpulab.lock.lab import Lab
from gpulab.plan import run
from helpers import gpulab, host
from testlab.pytorch_index import make_wheel, pytorch_index

TORCH = "pytorch: 2.14, keras: none"
SMALL = "jax: 0.10.2, keras: none, device: cpu"
NOWHERE = "http://127.0.0.1:no-port"
OF_RELEASE = "PyTorch's own index, which has the cu130 build, cannot be reached."


@pytest.fixture
def index(tmp_path, monkeypatch):
    """It stands ready, and gpulab has no way to it until a test gives one."""
    monkeypatch.setenv("no_proxy", "127.0.0.1,127.0.0.2")
    monkeypatch.delenv("GPULAB_PYTORCH_INDEX", raising=False)
    monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", NOWHERE)
    with pytorch_index(tmp_path / "index") as served:
        served.add("cu130", make_wheel(tmp_path, "torch", "2.14.1+cu130"))
        served.add("cpu", make_wheel(tmp_path, "torch", "2.14.1+cpu"))
        yield served
    simple_index.files_in.cache_clear()


@pytest.fixture
def lock(tmp_path, cache, index, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE_DIR", str(cache))
    monkeypatch.chdir(tmp_path)

    def lock(stack, *options, status=0):
        (tmp_path / "versions.yml").write_text(f"stacks: {{a: {{{stack}}}}}")
        result = gpulab("lock", *options)
        assert result.exit_code == status, result.output
        return Lab(tmp_path / "versions.yml").read_lock().stacks.get("a", {}), result.output

    return lock


@pytest.mark.parametrize("way", ["the index is back", "a mirror is named", "the lock is of 0.1.0"])
def test_a_system_that_an_outage_left_out_is_locked_later(lock, index, tmp_path, monkeypatch, way):
    first, said = lock(TORCH)
    assert first["windows"].unavailable and "download-r2.pytorch.org" in said
    path = tmp_path / "versions.lock"
    assert "reached" not in path.read_text()
    if way == "the lock is of 0.1.0":
        path.write_text(path.read_text().replace(first["windows"].unavailable, OF_RELEASE))
    before = path.read_bytes()
    assert "Still left out" in lock(TORCH)[1] and path.read_bytes() == before
    lock(TORCH, "--check")

    if way == "the index is back":
        monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", index.url)
    else:
        monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
    second, _ = lock(TORCH)
    assert (second["windows"].packages["torch"], second["linux"]) == ("2.14.1+cu130", first["linux"])
    assert gpulab("check").stdout.endswith("\nOK\n")


def test_check_does_not_say_ok_of_what_the_lock_left_out(lock):
    lock(TORCH)
    said = gpulab("check")
    assert (said.exit_code, "OK" in said.stdout, "a on Windows: Left out of the lock" in said.stdout) == (
        0,
        False,
        True,
    )
    assert list(json.loads(gpulab("check", "--json").stdout)["stacks"]["a"]) == ["linux"]
    assert (gpulab("check", "--os", "windows").exit_code, gpulab("check", "--os", "linux").stdout[-3:]) == (1, "OK\n")


def test_a_mirror_that_lacks_the_build_has_not_the_last_word(lock, index, monkeypatch):
    monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.files_url)
    assert lock(TORCH)[0]["windows"].unavailable
    monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
    assert not lock(TORCH)[0]["windows"].unavailable


def test_once_the_index_answers_the_lock_has_the_real_reason(lock, index, tmp_path, monkeypatch):
    stack = f"{TORCH}, wheels: {make_wheel(tmp_path, 'ourlib', '1.0', tag='py3-none-linux_x86_64').name}"
    assert "own index" in lock(stack)[0]["windows"].unavailable
    monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
    assert "no file of ourlib" in lock(stack)[0]["windows"].unavailable


def test_a_run_asks_again_only_for_a_host_that_needs_it_or_of_a_mirror(lock, index, tmp_path, monkeypatch):
    lock(TORCH)
    said = []
    lab = Lab(tmp_path / "versions.yml", said.append)
    before = lab.read_lock()
    linux, windows = (host(os, versions=lab.file.path.read_text(), lock=before) for os in ("linux", "windows"))
    monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", index.url)
    assert run.lock_for_run(lab, tmp_path, False, False, run.left_out_for(linux)) == (before, False)
    assert run.lock_for_run(lab, tmp_path, True, False, run.left_out_for(windows)) == (before, False)
    assert said == []
    assert "windows" in run.lock_for_run(lab, tmp_path, False, True, run.left_out_for(windows))[0].tools
    assert lab.read_lock() == before

    monkeypatch.setenv("GPULAB_PYTORCH_INDEX", NOWHERE)
    for name, changed in (("first", False), ("second", True)):
        (tmp_path / name).mkdir()
        assert run.lock_for_run(lab, tmp_path / name, False, False)[1] == changed
        monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
    assert not lab.read_lock().stacks["a"]["windows"].unavailable


def test_pypis_build_stands_in_for_the_cpu_build_only_until_that_can_be_had(lock, index, monkeypatch):
    stack = f"{TORCH}, device: cpu, os: linux"
    first = lock(stack)[0]["linux"]
    assert first.packages["torch"] == "2.14.1" and lock(stack)[0]["linux"] == first
    monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", index.url)
    second = lock(stack)[0]["linux"]
    assert (second.packages["torch"], second.packages["numpy"]) == ("2.14.1+cpu", first.packages["numpy"])
    assert [name for name in second.packages if "nvidia" in name] == []
    monkeypatch.setattr(indexes, "PYTORCH_DEFAULT", NOWHERE)
    kept, said = lock(f"{stack}, packages: [six]", status=1)
    assert kept["linux"] == second and "cannot be reached" in said


def test_sizes_are_asked_for_where_the_index_lists_none(lock, index, tmp_path):
    wheel = make_wheel(tmp_path / "built", "ourlib", "1.0", code="#" * 5000)
    index.add("own", wheel)
    stack = f"{SMALL}, os: linux, indexes: {{ourlib: '{index.url}/own'}}"
    (file,) = (each for each in lock(stack)[0]["linux"].wheels if each.source == "index")
    assert file.size == wheel.stat().st_size
    path = tmp_path / "versions.lock"
    path.write_text(path.read_text().replace(f', "size": {file.size}}}', "}"))
    assert "is up to date" in lock(stack)[1]


@pytest.mark.parametrize("address", ["{}/${{TOKEN}}", "{}/own"])
def test_a_token_is_in_no_file_and_no_export(lock, index, tmp_path, cache, monkeypatch, address):
    index.files_url = f"{index.url}/hunter2/files" if "TOKEN" in address else f"{index.url}/own/files"
    folder = index.files_url.split("/")[-2]
    index.add(folder, make_wheel(tmp_path / "built", "ourlib", "1.0"))
    (index.folder / "pages/whl" / folder / "files").symlink_to(index.folder / "files")
    monkeypatch.setenv("TOKEN", "hunter2")
    _, said = lock(
        f"{SMALL}, os: linux, indexes: {{ourlib: '{address.format(index.url)}'}}".replace("//", "//a:$TOKEN@")
    )
    for kind in ("requirements", "environment", "pylock", "dockerfile", "apptainer"):
        said += (text := gpulab("export", "a", "--format", kind).stdout)
        assert "ourlib-1.0-py3-none-any.whl" in text
    assert "hunter2" not in said
    stored = [tmp_path / "versions.lock", *(path for path in cache.rglob("*") if path.is_file())]
    assert [path for path in stored if b"hunter2" in path.read_bytes()] == []


def hashes_of(project, version, ending):
    files = (each for each in sources.project_files(project) if each.version == version)
    return " ".join(f"--hash=sha256:{each.digests['sha256']}" for each in files if each.filename.endswith(ending))


def test_a_wrong_hash_is_refused_also_after_the_lock_is_written(lock, tmp_path):
    stack, listed = f"{SMALL}, requirements: r.txt", tmp_path / "r.txt"
    listed.write_text(f"six==1.16.0 \\\n    --hash=sha256:{'0' * 64}\n")
    assert "No --hash in 'requirements' is that of a wheel of six 1.16.0" in lock(stack, status=1)[1]
    listed.write_text("six==1.16.0\n")
    first, _ = lock(stack)
    listed.write_text(f"six==1.16.0 {hashes_of('six', '1.16.0', ('.whl', '.tar.gz'))}\n")
    assert lock(stack, "--check")[0] == first
    for wrong in (hashes_of("six", "1.15.0", ".whl"), hashes_of("six", "1.16.0", ".tar.gz")):
        listed.write_text(f"six==1.16.0 {wrong}\n")
        lock(stack, "--check", status=1)
        assert lock(stack, status=1)[0] == first
    listed.write_text("six==1.16.0 --hash=sha256:00\n")
    assert gpulab("check").exit_code == 2


def test_the_hashes_choose_among_a_releases_wheels(lock, tmp_path):
    stack = f"{SMALL}, python: 3.12, os: linux, requirements: r.txt"
    (tmp_path / "r.txt").write_text(f"charset-normalizer==3.4.0 {hashes_of('charset-normalizer', '3.4.0', 'any.whl')}")
    assert "charset_normalizer-3.4.0-py3-none-any.whl" in [each.base_name for each in lock(stack)[0]["linux"].wheels]
    lock(stack, "--check")


def test_a_system_whose_wheel_has_no_hash_is_left_out_until_it_has(lock, tmp_path):
    stack = f"{SMALL}, python: 3.12, requirements: r.txt"
    for ending, left_out in (("x86_64.whl", True), (".whl", False)):
        (tmp_path / "r.txt").write_text(f"markupsafe==3.0.2 {hashes_of('markupsafe', '3.0.2', ending)}")
        assert bool(lock(stack)[0]["windows"].unavailable) == left_out


@pytest.mark.parametrize("status", [0, 1])
def test_a_sha512_is_checked_against_the_file(lock, tmp_path, status):
    wheel = make_wheel(tmp_path, "ourlib", "1.0")
    (tmp_path / "r.txt").write_text(f"ourlib==1.0 --hash=sha512:{'0' * 128 if status else hash_file(wheel, 'sha512')}")
    lock(f"{SMALL}, os: linux, wheels: {wheel.name}, requirements: r.txt", status=status)


@pytest.mark.parametrize("status", [0, 1])
def test_the_hash_of_another_build_of_the_framework_still_has_to_be_right(lock, index, tmp_path, monkeypatch, status):
    monkeypatch.setenv("GPULAB_PYTORCH_INDEX", index.url)
    hashes = f"--hash=sha256:{'0' * 64}" if status else hashes_of("torch", "2.14.1", ".whl")
    (tmp_path / "r.txt").write_text(f"torch==2.14.1 {hashes}")
    said = lock(f"{TORCH}, device: cpu, os: linux, requirements: r.txt", status=status)[1]
    assert ("No --hash" if status else "another build") in said

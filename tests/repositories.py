"""Git repositories and source folders of the tests' own."""

import shutil
import subprocess
from pathlib import Path

# With a fixed author and time, the same files give the same commit.
_AUTHOR = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in {"NAME": "test", "EMAIL": "test@example.org", "DATE": "2026-01-01T00:00:00Z"}.items()
}


def git(folder, *arguments):
    command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
    environment = {"PATH": "/usr/bin:/bin", **_AUTHOR}
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def commit(folder, files):
    """Returns the commit."""
    write(folder, files)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Change it")
    return git(folder, "rev-parse", "HEAD")


def package(name, version="1.0", requires=(), first=""):
    """The files of a package that only running its setup.py can describe. `first` is run before that."""
    call = f"setup(name={name!r}, version={version!r}, py_modules=[{name!r}], install_requires={list(requires)!r})"
    return {"setup.py": f"from setuptools import setup\n{first}\n{call}\n", f"{name}.py": f"VERSION = {version!r}\n"}


def extension(folder):
    """A repository with a CUDA extension and a submodule. Returns its address."""
    shutil.rmtree(folder, ignore_errors=True)
    commit(folder / "headers", {"factor.h": "#define FACTOR 3\n"})
    repository = shutil.copytree(Path(__file__).parent / "data/extension", folder / "scaled")
    commit(repository, {})
    git(repository, "submodule", "add", "../headers", "headers")
    commit(repository, {})
    return f"git+{repository.as_uri()}@main"

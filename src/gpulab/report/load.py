"""From what the user named, a versions file or a folder, to the fleet."""

from datetime import UTC, datetime
from os.path import isfile
from pathlib import Path

from gpulab.base.errors import GpulabError, InputError
from gpulab.lock.lab import RESULTS
from gpulab.report import _surveys, behind, inventories, storage
from gpulab.report.saved import HostResult
from gpulab.report.view import Fleet
from gpulab.report.words import printable

_VERSIONS = "versions.yml"


def _places(path: Path) -> tuple[Path, Path]:
    """The results folder, and the versions file, which need not exist."""
    if not path.exists():
        raise InputError(f"There is no {path}.", "Give a versions file, a lab's folder or a results folder.")
    if not path.is_dir():
        return path.parent / RESULTS, path
    if (path / _VERSIONS).exists() or (path / RESULTS.parent).exists():
        return path / RESULTS, path / _VERSIONS
    lab = path.resolve().parent.parent
    return path, (lab if lab / RESULTS == path.resolve() else path) / _VERSIONS


def load(path: Path) -> Fleet:
    try:
        folder, versions_file = _places(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None
    results, unreadable = storage.read_all(folder)
    listed, retired = inventories.read(folder)
    results = [each for each in results if each.host not in retired]
    surveys, damaged = _surveys.read_all(folder)
    errors: list[GpulabError] = [*unreadable, *damaged]
    if not (results or surveys or listed):
        lines = [*map(str, errors), f"There are no results in {folder.absolute()} yet."]
        raise InputError(
            "\n".join(map(printable, lines)),
            "Run 'ansible-playbook site.yml' or 'ansible-playbook playbooks/verify.yml' without --check, "
            "or name the lab's versions file.",
        )
    if versions_file.exists() or any(isfile(versions_file.parent / each.versions_file) for each in results):
        results, uncompared = behind.compared(results, versions_file)
        errors += uncompared
    elif results:
        errors.append(_NoLabError(f"The results were not compared with a lock: there is no {versions_file}."))
    # A damaged file is named among the errors. Its host has been set up.
    unseen = (name for name in listed - {each.host for each in results} if not storage.path_of(folder, name).exists())
    results += map(HostResult, unseen)
    return Fleet.of(results, errors, datetime.now(UTC), surveys)


class _NoLabError(GpulabError):
    exit_status = 0  # A copy of the results folder is a fair thing to look at.

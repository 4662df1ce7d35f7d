"""Finding the dependencies with which a series trains, for the catalog's table tested_packages."""

import csv
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from gpulab.base.errors import NotOfferedError
from gpulab.base.version import Version
from gpulab.catalog import Catalog
from gpulab.cuda.wheels import is_for_gpus, plain_version
from gpulab.fetch import sources
from gpulab.frameworks.base import GRACE
from gpulab.frameworks.registry import BY_KEY
from gpulab.lock import environment, pypi, tested
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack
from gpulab.maintain import training

_TABLE = "tested_packages.csv"


def _lab(key: str, series: str, catalog: Catalog, folder: Path) -> Lab:
    path = folder / "versions.yml"
    path.write_text(f'stacks: {{main: {{{key}: "{series}", device: cpu, os: [linux]}}}}')
    lab = Lab(path, lambda _: None, catalog)
    lab.file.lock_path.unlink(missing_ok=True)
    return lab


def _lock_and_train(lab: Lab) -> LockedStack:
    lock, _ = lab.update_lock()
    entry = lock.stacks["main"]["linux"]
    with tempfile.TemporaryDirectory(dir=lab.file.path.parent) as scratch:
        training.train(entry, lab, Path(scratch))
    return entry


def newest(key: str) -> str:
    """The index's newest final release, whether or not the catalog has it."""
    offers = sources.project_files(BY_KEY[key].packages[0])
    texts = {each.version or "" for each in offers if each.filename.endswith(".whl") and not each.is_yanked}
    return str(max(version for text in texts if (version := plain_version(text)) and version.text == text))


def check(key: str, series: str, catalog: Catalog) -> LockedStack:
    """Train from a fresh lock, as a user would get it today. `series` may be a release that the catalog lacks."""
    with tempfile.TemporaryDirectory() as folder:
        return _lock_and_train(_lab(key, series, catalog, Path(folder)))


def _write_row(folder: Path, key: str, version: Version, python: Version, packages: dict[str, str]) -> None:
    """In the place of the series' earlier row."""
    with (folder / _TABLE).open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    pins = " ".join(f"{name}=={each}" for name, each in sorted(packages.items()) if not is_for_gpus(name))
    rows = [row for row in rows if (row[0], Version(row[1]).series) != (key, version.series)]
    rows.append([key, str(version), "linux", str(python.series), pins, f"scripts/train-series on {date.today()}"])
    with (folder / _TABLE).open("w", encoding="utf-8", newline="") as stream:
        rows.sort(key=lambda row: (row[0], Version(row[1])))
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])


def _candidates(lab: Lab) -> Iterator[tuple[Version, Version, dict[str, str]]]:
    """The release, its Python and its dependencies, the newest that are likely to work first."""
    target, cache = lab.targets["linux"], lab.cache / "solvers" / "uv"
    stack = lab.report.stacks["main"]["linux"]
    stack, release = environment.offered(stack, target)
    if not release.day:
        raise NotOfferedError("The package index gives no upload times.", "Use one that does.")
    core = environment.core_request(stack, target, stack.python, release, None)
    soon_after, keras = min(release.day + GRACE, date.today()), {"keras"} if stack.framework.takes_any_keras else set()
    tried = []
    for day, current in (
        (soon_after, tested.SHARED | keras),
        (soon_after, tested.SHARED),
        (release.day, tested.SHARED),
        (release.day, frozenset()),
    ):
        undated = core.undated | current | tested.ALWAYS_CURRENT
        try:
            pinned = tested.of_day(replace(core, undated=undated), stack, day, cache)
        except pypi.PackagesError:
            continue
        packages = {name: each.version for name, each in pinned.items()}
        if packages not in tried:
            tried.append(packages)
            yield release.version, stack.python, packages


def record(key: str, series: str, catalog_folder: Path) -> LockedStack:
    """Lock, install and train with each candidate in turn. The table gets what the first that trains had."""
    failures = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        draft = shutil.copytree(catalog_folder, folder / "catalog")
        for version, python, packages in _candidates(_lab(key, series, Catalog(draft), folder)):
            _write_row(draft, key, version, python, packages)
            try:
                entry = _lock_and_train(_lab(key, series, Catalog(draft), folder))
            except training.TrainingError as error:
                failures.append(str(error))
                continue
            trained = {each: entry.packages[each] for each in packages.keys() & entry.packages.keys()}
            _write_row(catalog_folder, key, version, python, trained)
            return entry
    raise training.TrainingError("\n".join(dict.fromkeys(failures)) or "Its packages cannot be installed together.")

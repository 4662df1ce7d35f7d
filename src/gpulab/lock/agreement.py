"""Giving a package one version where conda-forge and PyPI both bring it. On a host, the wheel is written last."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import rattler
from packaging.utils import canonicalize_name

from gpulab.base.text import listed
from gpulab.lock import conda, pypi
from gpulab.lock.packages import Chosen

_ROUNDS = 8
# Those that no prefix or suffix explains.
_PYPI_NAMES = {"pytorch": "torch", "pytables": "tables", "py-opencv": "opencv-python"}


@dataclass(frozen=True)
class _InBoth:
    conda_name: str
    in_conda: str
    name: str
    in_pypi: str

    @property
    def differs(self) -> bool:
        return rattler.Version(self.in_conda) != rattler.Version(self.in_pypi)


def _name(spec: str) -> str:
    return str(rattler.MatchSpec(spec).name.normalized)


def _python_packages(specs: Sequence[str], records: conda.Records) -> Iterator[rattler.RepoDataRecord]:
    """Those that the specs bring. conda's own pip and what it needs are meant to be replaced."""
    left, wanted = {each.name.normalized: each for each in records}, list(map(_name, specs))
    while wanted:
        if record := left.pop(wanted.pop(), None):
            needs = [each.split()[0] for each in record.depends]
            wanted += needs
            if "python" in needs:
                yield record


def _in_both(specs: Sequence[str], records: conda.Records, wheels: Mapping[str, str]) -> Iterator[_InBoth]:
    for record in _python_packages(specs, records):
        own = str(canonicalize_name(record.name.normalized))
        plain = own.removeprefix("python-").removesuffix("-base").removesuffix("-python")
        if name := next((each for each in (_PYPI_NAMES.get(own, own), plain) if each in wheels), None):
            yield _InBoth(record.name.normalized, str(record.version), name, wheels[name].partition("+")[0])


def settle(
    specs: Sequence[str],
    records: conda.Records,
    chosen: Chosen,
    with_conda: Callable[[list[str]], conda.Records],
    with_pypi: Callable[[dict[str, str]], Chosen],
) -> tuple[conda.Records, Chosen]:
    """conda steps back to the wheel's version where it can. Where it cannot, the wheel takes conda's."""
    limits: list[str] = []
    tried: set[_InBoth] = set()
    for _ in range(_ROUNDS):
        both = list(_in_both(specs, records, chosen.versions))
        if not (found := [each for each in both if each.differs]):
            return records, chosen
        newer = [each for each in found if rattler.Version(each.in_conda) > rattler.Version(each.in_pypi)]
        if untried := [each for each in newer if each not in tried]:
            tried.update(untried)
            for limit in (f"{each.conda_name} <={each.in_pypi}" for each in untried):
                with suppress(conda.UnsolvableError):
                    records = with_conda([*limits, limit])
                    limits.append(limit)
            continue
        try:
            chosen = with_pypi({each.name: each.in_conda for each in both})
        except pypi.PackagesError as error:
            raise _refusal(found, error.cause) from None
    raise _refusal(found, "")


def _refusal(found: list[_InBoth], reason: str) -> pypi.PackagesError:
    conda_side = listed(f"{each.conda_name} {each.in_conda}" for each in found)
    pypi_side = listed(f"{each.name} {each.in_pypi}" for each in found)
    return pypi.PackagesError(
        f"'conda_packages' bring {conda_side}, but the other packages need {pypi_side}. {reason}".strip(),
        "Give both one version, or move the Python packages from 'conda_packages' to 'packages'.",
    )

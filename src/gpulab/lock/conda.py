"""Solving conda packages for a host, on the controller."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler.exceptions import GatewayError, InvalidChannelError, InvalidMatchSpecError, SolverError

from gpulab.base.errors import GpulabError, InputError, NotOfferedError
from gpulab.base.secrets import hidden
from gpulab.base.systems import OLDEST_GLIBC, OS
from gpulab.base.version import Version
from gpulab.fetch import sources
from gpulab.fetch.file import File, Files
from gpulab.fetch.settings import CHANNEL

_SUBDIRS = {"linux": "linux-64", "windows": "win-64"}
_HOST = {"linux": {"__unix": "0", "__linux": "5.4", "__glibc": str(OLDEST_GLIBC)}, "windows": {"__win": "10"}}

# For a whole request, of which the largest is a channel's index. rattler's own default is to wait for ever.
REQUEST_SECONDS = 600

_SHARD_INDEX = "repodata_shards"  # Its file name, which an error about it has.

T = TypeVar("T")
Records = list[rattler.RepoDataRecord]


class UnsolvableError(NotOfferedError):
    """conda-forge has no packages that fit together."""


class Solver:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self.gateway = self._gateway(sharded=True)

    def _gateway(self, sharded: bool) -> rattler.Gateway:
        client = rattler.Client.default_client(timeout=REQUEST_SECONDS)
        return rattler.Gateway(self._cache, rattler.SourceConfig(sharded_enabled=sharded), client=client)

    def _ask(self, question: Callable[[rattler.Gateway], Coroutine[Any, Any, T]]) -> T:
        """Some mirrors answer 400 or 403 for the sharded index that they lack. They have the whole one."""
        try:
            return asyncio.run(question(self.gateway))
        except GatewayError as error:
            if _SHARD_INDEX not in str(error):
                raise
        self.gateway = self._gateway(sharded=False)
        return asyncio.run(question(self.gateway))

    def solve(self, os: OS, specs: Sequence[str], constraints: Sequence[str] = ()) -> Records:
        """The packages, in the order in which to install them."""
        host = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(text), rattler.BuildString("0"))
            for name, text in _HOST[os].items()
        ]
        try:
            records = self._ask(
                lambda gateway: rattler.solve(
                    [sources.channel_url()],
                    specs,
                    gateway,
                    [rattler.Subdir(_SUBDIRS[os]), rattler.Subdir("noarch")],
                    virtual_packages=host,
                    constraints=constraints,
                )
            )
        except SolverError as error:
            reason = "\n".join(hidden(str(error)).splitlines()[:12])
            raise UnsolvableError(f"conda-forge cannot supply {', '.join(specs)}.\n{reason}\n") from None
        except InvalidMatchSpecError as error:
            raise InputError(f"An entry of 'conda_packages' cannot be read: {error}.", "Mend its version.") from None
        except (GatewayError, InvalidChannelError) as error:
            raise _unreachable(error) from None
        records.sort(key=lambda record: record.file_name)
        by_name = {record.name.normalized: record for record in records}
        return [by_name[record.name.normalized] for record in rattler.PackageRecord.sort_topologically(list(records))]

    def offered(self, os: OS, name: str) -> list[Version]:
        """The plain dotted versions in which a package is offered."""
        # rattler takes any other missing folder for an empty one, so only noarch shows up a wrong mirror.
        subdirs = [rattler.Subdir(_SUBDIRS[os]), rattler.Subdir("noarch")]
        try:
            found = self._ask(lambda gateway: gateway.query([sources.channel_url()], subdirs, [name], recursive=False))
        except (GatewayError, InvalidChannelError) as error:
            raise _unreachable(error) from None
        texts = {str(record.version) for records in found for record in records}
        return sorted(Version(text) for text in texts if text.replace(".", "").isdigit() and text.count(".") <= 3)


def _unreachable(error: Exception) -> GpulabError:
    return GpulabError(
        f"conda-forge did not answer: {hidden(str(error))}.",
        "Check the network, the proxy, and the mirror in your .condarc.",
    )


def as_files(records: Records) -> Files:
    for record in records:
        if not record.sha256:
            raise NotOfferedError(f"conda-forge gives no SHA-256 for {record.file_name}.", "Choose another version.")
    return tuple(
        File(CHANNEL, f"{each.subdir}/{each.file_name}", (each.sha256 or b"").hex(), each.size or 0) for each in records
    )


def exactly(file: File) -> str:
    """A spec that only this file meets."""
    name, version, build = file.base_name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    return f"{name} =={version} {build}"


def version_of(records: Records, name: str) -> str:
    return next(str(record.version) for record in records if record.name.normalized == name)

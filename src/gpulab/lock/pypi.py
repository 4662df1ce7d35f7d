"""Solving PyPI packages for a host with uv, on the controller."""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli_w
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from gpulab.base.errors import GpulabError, NotOfferedError
from gpulab.base.secrets import has_secret, hidden
from gpulab.base.systems import OLDEST_GLIBC, OS
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.build.project import Metadata
from gpulab.fetch import connection, sources
from gpulab.fetch.file import File
from gpulab.fetch.indexes import Index
from gpulab.lock.archives import Archives, Learned
from gpulab.lock.tags import best_wheel as best_wheel

_MOST_PROBLEMS = 25
# In uv's log: a range of a package in which it found nothing to take.
_DEAD_END = re.compile(r"Searching for a compatible version of ([\w.-]+) \((.*)\)\n(?!DEBUG (?:Selecting|Found))")
_FIRST_STEP = timedelta(days=15)
_UV_PLATFORMS = {"linux": f"x86_64-manylinux_2_{OLDEST_GLIBC.parts[1]}", "windows": "x86_64-pc-windows-msvc"}


@dataclass
class Request:
    os: OS
    python: Version
    requirements: list[str]
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    cutoff: date | None = None
    undated: set[str] = field(default_factory=set)  # Packages to which the cut-off does not apply.
    day_by_day: bool = False  # Where nothing of the day will do, a package is of the nearest later day, not the newest.
    days: dict[str, date] = field(default_factory=dict)  # Cut-offs of single packages. These give way day by day.
    read: "Callable[[File], Metadata] | None" = None  # Of a source archive. Without it, only wheels are taken.
    # Packages that come as source as soon as no wheel fits, each with its dependencies if the catalog has them.
    source_packages: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    from_source: set[str] = field(default_factory=set)  # Those that are known to come so, which saves a solve each.
    learned: Learned | None = None
    snapshots: dict[str, File] = field(default_factory=dict)  # Packages that come from git or a folder.
    indexes: dict[str, Index] = field(default_factory=dict)  # Packages of `requirements` that come from elsewhere.
    preferred: dict[str, str] = field(default_factory=dict)  # Versions to keep where nothing speaks against them.
    asked: set[str] = field(default_factory=set)  # The user's own packages.
    every_problem: bool = True  # Each further one costs a solve.


class PackagesError(NotOfferedError):
    """The packages cannot be installed together."""

    def __init__(self, cause: str, fix: str = "", culprits: Iterable[str] = (), wheelless: Iterable[str] = ()) -> None:
        """`wheelless` are the culprits that have wheels for other Pythons."""
        super().__init__(cause, fix)
        self.culprits, self.wheelless = set(culprits), set(wheelless)


@dataclass(frozen=True)
class Pinned:
    version: str
    file: File | None  # None for a wheel that the user gave by path.
    unknown_extras: tuple[str, ...] = ()  # They were asked of it, and it has none of that name.


def solve(request: Request, cache_folder: Path) -> dict[str, Pinned]:
    """uv stops at the first problem. So each culprit is set aside in turn, and one error names them all."""
    problems: list[PackagesError] = []
    culprits: set[str] = set()
    while len(problems) < (_MOST_PROBLEMS if request.every_problem else 1):
        try:
            pinned = _solve(without(request, culprits), cache_folder)
        except PackagesError as error:
            problems.append(error)
            if error.culprits <= culprits:
                break
            culprits |= error.culprits
        else:
            if not problems:
                return pinned
            break
    fixes = dict.fromkeys(each.fix for each in problems)
    wheelless = (name for each in problems for name in each.wheelless)
    raise PackagesError("\n".join(each.cause for each in problems), " ".join(fixes), culprits, wheelless)


def without(request: Request, names: set[str]) -> Request:
    """An override that never applies removes a package, also where another one depends on it."""
    kept = [each for each in request.overrides if canonicalize_name(Requirement(each).name) not in names]
    return replace(request, overrides=[*kept, *(f"{name}; sys_platform == 'never'" for name in sorted(names))])


def _solve(request: Request, cache_folder: Path) -> dict[str, Pinned]:
    """Ask for wheels of the day, and give way, package by package, only where uv reports that it must."""
    archives, step = Archives(request), _FIRST_STEP
    while True:
        result = _compile(request, archives, cache_folder)
        dead_ends = _DEAD_END.findall(result.stderr)
        result.stderr = re.sub(r"(?m)^DEBUG .*\n", "", result.stderr)
        if not result.returncode:
            pinned = _pinned(result, request, archives.names)
            if not archives.open_up(dead_ends) and archives.settle(
                {name: each.file for name, each in pinned.items() if each.file}
            ):
                return pinned
            continue
        wheelless = _names(r"Wheels are required for `([^`]+)`|([\w.-]+)\S* has no usable wheels", result.stderr)
        too_new = _names(r"`([^`]+)` was filtered by `exclude-newer", result.stderr)
        later = (too_new | wheelless) - request.undated
        sourceless = _names(r"([\w.-]+)\S* ha(?:s|ve) no source distribution", result.stderr)
        if archives.doubt(sourceless) or archives.allow(wheelless, rather_than_later=True):
            continue
        if later := (later if request.cutoff else later & request.days.keys()):
            request, step = _with_later_days(request, later, step), step * 2
        elif not archives.allow(wheelless):
            for name in sorted(wheelless & archives.unbuildable.keys()):
                raise archives.unbuildable[name]
            raise _refusal(result.stderr, wheelless - archives.names, request.asked)


def _pinned(result: subprocess.CompletedProcess[str], request: Request, from_source: set[str]) -> dict[str, Pinned]:
    packages = tomllib.loads(result.stdout).get("packages", [])
    unknown = re.findall(r"The package `([\w.-]+)[^`]*` does not have an extra named `([^`]+)`", result.stderr)
    return {
        package["name"]: Pinned(
            package.get("version", ""),
            _file(package, request, from_source),
            tuple(sorted({extra for name, extra in unknown if name == package["name"]})),
        )
        for package in packages
    }


def as_source(pinned: dict[str, Pinned]) -> set[str]:
    return {
        name for name, each in pinned.items() if each.file and each.file.is_archive and each.file.source != "source"
    }


def _with_later_days(request: Request, names: set[str], step: timedelta) -> Request:
    days = dict(request.days)
    for name in names:
        day = days.pop(name, request.cutoff if request.day_by_day else None)
        if day and day + step < date.today():
            days[name] = day + step
    return replace(request, days=days, undated=request.undated | (names - days.keys()))


def _names(pattern: str, report: str) -> set[str]:
    return {canonicalize_name(found[found.lastindex or 0]) for found in re.finditer(pattern, " ".join(report.split()))}


def _refusal(report: str, wheelless: set[str], asked: set[str]) -> GpulabError:
    report = re.sub(r"(?m)^warning: .*\n", "", report)
    reason = " ".join(hidden(re.split(r"\bhint:", report)[0]).split()).removeprefix("error: ")
    if "No solution found" not in reason:
        return GpulabError(f"uv failed: {reason}", "Check the network, the proxy, and pip's index-url setting.")
    # To uv, an index that turns it away is one that lacks the package. Only a hint tells the two apart.
    if denied := re.search(r"\bhint: An index\b.*?\b(401 Unauthorized|403 Forbidden)", " ".join(report.split())):
        return GpulabError(
            f"The package index answered {denied[1]}. {reason.partition('cause: ')[2]}",
            "Check the address and the password in pip's index-url setting or under 'indexes', and the names.",
        )
    fix = "Change or remove one of the two sides."
    missing = _names(r"([\w.-]+) was not found in the package registry", reason)
    # uv's last sentence names the requirements that clash.
    culprits = (
        wheelless
        or missing
        or set(sorted(_names(r"([A-Za-z0-9][\w.-]*)", reason.rpartition("you require")[2]) & asked)[:1])
    )
    if wheelless:
        fix = f"Choose a release of {listed(sorted(wheelless))} that has a wheel for this Python, or set 'python'."
    elif missing:
        fix = "Check the spelling. A package of your own goes under 'wheels' or 'indexes'."
    cause = f"The packages cannot be installed together. {reason.partition('cause: ')[2]}"
    return PackagesError(cause, fix, culprits, wheelless)


def _project(request: Request) -> str:
    """The requirements as a pyproject.toml, the only form in which uv ties a package to an index."""
    lines = [
        "[project]",
        'name = "gpulab-stack"',
        'version = "0"',
        f"dependencies = {json.dumps(request.requirements)}",
    ]
    urls = list(dict.fromkeys(index.url for index in request.indexes.values()))
    lines += [
        "[tool.uv.sources]",
        *(f'"{name}" = {{index = "i{urls.index(each.url)}"}}' for name, each in request.indexes.items()),
    ]
    for number, url in enumerate(urls):
        lines += ["[[tool.uv.index]]", f'name = "i{number}"', f"url = {json.dumps(url)}", "explicit = true"]
    return "\n".join(lines)


def _preferences(request: Request) -> str:
    """uv keeps the versions that its output file has already."""
    pins = (f'[[packages]]\nname = "{name}"\nversion = "{version}"' for name, version in request.preferred.items())
    return "\n".join(['lock-version = "1.0"', 'created-by = "gpulab"', *pins])


def _cache_rule(url: str) -> dict[str, Any]:
    """Many mirrors let nothing be cached, so each of a lock's solves would ask for every page and wheel again."""
    rule = {"url": url, "default": True, "cache-control": {"api": "max-age=600", "files": "max-age=86400"}}
    return {"index": [rule]} if url.startswith("https:") and not has_secret(url) else {}


def _compile(request: Request, archives: Archives, cache_folder: Path) -> subprocess.CompletedProcess[str]:
    arguments = ["--only-binary", ":all:", *(f"--no-binary={name}" for name in sorted(archives.names))]
    if request.cutoff:
        arguments += ["--exclude-newer", f"{request.cutoff}T23:59:59Z"]
        arguments += [f"--exclude-newer-package={name}=false" for name in sorted(request.undated)]
    arguments += [f"--exclude-newer-package={name}={day}T23:59:59Z" for name, day in sorted(request.days.items())]
    # The user's UV_* settings would change the result, but for those that say how to connect.
    kept = ("UV_HTTP_", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_INSECURE_HOST")
    environment = {key: value for key, value in os.environ.items() if key[:3] != "UV_" or key.startswith(kept)}
    environment["RUST_LOG"] = "uv_resolver::resolver=debug"
    environment["SSL_CERT_FILE"] = connection.trusted_certificates()
    if not (rule := _cache_rule(sources.index_url())):  # The variable would take the rule's place.
        environment["UV_DEFAULT_INDEX"] = sources.index_url()
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "constraint-dependencies": [*request.constraints, *archives.stand_ins(Path(folder))],
            "override-dependencies": request.overrides,
            "dependency-metadata": archives.metadata(),
        }
        Path(folder, "uv.toml").write_text(tomli_w.dumps(settings | rule))
        if request.indexes:
            Path(folder, "pyproject.toml").write_text(_project(request))
        output = Path(folder, "pylock.toml")
        if request.preferred:
            output.write_text(_preferences(request))
        result = subprocess.run(
            [
                *(find_uv_bin(), "pip", "compile", "pyproject.toml" if request.indexes else "-", "-o", output.name),
                *("--no-progress", "--color", "never", "--format", "pylock.toml"),
                *("--config-file", "uv.toml", "--cache-dir", str(cache_folder.absolute()), "--no-python-downloads"),
                *("--python", sys.executable, "--python-version", str(request.python)),
                *("--python-platform", _UV_PLATFORMS[request.os], *arguments),
            ],
            input="\n".join(request.requirements),
            capture_output=True,
            text=True,
            cwd=folder,
            env=environment,
        )
        result.stdout = "" if result.returncode else output.read_text()
        return result


def _file(package: dict[str, Any], request: Request, from_source: set[str]) -> File | None:
    if package["name"] in request.snapshots:
        return request.snapshots[package["name"]]
    if not package.keys().isdisjoint(("archive", "vcs", "directory")):
        if any(each.startswith(f"{package['name']} @ file:") for each in request.requirements):
            return None
        raise PackagesError(
            f"One of your own wheels asks for {package['name']} by its address, which cannot be locked.",
            "Build that wheel with a plain dependency, and give the other under 'wheels' or 'indexes'.",
        )
    wheels = {_file_name(wheel): wheel for wheel in package.get("wheels", [])}
    name = best_wheel(wheels, request.os, request.python)
    entry = wheels[name] if name else package.get("sdist") if package["name"] in from_source else None
    if entry and (index := request.indexes.get(package["name"])):
        return index.file(
            package["name"], _file_name(entry), entry.get("hashes", {}).get("sha256", ""), entry.get("size", 0)
        )
    if entry is None or "sha256" not in entry.get("hashes", {}):
        raise PackagesError(
            f"The package index has no file of {package['name']} {package['version']} with a SHA-256 "
            f"that Python {request.python} can install on {request.os}.",
            "Pin another version of it under 'packages'.",
            [package["name"]],
        )
    return File("pypi", f"{package['name']}/{_file_name(entry)}", entry["hashes"]["sha256"], entry.get("size", 0))


def _file_name(entry: dict[str, Any]) -> str:
    return str(entry.get("name") or unquote(urlsplit(entry.get("url") or entry["path"]).path.rsplit("/", 1)[-1]))

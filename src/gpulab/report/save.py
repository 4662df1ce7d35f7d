"""Saving at the end of a run. Nothing here may fail the run, so trouble comes back as warnings."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gpulab.base.errors import GpulabError, InputError
from gpulab.lock.lab import RESULTS
from gpulab.report import inventories, storage
from gpulab.report.collect import Data, HostRun, Inventory
from gpulab.report.saved import HostResult
from gpulab.report.update import PURPOSES, updated
from gpulab.report.words import MASK, count, printable


def save(runs: Mapping[str, HostRun], inventory: Inventory | None = None, now: datetime | None = None) -> list[str]:
    now = now or datetime.now(UTC).replace(microsecond=0)
    labs = list({run.about["results"]: run.about for run in runs.values() if run.about.get("results")}.values())
    unsaved: defaultdict[str, list[str]] = defaultdict(list)
    for host, run in runs.items():
        if not labs or not (run.look or run.failure or run.unreachable or run.benchmarks):
            continue
        try:
            about = run.about if run.about.get("results") else _likeliest(labs, host)
            if not about.get("check_mode"):
                _save(host, run, about, now)
        except OSError as error:
            unsaved[f"{error.strerror}: {error.filename}. Check the folder's space and rights."].append(host)
        except (GpulabError, ValueError) as error:
            unsaved[str(error)].append(host)
    if inventory and labs and not labs[0].get("check_mode"):
        with suppress(OSError, GpulabError):  # The hosts' own results have failed in the same way.
            _save_inventory(inventory, labs)
    warnings = [
        f"No result was saved for {hosts[0] if len(hosts) == 1 else count(len(hosts), 'host')}. {reason}"
        for reason, hosts in unsaved.items()
    ]
    if len(warnings) > 3:
        warnings[2:] = [f"Nor was one saved for {sum(map(len, list(unsaved.values())[2:]))} more hosts."]
    return [printable(warning) for warning in warnings]


def _save_inventory(inventory: Inventory, labs: list[Data]) -> None:
    """A host belongs to the lab folder that has its result."""
    for lab in (each for each in labs if each.get("purpose") in ("site", "verify")):
        hosts = [name for name in inventory.hosts if _likeliest(labs, name) is lab]
        inventories.save(_folder(lab["results"]), inventory.sources, hosts)


def _likeliest(labs: list[Data], host: str) -> Data:
    """For a host that stopped before it named its folder: the one that knows it, else the first."""
    return next((lab for lab in labs if storage.path_of(Path(lab["results"]), host).exists()), labs[0])


def _folder(name: str) -> Path:
    if MASK not in name:
        return Path(name)
    # An account name in the Vault is often in the lab's path too, and the lab is most often the current folder.
    here = Path.cwd() / RESULTS
    if re.fullmatch(".+".join(map(re.escape, name.split(MASK))), str(here)):
        return here
    raise GpulabError(f"Ansible hides a Vault value in the path {name}.", "Run from the versions file's folder.")


def _save(host: str, run: HostRun, about: Data, now: datetime) -> None:
    if about.get("purpose") not in PURPOSES:
        raise ValueError(f"The run's purpose, {about.get('purpose')}, is unknown.")
    path = storage.path_of(_folder(about["results"]), host)
    try:
        old = storage.read(path)
    except storage.NewerFormatError:
        raise
    except InputError:  # There is none yet, or a damaged one that is best replaced.
        old = HostResult(host)
    if new := updated(old, run, about["purpose"], now):
        path.parent.mkdir(parents=True, exist_ok=True)
        storage.write(path, new)
    else:
        path.unlink(missing_ok=True)

"""One run's lock. Ansible forks a worker for each task, so what one has found is kept in the run's folder."""

import json
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock

from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.base.text import listed
from gpulab.lock import changes, left_out, model
from gpulab.lock.lab import Lab
from gpulab.lock.model import Lock
from gpulab.plan.host import Host


def left_out_for(host: Host) -> list[left_out.Place]:
    """The host's stacks that the lock left out, where another try may help or the host would be refused anyway."""
    os = host.facts.os
    found = ((spec, host.lock.stacks.get(spec.name, {}).get(os)) for spec in host.settings.stack_specs(host.file, os))
    return [
        (spec.name, os)
        for spec, entry in found
        if entry and entry.unavailable and (not spec.optional or left_out.waits_for_index(entry.unavailable))
    ]


def lock_for_run(
    lab: Lab, run_folder: Path, locked: bool, check_mode: bool, needed: Collection[left_out.Place] = ()
) -> tuple[Lock, bool]:
    """The up-to-date lock, and whether this call changed it (or, in check mode, would have)."""
    lock = lab.read_lock()
    stale = lab.stale_stacks(lock)
    again = [] if locked else sorted({*needed, *left_out.open_to_mirror(lock, lab.report)})
    if not (stale or again):
        return lock, False
    if locked:
        raise GpulabError(
            f"{lab.file.lock_path} is stale for {listed(stale)}, and gpulab_locked is true.", "Run 'gpulab lock'."
        )
    memo = run_folder / f"gpulab-lock-{fingerprint(lab.file.path.absolute(), lab.file.stacks, again)}.json"
    with FileLock(memo.with_suffix(".lock")):
        if memo.exists():
            found = json.loads(memo.read_text())
            if "error" in found:
                raise GpulabError(found["error"])
            return model.loads(found["lock"]), False
        try:
            old = lock
            lock = lab.preview_lock(again=again) if check_mode else lab.update_lock(again=again)[0]
        except GpulabError as error:
            memo.write_text(json.dumps({"error": str(error)}))
            raise
        if report := changes.describe(old, lock, lab.file):
            lab.say("\n".join(report))
        memo.write_text(json.dumps({"lock": model.dumps(lock)}))
    return lock, lock != old

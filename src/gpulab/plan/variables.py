"""The names of the variables that gpulab reads. The roles' argument specs describe them."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping

from gpulab.base.errors import InputError

KNOWN = frozenset(
    f"gpulab_{name}"
    for name in """
    accept_missing_gpus builder ca_file delivery delivery_address driver ignore_gpus locked look_timeout no_proxy proxy
    reboot reboot_batch remove_in_use require_gpu rollback root stacks system system_cuda unreachable verify_compute
    lock_file overrule pytorch_index remove scheduled switch versions versions_file
    """.split()  # noqa: SIM905
)
_EXPORTED = ("gpulab_plan", "gpulab_benchmark")
# The playbooks that take something away, each with the variable that says what.
_CHOOSERS = {"rollback": "gpulab_rollback", "prune": "gpulab_stacks", "remove": "gpulab_remove"}
_ROLES = (
    "preflight",
    "nvidia_driver",
    "cuda_toolkit",
    "cudnn",
    "conda_env",
    "tensorflow",
    "verify",
    "activate",
    "prune",
    "benchmark",
)


def misspelt(variables: Mapping[str, object]) -> Iterator[str]:
    """A warning for each variable that looks like one of gpulab's, and has no effect."""
    suffixes = [name.removeprefix("gpulab_") for name in KNOWN]
    for name in sorted(map(str, variables)):
        if name.lower().startswith("gpulab_") and name not in KNOWN and name not in _EXPORTED:
            close = difflib.get_close_matches(name.lower().removeprefix("gpulab_"), suffixes, n=1)
            advice = f"Did you mean 'gpulab_{close[0]}'?" if close else "docs/reference.md lists the variables."
            yield f"gpulab has no variable {name}, so it has no effect. {advice}"


def require_clear(
    purpose: str, variables: Mapping[str, object], extra: Mapping[str, object], stacks: Collection[str]
) -> None:
    """A playbook that destroys stops on a variable that may have been meant to narrow it. `extra` came with -e."""
    if not (chooser := _CHOOSERS.get(purpose)):
        return
    if unknown := next(misspelt(variables), ""):
        raise InputError("Nothing was changed.", unknown)
    understood = {chooser, "gpulab_remove_in_use", "gpulab_system_cuda", "gpulab_versions"}
    understood |= {"gpulab_stacks"} if purpose == "rollback" else set()
    is_narrowed, names = variables.get(chooser) not in (None, []), set(map(str.lower, stacks))
    for name, value in extra.items():
        # With a choice made, a variable of the user's own may be where that comes from.
        if name in understood or name.startswith(("ansible_", "awx_", "tower_")) or (is_narrowed and name not in KNOWN):
            continue
        words = map(str, value) if isinstance(value, list) else re.split(r"[\s,\[\]'\"]+", str(value))
        if re.search("stack|roll|remove", name.lower()) or names.intersection(map(str.lower, words)):
            what = "the stacks that stay" if purpose == "prune" else "the stacks"
            raise InputError(
                f"Nothing was changed, because {purpose}.yml does not read {name}.",
                f"Leave it out. {chooser} names {what}.",
            )


def has_hooks(variables: Mapping[str, object]) -> bool:
    """A user's task files run on every host, also on one that has nothing else to do."""
    return any(variables.get(f"{role}_{when}") for role in _ROLES for when in ("before", "after"))

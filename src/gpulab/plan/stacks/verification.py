"""What the verify role is asked to prove of a stack on this host, and when it has to prove it again."""

import re
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpulab.base.files import fingerprint
from gpulab.base.systems import OS, markers
from gpulab.base.text import read_text
from gpulab.base.version import Version
from gpulab.frameworks.registry import BY_KEY
from gpulab.instack.frameworks import needs_gpu
from gpulab.plan import cards, overview, records
from gpulab.plan.host import Host
from gpulab.plan.steps import Asked, Description, Role, SmokeTest, VerifyStep
from gpulab.versions_file.model import StackSpec

_LARGEST_SMOKE_TEST = 256 * 1024
# A host gets the script as UTF-8, whatever its first two lines declare.
_CODING = re.compile(r"\A((?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


def chosen_packages(spec: StackSpec, os: OS, python: str) -> set[str]:
    """The packages that the user named for this system, under any key."""
    seen = markers(os, Version(python))
    requirements = map(Requirement, spec.packages)
    names = [each.name for each in requirements if not each.marker or each.marker.evaluate(seen)]
    names += [re.split(r"[ <>=!~]", entry)[0] for entry in spec.conda_packages]
    names += [*(wheel.name.partition("-")[0] for wheel in spec.wheels), *spec.indexes]
    return {str(canonicalize_name(name)) for name in names}


def named_packages(spec: StackSpec, os: OS, python: str) -> list[str]:
    """Those that verification imports."""
    skipped = {*spec.skip_imports, *(plugin for framework in BY_KEY.values() for plugin in framework.plugins)}
    return sorted(chosen_packages(spec, os, python) - skipped)


def _is_as_locked(host: Host, stack: Description) -> bool:
    return overview.stack_details(host, stack["name"])["wanted"] in (None, stack["wanted"])


def _role(host: Host, stack: Description) -> Role:
    live = records.history(host.facts.published, stack["name"]).get("stack")
    if not live:
        return "first"
    if live["env"] == stack["env"]:
        return "live"
    return "replacement" if live["wanted"] == stack["wanted"] else "successor"


def _asked(host: Host, stack: Description) -> Asked:
    spec = host.file.stacks[stack["name"]]
    packages = named_packages(spec, host.facts.os, stack["versions"]["python"])
    smoke_test: SmokeTest | None = None
    # The script is written for the locked stack, and may use packages that an earlier build never had.
    if spec.smoke_test and _is_as_locked(host, stack):
        text = read_text(spec.smoke_test, _LARGEST_SMOKE_TEST).text
        smoke_test = {"name": spec.smoke_test.name, "text": _CODING.sub(r"\1utf-8", text)}
    parts = [packages, smoke_test and smoke_test["text"], spec.env]
    return {
        "packages": packages,
        "smoke_test": smoke_test,
        "digest": fingerprint(parts) if any(parts) else "",
        "role": _role(host, stack),
        "before": host.facts.last_verification(stack),
    }


def with_digest(seen: dict[str, Any], digest: str) -> dict[str, Any]:
    return {key: value for key, value in seen.items() if key != "asked"} | ({"asked": digest} if digest else {})


def conditions(host: Host, stack: Description) -> dict[str, Any]:
    """A pass holds for as long as these stay as they were."""
    gpus = sorted(gpu.pci_id for gpu in host.gpus)
    hardware = {"driver": str(host.facts.smi.driver or ""), "gpus": gpus, "compute": host.settings.verify_compute}
    if twins := cards.ignored_twins(host):
        hardware["ignored"] = twins
    return with_digest(hardware if needs_gpu(stack) else {}, _asked(host, stack)["digest"])


def holds(host: Host, stack: Description) -> bool:
    """Whether the stack's last pass still stands, so that it need not be probed."""
    record, history = host.facts.last_verification(stack), records.history(host.facts.published, stack["name"])
    # Only these two are looked at closely after a failure. Any other build may have the same damage.
    watched = [each["env"] for key in ("stack", "previous") if (each := history.get(key))]
    sharing = (each for each in host.live_stacks if each["env"] == stack["env"])
    # A build that waits for its switch is as new as its pass, unless the live one has failed since.
    is_ahead = record.get("ahead") and not (
        history.get("stack") and host.facts.last_verification(history["stack"]).get("failed")
    )
    if not record or record["again"] or not (is_ahead or stack["env"] in watched):
        return False
    if any(host.facts.last_verification(each).get("suspect") for each in sharing):
        return False
    now = conditions(host, stack)
    # A rolled-back build had its imports checked in its own day. What is asked now is meant for another build.
    if not _is_as_locked(host, stack):
        now = with_digest(now, record["seen"].get("asked", ""))
    return bool(record["seen"] == now)


def verification(host: Host, candidates: list[Description], record: bool) -> VerifyStep:
    """The first of the candidates that has been built is the one that is verified."""
    facts, stack = host.facts, candidates[0]
    usable = bool(host.gpus and facts.smi.driver)
    floors = {
        each["env"]: str(host.driver_floor(Version(each["versions"]["cuda"]))) for each in candidates if needs_gpu(each)
    }
    return {
        "name": stack["name"],
        "candidates": candidates,
        "record": record,
        "asked": {each["env"]: _asked(host, each) for each in candidates},
        "expect": {
            "seen": conditions(host, stack),
            "gpu": needs_gpu(stack) and (host.settings.require_gpu or usable),
            "gpu_count": cards.count(host) + (0 if host.settings.accept_missing_gpus else len(host.vanished_gpus())),
            "capabilities": sorted({str(gpu.capability) for gpu in host.gpus if gpu.capability}),
            "ignored": cards.ignored_models(host),
            "only": cards.for_probe(host),
            "compute": host.settings.verify_compute,
            "driver_floors": floors,
        },
    }

"""Choosing Ubuntu's driver packages from what the host's apt really offers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.plan.driver.decision import Needs, reboot_obstacle
from gpulab.plan.driver.installed import SIGNED_MODULES, Installed, kind_fits, upstream_version

_NAME = re.compile(r"nvidia-driver-(?P<flavour>(?P<branch>[0-9]+)(?P<server>-server)?(?P<open>-open)?)")
_KERNEL = re.compile(r"(?P<series>[0-9]+\.[0-9]+)\.[0-9]+-[0-9]+-(?P<flavour>[a-z0-9-]+)")
_BUILT_FOR = re.compile(r"nvidia-kernel-common-\S+ \(>= ([^)]+)\)")
FIRST_OPEN_BY_DEFAULT = 560
_Packages = list[Mapping[str, Any]]


@dataclass(frozen=True)
class Offer:
    package: str
    package_version: str
    version: Version
    flavour: str  # What follows "nvidia-driver-": 580-server-open.
    branch: int
    server: bool
    open: bool
    cards: frozenset[str] = frozenset()  # The PCI ids that it says it supports.


def expected_branch(needs: Needs) -> str:
    """The catalog's forecast, made before apt's lists are refreshed. It stops a hopeless host before any change."""
    host, policy = needs.host, needs.host.target.driver
    if policy.version and policy.kind != "minimum":
        lowest = max([policy.version, *(needs.floor(stack) for stack in needs.stacks)])
        candidates = [lowest]
    else:
        candidates = [branch.latest["linux"] for branch in host.catalog.driver_branches]
    fitting = [version for version in candidates if not needs.objection(version)]
    if not fitting or not any(all(kind_fits(gpu, kind) for gpu in host.gpus) for kind in (True, False)):
        raise GpulabError(
            f"No driver serves {needs.describe()} together.",
            "Leave an old card out with gpulab_ignore_gpus, or give the host other stacks.",
        )
    return str(policy) if policy.kind == "exact" else str(max(fitting, key=needs.rank).major)


def _offers(packages: _Packages, exact: bool) -> tuple[list[Offer], dict[str, str]]:
    """Ubuntu's own real driver packages, and the transitional ones with what they would install."""
    offers, transitional = [], {}
    for each in packages:
        name, version = _NAME.fullmatch(each["name"]), upstream_version(each["version"])
        if not (name and version and each["origin"] == "Ubuntu"):
            continue
        other = [found[0] for found in _NAME.finditer(each["depends"]) if found["branch"] != name["branch"]]
        if other:
            transitional[each["name"]] = other[0]
        else:
            kind = int(name["branch"]), bool(name["server"]), bool(name["open"])
            cards = frozenset(each.get("cards", "").split())
            offers.append(Offer(each["name"], each["version"], version, name["flavour"], *kind, cards))
    # An ended branch still has the package of the release's first day, with no security fix since.
    return [offer for offer in offers if exact or offer.package not in transitional], transitional


def _fabric_packages(packages: _Packages, version: Version, from_ubuntu: bool) -> list[str]:
    """The fabric manager of this very version, and its query library. Empty if the first is not offered."""
    found = {
        stem: f"{each['name']}={each['version']}"
        for each in reversed(packages)  # apt lists the newest first.
        for stem in ("nvidia-fabricmanager", "libnvidia-nscq")
        if each["name"] in (stem, f"{stem}-{version.major}")
        and (upstream_version(each["version"]), each["origin"] == "Ubuntu") == (version, from_ubuntu)
    }
    return sorted(found.values()) if "nvidia-fabricmanager" in found else []


def _fits(needs: Needs, offer: Offer, packages: _Packages) -> bool:
    host, loaded = needs.host, needs.host.facts.smi.driver
    if not all(kind_fits(gpu, offer.open) for gpu in host.gpus):
        return False
    if not host.facts.nvswitch:
        return needs.accepts_new(offer.version)
    # A branch's -server driver is often a little older than its desktop driver.
    sideways = loaded and loaded.major == offer.branch and not needs.objection(offer.version)
    accepted = sideways or needs.accepts_new(offer.version)
    return bool(accepted and offer.server and _fabric_packages(packages, offer.version, from_ubuntu=True))


def _additions(needs: Needs, installed: Installed, packages: _Packages, fitting: list[Offer]) -> list[str] | None:
    """What completes the installed driver, or None when it has to be replaced."""
    facts, version = needs.host.facts, installed.version
    assert version
    if installed.wants_signature:
        return None
    found = []
    if installed.broken or not facts.module_built:
        # An old driver often does not build for a new kernel. No module is loaded, so nobody loses by the change.
        newer = any(offer.version > version and offer.branch == version.major for offer in fitting)
        replaceable = installed.from_ubuntu and not facts.module_loaded and not installed.held_by_administrator
        if not installed.dkms or (replaceable and (newer or (installed.broken and fitting))):
            return None
        if facts.secure_boot and installed.from_ubuntu:
            return None
        found.append(_headers(facts.kernel, {each["name"] for each in packages}))
    if facts.smi_status is None:
        utils = f"nvidia-utils-{version.major}{'-server' * installed.server}", installed.package_version
        if utils not in ((each["name"], each["version"]) for each in packages):
            return None
        found.append("=".join(utils))
    if installed.lacks_fabric_manager:
        # Ubuntu's fabric manager is for its -server driver alone.
        fabric = _fabric_packages(packages, version, from_ubuntu=installed.server)
        if not fabric or (installed.from_ubuntu and not installed.server):
            return None
        found += fabric
    return found


def _companions(installed: Installed, offer: Offer, packages: _Packages) -> list[str]:
    """What goes with the driver, and the signed modules of another flavour, which have to go."""
    facts, suffix = installed.host.facts, offer.flavour.removesuffix("-open")
    libraries = (re.fullmatch(r"(libnvidia-[a-z0-9]+)-[0-9]+(-server)?:i386", name) for name in facts.driver_packages)
    found = sorted({f"{each[1]}-{suffix}:i386={offer.package_version}" for each in libraries if each})
    found = [name for name in found if not name.startswith("libnvidia-ifr1")]  # It ended with branch 470.
    found += [each["name"] for each in packages if each["name"] == "nvidia-prime"]
    if facts.nvswitch or (installed.fabric_manager and offer.server):
        found += _fabric_packages(packages, offer.version, from_ubuntu=True)
    modules = (re.match(rf"{SIGNED_MODULES}([0-9]+(-server)?(-open)?)-.*", name) for name in facts.driver_packages)
    return found + [f"{each[0]}-" for each in modules if each and each[1] != offer.flavour]


def _driver_packages(installed: Installed, offer: Offer, signed: bool) -> list[str]:
    """A server without the graphics packages stays without them."""
    names = [offer.package]
    if installed.headless or (installed.host.facts.nvswitch and not installed.version):
        utils = f"nvidia-utils-{offer.flavour.removesuffix('-open')}"
        names = [utils, f"nvidia-headless{'-no-dkms' * signed}-{offer.flavour}"]
    return [f"{name}={offer.package_version}" for name in names]


def choose_packages(needs: Needs, packages: list[Mapping[str, Any]], rebuild: bool) -> dict[str, Any]:
    """The arguments of the apt_driver module."""
    host, facts, installed = needs.host, needs.host.facts, Installed(needs.host)
    offers, transitional = _offers(packages, exact=host.target.driver.kind == "exact")
    fitting = [offer for offer in offers if _fits(needs, offer, packages)]
    if rebuild and installed.version:
        if (additions := _additions(needs, installed, packages, fitting)) is not None:
            same = {"version": str(installed.version), "dkms": installed.dkms, "kernels": [facts.kernel]}
            return {"packages": additions, **same, "restart": False, "release": []}
        installed.require_no_holds(f"Driver {installed.version} cannot be repaired as it is, and has to be replaced")
        if facts.module_loaded and (obstacle := reboot_obstacle(host)):
            part = "fabric manager" if installed.lacks_fabric_manager else "module or nvidia-smi"
            raise GpulabError(
                f"apt offers no {part} for driver {installed.version}, so the driver has to change, with a reboot.",
                obstacle,
            )
    if not fitting:
        have = listed(sorted({str(offer.version) for offer in offers})) or "none"
        moved = "".join(f" {name} would install {other}." for name, other in sorted(transitional.items()))
        fabric = " The NVSwitch needs a -server driver and the fabric manager of its version, from 'multiverse'."
        raise GpulabError(
            f"Ubuntu {facts.release} offers this host no driver for {needs.describe()}. It offers: {have}.{moved}"
            + fabric * facts.nvswitch,
            "Enable Ubuntu's 'restricted' component, change the pin, or install a driver and set driver: unmanaged.",
        )
    unknown = {gpu.pci_id for gpu in host.gpus if not gpu.capability}
    # Under an exact pin, only DKMS has a module for every kernel to come.
    wants_signed = facts.secure_boot or (installed.signed and host.target.driver.kind != "exact")
    server = installed.server or facts.nvswitch

    def preference(offer: Offer) -> tuple[object, ...]:
        has_signed = wants_signed and bool(_signed_modules(needs, offer, packages)[0])
        same_branch = rebuild and installed.version and offer.branch == installed.version.major
        usual = offer.branch >= FIRST_OPEN_BY_DEFAULT
        kind = offer.open == (installed.open if same_branch and installed.open is not None else usual)
        support, version = needs.rank(offer.version)
        first = unknown <= offer.cards, has_signed and facts.secure_boot, bool(same_branch), has_signed
        return *first, support, offer.branch, offer.server == server, kind, version

    offer = max(fitting, key=preference)
    support, reason = _signed_modules(needs, offer, packages) if wants_signed else ([], "")
    if facts.secure_boot and not support:
        raise GpulabError(
            f"This host needs a signed module for Secure Boot, and {reason}.",
            "Update the kernel and reboot. Or, at the console, turn Secure Boot off in the firmware settings.",
        )
    signed, names = bool(support), {each["name"] for each in packages}
    kernels = [facts.kernel, *[facts.next_kernel] * (f"linux-headers-{facts.next_kernel}" in names)]
    support = support or [_headers(kernel, names) for kernel in kernels]
    only_after_reboot = signed and f"{SIGNED_MODULES}{offer.flavour}-{facts.kernel}" not in support
    other_kind = bool(facts.module_loaded) and installed.open not in (None, offer.open)
    # modprobe prefers DKMS's module to the signed one.
    refused = [f"{name}-" for name in facts.driver_packages if facts.module_refused and name.startswith("nvidia-dkms")]
    sources = [f"nvidia-{part}-{offer.flavour}={offer.package_version}" for part in ("kernel-source", "dkms")]
    driver = _driver_packages(installed, offer, signed)
    return {
        "packages": [*support, *_companions(installed, offer, packages), *refused, *driver],
        "try_out": sources if facts.module_loaded and not signed else [],
        "version": str(offer.version),
        "dkms": not signed,
        "kernels": kernels,
        "restart": only_after_reboot or other_kind,
        "release": installed.held_by_gpulab,
    }


def _signed_modules(needs: Needs, offer: Offer, packages: _Packages) -> tuple[list[str], str]:
    """The packages, or none and the reason. The kernel of the next boot must have a module.

    The last package follows kernel updates. It also stands in for nvidia-dkms, whose module would be unsigned.
    """
    facts, stem = needs.host.facts, f"{SIGNED_MODULES}{offer.flavour}-"
    running, follower = stem + facts.kernel, stem + _kernel_line(facts.next_kernel or facts.kernel, packages)
    modules = [stem + (facts.next_kernel or facts.kernel)]
    modules += [follower] * any(each["name"] == follower for each in packages)
    if reason := _why_unsigned(offer, modules, packages):
        return [], reason
    return [running] * (running not in modules and not _why_unsigned(offer, [running], packages)) + modules, ""


def _headers(kernel: str, names: set[str]) -> str:
    if (headers := f"linux-headers-{kernel}") not in names:
        raise GpulabError(
            f"The module has to be built for the running kernel, and Ubuntu offers no {headers}.",
            "Update the kernel and reboot, then run again.",
        )
    return headers


def _kernel_line(kernel: str, packages: list[Mapping[str, Any]]) -> str:
    """The name under which the running kernel gets its updates: generic, generic-hwe-24.04, oem-24.04."""
    running, lines = _KERNEL.fullmatch(kernel), []
    for each in packages:
        image = _KERNEL.search(each["depends"]) if each["name"].startswith("linux-image-") else None
        if running and image and image["flavour"] == running["flavour"]:
            line = each["name"].removeprefix("linux-image-").replace("virtual", "generic")
            lines.append((image["series"] == running["series"], Version(image["series"]), line))
    return max(lines)[2] if lines else kernel.split("-", 2)[-1]


def _why_unsigned(offer: Offer, modules: list[str], packages: list[Mapping[str, Any]]) -> str:
    """A signed module serves one driver version, and those of past kernels are not built again."""
    for module in modules:
        depends = [each["depends"] for each in packages if each["name"] == module]
        if not depends:
            return f"Ubuntu offers no {module}"
        built_for = max(filter(None, map(upstream_version, _BUILT_FOR.findall(" ".join(depends)))), default=None)
        if built_for and built_for != offer.version:
            return f"{module} is for driver {built_for}, not {offer.version}"
    return ""

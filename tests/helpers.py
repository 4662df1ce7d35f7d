"""Small builders for the unit tests."""

import json
from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner

from gpulab import cli
from gpulab.base.text import decode
from gpulab.catalog import default_catalog
from gpulab.host.builds import manifest
from gpulab.host.files import write_file
from gpulab.host.linux.system import Linux
from gpulab.host.root import Root
from gpulab.lock import model
from gpulab.plan.facts import HostFacts
from gpulab.plan.host import Host
from gpulab.plan.records import pass_key
from gpulab.plan.settings import Settings
from gpulab.verify.outcome import outcome
from gpulab.verify.result import Verdict
from gpulab.versions_file import reader

PROJECT = Path(__file__).parents[1]
DATA = Path(__file__).with_name("data")
CATALOG = default_catalog()
LOCK = model.load(PROJECT / "versions.lock")
T4, GTX_1070, K80, RTX_5090, GT_710 = "1eb8", "1b81", "102d", "2b85", "128b"
BLANK = {"builds": [], "stack": None, "previous": None, "digest": "", "held": ""}  # A record of a name.


def parse(text, folder=Path()):
    return reader.parse(decode(text if isinstance(text, bytes) else text.encode()), folder / "versions.yml")


def gpulab(*arguments):
    return CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)


def check_json(folder, text, *options):
    (folder / "versions.yml").write_text(text)
    result = gpulab("check", folder / "versions.yml", "--json", *options)
    return result.exit_code, json.loads(result.stdout)


def working(driver, *gpus):
    """The facts of a driver that answers."""
    rows = "".join(f"0x{each.upper()}10DE, {driver}, Some GPU\n" for each in gpus or [T4])
    return {"smi_status": 0, "smi_output": rows, "module_loaded": driver, "module_built": True}


def host(os="linux", settings=None, versions=None, lock=LOCK, **facts):
    """A bare host with one GPU and the project's own versions file."""
    system = {
        "root": "/opt/gpulab",
        "distribution": "ubuntu",
        "release": "24.04",
        "glibc": "2.39",
        "kernel": "6.8.0-1-generic",
    }
    if os == "windows":
        system = {"root": "C:\\gpulab", "release": "10.0.19045", "powershell": "5.1"}
    common = {"free_bytes": 10**11, "system_free_bytes": 10**11, "pci_gpus": [T4], "boot_id": "first"}
    file = parse(versions) if versions else reader.load(PROJECT / "versions.yml")
    return Host(HostFacts(os, **{**system, **common, **facts}), Settings(**settings or {}), file, lock, CATALOG)


def linux_root(path, run="run"):
    return Root(str(path), run, Linux())


def sealed(root, build, files, uses=()):
    """A complete build of these files."""
    for name, text in files.items():
        write_file(root.build(build) / name, text)
    manifest.seal(root, build, list(uses), root.system.listing(root.build(build), True), {})


def recipes(plan, kind):
    return [each for each in plan.recipes if each["build"].startswith(f"{kind}-")]


def judged(step, *checks, uncomputed=()):
    """What follows when a verification's checks come out so."""
    return outcome(Verdict(list(checks), uncomputed), step, step["candidates"][0]["env"])


def after(before, plan, **facts):
    """The host once a plan has been carried out."""
    old = before.facts
    steps = plan.recipes + plan.runfile_toolkits
    passes = {pass_key(step["candidates"][0]["env"], step["name"]): judged(step).record for step in plan.verifications}
    records = {
        "builds": old.builds | {step["build"]: "" for step in steps},
        "passes": old.passes | passes,
        "published": old.published | {step["name"]: step["record"] | {"intact": True} for step in plan.switches},
        "serial": "used",
        "origins": plan.origins or old.origins,
    }
    return replace(before, facts=replace(old, **records | facts))

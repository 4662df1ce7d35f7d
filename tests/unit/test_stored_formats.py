"""What users stored with a release opens whole. data/format-1 is from a run of commit e2c833a, and is never edited."""

import json
import os

from gpulab.host.builds import manifest
from gpulab.host.files import write_file
from gpulab.host.root import Root
from gpulab.host.windows.system import Windows
from gpulab.lock import model
from gpulab.lock.lab import Lab
from gpulab.plan import overview
from gpulab.plan.upkeep.checking import plan_verify
from gpulab.report import storage
from helpers import PROJECT, host, linux_root

STORED = PROJECT / "tests/data/format-1"


def test_the_lock_is_whole_and_not_stale():
    lab = Lab(STORED / "versions.yml")
    assert model.dumps(lab.read_lock()) == lab.file.lock_path.read_text()
    assert lab.stale_stacks(lab.read_lock()) == []


def test_a_saved_result_keeps_every_field():
    path = STORED / "results/gpu-01.json"
    assert {"format": 1, **storage.to_data(storage.read(path))} == json.loads(path.read_text())


def test_a_hosts_records_name_a_stack_that_is_up_to_date():
    root = linux_root(STORED)
    published = {name: record | {"intact": True} for name, record in root.read_all("published").items()}
    known = host(
        versions=(STORED / "versions.yml").read_text(),
        lock=model.load(STORED / "versions.lock"),
        pci_gpus=[],
        published=published,
        passes=root.read_all("passes"),
        builds={build: "" for record in published.values() for build in record["builds"]},
    )
    assert known.active("main")["env"] in known.facts.passes
    assert overview.shortfall(known, "main") is None
    assert [step["name"] for step in plan_verify(known).verifications] == ["main"]


def test_a_manifest_still_describes_its_build(tmp_path):
    root = linux_root(tmp_path)
    listing = '{"lib/a.so.1": "3 1700000000", "lib/a.so": "a.so.1"}'
    write_file(root.records / "builds/env.manifest", '{"format": 1, "uses": ["cuda"]}\n' + listing)
    write_file(root.build("env") / "lib/a.so.1", "abc")
    (root.build("env") / "lib/a.so").symlink_to("a.so.1")
    assert manifest.inspect(root, "env").damage == "lib/a.so.1 was changed"
    os.utime(root.build("env") / "lib/a.so.1", (0, 1700000000.5))
    assert (manifest.inspect(root, "env").damage, manifest.uses(root, "env")) == ("", ["cuda"])


def test_a_manifest_of_windows_still_describes_its_build(tmp_path):
    """Its times are .NET's seconds since the year 1."""
    root, listing = Root(str(tmp_path), "", Windows()), "Lib/a b.py\t3\t63835596800"
    write_file(root.records / "builds/env.manifest", '{"uses":["cuda"],"format":1}\n' + listing)
    write_file(root.build("env") / "Lib/a b.py", "abc")
    assert manifest.inspect(root, "env").damage == "Lib/a b.py was changed"
    os.utime(root.build("env") / "Lib/a b.py", (0, 1700000000.5))
    assert (manifest.inspect(root, "env").damage, manifest.uses(root, "env")) == ("", ["cuda"])
    assert root.system.dump(root.system.listing(root.build("env"), True), "listing") == listing

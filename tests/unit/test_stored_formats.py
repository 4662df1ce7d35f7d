"""What users stored with a release opens whole. data/format-1 is from a run of commit e2c833a, and is never edited."""

import json
import os

from ansible_collections.gpulab.stack.plugins.module_utils import manifest
from ansible_collections.gpulab.stack.plugins.module_utils.root import Root, write_file

from gpulab.lock import model
from gpulab.lock.lab import Lab
from gpulab.plan import overview
from gpulab.plan.upkeep import plan_verify
from gpulab.report import storage
from helpers import PROJECT, host

STORED = PROJECT / "tests/data/format-1"


def test_the_lock_is_whole_and_not_stale():
    lab = Lab(STORED / "versions.yml")
    assert model.dumps(lab.read_lock()) == lab.file.lock_path.read_text()
    assert lab.stale_stacks(lab.read_lock()) == []


def test_a_saved_result_keeps_every_field():
    path = STORED / "results/gpu-01.json"
    assert {"format": 1, **storage.to_data(storage.read(path))} == json.loads(path.read_text())


def test_a_hosts_records_name_a_stack_that_is_up_to_date():
    root = Root(str(STORED), "")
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
    root = Root(str(tmp_path), "")
    listing = '{"lib/a.so.1": "3 1700000000", "lib/a.so": "a.so.1"}'
    write_file(root.records / "builds/env.manifest", '{"format": 1, "uses": ["cuda"]}\n' + listing)
    write_file(root.build("env") / "lib/a.so.1", "abc")
    (root.build("env") / "lib/a.so").symlink_to("a.so.1")
    assert manifest.damage(root, "env") == "lib/a.so.1 was changed"
    os.utime(root.build("env") / "lib/a.so.1", (0, 1700000000.5))
    assert (manifest.damage(root, "env"), manifest.uses(root, "env")) == ("", ["cuda"])

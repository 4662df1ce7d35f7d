import json

from testlab import small
from testlab.places import UbuntuWithShells
from testlab.scenario import Scenario

HOST = UbuntuWithShells("upkeep", 82, gpus=())
SCENARIO = Scenario("upkeep", [HOST], small.versions())


def pin(value):
    """Each value needs a build of its own, from the same files."""
    SCENARIO.versions_file.write_text(small.versions(env={"PIN": value}))


def add_stack(name, **changes):
    """Like `main`, with its pins, and in every host's list."""
    content, path = json.loads(SCENARIO.versions_file.read_text()), SCENARIO.versions_file.with_suffix(".lock")
    content["stacks"][name] = content["stacks"]["main"] | changes
    SCENARIO.versions_file.write_text(json.dumps(content | {"default": list(content["stacks"])}))
    lock = json.loads(path.read_text())
    lock["stacks"][name] = lock["stacks"]["main"]
    path.write_text(json.dumps(lock))


def live():
    return HOST.output("/opt/gpulab/envs/main/bin/python -c 'import os; print(os.environ[\"PIN\"])'")


def builds():
    return HOST.builds()


def states(lab):
    """What the report says of each host."""
    report = lab.gpulab("report", SCENARIO.versions_file, "--json")
    return [each["status"] for each in json.loads(report.output)["hosts"].values()]

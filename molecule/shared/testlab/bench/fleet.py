"""Runs on many hosts: with nothing to change, and the bytes that a first run takes from upstream."""

import shutil
from contextlib import contextmanager

from gpulab.delivery.mirror import locked_files
from gpulab.lock.lab import Lab
from testlab import small, windows_files
from testlab.base import BRIDGE, limited
from testlab.bench.building import HERE, OLD
from testlab.bench.measure import timed
from testlab.linux import Ubuntu
from testlab.scenario import Scenario
from testlab.windows import Windows

FEW, MANY, UPLINK_HOSTS, FIRST_NUMBER = 20, 200, 10, 30
WIRE_HOSTS, WIRE_MBIT = 8, 100


@contextmanager
def _lab(hosts, versions, *layers):
    lab = Scenario("bench-fleet", hosts, versions)
    try:
        lab.up(*layers)
        yield lab
    finally:
        lab.down()


def _hosts(count, **options):
    return [Ubuntu(f"bench-{number:03}", FIRST_NUMBER + number, **options) for number in range(count)]


def nothing_to_change(building, rounds):
    """Each host is a copy of one that has the GPU stack. Yields each round's seconds."""
    versions_file = building.files[OLD]
    with _lab(_hosts(MANY), versions_file.read_text(), building.provisioned, building.driver) as lab:
        shutil.copy(versions_file.with_suffix(".lock"), lab.folder)
        few = ("--limit", f"all[0:{FEW - 1}]")

        def site(count, *arguments, **options):
            run = timed(lab, "site.yml", *arguments, **options)
            assert (run.outcome.changed, run.outcome.text.count("main verified")) == (0, count), run.outcome
            return run

        # This run also fills the kernel's caches, as on hosts that have been up for a while.
        yield {"peak_mb_at_200": site(MANY, memory=True).peak_mb}
        for _ in range(rounds):
            yield {"facts": timed(lab, HERE / "facts.yml", *few).seconds}
            yield {"noop": site(FEW, *few).seconds}
            yield {"noop_200": site(MANY).seconds}


def uplink(campus):
    """The hosts get every file of a small stack."""
    with _lab(_hosts(UPLINK_HOSTS, gpus=()), small.versions()) as lab:
        small.lock_without_extras(lab.versions_file)
        campus.publish(lab.versions_file, "--os", "linux")
        own = Lab(lab.versions_file)
        lock = own.read_lock()
        locked = sum(file.size for file in {*lock.stacks["main"]["linux"].files, *lock.tools["linux"].conda})
        campus.served()
        cold = lab.with_(GPULAB_CACHE_DIR=str(lab.folder / "cache"), **campus.as_sources(f"http://{campus.address}"))
        cold.site("--skip-tags", "verify,activate").succeeded()
        assert all(list(host.path("/opt/gpulab/store").glob("*/tensorflow*")) for host in lab.hosts.values())
        yield {"upstream_bytes": sum(count for _, count, _ in campus.served()), "locked_bytes": locked}


def behind_one_link():
    """A first run on hosts that share the controller's link, until the last has its files. The controller has them."""
    with _lab(_hosts(WIRE_HOSTS, gpus=()), small.versions()) as lab:
        small.lock_without_extras(lab.versions_file)
        own = Lab(lab.versions_file)
        own.store().fetch_all(locked_files(own, own.read_lock(), ["linux"]))
        with limited(BRIDGE, f"{WIRE_MBIT}mbit"):
            run = timed(lab, "site.yml", tasks=True)
        seconds = max(end for end, _, name in run.tasks if name.startswith("Bring the files"))
        sent = sum(host.received() for host in lab.hosts.values())
        yield {"fleet": seconds, "fleet_with_building": run.seconds, "wire": sent * 8 / (WIRE_MBIT * 1e6)}


def windows_modules():
    with _lab([Windows("bench-windows", FIRST_NUMBER, windows_files.folder)], small.versions(os="windows")) as lab:
        small.lock_without_extras(lab.versions_file)
        lab.site().succeeded("main verified")
        yield {"windows_modules": lab.site("-vvv").succeeded("main verified").modules}

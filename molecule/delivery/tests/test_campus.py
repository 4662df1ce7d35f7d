"""All that stands for the internet is behind the proxy and the private CA. The tests run in order."""

import fcntl
import json
import re
import socket
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from gpulab.base.files import hash_file
from gpulab.fetch import simple_index
from testlab import small, wire
from testlab.base import run, wait_for, write
from testlab.campus import INTERNET, PROXY_PASSWORD
from testlab.pytorch_index import make_wheel
from testlab.scenario import Outcome
from testlab.scenarios.delivery import APT, CAMPUS, DIRECT, FIREWALLED, OFF, PORT, SCENARIO, SLOW

PROXY = ("-e", f"@{SCENARIO.folder / 'proxy.json'}")
CA = ("-e", f"gpulab_ca_file={CAMPUS.ca_file}")


@pytest.fixture(scope="module")
def lab():
    small.lock_without_extras(SCENARIO.versions_file)
    CAMPUS.publish(SCENARIO.versions_file)
    write(SCENARIO.folder / "proxy.json", json.dumps({"gpulab_proxy": CAMPUS.proxy}))
    FIREWALLED.sudo(f"ip rule add dport {PORT} blackhole")
    OFF.down()
    return SCENARIO.with_(GPULAB_CACHE_DIR=str(SCENARIO.folder / "downloads"), **CAMPUS.as_sources(INTERNET))


def test_without_the_ca_apt_trusts_nothing(lab):
    lab.site("--limit", APT.name, *PROXY).failed("apt could not refresh", "ertificate")


def test_controller_delivery_stops_at_a_blocked_port(lab):
    only = ("--limit", FIREWALLED.name, "-e", "gpulab_delivery=controller")
    lab.site(*only, *PROXY, *CA).failed(f":{PORT}", "Open that port")


def test_the_server_is_gone_when_a_run_is_killed(lab):
    claim = SLOW.path("/opt/gpulab/records/claim.json")

    def listens():
        address = urlsplit(json.loads(claim.read_text())["alive_url"])
        with socket.socket() as connection:
            return connection.connect_ex((address.hostname, address.port)) == 0

    with lab.start("ansible-playbook", "site.yml", "--limit", SLOW.name, *PROXY, *CA) as run:
        wait_for(claim.exists, "the claim")
        assert listens()
        run.kill()  # Only the playbook's own process, so the server has to notice.
    wait_for(lambda: not listens(), "the server to end")


def test_one_run_serves_every_host_and_a_slow_one_holds_up_no_other(lab):
    SLOW.up()
    write(SLOW.path("/opt/gpulab/records/lock"), "")
    CAMPUS.served()
    log = SCENARIO.folder / "run.log"
    options = (*PROXY, *CA, "-e", "gpulab_unreachable=skip", "-vvv")
    with SLOW.path("/opt/gpulab/records/lock").open() as lock, log.open("w") as output:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with lab.start("ansible-playbook", "site.yml", *options, stdout=output) as run:
            try:
                named = [host.path("/opt/gpulab/envs/main").is_symlink for host in (FIREWALLED, DIRECT)]
                wait_for(lambda: all(each() for each in named) or run.poll() is not None, "the other hosts", 900)
                assert not SLOW.path("/opt/gpulab/builds").exists()
            finally:
                lock.close()
    outcome = Outcome(run.returncode, log.read_text()).succeeded(
        "firewalled cannot reach", "apt (driver) 580.142", "switched-off - behind", "slow main verified"
    )
    assert outcome.text.count("cannot reach") == 1
    assert all(small.trains(host) for host in (FIREWALLED, DIRECT, SLOW))
    assert PROXY_PASSWORD not in outcome.output
    assert not re.search(r":\d+/[\w-]{32}/", outcome.output)  # The server's secret path.
    assert DIRECT.address in CAMPUS.proxied()
    assert not any(host.address in CAMPUS.proxied() for host in (SLOW, FIREWALLED))
    # The controller has had its copy since an earlier test, so this is the direct host's.
    assert sum("/tensorflow-" in path for _, _, path in CAMPUS.served()) == 1


def test_the_report_has_the_run(lab):
    report = json.loads(lab.gpulab("report", SCENARIO.versions_file, "--json").output)
    states = {name: host["status"] for name, host in report["hosts"].items()}
    assert states == {"apt": "ok", "direct": "ok", "firewalled": "ok", "slow": "ok", "switched-off": "unreachable"}


@pytest.mark.parametrize(("version", "way"), [("1", "each host's own"), ("2", "a mirror on plain http")])
def test_private_files_travel_encrypted_and_passwords_not_at_all(lab, tmp_path, monkeypatch, version, way):
    token, code = "tok3n-of-the-lab", "# Our unpublished method.\n" * 1000
    own, indexed = (make_wheel(SCENARIO.folder, name, version, code=code) for name in ("ourwheel", "ourlib"))
    page = CAMPUS.path(f"/srv/{token}/ourlib/index.html")
    write(page, f'<a href="{indexed.name}#sha256={hash_file(indexed)}">{indexed.name}</a>')
    write(page.with_name(indexed.name), indexed.read_bytes())
    for name, value in {"TOKEN": token, "no_proxy": CAMPUS.address}.items():
        monkeypatch.setenv(name, value)
    index = f"http://lab:${{TOKEN}}@{CAMPUS.address}/${{TOKEN}}"
    write(SCENARIO.versions_file, small.versions(wheels=[own.name], indexes={"ourlib": index}))
    simple_index.files_in.cache_clear()
    small.lock_without_extras(SCENARIO.versions_file)
    CAMPUS.publish(SCENARIO.versions_file)
    hosts, options = [FIREWALLED, DIRECT, SLOW], [*PROXY, *CA, "-e", f"gpulab_no_proxy={CAMPUS.address}", "-vvv"]
    if "mirror" in way:
        hosts, options = [FIREWALLED], [*options, "-e", f"gpulab_delivery={CAMPUS.mirror_url}"]
    CAMPUS.served()
    with ExitStack() as recordings:
        for host in hosts:
            recordings.enter_context(wire.recording(host, tmp_path / host.name))
        outcome = lab.site("--limit", ",".join(host.name for host in hosts), *options).succeeded()
    by_hosts = [path for client, _, path in CAMPUS.served() if client in {host.address for host in hosts}]
    assert (sum("/encrypted/" in path for path in by_hosts), token in str(by_hosts)) == (2 * ("mirror" in way), False)
    for host in hosts:
        program = "import ourwheel, ourlib; print(ourwheel.__version__, ourlib.__version__)"
        assert host.login(f"/opt/gpulab/envs/main/bin/python -c '{program}'").stdout.split() == [version] * 2
        seen = (tmp_path / host.name).read_bytes()
        assert host is FIREWALLED or b"HTTP/1.1" in seen
        assert [each for each in ("unpublished", token, hash_file(own)) if each.encode() in seen] == []
    assert token not in outcome.output and PROXY_PASSWORD not in outcome.output
    places = [SCENARIO.folder, CAMPUS.mirror, *(host.path("/opt/gpulab/records") for host in hosts)]
    assert run("sh", "-c", 'grep -rl "$@"; test $? = 1', "sh", token, *places) == ""


def test_a_switched_off_host_fails_the_run_unless_it_is_skipped(lab):
    lab.site("--limit", OFF.name).failed("UNREACHABLE", "switched-off - unreachable")


def test_a_host_that_hangs_is_given_up(lab):
    write(SLOW.path("/usr/local/bin/nvidia-smi"), "#!/bin/sh\nsleep 600\n", 0o755)
    lab.site("--limit", SLOW.name, "-e", "gpulab_look_timeout=3").failed("Timed out after 3", "slow - FAILED")


def test_both_solvers_work_through_the_proxy_and_the_ca(lab):
    record = {"name": "x", "version": "1.5", "build": "0", "build_number": 0, "depends": [], "subdir": "linux-64"}
    for subdir, packages in (("linux-64", {"x-1.5-0.conda": record}), ("noarch", {})):
        write(CAMPUS.mirror / "conda-forge" / subdir / "repodata.json", json.dumps({"packages.conda": packages}))
    program = f"""
from pathlib import Path
from gpulab.lock import conda, pypi
from gpulab.base.version import Version
cache = Path("{SCENARIO.folder}/solvers")
print("six", pypi.solve(pypi.Request("linux", Version("3.12"), ["six"]), cache)["six"].version)
print("x", *conda.Solver(cache).offered("linux", "x"))
"""
    settings = {"https_proxy": CAMPUS.proxy, "no_proxy": "", "SSL_CERT_FILE": str(CAMPUS.ca_file)}
    lab.with_(**settings, REQUESTS_CA_BUNDLE="").command(sys.executable, "-c", program).succeeded("six 1.", "x 1.5")

"""In order: each test starts from the lab that the one before it left. What a scheduled run prints is its mail."""

import re
import shutil
import socket
import sys
from contextlib import suppress
from pathlib import Path

import requests

from testlab import debs, small
from testlab.base import PROJECT, wait_for, write
from testlab.scenarios.schedule import OTHER, SCENARIO, TRIED, WITH_GPU

sys.path.append(str(PROJECT / "tests"))
from repositories import commit, git

FOLDER = SCENARIO.folder / "our lab"
LAB, HOSTS = SCENARIO.with_(folder=FOLDER), (TRIED, OTHER, WITH_GPU)


def site(*arguments, lab=LAB):
    return lab.command("ansible-playbook", "-i", "inventories/lab", "site.yml", *arguments)


def scheduled():
    """The line that `gpulab init` wrote, as cron runs it."""
    command = (FOLDER / "alerts/crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    return SCENARIO.with_(folder="/", PATH="/usr/bin:/bin").command("sh", "-c", command).succeeded().output


def having(package):
    return [host.name for host in HOSTS if host.login(f"python-main -c 'import {package}'").returncode == 0]


def add(*packages, folder=FOLDER):
    (folder / "versions.yml").write_text(small.versions(packages=list(packages)))


def test_the_report_knows_the_hosts_that_were_never_set_up():
    SCENARIO.gpulab("init", FOLDER).succeeded()
    shutil.rmtree(FOLDER / "inventories/lab")
    write(FOLDER / "inventories/lab/hosts.yml", SCENARIO.inventory.read_text())
    add()
    site("--limit", TRIED.name).succeeded("PACKAGE FROM TO", " dependencies", "term-1 main verified")
    LAB.gpulab("report").succeeded("3 hosts: 2 not verified, 1 ok", "never set up")
    LAB.gpulab("report", "--fail-on", "silent").failed("silent: term-2 has never been seen")
    LAB.gpulab("scheduled", "-i", "inventories/lab").failed("has no git history")
    commit(FOLDER, {})
    assert scheduled() == ""
    assert having("keras") == [host.name for host in HOSTS]
    LAB.gpulab("report", "--fail-on", "any").succeeded("3 hosts: 3 ok")


def test_a_trial_survives_the_schedule_and_reaches_no_other_host():
    add("cycler==0.10.0")
    plan = site("--check").succeeded("main: add cycler 0.10.0, ", "cycler - 0.10.0")
    assert (plan.text.count("with its dependencies"), plan.text.count("the same packages as on term-")) == (1, 2)
    site("--limit", TRIED.name).succeeded()
    assert scheduled() + scheduled() == ""
    # The cron line of an earlier manual.
    site("-e", "gpulab_unreachable=skip", "-e", "gpulab_locked=true").succeeded("uncommitted changes (versions.lock")
    assert having("cycler") == [TRIED.name]


def test_a_commit_spreads_it_and_a_revert_takes_it_back():
    commit(FOLDER, {})
    assert (scheduled(), len(having("cycler"))) == ("", 3)
    git(FOLDER, "revert", "--no-edit", "HEAD")
    assert (scheduled(), having("cycler")) == ("", [])


def test_a_colleagues_trial_is_left_alone_until_it_is_pushed():
    shared, theirs = SCENARIO.folder / "shared.git", SCENARIO.folder / "theirs"
    git(FOLDER, "clone", "--bare", ".", shared)
    git(FOLDER, "remote", "add", "origin", shared)
    git(FOLDER, "push", "--set-upstream", "origin", "main")
    git(FOLDER, "clone", shared, theirs)
    add("toolz==0.10.0", folder=theirs)
    site("--limit", OTHER.name, lab=SCENARIO.with_(folder=theirs)).succeeded()
    assert (scheduled(), having("toolz")) == ("", [OTHER.name])
    LAB.gpulab("report").succeeded("Trial: left as it is", "would remove toolz")
    commit(theirs, {})
    git(theirs, "push")
    assert (scheduled(), len(having("toolz"))) == ("", 3)


def test_a_build_of_tonight_is_only_switched_to_on_monday():
    add("toolz==0.10.0", "appdirs==1.4.4")
    one = ("--limit", TRIED.name)
    site(*one, "-e", "gpulab_switch=false").succeeded("no switch", "training: passed", "not switched to")
    assert site(*one, "-e", "gpulab_switch=false").succeeded("not switched to").changed == 0
    LAB.gpulab("report", "--fail-on", "behind").failed("behind: term-1 main: not switched to")
    LAB.command("ansible-playbook", "-i", "inventories/lab", "playbooks/prune.yml", *one).succeeded()
    before = TRIED.builds()
    assert having("appdirs") == []
    assert "training: passed" not in site(*one).succeeded("main verified").text
    assert (having("appdirs"), TRIED.builds()) == ([TRIED.name], before)
    git(FOLDER, "restore", ".")
    assert (scheduled(), having("appdirs")) == ("", [])


def test_a_commit_without_its_lock_is_told_once():
    add("toolz==0.10.0", "appdirs==1.4.4")
    commit(FOLDER, {})
    assert "site.yml reached no host" in (mail := scheduled()) and "is stale" in mail
    assert scheduled() == ""
    git(FOLDER, "revert", "--no-edit", "HEAD")


def test_a_host_that_is_off_and_an_xid_each_raise_one_alert():
    site("--limit", WITH_GPU.name, "-e", '{"gpulab_stacks": []}').succeeded("(driver) 5")
    OTHER.down()
    assert re.fullmatch(r"term-2 has not answered since .*\n\nFor the whole fleet.*\n", scheduled())
    write(WITH_GPU.path("/run/standin/kernel-log"), "NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.\n")
    assert re.fullmatch(r"term-3 \(gpu 0000:01:00.0\): Xid 79\. .*\n\nFor the whole fleet.*\n", scheduled())
    assert scheduled() == ""


def test_node_exporter_serves_the_metrics_and_promtool_takes_them_and_the_rules(tmp_path):
    exporter, promtool = debs.program("prometheus-node-exporter"), debs.program("prometheus", "promtool")
    LAB.gpulab("report", "--prometheus", tmp_path / "gpulab.prom").succeeded()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={tmp_path}"]

    def scraped():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{address}/metrics", proxies={"http": ""}, timeout=30).text

    with LAB.spawn(exporter, *options, f"--web.listen-address={address}") as process:
        try:
            served = wait_for(scraped, "node_exporter")
        finally:
            process.kill()
    assert "node_textfile_scrape_error 0" in served
    raised = re.findall(r'gpulab_host_condition\{condition="(\w+)",host="(.*)"\} 1', served)
    assert set(raised) == {("unreachable", "term-2"), ("health", "term-3"), ("notice", "term-3")}
    LAB.command("sh", "-c", '"$0" check metrics <"$1"', promtool, tmp_path / "gpulab.prom").succeeded()
    LAB.command(promtool, "check", "rules", "alerts/rules.yml").succeeded("4 rules found")
    tests = shutil.copy(Path(__file__).with_name("rule_tests.yml"), FOLDER)
    LAB.command(promtool, "test", "rules", tests).succeeded("SUCCESS")


def test_a_host_that_leaves_the_inventory_leaves_the_report():
    hosts = FOLDER / "inventories/lab/hosts.yml"
    hosts.write_text(re.sub(r"    term-2:\n(      .*\n)+", "", hosts.read_text()))
    site("--limit", TRIED.name).succeeded()
    LAB.gpulab("report", "--fail-on", "unreachable").succeeded("2 hosts: ")

"""scripts/enable-winrm.ps1 in a real PowerShell 7, against simulated Windows cmdlets."""

import json
import os
import ssl
import subprocess

import pytest

from testlab.base import PROJECT
from testlab.conda_programs import program

SCRIPT = PROJECT / "scripts/enable-winrm.ps1"
SIMULATION = PROJECT / "molecule/shared/windows/Invoke-OnSimulatedWinRm.ps1"
CONTROLLER = "192.0.2.10"
HTTP = {"Transport": "HTTP", "Address": "*", "Port": "5985", "Enabled": "true", "CertificateThumbprint": ""}


def rule(name, port, **more):
    allows = {"Enabled": "True", "Direction": "Inbound", "Action": "Allow", "Profile": "Any", "RemoteAddress": "Any"}
    return {"Name": name, "Protocol": "TCP", "LocalPort": port, **allows, **more}


def machine(public=False, refuses=(), **options):
    """A PC that someone once managed over HTTP."""
    quotas = {"MaxMemoryPerShellMB": "1024", "MaxProcessesPerShell": "25"}
    return {
        "public": public,
        "refuses": refuses,
        "options": {"AllowUnencrypted": "false", "Basic": "true", **quotas, **options},
        "service": {"StartType": "Manual", "Status": "Stopped"},
        "certificates": [],
        "registry": {},
        "listeners": {"Listener_HTTP": HTTP},
        "rules": [rule("http", "5985"), rule("rdp", "3389"), rule("outgoing", "5986", Direction="Outbound")],
    }


def enabled_rules(pc):
    return {each["Name"]: each["RemoteAddress"] for each in pc["rules"] if each["Enabled"] == "True"}


@pytest.fixture
def enable(tmp_path):
    pwsh = program("powershell", "pwsh")
    settings = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "HOME": str(tmp_path)}
    settings["DOTNET_ROOT"] = str(pwsh.parents[1] / "lib/dotnet")

    def run(pc, *options, controller=CONTROLLER):
        (tmp_path / "pc.json").write_text(json.dumps(pc))
        command = [pwsh, "-NoProfile", "-NonInteractive", "-File", SIMULATION, "pc.json", SCRIPT, controller, *options]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True)
        return json.loads((tmp_path / "pc.json").read_text()) | {"printed": printed}

    return run


def test_a_pc_on_a_public_network_is_prepared_with_the_firewall_last(enable, tmp_path):
    pc = enable(machine(public=True, MaxMemoryPerShellMB="2147483647"))
    assert pc["error"] == ""
    assert pc["writes"][-4:] == ["new listener", "remove listener", "firewall: new", "firewall: disable"]
    assert list(pc["options"].values()) == ["false", "false", "2147483647", "1024"]
    assert pc["service"] == {"StartType": "Automatic", "Status": "Running"}
    assert pc["registry"] == {"LocalAccountTokenFilterPolicy": 1}
    assert [(each["Transport"], each["CertificateThumbprint"]) for each in pc["listeners"].values()] == [
        ("HTTPS", pc["certificates"][0]["Thumbprint"])
    ]
    assert enabled_rules(pc) == {"rdp": "Any", "outgoing": "Any", "gpulab-winrm": CONTROLLER}
    assert ssl.PEM_cert_to_DER_cert((tmp_path / "pc-01.lab.example.pem").read_text()) == bytes(range(1, 201))


def test_later_runs_write_only_what_differs(enable):
    pc = enable(enable(machine(AllowUnencrypted="true")))
    assert (pc["error"], pc["writes"], "Changed" in pc["printed"]) == ("", [], False)
    assert pc["options"]["AllowUnencrypted"] == "false"
    pc = enable(pc, controller="192.0.2.11")
    assert (pc["writes"], enabled_rules(pc)["gpulab-winrm"]) == (["firewall: set"], "192.0.2.11")
    pc["certificates"][0]["NotAfter"] = "2020-01-01T00:00:00Z"
    pc = enable(pc, controller="192.0.2.11")
    assert pc["writes"] == ["certificate", "remove listener", "new listener"]
    assert pc["listeners"]["Listener_HTTPS"]["CertificateThumbprint"] == pc["certificates"][1]["Thumbprint"]


@pytest.mark.parametrize(
    ("before", "said"),
    [
        (machine(public=True, AllowUnencrypted="true"), "make it Private with Set-NetConnectionProfile"),
        (machine(refuses=["Basic"]), r"refuses to turn Auth\Basic off"),
        (machine(refuses=["new listener"]), "Access is denied"),
    ],
)
def test_a_refusal_opens_and_closes_nothing(enable, before, said):
    pc = enable(before)
    assert [key for key in ("rules", "listeners", "service") if pc[key] != before[key]] == []
    assert not pc["registry"].get("LocalAccountTokenFilterPolicy")
    assert said in pc["error"]


def test_a_quota_that_cannot_be_raised_is_a_warning(enable):
    pc = enable(machine(refuses=["MaxProcessesPerShell"]))
    assert (pc["error"], "gpulab-winrm" in enabled_rules(pc)) == ("", True)
    assert "MaxProcessesPerShell stays below 1024" in pc["printed"]


def test_a_listener_from_group_policy_stays_and_the_firewall_is_still_set(enable):
    listeners = {"Listener_GPO": HTTP | {"Source": "GPO"}, "Listener_IP": HTTP | {"Address": "IP:192.0.2.20"}}
    pc = enable(machine() | {"listeners": listeners})
    assert (pc["error"], sorted(pc["listeners"])) == ("", ["Listener_GPO", "Listener_HTTPS"])
    assert enabled_rules(pc) == {"rdp": "Any", "outgoing": "Any", "gpulab-winrm": CONTROLLER}
    assert "Transport=HTTP Address=* stays" in pc["printed"]
    assert enable(pc)["writes"] == []


def test_an_https_listener_from_group_policy_is_used(enable):
    theirs = HTTP | {"Transport": "HTTPS", "Port": "5986", "CertificateThumbprint": "CAFE", "Source": "GPO"}
    pc = enable(machine() | {"listeners": {"Listener_GPO": theirs}})
    assert (pc["error"], enabled_rules(pc)["gpulab-winrm"]) == ("", CONTROLLER)
    assert "with the certificate CAFE that it had" in pc["printed"]


def test_what_else_manages_the_pc_keeps_its_access_until_that_is_asked_for(enable):
    before = machine() | {"service": {"StartType": "Automatic", "Status": "Running"}}
    pc = enable(before)
    assert (pc["error"], pc["options"]["Basic"], pc["listeners"]["Listener_HTTP"]) == ("", "true", HTTP)
    assert enabled_rules(pc) == enabled_rules(before) | {"gpulab-winrm": CONTROLLER}
    pc = enable(pc, "-Exclusive")
    assert (pc["options"]["Basic"], list(pc["listeners"])) == ("false", ["Listener_HTTPS"])
    assert "http" not in enabled_rules(pc)

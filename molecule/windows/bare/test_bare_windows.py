"""Before the first run. The tests run in order, and leave the host as a hand-managed machine might be."""

import json

import pytest

from testlab import wine_image
from testlab.base import PROJECT, wait_for
from testlab.scenarios.windows import SCENARIO as LAB
from testlab.scenarios.windows import WINDOWS, foreign_path

ONLY = ("--limit", WINDOWS.name)


def test_the_host_is_korean_with_a_long_path():
    WINDOWS.set_variable("Path", foreign_path())
    assert len(foreign_path()) > 3000
    assert "949" in WINDOWS.cmd("chcp")
    assert not WINDOWS.powershell("[uri]::EscapeDataString($env:USERNAME)").isalnum()


def test_no_script_has_syntax_that_powershell_5_1_lacks():
    folder = WINDOWS.drive_c("syntax")
    folder.mkdir(exist_ok=True)
    for path in [*PROJECT.glob("src/**/*.ps*1"), *PROJECT.glob("scripts/*.ps1")]:
        (folder / path.name).write_bytes(path.read_bytes().decode("ascii").encode())
    checker = (wine_image.FILES / "Test-Ps51Syntax.ps1").read_text()
    WINDOWS.drive_c("checker.ps1").write_text(checker)
    (folder / "newer.ps1").write_text("$a = $b ?? 1")
    found = WINDOWS.powershell(r"$files = (Get-ChildItem C:\syntax).FullName; C:\checker.ps1 @files; exit 0")
    assert found == r"C:\syntax\newer.ps1:1: '??' needs PowerShell 7"


def test_the_c_sharp_is_of_version_5():
    WINDOWS.drive_c("cs").mkdir(exist_ok=True)
    for path in PROJECT.glob("src/**/*.cs"):
        WINDOWS.drive_c(f"cs/{path.name}").write_text(path.read_text())
    compile_it = "Add-Type -CompilerOptions /langversion:5"
    WINDOWS.powershell(rf"{compile_it} -Path (Get-ChildItem C:\cs).FullName")  # Together, as Ansible compiles them.
    newer = f"{compile_it} -TypeDefinition 'class A {{ int B => 1; }}'"
    with pytest.raises(AssertionError, match="CS8026"):
        WINDOWS.powershell(f"try {{ {newer} }} catch {{ $Error.Exception.Message; exit 1 }}")


def test_check_mode_changes_nothing():
    LAB.site("--check", *ONLY).succeeded("driver: none -> 472.12", "native: tensorflow 2.10.1", "enable long paths")
    assert not WINDOWS.drive_c("gpulab").exists()
    assert WINDOWS.installer_calls() == []


def test_an_older_windows_is_refused():
    cim = WINDOWS.drive_c("standin/cim.json")
    good = cim.read_text()
    cim.write_text(json.dumps(json.loads(good)).replace("10.0.19045", "6.3.9600"))
    try:
        LAB.site(*ONLY).failed("This is Windows 6.3.9600", "needs Windows 10")
    finally:
        cim.write_text(good)


def test_a_failing_installer_is_explained():
    code = WINDOWS.drive_c("standin/exit-code")
    code.write_text("-436207360")
    try:
        LAB.site(*ONLY).failed(
            "0xE6000100", "no GPU that this package supports", "ERROR: the stand-in was told to fail"
        )
    finally:
        code.unlink()


def test_an_installer_outlives_its_run_and_is_not_started_twice():
    hold = WINDOWS.drive_c("standin/hold")
    hold.touch()
    before = len(WINDOWS.installer_calls())
    with LAB.killed_run("--tags", "nvidia_driver", *ONLY):
        wait_for(lambda: len(WINDOWS.installer_calls()) > before, "the installer", 300)
    hold.unlink()
    LAB.site("--tags", "nvidia_driver", *ONLY).succeeded("(driver) 472.12")
    assert len(WINDOWS.installer_calls()) == before + 1
